"""The slash commands, and how typed input becomes a request."""

import re
from difflib import get_close_matches
from typing import NamedTuple

from edge_assistant.errors import InputError
from edge_assistant.text import checked


class Command(NamedTuple):
    name: str
    argument: str  # In brackets if it is optional.
    summary: str
    key: str = ""
    on_screen: bool = False  # A front end carries it out in its own way. `Session` carries out the others.

    @property
    def usage(self) -> str:
        return f"/{self.name} {self.argument}".strip()

    @property
    def needs_argument(self) -> bool:
        return self.argument[:1].isalpha()


class Request(NamedTuple):
    name: str  # A command's name, "say" or "insist" for a message, or "resume" for a chat's id.
    argument: str = ""


COMMANDS = {
    command.name: command
    for command in (
        Command("help", "", "Show keys and commands", "f1", on_screen=True),
        Command("memories", "[WORDS]", "Search, edit, pin and forget facts", "f2", on_screen=True),
        Command("chats", "[WORDS]", "Search and resume chats", "f3", on_screen=True),
        Command("new", "", "Start a new chat", "ctrl+n"),
        Command("remember", "FACT", "Keep a fact in your own words"),
        Command("note", "TEXT", "Save a message without a reply"),
        Command("read", "FILE", "Open a document to ask about"),
        Command("forget", "[WORDS]", "Erase a fact, after a preview"),
        Command("undo", "", "Take back what was just learned", "ctrl+t"),
        Command("why", "", "Show the memories behind the last reply", on_screen=True),
        Command("agenda", "[DAYS]", "Show what is coming up"),
        Command("retry", "", "Answer the last message again", "ctrl+r"),
        Command("copy", "", "Copy the last reply", on_screen=True),
        Command("private", "", "Start or leave a chat that saves nothing"),
        Command("model", "[NAME]", "Change the generator"),
        Command("export", "[FILE]", "Write a backup", on_screen=True),
        Command("import", "FILE", "Read a backup or exported chats", on_screen=True),
        Command("quit", "", "Quit", "ctrl+q", on_screen=True),
    )
}
_COMMAND = re.compile(r"\s*/([\w?-]*)(?:\s+(.*))?", re.S)
_FOLDERS = re.compile(
    "bin|boot|dev|etc|home|lib|lib64|media|mnt|opt|proc|root|run|sbin|srv|sys|tmp|usr|var|users|library"
)


def completions(text: str) -> list[Command]:
    return [command for command in COMMANDS.values() if text and f"/{command.name}".startswith(text.lower())]


def parse(text: str) -> Request:
    """Raises InputError for what must not be sent, such as a mistyped command.

    A space in front sends a text as an ordinary message, though it looks like a command or a request to forget.
    """
    text = checked(text)
    if match := _COMMAND.fullmatch(text):
        name, argument = match[1].lower(), (match[2] or "").strip()
        if command := COMMANDS.get(name):
            if (argument and not command.argument) or (command.needs_argument and not argument):
                raise InputError(f"Use it as: {command.usage}")
            return Request(name, argument)
        if text.startswith("/") and not _FOLDERS.fullmatch(name):
            near = get_close_matches(name[:40], COMMANDS, n=1, cutoff=0.55)
            advice = f"Did you mean /{near[0]}?" if near else "See /help."
            raise InputError(f"There is no such command. {advice} To send it as a message, start with a space.")
    return Request("insist" if text.startswith(" ") else "say", text)
