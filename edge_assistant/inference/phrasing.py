"""Turns the words that the summarizer chose into a sentence, and checks that the exchange supports it."""

import re
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge_assistant.inference.exchange import Reading
from edge_assistant.inference.words import LINE_BREAK, Word, sentences, split_words
from edge_assistant.text import STOP_WORDS, content_words

MAX_FACT_WORDS = 30
Flags = NDArray[np.bool_]
_NEGATION = re.compile(r"not|never|cannot|\w+n't|(?:do|does|did|ca|wo|have|has|is|are|was|ai)nt")
_SECOND_PERSON = ("you", "your", "you're", "you've")
_EVIDENCE_WORDS, _EVIDENCE_SENTENCES = 45, 3


class Written(NamedTuple):
    key: str
    place: int | None  # In the source, if the word is there.


def may_lose_capital(source: Sequence[Word], place: int) -> bool:
    return source[place].opens_sentence or source[place - 1].text == ":"


def bare_verb(verb: str) -> str:
    """The verb without its third-person ending: "studies" becomes "study"."""
    return re.sub(r"(?:(?<=ss|sh|ch|zz)e|(?<=[xo])e)?s$", "", re.sub(r"(?<=\w\w)ies$", "ys", verb))


def phrase(written: Sequence[Written], source: Sequence[Word], lower: Flags, bare: Flags) -> str:
    """`lower` marks the source words whose capital only shows that a sentence began.

    `bare` marks the verbs of a line about the user in the third person, such as "Plays chess".
    """
    text, last = "", None
    for (key, place), following in zip_longest(written, [word.key for word in written[1:]]):
        word = key if place is None else source[place].text
        if key == "i":
            word = "I"
        elif key in ("a", "an") and following and place is None:
            word = "an" if re.match(r"[aio]|e(?!u)|u(?!ni|s[eu])|hour", following) else "a"
        elif key == LINE_BREAK:
            word = ""
        elif place is not None and lower[place] and may_lose_capital(source, place) and word[1:] == word[1:].lower():
            word = word.lower()
        if place is not None and bare[place] and written[0].key == "i":
            word = bare_verb(word.lower())
        if place is not None and place - 1 == last:
            joined = source[place - 1].end == source[place].start
        else:
            joined = key[0] in ",.;:!?)%'" or text.endswith(tuple("($£€#"))
        text += word if joined else f" {word}"
        last = place
    return as_sentence(text)


def as_sentence(text: str) -> str:
    """With a capital and a full stop. A first word such as "iPhone" or "k8s" keeps its spelling."""
    first, _, rest = " ".join(text.split()).rstrip(",;:!").partition(" ")
    plain = first.islower() and re.sub("['’,:]", "", first).isalpha()
    text = f"{first.capitalize() if plain else first} {rest}".strip()
    text += ")" * (text.count("(") - text.count(")"))
    return text if text.endswith(".") else f"{text}."


def is_grounded(written: Sequence[Written], reading: Reading) -> bool:
    """Some content must come from the user's words, or from a question that they are answering.

    The assistant's "you" is the user, so a fact that copies it is in the wrong voice.
    """
    typed = {word.key for word in reading.words}
    if written[0].key in _SECOND_PERSON and written[0].key not in typed:
        return False
    content = {key for key, _ in written if key not in STOP_WORDS and any(map(str.isalnum, key))}
    if content & typed:
        return True
    asked = {word.key for word in reading.previous}
    return "?" in asked and bool(content & asked)


def drops_negation(written: Sequence[Written], reading: Reading) -> bool:
    """Whether the fact copies a negated word of the user's and no negation, which would reverse what they said."""
    if any(_NEGATION.fullmatch(key) or key in ("no", "without") for key, _ in written):
        return False
    copied = {place for key, place in written if key not in STOP_WORDS}
    first = len(reading.source) - len(reading.words)
    return any(_NEGATION.fullmatch(word.key) and place + 1 in copied for place, word in enumerate(reading.words, first))


def doubles_negation(written: Sequence[Written]) -> bool:
    """Whether the fact joins the negations of two clauses, as in "I don't never", which also reverses them."""
    negations = [index for index, (key, _) in enumerate(written) if _NEGATION.fullmatch(key)]
    places = [place for _, place in written[negations[0] : negations[-1] + 1]] if negations else []
    return any(first is None or second != first + 1 for first, second in pairwise(places))


def joins(text: str, fact: str) -> int:
    """How many times the fact leaves the run of words that it was copying. Each is a chance to have gone wrong."""
    said = f" {' '.join(word.key for word in split_words(text))} "
    count, run = 0, ""
    for word in split_words(fact.removesuffix(".")):
        is_broken = bool(run) and f"{run} {word.key} " not in said
        count += is_broken
        run = f"{'' if is_broken else run} {word.key}"
    return count


def evidence(text: str, fact: str) -> str:
    """The part of `text` against which to check a fact: all of a short text, or the sentences that it copies from."""
    if len(text.split()) <= _EVIDENCE_WORDS:
        return " ".join(text.split())
    parts = sentences(text)
    words = [content_words(part) for part in parts]
    wanted, chosen = content_words(fact), list[int]()
    while len(chosen) < _EVIDENCE_SENTENCES:
        best = max(reversed(range(len(parts))), key=lambda i: len(words[i] & wanted))
        if chosen and not words[best] & wanted:
            break
        chosen.append(best)
        wanted -= words[best]
    if len(chosen) == 1 and chosen[0]:  # The sentence before may say whom this one is about.
        chosen.append(chosen[0] - 1)
    return " ".join(" ".join(parts[i] for i in sorted(set(chosen))).split())
