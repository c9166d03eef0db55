"""`say` and `note`: one message."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from edge_assistant.cli.common import (
    AsJson,
    Continue,
    Model,
    Private,
    fact_json,
    fact_line,
    open_memory,
    options,
    row_json,
    show_json,
    show_list,
    tell,
)
from edge_assistant.cli.forget import forget_in_words
from edge_assistant.errors import InputError
from edge_assistant.text import MAX_MESSAGE, checked

Typed = Annotated[str | None, typer.Argument(help="The message. Without it, stdin is read.")]


def say(
    context: typer.Context,
    text: Typed = None,
    file: Annotated[
        Path | None, typer.Option(help="A document to ask about. With no message, it is summarised.")
    ] = None,
    resume: Continue = False,
    private: Private = False,
    model: Model = None,
    as_json: AsJson = False,
) -> None:
    """Send one message and print the reply.

    Example: edge-assistant say "We adopted a greyhound and her name is Biscuit."
    """
    from edge_assistant import SUMMARISE, Assistant
    from edge_assistant.cli.events import show_events

    given, message = options(context), SUMMARISE if file and text is None else _message(text)
    with open_memory(context, private=private, creates=True, uses_models=True) as memory:
        subject = None if _insists(text) else memory.to_forget(message)
        if subject is not None:
            forget_in_words(memory, subject)
            if as_json:
                show_json({"reply": "Erased.", "recalled": [], "learned": []})
            return
        with Assistant(memory, model or given.model) as assistant:
            assistant.load(wait=False)
            chat = assistant.resume_chat() if resume or given.resume else assistant.new_chat()
            if file:
                tell(chat.read(file).text)
            show_events(chat.events(message, as_message=True), memory, chat.id, quiet=as_json)
    if as_json and chat.last:
        recalled, learned = list(map(row_json, chat.last.recalled)), list(map(fact_json, chat.last.learned))
        show_json({"reply": chat.last.reply, "recalled": recalled, "learned": learned})


def note(context: typer.Context, text: Typed = None, as_json: AsJson = False) -> None:
    """Save a diary line and learn from it, without the generator.

    Example: edge-assistant note "Ran 8k along the canal."
    """
    message = _message(text)
    with open_memory(context, creates=True, uses_models=True) as memory:
        memory.require_writable()
        if not _insists(text) and memory.is_request_to_forget(message):
            raise InputError(
                "That reads as a request to forget, so it was not saved. To erase, run: edge-assistant forget WORDS. "
                "To save it as it is, start it with a space."
            )
        facts = memory.observe(message, as_message=True)
        replaced = memory.replaced_by(facts)
    show_list(facts, fact_line, fact_json if as_json else None, "Saved. It gave no new fact, and can be searched.")
    for old in replaced:
        tell(f"Replaced {old.id}: {old.text}")


def _insists(text: str | None) -> bool:
    """A space in front says that it is no request to forget."""
    return text is not None and text.startswith(" ")


def _message(text: str | None) -> str:
    return checked(_stdin() if text is None or text == "-" else text)


def _stdin() -> str:
    if sys.stdin.isatty():
        raise InputError('Give a message: edge-assistant say "Hello", or pipe one in.')
    try:
        with open(sys.stdin.fileno(), encoding="utf-8-sig", closefd=False) as stream:
            return stream.read(MAX_MESSAGE + 2).removesuffix("\n")
    except UnicodeDecodeError as error:
        raise InputError("The input is not UTF-8 text. Convert it, for example with iconv.") from error
