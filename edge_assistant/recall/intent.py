"""What a message asks for, as the router judged."""

from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from edge_assistant.inference.router import Route

_SURE = 0.5
_SURE_TO_FORGET = 0.8  # Such a message is not saved, so doubt counts against it.


@dataclass(frozen=True)
class Intent:
    text: str
    at: datetime
    earlier: str | None = None  # The user's last message in this chat.
    ask: str = "none"  # What it wants from the user's own life: a fact, a list, a total and so on.
    confidence: float = 1.0
    flags: frozenset[str] = frozenset()  # What else it is: news, advice, maths, danger and so on.
    subjects: tuple[str, ...] = ()

    @classmethod
    def of(cls, route: "Route", text: str, at: datetime, earlier: str | None) -> Self:
        """When the router is unsure, the message asks for nothing, and so the generator answers it."""
        ask = max(route.asks, key=route.asks.__getitem__)
        is_sure = route.asks["forget"] > _SURE_TO_FORGET if ask == "forget" else route.asks["none"] < 1 - _SURE
        flags = frozenset(flag for flag, probability in route.flags.items() if probability > _SURE)
        return cls(text, at, earlier, ask if is_sure else "none", route.asks[ask], flags, tuple(route.subjects))

    @property
    def to_forget(self) -> str | None:
        """What the user asks to have forgotten: "" for the last thing said, and None if this is no such request."""
        return " ".join(self.subjects) if self.ask == "forget" else None
