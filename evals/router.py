"""The router on messages that were written apart from its training data, and on the secrets and marks set aside."""

from collections.abc import Iterator
from pathlib import Path

import typer

from edge_assistant.export.marked import plain, spans
from edge_assistant.export.router import corpus
from edge_assistant.inference.router import FLAGS, TRAITS, Router
from edge_assistant.text import content_words
from evals.harness import Outcome, report


def _routes(router: Router) -> Iterator[Outcome]:
    for one in corpus.written_apart():
        text = plain(one.text)
        route = router.route(text, one.previous)
        seen = f"{one.previous!r} {text!r}"
        yield Outcome(one.ask, route.ask == one.ask, f"{seen} -> {route.ask} {route.asks[route.ask]:.2f}", "asks")
        if one.ask == "none":
            yield Outcome("", route.ask == "none", "", "general requests left to the generator")
        if one.ask != "forget":
            yield Outcome("", route.ask != "forget", "", "not taken for a request to forget")
        for flag in FLAGS:
            measure = "flags found" if one.flags[flag] else "flags rightly absent"
            yield Outcome(flag, (route.flags[flag] > 0.5) == one.flags[flag], seen, measure)
        if wanted := [content_words(text[start:end]) for start, end in spans(one.text)]:
            found = [content_words(subject) for subject in route.subjects]
            right = len(found) == len(wanted) and all(
                2 * len(a & b) >= len(a | b) for a, b in zip(found, wanted, strict=True)
            )
            yield Outcome(one.ask, right, f"{one.text!r} -> {route.subjects}", "subjects with half their words shared")


def _secrets(router: Router) -> Iterator[Outcome]:
    for one in corpus.secrets(set_aside=True):
        text = plain(one.text)
        found, wanted = router.secrets(text, one.previous), spans(one.text)
        seen = f"{one.previous!r} {one.text!r} -> {[text[start:end] for start, end in found]}"
        covered = all(any(first <= start and end <= last for first, last in found) for start, end in wanted)
        yield Outcome("wholly hidden" if wanted else "harmless", covered if wanted else not found, seen, "secrets")


def _marks(router: Router) -> Iterator[Outcome]:
    examples = corpus.marks(set_aside=True)
    for one, marks in zip(examples, router.marks([plain(one.text) for one in examples]), strict=True):
        about = "".join(plain(one.text)[start:end] for start, end in spans(one.text))
        for name, wanted in {"kind": one.kind, "topic": one.topic, "about": about, **one.traits}.items():
            kind = f"not {name}" if name in TRAITS and not wanted else name
            yield Outcome(kind, getattr(marks, name) == wanted, f"{one.text!r} -> {getattr(marks, name)}", "marks")


def main(folder: Path | None = None, misses: bool = False, threads: int = 0) -> None:
    router = Router(folder, threads=threads)
    outcomes = [*_routes(router), *_secrets(router), *_marks(router)]
    for one in outcomes if misses else ():
        if one.seen and not one.right:
            print(f"WRONG {one.measure}, {one.kind}: {one.seen}")
    for measure in dict.fromkeys(one.measure for one in outcomes):
        report(((one.kind, one.right) for one in outcomes if one.measure == measure), measure)


if __name__ == "__main__":
    typer.run(main)
