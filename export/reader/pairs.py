"""The reader's examples, drawn anew for each epoch from the lines in data/."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from edge_assistant.export.public_data import read_rows
from edge_assistant.export.summarizer.corpus import own_examples
from edge_assistant.memory.dates import periods, with_dates
from edge_assistant.memory.revision import statement
from edge_assistant.text import content_words

UNKNOWN = -100
_DATA = Path(__file__).parent / "data"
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
    rows = [line.split("¦") for line in (_DATA / name).read_text("utf-8").splitlines()]
    return [[field.strip() for field in row] for i, row in enumerate(rows) if (i % 16 == 0) == set_aside]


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
        fact, paraphrase, close, need, general, plain = row
        answer = _ANSWER.search(fact)
        for question in filter(None, (paraphrase, plain)):
            yield Pair(typed(question), memory(fact), (1, 1, 1), answer=answer[1] if answer else None)
        other = hard_negative(row) if rng.random() < 0.5 else rng.choice(rows)[0]
        yield Pair(typed(rng.choice([paraphrase, plain or paraphrase])), memory(other), (0, 0, 1))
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


def _shared(first: str, second: str) -> int:
    """The length of their common prefix."""
    return next(
        (i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), min(len(first), len(second))
    )


def message_pairs(rng: random.Random) -> Iterator[Pair]:
    """Questions about things told in passing, read against the whole message or against the fact drawn from it."""
    rows = read_rows(_DATA / "messages.jsonl")
    facts = {example.message: example.facts for example in own_examples()}
    for row in rows:
        message, at = row["message"], datetime(2024, 1, 1, tzinfo=UTC) + timedelta(days=rng.randrange(1500))
        for question, answer in row["questions"]:
            holding = [
                fact for fact in facts[message] if answer in fact and content_words(fact) & content_words(question)
            ]
            text = rng.choice(holding) if holding and rng.random() < 0.6 else message
            dated = with_dates(text, periods(text, at))
            if answer not in dated:  # It was a date, and is now whatever took its place.
                start, kept = _shared(text, dated), _shared(text[::-1], dated[::-1])
                answer = dated[start : len(dated) - kept].strip()
            yield Pair(question, dated, (1, 1, 1), answer=answer)
        other = rng.choice(rows)["message"]
        yield Pair(row["unanswered"], rng.choice([message, *facts[message]]), (0, UNKNOWN, 1))
        yield Pair(rng.choice(row["questions"])[0], rng.choice([other, *facts[other]]), (0, 0, 1))
