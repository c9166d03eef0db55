"""Fills a store in far less time than learning would take. Rows, words and indexes are real; most vectors are not."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from edge_assistant.api import Memory
from edge_assistant.bench.synthetic import Said
from edge_assistant.memory.dates import periods
from edge_assistant.memory.revision import NewFact, Revision
from edge_assistant.storage.records import Marks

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


def save(memory: Memory, chat: str, text: str, at: datetime, vector: NDArray[np.float32], fact: NewFact | None) -> None:
    """The writes of one `observe`, with what the models would have found already at hand."""
    store = memory.store
    message = store.chats.add_message(chat, "user", text, at)
    store.backlog.settle(replace(message, hidden=()))
    with store.db.transaction():
        if fact:
            memory.learner.keep(fact, Revision(), message.id)
        store.passages.put(message.id, [text], vector)
        store.backlog.finish(message.id)


def add_chat(memory: Memory, texts: Iterable[str]) -> None:
    """One chat in which the two sides take turns. It can be shown and resumed, and leaves nothing to learn."""
    store = memory.store
    with store.db.transaction():
        for number, text in enumerate(texts):
            message = store.chats.add_message("long", "assistant" if number % 2 else "user", text, datetime.now(UTC))
            store.backlog.settle(replace(message, hidden=()))
            store.backlog.finish(message.id)


def fill(memory: Memory, said: Iterable[Said], count: int, *, encoded: int) -> None:
    """Save `count` messages with their facts, dated over two years. The first `encoded` get true vectors and marks."""
    store, rest, start = memory.store, islice(said, count), datetime.now(UTC) - _SPAN
    first = list(islice(rest, encoded))
    stated = [fact for _, fact in first if fact] or [first[0].message]
    read = memory.learner.new_facts(stated, [start] * len(stated))
    marks = {new.text: new.marks for new in read}
    facts = _Vectors(np.stack([new.vector for new in read]))
    passages = _Vectors(memory.models.encoder.passages([message for message, _ in first]))

    def new_fact(text: str, at: datetime) -> NewFact:
        return NewFact(text, at, periods(text, at), facts.take()[0], marks=marks.get(text, Marks("state")))

    numbered = enumerate(chain(first, rest))
    while batch := list(islice(numbered, _BATCH)):
        with store.db.transaction():
            for number, (text, fact) in batch:
                chat, at = f"filled {number // _CHAT}", start + _SPAN * (number / count)
                save(memory, chat, text, at, passages.take(), new_fact(fact, at) if fact else None)
    for entries in (store.passages, store.fact_entries):
        entries.index.sync()
        entries.index.complete()
