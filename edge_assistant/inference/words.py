"""Splits text into words, sentences and windows, keeping each word's place so that it can be copied as typed."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

_WORD = regex.compile(
    r"""
      [\w.+-]{1,64}+@[\w-]++(?:\.[\w-]++)++             # an e-mail address
    | ['’](?:s|m|re|ve|ll|d)\b                          # a clitic, so that "Ana's" can become "Ana is"
    | \w++(?:(?: [-+/&]                                 # a word, with the marks that values hold inside
               | (?<=\d)[.,:](?=\d)
               | ['’](?!(?:s|m|re|ve|ll|d)\b)
             )\w++)*+
    | \n\s*+                                            # a line break: it sets pasted text apart
    | (?=\S)\X
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
_ABBREVIATIONS = frozenset({"dr", "mr", "mrs", "ms", "prof", "st", "mt", "no", "vs"})
LINE_BREAK = "¶"


class Word(NamedTuple):
    text: str
    start: int
    end: int
    opens_sentence: bool

    @property
    def key(self) -> str:
        """The spelling under which two words count as the same."""
        return LINE_BREAK if self.text[0] == "\n" else self.text.lower().replace("’", "'")


def split_words(text: str) -> list[Word]:
    words: list[Word] = []
    for match in _WORD.finditer(text):
        words.append(Word(match[0], match.start(), match.end(), _opens_sentence(words, match.start())))
    return words


def _opens_sentence(before: Sequence[Word], start: int) -> bool:
    if not before or before[-1].key == LINE_BREAK:
        return True
    last = before[-1]
    if last.text == "." and len(before) > 1 and before[-2].key in _ABBREVIATIONS:
        return False
    return last.text in "。！？" or (last.text in ".!?" and start > last.end)


def windows(words: Sequence[Word], size: int) -> Iterator[Sequence[Word]]:
    """Runs of at most `size` words that cover the text, cut between sentences wherever a sentence fits."""
    start = 0
    while len(words) - start > size:
        end = next((i for i in range(start + size, start, -1) if words[i].opens_sentence), start + size)
        yield words[start:end]
        start = end
    if words:
        yield words[start:]


def as_typed(words: Sequence[Word]) -> str:
    """A run of words as text, with one space wherever they had any."""
    gaps = ["", *(" " * (before.end < word.start) for before, word in pairwise(words))]
    return "".join(gap + word.text for gap, word in zip(gaps, words, strict=False))


def sentences(text: str) -> list[str]:
    """The text's sentences and lines, as typed."""
    starts = [word.start for word in split_words(text) if word.opens_sentence]
    parts = (text[start:end].strip() for start, end in pairwise([*starts, len(text)]))
    return [part for part in parts if part]
