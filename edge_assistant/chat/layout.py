"""A prompt as the generator's tokens, fitted into its context."""

from dataclasses import dataclass

from edge_assistant.chat.prompt import FIXED, Exchange, Prompt
from edge_assistant.inference.generator import Generator

_REPLY_ROOM = 0.2  # Shares of the context
_KEPT_WHEN_FULL = 0.3
_MAX_SYSTEM, _MAX_HINT = 0.2, 0.06
_LONGEST_TOKEN = 8  # Characters, for all but odd text.


@dataclass(frozen=True)
class Layout:
    opening: list[int]
    dropped: list[list[int]]  # The oldest exchanges, for which there is no more room.
    kept: list[list[int]]
    now: list[int]
    hints: list[list[int]]  # Those within `now`.
    after_message: int  # How many tokens follow the user's words.
    cut: bool  # Only the start and end of the message are there.

    @property
    def tokens(self) -> list[int]:
        return [*self.opening, *joined(self.kept), *self.now]


def joined(parts: list[list[int]]) -> list[int]:
    return [token for part in parts for token in part]


def fixed_tokens(generator: Generator) -> list[int]:
    return [*generator.before_system, *generator.encode(FIXED)]


def lay_out(prompt: Prompt, generator: Generator) -> Layout:
    """When the context is full, old exchanges go in one large step, so that many turns pass before the next."""
    system = generator.encode(prompt.system)[: int(_MAX_SYSTEM * generator.context)]
    opening = [*fixed_tokens(generator), *system, *generator.before_first]
    room = int((1 - _REPLY_ROOM) * generator.context) - len(opening)
    earlier = [[*_tokens(exchange, generator, room)[0], *generator.before_user] for exchange in prompt.earlier]
    now, after_message, cut = _tokens(prompt.now, generator, room)

    first = 0
    if len(joined(earlier)) + len(now) > room:
        wanted = min(_KEPT_WHEN_FULL * generator.context, room - len(now))
        while first < len(earlier) and len(joined(earlier[first:])) > wanted:
            first += 1
    return Layout(opening, earlier[:first], earlier[first:], now, _hints(prompt.now, generator), after_message, cut)


def _hints(exchange: Exchange, generator: Generator) -> list[list[int]]:
    return [generator.encode(hint)[: int(_MAX_HINT * generator.context)] for hint in exchange.hints]


def _tokens(exchange: Exchange, generator: Generator, room: int) -> tuple[list[int], int, bool]:
    """An exchange's tokens, how many follow the user's words, and whether those had to lose their middle."""
    before = generator.encode(exchange.notes)[: room // 2]
    turn = [*joined(_hints(exchange, generator))[: room // 4], *generator.before_reply]
    words, cut = _shortened(exchange.said + exchange.mark, generator, room - len(before) - len(turn))
    after = [*turn, *generator.encode(exchange.reply)]
    return [*before, *words, *after], len(after), cut


def _shortened(text: str, generator: Generator, room: int) -> tuple[list[int], bool]:
    reach = _LONGEST_TOKEN * room
    is_huge = len(text) > 2 * reach  # The tokenizer is spared what could never fit.
    words = generator.encode(f"{text[:reach]} {text[-reach:]}" if is_huge else text)
    if not is_huge and len(words) <= room:
        return words, False
    gap = generator.encode("\n[...]\n")
    half = (min(room, len(words)) - len(gap)) // 2
    return [*words[:half], *gap, *words[-half:]], True
