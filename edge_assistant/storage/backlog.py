"""What the models have yet to read. It is kept in the rows themselves, so interrupted work resumes."""

import json
from collections.abc import Iterable, Sequence

from edge_assistant.storage.chats import Chats
from edge_assistant.storage.database import AMONG, Database, listed
from edge_assistant.storage.records import Fact, Message, Span

_UNFINISHED = "role = 'user' AND NOT (learned AND indexed)"


class Backlog:
    def __init__(self, db: Database) -> None:
        self._db, self._chats = db, Chats(db)

    def unfinished(self, ids: Iterable[int]) -> list[Message]:
        """Those of the user's messages that are still to be learned or indexed, oldest first."""
        return self._chats.where(f"id {AMONG} AND {_UNFINISHED} ORDER BY time, id", listed(ids))

    def unjudged(self, ids: Iterable[int]) -> list[Message]:
        """Those of the messages in which the present judge has yet to look for secrets."""
        return self._chats.where(f"id {AMONG} AND NOT judged", listed(ids))

    def turns_before(self, message: Message, count: int) -> list[Message]:
        """The last of both sides' messages before this one in its chat, oldest first."""
        return self._chats.where("chat_id = ? AND id < ? ORDER BY id DESC LIMIT ?", message.chat_id, message.id, count)[
            ::-1
        ]

    def replies_given(self, message: Message) -> list[Message]:
        """The replies that had the message, or a fact learned from it, in their prompt."""
        quoting = "SELECT reply_id FROM quotes WHERE message_id = ?1"
        recalling = "SELECT message_id FROM mentions WHERE fact_id IN (SELECT id FROM facts WHERE message_id = ?1)"
        return self._chats.where(f"role = 'assistant' AND id IN ({quoting} UNION {recalling})", message.id)

    def count_hiding(self) -> None:
        """It counts as an erasure, so that open chats read themselves again."""
        self._db.set_meta("erasures", str(int(self._db.meta("erasures") or 0) + 1))

    def settle(self, message: Message) -> bool:
        """Record the judge's spans, unless the message was cut, erased or judged since it was read."""
        sql = "UPDATE messages SET judged = 1 WHERE id = ? AND text = ? AND NOT judged RETURNING overruled"
        with self._db.transaction():
            is_open = self._db.value(sql, message.id, message.text) == 0
            if is_open:
                self.set_hidden(message.id, message.hidden or ())
        return bool(is_open)

    def set_hidden(self, message_id: int, spans: Sequence[Span], *, overruled: bool = False) -> None:
        """Passages that showed the message otherwise are made again."""
        with self._db.transaction():
            stored = self._db.value("SELECT hidden FROM messages WHERE id = ?", message_id)
            self._db.update("messages", message_id, hidden=json.dumps(spans))
            if overruled:
                self._db.update("messages", message_id, judged=True, overruled=True)
            if stored is None or list(map(tuple, json.loads(stored))) != list(spans):
                self.index_again([message_id])

    def is_overruled(self, message: Message) -> bool:
        return bool(self._db.value("SELECT overruled FROM messages WHERE id = ?", message.id))

    def index_again(self, message_ids: Iterable[int]) -> None:
        ids = listed(message_ids)
        self._db.rows(f"DELETE FROM passage_entries WHERE owner_id {AMONG}", ids)
        if self._db.rows(f"UPDATE messages SET indexed = 0 WHERE indexed AND id {AMONG} RETURNING id", ids):
            self.begin_redoing()

    def learn_again(self, message_id: int) -> None:
        self.index_again([message_id])
        self._db.update("messages", message_id, learned=False)

    def is_learned(self, message: Message) -> bool:
        return bool(self._db.value("SELECT learned FROM messages WHERE id = ?", message.id))

    def finish(self, message_id: int) -> None:
        self._db.update("messages", message_id, learned=True, indexed=True)

    def claim(self, fact: Fact) -> bool:
        """Mark a fact as indexed. Returns whether it was still waiting for that, in these words."""
        sql = "UPDATE facts SET indexed = 1 WHERE id = ? AND text = ? AND NOT indexed RETURNING id"
        return bool(self._db.rows(sql, fact.id, fact.text))

    def fact_sizes(self, *, imports: bool) -> list[tuple[int, int]]:
        """The id and length of each fact to index. Without `imports`, an import's own backlog is left out."""
        return self._sizes("facts", "NOT indexed AND (import_id IS NULL OR ?)", imports or self._redoing())

    def unmarked_sizes(self, *, imports: bool) -> list[tuple[int, int]]:
        """Likewise of the facts that have no marks: the current ones first, and the newest of those."""
        wanted = "kind IS NULL AND (import_id IS NULL OR indexed OR ?)"
        return self._sizes("facts", f"{wanted} ORDER BY replaced_by NOT NULL, id DESC", imports)

    def unjudged_sizes(self, *, imports: bool) -> list[tuple[int, int]]:
        """Likewise of the messages to judge: the user's first, since a reply's secrets come from those."""
        wanted = "NOT judged AND (import_id IS NULL OR hidden NOT NULL OR ?)"
        return self._sizes("messages", f"{wanted} ORDER BY role = 'assistant', +id", imports)

    def _sizes(self, table: str, clause: str, *parameters: object) -> list[tuple[int, int]]:
        rows = self._db.rows(f"SELECT id, length(text) FROM {table} WHERE {clause}", *parameters)
        return [(id_, size) for id_, size in rows]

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
