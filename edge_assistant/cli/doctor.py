"""`doctor`: health and repair."""

import sys
from typing import TYPE_CHECKING

import typer

from edge_assistant.cli.common import AsJson, Yes, options, progress_bar, record_json, show_list
from edge_assistant.errors import InputError
from edge_assistant.paths import home_folder

if TYPE_CHECKING:
    from edge_assistant import Finding


def doctor(context: typer.Context, as_json: AsJson = False, yes: Yes = False) -> None:
    """Check the data and the models, and repair what can be. It asks before it salvages a damaged database.

    Example: edge-assistant doctor
    """
    from edge_assistant import examine

    def line(finding: "Finding") -> str:
        return f"{finding.status:<9}{finding.name}: {finding.detail}"

    def agree(question: str) -> bool:
        return yes or (sys.stdin.isatty() and typer.confirm(question, err=True))

    given = options(context)
    if given.private:
        raise InputError("doctor makes repairs, so it cannot run with --private.")
    with progress_bar("Repairing") as progress:
        findings = examine(home_folder(given.home), given.model, progress, agree)
    show_list(findings, line, record_json if as_json else None)
    if any(finding.status == "failed" for finding in findings):
        raise typer.Exit(1)
