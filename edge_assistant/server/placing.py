"""Finds a resent conversation among the saved chats. A client names no chat, so only its words can."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import takewhile, zip_longest
from typing import NamedTuple

from edge_assistant import Memory
from edge_assistant.server.question import Exchange

# Later than this, the same words with nothing else in common are said anew, like a daily "Ran 5k."
_SAME_SITTING = timedelta(minutes=10)
_LOOK_BACK = 6  # Exchanges. The last few may be unsaved: a request to forget, or turns with another model.
_CHATS, _MESSAGES = 8, 80


@dataclass(frozen=True)
class Place:
    chat_id: int | None = None
    unsaved: tuple[Exchange, ...] = ()  # The end of the history, which the chat does not hold.
    is_saved: bool = False  # The message itself is in the chat already.
    is_last: bool = False  # And nothing was said after it.


class _Turn(NamedTuple):
    said: str
    reply: str
    at: datetime

    def gave(self, reply: str) -> bool:
        return self.reply.strip().startswith(reply)  # A client that hung up has only the start.


class _Match(NamedTuple):
    strength: tuple[int, bool, bool, datetime]
    chat_id: int
    later: list[str]  # What the user went on to say in that chat.


def find_place(memory: Memory, earlier: Sequence[Exchange], text: str, now: datetime) -> Place:
    """Where `text` belongs, if it follows `earlier`. An edited message joins the chat that holds its first wording."""
    for known in range(len(earlier), max(len(earlier) - _LOOK_BACK, 0), -1):
        if match := max(_matches(memory, earlier[:known], now), default=None):
            return Place(match.chat_id, tuple(earlier[known:]), text in match.later, [text] == match.later[-1:])
    for chat_id in memory.chats_saying(text, _CHATS):
        turns = _turns(memory, chat_id)
        if turns and turns[0].said == text and now - turns[0].at < _SAME_SITTING:
            return Place(chat_id, is_saved=True, is_last=len(turns) == 1)
    return Place(unsaved=tuple(earlier))


def is_saved(memory: Memory, exchange: Exchange) -> bool:
    turns = (turn for chat_id in memory.chats_saying(exchange.said, _CHATS) for turn in _turns(memory, chat_id))
    return any(turn.said == exchange.said and turn.gave(exchange.reply) for turn in turns)


def _matches(memory: Memory, history: Sequence[Exchange], now: datetime) -> Iterator[_Match]:
    """The saved turns that could be the history's last."""
    last = history[-1]
    for chat_id in memory.chats_saying(last.said, _CHATS):
        turns = _turns(memory, chat_id)
        for count, turn in enumerate(turns, 1):
            depth, same_reply = _shared_ending(turns[:count], history), turn.gave(last.reply)
            if depth > 1 or (depth and (same_reply or now - turn.at < _SAME_SITTING)):
                later = [one.said for one in turns[count:]]
                yield _Match((depth, same_reply, count == len(history), turn.at), chat_id, later)


def _shared_ending(turns: Sequence[_Turn], history: Sequence[Exchange]) -> int:
    alike = (saved.said == sent.said for saved, sent in zip(reversed(turns), reversed(history), strict=False))
    return sum(takewhile(bool, alike))


def _turns(memory: Memory, chat_id: int) -> list[_Turn]:
    messages = memory.messages(chat_id, last=_MESSAGES)
    return [
        _Turn(message.text, following.text if following and following.role == "assistant" else "", message.said_at)
        for message, following in zip_longest(messages, messages[1:])
        if message.role == "user"
    ]
