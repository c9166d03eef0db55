"""The `edge-assistant` command. Each command imports what it needs when it runs, so `--help` is quick."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from edge_assistant.cli import say, setup
from edge_assistant.cli.common import Continue, Model, Options, Private, tell
from edge_assistant.errors import EdgeAssistantError

# A traceback with locals would print the user's words.
app = typer.Typer(pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]})
app.command()(setup.setup)
app.command()(say.say)
app.command()(say.ask)


@app.callback(invoke_without_command=True)
def start(
    context: typer.Context,
    home: Annotated[Path | None, typer.Option(help="The data folder. Default: $EDGE_ASSISTANT_HOME.")] = None,
    model: Model = None,
    resume: Continue = False,
    private: Private = False,
) -> None:
    """An offline chat assistant that remembers you. With no command, it opens the app."""
    context.obj = Options(home, model, resume, private)


def main() -> None:
    try:
        app(prog_name="edge-assistant")
    except (EdgeAssistantError, OSError) as error:
        tell(f"Error: {error}")
        sys.exit(1)
