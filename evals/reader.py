"""The reader on the lines of its data that training sets aside: `ask` over a store of them, and revision pairs."""

import random

import typer

from edge_assistant.export.reader.corpus import lines, told_alone
from edge_assistant.export.reader.pairs import revision_pairs
from edge_assistant.memory.revision import REPEATS, REPLACES
from evals.extraction import MODELS, empty_memory, report


def main() -> None:
    told, results = told_alone(set_aside=True), []
    for person in range(5):  # About 20 facts each.
        with empty_memory() as memory:
            for one in told[person::5]:
                memory.add(one.text)
            for one in told[person::5]:
                for kind, question in zip(("reworded", "plain"), one.questions[::-1], strict=False):
                    answer = ((found := memory.ask(question)) and found.answer) or ""
                    results.append((kind, bool(answer) and (one.answer in answer or answer in one.answer)))
                results += [("never told", memory.ask(question) is None) for question in one.unanswered]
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
