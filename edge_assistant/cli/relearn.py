"""`memories relearn` and `chats secret`: have the stored messages read in another way."""

from typing import Annotated

import typer

from edge_assistant.cli.common import Yes, confirm, open_memory, progress_bar, show, tell


def relearn(context: typer.Context, yes: Yes = False) -> None:
    """Learn every message again with the present models. Shows what would change first.

    What you added, edited, pinned, dropped or forgot stays as it is.

    Example: edge-assistant memories relearn
    """
    with open_memory(context, uses_models=True) as memory:
        with progress_bar("Relearning") as progress:
            plan = memory.plan_relearn(progress)
        if not plan.gone and not plan.new:
            tell("The present models learn the same facts.")
            return
        for sign, facts in (("-", plan.gone), ("+", plan.new)):
            for fact in facts:
                show(f"{sign} {fact.text}")
        confirm(f"Take away {len(plan.gone):,} and add {len(plan.new):,}?", yes=yes)
        memory.relearn(plan)
        tell("Relearned.")


def secret(
    context: typer.Context,
    message_id: Annotated[int, typer.Argument(metavar="MESSAGE", help="The id that `chats show --json` gives it.")],
    words: Annotated[str | None, typer.Argument(help="The value, as typed. Without it, the whole message.")] = None,
    harmless: Annotated[bool, typer.Option("--not", help="It is not a secret: search it and learn from it.")] = False,
) -> None:
    """Say that something in a message is a secret, or is not. A secret stays out of facts, search and recall.

    Example: edge-assistant chats secret 41 "blue heron"
    """
    with open_memory(context, uses_models=True) as memory:
        before = memory.facts()
        show(memory.mark_secret(message_id, words, secret=not harmless).without_secrets)
        kept = {fact.id for fact in memory.facts()}
        for fact in before:
            if fact.id not in kept:
                tell(f"Removed {fact.id}: {fact.text}")
