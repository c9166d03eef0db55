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
from edge_assistant.storage.imports import Arrivals, Ledger
from edge_assistant.storage.records import CUT, Role
from edge_assistant.storage.store import Store
from edge_assistant.text import moment
from edge_assistant.transfer.records import Record
from edge_assistant.transfer.report import FORGOTTEN, PRESENT, Report

T = TypeVar("T")
_HOLD, _PAUSE = 0.1, 0.03  # Seconds. Locks are not fair: without a pause, a waiting chat would never get its turn.


def derived_uid(*parts: object) -> str:
    """A uid outlives forgetting, so none of the parts may come from what the user wrote."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def chat_record(uid: str, at: datetime, title: str | None = None) -> Record:
    return {"type": "chat", "uid": uid, "said_at": at.isoformat(), "label": None, "title": title}


def message_record(uid: str, role: Role, text: str, at: datetime) -> Record:
    """A message that no model has read."""
    unread = {"previous": None, "hidden": None, "judged": False, "overruled": False, "learned": False, "import": None}
    return {"type": "message", "uid": uid, "said_at": at.isoformat(), "role": role, "text": text, **unread}


class Intake:
    def __init__(self, store: Store, uid: str, report: Report, *, is_restore: bool = False) -> None:
        """`uid` is the same each time a file is imported, so that a second run carries on the first."""
        self._db, self._uid, self._is_restore, self.report = store.db, uid, is_restore, report
        self.imports, self.ledger, self._unread = Arrivals(store.db), Ledger(store.db), store.unread

    def each(self, items: Iterable[T], total: int, put: Callable[[T], object], progress: Progress) -> None:
        """Call `put` on every item, inside a transaction."""
        remaining, done = iter(items), 0
        while count := self._for_a_moment(remaining, put):
            done += count
            progress(done, total)
            sleep(_PAUSE if done < total else 0)

    def _for_a_moment(self, remaining: Iterable[T], put: Callable[[T], object]) -> int:
        count = 0
        with self._db.transaction():
            until = monotonic() + _HOLD
            for item in remaining:
                put(item)
                count += 1
                if monotonic() > until:
                    break
        return count

    def import_id(self, within: str | None = None) -> int:
        """This import's row, made when it is first needed, or that of the earlier import that a restore brought."""
        id_ = self.imports.id_of("imports", self._uid)
        if id_ is None:
            id_ = self.imports.add("imports", self._uid, moment().isoformat(), source=self.report.source)
            if self._is_restore:
                self.ledger.mark_as_restore(id_)
        self.report.import_id = id_
        return (within and self.ledger.part_of(id_, within)) or id_

    def add_message(self, chat: Record, message: Record) -> int | None:
        """Add a message, and its chat if that is new. Returns its id, or None if it was skipped."""
        imports = self.imports
        if imports.id_of("messages", message["uid"]):
            self.report.skip("message", PRESENT)
            return None
        if self._is_forgotten(chat, message):
            self.report.skip("message", FORGOTTEN)
            return None
        chat_id = imports.id_of("chats", chat["uid"]) or self._add_chat(chat)
        self.report.messages += 1
        names = ("uid", "said_at", "role", "text", "previous", "judged", "overruled", "learned")
        id_ = imports.add(
            "messages",
            **{name: message[name] for name in names},
            hidden=None if message["hidden"] is None else json.dumps(message["hidden"]),
            chat_id=chat_id,
            import_id=self.import_id(message["import"]),
        )
        if message["role"] == "user":
            self._unread.add(id_, message["text"])
        return id_

    def _is_forgotten(self, chat: Record, message: Record) -> bool:
        """What the user went on to say in a forgotten chat comes in, since nobody chose to erase that."""
        imports, uid = self.imports, message["uid"]
        if imports.was_erased(uid) and (imports.is_forgotten(uid) or CUT not in message["text"]):
            return True
        is_reply = message["role"] == "assistant"
        return is_reply and imports.is_forgotten(chat["uid"]) and not imports.id_of("chats", chat["uid"])

    def _add_chat(self, chat: Record) -> int:
        self.report.chats += 1
        is_nameless = self.imports.is_forgotten(chat["uid"])
        title = None if is_nameless else chat["title"]
        label = None if is_nameless or self.imports.label_is_taken(chat["label"]) else chat["label"]
        return self.imports.add("chats", chat["uid"], chat["said_at"], title=title, label=label)
