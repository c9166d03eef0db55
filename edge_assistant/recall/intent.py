"""What a message asks for, as the router judged."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from edge_assistant.inference.router import Route

_SURE, _SURE_OF_KIND = 0.5, 0.4
_NOT_YET, _MAY_FOLLOW, _SURELY_MATHS = 0.3, 0.1, 0.9
_FEW_WORDS = 6
_FOR_CODE = ("list", "count", "total", "most", "least", "average", "since", "between", "order", "age")
# A needless "I cannot" spoils a reply, and the fixed instructions also say it. A missed sum is done by guesswork.
_BARS = {"action": 0.9, "maths": 0.12, "despair": 0.3}
_SURE_TO_FORGET = 0.8  # Such a message is not saved, so doubt counts against it.
_FEW_LATIN = 0.1  # Of its letters. With more, it may be a request in English about a foreign text.
_EARLIER, _EACH_END = 140, 130  # Characters


def _is_in_another_script(text: str) -> bool:
    letters = [character for character in text if character.isalpha()]
    return sum(map(str.isascii, letters)) < _FEW_LATIN * len(letters)


@dataclass(frozen=True)
class Intent:
    text: str
    at: datetime
    earlier: str | None = None  # The user's last message in this chat.
    ask: str = "none"  # What it wants from the user's own life: a fact, a list, a total and so on.
    flags: frozenset[str] = frozenset()  # What else it is: news, advice, maths, danger and so on.
    subjects: tuple[str, ...] = ()
    chances: Mapping[str, float] = field(default_factory=dict, compare=False)  # Of every ask and flag.

    @classmethod
    def of(cls, route: "Route", text: str, at: datetime, earlier: str | None) -> Self:
        """When the router is unsure, the message asks for nothing, and so the generator answers it."""
        ask = max((ask for ask in route.asks if ask != "none"), key=route.asks.__getitem__)
        is_sure = route.asks["forget"] > _SURE_TO_FORGET if ask == "forget" else route.asks["none"] < 1 - _SURE
        if is_sure and route.asks[ask] < _SURE_OF_KIND:  # It is about the user's life, but code must not guess how.
            ask = "fact"
        flags = frozenset(flag for flag, probability in route.flags.items() if probability > _BARS.get(flag, _SURE))
        if route.flags["care"] > route.flags["danger"] + _NOT_YET:  # It asks before anything has been done.
            flags -= {"danger"}
        if _is_in_another_script(text):  # The router has no tokens for most of them.
            flags |= {"foreign"}
        chosen, chances = ask if is_sure else "none", route.asks | route.flags
        return cls(text, at, earlier, chosen, flags, tuple(route.subjects), chances)

    def chance(self, *names: str) -> float:
        """That of the likeliest of these asks or flags."""
        return max(self.chances.get(name, 0.0) for name in names)

    @property
    def personal(self) -> float:
        """The chance that it asks about the user's own life."""
        return 1 - self.chances.get("none", 1.0)

    @property
    def follows(self) -> bool:
        return "follows" in self.flags and bool(self.earlier)

    @property
    def is_for_code(self) -> bool:
        """Whether its answer is worked out from rows, and not just found in one."""
        return self.ask in _FOR_CODE and not self.flags & {"advice", "care", "danger", "write", "foreign"}

    @property
    def is_follow_up_for_code(self) -> bool:
        may_follow = self.chance("follows") > _MAY_FOLLOW or len(self.text.split()) <= _FEW_WORDS
        return bool(self.earlier) and may_follow and self.is_for_code and self.chance("maths") < _SURELY_MATHS

    @property
    def mark(self) -> str:
        """What a question lacks at its end. With it, the work done for a draft still serves once that key is typed."""
        return "?" * (self.ask != "none" and self.text[-1:].isalnum())

    @property
    def question(self) -> str:
        """The message as the small models read it: after the turn that it leans on, and without a long middle."""
        text = f"{(self.earlier or '')[-_EARLIER:]} {self.text}" if self.follows else self.text
        text += self.mark
        return text if len(text) <= 2 * _EACH_END else f"{text[:_EACH_END]} {text[-_EACH_END:]}"

    @property
    def to_forget(self) -> str | None:
        """What the user asks to have forgotten: "" for the last thing said, and None if this is no such request."""
        return " ".join(self.subjects) if self.ask == "forget" else None
