"""Reads a note as lines that stand alone: each after the title, headings and parent bullets that it is about."""

import re
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import PurePath
from typing import NamedTuple, Self
from urllib.parse import unquote

from markdown_it.tree import SyntaxTreeNode

from edge_assistant.text import MAX_MESSAGE
from edge_assistant.transfer.notes_dates import Calendar, year_in
from edge_assistant.transfer.notes_markup import properties, text_lines, tree

_DATE_KEYS = ("date", "created", "createdat", "datecreated", "creationdate", "day")
_EDITORS_KEYS = {"title", "id", "uid", "cssclass", "cssclasses", "publish", "draft", "layout", "permalink", "icon"}
_EDITORS_KEYS |= {"modified", "updated", "updatedat", "datemodified", "lastmod", *_DATE_KEYS}
_TAG_KEYS = ("tags", "tag")
_LISTS = ("bullet_list", "ordered_list")
_FIRST_PERSON = re.compile(r"(?:[^\s:]+ ){0,3}?(?:I|My|We|Our)\b", re.IGNORECASE)
_LABEL_WORDS = 6
_LONGEST_SUBJECT, _SUBJECTS = 160, 4


class Line(NamedTuple):
    text: str
    at: datetime | None  # None if the note does not say.
    number: int


@dataclass(frozen=True)
class _Context:
    subjects: tuple[str, ...] = ()
    at: datetime | None = None
    year: int | None = None
    quoted: bool = False
    is_introduced: bool = False  # The last subject ended in a colon, and so may name a speaker.

    def about(self, subject: str) -> Self:
        is_introduced, subject = subject.endswith(":"), subject.rstrip(":. ")[:_LONGEST_SUBJECT]
        # "My sister Anna" says all that "Anna" did.
        kept = [known for known in self.subjects if not re.search(rf"\b{re.escape(known)}\b", subject, re.IGNORECASE)]
        return replace(self, subjects=(*kept, subject), is_introduced=is_introduced) if subject else self

    def around(self, text: str) -> str:
        """A line in the first person has its own subject. After a heading, it would read as that speaker's words."""
        subjects = self.subjects[-_SUBJECTS:]
        if subjects and _FIRST_PERSON.match(text) and not (self.quoted or self.is_introduced):
            return f"{text} ({': '.join(subjects)})"
        return ": ".join([*subjects, f"Quoted: “{text}”" if self.quoted else text])


def read_note(path: PurePath, text: str, calendar: Calendar) -> list[Line]:
    """`path` may be relative to the collection."""
    front, body = properties(text)
    known = {re.sub(r"[\s_-]", "", key.lower()): value for key, value in front.items()}
    name = unquote(path.stem).replace("___", "/")
    named = calendar.within(name) or calendar.within("/".join(path.with_suffix("").parts[-3:]))
    dated = next(filter(None, (calendar.within(known.get(key, "")) for key in _DATE_KEYS)), named)
    outline = _Outline(calendar)
    context = _Context(at=dated.at if dated else None, year=year_in(str(path)))
    context = outline.under(context, known.get("title") or (named.rest if named else name))
    for key, value in front.items():
        plain = re.sub(r"[\s_-]", "", key.lower())
        if plain in _TAG_KEYS:
            outline.add(" ".join(f"#{tag}" for tag in re.findall(r"[\w/-]+", value)), context, 1)
        elif value and plain not in _EDITORS_KEYS:
            outline.add(f"{key.replace('_', ' ')}: {value}", context, 1)
    outline.blocks(tree(body).children, context)
    return outline.lines


