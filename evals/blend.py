"""Fits the weights of recall/blend.py on the lives in evals/fitting, and prints them with what they achieve.

KINSHIP builds on COUNTS, so run it again after changing those.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
import typer
from numpy.typing import NDArray

from edge_assistant.recall import advice, lookup, tally
from edge_assistant.recall.finder import Finder, Found, features
from evals.harness import life
from evals.patterns import matches

ASKED_AT = datetime(2026, 11, 20, 12, tzinfo=UTC)
_PENALTY, _STEPS = 1.0, 25


class Question(NamedTuple):
    judgement: str
    text: str
    right: str  # A pattern's part that a right memory matches. Empty if there is none.


class Weighed(NamedTuple):
    person: int
    features: Sequence[Sequence[float]]
    right: list[bool]


def people() -> Iterator[tuple[list[dict[str, str]], list[Question]]]:
    for path in sorted((Path(__file__).parent / "fitting").glob("*.txt")):
        lines = [line.replace("⏎", "\n").split("¦") for line in path.read_text("utf-8").splitlines()]
        history = [{"at": f"2026-{line[0]}T12:00:00+00:00", "message": line[1]} for line in lines if len(line) == 2]
        yield history, [Question(line[0][2:], *line[1:]) for line in lines if len(line) == 3]


def _read(finder: Finder, question: Question) -> tuple[list[Found], list[float]]:
    """The candidates that recall would weigh, and the reader's verdict on each."""
    query, reader = finder.query(question.text, ASKED_AT), finder.models.reader
    if question.judgement == "answers":
        found = finder.near(query, facts=lookup.FACTS_READ, messages=lookup.MESSAGES_READ)
        return found, [verdict.answers for verdict in reader.read(query.text, [one.row.dated_text for one in found])]
    if question.judgement == "helps":
        found = advice.candidates(finder, query)
        return found, [verdict.helps for verdict in reader.read(query.text, [one.row.text for one in found])]
    found = next(tally.pages(finder, query, tally.FIRST_PAGE, tally.FIRST_PAGE))
    return found, [one.counts for one in reader.tally(query.text, [one.row.text for one in found])]


def _weighed(person: int, finder: Finder, question: Question) -> Weighed:
    found, read = _read(finder, question)
    kept = [(row, one) for row, one in zip(features(found, read), found, strict=True) if not one.row.outdated]
    right = [bool(question.right) and matches([question.right], one.row.text) for _, one in kept]
    return Weighed(person, [row for row, _ in kept], right)


def _akin(person: int, finder: Finder, question: Question) -> Weighed:
    entries = tally.judge(finder, finder.query(question.text, ASKED_AT)).entries[: tally.KIN_READ]
    found = [entry.found for entry in entries]
    return Weighed(person, tally.kinship(finder, found), [matches([question.right], one.row.text) for one in found])


def fit(questions: Sequence[Weighed]) -> NDArray[np.float64]:
    """Logistic regression by Newton's method, with a small penalty on large weights."""
    x = np.array([row for one in questions for row in one.features])
    y = np.array([right for one in questions for right in one.right])
    weights, penalty = np.zeros(x.shape[1]), _PENALTY * np.eye(x.shape[1])
    for _ in range(_STEPS):
        p = 1 / (1 + np.exp(-x @ weights))
        weights -= np.linalg.solve((x.T * p * (1 - p)) @ x + penalty, x.T @ (p - y) + penalty @ weights)
    return weights


def _report(questions: Sequence[Weighed]) -> None:
    """Each person is scored with weights fitted on the others."""
    held_out = {person: fit([one for one in questions if one.person != person]) for person, *_ in questions}
    scored = [(1 / (1 + np.exp(-np.array(one.features) @ held_out[one.person])), one) for one in questions if one.right]
    firsts = [one.right[p.argmax()] for p, one in scored if any(one.right)]
    print(
        f"  a right memory comes first for {sum(firsts)} of the {len(firsts)} questions with one among the candidates"
    )
    for least in (0.05, 0.1, 0.25, 0.35, 0.5, 0.75):
        right = [score > least for p, one in scored for score in p[np.array(one.right)]]
        wrong = sum(int((p[~np.array(one.right)] > least).sum()) for p, one in scored)
        untold = [p.max() > least for p, one in scored if not any(one.right)]
        print(
            f"  over {least}: {sum(right)}/{len(right)} right memories, {wrong} wrong ones, "
            f"and something for {sum(untold)}/{len(untold)} questions with none"
        )


def main() -> None:
    weighed = defaultdict(list)
    for person, (history, questions) in enumerate(people()):
        with life({"history": history}) as memory:
            finder = Finder(memory.store, memory.models, memory.search)
            for question in questions:
                weighed[question.judgement].append(_weighed(person, finder, question))
                if question.judgement == "counts" and sum(weighed["counts"][-1].right) > 1:
                    weighed["kinship"].append(_akin(person, finder, question))
    for judgement, results in weighed.items():
        print(f"{judgement.upper()} = Weights({', '.join(f'{weight:.2f}' for weight in fit(results))})")
        _report(results)


if __name__ == "__main__":
    typer.run(main)
