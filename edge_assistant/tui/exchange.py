"""One entry of the transcript: the message, the reply, and footnotes on what memory did."""

from collections.abc import Sequence
from dataclasses import dataclass
from time import monotonic

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.content import Content
from textual.widgets import Markdown, Static

from edge_assistant import Row, Turn
from edge_assistant.text import printable
from edge_assistant.tui.display import (
    MUTED,
    Columns,
    Labelled,
    counted,
    day,
    hints,
    labelled,
    lines,
    one_line,
    plain,
    unlabelled,
)

_SHOWN_CHARACTERS, _SHOWN_LINES = 4000, 40  # Of a message. Laying out a whole pasted file would slow every key.
_FEW_ROWS, _SHOWN_ROWS = 4, 20
_FRAME = 0.04  # Seconds between two drawings of a reply, each of which takes time from the generator.


@dataclass(frozen=True)
class Entry:
    """Any part of its turn may be absent."""

    turn: Turn
    error: str = ""
    waiting: bool = False  # More is to come.
    undoable: bool = False


def _adjust(state: StateCore) -> None:
    for token in state.tokens:
        if token.type in ("fence", "code_block"):
            token.info = next(iter(token.info.split()), "text")  # Guessing a language imports every lexer.
        for child in token.children or ():
            if child.type == "softbreak":
                child.type = "hardbreak"


def _parser() -> MarkdownIt:
    """Markdown in which nothing is hidden: HTML, entities and link targets show as written, and line breaks stay."""
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.disable(["autolink", "entity", "image", "link", "reference"])
    parser.core.ruler.push("adjust", _adjust)
    return parser


_PARSER = _parser()


class Reply(Markdown):
    def __init__(self, text: str) -> None:
        super().__init__(printable(text), parser_factory=lambda: _PARSER, open_links=False)

    async def show(self, text: str) -> None:
        """Only the last block is parsed again when the text has merely grown."""
        text = printable(text)
        if not text.startswith(self.source):
            await self.update("")
        if text != self.source:
            await self.append(text[len(self.source) :])


def _message(text: str) -> Content:
    shown = "\n".join(text[:_SHOWN_CHARACTERS].split("\n")[:_SHOWN_LINES])
    rest = len(text) - len(shown)
    return lines(plain(shown), plain(f"… and {counted(rest, 'more character')}", MUTED)) if rest else plain(text)


def _words(row: Row) -> str:
    note = f" ({one_line(row.source, 60)})" if row.source else ""
    return one_line(row.text, 300) + note + " (since changed)" * row.outdated


def _recalled(rows: Sequence[Row]) -> list[Labelled]:
    """A few are a line each. Many, as behind a total, are a table by date."""
    if len(rows) <= _FEW_ROWS:
        return [labelled("recalled  ", "$text-primary", f"{_words(row)} · {day(row.said_at)}") for row in rows]
    table = [labelled("recalled  ", "$text-primary", f"{len(rows):,} memories")]
    shown = sorted(rows[:_SHOWN_ROWS], key=lambda row: row.said_at)
    table += [labelled(f"{day(row.said_at):>11}  ", MUTED, _words(row)) for row in shown]
    if rest := len(rows) - len(shown):
        table.append(unlabelled(f"… and {rest:,} more, which /why lists"))
    return table


def _footnotes(entry: Entry) -> list[Labelled]:
    turn = entry.turn
    rows = [unlabelled("…")] if entry.waiting and not turn.reply else []
    rows += _recalled(turn.given.rows)
    rows += [labelled("learned   ", "$text-success", fact.text) for fact in turn.learned]
    rows += [labelled("replaced  ", "$text-warning", fact.text, f"{MUTED} strike") for fact in turn.replaced]
    if entry.undoable:
        label, text = rows[-1]
        rows[-1] = label, text + plain("   ") + hints(("ctrl+t", "undo"))
    if entry.error:
        return [*rows, unlabelled(entry.error, "$text-error")]
    return rows + [unlabelled(notice) for notice in ["Stopped."] * turn.stopped + turn.notices()]


class Exchange(VerticalGroup):
    def __init__(self, entry: Entry) -> None:
        super().__init__()
        self._entry = entry
        self._reply, self._footnotes = Reply(entry.turn.reply), Columns(_footnotes(entry), classes="footnotes")
        self._is_due, self._drawn_at = False, 0.0
        self._hide_empty()

    def compose(self) -> ComposeResult:
        if self._entry.turn.text:
            yield Static(_message(self._entry.turn.text), classes="message")
        yield self._reply
        yield self._footnotes

    def _hide_empty(self) -> None:
        self._reply.display, self._footnotes.display = bool(self._entry.turn.reply), bool(self._footnotes.rows)

    def show(self, entry: Entry) -> None:
        """Changes that come within one frame are drawn together."""
        self._entry = entry
        if not self._is_due:
            self._is_due = True
            self.set_timer(max(self._drawn_at + _FRAME - monotonic(), 0.001), self._draw)

    async def _draw(self) -> None:
        self._is_due, self._drawn_at = False, monotonic()
        await self._reply.show(self._entry.turn.reply)
        self._footnotes.show(_footnotes(self._entry))
        self._hide_empty()
