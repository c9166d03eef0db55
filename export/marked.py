"""The text format of the router's and the reader's data: fields, blocks, and spans in brackets."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from tokenizers import Encoding

from edge_assistant.inference.tagging import BEGINS, CONTINUES, OUTSIDE, Span

Record = TypeVar("Record")
UNKNOWN = -100  # The label that torch's losses leave out.
_BRACKETS = "⟦⟧⟪⟫⟨⟩"


def read_lines(*paths: Path) -> list[str]:
    return [line for path in sorted(paths) for line in path.read_text("utf-8").splitlines() if line.strip()]


def read_blocks(*paths: Path) -> list[list[str]]:
    blocks = (block for path in sorted(paths) for block in path.read_text("utf-8").split("\n\n"))
    return [block.strip().splitlines() for block in blocks if block.strip()]


def fields(line: str) -> list[str]:
    return line.replace("⏎", "\n").split("¦")


def share(records: Sequence[Record], *, set_aside: bool) -> list[Record]:
    """About one record in 16 is set aside from training. It is chosen by its content, so new data moves none."""
    return [record for record in records if (sum(repr(record).encode()) % 16 == 0) == set_aside]


def plain(marked: str) -> str:
    return re.sub(f"[{_BRACKETS}]", "", marked)


def spans(marked: str, brackets: str = "⟦⟧") -> list[Span]:
    """Where the parts in these brackets lie in the plain text."""
    matches = re.finditer(f"{brackets[0]}.+?{brackets[1]}", marked, re.DOTALL)
    return [(len(plain(marked[: match.start()])), len(plain(marked[: match.end()]))) for match in matches]


def tags(encoding: Encoding, found: Sequence[Span] | None) -> list[int]:
    """A label for each token of a pair's second text. With None, nothing is known."""
    labels = [OUTSIDE if sequence == 1 and found is not None else UNKNOWN for sequence in encoding.sequence_ids]
    offsets = encoding.offsets
    for start, end in found or ():
        inside = [i for i, (first, last) in enumerate(offsets) if labels[i] != UNKNOWN and first < end and last > start]
        for place in inside:
            labels[place] = BEGINS if place == inside[0] else CONTINUES
    return labels
