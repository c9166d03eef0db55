"""The searchable form of facts or of passages: each entry is a text, its vector, and its words for BM25."""

import json
from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge_assistant.storage.database import DamagedError, Database
from edge_assistant.storage.index import Index
from edge_assistant.storage.vectors import DIMENSIONS, STORED, best, code, read_codes, scan
from edge_assistant.storage.word_tables import Unread, WordTable
from edge_assistant.storage.words import terms


class Entry(NamedTuple):
    id: int
    owner_id: int
    text: str
    vector: NDArray[np.float32]


class Entries:
    def __init__(self, db: Database, kind: Literal["fact", "passage"]) -> None:
        self._db, self._kind = db, kind
        self._owners = "facts" if kind == "fact" else "messages"
        self.index, self.words = Index(db, kind), WordTable(db, f"{kind}_words")
        self._word_tables = [self.words] if kind == "fact" else [self.words, Unread(db)]

    def put(self, owner_id: int, texts: Iterable[str], vectors: NDArray[np.float32]) -> None:
        """Replace the entries of one fact or message."""
        self._db.rows(f"DELETE FROM {self._kind}_entries WHERE owner_id = ?", owner_id)
        for text, vector in zip(texts, vectors, strict=True):
            stored = vector.astype(STORED).tobytes()
            id_ = self._db.insert(f"{self._kind}_entries", owner_id=owner_id, text=text, vector=stored)
            self.words.add(id_, text)
            self._db.insert(f"{self._kind}_codes", id=id_, code=code(vector))

    def fetch(self, ids: Iterable[int], *, by: Literal["id", "owner_id"] = "id") -> list[Entry]:
        sql = f"SELECT * FROM {self._kind}_entries WHERE {by} IN (SELECT value FROM json_each(?))"
        rows = self._db.rows(sql, json.dumps(list(ids)))
        return [Entry(id_, owner, text, np.frombuffer(v, STORED).astype(np.float32)) for id_, owner, text, v in rows]

    def nearest_between(self, vector: NDArray[np.float32], k: int, start: float, end: float) -> list[int]:
        """The ids of the `k` nearest entries among those said between two timestamps."""
        sql = f"""SELECT id, code FROM {self._kind}_codes WHERE id IN (SELECT e.id FROM {self._owners} o
            JOIN {self._kind}_entries e ON e.owner_id = o.id WHERE time BETWEEN ? AND ?)"""
        return best(*scan(self._db, self._kind, *read_codes(self._db.rows(sql, start, end)), vector), k)

    def cosine(self, owner_id: int, vector: NDArray[np.float32]) -> float:
        """That of the owner's nearest entry."""
        return max((float(entry.vector @ vector) for entry in self.fetch([owner_id], by="owner_id")), default=0.0)

    def matching(self, query: str, k: int) -> dict[int, float]:
        """BM25 scores of the best `k` entries. Any text is a valid query."""
        return self.words.matching(terms(query), k)

    def count(self) -> int:
        return int(self._db.value(f"SELECT count(*) FROM {self._kind}_entries"))

    def stamp(self) -> int:
        """A number that changes when any process adds an entry."""
        return int(self._db.value("SELECT seq FROM sqlite_sequence WHERE name = ?", f"{self._kind}_entries") or 0)

    def consistent(self) -> bool:
        """Whether the entries, their words and their owners agree."""
        entries, words = f"{self._kind}_entries", f"{self._kind}_words"
        # A blank message has no passage, and format 1 gave none to a message with a secret.
        searchable = "indexed" if self._kind == "fact" else "indexed AND role = 'user' AND hidden = '[]' AND text != ''"
        faults = [
            f"SELECT id FROM {entries} EXCEPT SELECT rowid FROM {words}",
            f"SELECT rowid FROM {words} EXCEPT SELECT id FROM {entries}",
            f"SELECT id FROM {entries} EXCEPT SELECT id FROM {self._kind}_codes WHERE length(code) = {DIMENSIONS // 8}",
            f"SELECT id FROM {entries} WHERE length(vector) != {DIMENSIONS * STORED.itemsize}",
            f"SELECT id FROM {self._owners} WHERE {searchable} EXCEPT SELECT owner_id FROM {entries}",
        ]
        try:
            with self._db.transaction():
                self._command("integrity-check")
                return not any(self._db.rows(f"{sql} LIMIT 1") for sql in faults)
        except DamagedError:
            return False

    def reset(self) -> None:
        """Delete every entry, so that the learner makes them again."""
        with self._db.transaction():
            self._command("rebuild")  # Nothing can be deleted from damaged word tables.
            self._db.rows(f"DELETE FROM {self._kind}_entries")
            self._db.rows(f"DELETE FROM {self._kind}_words")
            self._db.rows(f"UPDATE {self._owners} SET indexed = 0")

    def _command(self, name: str) -> None:
        for table in self._word_tables:
            table.command(name)

    def scrub(self) -> None:
        """Remove deleted words from the FTS tables, which otherwise keep them. Call it in the deleting transaction."""
        self._command("optimize")
