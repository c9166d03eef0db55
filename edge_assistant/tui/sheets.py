"""The texts of /help and /why."""

from typing import TYPE_CHECKING

from textual.content import Content

from edge_assistant import COMMANDS
from edge_assistant.tui.display import MUTED, day, lines, one_line, plain
from edge_assistant.tui.entries import Entry

if TYPE_CHECKING:
    from edge_assistant.api import Memory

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


def help_text() -> Content:
    rows = [(command.usage, command.summary, command.key) for command in COMMANDS.values()]
    rows += [("", "", ""), *((key, summary, "") for key, summary in KEYS.items())]
    return lines(*(plain(f"{a:19}", "$text-primary") + plain(f"{b:42}") + plain(c, MUTED) for a, b, c in rows))


def why_text(memory: "Memory", entry: Entry) -> Content:
    messages = memory.store.chats.by_id(source.message_id for source in entry.recalled if source.message_id)
    rows = []
    for source in entry.recalled:
        origin = "in a fact that you wrote"
        if message := messages.get(source.message_id or 0):
            origin = f"{'you said' if message.role == 'user' else 'I said'}: “{one_line(message.text, 300)}”"
        rows += [plain(source.text), plain(f"{day(source.said_at)}, {origin}", MUTED), plain("")]
    rows = rows[:-1] or [plain("Nothing was recalled for it: it came from this chat and the model's own knowledge.")]
    if standing := memory.recaller.standing():
        rows += [plain(""), plain("In every chat", "bold"), *(plain(fact.text) for fact in standing)]
    return lines(*rows)
