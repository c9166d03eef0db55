"""Text on its way to a widget. Textual reads a bare string as markup, so users' words pass through here."""

from collections.abc import Sequence
from datetime import datetime

from textual.content import Content
from textual.geometry import Size
from textual.widget import Widget

from edge_assistant.text import printable

MUTED = "$foreground 60%"
Labelled = tuple[Content, Content]
_LEAST_WIDTH = 16  # Of a column of text.


def plain(text: str, style: str = "") -> Content:
    content = Content(printable(text).expandtabs(4))
    return content.stylize(style) if style else content


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(text[: 4 * limit].split())
    return line if len(line) <= limit and len(text) <= 4 * limit else f"{line[: limit - 1]}…"


def lines(*rows: Content) -> Content:
    return Content("\n").join(rows)


def labelled(label: str, colour: str, text: str, style: str = MUTED) -> Labelled:
    return plain(label, colour), plain(text, style)


def unlabelled(text: str, style: str = MUTED) -> Labelled:
    return labelled("", "", text, style)


def day(moment: datetime) -> str:
    return f"{moment.day} {moment:%b %Y}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def hints(*pairs: tuple[str, str]) -> Content:
    """Keys, each with what it does."""
    return Content("   ").join(plain(key, "$text-primary") + plain(f" {action}", MUTED) for key, action in pairs)


class Fitted(Widget):
    """Text that breaks its own lines."""

    DEFAULT_CSS = "Fitted { height: auto; }"

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(width))

    def render(self) -> Content:
        return lines(*self._lines(self.size.width))

    def _lines(self, width: int) -> list[Content]:
        raise NotImplementedError


class Columns(Fitted):
    """Rows of a label and a text. A text that wraps stays clear of the labels, unless there is too little room."""

    def __init__(self, rows: Sequence[Labelled] = (), *, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self.rows = rows

    def show(self, rows: Sequence[Labelled]) -> None:
        if rows != self.rows:
            self.rows = rows
            self.refresh(layout=True)

    def _lines(self, width: int) -> list[Content]:
        laid_out: list[Content] = []
        for label, text in self.rows:
            if width - label.cell_length < _LEAST_WIDTH:
                laid_out += (label + text).wrap(max(width, 2))
                continue
            first, *rest = text.wrap(width - label.cell_length)
            laid_out += [label + first, *(line.pad_left(label.cell_length) for line in rest)]
        return laid_out


class Keys(Fitted):
    """Hints that take as many lines as they need. A key stays beside what it does."""

    def __init__(self, *pairs: tuple[str, str]) -> None:
        super().__init__()
        self._pairs = pairs

    def _lines(self, width: int) -> list[Content]:
        rows: list[list[tuple[str, str]]] = []
        for pair in self._pairs:
            if rows and hints(*rows[-1], pair).cell_length <= width:
                rows[-1].append(pair)
            else:
                rows.append([pair])
        return [hints(*row) for row in rows]
