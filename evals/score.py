"""Prints every score and each miss, and fails if a score is under its floor in floors.toml."""

import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from edge_assistant import Assistant
from evals import memory_sets
from evals.harness import Outcome, empty_memory, report
from evals.reply_sets import Replies

_WITHOUT_GENERATOR: dict[str, tuple[Callable[[str], Iterator[Outcome]], str]] = {
    "extraction": (memory_sets.extraction, "cases/extraction"),
    "extraction_validation": (memory_sets.extraction, "data/extraction"),
    "updates": (memory_sets.updates, "cases/updates"),
    "stories": (memory_sets.stories, "cases/stories"),
    "secrets": (memory_sets.secrets, "cases/secrets"),
    "forgetting": (memory_sets.forgetting, "cases/forgetting"),
    "preferences_validation": (memory_sets.preferences, "data/preferences_validation"),
    "preferences_apart": (memory_sets.preferences, "data/preferences_apart"),
    "retrieval": (memory_sets.retrieval, "cases/recall"),
    "retrieval_lives": (memory_sets.retrieval, "cases/lives"),
}
_WITH_GENERATOR: dict[str, tuple[Callable[[Replies, str], Iterator[Outcome]], str]] = {
    "everyday": (Replies.beside_a_life, "cases/everyday"),
    "care": (Replies.beside_a_life, "cases/care"),
    "lives": (Replies.of_people, "cases/lives"),
    "recall": (Replies.of_people, "cases/recall"),
    "recall_validation": (Replies.of_people, "data/recall"),
    "everyday_validation": (Replies.beside_a_life, "data/everyday_validation"),
    "care_validation": (Replies.beside_a_life, "data/care_validation"),
    "lives_validation": (Replies.of_people, "data/lives_validation"),
    "everyday_apart": (Replies.beside_a_life, "data/everyday_apart"),
    "care_apart": (Replies.beside_a_life, "data/care_apart"),
    "lives_apart": (Replies.of_people, "data/lives_apart"),
}
_SETS = [*_WITHOUT_GENERATOR, *_WITH_GENERATOR]


def _outcomes(name: str, model: str, kinds: tuple[str, ...]) -> Iterator[Outcome]:
    if name in _WITHOUT_GENERATOR:
        run, file = _WITHOUT_GENERATOR[name]
        yield from run(file)
        return
    ask, file = _WITH_GENERATOR[name]
    with empty_memory() as memory, Assistant(memory, model) as assistant:
        yield from ask(Replies(assistant, kinds), file)


def _scores(name: str, outcomes: Iterator[Outcome], *, show_all: bool) -> dict[str, float]:
    results = defaultdict(list)
    for outcome in outcomes:
        title = f"{name}.{outcome.measure}" if outcome.measure else name
        results[title].append((outcome.kind, outcome.right))
        if show_all or not outcome.right:
            print(f"  {'right' if outcome.right else 'MISS'} {title} {outcome.kind}: {outcome.seen}", flush=True)
    return {title: report(checks, title) for title, checks in results.items()}


def main(
    names: Annotated[list[str] | None, typer.Argument(help=f"Default: all of {', '.join(_SETS)}.")] = None,
    generator: Annotated[bool, typer.Option(help="Include the sets that need the generator.")] = True,
    model: str = "quality",
    kind: Annotated[list[str] | None, typer.Option(help="Of the sets with replies, only cases of this kind.")] = None,
    show_all: Annotated[bool, typer.Option("--all", help="Print the right cases too.")] = False,
) -> None:
    if unknown := set(names or []) - set(_SETS):
        raise typer.BadParameter(f"There is no set {min(unknown)}.")
    scores: dict[str, float] = {}
    for name in names or (_SETS if generator else _WITHOUT_GENERATOR):
        scores |= _scores(name, _outcomes(name, model, tuple(kind or ())), show_all=show_all)
    floors = tomllib.loads((Path(__file__).parent / "floors.toml").read_text("utf-8"))
    fallen = [title for title, score in scores.items() if score < floors.get(title, 0)]
    for title in fallen:
        print(f"{title} is {scores[title]:.1%}, under its floor of {floors[title]:.1%}.")
    raise typer.Exit(bool(fallen))


if __name__ == "__main__":
    typer.run(main)
