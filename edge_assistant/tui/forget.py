"""The preview that comes before every erasure."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import OptionList, Static

from edge_assistant.errors import EdgeAssistantError
from edge_assistant.tui.dialogs import Dialog
from edge_assistant.tui.display import MUTED, one_line, plain

if TYPE_CHECKING:
    from edge_assistant import Erasure, Item, Way


class ForgetDialog(Dialog["Erasure"]):
    """No plain key confirms, because it may open while the user is typing."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+y", "erase"),
        Binding("space", "switch_item", priority=True),
        Binding("tab", "move(1)", priority=True),
        Binding("shift+tab", "move(-1)", priority=True),
    ]
    DEFAULT_CSS = """
    ForgetDialog .dialog { border: round $error; }
    ForgetDialog .ways { text-wrap: nowrap; text-overflow: ellipsis; padding: 0 1; }
    ForgetDialog .count { margin: 1 1 0 1; }
    ForgetDialog .notices { margin: 1 1 0 1; }
    ForgetDialog OptionList { height: auto; max-height: 40vh; }
    """

    def __init__(self, ways: Sequence["Way"]) -> None:
        others = [("tab", "next")] * (len(ways) > 1)
        super().__init__("Forget", *others, ("space", "add or spare"), ("ctrl+y", "erase for good"), ("esc", "keep"))
        self._ways, self._place = ways, 0
        self._heading_lines, self._count = Static(classes="ways"), Static(classes="count")
        self._items, self._notices = OptionList(), Static(classes="notices")
        self._items.styles.text_wrap = "wrap"  # Every word that goes must be readable.
        self.erasure: Erasure | None = None  # The one on show.

    def body(self) -> ComposeResult:
        yield from (self._heading_lines, self._count, self._items, self._notices)

    def on_mount(self) -> None:
        self._open_way()

    def action_move(self, step: int) -> None:
        if len(self._ways) > 1:
            self._place = (self._place + step) % len(self._ways)
            self._open_way()

    def _open_way(self) -> None:
        self.erasure = None
        labels = [_way_line(way, is_chosen=place == self._place) for place, way in enumerate(self._ways)]
        self._heading_lines.update(Content("\n").join(labels))
        self._count.update(plain("Looking for every copy…", MUTED))
        self._items.clear_options()
        self._notices.update("")
        self._plan(self._ways[self._place])

    @work(exclusive=True)
    async def _plan(self, way: "Way") -> None:
        try:
            erasure = await asyncio.to_thread(way.plan)
        except EdgeAssistantError as error:
            self._count.update(plain(str(error), "$text-error"))
            return
        self._items.add_options(map(_item_line, erasure.items))
        self._items.highlighted = 0
        self._items.focus()
        self._show(erasure)

    def _show(self, erasure: "Erasure") -> None:
        self.erasure = erasure
        self._count.update(plain(f"{len(erasure.going):,} to erase, {len(erasure.related):,} related and kept", MUTED))
        self._notices.update(plain("\n".join(erasure.notices()), MUTED))

    def action_switch_item(self) -> None:
        if self.erasure and self._items.highlighted is not None:
            changed = self.erasure.toggled(self._items.highlighted + 1)
            for place, (before, item) in enumerate(zip(self.erasure.items, changed.items, strict=True)):
                if before.goes != item.goes:
                    self._items.replace_option_prompt_at_index(place, _item_line(item))
            self._show(changed)

    def action_erase(self) -> None:
        if self.erasure and self.erasure.going:
            self.dismiss(self.erasure)


def _way_line(way: "Way", *, is_chosen: bool) -> Content:
    label = one_line(way.label)
    return plain(f"> {label}", "bold") if is_chosen else plain(f"  {label}", MUTED)


def _item_line(item: "Item") -> Content:
    fate = plain("erase  ", "$text-error") if item.goes else plain("keep   ", MUTED)
    return fate + plain(f"{item.origin}: ", MUTED) + plain(item.line)
