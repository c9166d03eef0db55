"""A user at the keyboard, who types at 60 words a minute and times a turn by its events."""

from time import perf_counter, sleep
from typing import NamedTuple

from edge_assistant.chat.chat import Chat
from edge_assistant.chat.events import Event, Recalled, Text

KEY_SECONDS = 0.2  # Five keys make a word. Enter is one more key.


class Reply(NamedTuple):
    """Each figure is the seconds from Enter until that was so."""

    saved: float  # The message is routed and committed.
    recalled: float
    first_token: float | None  # The generator's first text. None where code worded the whole reply.
    last_text: float
    whole: float  # The reply is saved and the message is learned.

    def stages(self) -> dict[str, float]:
        """They add up to the whole."""
        first_token = self.first_token or self.last_text
        return {
            "route_and_save": self.saved,
            "recall": self.recalled - self.saved,
            "prefill": first_token - self.recalled,
            "decode": self.last_text - first_token,
            "learn": self.whole - self.last_text,
        }


def type_out(chat: Chat, text: str) -> None:
    """Returns when Enter is due."""
    for end in range(1, len(text) + 1):
        due = perf_counter() + KEY_SECONDS
        chat.draft(text[:end])
        sleep(max(0, due - perf_counter()))


def timed_reply(chat: Chat, text: str, pieces: int) -> Reply:
    """Send, and stop the reply once the generator has written so many pieces."""
    started = perf_counter()
    events = chat.events(text, as_message=True)
    saved = recalled = last_text = perf_counter() - started
    written: list[float] = []
    for event in events:
        now = perf_counter() - started
        if isinstance(event, Recalled):
            recalled = last_text = now
        elif isinstance(event, Text):
            last_text = now
        if _is_generated(event):
            written.append(now)
        if len(written) == pieces:
            chat.stop()
    return Reply(saved, recalled, written[0] if written else None, last_text, perf_counter() - started)


def _is_generated(event: Event) -> bool:
    return isinstance(event, Text) and event.generated
