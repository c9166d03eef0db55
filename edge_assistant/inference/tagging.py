"""What the reader and the router share: running rows of tokens, and turning each token's scores into spans."""

from collections.abc import Sequence

import numpy as np
import onnxruntime as ort
from numpy.typing import NDArray
from tokenizers import Encoding

from edge_assistant.inference.runtime import batches

Span = tuple[int, int]
OUTSIDE, BEGINS, CONTINUES = range(3)


def run_rows(
    session: ort.InferenceSession, encodings: Sequence[Encoding], outputs: list[str]
) -> list[tuple[NDArray[np.float32], ...]]:
    """For each encoding, its row of each of the outputs."""
    rows: dict[int, tuple[NDArray[np.float32], ...]] = {}
    for places, inputs in batches(encodings):
        results = session.run(outputs, {"tokens": inputs["input_ids"]})
        rows |= dict(zip(places, zip(*results, strict=True), strict=True))
    return [rows[place] for place in range(len(encodings))]


def whole_words(text: str, start: int, end: int) -> Span:
    """The span without the spaces at its edges, and widened so as to cut no word."""
    part = text[start:end]
    start, end = end - len(part.lstrip()), start + len(part.rstrip())
    while 0 < start < end and text[start - 1 : start + 1].isalnum():
        start -= 1
    while start < end < len(text) and text[end - 1 : end + 1].isalnum():
        end += 1
    return start, end


def tagged(text: str, encoding: Encoding, tags: NDArray[np.float32], threshold: float = 0.5) -> list[Span]:
    """The spans of a pair's second text. `tags` is [tokens, 3]: probabilities of outside, begins and continues."""
    spans: list[Span] = []
    for sequence, offsets, tag in zip(encoding.sequence_ids, encoding.offsets, tags, strict=False):
        if sequence != 1 or 1 - tag[OUTSIDE] < threshold:
            continue
        start, end = whole_words(text, *offsets)
        if start >= end:
            continue
        touches = bool(spans) and start <= spans[-1][1]
        follows = bool(spans) and text[spans[-1][1] : start].isspace()
        if touches or (follows and tag[CONTINUES] >= tag[BEGINS]):
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))
    return spans
