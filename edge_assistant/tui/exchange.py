"""One entry of the transcript: the message, the reply, and footnotes on what memory did."""

from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.content import Content
from textual.widgets import Static

from edge_assistant.tui.display import MUTED, counted, day, hints, lines, one_line, plain
from edge_assistant.tui.entries import Entry
from edge_assistant.tui.reply import Reply

_SHOWN_CHARACTERS, _SHOWN_LINES = 4000, 40  # Of a message. Laying out a whole pasted file would slow every key.


def _message(text: str) -> Content:
    shown = "\n".join(text[:_SHOWN_CHARACTERS].split("\n")[:_SHOWN_LINES])
    rest = len(text) - len(shown)
    return lines(plain(shown), plain(f"… and {counted(rest, 'more character')}", MUTED)) if rest else plain(text)


def _footnotes(entry: Entry) -> Content:
    rows = [
        *(
            plain("recalled  ", "$text-primary") + plain(f"{one_line(m.text, 300)} · {day(m.said_at)}", MUTED)
            for m in entry.recalled
        ),
        *(plain("learned   ", "$text-success") + plain(fact.text, MUTED) for fact in entry.learned),
        *(plain("replaced  ", "$text-warning") + plain(fact.text, f"{MUTED} strike") for fact in entry.replaced),
    ]
    if entry.undoable:
        rows[-1] += plain("   ") + hints(("ctrl+t", "undo"))
    rows += [plain(notice, MUTED) for notice in entry.notices]
    if entry.error:
        rows.append(plain(entry.error, "$text-error"))
    if entry.waiting and not entry.reply:
        rows.insert(0, plain("…", MUTED))
    return lines(*rows)


class Exchange(VerticalGroup):
    def __init__(self, entry: Entry) -> None:
        super().__init__()
        self.entry = entry
        self._reply = Reply(entry.reply)
        self._footnotes = Static(_footnotes(entry), classes="footnotes")
        self._hide_empty()

    def compose(self) -> ComposeResult:
        if self.entry.text:
            yield Static(_message(self.entry.text), classes="message")
        yield self._reply
        yield self._footnotes

    def _hide_empty(self) -> None:
        self._reply.display, self._footnotes.display = bool(self.entry.reply), bool(self._footnotes.content)

    async def sync(self) -> None:
        """Show the entry as it now is."""
        await self._reply.show(self.entry.reply)
        if (footnotes := _footnotes(self.entry)) != self._footnotes.content:
            self._footnotes.update(footnotes)
        self._hide_empty()
