"""Scores the generator alone on ordinary requests: no store, router, hints, calculator or adapter."""

from collections.abc import Sequence
from contextlib import closing

import typer

from edge_assistant.inference.generator import Generator
from edge_assistant.inference.sampling import Sampler
from edge_assistant.settings import Settings
from evals.harness import cases, report
from evals.reply_sets import is_right, start_of

_SYSTEM = "You are a helpful assistant."


def last_reply(generator: Generator, turns: Sequence[str]) -> str:
    prompt, reply = [*generator.before_system, *generator.encode(_SYSTEM), *generator.before_first], ""
    for text in turns:
        prompt += [*generator.encode(text), *generator.before_reply]
        written = generator.generate(prompt, Sampler(temperature=Settings().temperature))
        reply = start_of(piece for _, piece in written)
        prompt += [*generator.encode(reply), *generator.before_user]
    return reply


def main(name: str = "cases/everyday", model: str = "quality") -> None:
    """NAME is a path under evals/, without its ending."""
    results = []
    with closing(Generator(model)) as generator:
        for case in cases(name):
            reply = last_reply(generator, case["turns"])
            results.append((case["kind"], is_right(case, reply)))
            print(f"  {'right' if results[-1][1] else 'MISS'} {case['turns']}\n      -> {reply!r}", flush=True)
    report(results, name)


if __name__ == "__main__":
    typer.run(main)
