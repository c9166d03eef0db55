"""Tells whether a database is sound, and copies every readable row of one that is not into a new one."""

import mmap
import os
import re
import shutil
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import sqlite_utils

from edge_assistant.errors import StoreError
from edge_assistant.storage.database import FILE, Database
from edge_assistant.storage.pages import DAMAGED, Pages, Value
from edge_assistant.storage.records import Fact, Message, new_row
from edge_assistant.storage.schema import FORMAT, migrations

KINDS = ("chats", "messages", "facts")
_DERIVED = re.compile(r"(fact|passage|unread)_|_?sqlite_")
_ENVIRONMENT = ("BUSY", "LOCKED", "CANTOPEN", "PERM", "READONLY", "FULL", "NOMEM")  # Errors that are not the file's.
_UNREADABLE = (ValueError, TypeError, LookupError)
_FORMAT_1_WIDTHS = {"messages": 12, "facts": 11}
_JUDGE_AGAIN = """UPDATE messages SET hidden = NULL, judged = 0, overruled = 0
    WHERE instr(text, ?) OR (hidden NOT NULL AND NOT json_valid(hidden))"""
_AFTERWARDS = [
    # A garbled link can close a loop of replacements.
    """WITH RECURSIVE chain (id) AS (SELECT id FROM facts WHERE replaced_by IS NULL
            UNION SELECT facts.id FROM facts JOIN chain ON replaced_by = chain.id)
        UPDATE facts SET replaced_by = NULL WHERE id NOT IN chain""",
    "DELETE FROM meta WHERE value != '' AND NOT json_valid(value)",
    "DELETE FROM chats WHERE id NOT IN (SELECT chat_id FROM messages)",
    "INSERT OR IGNORE INTO mentions SELECT message_id, id FROM facts WHERE message_id NOT NULL",
    # Search entries are derived, and a damaged vector cannot be told from a sound one.
    "UPDATE messages SET indexed = 0",
    "UPDATE facts SET indexed = 0",
    "DELETE FROM meta WHERE key GLOB '*.hnsw' OR key = 'encoder'",
]
_Row = tuple[int | None, list[Value]]


@dataclass(frozen=True)
class Salvaged:
    kept: Path  # The damaged file.
    saved: dict[str, int]  # By table.
    lost: dict[str, int]  # At least: a row counts only if some index still names it.
    shortened: int  # Long messages that lost their ends.
    damaged: list[str]  # The tables that could not be read whole.


def is_sound(path: Path) -> bool:
    """It reads every row, since SQLite's own check passes a row whose text is garbled."""
    try:
        with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as db:
            db.row_factory = sqlite3.Row
            db.execute("BEGIN")
            if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                return not db.execute("PRAGMA user_version").fetchone()[0]
            if path.stat().st_size % db.execute("PRAGMA page_size").fetchone()[0]:
                return False  # SQLite would read the rest of a cut last page as zeros.
            # Newer SQLite checks the word tables too, but those are derived, and can be made again.
            faults = [line for (line,) in db.execute("PRAGMA integrity_check") if "fts5" not in line.lower()]
            if set(faults) - {"ok"} or db.execute("PRAGMA foreign_key_check").fetchone():
                return False
            is_present = db.execute("PRAGMA user_version").fetchone()[0] == FORMAT
            return not (is_present and any(_garbled(db, table) for table in KINDS))
    except UnicodeError:
        return False
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_").startswith(_ENVIRONMENT):
            raise StoreError(f"{path} cannot be read: {error}. Check its permissions and the free space.") from error
        return False


def salvage(home: Path) -> Salvaged:
    """The damaged file is kept beside the new one, which takes its place only when it is complete."""
    path, stamp = home / FILE, datetime.now().astimezone().strftime("%Y%m%d-%H%M%S-%f")
    kept, new = home / f"memory.damaged-{stamp}.db", home / "memory.damaged-unfinished.db"
    try:
        with _mapped(path) as pages, _new_database(new) as db:
            found = _Found(pages)
            _fill(db, found)
            saved = {table: {id_ for (id_,) in db.execute(f"SELECT id FROM {table}")} for table in KINDS}
            (shortened,) = db.execute("SELECT count(*) FROM messages WHERE instr(text, ?)", [DAMAGED]).fetchone()
        kept.touch(mode=0o600)
        shutil.copyfile(path, kept)
        _sync(kept, new)
        with suppress(FileNotFoundError):  # It would be played back into the new file.
            (home / f"{FILE}-journal").replace(f"{kept}-journal")
        new.replace(path)
    except sqlite3.OperationalError as error:
        raise StoreError(f"Nothing was salvaged: {error}. Check the free disk space.") from error
    finally:
        new.unlink(missing_ok=True)
    for index in home.glob("*.hnsw"):
        index.unlink()
    lost = {table: len(found.named[table] - ids) for table, ids in saved.items()}
    return Salvaged(kept, {table: len(ids) for table, ids in saved.items()}, lost, shortened, found.damaged)


@contextmanager
def _mapped(path: Path) -> Iterator[Pages]:
    with path.open("rb") as file:
        yield Pages(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if path.stat().st_size else b"")


@contextmanager
def _new_database(path: Path) -> Iterator[sqlite3.Connection]:
    path.unlink(missing_ok=True)
    path.touch(mode=0o600)
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.row_factory = sqlite3.Row
        for pragma in ("journal_mode = MEMORY", "secure_delete = ON", "temp_store = MEMORY"):
            db.execute(f"PRAGMA {pragma}")
        yield db


def _sync(*paths: Path) -> None:
    for path in paths:
        with path.open("rb+") as file:
            os.fsync(file.fileno())


