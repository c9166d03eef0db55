"""Scores `ask` on lives that lie among 10,000 other messages.

Four in five of the others are requests from CLINC150 and Dolly. The rest are near misses: personal facts from MSC, each
told as what an acquaintance said. All have the encoder's real vectors, but the summarizer has not read them.
"""

from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import typer

from edge_assistant import Memory
from edge_assistant.bench.filling import save
from edge_assistant.export.public_data import PublicData
from evals.harness import MODELS, cases, empty_memory, report
from evals.memory_sets import asked_alone

_TELLERS = ("A colleague", "A man on the bus", "An old classmate", "Someone online", "A customer")
_START, _SPAN = datetime(2024, 1, 1, tzinfo=UTC), timedelta(days=1030)
_BATCH, _CHAT = 200, 4


def _others(data: PublicData, size: int) -> list[str]:
    rng = Random(0)
    requests = [text for text, _ in data.commands()] + [row["instruction"][:200] for row in data.dolly()]
    facts = sorted({turn["persona_text"] for session in data.msc() for turn in session if turn.get("persona_text")})
    told = [f'{who} told me: "{fact}"' for who, fact in zip(cycle(_TELLERS), rng.sample(facts, size // 5))]
    texts = [*told, *rng.sample(requests, size - len(told))]
    rng.shuffle(texts)
    return texts


def _crowd(work: Path, data: PublicData, size: int) -> Path:
    home = work / f"crowd-{size}"
    if not home.exists():
        work.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=work) as folder:
            with Memory.open(unfinished := Path(folder, "home")) as memory:
                numbered = enumerate(_others(data, size))
                while batch := list(islice(numbered, _BATCH)):
                    vectors = MODELS.encoder.passages([text for _, text in batch])
                    with memory.store.db.transaction():
                        for (number, text), vector in zip(batch, vectors, strict=True):
                            save(memory, str(number // _CHAT), text, _START + _SPAN * number / size, vector[None], None)
            unfinished.rename(home)
    return home


def main(data: Path, work: Path, name: str = "cases/lives", size: int = 10_000) -> None:
    """WORK keeps the other messages' store."""
    results = []
    for person in cases(name):
        with empty_memory(copy_of=_crowd(work, PublicData(data), size)) as memory:
            for said in person["history"]:
                memory.observe(said["message"], at=datetime.fromisoformat(said["at"]))
            for outcome in asked_alone(memory, person):
                if outcome.measure == "ask":
                    results.append((outcome.kind, outcome.right))
                if not outcome.right:
                    print(f"  MISS {outcome.measure} {outcome.kind}: {outcome.seen}", flush=True)
    report(results)


if __name__ == "__main__":
    typer.run(main)
