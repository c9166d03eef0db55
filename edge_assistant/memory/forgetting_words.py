"""Decides whether a text states a fact, from their words alone, so that forgetting needs no model to run.

A fact's keys are its content words. Its values are the keys that tell something: names, numbers, and the last one.
"""

import hashlib
import json
import unicodedata
from collections.abc import Iterable
from functools import cache

import regex

from edge_assistant.inference.shipped import SHIPPED
from edge_assistant.text import STOP_WORDS

MARKER = "words:"
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]+|\p{Extended_Pictographic}"
_WORD = regex.compile(rf"[\w.+-]{{1,64}}@[\w.-]*\w|{_UNSPACED}|[[\p{{L}}\p{{N}}\p{{M}}]--\p{{Han}}]+", regex.V1)
_SENTENCE_END = regex.compile(r"(?<=[.!?])\s+|\n+")
_ABOUT_USER = {"user": regex.compile(r"\b(i|my|we|our)\b", regex.I), "assistant": regex.compile(r"\byour?\b", regex.I)}
_NAMING = frozenset({"call", "called", "name", "named", "names"})
_CLAUSE_END = regex.compile(r"[.!?,;]\s|\s(?:and|but)\s")
_CONTEXT = 200  # Characters of the turn before, in which a question may supply the rest of the fact.


def folded(text: str) -> str:
    """Without letter case or accents."""
    if text.isascii():
        return text.lower()
    return regex.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))


def _stem(word: str) -> str:
    """Always a prefix of the word, so that a substring search finds every text worth reading."""
    return regex.sub(r"(?<=^[a-z]{3,}?)(?:ing|ed|ies|es|ic|(?<!s)s|e|y)$", "", word)


def keys(text: str) -> set[str]:
    return {_stem(word) for word in _WORD.findall(folded(text)) if word not in STOP_WORDS and word not in _NAMING}


def gist(fact: str) -> str:
    """The same for "I live in Leeds." and for "User lives in Leeds", as other assistants word it."""
    return " ".join(sorted(keys(fact) - {"user"})) or folded(fact).rstrip(".!")


def gists(fact: str) -> set[str]:
    """The fact's own, and those of its clauses that have enough words to be facts themselves."""
    return {gist(fact), *(gist(clause) for clause in _CLAUSE_END.split(fact) if len(keys(clause) - {"user"}) > 1)}


def marker(fact_gist: str, salt: str) -> str:
    """Short and slow to compute, because a fact has so few words that a plain hash could be searched for them."""
    digest = hashlib.scrypt(fact_gist.encode(), salt=salt.encode(), n=2048, r=8, p=1, dklen=4)
    return MARKER + digest.hex()


@cache
def _everyday() -> frozenset[str]:
    """The encoder's vocabulary serves as a list of the words that are in everyday use."""
    vocabulary = json.loads((SHIPPED / "encoder" / "tokenizer.json").read_bytes())["model"]["vocab"]
    return frozenset(_stem(word) for word in vocabulary if word.isalnum())


class Wording:
    """One fact, as the words by which it is recognised."""

    def __init__(self, fact: str) -> None:
        words = [(place, word, key) for place, word in enumerate(_WORD.findall(fact)) for key in keys(word)]
        self.whole = folded(fact).rstrip(".!") or fact
        self.keys = {key for _, _, key in words}
        self.names = {key for place, word, key in words if place and word[0].isupper()}
        numbers = {key for key in self.keys if not key.isalpha()}
        self.values = self.names | numbers | {key for _, _, key in words[-1:]}
        # The opening word has a capital whatever it is, so it counts as a name only if it is rare.
        self.rare = (self.values | {key for _, _, key in words[:1] if words[0][0] == 0}) - _everyday()
        self.values |= self.rare
        self.marks = self.names | self.rare | {number for number in numbers if len(number) > 1}
        naming = _NAMING.intersection(_WORD.findall(folded(fact)))
        self._given = {key: word for _, word, key in words if naming and key in self.names}
        self._unspaced = {key for key in self.keys if regex.fullmatch(_UNSPACED, key)}
        self.shared: set[str] = set()

    def discount(self, words: Iterable[str]) -> None:
        """These words have another use in this store, so none of them gives the fact away by itself."""
        self.shared.update(words)

    def may_be_in(self, folded_text: str) -> bool:
        return any(value in folded_text for value in self.values or [self.whole])

    def found_in(self, text: str) -> set[str]:
        return self.keys & keys(text) | {key for key in self._unspaced if key in folded(text)}

    def stated_in(self, text: str, role: str, before: str = "") -> bool:
        if not self.keys:
            return folded(text).rstrip(".!") == self.whole
        earlier = self.found_in(before[-_CONTEXT:])
        for sentence in _SENTENCE_END.split(text):
            found = self.found_in(sentence)
            if found & self.values and len(found | earlier) >= max(2, len(self.keys) / 2):
                return True
            if len(self.keys) == 1 and found and self.whole in folded(sentence):
                return True
            own = found - self.shared
            if own & self.rare or any(self._given[key] in sentence for key in own & self._given.keys()):
                return True
            personal = _ABOUT_USER[role].search(sentence) and not sentence.rstrip().endswith("?")
            if personal and own & (self.keys if len(self.keys) == 1 else self.names):
                return True
            earlier = found
        return False
