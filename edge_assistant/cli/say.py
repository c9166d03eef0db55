"""`say` and `ask`: one question, one answer."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from edge_assistant.chat.intent import forget_subject
from edge_assistant.cli.common import (
    AsJson,
    Continue,
    Model,
    Private,
    day,
    fact_json,
    open_memory,
    options,
    recalled_json,
    show,
    show_json,
    tell,
)
from edge_assistant.cli.forget import forget_in_words
from edge_assistant.errors import InputError
from edge_assistant.text import MAX_MESSAGE, checked

if TYPE_CHECKING:
    from edge_assistant.chat.chat import Turn


def say(
    context: typer.Context,
    text: Annotated[str | None, typer.Argument(help="The message. Without it, stdin is read.")] = None,
    resume: Continue = False,
    private: Private = False,
    model: Model = None,
    as_json: AsJson = False,
) -> None:
    """Send one message and print the reply.

    Example: edge-assistant say "We adopted a greyhound and her name is Biscuit."
    """
    given, text = options(context), checked(_stdin() if text in (None, "-") else text or "")
    if (subject := forget_subject(text)) is not None:
        with open_memory(context, private=private) as memory:
            forget_in_words(memory, subject)
        if as_json:
            show_json({"reply": "Erased.", "recalled": [], "learned": []})
        return
    from edge_assistant.chat.assistant import Assistant

    with open_memory(context, private=private) as memory, Assistant(memory, model or given.model) as assistant:
        chat = assistant.resume_chat() if resume or given.resume else assistant.new_chat()
        for piece in chat.send(text):
            if not as_json:
                show(piece, end="")
    turn = chat.last
    assert turn is not None
    if as_json:
        recalled, learned = list(map(recalled_json, turn.recalled)), list(map(fact_json, turn.learned))
        show_json({"reply": turn.reply, "recalled": recalled, "learned": learned})
    else:
        show()
    for line in turn.notices() if as_json else turn_lines(turn):
        tell(line)


def _stdin() -> str:
    if sys.stdin.isatty():
        raise InputError('Give a message: edge-assistant say "Hello", or pipe one in.')
    try:
        with open(sys.stdin.fileno(), encoding="utf-8-sig", closefd=False) as stream:
            return stream.read(MAX_MESSAGE + 2).removesuffix("\n")
    except UnicodeDecodeError as error:
        raise InputError("The input is not UTF-8 text. Convert it, for example with iconv.") from error


def turn_lines(turn: "Turn") -> list[str]:
    return [
        *(f"Recalled ({day(memory.said_at)}): {memory.text}" for memory in turn.recalled),
        *(f"Learned: {fact.text}" for fact in turn.learned),
        *(f"Replaced: {fact.text}" for fact in turn.replaced),
        *turn.notices(),
    ]


def ask(
    context: typer.Context,
    question: Annotated[str, typer.Argument(help="A question about you.")],
    as_json: AsJson = False,
) -> None:
    """Print a remembered answer and its source. The generator is not used, and the question is not stored.

    Example: edge-assistant ask "What is my greyhound called?"
    """
    with open_memory(context) as memory:
        found = memory.ask(question)
    if as_json:
        show_json({"answer": found and found.answer, "source": found and recalled_json(found)})
    else:
        show(f"{found.answer}\n  {day(found.said_at)}: {found.text}" if found else "You haven't told me that.")
