"""Works off what imports left to learn, on a thread of its own, whenever the chat does not need the processor."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from threading import Condition
from time import monotonic
from typing import TYPE_CHECKING

import edge_assistant
from edge_assistant.tui.messages import BacklogProgressed
from edge_assistant.tui.worker import Post, StoppedError

if TYPE_CHECKING:
    from edge_assistant import Memory

QUIET = 2.0  # Seconds after a key or a request, in which more is likely to come.


class Pace:
    """How long the rest of a phase will take, at the rate so far. Time spent waiting does not count."""

    def __init__(self) -> None:
        self.phase = 0
        self._first = self._done = self._total = 0
        self._seconds = 0.0

    def seconds_left(self, done: int, total: int, worked: float) -> float | None:
        """`worked` is the time since the last call. A phase's first step is left out, as it may load a model."""
        is_same_phase = total == self._total and done > self._done
        self._done, self._total = done, total
        if not is_same_phase:
            self.phase, self._first, self._seconds = self.phase + 1, done, 0.0
            return None
        self._seconds += worked
        return (total - done) * self._seconds / (done - self._first)


class Backlog:
    def __init__(self, post: Post) -> None:
        self._post = post
        self._thread = ThreadPoolExecutor(1)
        self._changed = Condition()
        self._round = 0  # Only the latest round carries on.
        self._is_held = False
        self._quiet_from = 0.0

    def start(self, memory: "Memory") -> Future[None]:
        """Begin afresh, with all that the store now holds."""
        return self._thread.submit(self._work, memory, self._next_round())

    def give_way(self, *, hold: bool) -> None:
        """Pause after the step that is under way: for a moment, or with `hold` until the next call without it."""
        with self._changed:
            self._is_held, self._quiet_from = hold, monotonic() + QUIET
            self._changed.notify_all()

    def close(self) -> None:
        """What is left stays in the store, for the next start."""
        self._next_round()
        self._thread.shutdown()

    def _next_round(self) -> int:
        with self._changed:
            self._round += 1
            self._changed.notify_all()
            return self._round

    def _work(self, memory: "Memory", round_: int) -> None:
        pace, resumed = Pace(), monotonic()

        def progress(done: int, total: int) -> None:
            nonlocal resumed
            left = pace.seconds_left(done, total, monotonic() - resumed)
            self._post(BacklogProgressed(done / max(total, 1), left, pace.phase))
            self._wait_for_quiet(round_)
            resumed = monotonic()

        try:
            with suppress(StoppedError):
                self._wait_for_quiet(round_)
                edge_assistant.finish_imports(memory, progress)
        finally:
            self._post(BacklogProgressed())

    def _wait_for_quiet(self, round_: int) -> None:
        with self._changed:
            while self._round == round_:
                pause = None if self._is_held else self._quiet_from - monotonic()
                if pause is not None and pause <= 0:
                    return
                self._changed.wait(pause)
        raise StoppedError("Stopped.")
