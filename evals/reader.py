"""The reader on the lines of its data that training sets aside: `ask` over a store of them, and revision pairs."""

import random
import re

import typer

from edge_assistant.export.reader.pairs import lines, revision_pairs
from edge_assistant.memory.revision import REPEATS, REPLACES
from evals.extraction import MODELS, empty_memory, report


def main() -> None:
    rows, results = lines("questions.txt", set_aside=True), []
    for person in range(5):  # About 20 facts each.
        with empty_memory() as memory:
            for marked, *_ in rows[person::5]:
                memory.add(re.sub(r"[][]", "", marked))
            for marked, question, close, *_ in rows[person::5]:
                found, wanted = memory.ask(question), re.split(r"[][]", marked)[1]
                answer = (found and found.answer) or ""
                results.append(("answerable", bool(answer) and (wanted in answer or answer in wanted)))
                results.append(("never told", memory.ask(close) is None))
    report(results)
    pairs = list(revision_pairs(lines("revisions.txt", set_aside=True), random.Random(0)))
    relations = MODELS.reader.relate([(pair.first, pair.second) for pair in pairs])
    chosen = [0 if r.replaces > REPLACES else 1 if r.repeats > REPEATS else 2 for r in relations]
    names = ("replaces", "repeats", "beside")
    report([(names[pair.relation], pair.relation == choice) for pair, choice in zip(pairs, chosen, strict=True)])
    retired = sum(pair.relation == 2 and choice == 0 for pair, choice in zip(pairs, chosen, strict=True))
    print(f"true facts retired: {retired}")


if __name__ == "__main__":
    typer.run(main)
