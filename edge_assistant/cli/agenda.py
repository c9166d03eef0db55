"""`agenda`: what is coming up."""

from typing import TYPE_CHECKING, Annotated

import typer

from edge_assistant.cli.common import AsJson, open_memory, row_json, show_list

if TYPE_CHECKING:
    from edge_assistant import Due


def agenda(
    context: typer.Context,
    days: Annotated[int, typer.Option(help="How many days after today to look.")] = 14,
    as_json: AsJson = False,
) -> None:
    """Print the plans, birthdays and weekly events that are coming up.

    Example: edge-assistant agenda --days 30
    """
    with open_memory(context, uses_models=True) as memory:
        items = memory.agenda(days)
    show_list(items, lambda due: due.line, _json if as_json else None, "Nothing is coming up that I know of.")


def _json(due: "Due") -> dict[str, object]:
    return {"date": due.date.isoformat()} | row_json(due.row) | {"text": due.text}
