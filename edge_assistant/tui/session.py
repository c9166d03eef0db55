"""The app's hold on the assistant. It knows no widget, and does all slow work in order on one thread.

The model libraries are imported on that thread too, so the prompt takes keys before they have loaded.
"""

import asyncio
import gc
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, TypeVar

from edge_assistant.errors import EdgeAssistantError, InputError
from edge_assistant.paths import home_folder
from edge_assistant.settings import Settings
from edge_assistant.storage.records import Fact, Message
from edge_assistant import Request
from edge_assistant.tui.entries import Entry

if TYPE_CHECKING:
    from edge_assistant.chat.assistant import Assistant
    from edge_assistant.chat.chat import Chat
    from edge_assistant.api import Memory

T = TypeVar("T")


class StoppedError(EdgeAssistantError):
    """The user stopped a long job."""


def now() -> datetime:
    return datetime.now().astimezone()


class Session:
    # These exist once `opened` is true.
    memory: "Memory"
    assistant: "Assistant"
    chat: "Chat"

    def __init__(self, home: str | Path | None, model: str | None, *, resume: bool, private: bool) -> None:
        self.home = home_folder(home)
        self.settings = Settings.load(self.home)
        self.private = self.read_only = private
        self.opened = False
        self.pending: deque[Request] = deque()  # Sent, and waiting their turn.
        self.progress: tuple[int, int] | None = None
        self.stopping = Event()
        self._model, self._resume = model, resume
        self._thread = ThreadPoolExecutor(1)

    def run(self, work: Callable[[], T]) -> "asyncio.Future[T]":
        """Work that is handed over is done even if the app quits first."""
        return asyncio.shield(asyncio.wrap_future(self._thread.submit(work)))

    def open(self) -> None:
        from edge_assistant.chat.assistant import Assistant
        from edge_assistant.api import Memory
        from edge_assistant.storage.store import Store

        # Not `Memory.open`, which catches up first: here that waits until the chat is on screen.
        self.memory = Memory(Store(self.home, read_only=self.read_only), self.settings)
        try:
            self.assistant = Assistant(self.memory, self._model)
            self.chat = self.assistant.resume_chat() if self._resume else self.assistant.new_chat()
        except BaseException:
            self.memory.close()
            raise
        self.opened = True

    def catch_up(self) -> None:
        if not self.read_only:
            self.memory.learner.catch_up(self.report, imports=False)

    def load_models(self) -> None:
        models = self.memory.models
        loads = (
            lambda: self.assistant.generator,
            lambda: models.encoder,
            lambda: models.reader,
            lambda: models.summarizer,
        )
        for load in loads:
            if not self.stopping.is_set():
                load()

    def report(self, done: int, total: int) -> None:
        self.progress = (done, total)
        if self.stopping.is_set():
            raise StoppedError("Stopped.")

    def stop(self) -> None:
        self.stopping.set()
        if self.opened:
            self.chat.stop()

    def check_writable(self) -> None:
        if self.private:
            way_out = "Start the app without --private" if self.read_only else "Leave it with /private"
            raise InputError(f"Nothing is written or erased in private mode. {way_out} first.")

    def answer(self, text: str | None) -> None:
        """Send a message, or with None retry the last. `chat.last` fills in meanwhile."""
        reply = self.chat.retry() if text is None else self.chat.send(text)
        if self.stopping.is_set():
            self.chat.stop()
        deque(reply, maxlen=0)

    def reopen_turn(self) -> bool:
        """Make a resumed chat's last message the one to retry. Returns whether there is one."""
        from edge_assistant.chat.chat import Turn

        chats = self.memory.store.chats
        asked = [message for message in chats.messages(self.chat.id or 0, last=2) if message.role == "user"]
        if self.chat.last or not asked:
            return False
        message, reply = asked[-1], chats.reply_to(asked[-1])
        self.chat.last = turn = Turn(message.text, message.said_at, None if self.chat.private else message)
        if reply:
            # A retry takes `reply` out of the generator's context, which a resumed secret is never put into.
            turn.reply, turn.reply_id = "" if message.secret else reply.text, reply.id
        return True

    def save(self, text: str) -> Message:
        """Add a message to the chat, without a reply."""
        self.check_writable()
        message = self.memory.store.chats.add_message(self.chat.id, "user", text, now())
        self.chat.id = message.chat_id
        return message

    def note(self, text: str) -> Entry:
        from edge_assistant.chat.chat import Turn

        message = self.save(text)
        entry = self._kept(self.memory.learner.learn(message))
        secret = self.memory.store.chats.by_id([message.id])[message.id].secret
        entry.text, entry.notices = text, ["Saved as a note.", *Turn(text, message.said_at, secret=secret).notices()]
        return entry

    def remember(self, text: str) -> Entry:
        self.check_writable()
        at = now()
        fact = self.memory.add(text, at)
        return self._kept([fact]) if fact.said_at == at else Entry(notices=[f"Already known: {fact.text}"])

    def _kept(self, facts: list[Fact]) -> Entry:
        return Entry(learned=facts, replaced=[old for f in facts for old in self.memory.store.facts.replaced_by(f.id)])

    def title(self) -> str:
        with suppress(InputError):  # It has no message yet, or was erased.
            return self.memory.store.chats.summary(self.chat.id or 0).title
        return ""

    def switch(self, request: Request) -> None:
        """Move to the chat that a "new", "private" or "resume" request asks for."""
        if request.name == "resume":
            self.chat = self.assistant.resume_chat(int(request.argument), private=self.private)
            return
        if request.name == "private":
            if self.read_only:
                raise InputError("The app was started with --private. To save chats, start it again without.")
            self.private = not self.private
        self.chat = self.assistant.new_chat(private=self.private)

    def use_model(self, model: str) -> None:
        from edge_assistant.chat.assistant import Assistant

        assistant = Assistant(self.memory, model)
        chat = assistant.resume_chat(self.chat.id, private=self.private) if self.title() else None
        self.assistant.drafter.settle()
        self.assistant, self.chat = assistant, chat or assistant.new_chat(private=self.private)
        gc.collect()  # The old generator goes before the new one loads.

    def close(self) -> None:
        """End the reply, and save what was still waiting: it is learned at the next start."""
        self.stop()
        self._thread.shutdown()
        if self.pending and not self.opened:
            self.open()
        if not self.opened:
            return
        with self.assistant:
            while self.pending:
                request = self.pending.popleft()
                with suppress(InputError):  # It would have been refused anyway.
                    if request.name in ("new", "private", "resume"):
                        self.switch(request)
                    elif request.name in ("say", "note"):
                        self.save(request.argument)
                    elif request.name == "remember":
                        self.remember(request.argument)
