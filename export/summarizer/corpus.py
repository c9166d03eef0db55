"""The summarizer's examples: our model-labelled messages, our labels on public ones, and filtered public data."""

import random
import re
from dataclasses import dataclass, replace
from pathlib import Path

from edge_assistant.export.public_data import PublicData, read_rows
from edge_assistant.inference.words import split_words
from edge_assistant.memory.secrets import find_secrets
from edge_assistant.text import STOP_WORDS, content_words

DATA = Path(__file__).parent / "data"
_FIRST_PERSON = re.compile(r"\b(i|im|ive|my|mine|we|our|us|me)\b", re.IGNORECASE)
_MSC_GLUE = STOP_WORDS | {"like", "live", "work", "."}


@dataclass(frozen=True)
class Example:
    kind: str
    previous: str | None
    message: str
    facts: list[str]

    @property
    def secret(self) -> bool:
        return self.kind == "secret"


def own_examples() -> list[Example]:
    examples = [Example(**row) for path in sorted(DATA.glob("*.jsonl")) for row in read_rows(path)]
    return [replace(e, kind="secret") if find_secrets(e.message, e.previous) else e for e in examples]


def change_examples() -> list[Example]:
    """The reader's messages about changes, where the fact is in the message's own words."""
    rows = (line.split("¦") for line in (DATA.parents[1] / "reader/data/revisions.txt").read_text("utf-8").splitlines())
    return [
        Example("change", None, message, [fact])
        for message, fact, *_ in rows
        if content_words(fact) <= content_words(message) | {"called", "want"}
    ]


def msc_turns(data: PublicData, *, set_aside: bool = False) -> list[Example]:
    return [
        Example("msc", turns[i - 1]["text"] if i else None, turn["text"], _sentences(turn.get("persona_text", "")))
        for turns in data.msc(set_aside=set_aside)
        for i, turn in enumerate(turns)
    ]


def _sentences(text: str) -> list[str]:
    return [sentence for sentence in re.split(r"(?<=[.!])\s+", text.strip()) if sentence]


def _trustworthy(example: Example) -> bool:
    """MSC's labels miss facts and add others. Keep short turns whose label is in their words and covers them."""
    said = {word.key for word in split_words(example.message)}
    if not example.facts:
        return not _FIRST_PERSON.search(example.message) and len(said) < 20
    written = {word.key for word in split_words(" ".join(example.facts))}
    content = {key for key in said - _MSC_GLUE if key.isalnum()}
    return written - _MSC_GLUE <= said and len(content - written) <= 3 and len(content & written) >= 2


def public_examples(data: PublicData, rng: random.Random) -> list[Example]:
    def some(examples: list[Example], count: int) -> list[Example]:
        return rng.sample(examples, min(count, len(examples)))

    messages = data.longmemeval()
    labelled = [
        Example("longmemeval", *messages[row["id"]], row["facts"])
        for row in read_rows(DATA / "labels/longmemeval.jsonl")
    ]
    msc = list(filter(_trustworthy, msc_turns(data)))
    prompts = [row["instruction"] for row in data.dolly() if len(row["instruction"]) < 300]
    prompts += [text for text, _ in data.commands()[::4]]
    impersonal = [Example("task", None, text, []) for text in prompts if not _FIRST_PERSON.search(text)]
    return [
        # Most of their replies are long and say nothing about the next message.
        *(example if rng.random() < 0.3 else replace(example, previous=None) for example in labelled),
        *some([example for example in msc if example.facts], 700),
        *some([example for example in msc if not example.facts], 150),
        *some(impersonal, 500),
    ]


def prose(data: PublicData) -> list[str]:
    """Paragraphs that say nothing about the person who types them."""
    replies = (row["response"] for row in data.dolly())
    return [text for text in replies if 100 < len(text) < 450 and not _FIRST_PERSON.search(text)]
