"""The scrolling chat. Only its latest entries are widgets; earlier ones are mounted when the reader scrolls to them."""

from dataclasses import replace

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import Static

from edge_assistant import Done, Event, Fact, Learned, NeedsConfirmation, Request, Turn
from edge_assistant.text import moment
from edge_assistant.tui.display import MUTED, plain
from edge_assistant.tui.exchange import Entry, Exchange
from edge_assistant.tui.messages import SENTENCES

PAGE = 12


def _first_turn(request: Request) -> Turn:
    match request:
        case ("say" | "insist", text):
            return Turn(text, moment())
        case ("note", text):
            return Turn(text, moment(), told=("Saved as a note.",))
    return Turn("", moment())


class Transcript(VerticalScroll, can_focus=False):
    def __init__(self) -> None:
        super().__init__()
        self.entries: list[Entry] = []
        self._mounted: list[Exchange] = []
        self._request = Request("")  # The one that is being carried out.
        self._open: int | None = None  # The place of its entry.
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

    async def show(self, turns: list[Turn]) -> None:
        """Replace everything."""
        async with self.batch():
            await self.remove_children(self._mounted)
            self.entries, self._open = [Entry(turn) for turn in turns], None
            self._mounted = [Exchange(entry) for entry in self.entries[-PAGE:]]
            await self.mount_all(self._mounted)
            self._mark()
            self.anchor()

    async def report(self, text: str) -> None:
        await self._add(Entry(Turn("", moment(), told=(text,), done=Done())))

    async def begin(self, request: Request) -> None:
        """A message shows at once. A command shows with its first event, since it may yet be refused."""
        self._request, self._open = request, None
        if request.name in SENTENCES:
            await self._open_entry()

    async def follow(self, event: Event) -> None:
        if isinstance(event, NeedsConfirmation):
            await self._take_back()
            return
        place = await self._open_entry() if self._open is None else self._open
        self._put(place, replace(self.entries[place], turn=self.entries[place].turn.after(event)))

    def end(self, undoable: tuple[Fact, ...], error: str) -> bool:
        """Move the offer to undo to the entry that learned these. Returns whether the request had an entry."""
        for place, entry in enumerate(self.entries):
            is_undoable = bool(undoable) and entry.turn.lesson.facts == undoable
            if place == self._open:
                self._put(place, Entry(entry.turn, error, undoable=is_undoable))
            elif entry.undoable and not is_undoable:
                self._put(place, replace(entry, undoable=False))
        had_entry, self._open = self._open is not None, None
        return had_entry

    def drop(self, fact_ids: list[int]) -> None:
        """What the facts replaced is current again, so those lines go too."""
        for place, entry in enumerate(self.entries):
            kept = tuple(fact for fact in entry.turn.learned if fact.id not in fact_ids)
            if kept != entry.turn.lesson.facts:
                self._put(place, replace(entry, turn=entry.turn.after(Learned(kept)), undoable=False))

    @property
    def undoable(self) -> list[Fact]:
        return [fact for entry in self.entries if entry.undoable for fact in entry.turn.learned]

    @property
    def last_reply(self) -> Turn | None:
        return next((entry.turn for entry in reversed(self.entries) if entry.turn.reply), None)

    async def _open_entry(self) -> int:
        asked = [place for place, entry in enumerate(self.entries) if entry.turn.text]
        if self._request.name == "retry" and asked:
            self._open = asked[-1]
            turn = self.entries[self._open].turn
            self._put(self._open, Entry(Turn(turn.text, turn.at), waiting=True))
        else:
            self._open = len(self.entries)
            await self._add(Entry(_first_turn(self._request), waiting=True))
        return self._open

    async def _take_back(self) -> None:
        """A request to forget is no part of the chat."""
        if self._open is not None:
            async with self.lock:
                self._open = None
                self.entries.pop()
                await self._mounted.pop().remove()
                self._mark()

    async def _add(self, entry: Entry) -> None:
        async with self.lock:
            if self.is_vertical_scroll_end:
                await self.remove_children(self._mounted[:-PAGE])
                del self._mounted[:-PAGE]
            self.entries.append(entry)
            self._mounted.append(Exchange(entry))
            self._mark()
            await self.mount(self._mounted[-1])

    def _put(self, place: int, entry: Entry) -> None:
        self.entries[place] = entry
        if (from_end := len(self.entries) - place) <= len(self._mounted):
            self._mounted[-from_end].show(entry)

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
