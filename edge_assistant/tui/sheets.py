"""The texts of /help and /why."""

from typing import TYPE_CHECKING

from edge_assistant import COMMANDS, Recalled, Row
from edge_assistant.tui.display import MUTED, Labelled, day, labelled, one_line, plain, unlabelled

if TYPE_CHECKING:
    from edge_assistant import Memory

KEYS = {
    "enter": "Send",
    "ctrl+j": "Add a line",
    "up, down": "Recall earlier input",
    "tab": "Complete a command",
    "esc, ctrl+c": "Stop the reply, and keep what came",
    "ctrl+g": "Edit the message in $EDITOR",
    "pageup, pagedown": "Scroll the chat",
    "ctrl+p": "Open the command palette",
}
_NOTHING = "Nothing was recalled for it: it came from this chat and the model's own knowledge."
_GAP = unlabelled("")


def help_rows() -> list[Labelled]:
    width = 2 + max(map(len, [*KEYS, *(command.usage for command in COMMANDS.values())]))

    def row(name: str, summary: str, key: str = "") -> Labelled:
        return plain(name.ljust(width), "$text-primary"), plain(summary) + plain(f"  {key}".rstrip(), MUTED)

    commands = [row(command.usage, command.summary, command.key) for command in COMMANDS.values()]
    return [*commands, _GAP, *(row(key, summary) for key, summary in KEYS.items())]


def why_rows(memory: "Memory", given: Recalled) -> list[Labelled]:
    """What the reply was given at the time, which an edit since then does not change."""
    rows = [line for row in given.rows for line in _with_source(memory, row)] or [unlabelled(_NOTHING, "")]
    for heading, standing in (("Pinned", given.pinned), ("In every chat", given.background)):
        if standing:
            rows += [_GAP, unlabelled(heading, "bold"), *map(_dated, standing)]
    return rows


def _dated(row: Row) -> Labelled:
    return labelled(f"{day(row.said_at):>11}  ", MUTED, one_line(row.text, 1000), "")


def _with_source(memory: "Memory", row: Row) -> list[Labelled]:
    label, text = _dated(row)
    notes = filter(None, [_source(memory, row), "It has since changed." * row.outdated])
    return [(label, text), *(labelled(" " * label.cell_length, "", note) for note in notes)]


def _source(memory: "Memory", row: Row) -> str:
    """The message is not quoted again where the row is all of it."""
    message = memory.message(row.message_id)
    if message is None:
        return "A fact that you wrote." if row.fact and row.fact.own else ""
    speaker = "You said" if message.role == "user" else "I said"
    origin, words = f"Your note {row.source} says" if row.source else speaker, message.without_secrets
    return f"{origin} this." if words == row.text else f"{origin}: “{one_line(words, 300)}”"
