"""Reads a list of facts as people and spreadsheets write it: one a line, or one a row."""

import csv
import io
import re
from collections.abc import Sequence
from datetime import datetime
from itertools import islice
from typing import IO, NamedTuple

from dateutil import parser

from edge_assistant.errors import InputError
from edge_assistant.transfer.listed import MAX_LISTED, Listed, too_many
from edge_assistant.transfer.report import Report

MAX_LIST = 20 << 20  # Bytes
_TITLE = "a title or heading"
_BULLET = re.compile(r"(?:[-*+•–]|\d{1,6}[.)])\s+(?:\[[ xX]\]\s+)?")
_DATED = re.compile(r"\[?(\d{4}-\d\d-\d\d)(?:\][.:]?\s*[-–]?|\s*[:;\t]|\s+[-–]\s)\s*(?=\S)")
_HEADING = re.compile(r"#+(\s.*)?|```.*|.*:")
_SENTENCE = re.compile(r"\b(I|we|is|are|was|were|has|have)\b|[.!?。]$", re.IGNORECASE)
_TITLE_WORD = re.compile(r"\b(facts?|memor(y|ies)|notes|list|export(ed)?|about me|text|profile)\b", re.IGNORECASE)
_NUMERIC_DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([T ][\d:.+\-Z APM]+)?")
_COLUMNS = {
    "text": ("fact", "facts", "memory", "memories", "text", "content", "statement", "note", "notes"),
    "date": ("date", "saidat", "createdat", "created", "timestamp", "datetime", "when", "time", "added", "dateadded"),
    "pinned": ("pinned",),
    "uid": ("uid",),
}
_NO_DATE = datetime.min  # noqa: DTZ901  A date without a year takes this one, and is then refused.
_SAMPLE = 50  # Rows that decide the separator and the columns.


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, place: int | None) -> str:
        return self.cells[place].strip() if place is not None and place < len(self.cells) else ""


def read_text(file: IO[bytes], size: int) -> str:
    if size > MAX_LIST:
        raise InputError(f"A list of facts can be at most {MAX_LIST >> 20} MB. Split it.")
    try:
        text = io.TextIOWrapper(io.BytesIO(file.read()), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise InputError("The file is not UTF-8 text. Save it as UTF-8, or as CSV UTF-8 in a spreadsheet.") from error
    if "\0" in text:
        raise InputError("The file is not UTF-8 text. Save it as UTF-8.")
    if text.count("\n") > 2 * MAX_LISTED:
        raise too_many()
    return text


def read_lines(text: str, report: Report, *, markdown: bool = False) -> list[Listed]:
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if re.search(r"\w", line)]
    facts: list[Listed] = []
    for place, (number, line) in enumerate(lines):
        bullet = _BULLET.match(line)
        if not bullet and (
            _HEADING.fullmatch(line) or (not facts and _is_title(line, lines[place + 1 : place + _SAMPLE]))
        ):
            report.skip("line", _TITLE, line=number)
            continue
        line = line[bullet.end() :] if bullet else line
        dated = _DATED.match(line)
        line = line[dated.end() :] if dated else line
        line = re.sub(r"\\([^\w\s]|_)", r"\1", line) if markdown else line
        facts.append(Listed(line, _dates([(number, dated[1])])[0] if dated else None, number))
    return facts


def _is_title(line: str, following: Sequence[tuple[int, str]]) -> bool:
    """Whether a line above the first fact names the list: it is no sentence, and says so or stands out."""
    if not following or _SENTENCE.search(line) or _DATED.match(line):
        return False
    return bool(_TITLE_WORD.search(line)) or all(_BULLET.match(text) or text[-1] in ".!?" for _, text in following)


