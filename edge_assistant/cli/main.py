"""The `edge-assistant` command. Each command imports what it needs when it runs, so `--help` is quick."""

import sys
import threading
import traceback
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from edge_assistant.cli import (
    agenda,
    ask,
    bench,
    chats,
    doctor,
    forget,
    memories,
    models,
    relearn,
    say,
    serve,
    setup,
    transfer,
)
from edge_assistant.cli.common import Continue, Model, Options, Private, open_memory, show, tell
from edge_assistant.errors import EdgeAssistantError, InputError


class _Commands(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Moves `--home` to the front, so that it may also follow any command's name."""
        home, rest, words = [], [], iter(args)
        for word in words:
            if word == "--":
                rest += [word, *words]
            elif word == "--home":
                home.append(f"--home={next(words, '')}")
            else:
                (home if word.startswith("--home=") else rest).append(word)
        if "--home=" in home:  # An unset shell variable must not fall back to another folder.
            ctx.fail("--home needs a folder.")
        return super().parse_args(ctx, [*home, *rest])


# Plain help needs no rich, which is slow to import, and reads well aloud.
app = typer.Typer(
    cls=_Commands,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
app.command()(setup.setup)
app.command()(say.say)
app.command()(say.note)
app.command()(ask.ask)
app.command()(agenda.agenda)
app.command()(forget.forget)
app.command()(serve.mcp)
app.command()(serve.serve)
app.command()(bench.bench)
app.command()(doctor.doctor)
memories.app.command()(relearn.relearn)
chats.app.command()(relearn.secret)
app.add_typer(memories.app, name="memories")
app.add_typer(chats.app, name="chats")
app.add_typer(models.app, name="models")
app.command()(transfer.export)
app.command("import")(transfer.import_)
app.add_typer(transfer.imports, name="imports")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        show(f"edge-assistant {version('edge-assistant')}")
        raise typer.Exit


@app.callback(invoke_without_command=True)
def start(
    context: typer.Context,
    home: Annotated[Path | None, typer.Option(help="The data folder. Default: $EDGE_ASSISTANT_HOME.")] = None,
    model: Model = None,
    resume: Continue = False,
    private: Private = False,
    plain: Annotated[bool, typer.Option("--plain", help="Chat line by line, for screen readers and pipes.")] = False,
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """An offline chat assistant that remembers you. With no command, it opens the app.

    Example: edge-assistant --continue
    """
    context.obj = given = Options(home, model, resume, private)
    if context.invoked_subcommand:
        return
    model = setup.chosen_model(given)
    setup.first_run(model)
    if plain:
        from edge_assistant import Assistant
        from edge_assistant.cli.plain import plain_chat

        with open_memory(context, creates=True, uses_models=True) as memory:
            raise typer.Exit(0 if plain_chat(Assistant(memory, model), resume=resume) else 1)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise InputError('The app needs a terminal. Run: edge-assistant say "Hello", or: edge-assistant --plain')
    from edge_assistant.tui.app import run_app

    run_app(home, model, resume=resume, private=private)


def _report_crash(error: BaseException | None) -> None:
    """Where it happened, without the exception's message, which may quote the user."""
    frames = "".join(traceback.format_tb(error.__traceback__ if error else None))
    tell(f"{frames}Unexpected {type(error).__name__}. Saved messages are safe. To check, run: edge-assistant doctor")


def main() -> None:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(errors="replace")
    threading.excepthook = lambda failure: _report_crash(failure.exc_value)
    try:
        app(prog_name="edge-assistant")
    except (EdgeAssistantError, OSError) as error:
        tell(f"Error: {error}")
        sys.exit(1)
    except Exception as error:
        _report_crash(error)
        sys.exit(1)
