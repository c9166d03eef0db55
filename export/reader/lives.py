"""The reader's examples from whole lives, where each miss is a message that search would bring up for the question."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edge_assistant.export.marked import UNKNOWN, fields, read_blocks, share
from edge_assistant.export.reader.corpus import typed
from edge_assistant.export.reader.pairs import Pair
from edge_assistant.inference.encoder import Encoder

_DATA = Path(__file__).parent / "data/lives"
_NEAREST, _AMONG = 4, 20  # Half of the misses come from so many of the nearest messages, and half from so many.
_TAGS = {"list": "item", "total": "amount"}


class Row(NamedTuple):
    text: str
    span: str
    subtracts: bool


class Asked(NamedTuple):
    kind: str
    wordings: list[str]
    rows: list[Row]
    others: list[str]  # The rest of the life, nearest first.


def _questions(life: Sequence[str], encoder: Encoder) -> Iterator[Asked]:
    messages = dict(fields(line) for line in life if line[0] != "?")
    numbers, vectors = list(messages), encoder.passages(list(messages.values()))
    for kind, asked, listed in (fields(line[2:]) for line in life if line[0] == "?"):
        marks = {number: span for number, _, span in (row.partition(":") for row in listed.split(" // ") if row)}
        rows = [Row(messages[number.lstrip("~")], span, number[0] == "~") for number, span in marks.items()]
        wordings = asked.split(" // ")
        nearest = [messages[numbers[place]] for place in np.argsort(-vectors @ encoder.question(wordings[0]))]
        # A list cites one message for each item, and another that names the same one is no miss.
        cited = [row.span if kind == "list" else row.text for row in rows]
        yield Asked(kind, wordings, rows, [text for text in nearest if not any(one in text for one in cited)])


class Lives:
    def __init__(self, rng: random.Random, *, set_aside: bool = False) -> None:
        encoder, lives = Encoder(), share(read_blocks(*_DATA.glob("*.txt")), set_aside=set_aside)
        self.rng, self.asked = rng, [asked for life in lives for asked in _questions(life, encoder)]

    def epoch(self) -> Iterator[Pair]:
        for asked in self.asked:
            is_tallied = asked.kind in ("list", "count", "total", "since")
            for wording in asked.wordings:
                yield from (self._tallies if is_tallied else self._verdicts)(typed(wording, self.rng), asked)

    def _tallies(self, question: str, asked: Asked) -> Iterator[Pair]:
        for text, span, subtracts in asked.rows:
            start = text.index(span)
            tagged = {_TAGS[asked.kind]: [(start, start + len(span))]} if asked.kind in _TAGS else {}
            yield Pair(question, text, judged={"counts": 1, "subtracts": int(subtracts)}, tagged=tagged)
        for text in self._misses(asked, len(asked.rows) + 1):
            yield Pair(question, text, judged={"counts": 0})

    def _verdicts(self, question: str, asked: Asked) -> Iterator[Pair]:
        is_personal = asked.kind in ("fact", "never")
        for text, span, _ in asked.rows:
            if asked.kind == "fact":
                yield Pair(question, text, (1, 1, 1), answer=span)
            else:
                yield Pair(question, text, (0, UNKNOWN, 1) if is_personal else (UNKNOWN, 1, 0))
        for text in self._misses(asked, 1 if is_personal else 3):
            yield Pair(question, text, (0, UNKNOWN, 1) if is_personal else (0, 0, 0))

    def _misses(self, asked: Asked, count: int) -> list[str]:
        return [self.rng.choice(asked.others[: self.rng.choice([_NEAREST, _AMONG])]) for _ in range(count)]