class _Found:
    """The rows on a file's pages, by table: through the schema where it leads, and otherwise by their shape."""

    def __init__(self, pages: Pages) -> None:
        self._pages, self._reached = pages, set[int]()
        self.rows: defaultdict[str, list[_Row]] = defaultdict(list)
        self.named: defaultdict[str, set[Value]] = defaultdict(set)  # The ids that each table is known to have had.
        whole = set()
        schema = [values for number in pages.numbers for _, values in pages.read(number).rows if _is_schema(values)]
        for kind, _, table, root, _ in schema:
            if self._read_tree(str(table), int(str(root)), is_index=kind == "index"):
                whole.add(table)
        for number in set(pages.numbers) - self._reached:
            for rowid, values in pages.read(number).rows:
                if (table := _shape(rowid, values)) and table not in whole:
                    self.rows[table].append((rowid, values))
        self.damaged = [table for table in (*KINDS, "forgotten") if table not in whole]

    def _read_tree(self, table: str, root: int, *, is_index: bool) -> bool:
        """Returns whether it is a table that was read whole."""
        if _DERIVED.match(table):
            return False
        faults = 0
        for number, page in self._pages.tree(root):
            self._reached.add(number)
            faults += not page.is_whole
            self.named[table].update(values[-1] if is_index else rowid for rowid, values in page.rows)
            self.rows[table] += [] if is_index else page.rows
        return not (faults or is_index)

    def format(self) -> int:
        version = self._pages.version() or 0
        if FORMAT < version < 1000:
            raise StoreError("The database was written by a newer release. Upgrade edge-assistant to salvage it.")
        widths = [len(values) - width for table, width in _FORMAT_1_WIDTHS.items() for _, values in self.rows[table]]
        return 1 if widths and max(widths) <= 0 else FORMAT


def _is_schema(values: list[Value]) -> bool:
    return len(values) == 5 and values[0] in ("table", "index") and isinstance(values[3], int) and values[3] > 0


def _shape(rowid: int | None, values: list[Value]) -> str | None:
    match values:
        case [str()] if rowid is None:
            return "forgotten"
        case [None, str(), str(), _, int(), "user" | "assistant", str(), *_]:
            return "messages"
        case [None, str(), str(), _, str(), str(), _, _, int(), *_]:
            return "facts"
        case [None, str(), str(), _, str(source), int() | None] if source.startswith("the "):
            return "imports"
        case [None, str(), str(), _, _, _]:
            return "chats"
    return None


def _fill(db: sqlite3.Connection, found: _Found) -> None:
    """An older format's rows go into that format's tables, which are then migrated."""
    utils, version = sqlite_utils.Database(db, execute_plugins=False), found.format()
    migrations.apply(utils, stop_before=f"format_{version + 1}" if version < FORMAT else None)
    with utils.atomic():
        for table in utils.tables:
            if not _DERIVED.match(table.name):
                _insert(db, table.name, [column.name for column in table.columns], found.rows[table.name])
    migrations.apply(utils)
    with utils.atomic():
        db.execute(_JUDGE_AGAIN, [DAMAGED])
        for table_name in KINDS:
            db.executemany(f"DELETE FROM {table_name} WHERE id = ?", _garbled(db, table_name))
        _mend_links(db)
        for statement in _AFTERWARDS:
            db.execute(statement)
    db.execute(f"PRAGMA user_version = {FORMAT}")


def _insert(db: sqlite3.Connection, table: str, columns: list[str], rows: list[_Row]) -> None:
    """A row lacks the columns that were added after it was written, and holds null in place of its id."""
    for rowid, values in rows:
        if len(values) <= len(columns):
            named = [rowid, *values[1:]] if columns[0] == "id" else values
            marks = ", ".join("?" * len(named))
            db.execute(f"INSERT OR IGNORE INTO {table} ({', '.join(columns[: len(named)])}) VALUES ({marks})", named)


def _check_chat(row: sqlite3.Row) -> object:
    return datetime.fromisoformat(row["said_at"])


def _garbled(db: sqlite3.Connection, table: str) -> list[tuple[int]]:
    readers: dict[str, Callable[[sqlite3.Row], object]] = {"messages": Message.of, "facts": Fact.of}
    read, ids = readers.get(table, _check_chat), []
    for row in db.execute(f"SELECT * FROM {table}"):
        try:
            read(row)
            is_whole = isinstance(row["time"], float) and not any(isinstance(value, bytes) for value in row)
        except _UNREADABLE:
            is_whole = False
        ids += [] if is_whole else [(row["id"],)]
    return ids


def _mend_links(db: sqlite3.Connection) -> None:
    """A message whose chat is lost gets a new one. Any other link to a lost row is cleared, or else deleted."""
    orphans = "SELECT chat_id, said_at, min(time) FROM messages WHERE chat_id NOT IN (SELECT id FROM chats) GROUP BY 1"
    for chat_id, said_at, _ in db.execute(orphans).fetchall():
        row = new_row(datetime.fromisoformat(said_at)) | {"id": chat_id}
        db.execute("INSERT INTO chats (id, uid, said_at, time) VALUES (:id, :uid, :said_at, :time)", row)
    links = """SELECT t.name, link."from", link."table", column."notnull"
        FROM sqlite_master t, pragma_foreign_key_list(t.name) link, pragma_table_info(t.name) column
        WHERE t.type = 'table' AND column.name = link."from" """
    for table, column, parent, is_required in db.execute(links).fetchall():
        action = f"DELETE FROM {table}" if is_required else f"UPDATE {table} SET {column} = NULL"
        db.execute(f"{action} WHERE {column} NOT NULL AND {column} NOT IN (SELECT id FROM {parent})")


def counts(db: Database) -> dict[str, int]:
    return {table: db.value(f"SELECT count(*) FROM {table}") for table in KINDS}
