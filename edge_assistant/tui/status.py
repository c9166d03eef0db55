"""The line under the prompt: the model, private mode, what is going on, and the last reply's speed."""

from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import HorizontalGroup
from textual.widgets import Static

from edge_assistant.paths import model_source
from edge_assistant.tui.display import MUTED, hints, plain
from edge_assistant.tui.session import Session

if TYPE_CHECKING:
    from edge_assistant.chat.chat import Turn

_BAR = 16


def _speed(turn: "Turn | None") -> str:
    if turn is None or turn.first_token_seconds is None:
        return ""
    rate = f" · {turn.tokens_per_second:.0f} tok/s" if turn.tokens_per_second else ""
    return f"first token {turn.first_token_seconds:.2f} s{rate}"


class Status(HorizontalGroup):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._left, self._right = Static(classes="left"), Static(classes="right")

    def compose(self) -> ComposeResult:
        yield self._left
        yield self._right

    def show(self, activity: str = "", *, stoppable: bool = False) -> None:
        session = self._session
        left = plain("private · ", "$text-accent bold") if session.private else plain("")
        right = plain("")
        if session.opened:
            left += plain(model_source(session.assistant.model).rpartition("/")[2], MUTED)
            right = plain(_speed(session.chat.last), MUTED)
        if activity:
            right = plain(activity, MUTED)
        if activity and session.progress:
            done, total = session.progress
            share = min(done / max(total, 1), 1)
            filled = round(_BAR * share)
            right += plain(f" {'━' * filled}", "$primary") + plain(f"{'─' * (_BAR - filled)} {share:.0%}", MUTED)
        if stoppable:
            right += plain("   ") + hints(("esc", "stop"))
        for widget, content in ((self._left, left), (self._right, right)):
            if widget.content != content:
                widget.update(content)
