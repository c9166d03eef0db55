"""Turns the words that the summarizer chose into a sentence, and checks that the exchange supports it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge_assistant.inference.exchange import Reading
from edge_assistant.inference.words import LINE_BREAK, Word
from edge_assistant.text import STOP_WORDS

_NEGATION = re.compile(r"not|never|cannot|\w+n't|(?:do|does|did|ca|wo|have|has|is|are|was|ai)nt")


class Written(NamedTuple):
    key: str
    place: int | None  # In the source, if the word is there.


def phrase(written: Sequence[Written], source: Sequence[Word], lower: NDArray[np.bool_]) -> str:
    """`lower` marks the source words whose capital only shows that a sentence began."""
    text, last = "", None
    for key, place in written:
        word = key if place is None else source[place].text
        if key == "i":
            word = "I"
        elif key == LINE_BREAK:
            word = ""
        elif place is not None and lower[place] and source[place].opens_sentence and word[1:] == word[1:].lower():
            word = word.lower()
        if place is not None and place - 1 == last:
            joined = source[place - 1].end == source[place].start
        else:
            joined = key[0] in ",.;:!?)%'" or text.endswith(tuple("($£€#"))
        text += word if joined else f" {word}"
        last = place
    first, _, rest = " ".join(text.split()).rstrip(",;:").partition(" ")
    text = f"{first.capitalize() if first.isalpha() and first.islower() else first} {rest}".strip()
    return text if text.endswith(".") else f"{text}."


def is_grounded(written: Sequence[Written], reading: Reading) -> bool:
    """Some content must come from the user's words, or from a question that they are answering."""
    content = {key for key, _ in written if key not in STOP_WORDS and any(map(str.isalnum, key))}
    if content & {word.key for word in reading.words}:
        return True
    asked = {word.key for word in reading.previous}
    return "?" in asked and bool(content & asked)


def drops_negation(written: Sequence[Written], reading: Reading) -> bool:
    """Whether the fact copies a negated word of the user's and no negation, which would reverse what they said."""
    if any(_NEGATION.fullmatch(key) or key in ("no", "without") for key, _ in written):
        return False
    copied = {place for key, place in written if key not in STOP_WORDS}
    first = len(reading.previous) + len(reading.lead)
    return any(_NEGATION.fullmatch(word.key) and place + 1 in copied for place, word in enumerate(reading.words, first))
