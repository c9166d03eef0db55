"""`memories`: see and change the facts."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from edge_assistant.cli.common import (
    AsJson,
    Best,
    Query,
    Yes,
    day,
    fact_json,
    fact_line,
    open_memory,
    show,
    show_json,
    show_list,
    tell,
)
from edge_assistant.cli.forget import confirm_and_erase
from edge_assistant.text import checked

if TYPE_CHECKING:
    from edge_assistant import Fact

app = typer.Typer(no_args_is_help=True, help="See, change and forget facts.\n\nExample: edge-assistant memories list")

FactId = Annotated[int, typer.Argument(metavar="ID", help="The number that `memories list` shows.")]
Text = Annotated[str, typer.Argument(help="One short sentence in the first person.")]
NotSecret = Annotated[bool, typer.Option("--not-secret", help="Keep it though it looks like a secret.")]


def _show(facts: Sequence["Fact"], as_json: bool) -> None:
    show_list(
        facts, fact_line, fact_json if as_json else None, "No facts yet. Chat, or use: edge-assistant memories add"
    )


@app.command("list")
def list_facts(context: typer.Context, as_json: AsJson = False) -> None:
    """List the current facts, oldest first.

    Example: edge-assistant memories list --json
    """
    with open_memory(context) as memory:
        _show(memory.facts(), as_json)


@app.command()
def search(context: typer.Context, query: Query, limit: Best = 10, as_json: AsJson = False) -> None:
    """Find facts by meaning and by words, best first.

    Example: edge-assistant memories search pets -k 3
    """
    with open_memory(context, uses_models=True) as memory:
        _show(memory.search_facts(checked(query, "query"), limit), as_json)


@app.command()
def add(
    context: typer.Context,
    text: Text,
    pin: Annotated[bool, typer.Option("--pin", help="Put it in every chat's prompt.")] = False,
    harmless: NotSecret = False,
    as_json: AsJson = False,
) -> None:
    """Keep a fact in your own words. It replaces any that it outdates.

    Example: edge-assistant memories add "I am allergic to penicillin." --pin
    """
    with open_memory(context, creates=True, uses_models=True) as memory:
        fact = memory.add(text, harmless=harmless)
        if pin:
            memory.pin(fact.id)
        _show_one(memory.fact(fact.id), as_json, memory.replaced_by([fact]))


@app.command()
def edit(
    context: typer.Context, fact_id: FactId, text: Text, harmless: NotSecret = False, as_json: AsJson = False
) -> None:
    """Reword a fact. The old wording stays in its history.

    Example: edge-assistant memories edit 3 "My locker is number 47."
    """
    with open_memory(context) as memory:
        _show_one(memory.edit(fact_id, text, harmless=harmless), as_json)


@app.command()
def history(context: typer.Context, fact_id: FactId, as_json: AsJson = False) -> None:
    """Show every version of a fact, and when each held.

    Example: edge-assistant memories history 3
    """
    with open_memory(context) as memory:
        versions = memory.history(fact_id)
    said = {fact.id: day(fact.said_at) for fact in versions}

    def line(fact: "Fact") -> str:
        return (
            f"{fact.id:>4}  {said[fact.id]} to {said[fact.replaced_by] if fact.replaced_by else 'now':<10}  {fact.text}"
        )

    show_list(versions, line, fact_json if as_json else None)


@app.command()
def forget(context: typer.Context, fact_id: FactId, yes: Yes = False) -> None:
    """Erase a fact, its history and the messages that state it. Shows them first.

    Example: edge-assistant memories forget 3
    """
    with open_memory(context, uses_models=True) as memory:
        confirm_and_erase(memory, memory.plan_forget(fact_id), yes=yes)


@app.command()
def drop(context: typer.Context, fact_id: FactId) -> None:
    """Drop a wrong fact, and keep the message that it came from. What it replaced is current again.

    Example: edge-assistant memories drop 3
    """
    with open_memory(context) as memory:
        tell(f"Dropped: {memory.drop(fact_id).text}")


@app.command()
def pin(
    context: typer.Context,
    fact_id: FactId,
    off: Annotated[bool, typer.Option("--off", help="Take the pin away.")] = False,
    as_json: AsJson = False,
) -> None:
    """Put a fact in every chat's prompt.

    Example: edge-assistant memories pin 3
    """
    with open_memory(context) as memory:
        memory.pin(fact_id, not off)
        _show_one(memory.fact(fact_id), as_json)


@app.command()
def restore(context: typer.Context, fact_id: FactId, as_json: AsJson = False) -> None:
    """Make a replaced fact current again, beside the one that replaced it.

    Example: edge-assistant memories restore 2
    """
    with open_memory(context) as memory:
        _show_one(memory.restore(fact_id), as_json)


def _show_one(fact: "Fact", as_json: bool, replaced: Sequence["Fact"] = ()) -> None:
    if as_json:
        show_json(fact_json(fact))
    else:
        show(fact_line(fact))
    for old in replaced:
        tell(f"Replaced {old.id}: {old.text}")
