"""Previewing an erasure and asking first, for the commands and for "forget that ..." in a chat."""

import sys
from typing import TYPE_CHECKING

import typer

from edge_assistant.cli.common import fact_line, tell
from edge_assistant.errors import InputError

if TYPE_CHECKING:
    from edge_assistant.memory.forgetting import Erasure
    from edge_assistant.api import Memory

_OFFERED = 5


def confirm_and_erase(memory: "Memory", erasure: "Erasure", *, yes: bool) -> None:
    memory.require_writable()
    tell("\n".join(erasure.preview()))
    if not yes:
        if not sys.stdin.isatty():
            raise InputError("Nothing was erased, because there is no terminal to ask in. Add --yes.")
        typer.confirm("Erase this for good?", abort=True, err=True)
    memory.erase(erasure)
    tell("Erased.")


def forget_in_words(memory: "Memory", subject: str) -> None:
    """Offers the facts nearest to `subject`, or without one the latest. The request itself is not stored."""
    if not sys.stdin.isatty():
        raise InputError(
            "Nothing was forgotten, because there is no terminal to ask in. Find the fact with: edge-assistant "
            "memories search WORDS, then run: edge-assistant memories forget ID"
        )
    facts = memory.search_facts(subject, _OFFERED) if subject else memory.facts(last=_OFFERED)[::-1]
    if not facts:
        raise InputError("There are no facts to forget. To erase a chat, run: edge-assistant chats forget ID")
    tell("\n".join(map(fact_line, facts)))
    chosen = typer.prompt("Forget which fact?", default=facts[0].id, type=int, err=True)
    confirm_and_erase(memory, memory.plan_forget(chosen), yes=False)
