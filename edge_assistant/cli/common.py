"""What the commands share: the data folder, options, and output in which users' text stays text."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from edge_assistant.errors import InputError
from edge_assistant.paths import home_folder
from edge_assistant.text import printable

if TYPE_CHECKING:
    from edge_assistant import Fact, Memory, Message, Progress, Row

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
Model = Annotated[str | None, typer.Option("--model", help="quality, fast, a hub name or a folder.")]
Continue = Annotated[bool, typer.Option("--continue", "-c", help="Carry on the latest chat.")]
Private = Annotated[bool, typer.Option("--private", help="Recall as usual, but write nothing at all.")]
Query = Annotated[str, typer.Argument(help="Words, or a question.")]
Best = Annotated[int, typer.Option("--limit", "-k", min=1, max=1_000_000, help="How many results.")]
Item = TypeVar("Item")


@dataclass(frozen=True)
class Options:
    """Those given before the command's name."""

    home: Path | None = None
    model: str | None = None
    resume: bool = False
    private: bool = False


def options(context: typer.Context) -> Options:
    return context.find_object(Options) or Options()


def show(text: str = "", *, end: str = "\n") -> None:
    """A result, on stdout."""
    print(printable(text), end=end, flush=True)


def tell(text: str) -> None:
    """Progress, a notice or an error, on stderr."""
    print(printable(text), file=sys.stderr, flush=True)


def show_json(value: object) -> None:
    print(json.dumps(value, indent=2), flush=True)


def show_list(
    items: Sequence[Item], line: Callable[[Item], str], to_json: Callable[[Item], object] | None, empty: str = ""
) -> None:
    """A JSON array if `to_json` is given, and otherwise lines."""
    if to_json:
        show_json([to_json(item) for item in items])
    elif items:
        show("\n".join(map(line, items)))
    else:
        tell(empty)


def day(moment: datetime) -> str:
    return moment.date().isoformat()


def fact_line(fact: "Fact") -> str:
    return f"{fact.id:>4}  {day(fact.said_at)}  {fact.text}{' (pinned)' * fact.pinned}"


def record_json(record: object) -> dict[str, Any]:
    return {name: value.isoformat() if isinstance(value, datetime) else value for name, value in vars(record).items()}


def fact_json(fact: "Fact") -> dict[str, Any]:
    dates = [{"phrase": p.phrase, "first": p.first.isoformat(), "last": p.last.isoformat()} for p in fact.dates]
    keys = ("id", "text", "said_at", "message_id", "replaced_by", "pinned")
    return {key: record_json(fact)[key] for key in keys} | {"dates": dates}


def message_json(message: "Message") -> dict[str, Any]:
    keys = ("id", "chat_id", "role", "text", "said_at", "previous")
    return {key: record_json(message)[key] for key in keys} | {"secret": message.secret}


def row_json(row: "Row") -> dict[str, Any]:
    fact_id = row.fact.id if row.fact else None
    origin = {"said_at": row.said_at.isoformat(), "message_id": row.message_id, "file": row.source}
    return {"id": fact_id, "text": row.text, **origin}


def cited(row: "Row") -> str:
    """Its date, and the file of a note."""
    return ", ".join(filter(None, (day(row.said_at), row.source)))


def confirm(question: str, *, yes: bool, refusal: str = "Nothing was changed") -> None:
    """Raises unless the user agrees."""
    if yes:
        return
    if not sys.stdin.isatty():
        raise InputError(f"{refusal}, because there is no terminal to ask in. Add --yes.")
    typer.confirm(question, abort=True, err=True)


@contextmanager
def progress_bar(description: str) -> Iterator["Progress"]:
    """A bar on stderr, which appears only if there is work to report."""
    bar = None

    def report(done: int, total: int) -> None:
        nonlocal bar
        if bar is None:
            from rich.console import Console
            from rich.progress import Progress

            bar = Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
            bar.add_task(description)
            bar.start()
        bar.update(bar.task_ids[0], completed=done, total=total)

    try:
        yield report
    finally:
        if bar:
            bar.stop()


def open_memory(
    context: typer.Context, *, private: bool = False, creates: bool = False, uses_models: bool = False
) -> "Memory":
    """Only a command that `creates` makes a missing folder, and only one that `uses_models` waits for learning."""
    from edge_assistant import Memory

    given = options(context)
    is_missing = not creates and not home_folder(given.home).is_dir()
    if is_missing and given.home:
        tell(f"There is no folder {home_folder(given.home)}.")
    with progress_bar("Catching up") as progress:
        read_only = private or given.private or is_missing
        memory = Memory.open(given.home, read_only=read_only, catch_up=uses_models, progress=progress)
    for warning in memory.warnings():
        tell(warning)
    return memory
