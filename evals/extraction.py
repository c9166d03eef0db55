"""Share of messages from which `observe` writes the right facts, on an empty store."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from edge_assistant.export.public_data import read_rows
from edge_assistant.api import Memory
from edge_assistant.memory.specialists import Specialists
from evals.patterns import extraction_is_right

MODELS = Specialists()


@contextmanager
def empty_memory() -> Iterator[Memory]:
    with TemporaryDirectory() as home, Memory.open(home) as opened:
        yield Memory(opened.store, opened.settings, MODELS)


def report(results: list[tuple[str, bool]]) -> None:
    totals, right = Counter(kind for kind, _ in results), Counter(kind for kind, passed in results if passed)
    print(", ".join(f"{kind} {right[kind]}/{total}" for kind, total in totals.items()))
    print(f"right: {right.total()}/{totals.total()} = {right.total() / totals.total():.1%}")


def main(cases: Path) -> None:
    results = []
    for case in read_rows(cases):
        with empty_memory() as memory:
            facts = [fact.text for fact in memory.observe(case["message"], previous=case["previous"])]
        results.append((case["kind"], extraction_is_right(case, facts)))
        if not results[-1][1]:
            print(f"WRONG {case['previous']!r:.60} {case['message'][-160:]!r} -> {facts}")
    report(results)


if __name__ == "__main__":
    typer.run(main)
