"""The scrolling chat. Only its latest entries are widgets; earlier ones are mounted when the reader scrolls to them."""

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import Static

from edge_assistant.tui.display import MUTED, plain
from edge_assistant.tui.entries import Entry
from edge_assistant.tui.exchange import Exchange

PAGE = 12


class Transcript(VerticalScroll, can_focus=False):
    def __init__(self) -> None:
        super().__init__()
        self.entries: list[Entry] = []
        self._mounted: list[Exchange] = []
        self._reaching = False  # An earlier page is mounted, and not yet laid out.
        self._earlier = Static(plain("↑ scroll up for earlier messages", MUTED), id="earlier")

    def compose(self) -> ComposeResult:
        yield self._earlier

    def on_mount(self) -> None:
        self._mark()
        self.anchor()

    def _mark(self) -> None:
        self._earlier.display = len(self._mounted) < len(self.entries)
        self.screen.set_class(not self.entries, "-empty")

    async def show(self, entries: list[Entry]) -> None:
        """Replace everything."""
        async with self.batch():
            await self.remove_children(self._mounted)
            self.entries, self._mounted = entries, [Exchange(entry) for entry in entries[-PAGE:]]
            await self.mount_all(self._mounted)
            self._mark()
            self.anchor()

    async def add(self, entry: Entry) -> None:
        async with self.lock:
            if self.is_vertical_scroll_end:
                await self.remove_children(self._mounted[:-PAGE])
                del self._mounted[:-PAGE]
            self.entries.append(entry)
            self._mounted.append(Exchange(entry))
            self._mark()
            await self.mount(self._mounted[-1])

    async def sync(self, entry: Entry) -> None:
        async with self.lock:
            for exchange in self._mounted:
                if exchange.entry is entry:
                    await exchange.sync()

    async def on_mouse_scroll_up(self) -> None:
        await self._reach_back()

    async def page_back(self) -> None:
        self.page(-1)
        await self._reach_back()

    def page(self, pages: int) -> None:
        self.scroll_to(y=self.scroll_y + pages * (self.size.height - 2), animate=False, immediate=True)
        if self.is_vertical_scroll_end:
            self.anchor()

    async def _reach_back(self) -> None:
        async with self.lock:
            end = len(self.entries) - len(self._mounted)
            if self.scroll_y > 0 or not end or self._reaching:
                return
            self._reaching = True
            self.release_anchor()
            first, page = self._mounted[0], [Exchange(entry) for entry in self.entries[max(end - PAGE, 0) : end]]
            offset = first.virtual_region.y
            self._mounted[:0] = page
            await self.mount_all(page, before=first)
            self._mark()
            self.call_after_refresh(self._keep_place, first, offset)

    def _keep_place(self, first: Exchange, offset: int) -> None:
        self.scroll_to(y=first.virtual_region.y - offset, animate=False, immediate=True)
        self._reaching = False
