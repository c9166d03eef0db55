"""What recall hands to a reply."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal, Self

from edge_assistant.memory.dates import periods, spoken, with_dates
from edge_assistant.storage.records import Fact, Message, Period

Purpose = Literal["answer", "gather", "advise", "consider", "write"]


@dataclass(frozen=True)
class Row:
    """One memory: a fact, or words from a message."""

    text: str  # As the user would recognise it.
    said_at: datetime
    fact: Fact | None = None
    message: Message | None = None  # Set where the transcript itself is recalled.
    answer: str | None = None  # The words in it that answer the question.
    outdated: bool = False  # Something said later took its place.
    source: str | None = None  # The name of the note that it is from.
    amended: str | None = None  # Its text with an amount as the user later corrected it.

    @classmethod
    def of_fact(cls, fact: Fact) -> Self:
        return cls(fact.text, fact.said_at, fact, outdated=fact.replaced_by is not None)

    @classmethod
    def of_message(cls, message: Message) -> Self:
        return cls(message.without_secrets, message.said_at, message=message)

    @property
    def message_id(self) -> int | None:
        """Of the message that it came from."""
        if self.message:
            return self.message.id
        return self.fact.message_id if self.fact else None

    @property
    def dates(self) -> list[Period]:
        """The days that its date phrases meant when it was said."""
        return list(self.fact.dates) if self.fact else periods(self.text, self.said_at)

    @property
    def dated_text(self) -> str:
        """With its dates made absolute, and its amounts as corrected."""
        return with_dates(self.amended or self.text, self.dates)


@dataclass(frozen=True)
class Evidence:
    rows: tuple[Row, ...] = ()
    heed: tuple[Row, ...] = ()  # What advice must take into account, whatever the generator writes.
    answer: str | None = None  # What code found or worked out.
    reply: str | None = None  # The whole reply, where code can word it and the generator need not run.
    purpose: Purpose | None = None  # What the generator is to do with the rows.
    changed: Row | None = None  # One of the rows. It shows that the request rests on something which is not so.
    urgent: bool = False  # Someone may be in danger.
    opening: str = ""  # Code's warning, from which the generator goes on. Left to begin, it praises the plan.
    forbids: Callable[[str], bool] | None = field(default=None, compare=False)  # Whether advice runs into a hazard.

    @property
    def is_worked_out(self) -> bool:
        return bool(self.answer and self.reply)

    @property
    def memories(self) -> tuple[Row, ...]:
        return (*self.heed, *self.rows)


@dataclass(frozen=True)
class Answer:
    """What `ask` found. `fact`, `text` and `said_at` are those of its first source."""

    answer: str
    sources: tuple[Row, ...]

    @property
    def fact(self) -> Fact | None:
        return self.sources[0].fact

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


@dataclass(frozen=True)
class Due:
    """Something that is coming up."""

    date: date
    row: Row

    @property
    def text(self) -> str:
        return self.row.dated_text

    @property
    def line(self) -> str:
        return f"{spoken(self.date)}: {self.text}"
