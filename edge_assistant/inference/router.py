"""The model that reads one text: what a message asks for, which values are secret, and what sort a fact is."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from edge_assistant.inference.runtime import open_session, open_tokenizer
from edge_assistant.inference.shipped import shipped_model
from edge_assistant.inference.tagging import Span, run_rows, tagged

ASKS = (
    *("none", "fact", "former", "when", "list", "count", "total", "most", "least", "average"),
    *("since", "between", "order", "age", "during", "agenda", "profile", "talk", "reply", "forget"),
)
FLAGS = (
    *("news", "advice", "write", "correction", "wish", "maths"),
    *("danger", "sad", "care", "action", "follows", "foreign", "medical", "despair"),
)
KINDS = ("state", "event", "plan")
TOPICS = ("identity", "home", "work", "people", "pets", "health", "pastimes", "other")
TRAITS = ("heed", "wish", "light", "name")
TAGS = ("subject", "secret", "about")
SUBJECTS = {"since": 1, "age": 1, "between": 2, "order": 2}  # How many subjects these asks always have.

_SECRET, _REST_OF_SECRET = 0.2, 0.02  # Low, because a leak costs more than a hidden locker number.
_VALUE = re.compile(r"[\w!#$%&*+@^~-]+(?:[./][\w!#$%&*+@^~-]+)*")
_TRAITS = (
    0.4,
    0.5,
    0.95,
    0.5,
)  # A missed allergy costs more than a needless warning, and an indiscretion than silence.
_PREVIOUS_TOKENS, _WINDOW, _OVERLAP = 32, 96, 24
_WIDEST_TOKEN = 20  # Characters.
_OUTPUTS = ["asks", "flags", "kind", "topic", "traits", *TAGS]
_REMEMBERED = 64  # Learning asks several times about each message of a batch, and twice about each fact.
Outputs = dict[str, NDArray[np.float32]]


class Route(NamedTuple):
    asks: dict[str, float]  # What the message wants from the user's remembered life. They sum to one.
    flags: dict[str, float]  # Each is a probability of its own.
    subjects: list[str]  # The events or person that the ask is about, or what is to be forgotten.

    @property
    def ask(self) -> str:
        """The likeliest of `asks`."""
        return max(self.asks, key=self.asks.__getitem__)


class Marks(NamedTuple):
    kind: str  # One of KINDS.
    topic: str  # One of TOPICS.
    about: str  # The words that name whom it is about. Empty for the user.
    heed: bool  # Advice must heed it: someone's allergy, diet, medicine, condition, pregnancy or sobriety.
    wish: bool  # It is a wish about replies.
    light: bool  # It is harmless in a greeting that others may see.
    name: bool  # It gives the user's own name.


def encode(tokenizer: Tokenizer, text: str, previous: str | None) -> Encoding:
    """The end of the previous turn, and then the text."""
    before = (previous or "")[-_PREVIOUS_TOKENS * _WIDEST_TOKEN :]
    offsets = tokenizer.encode(before, add_special_tokens=False).offsets[-_PREVIOUS_TOKENS:]
    return tokenizer.encode(before[offsets[0][0] :].strip() if offsets else "", text)


def shortened(tokenizer: Tokenizer, text: str) -> str:
    """A long message's start and end, which is where people say what they want."""
    half = _WINDOW // 2
    if len(text) > 2 * half * _WIDEST_TOKEN:
        text = f"{text[: half * _WIDEST_TOKEN]} {text[-half * _WIDEST_TOKEN :]}"
    offsets = tokenizer.encode(text, add_special_tokens=False).offsets
    if len(offsets) <= _WINDOW:
        return text
    return f"{text[: offsets[half - 1][1]]} ... {text[offsets[-half][0] :].lstrip()}"


