"""Text on its way to a widget. Textual reads a bare string as markup, so users' words pass through here."""

from datetime import datetime

from textual.content import Content

from edge_assistant.text import printable

MUTED = "$foreground 60%"


def plain(text: str, style: str = "") -> Content:
    content = Content(printable(text).expandtabs(4))
    return content.stylize(style) if style else content


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(text[: 4 * limit].split())
    return line if len(line) <= limit and len(text) <= 4 * limit else f"{line[: limit - 1]}…"


def lines(*rows: Content) -> Content:
    return Content("\n").join(rows)


def day(moment: datetime) -> str:
    return f"{moment.day} {moment:%b %Y}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def hints(*pairs: tuple[str, str]) -> Content:
    """Keys, each with what it does."""
    return Content("   ").join(plain(key, "$text-primary") + plain(f" {action}", MUTED) for key, action in pairs)
