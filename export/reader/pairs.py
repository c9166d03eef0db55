"""The reader's examples, drawn anew for each epoch."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from os.path import commonprefix

from edge_assistant.export.marked import UNKNOWN
from edge_assistant.export.reader import corpus
from edge_assistant.export.reader.corpus import typed
from edge_assistant.inference.tagging import Span
from edge_assistant.memory.dates import periods, with_dates
from edge_assistant.memory.revision import statement
from edge_assistant.text import content_words

_REVISION_ROUNDS, _STEP_ROUNDS = 2, 8
_LINK = re.compile(r"\{(.+?)\}")
_ENDINGS = (" on Friday 15 May 2026.", " in March 2024.", " on Monday 2 November 2026.")
_NOT_QUESTIONS = ("task", "knowledge_question", "inside_request", "small_talk", "hypothetical", "role_play", "code")


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    verdict: tuple[int, int, int] = (UNKNOWN, UNKNOWN, UNKNOWN)  # answers, helps, personal
    relation: int = UNKNOWN  # replaces, repeats, beside
    answer: str | None = None
    judged: dict[str, int] = field(default_factory=dict)  # By judgement. The first is the one that is asked for.
    tagged: dict[str, list[Span]] = field(default_factory=dict)


def revision_pairs(rows: list[list[str]], rng: random.Random) -> Iterator[Pair]:
    for message, fact, *older in rows:
        for relation, facts in zip((0, 2, 1), older, strict=True):
            for old in filter(None, facts.split(" // ")):
                yield Pair(statement(fact, message if rng.random() < 0.7 else ""), old, relation=relation)
        if rng.random() < 0.25:
            yield Pair(fact, rng.choice(rows)[1], relation=2)


class Pairs:
    def __init__(self, rng: random.Random) -> None:
        self.rng, self.needs, self.passing = rng, corpus.needs(), corpus.told_in_passing()
        self.told = [*corpus.told_alone(), *corpus.told_among_rivals()]
        self.hard = corpus.hard_negatives(self.told)
        self.requests, self.others = corpus.chatter("task", "knowledge_question"), corpus.chatter(*_NOT_QUESTIONS)
        self.facts = [one.text for one in self.told] + [fact for _, facts in self.passing for fact in facts]
        self.recalls = corpus.chatter("recall_question")

    def epoch(self) -> Iterator[Pair]:
        yield from revision_pairs(corpus.lines("revisions.txt") * _REVISION_ROUNDS, self.rng)
        yield from self._questions()
        yield from self._in_passing()
        yield from self._requests()
        for _ in range(_STEP_ROUNDS):
            yield from self._two_steps()

    def _memory(self, text: str) -> str:
        rng, draw = self.rng, self.rng.random()
        if draw < 0.15:  # As it might stand in a message.
            return " ".join(rng.sample([text.rstrip(".") if draw < 0.07 else text, rng.choice(self.requests)], 2))
        return text.rstrip(".") + rng.choice(_ENDINGS) if draw < 0.19 and not any(map(str.isdigit, text)) else text

    def _questions(self) -> Iterator[Pair]:
        rng, memory = self.rng, self._memory
        for one in self.told:
            for question in one.questions:
                yield Pair(typed(question, rng), memory(one.text), (1, 1, 1), answer=one.answer)
                wrong = rng.choice([one.rivals, one.rivals, self.hard[question], self.facts, self.requests])
                yield Pair(typed(question, rng), memory(rng.choice(wrong or self.facts)), (0, 0, 1))
            if one.unanswered:
                yield Pair(typed(rng.choice(one.unanswered), rng), memory(one.text), (0, UNKNOWN, 1))
        for question in self.recalls:
            yield Pair(question, memory(rng.choice(self.facts)), (0, UNKNOWN, 1))

    def _in_passing(self) -> Iterator[Pair]:
        """Questions read against the whole message, or against the fact drawn from it."""
        rng = self.rng
        for one, facts in self.passing:
            [question], answer = one.questions, one.answer
            holding = [fact for fact in facts if answer in fact and content_words(fact) & content_words(question)]
            text = rng.choice(holding) if holding and rng.random() < 0.6 else one.text
            dated = with_dates(text, periods(text, datetime(2024, 1, 1, tzinfo=UTC) + timedelta(rng.randrange(1500))))
            if answer not in dated:  # It was a date, and is now whatever took its place.
                start, kept = (len(commonprefix([text[::step], dated[::step]])) for step in (1, -1))  # noqa: RUF071
                answer = dated[start : len(dated) - kept].strip()
            yield Pair(question, dated, (1, 1, 1), answer=answer)
            if rng.random() < 0.5:
                yield Pair(one.unanswered[0], rng.choice([one.text, *facts]), (0, UNKNOWN, 1))
            else:
                other, its_facts = rng.choice(self.passing)
                yield Pair(question, rng.choice([other.text, *its_facts]), (0, 0, 1))

    def _two_steps(self) -> Iterator[Pair]:
        """Two memories answer together only if they are about the same person or thing."""
        rng, rows = self.rng, corpus.lines("steps.txt")
        links = [_LINK.findall(first)[0] for first, *_ in rows]
        for (first, marked, question, unanswered), link in zip(rows, links, strict=True):
            second, answer = corpus.unmarked(marked)
            own, other = rng.sample([one for one in links if one.islower() == link.islower()], 2)
            own = link if link.islower() else own
            start, end = _LINK.sub(own, first), _LINK.sub(own, second)
            yield Pair(typed(question, rng), f"{start} {end}", (1, 1, 1), answer=answer)
            misses = [(unanswered, f"{start} {end}"), (question, f"{start} {rng.choice(self.facts)}")]
            misses += [(question, f"{start} {_LINK.sub(other, second)}")] if other != own else []
            asked, text = rng.choice(misses)
            yield Pair(typed(asked, rng), text, (0, UNKNOWN, 1))

    def _requests(self) -> Iterator[Pair]:
        """Messages that ask for help, with facts that should shape the reply and facts that should not."""
        rng = self.rng
        for one in self.told:
            if one.shapes:
                yield Pair(typed(one.shapes, rng), one.text, (UNKNOWN, 1, 0))
                yield Pair(typed(one.shapes, rng), rng.choice(self.facts), (0, 0, 0))
            if one.spares:
                yield Pair(typed(one.spares, rng), one.text, (0, 0, 0))
        for need in self.needs:
            elsewhere = [fact for other in self.needs if other.group != need.group for fact in other.useful]
            for request in need.requests:
                for fact in rng.sample(need.useful, 2):
                    yield Pair(typed(request, rng), fact, (UNKNOWN, 1, 0))
                for useless in (need.useless, elsewhere, self.facts):
                    yield Pair(typed(request, rng), rng.choice(useless), (0, 0, 0))
        for message in self.others:
            yield Pair(message, self._memory(rng.choice(self.facts)), (0, 0, 0))
