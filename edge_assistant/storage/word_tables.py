"""The store's word tables, one of which makes imported messages searchable as soon as they are saved."""

from edge_assistant.storage.database import Database
from edge_assistant.storage.words import Term, any_of, searchable

_MAX_POSTINGS = 2500  # A commoner word says little, and scoring its every entry would make search grow with the store.


class WordTable:
    """One of the store's FTS5 tables."""

    def __init__(self, db: Database, table: str) -> None:
        self._db, self._table = db, table

    def add(self, id_: int, text: str) -> None:
        self._db.rows(f"INSERT INTO {self._table} (rowid, text) VALUES (?, ?)", id_, searchable(text))

    def holders(self, term: Term, limit: int) -> list[int]:
        sql = f"SELECT rowid FROM {self._table} WHERE {self._table} MATCH ? LIMIT ?"
        return [id_ for (id_,) in self._db.rows(sql, term.phrase, limit)]

    def beginning(self, letters: str, limit: int) -> list[int]:
        """Some rows that hold a word which begins with these letters."""
        return self.holders(Term(letters, f'"{letters}"*'), limit)

    def matching(self, wanted: list[Term], k: int) -> dict[int, float]:
        """BM25 scores of the best `k` rows, best first, by as many of the rarest terms as are quick to score."""
        table = self._table
        count = f"SELECT count(*) FROM (SELECT 1 FROM {table} WHERE {table} MATCH ? LIMIT {_MAX_POSTINGS + 1})"
        rarest, postings = [], 0
        for size, term in sorted((self._db.value(count, term.phrase), term) for term in wanted):
            postings += size
            if size and postings <= _MAX_POSTINGS:
                rarest.append(term)
        if not rarest:
            return {}
        sql = f"SELECT rowid, -bm25({table}) AS score FROM {table} WHERE {table} MATCH ? ORDER BY score DESC LIMIT ?"
        return {row[0]: row[1] for row in self._db.rows(sql, any_of(rarest), k)}

    def command(self, name: str) -> None:
        self._db.rows(f"INSERT INTO {self._table} ({self._table}) VALUES (?)", name)


class Unread(WordTable):
    """Each row is a message, secrets and all, and goes when the message is indexed, cut or deleted."""

    def __init__(self, db: Database) -> None:
        super().__init__(db, "unread_words")

    def is_empty(self) -> bool:
        return not self._db.rows("SELECT 1 FROM unread_words LIMIT 1")

    def latest(self, wanted: list[Term], k: int) -> list[int]:
        """The last saved of those that hold every term. It serves where each is too common to score."""
        sql = "SELECT rowid FROM unread_words WHERE unread_words MATCH ? ORDER BY rowid DESC LIMIT ?"
        phrases = " AND ".join(term.phrase for term in wanted)
        return [id_ for (id_,) in self._db.rows(sql, phrases, k)] if phrases else []
