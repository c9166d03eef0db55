"""What the scored sets share: their cases, throwaway stores, and the outcome of one check."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from shutil import copytree
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from edge_assistant import Memory
from edge_assistant.export.public_data import read_rows
from edge_assistant.memory.specialists import Specialists

Case = dict[str, Any]
MODELS = Specialists()


class Outcome(NamedTuple):
    kind: str
    right: bool
    seen: str  # What went in and what came out, for whoever reads the misses.
    measure: str = ""  # Where a set has several figures.


def cases(name: str) -> list[Case]:
    """`name` is a path under evals/, without its ending."""
    return read_rows(Path(__file__).parent / f"{name}.jsonl")


def day(number: int) -> datetime:
    """The time of a case's nth chat. Chats are days apart."""
    return datetime(2026, 3, 2, 12, tzinfo=UTC) + timedelta(days=5 * number)


@contextmanager
def empty_memory(*, copy_of: Path | None = None) -> Iterator[Memory]:
    with TemporaryDirectory() as home:
        if copy_of:
            copytree(copy_of, home, dirs_exist_ok=True)
        with Memory.open(home) as opened:
            yield Memory(opened.store, opened.settings, MODELS)


@contextmanager
def life(person: Case) -> Iterator[Memory]:
    """A store that has observed a person's history."""
    with empty_memory() as memory:
        for said in person["history"]:
            memory.observe(said["message"], at=datetime.fromisoformat(said["at"]))
        yield memory


def report(results: Iterable[tuple[str, bool]], title: str = "right") -> float:
    """Prints the share that is right, in all and by kind, and returns it."""
    results = list(results)
    totals, right = Counter(kind for kind, _ in results), Counter(kind for kind, passed in results if passed)
    kinds = ", ".join(f"{kind} {right[kind]}/{total}" for kind, total in totals.items() if kind)
    share = right.total() / totals.total()
    print(f"{title}: {right.total()}/{totals.total()} = {share:.1%}" + f" ({kinds})" * bool(kinds), flush=True)
    return share
