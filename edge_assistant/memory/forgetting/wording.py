"""The words, sentences and clauses of a text, and the text with some of them cut out. No meaning is decided here."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

from edge_assistant.inference.words import sentences, split_words, windows
from edge_assistant.storage.records import CUT, Span, overlap
from edge_assistant.text import STOP_WORDS

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, kana and Han: each character counts as a word.
_WORD = re.compile(rf"[^\W\d_{_UNSPACED}]+|\d+(?:,\d\d\d)*|[{_UNSPACED}]")
_ENDING = re.compile(r"(?<=...)(?:ing|ed|ies|es|(?<!s)s|e|y)$")
_KEY_LETTERS = 6
_READ_WORDS = 50  # What the reader can take in at once, beside a fact.
_CLAUSE_WORDS = 3
# Where one clause may end and another begin. The reader decides whether a cut there is clean.
_JOINT = re.compile(
    r"(?<=[,;—–])\s|(?<=\s-)\s|\s(?=(?:and|but|also|so|then|plus|oh|anyway|because|btw|i|im|ive|we)\b)", re.IGNORECASE
)


def _folded(word: str) -> str:
    """Without letter case, accents or a thousands separator."""
    letters = unicodedata.normalize("NFKD", word.casefold().replace(",", ""))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def key(word: str) -> str:
    """What the forms of a word have in common. It is empty for a word that tells nothing."""
    word = _folded(word[:30])
    if word in STOP_WORDS:
        return ""
    return word if word.isdigit() else _ENDING.sub("", word)[:_KEY_LETTERS]


def _words(text: str) -> list[str]:
    return _WORD.findall(text.replace(CUT, " "))


def keys(text: str, key_of: Callable[[str], str] = key) -> set[str]:
    return set(map(key_of, _words(text))) - {""}


def last_key(text: str) -> set[str]:
    """That of the last word that has one, if any does."""
    return set([found for found in map(key, _words(text)) if found][-1:])


def names_and_numbers(text: str) -> set[str]:
    """Their keys. A first word has a capital whatever it is, and a single digit turns up anywhere."""
    words = _words(text)
    names = [word for word in words[1:] if word[0].isupper()]
    numbers = [word for word in words if word[0].isdigit() and len(word) > 1]
    return keys(" ".join(names + numbers))


def phrase(text: str) -> str:
    """The words alone, between spaces, so that one phrase is in another only as whole words."""
    return f" {' '.join(map(_folded, _words(text))) or text.strip()} "


def is_blank(text: str) -> bool:
    """Whether nothing but punctuation and marks of earlier cuts is left."""
    return all(unicodedata.category(mark)[0] in "PZC" for mark in text.replace(CUT, ""))


def sentence_spans(text: str) -> list[Span]:
    """An earlier cut ends a sentence, and one that is too long to read comes in pieces."""
    spans, end = [], 0
    text = text.replace(CUT, "\n" * len(CUT))
    for sentence in sentences(text):
        start = text.index(sentence, end)
        end = start + len(sentence)
        pieces = windows(split_words(sentence), _READ_WORDS)
        spans += [(start + words[0].start, start + words[-1].end) for words in pieces]
    return [(start, end) for start, end in spans if not is_blank(text[start:end])]


def clause_spans(text: str, sentence: Span) -> list[Span]:
    """A piece of fewer than three words cannot be judged, so it joins a neighbour."""
    start, end = sentence
    joints = [start]
    for joint in _JOINT.finditer(text, start, end):
        before, after = text[joints[-1] : joint.start()], text[joint.end() : end]
        if min(len(before.split()), len(after.split())) >= _CLAUSE_WORDS:
            joints.append(joint.end())
    return [_trimmed(text, span) for span in pairwise([*joints, end])]


def _trimmed(text: str, span: Span) -> Span:
    part = text[span[0] : span[1]]
    start = span[0] + len(part) - len(part.lstrip())
    return start, start + len(part.strip())


def outside(span: Span, others: Iterable[Span]) -> Iterator[Span]:
    """The parts of a span that none of the others covers."""
    start, end = span
    for first, last in sorted(other for other in others if overlap(span, other)):
        if start < first:
            yield start, first
        start = max(start, last)
    if start < end:
        yield start, end


def words_outside(text: str, span: Span, others: Iterable[Span]) -> list[Span]:
    return [_trimmed(text, part) for part in outside(span, others) if not is_blank(text[part[0] : part[1]])]


def cut(text: str, spans: Sequence[Span], hidden: Sequence[Span] | None = None) -> tuple[str, tuple[Span, ...] | None]:
    """The text with one mark for each run of erased words, and where its secrets then are. Empty if no word is left."""
    if not spans:
        return text, None if hidden is None else tuple(hidden)
    marks = [mark.span() for mark in re.finditer(re.escape(CUT), text)]
    result, moved, position = "", list[Span](), 0
    for start, end in outside((0, len(text)), [*spans, *marks]):
        if text[start:end].isspace():
            continue
        result += CUT * (position < start)
        shift = len(result) - start
        inside = [(max(first, start), min(last, end)) for first, last in hidden or ()]
        moved += [(first + shift, last + shift) for first, last in inside if first < last]
        result += text[start:end]
        position = end
    result += CUT * (position < len(text))
    if is_blank(result):
        return "", ()
    return result, None if hidden is None else tuple(moved)
