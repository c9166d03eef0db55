"""Fills a store in far less time than learning would take. Rows, words and indexes are real; most vectors are not."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from edge_assistant.bench.synthetic import Said
from edge_assistant.memory.dates import periods
from edge_assistant.api import Memory
from edge_assistant.memory.revision import NewFact, Revision

_CHAT = 12  # Messages
_BATCH = 5000
_SPAN = timedelta(days=730)


class _Vectors:
    """The encoder's own vectors for the first texts, and perturbed copies of them for the rest."""

    def __init__(self, real: NDArray[np.float32]) -> None:
        self._real, self._used, self._random = real, 0, np.random.default_rng(0)

    def take(self) -> NDArray[np.float32]:
        """[1, dimensions]"""
        self._used += 1
        if self._used <= len(self._real):
            return self._real[self._used - 1 : self._used]
        # The difference of two real vectors is noise that spreads in the directions in which real ones do.
        base, plus, minus = self._real[self._random.integers(len(self._real), size=(3, 1))]
        vector = base + 0.5 * (plus - minus)
        return np.asarray(vector / np.linalg.norm(vector), np.float32)


def fill(memory: Memory, said: Iterable[Said], count: int, *, encoded: int) -> None:
    """Save `count` messages with their facts, dated over the last two years. The first `encoded` get true vectors."""
    store, encoder, rest = memory.store, memory.models.encoder, islice(said, count)
    first = list(islice(rest, encoded))
    passages = _Vectors(encoder.passages([message for message, _ in first]))
    facts = _Vectors(encoder.passages([fact for _, fact in first if fact] or [first[0].message]))
    start, numbered = datetime.now(UTC) - _SPAN, enumerate(chain(first, rest))
    while batch := list(islice(numbered, _BATCH)):
        with store.db.transaction():
            for number, (text, fact) in batch:
                at = start + _SPAN * (number / count)
                message = store.chats.add_message(f"filled {number // _CHAT}", "user", text, at)
                store.passages.put(message.id, [text], passages.take())
                store.db.rows("UPDATE messages SET learned = 1, indexed = 1 WHERE id = ?", message.id)
                if fact:
                    new = NewFact(fact, at, periods(fact, at), facts.take()[0])
                    memory.learner.keep(new, Revision(), message.id)
    for entries in (store.passages, store.fact_entries):
        entries.index.sync()
        entries.index.complete()
