"""What recall hands to a reply."""

from dataclasses import dataclass
from datetime import datetime
from typing import Self

from edge_assistant.storage.records import Fact, Message


@dataclass(frozen=True)
class Row:
    """One memory: a fact, or words from a message."""

    text: str  # As the user would recognise it.
    said_at: datetime
    fact: Fact | None = None
    message: Message | None = None  # Set where the transcript itself is recalled.
    answer: str | None = None  # The words in it that answer the question.

    @classmethod
    def of_fact(cls, fact: Fact) -> Self:
        return cls(fact.text, fact.said_at, fact)

    @classmethod
    def of_message(cls, message: Message) -> Self:
        return cls(message.without_secrets, message.said_at, message=message)

    @property
    def message_id(self) -> int | None:
        """Of the message that it came from."""
        if self.message:
            return self.message.id
        return self.fact.message_id if self.fact else None


@dataclass(frozen=True)
class Evidence:
    rows: tuple[Row, ...] = ()
    heed: tuple[Row, ...] = ()  # What advice must take into account, whatever the generator writes.
    answer: str | None = None  # What code found or worked out.
    reply: str | None = None  # The whole reply, where code can word it and the generator need not run.

    @property
    def memories(self) -> tuple[Row, ...]:
        return (*self.heed, *self.rows)


@dataclass(frozen=True)
class Answer:
    """What `ask` found. `text` and `said_at` are those of its first source."""

    answer: str
    sources: tuple[Row, ...]

    @property
    def text(self) -> str:
        return self.sources[0].text

    @property
    def said_at(self) -> datetime:
        return self.sources[0].said_at


@dataclass(frozen=True)
class Standing:
    """What every prompt holds."""

    pinned: tuple[Row, ...] = ()
    wishes: tuple[Row, ...] = ()
    profile: tuple[Row, ...] = ()
