"""What a turn or a command reports as it goes, and the record that those events add up to."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

from edge_assistant.recall.evidence import Row
from edge_assistant.storage.records import Fact


@dataclass(frozen=True)
class Recalled:
    """The memories that the reply is given."""

    rows: tuple[Row, ...]  # Chosen for this message.
    pinned: tuple[Row, ...] = ()
    background: tuple[Row, ...] = ()  # The short profile, and wishes about replies.


@dataclass(frozen=True)
class Text:
    """The next piece of the reply."""

    text: str
    generated: bool = False  # False for words that code wrote.


@dataclass(frozen=True)
class Learned:
    facts: tuple[Fact, ...] = ()
    replaced: tuple[Fact, ...] = ()


@dataclass(frozen=True)
class Notice:
    """Something that the user must be told, beyond the reply."""

    text: str


@dataclass(frozen=True)
class NeedsConfirmation:
    """The user asked to forget something. Nothing was saved or erased: offer `Memory.ways_to_forget(subject)`."""

    subject: str  # Empty for the last thing said.


@dataclass(frozen=True)
class ChatChanged:
    """A command moved to another chat."""


@dataclass(frozen=True)
class Reading:
    """How far the assistant is with a long document."""

    done: int
    total: int


@dataclass(frozen=True)
class Usage:
    """What the generator did."""

    prompt_tokens: int = 0
    reply_tokens: int = 0
    reached_limit: bool = False
    tokens_per_second: float | None = None


@dataclass(frozen=True)
class Done:
    """The last event of a turn."""

    stopped: bool = False
    first_token_seconds: float | None = None
    usage: Usage = Usage()


Event = Recalled | Text | Learned | Notice | NeedsConfirmation | ChatChanged | Reading | Done


@dataclass(frozen=True)
class Turn:
    """A message, and the sum of its events so far."""

    text: str
    at: datetime
    reply: str = ""
    given: Recalled = Recalled(())
    lesson: Learned = Learned()
    told: tuple[str, ...] = ()
    to_forget: str | None = None
    done: Done | None = None

    def after(self, event: Event) -> Self:
        match event:
            case Recalled():
                return replace(self, given=event)
            case Text(text):
                return replace(self, reply=self.reply + text)
            case Learned():
                return replace(self, lesson=event)
            case Notice(text):
                return replace(self, told=(*self.told, text))
            case NeedsConfirmation(subject):
                return replace(self, to_forget=subject)
            case Done():
                return replace(self, done=event)
        return self

    @property
    def recalled(self) -> list[Row]:
        return list(dict.fromkeys((*self.given.rows, *self.given.pinned)))

    @property
    def learned(self) -> list[Fact]:
        return list(self.lesson.facts)

    @property
    def replaced(self) -> list[Fact]:
        return list(self.lesson.replaced)

    @property
    def stopped(self) -> bool:
        return bool(self.done and self.done.stopped)

    def notices(self) -> list[str]:
        return list(self.told)
