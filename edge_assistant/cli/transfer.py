"""`export`, `import` and `imports`: the user's data, out and in."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edge_assistant.cli.common import (
    AsJson,
    Yes,
    confirm,
    day,
    open_memory,
    progress_bar,
    record_json,
    show,
    show_list,
    tell,
)

if TYPE_CHECKING:
    from edge_assistant import Import

imports = typer.Typer(
    help="List, resume and undo imports.\n\nExample: edge-assistant imports list", no_args_is_help=True
)


def export(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help=".jsonl for a full backup; .md or .csv for the current facts.")],
    encrypt: Annotated[bool, typer.Option("--encrypt", help="Encrypt with age and a passphrase.")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")] = False,
    yes: Yes = False,
) -> None:
    """Write a backup, or a readable list of facts. Chats may go on meanwhile.

    Example: edge-assistant export backup.jsonl
    """
    from edge_assistant import LossError, check_target, export_file

    check_target(file.expanduser(), overwrite=overwrite)
    passphrase = _passphrase(twice=True) if encrypt else None
    with open_memory(context) as memory:

        def write(*, accept_loss: bool) -> None:
            with progress_bar("Exporting") as progress:
                exported = export_file(
                    memory, file, overwrite=overwrite, accept_loss=accept_loss, passphrase=passphrase, progress=progress
                )
            show(exported.describe())

        try:
            write(accept_loss=False)
        except LossError as loss:
            tell(str(loss))
            confirm("Replace it all the same?", yes=yes, refusal="It was not replaced")
            write(accept_loss=True)


def import_(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A backup, another assistant's export, notes, or a list of facts.")],
) -> None:
    """Restore a backup, or learn from another assistant's export. What is here stays.

    Example: edge-assistant import chatgpt-export.zip
    """
    from edge_assistant import import_file, is_encrypted

    passphrase = _passphrase(twice=False) if is_encrypted(file) else None
    with open_memory(context, creates=True) as memory, _resumable(), progress_bar("Importing") as progress:
        report = import_file(memory, file, passphrase=passphrase, progress=progress)
    show(report.describe())


def _passphrase(*, twice: bool) -> str:
    """Never an argument, which the shell's history and other users could read."""
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    return str(typer.prompt("Passphrase", hide_input=True, confirmation_prompt=twice, err=True))


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        tell("Stopped. What was imported is kept. Run the same command to carry on.")
        raise


@imports.command("list")
def list_(context: typer.Context, as_json: AsJson = False) -> None:
    """List imports, oldest first.

    Example: edge-assistant imports list
    """
    from edge_assistant import list_imports

    def line(one: "Import") -> str:
        return f"{one.id:>4}  {day(one.imported_at)}  {one.describe()}"

    with open_memory(context) as memory:
        show_list(list_imports(memory), line, record_json if as_json else None, "Nothing has been imported.")


@imports.command()
def resume(context: typer.Context) -> None:
    """Finish learning from what stopped imports had saved, without their files.

    Example: edge-assistant imports resume
    """
    from edge_assistant import finish_imports, list_imports

    with open_memory(context) as memory, _resumable(), progress_bar("Learning") as progress:
        if list_imports(memory):
            finish_imports(memory, progress)
    show("Everything that was saved has been learned.")


@imports.command()
def undo(context: typer.Context, import_id: Annotated[int, typer.Argument(metavar="ID")], yes: Yes = False) -> None:
    """Erase all that an import brought. Facts that it replaced become current again.

    Example: edge-assistant imports undo 1
    """
    from edge_assistant import get_import, undo_import

    with open_memory(context) as memory:
        memory.require_writable()
        confirm(f"Erase {get_import(memory, import_id).describe()}?", yes=yes, refusal="Nothing was erased")
        show(f"Erased {undo_import(memory, import_id).describe()}.")
