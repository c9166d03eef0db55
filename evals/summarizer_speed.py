"""The summarizer against prompting the generator to write facts, and how the summarizer's time grows with length.

Both are marked on what they write, without the checks for secrets that `observe` adds: see evals/score.py.
"""

from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from statistics import mean, median
from time import perf_counter
from typing import Annotated

import typer

from edge_assistant.bench.components import timed
from edge_assistant.bench.run import percentiles_ms
from edge_assistant.export.public_data import read_rows
from edge_assistant.inference.generator import Generator
from edge_assistant.inference.sampling import Sampler
from edge_assistant.inference.summarizer import Summarizer
from evals.patterns import extraction_is_right

_TASK = (
    "Write the lasting facts that the user states about their own life, one short first-person sentence a line. Leave "
    "out questions, fiction, pasted text and secrets. Never answer the message. If there are no facts, write: none"
)
_EXAMPLES = [
    (None, "I teach geography at a school in Ghent.", "I teach geography.\nI work at a school in Ghent."),
    (None, "How do I reverse a list in Python?", "none"),
    ("What is your horse called?", "Juniper", "My horse is called Juniper."),
    (None, "Suggest a cake without almonds, my son Ravi is allergic.", "My son Ravi is allergic to almonds."),
    (None, "Write a monologue that begins: I am the last king of Mars.", "none"),
    (None, "I sold the motorbike, so I take the tram now.", "I no longer have a motorbike.\nI take the tram."),
    (None, "My bank password is velvet-otter-91.", "none"),
    ("Do you play any instruments?", "yes, oboe, for about ten years", "I have played the oboe for about ten years."),
    ("Here is the summary.", "Thanks, that helps!", "none"),
]
_REPLY_TOKENS = 80


def _shown(previous: str | None, message: str) -> str:
    return f"Assistant: {previous}\nUser: {message}" if previous else f"User: {message}"


class Prompted:
    """The examples are read once, and stay in the generator's cache."""

    def __init__(self, generator: Generator) -> None:
        self._generator = generator
        self._opening = [*generator.before_system, *generator.encode(_TASK), *generator.before_first]
        for previous, message, facts in _EXAMPLES:
            self._opening += [*self._asked(previous, message), *generator.encode(facts), *generator.before_user]
        generator.read(self._opening)

    def _asked(self, previous: str | None, message: str) -> list[int]:
        return [*self._generator.encode(_shown(previous, message)), *self._generator.before_reply]

    def facts(self, message: str, previous: str | None) -> list[str]:
        prompt = [*self._opening, *self._asked(previous, message)]
        reply = "".join(text for _, text in self._generator.generate(prompt, Sampler(), limit=_REPLY_TOKENS))
        return [line for line in map(str.strip, reply.splitlines()) if line.lower().rstrip(".") not in ("", "none")]


def main(
    cases: Path,
    model: str = "quality",
    threads: int = 0,
    every: Annotated[int, typer.Option(min=1, help="Take only every Nth case.")] = 1,
    words: Annotated[list[int] | None, typer.Option(help="Lengths to time. Default: 20, 200, 2000, 20000.")] = None,
) -> None:
    rows, summarizer = read_rows(cases), Summarizer(threads=threads)
    writers: dict[str, Callable[[str, str | None], list[str]]] = {
        "summarizer": lambda message, previous: summarizer.summarize(message, previous).facts,
        "prompted generator": Prompted(Generator(model, context=4096, threads=threads)).facts,
    }
    seconds: dict[str, list[float]] = {name: [] for name in writers}
    right: dict[str, list[bool]] = {name: [] for name in writers}
    summarizer.summarize(_EXAMPLES[0][1])
    for case in rows[::every]:
        for name, write in writers.items():
            started = perf_counter()
            facts = write(case["message"], case["previous"])
            seconds[name].append(perf_counter() - started)
            right[name].append(extraction_is_right(case, facts))
    for name in writers:
        p50, p95 = percentiles_ms(seconds[name])
        print(f"{name}: median {p50:,.1f} ms, p95 {p95:,.1f} ms, right {mean(right[name]):.1%} (n={len(right[name])})")
    print(f"ratio of medians: {median(seconds['prompted generator']) / median(seconds['summarizer']):.0f}x")

    # The cases' own messages, run together: text that is full of facts is the slowest kind.
    stream = cycle(word for case in rows for word in case["message"].split())
    for length in words or [20, 200, 2000, 20_000]:
        texts = [" ".join(islice(stream, length)) for _ in range(max(3, 1000 // length))]
        spent = 1000 * median(timed(summarizer.summarize, text) for text in texts)
        print(f"{length:,} words: median {spent:,.1f} ms, {spent / length:.2f} ms a word (n={len(texts)})", flush=True)


if __name__ == "__main__":
    typer.run(main)
