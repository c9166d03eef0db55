"""Each of the reader's heads, on the part of its data that training sets aside."""

import random
from collections.abc import Iterable, Iterator
from pathlib import Path

import typer

from edge_assistant.export.public_data import PublicData
from edge_assistant.export.reader import corpus
from edge_assistant.export.reader.judgements import Judgements
from edge_assistant.export.reader.pairs import Pair, revision_pairs
from edge_assistant.inference.reader import Reader
from edge_assistant.memory.revision import REPEATS, REPLACES
from edge_assistant.text import content_words
from evals.harness import Outcome, report

_THRESHOLDS = (0.2, 0.5, 0.8)


def _answers(reader: Reader) -> Iterator[Outcome]:
    for one in corpus.told_alone(set_aside=True):
        for question in (*one.questions, *one.unanswered):
            [verdict] = reader.read(question, [one.text])
            found = verdict.answers > 0.5 and (one.answer in verdict.answer or verdict.answer in one.answer)
            kind, right = ("told", found) if question in one.questions else ("never told", verdict.answers <= 0.5)
            yield Outcome(kind, right, f"{question} | {one.text} -> {verdict}", "answers")
    for need in corpus.needs(set_aside=True):
        facts = [*need.useful, *need.useless]
        for fact, verdict in zip(facts, reader.read(need.requests[0], facts), strict=True):
            useful = fact in need.useful
            yield Outcome("useful" if useful else "useless", (verdict.helps > 0.5) == useful, fact, "helps")


def _relations(reader: Reader, pairs: list[Pair], measure: str) -> Iterator[Outcome]:
    for pair, relation in zip(pairs, reader.relate([(pair.first, pair.second) for pair in pairs]), strict=True):
        chosen = 0 if relation.replaces > REPLACES else 1 if relation.repeats > REPEATS else 2
        seen = f"{pair.first} | {pair.second} -> {relation.replaces:.2f}"
        yield Outcome(relation._fields[pair.relation], chosen == pair.relation, seen, measure)


def _judged(pair: Pair, score: float, measure: str) -> Iterator[Outcome]:
    holds = bool(next(iter(pair.judged.values())))
    for threshold in _THRESHOLDS:
        seen = f"{pair.first} | {pair.second} -> {score:.2f}" if threshold == 0.5 else ""
        yield Outcome("yes" if holds else "no", (score > threshold) == holds, seen, f"{measure} at {threshold}")


def _tallies(reader: Reader, pairs: Iterable[Pair]) -> Iterator[Outcome]:
    for pair in pairs:
        [tally] = reader.tally(pair.first, [pair.second])
        yield from _judged(pair, tally.counts, "counts")
        seen = f"{pair.first} | {pair.second} -> {tally}"
        if "subtracts" in pair.judged:
            subtracts = bool(pair.judged["subtracts"])
            yield Outcome("yes" if subtracts else "no", (tally.subtracts > 0.5) == subtracts, seen, "subtracts")
        for name, spans in pair.tagged.items():
            wanted, found = [pair.second[start:end] for start, end in spans] or [""], getattr(tally, name)
            overlaps = name == "item" and bool(content_words(found) & content_words(" ".join(wanted)))
            yield Outcome(name, found in wanted or overlaps, seen, "spans")


def _judgements(reader: Reader, aside: Judgements) -> Iterator[Outcome]:
    yield from _tallies(reader, aside.tallies())
    for pair in aside.reveals():
        yield from _judged(pair, reader.reveals(pair.second, [pair.first])[0], "reveals")
    for pair in aside.bears():
        yield from _judged(pair, reader.bears(pair.first, [pair.second])[0], "bears")
    for pair in aside.belies():
        yield from _judged(pair, reader.belies(pair.first, [pair.second])[0], "belies")
    for pair in aside.hazards.states():
        yield from _judged(pair, reader.states([(pair.first, pair.second)])[0], "states")
    for pair in aside.hazards.involves():
        yield from _judged(pair, reader.involves(pair.first, [pair.second])[0], "involves")
    verified = {"spoiled facts": aside.supports(), "own words": aside.own_words(), "real errors": aside.real_errors()}
    for name, pairs in verified.items():
        for pair in pairs:
            yield from _judged(pair, reader.supports([(pair.first, pair.second)])[0], f"supports, {name},")


def main(data: Path = Path("data"), folder: Path | None = None, misses: bool = False, threads: int = 0) -> None:
    reader, rng = Reader(folder, threads=threads), random.Random(0)
    aside = Judgements(PublicData(data), rng, set_aside=True)
    outcomes = [
        *_answers(reader),
        *_relations(reader, list(revision_pairs(corpus.lines("revisions.txt", set_aside=True), rng)), "revisions"),
        *_relations(reader, list(aside.revisions()), "revisions in chats"),
        *_judgements(reader, aside),
    ]
    for one in outcomes if misses else ():
        if one.seen and not one.right:
            print(f"WRONG {one.measure}, {one.kind}: {one.seen}")
    for measure in dict.fromkeys(one.measure for one in outcomes):
        report(((one.kind, one.right) for one in outcomes if one.measure == measure), measure)


if __name__ == "__main__":
    typer.run(main)
