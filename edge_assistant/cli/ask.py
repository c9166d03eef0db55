"""`ask`: an answer from memory, without the generator."""

from typing import Annotated

import typer

from edge_assistant.cli.common import AsJson, cited, open_memory, row_json, show, show_json


def ask(
    context: typer.Context,
    question: Annotated[str, typer.Argument(help="A question about you.")],
    as_json: AsJson = False,
) -> None:
    """Print a remembered answer and its sources. The generator is not used, and the question is not stored.

    Example: edge-assistant ask "What is my greyhound called?"
    """
    with open_memory(context, uses_models=True) as memory:
        found = memory.ask(question)
    if as_json:
        sources = list(map(row_json, found.sources)) if found else []
        show_json({"answer": found and found.answer, "source": sources[0] if sources else None, "sources": sources})
    elif found:
        show("\n".join([found.answer, *(f"  {cited(row)}: {row.text}" for row in found.sources)]))
    else:
        show("You haven't told me that.")
