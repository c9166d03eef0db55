"""The summarizer's examples: our model-labelled messages, our labels on public ones, and filtered public data."""

import random
import re
from dataclasses import dataclass, replace
from pathlib import Path

from edge_assistant.export.public_data import PublicData, read_rows
from edge_assistant.export.summarizer.conversations import conversations
from edge_assistant.inference.exchange import recap
from edge_assistant.inference.words import split_words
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
    earlier: tuple[str, ...] = ()  # The user's messages before `previous`.

    @property
    def exchange(self) -> str:
        return "\n".join([*self.earlier, self.previous or "", self.message])


def own_examples() -> list[Example]:
    return [Example(**row) for path in sorted(DATA.glob("*.jsonl")) for row in read_rows(path)]


def conversation_examples(rng: random.Random) -> list[Example]:
    """Each turn after the recaps of those before it, or now and then after their own words, as if no fact was found."""
    examples = []
    for turns in conversations():
        for number, turn in enumerate(turns):
            example = Example(turn.kind, turn.previous, turn.message, turn.facts, turn.earlier)
            recapped = replace(example, earlier=tuple(recap(past.message, past.facts) for past in turns[:number]))
            needed = content_words(" ".join(turn.facts)) & content_words(example.exchange)
            is_enough = needed <= content_words(recapped.exchange)
            examples.append(recapped if is_enough and rng.random() < 0.85 else example)
    return examples


def labelled_examples(files: str, data: PublicData, rng: random.Random) -> list[Example]:
    """LongMemEval's messages with our labels, from the files that match a glob."""
    messages, examples = data.longmemeval(), []
    for row in (row for path in sorted(DATA.glob(f"labels/{files}.jsonl")) for row in read_rows(path)):
        previous, message = messages[row["id"]]
        session, _, turn = row["id"].rpartition(":")
        before = messages.get(f"{session}:{int(turn) - 2}")
        # Most of their replies are long and say nothing about the next message.
        if rng.random() < 0.85:
            previous, before = None, None
        examples.append(Example("longmemeval", previous, message, row["facts"], before[1:] if before else ()))
    return examples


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

    msc = list(filter(_trustworthy, msc_turns(data)))
    prompts = [row["instruction"] for row in data.dolly() if len(row["instruction"]) < 300]
    prompts += [text for text, _ in data.commands()[::4]]
    impersonal = [Example("task", None, text, []) for text in prompts if not _FIRST_PERSON.search(text)]
    return [
        *some([example for example in msc if example.facts], 700),
        *some([example for example in msc if not example.facts], 150),
        *some(impersonal, 500),
    ]


def prose(data: PublicData) -> list[str]:
    """Paragraphs that say nothing about the person who types them."""
    replies = (row["response"] for row in data.dolly())
    return [text for text in replies if 100 < len(text) < 450 and not _FIRST_PERSON.search(text)]
