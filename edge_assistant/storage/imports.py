"""The rows that imports bring, found by uid, and the ledger by which an import is listed, resumed and undone."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from edge_assistant.storage.database import AMONG, Database, listed
from edge_assistant.storage.facts import Facts
from edge_assistant.storage.records import Fact

Table = Literal["imports", "chats", "messages", "facts"]
LIST = "list:"  # The start of the `meta` keys that hold each known list's facts, by place.
_MERGE = "merge:"  # The start of those of unfinished merges. The restore's uid follows.

# An import, and if it is a restore, the earlier imports that its backup held.
_PARTS = "(SELECT id FROM imports WHERE ?1 IN (id, restore_id))"
_SUMMARY = f"""
    SELECT id, said_at, source,
        (SELECT count(*) FROM messages WHERE import_id IN {_PARTS}),
        (SELECT count(*) FROM facts WHERE import_id IN {_PARTS}),
        (SELECT count(*) FROM messages WHERE role = 'user' AND NOT (learned AND indexed) AND import_id IN {_PARTS})
            + (SELECT count(*) FROM facts WHERE NOT indexed AND import_id IN {_PARTS})
            + (SELECT coalesce(sum(json_array_length(value, '$[0]')), 0) FROM meta
                WHERE key GLOB '{_MERGE}' || imports.uid || '*')
    FROM imports WHERE id = ?1
"""
_SAID_ELSEWHERE = f"""
    SELECT m.id, m.import_id, m.said_at, m.time FROM mentions JOIN messages AS m ON m.id = mentions.message_id
    WHERE fact_id = facts.id AND role = 'user' AND coalesce(m.import_id, 0) NOT IN {_PARTS} ORDER BY m.time LIMIT 1