class _Outline:
    def __init__(self, calendar: Calendar) -> None:
        self._calendar = calendar
        self.lines: list[Line] = []

    def under(self, context: _Context, heading: str) -> _Context:
        """A date that opens a heading dates what follows, and the rest of it is the subject."""
        if dated := self._calendar.opening(heading, context.year):
            return replace(context, at=dated.at, year=dated.at.year).about(dated.rest)
        return replace(context, year=year_in(heading) or context.year).about(heading)

    def add(self, text: str, context: _Context, number: int) -> None:
        dated = self._calendar.opening(text, None)
        if dated and dated.rest and re.search(r"[:\]–—-]\s*$", text.removesuffix(dated.rest)):
            text, context = dated.rest, replace(context, at=dated.at)
        whole = context.around(text) if text else ""
        starts = range(0, len(whole), MAX_MESSAGE)
        self.lines += [Line(whole[start : start + MAX_MESSAGE], context.at, number) for start in starts]

    def blocks(self, nodes: list[SyntaxTreeNode], outer: _Context) -> None:
        headings: list[tuple[str, _Context]] = []
        context = labelled = outer  # A label holds only for the block after it.
        for node, following in zip(nodes, [*nodes[1:], None], strict=False):
            if node.type == "heading":
                headings = [heading for heading in headings if heading[0] < node.tag]
                above, title = headings[-1][1] if headings else outer, " ".join(text_lines(node))
                context = labelled = self.under(above, title)
                headings.append((node.tag, context))
                if following is None or (following.type == "heading" and following.tag <= node.tag):
                    self._add_unless_a_date(title, above, _number(node))
            elif node.type == "paragraph":
                context, labelled = self._paragraph(node, following, context, labelled)
            else:
                self._block(node, labelled)
                labelled = context

    def _paragraph(
        self, node: SyntaxTreeNode, following: SyntaxTreeNode | None, context: _Context, labelled: _Context
    ) -> tuple[_Context, _Context]:
        """Returns the context of the rest of the section, and that of the next block."""
        lines, has_more = text_lines(node), following is not None and following.type != "heading"
        for place, line in enumerate(lines):
            is_last, dated = place == len(lines) - 1, self._calendar.opening(line, context.year)
            if dated and not dated.rest and labelled == context:
                context = labelled = replace(context, at=dated.at)
            elif line.endswith(":") and not is_last:
                labelled = self.under(context, line)
            elif is_last and has_more and following and _introduces(line, following):
                return context, self.under(context, line)
            else:
                self.add(line, labelled, _number(node) + place)
        return context, context

    def _block(self, node: SyntaxTreeNode, context: _Context) -> None:
        if node.type in _LISTS:
            for item in node.children:
                self._item(item.children, context)
        elif node.type == "table":
            self._table(node, context)
        elif node.type == "blockquote":
            is_callout = any(one.type == "inline" and one.content.startswith("[!") for one in node.walk())
            self.blocks(node.children, replace(context, quoted=not is_callout))
        elif node.type == "fence" and node.content.strip():
            self.add(f"\n```\n{node.content}```", context, _number(node))

    def _item(self, nodes: list[SyntaxTreeNode], context: _Context) -> None:
        if not nodes or nodes[0].type not in ("paragraph", "heading"):
            self.blocks(nodes, context)
            return
        own, *rest = text_lines(nodes[0], is_item=True) or [""]
        has_children = bool(rest or nodes[1:])
        if not has_children:
            self.add(own, context, _number(nodes[0]))
        elif not (own.endswith(":") or _is_label(own)):
            self._add_unless_a_date(own, context, _number(nodes[0]))
        inner = self.under(context, own)
        for line in rest:
            self.add(line, inner, _number(nodes[0]))
        self.blocks(nodes[1:], inner)

    def _table(self, node: SyntaxTreeNode, context: _Context) -> None:
        """A row is about its first cell, and each other cell follows its column's name."""
        rows = [row for part in node.children for row in part.children]
        columns, *body = ([" ".join(text_lines(cell)) for cell in row.children] for row in rows)
        for row, (first, *cells) in zip(rows[1:], body, strict=True):
            named = [
                f"{column}: {cell}".removeprefix(": ") for column, cell in zip(columns[1:], cells, strict=True) if cell
            ]
            dated = self._calendar.opening(first, context.year)
            subject = f"{columns[0]} {first}" if dated and columns[0].lower() not in _DATE_KEYS else first
            if named:
                self.add("; ".join(named), self.under(context, subject), _number(row))
            else:
                self.add(first, context, _number(row))

    def _add_unless_a_date(self, text: str, context: _Context, number: int) -> None:
        dated = self._calendar.opening(text, context.year)
        if dated is None or dated.rest:
            self.add(text, context, number)


def _introduces(line: str, following: SyntaxTreeNode) -> bool:
    return line.endswith(":") or (following.type in (*_LISTS, "table") and _is_label(line))


def _is_label(line: str) -> bool:
    return len(line.split()) <= _LABEL_WORDS and not line.endswith((".", "!", "?")) and ": " not in line


def _number(node: SyntaxTreeNode) -> int:
    return node.map[0] + 1 if node.map else 1
