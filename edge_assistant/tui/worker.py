"""The app's hold on the session. It does slow work in order on one thread, and posts what happens. It knows no widget.

`edge_assistant` imports each name at its first use, which is on that thread, so the prompt takes keys meanwhile.
"""

import asyncio
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from textual.message import Message

import edge_assistant
from edge_assistant import ChatChanged, NeedsConfirmation, Reading, Request
from edge_assistant.errors import EdgeAssistantError, InputError, ModelError
from edge_assistant.tui import messages

if TYPE_CHECKING:
    from edge_assistant import Erasure, Memory, Session

T = TypeVar("T")
Post = Callable[[Message], object]
_HISTORY = 200  # Messages that Up reaches.


class StoppedError(EdgeAssistantError):
    """The user stopped a long job."""


@dataclass(frozen=True)
class Start:
    """What the command line asked for."""

    home: Path
    model: str | None = None
    resume: bool = False
    private: bool = False


class Worker:
    def __init__(self, start: Start, post: Post) -> None:
        self._start, self._post = start, post
        self._thread = ThreadPoolExecutor(1)
        self._session: Session | None = None
        self._stopping = threading.Event()
        self._stoppable = False
        self._erasures = 0  # The store's count when the chat was read.
        self._percent: int | None = None  # The progress that was posted last.

    @property
    def session(self) -> "Session":
        assert self._session, "The session is not open yet."
        return self._session

    @property
    def memory(self) -> "Memory":
        return self.session.memory

    async def run(self, job: Callable[[], T], activity: str = "", *, stoppable: bool = False) -> T:
        """A job that is handed over is done even if the app quits first."""
        self._stopping.clear()
        self._stoppable, self._percent = stoppable, None
        self._post(messages.ActivityChanged(activity, stoppable))
        try:
            return await asyncio.shield(asyncio.wrap_future(self._thread.submit(job)))
        finally:
            self._stoppable = False
            self._post(messages.ActivityChanged())

    def stop(self) -> bool:
        """Returns whether there was something to stop."""
        if self._stoppable:
            self._stopping.set()
            self.session.chat.stop()
        return self._stoppable

    def report(self, done: int, total: int) -> None:
        """A long job's `progress`, which is also where it is stopped."""
        self._post_progress(done, total)
        if self._stopping.is_set():
            raise StoppedError("Stopped.")

    def _post_progress(self, done: int, total: int) -> None:
        percent = min(100 * done // max(total, 1), 100)
        if percent != self._percent:
            self._percent = percent
            self._post(messages.Progressed(percent / 100))

    def open(self) -> None:
        self._session = self._opened()
        self.read_chat()
        for warning in self.memory.warnings():
            self._post(messages.Reported(warning))
        self.session.chat.draft("")  # The generator loads and reads ahead on its own thread.

    def _opened(self) -> "Session":
        """Catching up waits until the chat is on screen."""
        start = self._start
        memory = edge_assistant.Memory.open(start.home, read_only=start.private, catch_up=False)
        try:
            return edge_assistant.Session(edge_assistant.Assistant(memory, start.model), resume=start.resume)
        except BaseException:
            memory.close()
            raise

    def read_chat(self) -> None:
        memory, chat = self.memory, self.session.chat
        self._erasures = memory.erasures()
        turns = chat.turns()
        greeting = None if turns or chat.private else self._greeting()
        typed, model = memory.typed_lately(_HISTORY), self.session.assistant.model
        self._post(messages.ChatRead(turns, self._title(), greeting, typed, chat.private, model))

    def _greeting(self) -> str | None:
        with suppress(ModelError):  # What is stored must stay readable. Loading the models reports it.
            return self.memory.greeting()
        return None

    def catch_up(self) -> None:
        self.memory.catch_up(self.report)
        self._read_title()  # A message gives its chat no title until it is known to hold no secret.

    def _read_title(self) -> None:
        self._post(messages.TitleRead(self._title()))

    def _title(self) -> str:
        with suppress(InputError):  # It has no message yet, or was erased.
            return self.memory.chat(self.session.chat.id or 0).title
        return ""

    def carry_out(self, request: Request) -> NeedsConfirmation | None:
        """Post a request's events, up to one that only the user can answer."""
        session, question, failure = self.session, None, ""
        if self.memory.erasures() != self._erasures:  # By another process.
            self.read_chat()
        undoable = [fact.id for fact in session.undoable]
        self._post(messages.RequestBegan(request))
        try:
            question = self._relay(request)
        except (EdgeAssistantError, OSError) as error:
            failure = str(error)
        if request.name == "undo" and not failure:
            self._post(messages.FactsDropped([*map(int, request.argument.split())] or undoable))
        self._post(messages.RequestEnded(request, session.undoable, failure))
        self._read_title()
        return question

    def _relay(self, request: Request) -> NeedsConfirmation | None:
        with closing(self.session.run(request)) as events:
            for event in events:
                if self._stopping.is_set():  # Esc may have come before there was a reply to stop.
                    self.session.chat.stop()
                match event:
                    case ChatChanged():
                        self.read_chat()
                    case Reading(done, total):
                        self._post_progress(done, total)
                    case _:
                        self._post(messages.EventCame(event))
                if isinstance(event, NeedsConfirmation):
                    return event
        return None

    def erase(self, erasure: "Erasure") -> None:
        try:
            outcome = self.memory.erase(erasure)
        finally:
            self.read_chat()  # The rows may be gone though the file could not be rewritten.
        self._post(messages.Reported(outcome))

    def drop(self, fact_id: int) -> None:
        """From any thread."""
        self.memory.drop(fact_id)
        self._post(messages.FactsDropped([fact_id]))

    def rename(self, chat_id: int, title: str) -> None:
        """From any thread."""
        self.memory.rename_chat(chat_id, title)
        self._read_title()

    def close(self, waiting: Iterable[Request]) -> None:
        """End the reply, and save what was still waiting: it is learned at the next start."""
        self._stopping.set()
        if self._session:
            self._session.chat.stop()
        self._thread.shutdown()
        try:
            for request in waiting:
                self._session = self._session or self._opened()
                with suppress(InputError):  # It would have been refused anyway.
                    self._keep(request)
        finally:
            if self._session:
                self._session.assistant.close()

    def _keep(self, request: Request) -> None:
        if request.name in (*messages.SENTENCES, "note"):
            self.session.chat.keep(request.argument, as_message=request.name == "insist")
        elif request.name in ("new", "private", "resume", "remember"):
            list(self.session.run(request))