"""


class Summary(NamedTuple):
    id: int
    imported_at: datetime
    source: str
    messages: int
    facts: int
    unfinished: int


class Stored(NamedTuple):
    """A fact, as much as it takes to know it in another folder."""

    uid: str
    text: str
    time: float
    is_current: bool


@dataclass(frozen=True)
class KnownList:
    key: str
    name: str  # A hash of its file's name.
    facts: list[str]  # A uid for each of its places.


@dataclass(frozen=True)
class Merge:
    """The uids of the facts that are still to be compared, and of those that they are compared with."""

    key: str
    waiting: Sequence[str]
    others: Sequence[str]


class Arrivals:
    def __init__(self, db: Database) -> None:
        self._db = db

    def id_of(self, table: Table, uid: str | None) -> int | None:
        id_: int | None = self._db.value(f"SELECT id FROM {table} WHERE uid = ?", uid)
        return id_

    def add(self, table: Table, uid: str, said_at: str, **columns: Any) -> int:
        at = datetime.fromisoformat(said_at)
        return self._db.insert(table, uid=uid, said_at=at.isoformat(), time=at.timestamp(), **columns)

    def add_dropped(self, message_id: int, text: str) -> None:
        self._db.rows("INSERT OR IGNORE INTO dropped VALUES (?, ?)", message_id, text)

    def label_is_taken(self, label: str | None) -> bool:
        return bool(self._db.value("SELECT 1 FROM chats WHERE label = ?", label))

    def message_text(self, uid: str | None) -> str | None:
        text: str | None = self._db.value("SELECT text FROM messages WHERE uid = ?", uid)
        return text

    def has_reply(self, chat: str, said_at: str) -> bool:
        """A reply keeps its time when another is written in its place."""
        sql = """SELECT 1 FROM messages JOIN chats ON chats.id = chat_id
            WHERE chats.uid = ? AND messages.said_at = ? AND role = 'assistant'"""
        return bool(self._db.value(sql, chat, said_at))

    def is_forgotten(self, uid: str | None) -> bool:
        return bool(self._db.value("SELECT 1 FROM forgotten WHERE uid = ?", uid))

    def was_erased(self, message: str | None) -> bool:
        """Whether forgetting took all or some of a message's words."""
        return self.is_forgotten(message) or self.is_forgotten(f"cut:{message}")

    def has_forgotten(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM forgotten WHERE uid NOT GLOB '*=*' LIMIT 1"))

    def mark(self, uid: str) -> None:
        self._db.rows("INSERT OR IGNORE INTO forgotten VALUES (?)", uid)

    def mark_same(self, uid: str, fact_id: int) -> None:
        """Note that an incoming fact is here under another uid, so that forgetting that one keeps both out."""
        self.mark(f"{uid}={self._db.value('SELECT uid FROM facts WHERE id = ?', fact_id)}")

    def _names(self, uid: str | None) -> list[str | None]:
        same = self._db.rows("SELECT uid FROM forgotten WHERE uid > ?1 || '=' AND uid < ?1 || '>'", uid)
        return [uid, *(row[0].partition("=")[2] for row in same)]

    def fact_id(self, uid: str | None) -> int | None:
        return next(filter(None, (self.id_of("facts", name) for name in self._names(uid))), None)

    def fact(self, uid: str | None) -> Fact | None:
        return next(iter(Facts(self._db).where("id = ?", self.fact_id(uid))), None)

    def fact_is_forgotten(self, uid: str | None) -> bool:
        return any(map(self.is_forgotten, self._names(uid))) and not self.fact_id(uid)

    def versions(self, uid: str) -> list[str]:
        """The uids that start with this one, whether their facts are here or forgotten."""
        starts = "uid >= ?1 AND uid < ?1 || '~'"
        rows = self._db.rows(
            f"SELECT uid FROM facts WHERE {starts} UNION SELECT uid FROM forgotten WHERE {starts}", uid
        )
        return [row[0].partition("=")[0] for row in rows]

    def adopt(self, fact_id: int, uid: str, import_id: int) -> None:
        """Make a fact that was just added part of an import."""
        self._db.update("facts", fact_id, uid=uid, import_id=import_id)

    def stored_facts(self) -> list[Stored]:
        """Oldest first."""
        sql = "SELECT uid, text, time, replaced_by IS NULL FROM facts ORDER BY time, id"
        return [Stored(*row) for row in self._db.rows(sql)]

    def listed_facts(self) -> list[tuple[str, str]]:
        """The uid and text of each fact that arrived already worded."""
        rows = self._db.rows("SELECT uid, text FROM facts WHERE own AND import_id NOT NULL")
        return [(uid, text) for uid, text in rows]

    def current_among(self, uids: Sequence[str]) -> list[Fact]:
        return Facts(self._db).where(f"+replaced_by IS NULL AND uid {AMONG} ORDER BY time, id", listed(uids))

    def earliest(self) -> datetime | None:
        """When the oldest fact or message was said."""
        firsts = (self._db.value(f"SELECT min(time) FROM {table}") for table in ("facts", "messages"))
        return min((datetime.fromtimestamp(time, UTC) for time in firsts if time is not None), default=None)

    def titles_over_secrets(self) -> list[tuple[int, str]]:
        """The id and title of each chat that holds a secret."""
        sql = """SELECT id, title FROM chats
            WHERE title NOT NULL AND id IN (SELECT chat_id FROM messages WHERE hidden != '[]')"""
        return [(id_, title) for id_, title in self._db.rows(sql)]

    def clear_title(self, chat_id: int) -> None:
        self._db.update("chats", chat_id, title=None)


class Ledger:
    def __init__(self, db: Database) -> None:
        self._db = db

    def mark_as_restore(self, import_id: int) -> None:
        self._db.update("imports", import_id, restore_id=import_id)

    def part_of(self, restore_id: int, uid: str | None) -> int | None:
        """The id of an earlier import, if it came with this restore."""
        id_: int | None = self._db.value("SELECT id FROM imports WHERE uid = ? AND restore_id = ?", uid, restore_id)
        return id_

    def restore_of(self, fact_id: int) -> int | None:
        sql = "SELECT restore_id FROM facts JOIN imports ON imports.id = import_id WHERE facts.id = ?"
        id_: int | None = self._db.value(sql, fact_id)
        return id_

    def uid_for(self, source: str) -> str | None:
        """That of this folder's own import from a source, rather than of one that a restore brought."""
        uid: str | None = self._db.value("SELECT uid FROM imports WHERE source = ? AND restore_id IS NULL", source)
        return uid

    def ids(self) -> list[int]:
        """Oldest first."""
        return [id_ for (id_,) in self._db.rows("SELECT id FROM imports ORDER BY time, id")]

    def summary(self, import_id: int) -> Summary | None:
        for id_, said_at, *rest in self._db.rows(_SUMMARY, import_id):
            return Summary(id_, datetime.fromisoformat(said_at), *rest)
        return None

    def last_fact_id(self) -> int:
        return int(self._db.value("SELECT coalesce(max(id), 0) FROM facts"))

    def count_facts_after(self, fact_id: int) -> int:
        return int(self._db.value("SELECT count(*) FROM facts WHERE id > ? AND import_id NOT NULL", fact_id))

    def release_repeated(self, import_id: int) -> None:
        """A fact that the user also stated outside the import would have been learned there."""
        self._db.rows(
            f"""UPDATE facts SET (message_id, import_id, said_at, time) = ({_SAID_ELSEWHERE})
                WHERE import_id IN {_PARTS} AND EXISTS ({_SAID_ELSEWHERE})""",
            import_id,
        )

    def facts(self, import_id: int) -> list[Fact]:
        return Facts(self._db).where(f"import_id IN {_PARTS}", import_id)

    def delete(self, import_id: int) -> None:
        """Call it once the import's facts are gone. A chat that the user carried on stays, without its title."""
        first = "(SELECT import_id FROM messages WHERE chat_id = chats.id ORDER BY id LIMIT 1)"
        self._db.rows(f"UPDATE chats SET title = NULL WHERE {first} IN {_PARTS}", import_id)
        self._db.rows(f"DELETE FROM messages WHERE import_id IN {_PARTS}", import_id)
        self._db.rows("DELETE FROM chats WHERE NOT EXISTS (SELECT 1 FROM messages WHERE chat_id = chats.id)")
        self._db.clear_meta(f"{_MERGE}{self._db.value('SELECT uid FROM imports WHERE id = ?', import_id)}*")
        self._db.rows(f"DELETE FROM imports WHERE id IN {_PARTS}", import_id)

    def plan_merge(self, restore: str, own: Sequence[str], incoming: Sequence[str]) -> None:
        """The shorter list is gone through, because the reader runs once for each of its facts."""
        key = f"{_MERGE}{restore}:{len(incoming)}"  # A second run has fewer, and must leave the first one's plan alone.
        self._db.insert_if_new("meta", key=key, value=json.dumps(sorted((own, incoming), key=len)))

    def merges(self) -> list[Merge]:
        return [Merge(key, *json.loads(plan)) for key, plan in self._meta(_MERGE)]

    def advance(self, merge: Merge, done: int) -> None:
        """It stays gone if its restore has been undone meanwhile."""
        if waiting := merge.waiting[done:]:
            self._db.rows("UPDATE meta SET value = ? WHERE key = ?", json.dumps([waiting, merge.others]), merge.key)
        else:
            self._db.clear_meta(merge.key)

    def lists(self) -> list[KnownList]:
        return [KnownList(key.removeprefix(LIST), *json.loads(value)) for key, value in self._meta(LIST)]

    def has_list(self, key: str) -> bool:
        return self._db.meta(LIST + key) is not None

    def keep_list(self, known: KnownList) -> None:
        self._db.set_meta(LIST + known.key, json.dumps([known.name, known.facts]))

    def _meta(self, prefix: str) -> list[tuple[str, str]]:
        rows = self._db.rows("SELECT key, value FROM meta WHERE key GLOB ? ORDER BY key", f"{prefix}*")
        return [(key, value) for key, value in rows]
