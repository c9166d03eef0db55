"""Reads our model-labelled conversations. data/POLICY.md gives their format."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parent / "data/conversations"


@dataclass(frozen=True)
class Turn:
    """One message of the user's, with what came before it."""

    kind: str
    earlier: tuple[str, ...]  # The user's earlier messages, oldest first.
    previous: str | None  # The assistant's reply just before, if any.
    message: str
    facts: list[str]
    retired: list[str]  # Earlier facts that the message makes untrue or withdraws.


def conversations(folder: Path = FOLDER) -> Iterator[list[Turn]]:
    for path in sorted(folder.glob("*.txt")):
        for block in path.read_text("utf-8").strip().split("\n\n"):
            yield list(_turns(block.strip().splitlines()))


def _turns(lines: list[str]) -> Iterator[Turn]:
    kind = lines[0].removeprefix("# ")
    earlier: tuple[str, ...] = ()
    previous = None
    for line in lines[1:]:
        text = line[2:].replace("⏎", "\n")
        if line.startswith("A "):
            previous = text
            continue
        message, facts, retired, *_ = [*text.split("¦"), "", ""]
        yield Turn(kind, earlier, previous, message, _listed(facts), _listed(retired))
        earlier, previous = (*earlier, message), None


def _listed(facts: str) -> list[str]:
    return [fact.strip() for fact in facts.split(" // ") if fact.strip()]
