"""One owner-only SQLite file, shared by threads and processes. Every failure leaves here as a StoreError.

It uses the rollback journal, not WAL: a commit then leaves no old pages behind, which erasure depends on.
"""

import json
import sqlite3
import stat
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from threading import RLock
from typing import Any, Literal

import sqlite_utils
from sqlite_utils.db import NotFoundError

from edge_assistant.errors import InputError, StoreError
from edge_assistant.storage.schema import DROP_MARKERS, FORMAT, migrations

FILE = "memory.db"
AMONG = "IN (SELECT value FROM json_each(?))"  # Its parameter is `listed(values)`.
# Whether a column holds every one of the strings that the first parameter lists, in any letter case.
HAS_ALL = "NOT EXISTS (SELECT 1 FROM json_each(?1) WHERE NOT instr(lower({}), lower(value)))"


def listed(values: Iterable[int | str]) -> str:
    return json.dumps(list(values))


class DamagedError(StoreError):
    """SQLite cannot make sense of the file."""


def _connect(target: Path | str) -> sqlite_utils.Database:
    if sqlite3.sqlite_version_info < (3, 35):
        raise StoreError(f"This Python has SQLite {sqlite3.sqlite_version}. Use one that has 3.35 or later.")
    connection = sqlite3.connect(target, timeout=60, isolation_level=None, check_same_thread=False)
    connection.row_factory = sqlite3.Row
    for pragma in ("foreign_keys = ON", "secure_delete = ON", "temp_store = MEMORY"):
        connection.execute(f"PRAGMA {pragma}")
    return sqlite_utils.Database(connection, execute_plugins=False)


class Database:
    def __init__(self, home: Path, *, read_only: bool = False) -> None:
        """With `read_only`, nothing is created or written, and a missing store reads as an empty one."""
        self.home, self.path, self.read_only = home, home / FILE, read_only
        self.lock = RLock()
        with self._errors():
            if not read_only:
                home.mkdir(mode=0o700, parents=True, exist_ok=True)
                if not self.path.exists():
                    self.path.touch(mode=0o600)
                for path in (home, self.path):
                    self.make_private(path)
            self._db = _connect(self.path if self.path.exists() else ":memory:")
        try:
            if self.value("PRAGMA user_version") != FORMAT:
                self._migrate()
            self.rows(f"PRAGMA query_only = {read_only}")
        except StoreError:
            self.close()
            raise

    @staticmethod
    def make_private(path: Path) -> None:
        """Leaves alone a shared folder such as /tmp, and one on a read-only disk, which must stay readable."""
        if (mode := stat.S_IMODE(path.stat().st_mode)) & 0o077 and not mode & stat.S_ISVTX:
            with suppress(OSError):
                path.chmod(mode & 0o700)

    def _migrate(self) -> None:
        if self.read_only:
            self.work_on_a_copy()
        with self.transaction():
            version = self.value("PRAGMA user_version")
            if version > FORMAT:
                raise StoreError(f"{self.path} was written by a newer release. Upgrade edge-assistant to open it.")
            if 0 < version < FORMAT and not self.read_only:
                self._copy_to(self.home / f"memory.format-{version}.db")
            migrations.apply(self._db)
            self.rows(f"PRAGMA user_version = {FORMAT}")

    def work_on_a_copy(self) -> None:
        """In memory, where an older format can be brought up to date while its file stays as it is."""
        with self._errors(), closing(self._db.conn) as original:
            self._db = _connect(":memory:")
            original.backup(self._db.conn)

    def _copy_to(self, path: Path) -> None:
        """Through SQLite: opening and closing the file in any other way would release this process's locks."""
        path.unlink(missing_ok=True)
        path.touch(mode=0o600)
        with closing(sqlite3.connect(self.path)) as source, closing(_connect(path).conn) as target:
            source.backup(target)
            target.executescript(";".join(DROP_MARKERS))

    def require_writable(self) -> None:
        if self.read_only:
            raise StoreError("Nothing can be changed in private mode. Start again without --private.")

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except OverflowError as error:
            raise InputError("That number is too large to be an id.") from error
        except (OSError, sqlite3.OperationalError) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_READONLY:
                self.require_writable()
            raise StoreError(
                f"The data folder {self.home} cannot be used: {error}. Check its permissions and the free disk "
                "space, or choose another with --home."
            ) from error
        except sqlite3.DatabaseError as error:
            if type(error) is not sqlite3.DatabaseError:  # Its subclasses mean a fault in the caller.
                raise
            raise DamagedError(f"{self.path} is damaged: {error}. Run: edge-assistant doctor") from error

    @contextmanager
    def transaction(self, kind: Literal["DEFERRED", "IMMEDIATE", "EXCLUSIVE"] = "IMMEDIATE") -> Iterator[None]:
        """All or nothing. An inner one joins the outer. DEFERRED is for a consistent read."""
        with self.lock, self._errors():
            connection = self._db.conn
            if connection.in_transaction:
                yield
                return
            connection.execute(f"BEGIN {kind}")
            with connection:
                yield

    def rows(self, sql: str, *parameters: object) -> list[sqlite3.Row]:
        with self.lock, self._errors():
            return list(self._db.conn.execute(sql, parameters))

    def value(self, sql: str, *parameters: object) -> Any:
        """The first column of the first row, or None."""
        return next((row[0] for row in self.rows(sql, *parameters)), None)

    def insert(self, table: str, **values: object) -> int:
        """Returns the new row's id."""
        with self.transaction():
            return self._db.table(table).insert(values).last_rowid or 0

    def insert_if_new(self, table: str, **values: object) -> None:
        """Not through sqlite-utils, which looks an ignored row up by a rowid that these tables lack."""
        marks = ", ".join("?" * len(values))
        self.rows(f"INSERT OR IGNORE INTO {table} ({', '.join(values)}) VALUES ({marks})", *values.values())

    def update(self, table: str, id_: int, **values: object) -> None:
        """Does nothing if the row has been erased meanwhile."""
        with self.transaction(), suppress(NotFoundError):
            self._db.table(table).update(id_, values)

    def meta(self, key: str) -> str | None:
        value: str | None = self.value("SELECT value FROM meta WHERE key = ?", key)
        return value

    def set_meta(self, key: str, value: str) -> None:
        with self.transaction():
            self._db.table("meta").upsert({"key": key, "value": value}, pk="key")

    def clear_meta(self, pattern: str) -> None:
        """Delete the keys that match a glob."""
        with self.transaction():
            self._db.table("meta").delete_where("key GLOB ?", [pattern])

    def close(self) -> None:
        with self.lock:
            self._db.close()
