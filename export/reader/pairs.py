"""The reader's examples, drawn anew for each epoch from the lines in data/."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from edge_assistant.export.summarizer.corpus import own_examples
from edge_assistant.memory.revision import statement
from edge_assistant.text import content_words

UNKNOWN = -100
_ANSWER = re.compile(r"\[(.+?)\]")
_ENDINGS = (" on Friday 15 May 2026.", " in March 2024.", " on Monday 2 November 2026.")


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    verdict: tuple[int, int, int] = (UNKNOWN, UNKNOWN, UNKNOWN)  # answers, helps, personal
    relation: int = UNKNOWN  # replaces, repeats, beside
    answer: str | None = None


def lines(name: str, *, set_aside: bool = False) -> list[list[str]]:
    rows = [line.split("¦") for line in (Path(__file__).parent / "data" / name).read_text("utf-8").splitlines()]
    return [[field.strip() for field in [*row, "", ""][:5]] for i, row in enumerate(rows) if (i % 16 == 0) == set_aside]


def revision_pairs(rows: list[list[str]], rng: random.Random) -> Iterator[Pair]:
    for message, fact, *older in rows:
        for relation, field in zip((0, 2, 1), older, strict=True):
            for old in filter(None, field.split(" // ")):
                yield Pair(statement(fact, message if rng.random() < 0.7 else ""), old, relation=relation)
        if rng.random() < 0.25:
            yield Pair(fact, rng.choice(rows)[1], relation=2)


def question_pairs(rows: list[list[str]], rng: random.Random) -> Iterator[Pair]:
    examples = [example for example in own_examples() if not example.previous and len(example.message) < 160]
    requests = [example.message for example in examples if example.kind in ("task", "knowledge_question")]
    others = [example.message for example in examples if example.kind not in ("recall_question", "foreign", "explicit")]
    by_word = defaultdict(list)
    for row in rows:
        for word in content_words(row[0]):
            by_word[word].append(row)

    def memory(marked: str) -> str:
        text, draw = _ANSWER.sub(r"\1", marked), rng.random()
        if draw < 0.15:  # As it might stand in a message.
            return " ".join(rng.sample([text.rstrip(".") if draw < 0.07 else text, rng.choice(requests)], 2))
        return text.rstrip(".") + rng.choice(_ENDINGS) if draw < 0.19 else text

    def typed(text: str) -> str:
        return rng.choice([text, text, text.lower().rstrip("?"), text[0].upper() + text[1:]])

    def hard_negative(row: list[str]) -> str:
        """A fact that shares a word with the question, unless its own question is so alike that it may answer."""
        asked = content_words(row[1])
        sharing = [other for word in sorted(asked) for other in by_word[word]]
        unlike = [
            other for other in sharing if len(asked & content_words(other[1])) * 2 < len(asked) + 1 - (len(asked) == 1)
        ]
        return rng.choice([other for other in unlike if other is not row] or rows)[0]

    for row in rows:
        fact, question, close, need, general = row
        answer = _ANSWER.search(fact)
        yield Pair(typed(question), memory(fact), (1, 1, 1), answer=answer[1] if answer else None)
        yield Pair(
            typed(question), memory(hard_negative(row) if rng.random() < 0.5 else rng.choice(rows)[0]), (0, 0, 1)
        )
        if close:
            yield Pair(typed(close), memory(fact), (0, UNKNOWN, 1))
        if need:
            yield Pair(typed(need), memory(fact), (UNKNOWN, 1, 0))
            if rng.random() < 0.7:
                yield Pair(typed(need), memory(rng.choice(rows)[0]), (0, 0, 0))
        if general and rng.random() < 0.7:
            yield Pair(typed(general), memory(fact), (0, 0, 0))
        if rng.random() < 0.6:
            yield Pair(rng.choice(others), memory(fact), (0, 0, 0))
    for example in examples:
        if example.kind == "recall_question" and not example.facts:
            yield Pair(example.message, memory(rng.choice(rows)[0]), (0, UNKNOWN, 1))
