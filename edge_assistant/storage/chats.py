"""Reads and writes chats and their messages."""

import json
from collections.abc import Iterable
from datetime import datetime

from edge_assistant.errors import InputError
from edge_assistant.storage.database import Database
from edge_assistant.storage.records import ChatSummary, Message, Role, new_row

_SUMMARIES = """
    SELECT chats.id, chats.said_at AS started_at, last.said_at AS updated_at,
        coalesce(title, (SELECT substr(text, 1, 200) FROM messages
            WHERE chat_id = chats.id AND role = 'user' AND learned AND NOT secret ORDER BY id LIMIT 1), '') AS title,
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

    def list_chats(self, *, limit: int = -1) -> list[ChatSummary]:
        """The most recently used first."""
        return self._summaries("true", limit)

    def summary(self, chat_id: int) -> ChatSummary:
        for found in self._summaries("last.chat_id = ?", chat_id, 1):
            return found
        raise InputError(f"There is no chat {chat_id}. See: edge-assistant chats list")

    def _summaries(self, condition: str, *parameters: object) -> list[ChatSummary]:
        return [
            ChatSummary(
                row["id"],
                " ".join(row["title"].split())[:70].rstrip() or "Untitled",
                datetime.fromisoformat(row["started_at"]),
                datetime.fromisoformat(row["updated_at"]),
                row["messages"],
            )
            for row in self._db.rows(_SUMMARIES.format(condition), *parameters)
        ]

    def where(self, clause: str, *parameters: object) -> list[Message]:
        return [Message.of(row) for row in self._db.rows(f"SELECT * FROM messages WHERE {clause}", *parameters)]

    def by_id(self, ids: Iterable[int]) -> dict[int, Message]:
        return {m.id: m for m in self.where("id IN (SELECT value FROM json_each(?))", json.dumps(list(ids)))}

    def messages(self, chat_id: int, *, last: int = -1) -> list[Message]:
        return self.where("chat_id = ? ORDER BY id DESC LIMIT ?", chat_id, last)[::-1]

    def before(self, message: Message) -> Message | None:
        return next(
            iter(self.where("chat_id = ? AND id < ? ORDER BY id DESC LIMIT 1", message.chat_id, message.id)), None
        )

    def reply_to(self, message: Message) -> Message | None:
        following = self.where("chat_id = ? AND id > ? ORDER BY id LIMIT 1", message.chat_id, message.id)
        return next((reply for reply in following if reply.role == "assistant"), None)

    def previous_text(self, message: Message) -> str | None:
        """What the assistant had just said."""
        before = None if message.previous else self.before(message)
        return before.text if before and before.role == "assistant" else message.previous
