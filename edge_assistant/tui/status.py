"""The line under the prompt: the model, private mode, and what is going on or else the last reply's speed."""

from math import ceil

from textual.content import Content

from edge_assistant import Done
from edge_assistant.paths import model_source
from edge_assistant.tui.display import MUTED, Fitted, hints, plain
from edge_assistant.tui.messages import ActivityChanged, BacklogProgressed

_BAR = 16
_ROOM_FOR_A_BAR = 70  # Columns
_GAP = 3


def time_left(seconds: float) -> str:
    minutes = ceil(seconds / 60)
    if seconds < 55:
        return f"{5 * ceil(seconds / 5)} s left"
    return f"{minutes} min left" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min left"


def _progress(share: float, width: int) -> Content:
    filled = round(_BAR * share)
    bar = plain(f" {'━' * filled}", "$primary") + plain("─" * (_BAR - filled), MUTED)
    return (bar if width >= _ROOM_FOR_A_BAR else plain("")) + plain(f" {share:.0%}", MUTED)


class Status(Fitted):
    def __init__(self, *, private: bool) -> None:
        super().__init__()
        self._private, self._model, self._speed = private, "", ""
        self._activity, self._backlog = ActivityChanged("loading"), BacklogProgressed()
        self._share: float | None = None

    def show_chat(self, model: str, *, private: bool) -> None:
        self._private, self._model, self._speed = private, model_source(model).rpartition("/")[2], ""
        self.refresh()

    def show_speed(self, done: Done) -> None:
        if done.first_token_seconds is not None:
            rate = done.usage.tokens_per_second
            self._speed = f"first token {done.first_token_seconds:.2f} s" + (f" · {rate:.0f} tok/s" if rate else "")
            self.refresh()

    def show_activity(self, activity: ActivityChanged) -> None:
        self._activity, self._share = activity, None
        self.refresh()

    def show_progress(self, share: float) -> None:
        self._share = share
        self.refresh()

    def show_backlog(self, backlog: BacklogProgressed) -> None:
        self._backlog = backlog
        self.refresh()

    def _lines(self, width: int) -> list[Content]:
        """Where room is short the model's name gives way, and private mode never does."""
        private = plain("private  " * self._private, "$text-accent bold")
        news = self._news(width).truncate(max(width - private.cell_length, 1), ellipsis=True)
        room = width - private.cell_length - news.cell_length
        model = plain(self._model, MUTED).truncate(room - _GAP, ellipsis=True) if room > 2 * _GAP else plain("")
        return [private + model + news.pad_left(max(room - model.cell_length, 0))]

    def _news(self, width: int) -> Content:
        activity, backlog = self._activity, self._backlog
        if activity.name:
            progress = plain("") if self._share is None else _progress(self._share, width)
            stop = plain("   ") + hints(("esc", "stop")) if activity.stoppable else plain("")
            return plain(activity.name, MUTED) + progress + stop
        if backlog.share is not None:
            left = f" · {time_left(backlog.seconds_left)}" if backlog.seconds_left else ""
            name = plain(f"learning (pass {backlog.phase})", MUTED)
            return name + _progress(backlog.share, width) + plain(left, MUTED)
        return plain(self._speed, MUTED)
