"""Share of short histories after which the right facts are current."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import typer

from edge_assistant.export.public_data import read_rows
from evals.extraction import empty_memory, report
from evals.patterns import found


def main(cases: Path) -> None:
    results = []
    for case in read_rows(cases):
        with empty_memory() as memory:
            for i, message in enumerate(case["messages"]):
                memory.observe(message, at=(last := datetime(2026, 3, 2, 12, tzinfo=UTC) + timedelta(days=5 * i)))
            facts, everything = memory.facts(), memory.store.facts.where("true")
        right = (
            all(found(pattern, (fact.text for fact in facts)) for pattern in case["current"])
            and not any(found(pattern, (f.text for f in facts if f.said_at < last)) for pattern in case["retired"])
            and len(facts) <= (case["max_current"] or len(facts))
        )
        results.append((case["kind"], right))
        if not right:
            print(f"WRONG {case['messages']} -> {[('old: ' * bool(f.replaced_by)) + f.text for f in everything]}")
    report(results)


if __name__ == "__main__":
    typer.run(main)
