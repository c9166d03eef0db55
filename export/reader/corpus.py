"""The model-labelled questions in data/, and ways to vary them. The reader and the search models share them."""

import random
import re
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from edge_assistant.export.public_data import read_rows
from edge_assistant.export.summarizer.corpus import own_examples
from edge_assistant.text import content_words

_DATA = Path(__file__).parent / "data"
_ANSWER = re.compile(r"\[(.+?)\]")


@dataclass(frozen=True)
class Told:
    text: str
    answer: str
    questions: list[str]  # It answers these. The plainest is first.
    unanswered: list[str]
    rivals: list[str] = field(default_factory=list)  # The same person's facts that answer none of its questions.
    shapes: str = ""  # A request that it should shape, and one that it should not.
    spares: str = ""


@dataclass(frozen=True)
class Need:
    group: str
    requests: list[str]
    useful: list[str]
    useless: list[str]


def _records(name: str, separator: str, set_aside: bool) -> list[list[list[str]]]:
    """Each record's lines, as fields. Every 16th record is set aside from training."""
    records = (_DATA / name).read_text("utf-8").strip().split(separator)
    return [
        [[value.strip() for value in line.split("¦")] for line in record.strip().splitlines()]
        for i, record in enumerate(records)
        if (i % 16 == 0) == set_aside
    ]


def lines(name: str, *, set_aside: bool = False) -> list[list[str]]:
    return [line for [line] in _records(name, "\n", set_aside)]


def unmarked(marked: str) -> tuple[str, str]:
    return _ANSWER.sub(r"\1", marked), next(iter(_ANSWER.findall(marked)), "")


def told_alone(*, set_aside: bool = False) -> list[Told]:
    return [
        Told(*unmarked(marked), [*filter(None, (plain, reworded))], [*filter(None, [close])], [], shapes, spares)
        for marked, reworded, close, shapes, spares, plain in lines("questions.txt", set_aside=set_aside)
    ]


def told_among_rivals(*, set_aside: bool = False) -> list[Told]:
    return [
        Told(*unmarked(marked), questions, never[1:], [unmarked(row[0])[0] for row in rows if row[0] != marked])
        for path in sorted(_DATA.glob("people/*.txt"))
        for *rows, never in _records(f"people/{path.name}", "\n\n", set_aside)
        for marked, *questions in rows
    ]


def told_in_passing() -> list[tuple[Told, list[str]]]:
    """Whole messages, each with the facts that the summarizer should draw from it."""
    facts = {example.message: example.facts for example in own_examples()}
    return [
        (Told(row["message"], answer, [question], [row["unanswered"]]), facts[row["message"]])
        for row in read_rows(_DATA / "messages.jsonl")
        for question, answer in row["questions"]
    ]


def needs(*, set_aside: bool = False) -> list[Need]:
    blocks = _records("needs.txt", "\n\n", set_aside)
    return [Need(kind[1], ask[1:], use[1:], skip[1:]) for kind, ask, use, skip in blocks]


def chatter(*kinds: str) -> list[str]:
    """Short messages of the summarizer's, of these kinds."""
    return [e.message for e in own_examples() if e.kind in kinds and not e.previous and len(e.message) < 160]


def typed(text: str, rng: random.Random) -> str:
    return rng.choice([text, text, text.lower().rstrip("?"), text[0].upper() + text[1:]])


class Bm25:
    def __init__(self, texts: Sequence[str]) -> None:
        self._db = sqlite3.connect(":memory:")
        self._db.execute("CREATE VIRTUAL TABLE texts USING fts5(text, tokenize=porter)")
        self._db.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", enumerate(texts))

    def best(self, query: str, k: int) -> list[int]:
        terms = " OR ".join(f'"{word}"' for word in sorted(content_words(query))) or '""'
        sql = "SELECT rowid FROM texts WHERE texts MATCH ? ORDER BY rank LIMIT ?"
        return [place for (place,) in self._db.execute(sql, (terms, k))]


def hard_negatives(told: Sequence[Told]) -> dict[str, list[str]]:
    """For each question, other people's facts that BM25 finds, less those whose own questions say they may answer."""
    index, found = Bm25([one.text for one in told]), {}
    asked = [[content_words(question) for question in one.questions] for one in told]

    def alike(first: int, second: int) -> bool:
        return any(2 * len(a & b) > min(len(a), len(b)) for a in asked[first] for b in asked[second])

    for i, one in enumerate(told):
        for question in one.questions:
            found[question] = [
                told[j].text for j in index.best(question, 30) if told[j].text != one.text and not alike(i, j)
            ]
    return found
