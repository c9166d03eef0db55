"""Compares a note with what an earlier import of it left, so that only what changed is taken.

Nothing made from a forgotten line's words may be kept, so a line is known by its position: a fraction, which leaves
room for new lines between any two. A forgotten line is then the one that stands in its place among the others.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from difflib import SequenceMatcher
from fractions import Fraction
from itertools import groupby

from edge_assistant.storage.notes import StoredLine
from edge_assistant.transfer.notes_outline import Line

_Key = tuple[str | None, date | None]


@dataclass
class Changes:
    added: list[tuple[Fraction, Line]] = field(default_factory=list)
    removed: list[int] = field(default_factory=list)  # The ids of their messages.
    unchanged: int = 0
    forgotten: int = 0
    is_unsure: bool = False  # An edit beside a forgotten line leaves in doubt which line that is.


def compare(stored: Sequence[StoredLine], lines: Sequence[Line]) -> Changes:
    old = sorted(stored, key=_position)
    if all(line.id is None for line in old):
        return _afresh(old, lines)
    new_keys: list[_Key] = [(line.text, line.at and line.at.date()) for line in lines]
    dated = set(new_keys)
    old_keys: list[_Key] = [(line.text, line.said_at and line.said_at.date()) for line in old]
    old_keys = [key if key in dated else (key[0], None) for key in old_keys]
    changes = Changes()
    for action, first, end, start, stop in SequenceMatcher(None, old_keys, new_keys).get_opcodes():
        if action == "equal":
            changes.unchanged += end - first
            continue
        low = _position(old[first - 1]) if first else None
        high = _position(old[end]) if end < len(old) else None
        _replace(old[first:end], lines[start:stop], low, high, changes)
    return changes


def _afresh(forgotten: Sequence[StoredLine], lines: Sequence[Line]) -> Changes:
    """Also after an import was undone, which leaves only the positions of what was forgotten."""
    gone = set(map(_position, forgotten))
    added = [(Fraction(number), line) for number, line in enumerate(lines, 1) if number not in gone]
    return Changes(added, forgotten=len(lines) - len(added), is_unsure=any(one.denominator > 1 for one in gone))


def _replace(
    old: Sequence[StoredLine], new: Sequence[Line], low: Fraction | None, high: Fraction | None, changes: Changes
) -> None:
    """Lines are paired from the top, except at the head of a note, where new ones are put above the old."""
    shift = len(new) - len(old) if low is None and high is not None else 0
    pairs = {place + shift: line for place, line in enumerate(old) if 0 <= place + shift < len(new)}
    held = {place: line for place, line in pairs.items() if line.text is None}
    changes.removed += [line.id for line in old if line.id and line not in held.values()]
    changes.forgotten += len(held)
    changes.is_unsure |= len(old) != len(new) and any(line.text is None for line in old)
    taken = set(map(_position, old))
    for is_held, group in groupby(range(len(new)), held.__contains__):
        places = list(group)
        if not is_held:
            before, after = held.get(places[0] - 1), held.get(places[-1] + 1)
            bounds = _position(before) if before else low, _position(after) if after else high
            changes.added += zip(_between(*bounds, len(places), taken), (new[place] for place in places), strict=True)


def _between(low: Fraction | None, high: Fraction | None, count: int, taken: set[Fraction]) -> list[Fraction]:
    """Positions in order, none of which an old line has had."""
    room = count + len(taken)
    if low is None:
        low = Fraction(0) if high is None else high - room - 1
    step = Fraction(1) if high is None else (high - low) / (room + 1)
    positions = (low + step * number for number in range(1, room + 1))
    return [position for position in positions if position not in taken][:count]


def _position(line: StoredLine) -> Fraction:
    return Fraction(line.position)