def read_table(text: str, report: Report) -> list[Listed]:
    try:
        layouts = [(separator, *_layout(_rows(text, separator, _SAMPLE))) for separator in ",;\t|"]
        separator, start, width, columns = max(layouts, key=lambda layout: (layout[2], len(layout[3])))
        rows = _rows(text, separator)
    except csv.Error as error:
        raise InputError(f"The file is not valid CSV: {error}. Check its quotation marks.") from error
    if not width:  # One column and no header: any separator is part of a fact.
        lines = [""] * (rows[-1].line if rows else 0)
        for row in rows:
            lines[row.line - 1] = _unguarded(" ".join(separator.join(row.cells).rstrip(",;").split()))
        return read_lines("\n".join(lines), report)
    rows, facts = rows[start:], []
    for row in rows:
        if width > 1 and len(row.cells) > width:
            raise InputError(f"Line {row.line} has too many cells. Put a fact that holds {separator!r} in quotes.")
    for row, at in zip(rows, _dates([(row.line, row.cell(columns.get("date"))) for row in rows]), strict=True):
        words = _unguarded(separator.join(row.cells).strip() if width == 1 else row.cell(columns["text"]))
        pinned = row.cell(columns.get("pinned")).lower() in ("yes", "y", "true", "1", "x")
        facts.append(Listed(words, at, row.line, pinned, exported_as=row.cell(columns.get("uid")) or None))
    return facts


def _unguarded(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running it."""
    return re.sub(r"^'(?=['=+\-@＝＋－＠])", "", cell)


def _rows(text: str, separator: str, limit: int | None = None) -> list[Row]:
    """Those that hold anything, without their empty last cells. A sample is lenient: its separator may be wrong."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, strict=limit is None)
    rows = list(islice((Row(reader.line_num, cells) for cells in reader if re.search(r"\w", "".join(cells))), limit))
    for row in rows:
        while not row.cells[-1].strip():
            row.cells.pop()
    return rows


def _layout(rows: list[Row]) -> tuple[int, int, dict[str, int]]:
    """The first row of facts, the table's width, and which column holds what. The width is 0 if it is no table."""
    headers = [(place + 1, len(row.cells), _named(row)) for place, row in enumerate(rows[:10])]
    header = max((header for header in headers if "text" in header[2]), key=lambda header: header[1], default=None)
    if header and header[1] > 1:
        return header
    # Without known names, only a date or a row number tells a table from sentences with commas in them.
    body = [row for row in rows if len(row.cells) > 1]
    width = max((len(row.cells) for row in body), default=0)
    dated = [place for place in range(width) if _NUMERIC_DATE.fullmatch(body[-1].cell(place))]
    if not (body and (dated or body[-1].cell(0).isdigit())):
        return header or (0, 0, {})
    text = max(range(width), key=lambda place: sum(len(re.findall(r"[^\W\d]{2,}", row.cell(place))) for row in body))
    if not any(" " in row.cell(text) for row in body):
        raise InputError("No column of the table holds facts. Give the one that does the header: fact")
    has_header = not re.search(r"\d", "".join(body[0].cells))
    return rows.index(body[0]) + has_header, width, {"text": text} | ({"date": dated[0]} if dated else {})


def _named(row: Row) -> dict[str, int]:
    names = [re.sub(r"[\s_\-\"]", "", cell.lower()) for cell in row.cells]
    found = {column: [names.index(name) for name in known if name in names] for column, known in _COLUMNS.items()}
    return {column: places[0] for column, places in found.items() if places}


def _dates(cells: Sequence[tuple[int, str]]) -> list[datetime | None]:
    """A column of dates. 01/02/2024 is read only where another row shows whether the day or the month is first."""
    readings = [(_date(line, cell, False), _date(line, cell, True)) for line, cell in cells]
    numeric = [re.match(r"(\d\d?)([-/.])(\d\d?)\2\d", cell) for _, cell in cells]
    day_first = any(parts and (int(parts[1]) > 12 or parts[2] == ".") for parts in numeric)
    month_first = any(parts and int(parts[3]) > 12 for parts in numeric)
    for (line, cell), (one, other) in zip(cells, readings, strict=True):
        if one != other and day_first == month_first:
            raise InputError(f"Line {line}: {cell} could have the day or the month first. Write dates as 2024-01-31.")
    return [reading[day_first] for reading in readings]


def _date(line: int, cell: str, day_first: bool) -> datetime | None:
    if not cell:
        return None
    try:
        if re.fullmatch(r"\d{9,10}(\.\d+)?", cell):
            return datetime.fromtimestamp(float(cell)).astimezone()
        at = parser.parse(cell[:60], default=_NO_DATE, dayfirst=day_first and not cell[:4].isdigit())
        if 1900 <= at.year < 3000:
            return at if at.utcoffset() is not None else at.astimezone()
    except (ValueError, OverflowError):
        pass
    raise InputError(f"Line {line}: {cell[:30]!r} is not a whole date. Write it as 2024-01-31, or leave it empty.")
