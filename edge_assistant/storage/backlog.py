"""What the models have yet to read. It is kept in the rows themselves, so interrupted work resumes."""

from edge_assistant.storage.database import Database
from edge_assistant.storage.records import Message

_UNFINISHED = "role = 'user' AND NOT (learned AND indexed)"


class Backlog:
    def __init__(self, db: Database) -> None:
        self._db = db

    def is_unfinished(self, message: Message) -> bool:
        """False also if the message has been cut or erased since it was read."""
        return bool(
            self._db.value(f"SELECT text FROM messages WHERE id = ? AND {_UNFINISHED}", message.id) == message.text
        )

    def is_learned(self, message: Message) -> bool:
        return bool(self._db.value("SELECT learned FROM messages WHERE id = ?", message.id))

    def finish(self, message_id: int) -> None:
        self._db.update("messages", message_id, learned=True, indexed=True)

    def claim(self, fact_id: int) -> bool:
        """Mark a fact as indexed. Returns whether it was still waiting for that."""
        return bool(self._db.rows("UPDATE facts SET indexed = 1 WHERE id = ? AND NOT indexed RETURNING id", fact_id))

    def fact_ids(self, *, imports: bool) -> list[int]:
        """Of the facts to index. Without `imports`, an import's own backlog is left out."""
        sql = "SELECT id FROM facts WHERE NOT indexed AND (import_id IS NULL OR ?)"
        return [id_ for (id_,) in self._db.rows(sql, imports or self._redoing())]

    def message_sizes(self, *, imports: bool) -> list[tuple[int, int]]:
        """The id and length of each message to learn or index, oldest first."""
        wanted = f"{_UNFINISHED} AND (import_id IS NULL OR ? OR (? AND learned))"
        rows = self._db.rows(f"SELECT time, id, length(text) FROM messages WHERE {wanted}", imports, self._redoing())
        return [(id_, size) for _, id_, size in sorted(map(tuple, rows))]

    def expect_encoder(self, checksum: str) -> None:
        """If the vectors came from another encoder, delete them, so that everything is encoded again."""
        if self._db.meta("encoder") == checksum:
            return
        with self._db.transaction():
            for owners, entries in (("facts", "fact_entries"), ("messages", "passage_entries")):
                self._db.rows(f"DELETE FROM {entries}")
                self._db.rows(f"UPDATE {owners} SET indexed = 0")
            self._db.clear_meta("*.hnsw")
            self._db.set_meta("encoder", checksum)
            self.begin_redoing()

    def begin_redoing(self) -> None:
        """Some entries were deleted. They are made again at the next chance, even those that an import brought."""
        self._db.set_meta("reindex", "")

    def end_redoing(self) -> None:
        if self._redoing():
            self._db.clear_meta("reindex")

    def _redoing(self) -> bool:
        return self._db.meta("reindex") is not None
