"""Reads and writes facts, their replacement chains, and the messages that mention them."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import datetime

from edge_assistant.errors import InputError
from edge_assistant.storage.backlog import Backlog
from edge_assistant.storage.database import AMONG, HAS_ALL, Database, listed
from edge_assistant.storage.records import Fact, Marks, Period, new_row, periods_to_json

# A reply that was given a fact must still be found when the message behind that fact is forgotten.
_QUOTE_SOURCE = """INSERT OR IGNORE INTO quotes SELECT reply.id, facts.message_id
    FROM facts JOIN mentions ON fact_id = facts.id JOIN messages AS reply ON reply.id = mentions.message_id
    WHERE facts.id = ? AND facts.message_id NOT NULL AND reply.role = 'assistant'"""


class Facts:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, text: str, at: datetime, dates: Sequence[Period], message_id: int | None = None) -> Fact:
        source = self._db.value("SELECT import_id FROM messages WHERE id = ?", message_id)
        columns = {"text": text, "dates": periods_to_json(dates), "message_id": message_id, "import_id": source}
        return self.get(self._db.insert("facts", **new_row(at), **columns, own=message_id is None))

    def mark(self, fact_id: int, marks: Marks) -> None:
        self._db.update("facts", fact_id, **asdict(marks))

    def reword(self, fact: Fact, text: str) -> bool:
        """Change a fact's text in place, unless that has changed meanwhile. It is then indexed again."""
        sql = "UPDATE facts SET text = ?, about = '', indexed = 0 WHERE id = ? AND text = ? RETURNING id"
        with self._db.transaction():
            if not self._db.rows(sql, text, fact.id, fact.text):
                return False
            self._db.rows("DELETE FROM fact_entries WHERE owner_id = ?", fact.id)
            self._unquote(fact.id)
        return True

    def remove(self, fact_id: int) -> None:
        """Delete a fact and keep its messages. What it had replaced takes its place, and no backup brings it back."""
        with self._db.transaction():
            for fact in self.by_id([fact_id]).values():
                self._db.rows("INSERT OR IGNORE INTO forgotten (uid) SELECT uid FROM facts WHERE id = ?", fact.id)
                self._db.rows(_QUOTE_SOURCE, fact.id)
                self.delete(fact)

    def delete(self, fact: Fact) -> None:
        """Delete a fact, mend the chain that it was in, and have the passages that quote it made again."""
        for older in self.replaced_by(fact.id):
            self.replace(older.id, fact.replaced_by)
        self._unquote(fact.id)
        self._db.rows("DELETE FROM facts WHERE id = ?", fact.id)

    def withdraw(self, fact: Fact) -> None:
        """Remove a fact that the user says is wrong, so that no message that stated it yields it again."""
        with self._db.transaction():
            for message_id in self._stated_in(fact.id):
                self._db.insert_if_new("dropped", message_id=message_id, text=fact.text)
            self.remove(fact.id)

    def dropped(self, message_id: int) -> list[str]:
        """The facts that were withdrawn from this message."""
        return [text for (text,) in self._db.rows("SELECT text FROM dropped WHERE message_id = ?", message_id)]

    def _stated_in(self, fact_id: int) -> list[int]:
        sql = "SELECT id FROM mentions JOIN messages ON id = message_id WHERE fact_id = ? AND role = 'user'"
        return [id_ for (id_,) in self._db.rows(sql, fact_id)]

    def _unquote(self, fact_id: int) -> None:
        """A message's passages quote its facts, so they are made again."""
        Backlog(self._db).index_again(self._stated_in(fact_id))

    def where(self, clause: str, *parameters: object) -> list[Fact]:
        return [Fact.of(row) for row in self._db.rows(f"SELECT * FROM facts WHERE {clause}", *parameters)]

    def by_id(self, ids: Iterable[int]) -> dict[int, Fact]:
        return {fact.id: fact for fact in self.where(f"id {AMONG}", listed(ids))}

    def get(self, fact_id: int) -> Fact:
        for fact in self.where("id = ?", fact_id):
            return fact
        raise InputError(f"There is no fact {fact_id}. See: edge-assistant memories list")

    def current(self, *, last: int = -1) -> list[Fact]:
        """Oldest first."""
        return self.where("replaced_by IS NULL ORDER BY time DESC, id DESC LIMIT ?", last)[::-1]

    def count(self) -> int:
        """Of the current facts."""
        return int(self._db.value("SELECT count(*) FROM facts WHERE replaced_by IS NULL"))

    def is_current(self, fact_id: int) -> bool:
        return bool(self.where("id = ? AND replaced_by IS NULL", fact_id))

    def holding(self, words: Sequence[str], limit: int) -> list[Fact]:
        """The latest current facts that hold every one of these strings, in any letter case."""
        wanted = f"replaced_by IS NULL AND {HAS_ALL.format('text')}"
        return self.where(f"{wanted} ORDER BY time DESC, id DESC LIMIT ?2", listed(words), limit)

    def learned_from(self, message_ids: Iterable[int]) -> list[Fact]:
        """Those that these messages were the first to state."""
        return self.where(f"message_id {AMONG} ORDER BY id", listed(message_ids))

    def wishes(self, last: int) -> list[Fact]:
        """The latest current wishes about replies, oldest first."""
        return self.where("wish AND +replaced_by IS NULL ORDER BY time DESC LIMIT ?", last)[::-1]

    def pinned(self) -> list[Fact]:
        return self.where("id IN (SELECT id FROM facts WHERE pinned) AND +replaced_by IS NULL ORDER BY id")

    def pin(self, fact_id: int, pinned: bool) -> None:
        self._db.update("facts", fact_id, pinned=pinned)

    def replace(self, old_id: int, new_id: int | None) -> None:
        """Retire a fact, or with None make it current again. A pin passes to the replacement."""
        with self._db.transaction():
            self._db.update("facts", old_id, replaced_by=new_id)
            if new_id and self.get(old_id).pinned:
                self.pin(new_id, True)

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
        began: dict[int | None, datetime] = {}
        for fact in chain:  # Whatever its clock said, a version came before the one that replaced it.
            began[fact.id] = min(fact.said_at, began.get(fact.replaced_by, fact.said_at))
        chain.reverse()  # Versions that began at the same moment keep the order of their replacement.
        return sorted(chain, key=lambda fact: began[fact.id])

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
