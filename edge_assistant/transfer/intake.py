"""Puts one import's rows into the store, in short transactions, and never over a row that is there.

Rows are found by uid each time, because another process may forget or undo between two transactions.
"""

import hashlib
import json
from collections.abc import Callable, Iterable
from datetime import datetime
from time import monotonic, sleep
from typing import TypeVar

from edge_assistant.memory.learning import Progress
from edge_assistant.storage.records import new_row
from edge_assistant.storage.store import Store
from edge_assistant.transfer.backup import Record
from edge_assistant.transfer.report import FORGOTTEN, PRESENT, Report

T = TypeVar("T")
_HOLD, _PAUSE = 0.1, 0.03  # Seconds. Locks are not fair: without a pause, a waiting chat would never get its turn.


def derived_uid(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def columns(record: Record, *names: str) -> Record:
    """The columns that every row has, and the named ones."""
    dated = new_row(datetime.fromisoformat(record["said_at"]))
    return dated | {name: record[name] for name in ("uid", *names)}


class Intake:
    def __init__(self, store: Store, uid: str, report: Report, *, is_restore: bool = False) -> None:
        """`uid` is the same each time a file is imported, so that a second run carries on the first."""
        self._db, self._uid, self._is_restore, self.report = store.db, uid, is_restore, report

    def each(self, items: Iterable[T], total: int, put: Callable[[T], object], progress: Progress) -> None:
        """Call `put` on every item, inside a transaction."""
        remaining, done, more = iter(items), 0, True
        while more:
            more = False
            with self._db.transaction():
                until = monotonic() + _HOLD
                for item in remaining:
                    put(item)
                    done += 1
                    if more := monotonic() > until:
                        break
            progress(done, total)
            sleep(_PAUSE * more)

    def id_of(self, table: str, uid: str | None) -> int | None:
        id_: int | None = self._db.value(f"SELECT id FROM {table} WHERE uid = ?", uid)
        return id_

    def import_id(self, within: str | None = None) -> int:
        """This import's row, made when it is first needed, or that of the earlier import that a restore brought."""
        id_ = self.id_of("imports", self._uid)
        if id_ is None:
            row = new_row(datetime.now().astimezone()) | {"uid": self._uid}
            id_ = self._db.insert("imports", **row, source=self.report.source)
            self._db.rows("UPDATE imports SET restore_id = id WHERE id = ? AND ?", id_, self._is_restore)
        self.report.import_id = id_
        return int(self._db.value("SELECT id FROM imports WHERE uid = ? AND restore_id = ?", within, id_) or id_)

    def is_forgotten(self, uid: str | None) -> bool:
        return self._db.value("SELECT 1 FROM forgotten WHERE uid = ?", uid) is not None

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

    def fact_is_forgotten(self, uid: str | None) -> bool:
        return any(map(self.is_forgotten, self._names(uid))) and not self.fact_id(uid)

    def add_message(self, chat: Record, message: Record) -> int | None:
        """Add a message, and its chat if that is new. Returns its id, or None if it was skipped."""
        if self.id_of("messages", message["uid"]):
            self.report.skip("message", PRESENT)
            return None
        if self.is_forgotten(message["uid"]) or self.is_forgotten(chat["uid"]):
            self.report.skip("message", FORGOTTEN)
            return None
        chat_id = self.id_of("chats", chat["uid"])
        if chat_id is None:
            taken = self._db.value("SELECT 1 FROM chats WHERE label = ?", chat["label"])
            chat_id = self._db.insert("chats", **columns(chat, "title"), label=None if taken else chat["label"])
            self.report.chats += 1
        self.report.messages += 1
        row = columns(message, "role", "text", "previous", "secret", "learned")
        return self._db.insert("messages", **row, chat_id=chat_id, import_id=self.import_id(message["import"]))
