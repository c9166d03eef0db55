"""Runs work on the latest draft in the background, and gives way when the message is sent."""

from collections.abc import Callable
from contextlib import suppress
from threading import Lock, Thread

from edge_assistant.errors import EdgeAssistantError
from edge_assistant.inference.generator import Interrupt

Work = Callable[[Interrupt], None]


class Drafter:
    """Its thread lives only while there is work, so a pause in typing costs nothing."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._next: tuple[str, Work] | None = None
        self._thread: Thread | None = None
        self._text, self._interrupt = "", Interrupt()

    def submit(self, text: str, work: Work) -> None:
        with self._lock:
            self._next = (text, work)
            if self._thread is None:
                self._thread = Thread(target=self._run, daemon=True)
                self._thread.start()

    def _run(self) -> None:
        try:
            while work := self._take():
                with suppress(EdgeAssistantError):  # Sending meets the same fault, and reports it.
                    work(self._interrupt)
        except BaseException:
            self._thread = None
            raise

    def _take(self) -> Work | None:
        with self._lock:
            if self._next is None:
                self._thread = None
                return None
            (self._text, work), self._next, self._interrupt = self._next, None, Interrupt()
            return work

    def settle(self, sent: str | None = None) -> None:
        """Wait until no work is running. Work on the very text that was sent is left to finish."""
        with self._lock:
            self._next, thread = None, self._thread
            if self._text != sent:
                self._interrupt.set()
        if thread:
            thread.join()
