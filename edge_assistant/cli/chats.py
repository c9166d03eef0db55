"""`chats`: read, search and erase transcripts."""

from textwrap import indent
from typing import TYPE_CHECKING, Annotated

import typer

from edge_assistant.cli.common import AsJson, Best, Query, Yes, day, message_json, open_memory, record_json, show_list
from edge_assistant.cli.forget import confirm_and_erase
from edge_assistant.text import checked

if TYPE_CHECKING:
    from edge_assistant import ChatSummary, Message

app = typer.Typer(no_args_is_help=True, help="Read, search and forget chats.\n\nExample: edge-assistant chats list")

ChatId = Annotated[int, typer.Argument(metavar="ID", help="The number that `chats list` shows.")]
_SPEAKERS = {"user": "You", "assistant": "Assistant"}
_EXCERPT = 200  # Characters
_ONE_REPLY_IN = 3  # Results


@app.command("list")
def list_chats(context: typer.Context, as_json: AsJson = False) -> None:
    """List the chats, the most recently used first.

    Example: edge-assistant chats list
    """

    def line(chat: "ChatSummary") -> str:
        return (
            f"{chat.id:>4}  {day(chat.updated_at)}  {chat.title} ({chat.messages} message{'s' * (chat.messages > 1)})"
        )

    with open_memory(context) as memory:
        show_list(memory.chats(), line, record_json if as_json else None, "No chats yet. Start one: edge-assistant")


@app.command()
def show(context: typer.Context, chat_id: ChatId, as_json: AsJson = False) -> None:
    """Print a chat's messages.

    Example: edge-assistant chats show 2
    """

    def block(message: "Message") -> str:
        return f"{_SPEAKERS[message.role]}, {message.said_at:%Y-%m-%d %H:%M}\n{indent(message.text, '  ')}\n"

    with open_memory(context) as memory:
        show_list(memory.messages(chat_id), block, message_json if as_json else None)


@app.command()
def search(context: typer.Context, query: Query, limit: Best = 10, as_json: AsJson = False) -> None:
    """Find your messages, and then replies, by meaning and by words. Each line starts with its chat's number.

    Example: edge-assistant chats search "sourdough starter"
    """

    def line(message: "Message") -> str:
        text = " ".join(message.text.split())
        text = f"Assistant: {text}" if message.role == "assistant" else text
        return f"{message.chat_id:>4}  {day(message.said_at)}  {text[:_EXCERPT]}{'…' * (len(text) > _EXCERPT)}"

    with open_memory(context, uses_models=True) as memory:
        found = memory.search_messages(checked(query, "query"), limit)
        replies = memory.search_replies(query, limit // _ONE_REPLY_IN)
    found = [*found[: limit - len(replies)], *replies]
    show_list(found, line, message_json if as_json else None, "There are no messages to search yet.")


@app.command()
def forget(context: typer.Context, chat_id: ChatId, yes: Yes = False) -> None:
    """Erase a chat and the facts learned from it. Shows them first.

    Example: edge-assistant chats forget 2
    """
    with open_memory(context) as memory:
        confirm_and_erase(memory, memory.plan_forget_chat(chat_id), yes=yes)
