"""A screen with a search field, a list and the details of one item. The list holds a page, however large the store."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING, ClassVar, Generic, TypeVar

from textual import events, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup, Vertical, VerticalScroll
from textual.content import Content
from textual.screen import Screen
from textual.widgets import OptionList, Static
from textual.worker import WorkerCancelled

from edge_assistant.errors import EdgeAssistantError, InputError
from edge_assistant.tui.dialogs import Field, Question
from edge_assistant.tui.display import MUTED, Columns, Keys, Labelled, plain, unlabelled
from edge_assistant.tui.runner import Runner

if TYPE_CHECKING:
    from edge_assistant import Way

T = TypeVar("T")
R = TypeVar("R")
PAGE = 100
RELATED = 5  # Matches by meaning, listed after those that hold the words.
_PAUSE = 0.06  # Seconds without a key before searching.


class Items(OptionList, can_focus=False):
    pass


class Browser(Screen[None], Generic[T]):
    HEADING: ClassVar[str]
    KEYS: ClassVar[tuple[tuple[str, str], ...]]
    AUTO_FOCUS = "Field"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss"),
        Binding("ctrl+d", "forget", priority=True),
        Binding("up", "move('cursor_up')"),
        Binding("down", "move('cursor_down')"),
        Binding("pageup", "move('page_up')"),
        Binding("pagedown", "move('page_down')"),
    ]

    def __init__(self, runner: Runner, query: str) -> None:
        super().__init__()
        self.runner, self.memory = runner, runner.worker.memory
        self.items: list[T] = []
        self._limit, self._searched = PAGE, ""
        self._field, self._list = Field(query, placeholder="Type to search"), Items()
        self._count, self._details = Static(classes="right"), Columns()

    def find(self, query: str, limit: int) -> tuple[list[T], list[T]]:
        """The items that hold the words, and a few more that are near in meaning. Runs in a thread."""
        raise NotImplementedError

    def total(self) -> str:
        raise NotImplementedError

    def row(self, item: T, style: str) -> Content:
        raise NotImplementedError

    def details(self, item: T) -> list[Labelled]:
        raise NotImplementedError

    def way_to_forget(self, item: T) -> "Way":
        raise NotImplementedError

    async def choose(self, item: T) -> None:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with Vertical(classes="column"):
            yield HorizontalGroup(Static(plain(self.HEADING, "bold"), classes="left"), self._count, classes="top")
            yield from (self._field, self._list, VerticalScroll(self._details, classes="details", can_focus=False))
            yield Keys(*self.KEYS, ("ctrl+d", "forget"), ("esc", "back"))

    def on_mount(self) -> None:
        self.search()

    def on_input_changed(self) -> None:
        self._limit = PAGE
        self.search(pause=_PAUSE)

    @work(exclusive=True, group="search")
    async def search(self, *, pause: float = 0, follow: Callable[[T], bool] | None = None) -> None:
        """Fill the list again. `follow` picks the item to highlight."""
        await asyncio.sleep(pause)
        query = self._field.value.strip()
        try:
            (exact, related), total = await asyncio.to_thread(lambda: (self.find(query, self._limit), self.total()))
        except EdgeAssistantError as error:
            self.app.notify(str(error), severity="error")
            return
        place = (self._list.highlighted or 0) if query == self._searched else 0
        related = [item for item in related if item not in exact]
        self.items, self._searched = exact + related, query
        self._list.set_options([*(self.row(item, "") for item in exact), *(self.row(item, MUTED) for item in related)])
        found = f"{len(exact):,}{'+' * (len(exact) >= self._limit)} of " if query else ""
        self._count.update(plain(found + total, MUTED))
        if self.items:
            place = next((i for i, item in enumerate(self.items) if follow and follow(item)), place)
            self._list.highlighted = min(place, len(self.items) - 1)
        else:
            self._details.show([unlabelled("Nothing matches." if query else "Nothing here yet.")])

    @property
    def current(self) -> T | None:
        return None if self._list.highlighted is None else self.items[self._list.highlighted]

    @work(exclusive=True, group="details")
    async def on_option_list_option_highlighted(self) -> None:
        if item := self.current:
            if self._list.highlighted == len(self.items) - 1 and len(self.items) >= self._limit:
                self._limit *= 2
                self.search()
            try:
                self._details.show(await asyncio.to_thread(self.details, item))
            except EdgeAssistantError as error:
                self._details.show([unlabelled(str(error), "$text-error")])

    async def action_move(self, action: str) -> None:
        if not (action == "cursor_up" and self._list.highlighted == 0):
            await self._list.run_action(action)

    @work
    async def act(self, action: Callable[[T], Awaitable[None]]) -> None:
        """Act on the highlighted item, once the list has caught up with the typing."""
        if self._searched != self._field.value.strip():
            with suppress(WorkerCancelled):
                await self.search().wait()
        if (item := self.current) and self.app.screen is self:
            try:
                await action(item)
            except EdgeAssistantError as error:
                self.app.notify(str(error), severity="error")

    async def reword(self, title: str, advice: str, old: str, save: Callable[[str], R]) -> R | None:
        """Ask for new words until `save` takes them, and return what it does. None if the user keeps the old."""
        self.runner.worker.session.check_writable()
        text = await self.app.push_screen_wait(Question(title, advice, old))
        while text is not None and text != old:
            try:
                return await asyncio.to_thread(save, text)
            except InputError as error:
                text = await self.app.push_screen_wait(Question(title, str(error), text))
        return None

    def on_input_submitted(self) -> None:
        self.act(self.choose)

    def on_click(self, event: events.Click) -> None:
        if event.chain == 2 and event.widget is self._list:
            self.act(self.choose)

    def action_forget(self) -> None:
        self.act(self._forget)

    async def _forget(self, item: T) -> None:
        try:
            if await self.runner.forget(self.way_to_forget(item)):
                self._field.value = ""  # It may hold the erased words.
        finally:
            self.search()
