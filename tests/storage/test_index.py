from contextlib import closing
from datetime import UTC, datetime

import numpy as np
import pytest

from edge_assistant.storage.store import Store
from edge_assistant.storage.vectors import DIMENSIONS

VECTORS = np.random.default_rng(0).normal(size=(400, DIMENSIONS)).astype(np.float32)
VECTORS /= np.linalg.norm(VECTORS, axis=1, keepdims=True)


def fill(store, vectors):
    with store.db.transaction():
        for vector in vectors:
            store.fact_entries.put(store.facts.add("A fact.", datetime.now(UTC), []).id, ["A fact."], vector[None])


def nearest(store, place):
    return store.fact_entries.index.nearest(VECTORS[place], 1)[0] - 1


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:5000]),
        lambda path: path.write_bytes(path.read_bytes()[:96] + path.read_bytes()[:95:-1]),
    ],
    ids=["missing", "empty", "truncated", "garbled"],
)
def test_a_damaged_file_is_rebuilt_and_never_trusted(home, damage):
    with closing(Store(home)) as store:
        fill(store, VECTORS[:100])
        store.fact_entries.index.save()
    damage(home / "facts.hnsw")
    with closing(Store(home)) as store:
        assert [nearest(store, place) for place in range(100)] == list(range(100))
    with closing(Store(home)) as store:
        assert store.fact_entries.index.path.exists()
        assert not store.fact_entries.index.file_is_damaged()


def test_each_store_follows_the_others_changes_even_through_a_backlog(home):
    with closing(Store(home)) as writer, closing(Store(home)) as reader:
        fill(writer, VECTORS[:10])
        assert nearest(reader, 3) == 3
        fill(writer, VECTORS[10:])
        assert nearest(reader, 399) == 399
        writer.db.rows("DELETE FROM facts WHERE id IN (4, 400)")
        assert not {3, 399} & {nearest(reader, 3), nearest(reader, 399)}
        reader.fact_entries.index.complete()
        assert len(reader.fact_entries.index.nearest(VECTORS[0], 1000)) == 398


def test_binary_codes_find_the_nearest_within_dates(home, monkeypatch):
    monkeypatch.setattr("edge_assistant.storage.vectors._RESCORED", 20)
    with closing(Store(home)) as store:
        fill(store, VECTORS)
        store.db.rows("UPDATE facts SET time = id")
        query = VECTORS[5] + 0.8 * VECTORS[300] + 0.5 * VECTORS[150]
        assert store.fact_entries.nearest_between(query, 2, 100, 400) == [301, 151]
        assert store.fact_entries.nearest_between(query, 2, 500, 600) == []
