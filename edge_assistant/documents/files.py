"""Opens a text, Markdown, PDF or Word file. The libraries for the last two load slowly, so only when needed."""

import re
from collections.abc import Iterator
from pathlib import Path

from markdown_it import MarkdownIt

from edge_assistant.documents.document import MAX_CHARACTERS, Document, Passage, too_long
from edge_assistant.errors import InputError
from edge_assistant.text import whole_characters

MAX_BYTES = 50 << 20
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # Also the wrapper of a newer Word file that has a password.
_WRAPPED = re.compile(r"(?<=[^\n]{50})(?<![|:])\n(?![ \t]*(?:[-*+•|]|\d+[.)])\s)[ \t]*")


def open_document(path: str | Path) -> Document:
    path = Path(path).expanduser()
    name = whole_characters(path.name)
    try:
        if not path.is_file():
            raise InputError(f"{whole_characters(str(path))} is not a file. Give a text, Markdown, PDF or Word file.")
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{name} is larger than the limit of {MAX_BYTES >> 20} MB. Split it.")
        document = _read(name, path.read_bytes(), path.suffix.lower())
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from error
    if not document.passages:
        raise InputError(f"{name} holds no text.")
    return document


def _read(name: str, data: bytes, suffix: str) -> Document:
    if data.startswith(b"%PDF-") or suffix == ".pdf":
        from edge_assistant.documents.pdf import read_pdf

        return read_pdf(name, data)
    if data.startswith(_OLD_OFFICE):
        raise InputError(f"{name} is encrypted, or in an old Office format. Save it as .docx without a password.")
    if data.startswith(b"PK\x03\x04") or suffix == ".docx":
        from edge_assistant.documents.word import read_word

        return read_word(name, data)
    return from_text(name, _decoded(name, data), is_markdown=suffix in (".md", ".markdown"))


def _decoded(name: str, data: bytes) -> str:
    refusal = InputError(f"{name} is not UTF-8 text, a PDF or a Word file. Save it as one of those.")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise refusal from error
    if "\0" in text:
        raise refusal
    return text


def from_text(name: str, text: str, *, is_markdown: bool) -> Document:
    if len(text) > MAX_CHARACTERS:
        raise too_long(name)
    lines = text.splitlines()
    sections = _sections(lines) if is_markdown else [("", lines)]
    return Document.of(
        name, (Passage(text, heading=heading) for heading, body in sections for text in paragraphs("\n".join(body)))
    )


def paragraphs(text: str) -> list[str]:
    """With wrapped lines joined. A short line or a list's item keeps its break."""
    tidy = "\n".join(" ".join(line.split()) for line in text.split("\n"))
    return [_WRAPPED.sub(" ", part).strip() for part in tidy.split("\n\n")]


def _sections(lines: list[str]) -> Iterator[tuple[str, list[str]]]:
    tokens = MarkdownIt().disable("inline").parse("\n".join(lines))
    heading, start = "", 0
    for place, token in enumerate(tokens):
        if token.type == "heading_open" and token.map:
            body = lines[start : token.map[0]]
            yield heading, body if "".join(body).strip() else [heading]
            heading, start = tokens[place + 1].content, token.map[1]
    yield heading, lines[start:] or [heading]
