"""`--plain`: a chat of ordinary lines, for screen readers and pipes. It draws nothing and never moves the cursor."""

import sys

import typer

from edge_assistant import COMMANDS, Assistant, InputError, Request, Session, parse
from edge_assistant.cli.common import tell
from edge_assistant.cli.events import show_events

_OFFERED = [command.usage for command in COMMANDS.values() if not command.on_screen]
_HELP = f"Each line is a message. Commands: {', '.join(_OFFERED)}, /help and /quit. Ctrl+C stops a reply."


def plain_chat(assistant: Assistant, *, resume: bool) -> bool:
    """Runs until /quit or the end of input. Returns whether a script's every line was carried out."""
    session, interactive, refusals = Session(assistant, resume=resume), sys.stdin.isatty(), 0
    if interactive:
        tell(_HELP)
        if greeting := assistant.memory.greeting():
            tell(greeting)
    try:
        while (line := _next_line(session, interactive)) is not None:
            try:
                request = parse(line)
                if request.name == "quit":
                    break
                _carry_out(session, request, interactive)
            except typer.Abort:
                tell("Nothing was erased. To send such a line as a message, start it with a space.")
            except InputError as error:
                refusals += 1
                tell(f"Error: {error}")
    finally:
        session.assistant.unload()
    return interactive or not refusals


def _next_line(session: Session, interactive: bool) -> str | None:
    """The next line that is not empty, or None at the end."""
    while True:
        if interactive:
            session.chat.draft("")
            print("You: ", end="", file=sys.stderr, flush=True)
        line = sys.stdin.readline()
        if line.strip() or not line:
            return line.rstrip() or None


def _carry_out(session: Session, request: Request, interactive: bool) -> None:
    if request.name == "help":
        tell(_HELP)
        return
    try:
        show_events(session.run(request), session.memory, session.chat.id, prefix="Assistant: " if interactive else "")
    except KeyboardInterrupt:
        if not interactive:
            raise
    if request.name in ("new", "private"):
        tell("New private chat." if session.chat.private else "New chat.")
