"""Carries out requests one at a time, in the order typed, and keeps the chat screen in step with the store."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from edge_assistant.errors import EdgeAssistantError, InputError
from edge_assistant.inference.build_record import built_models
from edge_assistant.tui import transfers
from edge_assistant import Request
from edge_assistant.tui.dialogs import Choice
from edge_assistant.tui.display import counted
from edge_assistant.tui.entries import Entry, earlier_input, saved_entries
from edge_assistant.tui.forget import ForgetDialog, Target, matching_targets
from edge_assistant.tui.session import Session, now

if TYPE_CHECKING:
    from edge_assistant.tui.chat_screen import ChatScreen

T = TypeVar("T")
_FRAME = 0.04  # Seconds between looks at a running job.


class Runner:
    def __init__(self, screen: "ChatScreen", session: Session) -> None:
        self.screen, self.session = screen, session
        self.opened = asyncio.Event()
        self._added, self._working = asyncio.Event(), asyncio.Lock()
        self._answered: Entry | None = None  # The entry of `chat.last`.
        self._undoable: Entry | None = None
        self._erasures = 0  # The store's count when the transcript was read.
        self._stoppable = False

    @property
    def busy(self) -> bool:
        return self._working.locked() or bool(self.session.pending)

    def add(self, request: Request) -> None:
        if request.name == "undo":  # By the time its turn comes, something newer may have been learned.
            request = Request("undo", " ".join(str(f.id) for f in self._undoable.learned) if self._undoable else "")
        waits = self.busy or not self.opened.is_set()
        self.session.pending.append(request)
        self._added.set()
        self.screen.transcript.anchor()
        if waits:
            self.screen.show_queue()

    def stop(self) -> bool:
        """Returns whether there was something to stop."""
        if self._stoppable:
            self.session.stop()
        return self._stoppable

    async def run(self) -> None:
        session, screen = self.session, self.screen
        async with self._working:
            await session.run(session.open)
            await self._reload()
            self.opened.set()
            for step, activity in ((session.catch_up, "catching up"), (session.load_models, "loading")):
                session.stopping.clear()
                try:
                    await self.work(step, activity, stoppable=step == session.catch_up)
                except EdgeAssistantError as error:
                    screen.refuse(error)
        while True:
            screen.status.show()
            screen.draft()
            while not session.pending:
                self._added.clear()
                await self._added.wait()
            async with self._working:
                try:
                    await self._handle_next()
                except (EdgeAssistantError, OSError) as error:
                    screen.refuse(error)

    async def _handle_next(self) -> None:
        if await self.session.run(self.session.memory.store.erasures) != self._erasures:  # By another process.
            await self._reload()
        # Nothing is awaited between here and handing the request to the session, so quitting cannot lose it.
        request = self.session.pending.popleft()
        self.session.stopping.clear()
        self.screen.show_queue()
        name, argument = request
        match name:
            case "say" | "retry":
                await self._answer(argument if name == "say" else None)
            case "new" | "private" | "resume":
                await self.session.run(lambda: self.session.switch(request))
                await self._reload()
            case "note" | "remember":
                await self._keep(request)
            case "undo":
                await self._undo([int(id_) for id_ in argument.split()])
            case "forget":
                self.session.check_writable()
                search = partial(matching_targets, self.session.memory, argument, self.session.chat.id)
                if not await self._forget(await self.work(search, "searching")):
                    await self.screen.transcript.add(Entry(notices=["Nothing was forgotten."]))
            case "model":
                await self._use_model(argument)
            case "export" | "import":
                self.session.check_writable()
                outcome = await (transfers.export if name == "export" else transfers.import_)(self, argument)
                await self.screen.transcript.add(Entry(notices=[outcome]))

    async def work(self, job: Callable[[], T], activity: str, *, stoppable: bool = False) -> T:
        """Run a job on the session's thread, with its progress in the status line."""
        future, self._stoppable = self.session.run(job), stoppable
        try:
            while not (await asyncio.wait([future], timeout=_FRAME))[0]:
                self.screen.status.show(activity, stoppable=stoppable)
            self.screen.status.show()
            return future.result()
        finally:
            self._stoppable, self.session.progress = False, None

    async def _reload(self) -> None:
        """Read everything on screen from the store again, so that nothing erased or private stays."""
        from edge_assistant.chat.greeting import opening_line

        session, store = self.session, self.session.memory.store

        def read() -> tuple[int, list[Entry], list[str], str | None]:
            erasures, entries = store.erasures(), saved_entries(store, session.chat.id or 0)
            return erasures, entries, earlier_input(store), None if entries else opening_line(session.memory, now())

        self._erasures, entries, earlier, greeting = await session.run(read)
        reopened = await session.run(session.reopen_turn)
        self._answered, self._undoable = entries[-1] if entries and reopened else None, None
        self.screen.app.clear_notifications()
        self.screen.prompt.set_history(earlier + [text for name, text in session.pending if name == "say"])
        await self.screen.transcript.show(entries)
        self.screen.show_heading(await session.run(session.title), greeting)

    async def _answer(self, text: str | None) -> None:
        session, transcript, before = self.session, self.screen.transcript, self.session.chat.last
        entry = self._answered if text is None else Entry(text)
        if entry is None:
            raise InputError("There is no new message to answer again.")
        future, self._stoppable = session.run(lambda: session.answer(text)), True
        entry.waiting, entry.error = True, ""
        self.screen.status.show("replying", stoppable=True)
        if text is not None:
            await transcript.add(entry)
        while entry.waiting:
            entry.waiting = not (await asyncio.wait([future], timeout=_FRAME))[0]
            if (turn := session.chat.last) and turn is not before:
                self._answered = entry
                entry.follow(turn)
            await transcript.sync(entry)
        self._stoppable = False
        self.screen.status.show()
        try:
            future.result()
        except EdgeAssistantError as error:
            entry.notices, entry.error = [], str(error)
        await self._finish(entry)

    async def _keep(self, request: Request) -> None:
        keep = self.session.note if request.name == "note" else self.session.remember
        try:
            entry = await self.work(lambda: keep(request.argument), "saving")
        except EdgeAssistantError:
            if not self.screen.prompt.text:
                self.screen.prompt.put(f"/{request.name} {request.argument}")
            raise
        if request.name == "note":
            self._answered = None
        await self.screen.transcript.add(entry)
        await self._finish(entry)

    async def _finish(self, entry: Entry) -> None:
        """Move the offer to undo to this entry, if it learned something."""
        if entry.learned:
            if old := self._undoable:
                old.undoable = False
                await self.screen.transcript.sync(old)
            self._undoable, entry.undoable = entry, True
        await self.screen.transcript.sync(entry)
        self.screen.show_heading(await self.session.run(self.session.title), None)

    async def _undo(self, ids: list[int]) -> None:
        if not ids:
            raise InputError("Nothing was just learned. To change older facts, press F2.")
        self.session.check_writable()
        for fact_id in ids:
            await self.session.run(partial(self.session.memory.unlearn, fact_id))
        for entry in self.screen.transcript.entries:
            if entry.learned and entry.learned[0].id in ids:
                entry.notices = [f"Not kept: {fact.text}" for fact in entry.learned]
                entry.learned, entry.replaced, entry.undoable = [], [], False
                self._undoable = None if entry is self._undoable else self._undoable
                await self.screen.transcript.sync(entry)

    async def forget(self, target: Target) -> bool:
        """For the lists. A reply in progress is stopped, since it may be repeating what is to go."""
        self.session.check_writable()
        self.stop()
        async with self._working:
            return await self._forget([target])

    async def _forget(self, targets: list[Target]) -> bool:
        erasure = await self.screen.app.push_screen_wait(ForgetDialog(targets))
        if erasure is None:
            return False
        await self.work(lambda: self.session.memory.erase(erasure), "erasing")
        await self._reload()
        summary = f"Erased {counted(len(erasure.facts), 'fact')} and {counted(len(erasure.messages), 'message')}."
        await self.screen.transcript.add(Entry(notices=[summary]))
        return True

    async def _use_model(self, name: str) -> None:
        if not name:
            models = await self.session.run(built_models)
            advice = "To add one, run: edge-assistant setup --model NAME"
            chosen = await self.screen.app.push_screen_wait(Choice("Generator", advice, models))
            name = chosen or ""
        if name:
            await self.work(lambda: self.session.use_model(name), "loading")
            await self._reload()
            await self.work(self.session.load_models, "loading")
