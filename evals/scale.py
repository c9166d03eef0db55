"""How opening, searching and saving change with the size of the store.

The messages are over 100,000 different public texts: MSC turns with their facts, Synthetic-Persona-Chat turns, CLINC150
requests, Dolly's requests and lines of its replies, and SQuAD questions. Those past `--encoded` get perturbed copies of
the first ones' vectors, which fills a store sooner, but leaves only its times worth reading.
Queries and observed messages come from LongMemEval, which is not in the store.
"""

import os
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle
from pathlib import Path
from random import Random
from shutil import copytree
from statistics import mean
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Annotated

import numpy as np
import typer

from edge_assistant import Memory
from edge_assistant.bench.components import timed
from edge_assistant.bench.filling import fill
from edge_assistant.bench.run import percentiles_ms
from edge_assistant.bench.synthetic import Said
from edge_assistant.export.public_data import PublicData
from edge_assistant.text import moment

_CHUNK = 20_000


def real_messages(data: PublicData) -> list[Said]:
    said = [Said(turn["text"], turn.get("persona_text") or None) for session in data.msc() for turn in session]
    articles = data.json("squad2/dev-v2.0-half.json")["data"]
    without_facts = [
        *data.persona_turns(),
        *(text for text, _ in data.commands()),
        *(line for row in data.dolly() for line in (row["instruction"], *row["response"].splitlines())),
        *(asked["question"] for article in articles for part in article["paragraphs"] for asked in part["qas"]),
    ]
    said = [*(Said(text[:500]) for text in without_facts if text.strip()), *said]
    different = list({one.message: one for one in said}.values())
    Random(0).shuffle(different)
    return different


def filled_store(work: Path, data: PublicData, size: int, encoded: int) -> Path:
    home = work / f"{size}-{min(size, encoded)}"
    if not home.exists():
        work.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=work) as folder:
            with Memory.open(unfinished := Path(folder, "home")) as memory:
                fill(memory, cycle(real_messages(data)), size, encoded=encoded)
            unfinished.rename(home)
    return home


def share_of_exact(memory: Memory, queries: Sequence[str]) -> float:
    """The share of HNSW's ten that score as well as the exact tenth, so that a tie counts as found."""
    passages = memory.store.passages
    vectors = np.stack([memory.models.encoder.question(query) for query in queries])
    best = np.full((len(queries), 10), -np.inf)
    for start in range(1, passages.stamp() + 1, _CHUNK):
        stored = np.stack([entry.vector for entry in passages.fetch(range(start, start + _CHUNK))])
        best = np.partition(np.hstack([best, vectors @ stored.T]), -10)[:, -10:]
    return mean(
        sum(bool(entry.vector @ vector >= tenth - 1e-6) for entry in passages.fetch(passages.index.nearest(vector, 10)))
        / 10
        for vector, tenth in zip(vectors, best.min(1), strict=True)
    )


def report(title: str, call: Callable[[str], object], texts: Sequence[str]) -> None:
    first, *rest = [timed(call, text) for text in texts]
    p50, p95 = percentiles_ms(rest)
    print(
        f"  {title}: p50 {p50:,.1f} ms, p95 {p95:,.1f} ms (n={len(rest)}); the first {1000 * first:,.0f} ms", flush=True
    )


def recall(memory: Memory, text: str) -> None:
    memory.recaller.gather(memory.recaller.route(text, moment()))


def measure(home: Path, queries: Sequence[str], messages: Sequence[str]) -> None:
    started = perf_counter()
    with Memory.open(home) as memory:
        print(f"  open: {1000 * (perf_counter() - started):,.1f} ms")
        for name in ("router", "encoder", "ranker", "reader", "summarizer"):
            getattr(memory.models, name)
        for name, entries in (("messages", memory.store.passages), ("facts", memory.store.fact_entries)):
            print(f"  loading the index of {name}, at first use: {1000 * timed(entries.index.sync):,.0f} ms")
        report("candidate search, with encoding", partial(memory.search_messages, rerank=False), queries)
        report("reranked search", memory.search_messages, queries)
        report("a turn's recall", partial(recall, memory), queries)
        print(f"  HNSW's share of the exact top 10: {share_of_exact(memory, queries):.1%}")
        report("observe", partial(memory.observe, chat="observed"), messages)
        started = perf_counter()
    print(f"  close, with saving the indexes: {1000 * (perf_counter() - started):,.0f} ms")


def main(
    data: Path,
    work: Path,
    size: Annotated[list[int] | None, typer.Option(min=10, help="Messages. Default: 1000 and 100000.")] = None,
    encoded: Annotated[int, typer.Option(min=10, help="How many messages get the encoder's own vectors.")] = 100_000,
    samples: Annotated[int, typer.Option(min=1, max=250)] = 100,
) -> None:
    """The stores are kept in WORK for the next run, which needs room for a second copy of the largest."""
    public, random = PublicData(data), Random(0)
    queries = random.sample([row["question"] for row in public.json("longmemeval/oracle_half.json")], samples + 1)
    messages = random.sample([text for _, text in public.longmemeval().values() if text.strip()], samples + 1)
    for count in size or [1000, 100_000]:
        home = filled_store(work, public, count, encoded)
        megabytes = sum(path.stat().st_size for path in home.iterdir()) / 1e6
        print(
            f"{count:,} messages, {max(0, count - encoded):,} with perturbed vectors, {megabytes:,.0f} MB", flush=True
        )
        with TemporaryDirectory(dir=work) as copy:  # What is observed must not be there in the next run.
            copytree(home, copy, dirs_exist_ok=True)
            os.sync()  # Otherwise the first commit would wait for the whole copy to reach the disk.
            measure(Path(copy), queries, messages)


if __name__ == "__main__":
    typer.run(main)
