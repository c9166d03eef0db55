"""Reads and rewrites all the facts at once, for relearning."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from edge_assistant.storage.backlog import Backlog
from edge_assistant.storage.database import AMONG, Database, listed
from edge_assistant.storage.facts import Facts
from edge_assistant.storage.records import CUT, Fact, periods_to_json

_EDITED = "replaced_by IN (SELECT id FROM facts WHERE own)"
_WHOLE = f"SELECT id FROM messages WHERE role = 'user' AND NOT instr(text, '{CUT}')"  # A fact may outlive its words.
_RELEARNED = f"""NOT own AND message_id NOT NULL AND message_id IN ({_WHOLE})
    AND NOT (pinned AND replaced_by IS NULL) AND ({_EDITED}) IS NOT TRUE"""


class Learned(NamedTuple):
    fact: Fact
    uid: str
    stated_in: list[int]  # The ids of the user's messages.


class LearnedFacts:
    def __init__(self, db: Database) -> None:
        self._db, self._facts = db, Facts(db)

    def stamp(self) -> str:
        """A value that changes with any fact or message."""
        digest = hashlib.sha256()
        for table, columns in (("facts", "text, replaced_by, pinned"), ("messages", "text, hidden, learned")):
            for row in self._db.rows(f"SELECT id, {columns} FROM {table} ORDER BY id"):
                digest.update(repr(tuple(row)).encode())
        return digest.hexdigest()

    def clear(self) -> None:
        """In a copy: delete what the models alone made, so that every message is learned again.

        What the user edited or pinned stays, and its message is barred from yielding it a second time.
        """
        with self._db.transaction():
            self._db.rows(
                f"INSERT OR IGNORE INTO dropped SELECT message_id, text FROM facts "
                f"WHERE message_id NOT NULL AND NOT ({_RELEARNED})"
            )
            self._db.rows(f"DELETE FROM facts WHERE {_RELEARNED}")
            self._db.rows(f"UPDATE messages SET learned = 0, indexed = 0 WHERE id IN ({_WHOLE})")

    def all(self) -> list[Learned]:
        stated_in = defaultdict(list)
        sql = "SELECT fact_id, id FROM mentions JOIN messages ON id = message_id WHERE role = 'user' ORDER BY id"
        for fact_id, message_id in self._db.rows(sql):
            stated_in[fact_id].append(message_id)
        rows = self._db.rows("SELECT * FROM facts ORDER BY id")
        return [Learned(Fact.of(row), row["uid"], stated_in[row["id"]]) for row in rows]

    def become(self, outcome: Sequence[Learned]) -> None:
        """Make the facts those of `outcome`. One that was learned again in the same words keeps its id."""
        present = self.all()
        by_uid = {one.uid: one.fact.id for one in present}
        by_words = {(one.fact.message_id, one.fact.text): one.fact.id for one in present if one.fact.message_id}
        pinned = {one.fact.id for one in present if one.fact.pinned}
        ids: dict[int, int] = {}
        for fact, uid, _ in outcome:
            stored = by_uid.get(uid) or by_words.pop((fact.message_id or 0, fact.text), None)
            ids[fact.id] = stored or self._facts.add(fact.text, fact.said_at, fact.dates, fact.message_id).id
        for id_ in set(by_uid.values()) - set(ids.values()):
            self._facts.remove(id_)
        self._db.rows("DELETE FROM mentions WHERE message_id IN (SELECT id FROM messages WHERE role = 'user')")
        for fact, _, stated_in in outcome:
            replaced_by = fact.replaced_by and ids[fact.replaced_by]
            self._db.update(
                "facts",
                ids[fact.id],
                pinned=ids[fact.id] in pinned,
                replaced_by=replaced_by,
                dates=periods_to_json(fact.dates),
            )
            self._facts.mark(ids[fact.id], fact.marks)
            for message_id in stated_in:
                self._facts.mention(message_id, ids[fact.id])
        added = listed(set(ids.values()) - set(by_uid.values()))
        sources = self._db.rows(f"SELECT message_id FROM mentions WHERE fact_id {AMONG}", added)
        Backlog(self._db).index_again(id_ for (id_,) in sources)
        self._db.rows("UPDATE messages SET learned = 1 WHERE role = 'user' AND NOT learned")
