"""What the store hands out. Ids are local to one database; a uid stays the same across backups."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from sqlite3 import Row
from typing import Any, Literal, Self
from uuid import uuid4

Role = Literal["user", "assistant"]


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
class Fact:
    id: int
    text: str
    said_at: datetime
    message_id: int | None = None
    replaced_by: int | None = None
    pinned: bool = False
    dates: tuple[Period, ...] = ()

    @classmethod
    def of(cls, row: Row) -> Self:
        stored = json.loads(row["dates"]) if row["dates"] != "[]" else []
        dates = tuple(Period(phrase, *map(date.fromisoformat, days)) for phrase, *days in stored)
        said_at = datetime.fromisoformat(row["said_at"])
        return cls(row["id"], row["text"], said_at, row["message_id"], row["replaced_by"], bool(row["pinned"]), dates)


@dataclass(frozen=True)
class Message:
    id: int
    chat_id: int
    role: Role
    text: str
    said_at: datetime
    previous: str | None = None  # What the assistant had just said, where the chat itself does not hold it.
    secret: bool = False

    @classmethod
    def of(cls, row: Row) -> Self:
        said_at = datetime.fromisoformat(row["said_at"])
        return cls(row["id"], row["chat_id"], row["role"], row["text"], said_at, row["previous"], bool(row["secret"]))


@dataclass(frozen=True)
class ChatSummary:
    id: int
    title: str
    started_at: datetime
    updated_at: datetime
    messages: int
