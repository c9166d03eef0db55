"""`--plain`: a chat of ordinary lines, for screen readers and pipes. It draws nothing and never moves the cursor."""

import re
import sys
from contextlib import closing
from datetime import datetime

import typer

from edge_assistant.chat.assistant import Assistant
from edge_assistant.chat.chat import Chat
from edge_assistant.chat.greeting import opening_line
from edge_assistant.chat.intent import forget_subject
from edge_assistant.cli.common import show, tell
from edge_assistant.cli.forget import forget_in_words
from edge_assistant.cli.say import turn_lines
from edge_assistant.errors import InputError

_HELP = "Each line is a message. Commands: /new, /forget [WORDS], /help and /quit. Ctrl+C stops a reply."
_COMMAND = re.compile(r"/(\w*)(?:\s+(.*))?")


def plain_chat(assistant: Assistant, *, resume: bool) -> bool:
    """Runs until /quit or the end of input. Returns whether a script's every line was carried out."""
    chat = assistant.resume_chat() if resume else assistant.new_chat()
    interactive, refused = sys.stdin.isatty(), False
    if interactive:
        tell(_HELP)
        if greeting := opening_line(assistant.memory, datetime.now().astimezone()):
            tell(greeting)
    while (line := _next_line(interactive)) is not None:
        try:
            match command.groups("") if (command := _COMMAND.fullmatch(line)) else None:
                case ("quit", _):
                    break
                case ("new", _):
                    chat = assistant.new_chat()
                    tell("New chat.")
                case ("help", _):
                    tell(_HELP)
                case ("forget", subject):
                    forget_in_words(assistant.memory, subject)
                case (_, _):
                    raise InputError(f"There is no such command here. To send it, start with a space. {_HELP}")
                case _ if (asked := forget_subject(line)) is not None:
                    forget_in_words(assistant.memory, asked)
                case _ if line:
                    _reply(chat, line, interactive)
        except typer.Abort:
            tell("Nothing was erased.")
        except InputError as error:
            refused = True
            tell(f"Error: {error}")
    return interactive or not refused


def _next_line(interactive: bool) -> str | None:
    if interactive:
        print("You: ", end="", file=sys.stderr, flush=True)
    line = sys.stdin.readline()
    return line.rstrip() if line else None


def _reply(chat: Chat, text: str, interactive: bool) -> None:
    show("Assistant: " if interactive else "", end="")
    try:
        with closing(chat.send(text)) as reply:
            for piece in reply:
                show(piece, end="")
    except KeyboardInterrupt:
        if not interactive:
            raise
    show()
    for line in turn_lines(chat.last) if chat.last else []:
        tell(line)
