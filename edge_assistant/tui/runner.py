"""Carries out requests one at a time, in the order typed, and asks the user what each of them needs to know."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING

from textual.app import App

import edge_assistant
from edge_assistant import Request, parse
from edge_assistant.errors import EdgeAssistantError, InputError
from edge_assistant.tui import messages, transfers
from edge_assistant.tui.backlog import Backlog
from edge_assistant.tui.dialogs import Choice
from edge_assistant.tui.forget import ForgetDialog
from edge_assistant.tui.worker import Post, Start, Worker

if TYPE_CHECKING:
    from edge_assistant import Way

_REPLIES = (*messages.SENTENCES, "retry")
_ACTIVITIES = dict.fromkeys(_REPLIES, "replying") | {"note": "saving", "remember": "saving", "read": "reading"}


class Runner:
    def __init__(self, app: App[None], start: Start, post: Post) -> None:
        self.worker, self._backlog = Worker(start, post), Backlog(post)
        self.opened = asyncio.Event()
        self._app, self._post = app, post
        self._waiting: deque[Request] = deque()
        self._added, self._working = asyncio.Event(), asyncio.Lock()
        self._typed = ""

    @property
    def busy(self) -> bool:
        return self._working.locked() or bool(self._waiting) or not self.opened.is_set()

    def add(self, request: Request) -> None:
        must_wait = self.busy
        self._waiting.append(request)
        self._added.set()
        if must_wait:
            self._post(messages.QueueChanged(tuple(self._waiting)))

    def draft(self, typed: str) -> None:
        """Let the chat work ahead on what the prompt holds."""
        self._typed = typed
        if self.busy:
            return
        chat = self.worker.session.chat
        self._backlog.give_way(hold=chat.private)  # Nothing at all is written during a private chat.
        with suppress(InputError):
            request = parse(typed) if typed.strip() else Request("say")
            if request.name in messages.SENTENCES:
                chat.draft(request.argument)

    async def run(self) -> None:
        async with self._working:
            await self.worker.run(self.worker.open, "loading")
            self.opened.set()
            await self._get_ready()
        self.draft(self._typed)
        while True:
            await self._added.wait()
            async with self._turn():
                # Nothing is awaited between here and handing the request over, so quitting cannot lose it.
                request = self._waiting.popleft()
                if not self._waiting:
                    self._added.clear()
                self._post(messages.QueueChanged(tuple(self._waiting)))
                try:
                    await self._carry_out(request)
                except (EdgeAssistantError, OSError) as error:
                    self._post(messages.Warned(str(error)))

    async def _get_ready(self) -> None:
        worker, memory = self.worker, self.worker.memory
        self._backlog.give_way(hold=True)
        try:
            await worker.run(memory.load, "loading")
            await worker.run(worker.catch_up, "catching up", stoppable=True)
        except EdgeAssistantError as error:
            self._post(messages.Warned(str(error)))
        if not memory.read_only:
            self._app.run_worker(self._learn_backlog())

    async def _learn_backlog(self) -> None:
        try:
            await asyncio.wrap_future(self._backlog.start(self.worker.memory))
        except EdgeAssistantError as error:
            self._post(messages.Warned(f"Learning has stopped until the next start. {error}"))

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        async with self._working:
            self._backlog.give_way(hold=True)
            try:
                yield
            finally:
                self._backlog.give_way(hold=self.worker.session.chat.private or bool(self._waiting))
        self.draft(self._typed)

    async def _carry_out(self, request: Request) -> None:
        if request.name in ("export", "import"):
            await self._transfer(request)
        elif request == Request("model"):
            await self._choose_model()
        else:
            job, activity = partial(self.worker.carry_out, request), _ACTIVITIES.get(request.name, "")
            if question := await self.worker.run(job, activity, stoppable=request.name in _REPLIES):
                await self._confirm(request, question.subject)

    async def _transfer(self, request: Request) -> None:
        self.worker.session.check_writable()
        transfer = transfers.export if request.name == "export" else transfers.import_
        try:
            self._post(messages.Reported(await transfer(self._app, self.worker, request.argument)))
        finally:
            if request.name == "import":
                self._app.run_worker(self._learn_backlog())

    async def _choose_model(self) -> None:
        models = await self.worker.run(lambda: edge_assistant.built_models())
        advice = "To add one, run: edge-assistant setup --model NAME"
        if name := await self._app.push_screen_wait(Choice("Generator", advice, models)):
            await self._carry_out(Request("model", name))

    async def _confirm(self, request: Request, subject: str) -> None:
        """A typed sentence may have been misread as a request to forget, so it is given back if nothing goes."""
        session, reason = self.worker.session, "Nothing was forgotten."
        try:
            session.check_writable()
            ways = await self.worker.run(partial(session.memory.ways_to_forget, subject, session.chat.id), "searching")
            if await self._offer_erasure(ways):
                return
        except InputError as error:
            reason = str(error)
        if request.name == "forget":
            self._post(messages.Warned(reason))
        else:
            advice = f"{reason} A space in front sends it as a message."
            self._post(messages.SentenceReturned(request.argument, advice))

    async def forget(self, way: "Way") -> bool:
        """For the lists. A reply in progress is stopped, since it may be repeating what is to go."""
        self.worker.session.check_writable()
        self.worker.stop()
        async with self._turn():
            return await self._offer_erasure([way])

    async def _offer_erasure(self, ways: Sequence["Way"]) -> bool:
        erasure = await self._app.push_screen_wait(ForgetDialog(ways))
        if erasure is not None:
            await self.worker.run(partial(self.worker.erase, erasure), "erasing")
        return erasure is not None

    def close(self) -> None:
        waiting, self._waiting = self._waiting, deque()
        self._backlog.close()
        self.worker.close(waiting)
