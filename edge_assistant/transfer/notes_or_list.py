"""Tells a plain list of facts, whose lines are kept as they are, from a note, whose lines need their context."""

import re
from itertools import pairwise
from pathlib import PurePath

from edge_assistant.transfer.notes_dates import Calendar
from edge_assistant.transfer.notes_markup import properties

_BULLET = r"(?:[-*+•–]|\d{1,6}[.)])\s+"
_BEFORE_WORDS = re.compile(rf"(?:{_BULLET})?(?:\[?\d{{4}}-\d\d-\d\d\W+)?")
_STRUCTURE = re.compile(rf"(?m)^[ \t]*(?:{_BULLET}\[[ xX-]\]|```|>|\|?[ :]*-+[ :]*\|)|\[\[|:: ")
_HEADING = re.compile(r"#+\s.*|.*:")
_SECOND_SENTENCE = re.compile(r"\w{4}[.!?] +[A-Z]")
_OWN = re.compile(r"(?:I|My|We|Our|(?:The )?User)\b", re.IGNORECASE)
_NAMES_A_LIST = re.compile(r"(?<![a-z])(?:facts?|memory|memories|about.me|profile)(?![a-z])", re.IGNORECASE)


def is_list(name: PurePath, text: str) -> bool:
    """When in doubt it is a note: its lines are then still found, and no fact is made up from them."""
    lines = [line.rstrip() for line in text.split("\n") if re.search(r"\w", line)]
    headings = [line.strip("#: \t") for line in lines if _HEADING.fullmatch(line.strip())]
    items = [line for line in lines if not _HEADING.fullmatch(line.strip())]
    if headings[:1] == ["Facts"] and all(re.match(r"- \d{4}-\d\d-\d\d: ", item) for item in items):
        return True  # Our own export, whatever its file is called.
    calendar = Calendar([])
    if calendar.within(name.stem) and not _NAMES_A_LIST.search(name.stem):
        return False
    if properties(text)[0] or _STRUCTURE.search(text) or _is_prose(items) or _is_journal(lines, calendar):
        return False
    own = sum(bool(_OWN.match(_BEFORE_WORDS.sub("", item.strip(), count=1))) for item in items)
    if not all(map(_NAMES_A_LIST.search, headings)):
        return own == len(items)
    return (
        bool(headings or _NAMES_A_LIST.search(name.stem))
        or name.suffix.lower() in (".txt", "")
        or 2 * own >= len(items)
    )


def _is_prose(items: list[str]) -> bool:
    """Whether it nests or wraps its lines, or has paragraphs."""
    indents = {len(item) - len(item.lstrip()) > 1 or item[0] == "\t" for item in items}
    wraps = any(len(item) > 60 and item[-1] not in ".!?" and after[0].islower() for item, after in pairwise(items))
    return len(indents) > 1 or wraps or 3 * sum(bool(_SECOND_SENTENCE.search(item)) for item in items) > len(items)


def _is_journal(lines: list[str], calendar: Calendar) -> bool:
    """Whether a date heads some of it."""
    for line in lines:
        dated = calendar.opening(line.strip("#*: \t"), 2000)
        if calendar.ambiguous or (dated and (line.startswith("#") or not dated.rest)):
            return True
    return False
