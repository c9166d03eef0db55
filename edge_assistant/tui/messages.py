"""What the app's workers tell the chat screen. Each message holds all that is needed to show it."""

from dataclasses import dataclass

from textual.message import Message

from edge_assistant import Event, Fact, Request, Turn

SENTENCES = ("say", "insist")  # The requests that are no command.


@dataclass
class ChatRead(Message):
    """Everything on screen was read from the store again, so that nothing erased or private stays."""

    turns: list[Turn]
    title: str
    greeting: str | None
    typed: list[str]  # For Up and Down. Input history has no file of its own.
    private: bool
    model: str


@dataclass
class TitleRead(Message):
    title: str


@dataclass
class QueueChanged(Message):
    waiting: tuple[Request, ...]


@dataclass
class RequestBegan(Message):
    request: Request


@dataclass
class EventCame(Message):
    event: Event


@dataclass
class RequestEnded(Message):
    request: Request
    undoable: tuple[Fact, ...]
    error: str = ""


@dataclass
class SentenceReturned(Message):
    """It read as a request to forget, and nothing was erased. It is not saved, so it goes back to the prompt."""

    text: str
    advice: str


@dataclass
class FactsDropped(Message):
    ids: list[int]


@dataclass
class Reported(Message):
    """An outcome that belongs in the transcript."""

    text: str


@dataclass
class Warned(Message):
    text: str


@dataclass
class ActivityChanged(Message):
    name: str = ""  # Empty once the work is over.
    stoppable: bool = False


@dataclass
class Progressed(Message):
    share: float


@dataclass
class BacklogProgressed(Message):
    share: float | None = None  # None once the work is over.
    seconds_left: float | None = None  # In this phase.
    phase: int = 0
