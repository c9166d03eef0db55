"""Reads and writes chats, their messages, and what each reply was given."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from sqlite3 import Row

from edge_assistant.errors import InputError
from edge_assistant.storage.database import AMONG, HAS_ALL, Database, listed
from edge_assistant.storage.records import ChatSummary, Message, Role, new_row

_TITLE = 70  # Characters
_RECENT = 5000  # Messages
_SUMMARIES = """
    SELECT chats.id, title, chats.said_at AS started_at, last.said_at AS updated_at,
        (SELECT min(id) FROM messages WHERE chat_id = chats.id AND role = 'user') AS first_id,
        (SELECT count(*) FROM messages WHERE chat_id = chats.id) AS messages
    FROM messages AS last CROSS JOIN chats ON chats.id = last.chat_id
    WHERE last.id = (SELECT max(id) FROM messages WHERE chat_id = last.chat_id) AND {}
    ORDER BY last.time DESC, last.id DESC LIMIT ?
"""


class Chats:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add_message(
        self, chat: int | str | None, role: Role, text: str, at: datetime, *, previous: str | None = None
    ) -> Message:
        """`chat` is an id or a label. With None, or one that is not in the store, the message starts a new chat."""
        with self._db.transaction():
            label = chat if isinstance(chat, str) else None
            chat_id = self._db.value(f"SELECT id FROM chats WHERE {'id' if label is None else 'label'} = ?", chat)
            chat_id = chat_id or self._db.insert("chats", **new_row(at), label=label)
            id_ = self._db.insert("messages", **new_row(at), chat_id=chat_id, role=role, text=text, previous=previous)
        return Message(id_, chat_id, role, text, at, previous)

    def put_reply(
        self,
        asked: Message,
        text: str,
        fact_ids: Iterable[int],
        message_ids: Iterable[int],
        replaces: int | None = None,
    ) -> Message:
        """Save the reply to a message, with the facts and messages that it was given."""
        with self._db.transaction():
            self._db.rows("DELETE FROM messages WHERE id = ?", replaces)
            reply = self.add_message(asked.chat_id, "assistant", text, asked.said_at)
            self._db.rows(f"INSERT INTO mentions SELECT ?, id FROM facts WHERE id {AMONG}", reply.id, listed(fact_ids))
            self.add_quotes(reply.id, message_ids)
        return reply

    def add_quotes(self, reply_id: int, message_ids: Iterable[int]) -> None:
        sql = f"INSERT OR IGNORE INTO quotes SELECT ?, id FROM messages WHERE id {AMONG}"
        self._db.rows(sql, reply_id, listed(message_ids))

    def add_standing(self, reply_id: int, fact_ids: Iterable[int]) -> None:
        """Note which of the facts that a reply was given were in every prompt."""
        sql = f"INSERT OR IGNORE INTO standing SELECT ?, id FROM facts WHERE id {AMONG}"
        self._db.rows(sql, reply_id, listed(fact_ids))

    def standing_in(self, reply_id: int) -> set[int]:
        return {id_ for (id_,) in self._db.rows("SELECT fact_id FROM standing WHERE reply_id = ?", reply_id)}

    def quoted_in(self, reply_id: int) -> list[Message]:
        """The messages that a reply was given."""
        return self.where("id IN (SELECT message_id FROM quotes WHERE reply_id = ?) ORDER BY time", reply_id)

    def rename(self, chat_id: int, title: str) -> None:
        self._db.update("chats", chat_id, title=title)

    def count(self) -> int:
        return int(self._db.value("SELECT count(*) FROM chats"))

    def list_chats(self, *, limit: int = -1) -> list[ChatSummary]:
        """The most recently used first."""
        return self._summaries("true", limit)

    def summary(self, chat_id: int) -> ChatSummary:
        for found in self._summaries("last.chat_id = ?", chat_id, 1):
            return found
        raise InputError(f"There is no chat {chat_id}. See: edge-assistant chats list")

    def holding(self, words: Sequence[str], limit: int) -> list[ChatSummary]:
        """The latest chats in which a title, a passage or a reply without secrets holds every one of these strings."""
        sql = f"""SELECT chat_id FROM passage_entries AS passage JOIN messages ON messages.id = owner_id
                WHERE {HAS_ALL.format("passage.text")}
            UNION SELECT chat_id FROM messages WHERE role = 'assistant' AND hidden = '[]' AND {HAS_ALL.format("text")}
            UNION SELECT id FROM chats WHERE title NOT NULL AND {HAS_ALL.format("title")} ORDER BY 1 DESC LIMIT ?2"""
        ids = [id_ for (id_,) in self._db.rows(sql, listed(words), limit)]
        return self._summaries(f"last.chat_id {AMONG}", listed(ids), limit)

    def _summaries(self, condition: str, *parameters: object) -> list[ChatSummary]:
        with self._db.transaction("DEFERRED"):
            rows = self._db.rows(_SUMMARIES.format(condition), *parameters)
            openings = self.by_id(row["first_id"] or 0 for row in rows)
        return [_summary(row, openings.get(row["first_id"])) for row in rows]

    def where(self, clause: str, *parameters: object) -> list[Message]:
        return [Message.of(row) for row in self._db.rows(f"SELECT * FROM messages WHERE {clause}", *parameters)]

    def by_id(self, ids: Iterable[int]) -> dict[int, Message]:
        return {message.id: message for message in self.where(f"id {AMONG}", listed(ids))}

    def get(self, message_id: int | None) -> Message | None:
        return next(iter(self.where("id = ?", message_id)), None)

    def messages(self, chat_id: int, *, last: int = -1) -> list[Message]:
        return self.where("chat_id = ? ORDER BY id DESC LIMIT ?", chat_id, last)[::-1]

    def typed_lately(self, limit: int) -> list[Message]:
        """The user's latest messages that no import brought, oldest first."""
        return self.where("role = 'user' AND import_id IS NULL ORDER BY time DESC, id DESC LIMIT ?", limit)[::-1]

    def typed_in(self, text: str, limit: int) -> list[int]:
        """The latest chats in which the user typed exactly this. Only recent messages are looked at."""
        sql = f"""SELECT chat_id FROM messages WHERE id > (SELECT max(id) FROM messages) - {_RECENT}
            AND text = ? AND role = 'user' AND import_id IS NULL GROUP BY +chat_id ORDER BY max(id) DESC LIMIT ?"""
        return [id_ for (id_,) in self._db.rows(sql, text, limit)]

    def said_between(self, start: float, end: float, limit: int) -> list[Message]:
        """The user's latest messages between two timestamps, oldest first."""
        return self.where("time BETWEEN ? AND ? AND role = 'user' ORDER BY time DESC LIMIT ?", start, end, limit)[::-1]

    def before(self, message: Message) -> Message | None:
        earlier = self.where("chat_id = ? AND id < ? ORDER BY id DESC LIMIT 1", message.chat_id, message.id)
        return next(iter(earlier), None)

    def reply_to(self, message: Message) -> Message | None:
        following = self.where("chat_id = ? AND id > ? ORDER BY id LIMIT 1", message.chat_id, message.id)
        return next((reply for reply in following if reply.role == "assistant"), None)

    def neighbours(self, ids: Iterable[int]) -> list[tuple[int, int, int]]:
        """Each message's id, with those of the user's messages before and after it in its chat, or 0."""
        near = "coalesce((SELECT {}(id) FROM messages WHERE chat_id = m.chat_id AND id {} m.id AND role = 'user'), 0)"
        sql = f"SELECT id, {near.format('max', '<')}, {near.format('min', '>')} FROM messages m WHERE id {AMONG}"
        return [(id_, before, after) for id_, before, after in self._db.rows(sql, listed(ids))]


def _summary(row: Row, opening: Message | None) -> ChatSummary:
    title = row["title"] or (opening.without_secrets if opening else "")
    one_line = " ".join(title[: 4 * _TITLE].split())[:_TITLE].rstrip()
    started, updated = datetime.fromisoformat(row["started_at"]), datetime.fromisoformat(row["updated_at"])
    return ChatSummary(row["id"], one_line or "Untitled", started, updated, row["messages"])
