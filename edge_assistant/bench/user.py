"""A user at the keyboard, who types at 60 words a minute and times the reply."""

from time import perf_counter, sleep
from typing import NamedTuple

from edge_assistant.chat.chat import Chat
from edge_assistant.chat.prompt import NEVER_TOLD

KEY_SECONDS = 0.2  # Five keys make a word. Enter is one more key.


class Reply(NamedTuple):
    first_token: float  # Seconds from Enter until there is text to show.
    whole: float  # Seconds until the reply is saved and the message is learned.


def type_out(chat: Chat, text: str) -> None:
    """Returns when Enter is due."""
    for end in range(1, len(text) + 1):
        due = perf_counter() + KEY_SECONDS
        chat.draft(text[:end])
        sleep(max(0, due - perf_counter()))


def timed_reply(chat: Chat, text: str, pieces: int) -> Reply | None:
    """Send, and stop the reply after so many pieces. None if the generator wrote nothing, which would flatter it."""
    started, first_token = perf_counter(), None
    for count, _ in enumerate(chat.send(text), 1):
        first_token = first_token or perf_counter() - started
        if count == pieces:
            chat.stop()
    whole = perf_counter() - started
    return Reply(first_token, whole) if first_token and chat.last and chat.last.reply != NEVER_TOLD else None
