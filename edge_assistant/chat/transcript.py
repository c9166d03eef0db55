"""A chat as the generator's tokens. It grows only at its end, so that the KV cache stays valid."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from edge_assistant.chat.prompt import system_text
from edge_assistant.inference.generator import Generator
from edge_assistant.text import content_words

_REPLY_ROOM = 0.25  # Shares of the context
_KEPT_WHEN_FULL = 0.3
_MAX_SYSTEM = 0.25


@dataclass
class Exchange:
    tokens: list[int]  # From the user's first word to the reply's last, without the template's text around them.
    noted: set[str] = field(default_factory=set)  # The memories that its prompt holds.
    cut: bool = False  # The generator read only the start and end of the message.
    opening: str = ""  # The words with which its reply is made to begin.
    after_message: int = 0  # How many of the prompt's tokens follow the message.


def prepare_opening(model: str) -> None:
    """Read the assistant's fixed instructions once, at setup, so that no chat has to."""
    generator = Generator(model)
    generator.keep_opening([*generator.before_system, *generator.encode(system_text(""))])


class Transcript:
    def __init__(self, generator: Generator, system: str) -> None:
        self._generator = generator
        words = generator.encode(system)[: int(_MAX_SYSTEM * generator.context)]
        self.opening = [*generator.before_system, *words, *generator.before_first]
        self.exchanges: list[Exchange] = []

    def tokens(self) -> list[int]:
        """Everything before the next message."""
        closing = self._generator.before_user
        return [*self.opening, *(token for exchange in self.exchanges for token in (*exchange.tokens, *closing))]

    def noted(self) -> set[str]:
        return {text for exchange in self.exchanges for text in exchange.noted}

    def may_answer(self, question: str) -> bool:
        """Whether the chat so far might answer what the store cannot: "how much do I owe, then?"."""
        if not self.exchanges:
            return False
        said = content_words(self._generator.decode(self.tokens()[len(self.opening) :]))
        things = set(re.findall(r"\b(?:my|our) (\w+)", question.casefold()))
        return not things or bool(things & said)

    def _room(self) -> int:
        return int((1 - _REPLY_ROOM) * self._generator.context) - len(self.opening)

    def exchange(self, notes: str, text: str, opening: str = "") -> Exchange:
        """An exchange up to where the generator takes over. Too long a message loses its middle."""
        generator = self._generator
        head = generator.encode(notes)[: self._room() // 2]
        tail = [*generator.before_reply, *generator.encode(opening)]
        room = self._room() - len(head) - len(tail)
        cut = len(text) > 16 * room  # Spares the tokenizer what could never fit.
        words = generator.encode(f"{text[: 8 * room]} {text[-8 * room :]}" if cut else text)
        if cut := cut or len(words) > room:
            gap = generator.encode("\n[...]\n")
            half = (min(room, len(words)) - len(gap)) // 2
            words = [*words[:half], *gap, *words[-half:]]
        return Exchange([*head, *words, *tail], cut=cut, opening=opening, after_message=len(tail))

    def fits(self, exchange: Exchange) -> bool:
        return len(self.tokens()) - len(self.opening) + len(exchange.tokens) <= self._room()

    def make_room(self, exchange: Exchange) -> None:
        """Drop old exchanges in one large step, and shift the cache so that the rest is not read again."""
        before = self.tokens()
        wanted = min(_KEPT_WHEN_FULL * self._generator.context, self._room() - len(exchange.tokens))
        while self.exchanges and len(self.tokens()) - len(self.opening) > wanted:
            del self.exchanges[0]
        start = len(self.opening)
        end = start + len(before) - len(self.tokens())
        if self._generator.tokens[:end] == before[:end]:
            self._generator.drop(start, end)

    def resume(self, pairs: Sequence[tuple[str, str]]) -> None:
        """Take up the latest of these messages and replies: as many as can be read in a few seconds."""
        room = int(_KEPT_WHEN_FULL * self._generator.context)
        for message, reply in reversed(pairs):
            exchange = self.exchange("", message[:room])
            exchange.tokens += self._generator.encode(reply[: 2 * room])[: room // 2]
            if self.exchanges and len(exchange.tokens) > room - len(self.tokens()) + len(self.opening):
                break
            self.exchanges.insert(0, exchange)