class Router:
    def __init__(self, folder: Path | None = None, *, threads: int = 0) -> None:
        folder = folder or shipped_model("router")
        self._session = open_session(folder / "router.onnx", threads=threads)
        self._tokenizer = open_tokenizer(folder / "tokenizer.json")
        self._recent: dict[int, Outputs] = {}  # By hash, so that no erased text stays here.

    def route(self, message: str, previous: str | None = None) -> Route:
        """`previous` is the user's message before this one, in the same chat."""
        text = shortened(self._tokenizer, message)
        encoding = encode(self._tokenizer, text, previous)
        [outputs] = self._read([encoding])
        asks, flags = outputs["asks"], outputs["flags"]
        subjects = _subjects(text, encoding, outputs["subject"], SUBJECTS.get(ASKS[asks.argmax()], 0))
        return Route(
            dict(zip(ASKS, asks.tolist(), strict=True)), dict(zip(FLAGS, flags.tolist(), strict=True)), subjects
        )

    def secrets(self, text: str, previous: str | None = None) -> list[Span]:
        """Where the secret values are, in order. `previous` is the turn before, whoever wrote it."""
        found: list[Span] = []
        for start, end in self._windows(text):
            part = text[start:end]
            encoding = encode(self._tokenizer, part, None if start else previous)
            [outputs] = self._read([encoding])
            found += [(start + first, start + last) for first, last in _values(part, encoding, outputs["secret"])]
        return _joined(text, found)

    def marks(self, facts: Sequence[str]) -> list[Marks]:
        """Takes tidy facts, or sentences as the user typed them."""
        texts = [shortened(self._tokenizer, fact) for fact in facts]
        encodings = [encode(self._tokenizer, text, None) for text in texts]
        marks = []
        for text, encoding, outputs in zip(texts, encodings, self._read(encodings), strict=True):
            start, end = next(iter(tagged(text, encoding, outputs["about"])), (0, 0))
            kind, topic = KINDS[outputs["kind"].argmax()], TOPICS[outputs["topic"].argmax()]
            marks.append(Marks(kind, topic, text[start:end], *(outputs["traits"] > _TRAITS).tolist()))
        return marks

    def _read(self, encodings: Sequence[Encoding]) -> list[Outputs]:
        keys, known = [hash(tuple(encoding.ids)) for encoding in encodings], self._recent
        new = {key: encoding for key, encoding in zip(keys, encodings, strict=True) if key not in known}
        rows = run_rows(self._session, list(new.values()), _OUTPUTS)
        known = known | {key: dict(zip(_OUTPUTS, row, strict=True)) for key, row in zip(new, rows, strict=True)}
        self._recent = dict(list(known.items())[-_REMEMBERED:])  # A new one, since other threads read the old.
        return [known[key] for key in keys]

    def _windows(self, text: str) -> Iterator[Span]:
        """They overlap, so that a value is read with the words that introduce it."""
        offsets = self._tokenizer.encode(text, add_special_tokens=False).offsets
        for first in range(0, len(offsets), _WINDOW - _OVERLAP):
            window = offsets[first : first + _WINDOW]
            yield (window[0][0] if first else 0), window[-1][1]
            if first + _WINDOW >= len(offsets):
                return


def _subjects(text: str, encoding: Encoding, tags: NDArray[np.float32], expected: int) -> list[str]:
    """Where the ask tells how many there are, the threshold moves until that many are found."""
    tries = [tagged(text, encoding, tags, threshold) for threshold in (0.5, 0.7, 0.3, 0.9, 0.1)]
    spans = next((spans for spans in tries if not expected or len(spans) == expected), tries[0])
    return [text[start:end] for start, end in spans]


def _values(text: str, encoding: Encoding, tags: NDArray[np.float32]) -> Iterator[Span]:
    """Half of a value gives the rest away, so a sure span takes in doubtful neighbours and the marks it touches."""
    sure = tagged(text, encoding, tags, _SECRET)
    runs = [match.span() for match in _VALUE.finditer(text)] if sure else []
    for start, end in _joined(text, tagged(text, encoding, tags, _REST_OF_SECRET)):
        if any(start <= first < end for first, _ in sure):
            touched = [edge for run in runs if run[0] < end and run[1] > start for edge in run]
            yield min([start, *touched]), max([end, *touched])


def _joined(text: str, spans: list[Span]) -> list[Span]:
    """Spans that overlap, or have only a space between them, become one."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and text[joined[-1][1] : start] in ("", " "):
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined
