"""What the transcript shows, as plain data."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from edge_assistant.storage.records import Fact

if TYPE_CHECKING:
    from edge_assistant.chat.chat import Turn
    from edge_assistant.storage.store import Store


class Source(NamedTuple):
    """A memory that a reply had in its prompt."""

    text: str
    said_at: datetime
    message_id: int | None


@dataclass(eq=False)
class Entry:
    """A message with its reply and what memory did. Any part may be absent."""

    text: str = ""
    reply: str = ""
    recalled: list[Source] = field(default_factory=list)
    learned: list[Fact] = field(default_factory=list)
    replaced: list[Fact] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    error: str = ""
    waiting: bool = False  # Its reply is being written.
    undoable: bool = False

    def follow(self, turn: "Turn") -> None:
        self.reply, self.learned, self.replaced = turn.reply, turn.learned, turn.replaced
        self.recalled = [
            Source(m.text, m.said_at, m.fact.message_id if m.fact else m.message.id if m.message else None)
            for m in turn.recalled
        ]
        self.notices = ["Stopped."] * turn.stopped + turn.notices()


def saved_entries(store: "Store", chat_id: int) -> list[Entry]:
    sql = """SELECT mentions.message_id AS mentioned_in, facts.* FROM messages
        JOIN mentions ON mentions.message_id = messages.id JOIN facts ON facts.id = fact_id WHERE chat_id = ?"""
    mentions: dict[int, list[Fact]] = {}
    for row in store.db.rows(sql, chat_id):
        mentions.setdefault(row["mentioned_in"], []).append(Fact.of(row))
    entries: list[Entry] = []
    for message in store.chats.messages(chat_id):
        facts = mentions.get(message.id, [])
        if message.role == "user":
            entries.append(Entry(message.text, learned=[fact for fact in facts if fact.message_id == message.id]))
            continue
        if not entries or entries[-1].reply:
            entries.append(Entry())
        entries[-1].reply = message.text
        entries[-1].recalled = [Source(fact.text, fact.said_at, fact.message_id) for fact in facts]
    return entries


def earlier_input(store: "Store") -> list[str]:
    """The latest messages, for Up and Down, oldest first. Input history has no file of its own."""
    clause = "role = 'user' AND learned AND NOT secret AND import_id IS NULL ORDER BY time DESC LIMIT 200"
    return [message.text for message in store.chats.where(clause)][::-1]
