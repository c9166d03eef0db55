"""Shows a turn's events as ordinary lines: the reply on stdout, and what memory did on stderr."""

from collections.abc import Generator
from contextlib import closing

from edge_assistant import Event, Learned, Memory, NeedsConfirmation, Notice, Reading, Recalled, Text
from edge_assistant.cli.common import cited, show, tell
from edge_assistant.cli.forget import forget_in_words


def show_events(
    events: Generator[Event, None, None], memory: Memory, chat_id: int | None, *, quiet: bool = False, prefix: str = ""
) -> None:
    """`quiet` leaves out the reply and the facts, for a caller who prints JSON. `prefix` comes before a reply."""
    lines: list[str] = []  # They wait until the reply is whole.
    is_replying = False
    try:
        with closing(events):
            for event in events:
                if isinstance(event, NeedsConfirmation):
                    forget_in_words(memory, event.subject, chat_id)
                    return
                if isinstance(event, Reading) and event.done < event.total and (quiet or not is_replying):
                    tell(
                        f"Reading part {event.done + 1} of {event.total}."
                    )  # Once a reply shows, its lines are the progress.
                elif isinstance(event, Text) and not quiet:
                    show(event.text if is_replying else prefix + event.text, end="")
                    is_replying = True
                elif isinstance(event, Notice) or not quiet:
                    lines += event_lines(event)
    finally:
        if is_replying:
            show()
        for line in lines:
            tell(line)


def event_lines(event: Event) -> list[str]:
    match event:
        case Recalled(rows):
            return [f"Recalled ({cited(row)}): {row.text}" for row in rows]
        case Learned(facts, replaced):
            return [*(f"Learned: {fact.text}" for fact in facts), *(f"Replaced: {fact.text}" for fact in replaced)]
        case Notice(text):
            return [text]
    return []
