"""Reads and writes facts, their replacement chains, and the messages that mention them."""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime

from edge_assistant.errors import InputError
from edge_assistant.storage.database import Database
from edge_assistant.storage.records import Fact, Period, new_row, periods_to_json


class Facts:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, text: str, at: datetime, dates: Sequence[Period], message_id: int | None = None) -> Fact:
        source = self._db.value("SELECT import_id FROM messages WHERE id = ?", message_id)
        columns = {"text": text, "dates": periods_to_json(dates), "message_id": message_id, "import_id": source}
        return Fact(self._db.insert("facts", **new_row(at), **columns), text, at, message_id, dates=tuple(dates))

    def where(self, clause: str, *parameters: object) -> list[Fact]:
        return [Fact.of(row) for row in self._db.rows(f"SELECT * FROM facts WHERE {clause}", *parameters)]

    def by_id(self, ids: Iterable[int]) -> dict[int, Fact]:
        return {f.id: f for f in self.where("id IN (SELECT value FROM json_each(?))", json.dumps(list(ids)))}

    def get(self, fact_id: int) -> Fact:
        for fact in self.where("id = ?", fact_id):
            return fact
        raise InputError(f"There is no fact {fact_id}. See: edge-assistant memories list")

    def current(self, *, last: int = -1) -> list[Fact]:
        """Oldest first."""
        return self.where("replaced_by IS NULL ORDER BY time DESC, id DESC LIMIT ?", last)[::-1]

    def pinned(self) -> list[Fact]:
        return self.where("id IN (SELECT id FROM facts WHERE pinned) AND +replaced_by IS NULL ORDER BY id")

    def pin(self, fact_id: int, pinned: bool) -> None:
        self._db.rows("UPDATE facts SET pinned = ? WHERE id = ?", pinned, fact_id)

    def replace(self, old_id: int, new_id: int | None) -> None:
        """Retire a fact, or with None make it current again. A pin passes to the replacement."""
        self._db.rows("UPDATE facts SET replaced_by = ? WHERE id = ?", new_id, old_id)
        self._db.rows(
            "UPDATE facts SET pinned = 1 WHERE id = ? AND (SELECT pinned FROM facts WHERE id = ?)", new_id, old_id
        )

    def replaced_by(self, fact_id: int) -> list[Fact]:
        """The facts that this one directly replaced, newest first."""
        return self.where("replaced_by = ? ORDER BY time DESC, id DESC", fact_id)

    def latest(self, fact: Fact) -> Fact:
        """The current fact at the end of this one's chain."""
        while fact.replaced_by is not None:
            fact = self.get(fact.replaced_by)
        return fact

    def history(self, fact_id: int) -> list[Fact]:
        """Every version, oldest first. Each held until the one that replaced it was said."""
        with self._db.transaction("DEFERRED"):
            chain = [self.latest(self.get(fact_id))]
            for fact in chain:
                chain += self.replaced_by(fact.id)
        chain.reverse()  # Versions that were said at the same moment keep the order of their replacement.
        return sorted(chain, key=lambda fact: fact.said_at)

    def mention(self, message_id: int, fact_id: int) -> None:
        """Does nothing if either has been forgotten meanwhile."""
        self._db.rows(
            "INSERT OR IGNORE INTO mentions SELECT m.id, f.id FROM messages m, facts f WHERE m.id = ? AND f.id = ?",
            message_id,
            fact_id,
        )

    def mentioned_in(self, message_id: int) -> list[Fact]:
        """What a user's message stated, or what a reply had in its prompt."""
        return self.where("id IN (SELECT fact_id FROM mentions WHERE message_id = ?) ORDER BY id", message_id)

    def last_said(self, fact: Fact) -> float:
        """When the user last stated it, as a timestamp."""
        sql = "SELECT max(time) FROM mentions JOIN messages ON id = message_id WHERE fact_id = ? AND role = 'user'"
        return float(max(self._db.value(sql, fact.id) or fact.said_at.timestamp(), fact.said_at.timestamp()))
