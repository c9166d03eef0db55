"""How text in any script becomes FTS5 words and queries, and a word index that lives only in memory.

FTS5 finds no words in scripts without spaces, keeps Korean particles on their nouns, and splits Indic words at their
vowel signs. So all but Latin, Greek and Cyrillic is spelled out a character at a time, and searched for as a phrase.
"""

import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import pairwise
from typing import NamedTuple

import regex

from edge_assistant.text import STOP_WORDS

TOKENIZER = "porter unicode61 remove_diacritics 2"
_LETTER = r"[[[\p{L}\p{M}]--[\p{Latin}\p{Greek}\p{Cyrillic}\p{Common}\p{Inherited}]]ー]"
_SPELLED = regex.compile(rf"(?V1){_LETTER}+|\p{{Extended_Pictographic}}")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Line_Break=Complex_Context}\p{Tibetan}]")
_OPTIONAL = regex.compile(r"(?V1)[\p{Mn}&&[\p{scx=Arabic}\p{Hebrew}]]|[\u200c\u200d\u0640]")  # Vowel points and joiners
_EDGE = "u0"  # Stands at both ends of a spelled run.
_MAX_WORDS, _MAX_SPELLED = 24, 48


class Term(NamedTuple):
    """One thing to look for."""

    word: str  # As it was typed, in lower case.
    phrase: str  # As MATCH takes it.
    is_spelled: bool = False


def searchable(text: str) -> str:
    """The text as a word table is to hold it."""
    return text if text.isascii() else _SPELLED.sub(lambda run: f" {_whole(run[0])} ", _plain(text))


def terms(query: str) -> list[Term]:
    """Any text is a valid query."""
    text = _plain(query)
    words = dict.fromkeys(regex.findall(r"\w+", _SPELLED.sub(" ", text)))
    plain = [Term(word, f'"{word}"') for word in words if word not in STOP_WORDS]
    runs = list(dict.fromkeys(_SPELLED.findall(text)))
    parts = dict.fromkeys([*runs, *(part for run in runs for part in _parts(run))])
    spelled = [Term(run, f'"{_whole(run)}"', True) for run in runs[: _MAX_SPELLED // 4]]
    spelled += [Term(part, f'"{_letters(part)}"', True) for part in parts]
    return plain[:_MAX_WORDS] + spelled[:_MAX_SPELLED]


def any_of(wanted: Iterable[Term]) -> str:
    return " OR ".join(term.phrase for term in wanted)


def _plain(text: str) -> str:
    return _OPTIONAL.sub("", unicodedata.normalize("NFKC", text).lower())


def _letters(run: str) -> str:
    return " ".join(f"u{ord(character):x}" for character in run)


def _whole(run: str) -> str:
    return f"{_EDGE} {_letters(run)} {_EDGE}"


def _parts(run: str) -> list[str]:
    """Where a run may be several words: its pairs of syllables, and each character that is a word by itself."""
    if not _UNSPACED.match(run):
        return []
    pairs = [first + second for first, second in pairwise(regex.findall(r"\X", run))]
    return [*pairs, *regex.findall(r"\p{Han}", run)]


class WordIndex:
    """BM25 over texts that are not in the store. Each is known by its place."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def matching(self, wanted: Iterable[Term], k: int = -1) -> dict[int, float]:
        """The scores of the best `k`, best first."""
        sql = "SELECT rowid, -bm25(words) AS score FROM words WHERE words MATCH ? ORDER BY score DESC LIMIT ?"
        phrases = any_of(wanted)
        return dict(self._connection.execute(sql, (phrases, k))) if phrases else {}


@contextmanager
def word_index(texts: Iterable[str]) -> Iterator[WordIndex]:
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("PRAGMA temp_store = MEMORY")
        connection.execute(f"CREATE VIRTUAL TABLE words USING fts5(text, content='', tokenize='{TOKENIZER}')")
        connection.executemany("INSERT INTO words (rowid, text) VALUES (?, ?)", enumerate(map(searchable, texts)))
        yield WordIndex(connection)
