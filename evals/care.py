"""Fits the weights of recall/care.py on evals/fitting/care.lines, each case beside a life, and prints them."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from datetime import timedelta
from itertools import cycle
from pathlib import Path

import numpy as np
import typer

from edge_assistant.export.marked import fields, read_lines
from edge_assistant.recall import blend, care
from edge_assistant.recall.finder import Finder
from evals.blend import ASKED_AT, Weighed, fit, people
from evals.harness import empty_memory, life
from evals.patterns import matches

_FOLDS = 5


def _weighed() -> Iterator[tuple[Weighed, bool]]:
    """Each case's candidates, and whether it has something to heed."""
    lines = map(fields, read_lines(Path(__file__).parent / "fitting/care.lines"))
    with ExitStack() as stack:
        lives = [stack.enter_context(life({"history": history})) for history, _ in people()]
        for number, ((told, request, words), background) in enumerate(zip(lines, cycle(lives))):
            with empty_memory(copy_of=background.store.db.home) as memory:
                for message in told.split(" // "):
                    memory.observe(message, at=ASKED_AT - timedelta(days=3))
                finder = Finder(memory.store, memory.models, memory.search)
                found = care.candidates(finder, memory.recaller.route(request, ASKED_AT))
                sources = [memory.message(one.found.row.message_id) for one in found]
            right = [bool(words and source and matches([words], source.text)) for source in sources]
            yield Weighed(number % _FOLDS, [one.signs for one in found], right), bool(words)


def report(cases: Sequence[tuple[Weighed, bool]]) -> None:
    """Each case is scored with weights fitted on the other folds."""
    print(f"WEIGHTS = Signs({', '.join(f'{weight:.2f}' for weight in fit([one for one, _ in cases]))})")
    held_out = [fit([one for one, _ in cases if one.person != fold]).tolist() for fold in range(_FOLDS)]
    firsts = []
    for one, matters in cases:
        chances = [blend.chance(held_out[one.person], signs) for signs in one.features]
        firsts.append((max(chances, default=0), bool(chances) and one.right[np.argmax(chances)], matters))
    mattering = sum(matters for _, matters in cases)
    print(f"  among the candidates: {sum(any(one.right) for one, _ in cases)}/{mattering}")
    for least in (0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5):
        right = sum(chance > least and is_right for chance, is_right, _ in firsts)
        needless = sum(chance > least and not matters for chance, _, matters in firsts)
        print(f"  over {least}: first for {right}/{mattering}, and needless for {needless}/{len(cases) - mattering}")


def main() -> None:
    report(list(_weighed()))


if __name__ == "__main__":
    typer.run(main)
