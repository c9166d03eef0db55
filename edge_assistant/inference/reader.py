"""The cross-encoder that reads two texts together: a memory against a message, or a fact against another text."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from edge_assistant.inference.runtime import open_session, open_tokenizer
from edge_assistant.inference.shipped import shipped_model
from edge_assistant.inference.tagging import run_rows, tagged, whole_words

MAX_TOKENS = 128
JUDGEMENTS = ("counts", "subtracts", "reveals", "supports", "bears", "states", "involves", "belies")
TAGS = ("item", "amount", "quantity")
# One word before the first text tells the lower layers which of the judgements is wanted.
CUES = {
    "counts": "count",
    "reveals": "forget",
    "supports": "check",
    "bears": "safe",
    "states": "condition",
    "involves": "hazard",
    "belies": "wrong",
}
_MAX_ANSWER_TOKENS = 20
_FACT_TOKENS = 48


class Verdict(NamedTuple):
    """Three probabilities, and the likeliest answer."""

    answers: float  # The memory answers the message.
    helps: float  # The memory should be used in the reply.
    personal: float  # The message asks for something that only a memory could hold.
    answer: str


class Relation(NamedTuple):
    replaces: float
    repeats: float
    beside: float


class Tally(NamedTuple):
    """How one text bears on a list, count, total or date. The spans are as typed, and empty when it has none."""

    counts: float  # The text is one of the rows that the question is after.
    subtracts: float  # If it is, its amount is taken away, as a refund's is.
    item: str  # What a list would show.
    amount: str  # With its currency or unit.
    quantity: str  # How many it adds to a count, where that is more than one.


def encode(tokenizer: Tokenizer, judgement: str, first: str, second: str) -> Encoding:
    """A pair for one of the judgements. What was said before a fact loses its start, since the fact is from its end."""
    if judgement == "supports":
        room = MAX_TOKENS - min(len(tokenizer.encode(second)), _FACT_TOKENS) - 2
        said = tokenizer.encode(first, add_special_tokens=False)
        offsets = [offset for part in (said, *said.overflowing) for offset in part.offsets]
        first = first[offsets[-room][0] :] if len(offsets) > room else first
    return tokenizer.encode(f"{CUES[judgement]} {first}", second)


class Reader:
    def __init__(self, folder: Path | None = None, *, threads: int = 0) -> None:
        folder = folder or shipped_model("reader")
        self._session = open_session(folder / "reader.onnx", threads=threads)
        self._tokenizer = open_tokenizer(folder / "tokenizer.json")
        self._tokenizer.enable_truncation(MAX_TOKENS)

    def read(self, message: str, memories: Sequence[str]) -> list[Verdict]:
        encodings = [self._tokenizer.encode(message, memory) for memory in memories]
        rows = run_rows(self._session, encodings, ["verdict", "spans"])
        return [
            Verdict._make([*verdict.tolist(), _answer(memory, encoding, spans)])
            for memory, encoding, (verdict, spans) in zip(memories, encodings, rows, strict=True)
        ]

    def relate(self, pairs: Sequence[tuple[str, str]]) -> list[Relation]:
        """For each pair, how the first statement, said later, bears on the second."""
        encodings = [self._tokenizer.encode(later, earlier) for later, earlier in pairs]
        return [Relation(*relation.tolist()) for (relation,) in run_rows(self._session, encodings, ["relation"])]

    def tally(self, question: str, texts: Sequence[str]) -> list[Tally]:
        """`question` may also be a bare phrase that names an event. Dates are not judged."""
        encodings = [encode(self._tokenizer, "counts", question, text) for text in texts]
        rows = run_rows(self._session, encodings, ["judgements", *TAGS])
        return [
            Tally._make([*judgements[:2].tolist(), *(_likeliest(text, encoding, part) for part in tags)])
            for text, encoding, (judgements, *tags) in zip(texts, encodings, rows, strict=True)
        ]

    def reveals(self, target: str, sentences: Sequence[str]) -> list[float]:
        """Whether each sentence gives away `target`, which is a fact or a topic."""
        return self._judge("reveals", [(sentence, target) for sentence in sentences])

    def supports(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """For what was said and a fact: whether the fact is well formed, was said, and is about the right person."""
        return self._judge("supports", pairs)

    def bears(self, request: str, facts: Sequence[str]) -> list[float]:
        """Whether advice on the request must heed each fact, given whom the request and the fact concern."""
        return self._judge("bears", [(request, fact) for fact in facts])

    def states(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """For a sentence and a condition's names: whether the sentence says that someone has it now."""
        return self._judge("states", pairs)

    def involves(self, text: str, hazards: Sequence[str]) -> list[float]:
        """Whether following a request or a piece of advice would run into each list of things."""
        return self._judge("involves", [(text, things) for things in hazards])

    def belies(self, request: str, texts: Sequence[str]) -> list[float]:
        """Whether each text shows that something which the request takes for granted is not so, or is so no longer."""
        return self._judge("belies", [(request, text) for text in texts])

    def _judge(self, judgement: str, pairs: Sequence[tuple[str, str]]) -> list[float]:
        encodings = [encode(self._tokenizer, judgement, *pair) for pair in pairs]
        return [
            float(row[JUDGEMENTS.index(judgement)]) for (row,) in run_rows(self._session, encodings, ["judgements"])
        ]


def _likeliest(text: str, encoding: Encoding, tags: NDArray[np.float32]) -> str:
    """Of the tagged spans, the one that holds the surest token."""
    spans = tagged(text, encoding, tags, 0.4)
    if not spans:
        return ""
    peak = int(np.where(np.array(encoding.sequence_ids) == 1, tags[: len(encoding), 0], 1).argmin())
    start, end = next((span for span in spans if span[1] >= encoding.offsets[peak][1]), spans[-1])
    return text[start:end]


def _answer(memory: str, encoding: Encoding, spans: NDArray[np.float32]) -> str:
    """The best run of whole words. `spans` is [tokens, 2]: start and end logits."""
    places = np.flatnonzero(np.array(encoding.sequence_ids) == 1)
    if not len(places):
        return ""
    length = places - places[:, None]
    scores = np.where((length >= 0) & (length < _MAX_ANSWER_TOKENS), spans[places, :1] + spans[places, 1], -np.inf)
    first, last = places[list(np.unravel_index(scores.argmax(), scores.shape))]
    start, end = whole_words(memory, encoding.offsets[first][0], encoding.offsets[last][1])
    return memory[start:end]
