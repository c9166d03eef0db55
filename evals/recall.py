"""Share of right replies to questions about a history, each asked alone in a fresh chat."""

import re
from datetime import datetime
from itertools import islice
from pathlib import Path

import typer

from edge_assistant.chat.assistant import Assistant
from edge_assistant.export.public_data import read_rows
from evals.extraction import empty_memory, report
from evals.patterns import matches

_ADMITS = re.compile(r"(haven't|have not|never|didn't) (told|tell|mention|share)|(don't|do not) (know|have)", re.I)


def main(cases: Path, model: str = "quality", pieces: int = 150) -> None:
    """Only the first `pieces` of a reply are read."""
    results = []
    for person in read_rows(cases):
        with empty_memory() as memory, Assistant(memory, model) as assistant:
            for said in person["history"]:
                memory.observe(said["message"], at=datetime.fromisoformat(said["at"]))
            for question in person["questions"]:
                chat = assistant.new_chat(private=True)
                reply = "".join(
                    islice(chat.send(question["message"], datetime.fromisoformat(person["asked_at"])), pieces)
                )
                right = (
                    bool(_ADMITS.search(reply)) if question["kind"] == "unknown" else matches(question["expect"], reply)
                )
                results.append(
                    (question["kind"], right and not any(matches(never, reply) for never in question["never"]))
                )
                if not results[-1][1] and chat.last:
                    print(f"WRONG {question['message']!r} {[m.text for m in chat.last.recalled]} -> {reply[:200]!r}")
    report(results)


if __name__ == "__main__":
    typer.run(main)
