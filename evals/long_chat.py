"""Whether a long chat slows down: first token by turn, and peak memory, through several full contexts."""

from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import typer

from edge_assistant import Assistant
from edge_assistant.bench.footprint import own_peak_mb
from edge_assistant.bench.user import timed_reply
from edge_assistant.export.public_data import PublicData

_SPAN = 10  # Turns


def main(data: Path, model: str = "quality", turns: int = 200, pieces: int = 8) -> None:
    """The messages are Dolly's one-line prompts, sent with no draft. Replies are stopped after so many pieces."""
    texts = [row["instruction"] for row in PublicData(data).dolly() if 35 < len(row["instruction"]) < 55]
    with TemporaryDirectory() as home, Assistant.open(home, model) as assistant:
        chat, waits, lengths = assistant.new_chat(), [], []
        timed_reply(chat, "Hello", pieces)
        for text in texts[:turns]:
            wait = timed_reply(chat, text, pieces).first_token
            if wait and chat.last and chat.last.done:
                waits.append(wait)
                lengths.append(chat.last.done.usage.prompt_tokens)
    peak = lengths.index(max(lengths))
    for name, end in (("first", _SPAN), ("fullest", peak + 1), ("last", len(waits))):
        span = slice(max(0, end - _SPAN), end)
        print(f"{name} ten turns: first token {1000 * median(waits[span]):.0f} ms, up to {max(lengths[span])} tokens")
    print(f"slowest of {len(waits)} turns: {1000 * max(waits):.0f} ms")
    print(f"peak memory: {own_peak_mb()} MB")


if __name__ == "__main__":
    typer.run(main)
