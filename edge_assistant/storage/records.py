"""What the store hands out. Ids are local to one database; a uid stays the same across backups."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from sqlite3 import Row
from typing import Any, Literal, Self
from uuid import uuid4

Role = Literal["user", "assistant"]
Span = tuple[int, int]  # Where some characters start and end.
HIDDEN = "[hidden]"
CUT = "[forgotten]"  # Stands where words of a message were erased.


def new_row(at: datetime) -> dict[str, Any]:
    """The columns that every record has. `said_at` keeps the user's own offset; `time` is for ordering."""
    return {"uid": uuid4().hex, "said_at": at.isoformat(), "time": at.timestamp()}


@dataclass(frozen=True)
class Period:
    """A date phrase as typed, and the days that it meant."""

    phrase: str
    first: date
    last: date


def periods_to_json(periods: Sequence[Period]) -> str:
    return json.dumps([[p.phrase, p.first.isoformat(), p.last.isoformat()] for p in periods], ensure_ascii=False)


@dataclass(frozen=True)
class Marks:
    """What sort of fact it is, as the router judged."""

    kind: str | None = None  # state, event or plan; None until it is marked.
    topic: str = ""
    about: str = ""  # The words that name whom it is about; empty for the user.
    heed: bool = False  # Advice must heed it.
    wish: bool = False  # It is a wish about replies.
    light: bool = False  # It is harmless to quote in a greeting.
    name: bool = False  # It gives the user's name.

    @classmethod
    def of(cls, row: Row) -> Self:
        flags = (bool(row[flag]) for flag in ("heed", "wish", "light", "name"))
        return cls(row["kind"], row["topic"], row["about"], *flags)


@dataclass(frozen=True)
class Fact:
    id: int
    text: str
    said_at: datetime
    message_id: int | None = None
    replaced_by: int | None = None
    pinned: bool = False
    dates: tuple[Period, ...] = ()
    own: bool = False  # The user worded it.
    marks: Marks = field(default=Marks(), compare=False)

    @classmethod
    def of(cls, row: Row) -> Self:
        stored = json.loads(row["dates"]) if row["dates"] != "[]" else []
        dates = tuple(Period(phrase, *map(date.fromisoformat, days)) for phrase, *days in stored)
        said_at = datetime.fromisoformat(row["said_at"])
        links = row["message_id"], row["replaced_by"]
        return cls(row["id"], row["text"], said_at, *links, bool(row["pinned"]), dates, bool(row["own"]), Marks.of(row))


@dataclass(frozen=True)
class Message:
    id: int
    chat_id: int
    role: Role
    text: str
    said_at: datetime
    previous: str | None = None  # What the assistant had just said, where the chat itself does not hold it.
    hidden: tuple[Span, ...] | None = None  # Its secrets, in order. None until they have been looked for.

    @classmethod
    def of(cls, row: Row) -> Self:
        said_at = datetime.fromisoformat(row["said_at"])
        hidden = None if row["hidden"] is None else tuple((start, end) for start, end in json.loads(row["hidden"]))
        return cls(row["id"], row["chat_id"], row["role"], row["text"], said_at, row["previous"], hidden)

    @property
    def secret(self) -> bool:
        return bool(self.hidden)

    @property
    def without_secrets(self) -> str:
        """All that may be searched, recalled, or shown outside the message's own transcript."""
        return "" if self.hidden is None else masked(self.text, self.hidden)


def overlap(first: Span, second: Span) -> bool:
    return first[0] < second[1] and second[0] < first[1]


def masked(text: str, spans: Sequence[Span]) -> str:
    for start, end in reversed(spans):
        text = f"{text[:start]}{HIDDEN}{text[end:]}"
    return text


@dataclass(frozen=True)
class ChatSummary:
    id: int
    title: str
    started_at: datetime
    updated_at: datetime
    messages: int
