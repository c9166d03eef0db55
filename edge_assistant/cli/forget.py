"""Previewing an erasure and asking first, for the commands and for "forget that ..." in a chat."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from edge_assistant.cli.common import Yes, open_memory, tell
from edge_assistant.errors import InputError

if TYPE_CHECKING:
    from edge_assistant import Erasure, Memory, Way

Subject = Annotated[list[str], typer.Argument(metavar="WORDS", help="A fact, a name or a topic.")]


def forget(context: typer.Context, words: Subject, yes: Yes = False) -> None:
    """Erase everything about a fact or a topic, after a preview.

    Example: edge-assistant forget "my old address"
    """
    with open_memory(context, uses_models=True) as memory:
        erasure = memory.plan_forget_topic(" ".join(words))
        if not erasure.items:
            raise InputError("I hold nothing like that, so nothing was erased.")
        confirm_and_erase(memory, erasure, yes=yes)


def forget_in_words(memory: "Memory", subject: str, chat_id: int | None = None) -> None:
    """Offers what the request may mean. The request itself is not stored."""
    if not sys.stdin.isatty():
        raise InputError(
            "Nothing was forgotten, because there is no terminal to ask in. Run: edge-assistant forget WORDS, or for "
            "one fact: edge-assistant memories forget ID"
        )
    confirm_and_erase(memory, _chosen(memory.ways_to_forget(subject, chat_id)).plan(), yes=False)


def _chosen(ways: Sequence["Way"]) -> "Way":
    if len(ways) == 1:
        return ways[0]
    tell("\n".join(f"{number:>4}  {way.label}" for number, way in enumerate(ways, 1)))
    while True:
        number: int = typer.prompt("Forget which?", default=1, type=int, err=True)
        if 1 <= number <= len(ways):
            return ways[number - 1]
        tell(f"Give a number from 1 to {len(ways)}.")


def confirm_and_erase(memory: "Memory", erasure: "Erasure", *, yes: bool) -> None:
    memory.require_writable()
    tell("\n".join(erasure.preview()))
    confirmed = erasure if yes else _confirmed(erasure)
    if not confirmed.going:
        raise InputError("Nothing was chosen, so nothing was erased.")
    tell(memory.erase(confirmed))


def _confirmed(erasure: "Erasure") -> "Erasure":
    """The plan as the user leaves it. Each change is shown before it can be confirmed."""
    if not sys.stdin.isatty():
        raise InputError("Nothing was erased, because there is no terminal to ask in. Add --yes.")
    question = "Erase this for good? Type y, n, or numbers to add or spare"
    while True:
        answer = typer.prompt(question, default="n", err=True).strip().lower()
        if answer in ("y", "yes"):
            return erasure
        if answer in ("n", "no"):
            raise typer.Abort
        known = {str(item.number): item.number for item in erasure.items}
        typed = answer.replace(",", " ").split()
        if typed and all(word in known for word in typed):
            erasure = erasure.toggled(*(known[word] for word in typed))
            tell("\n".join(erasure.preview()))
        else:
            tell(f"The items are numbered from 1 to {len(known)}.")
