"""How vectors are stored, and a search that needs no index: by one bit a dimension, then exactly (Yamada 2021, BPR)."""

import json
from collections.abc import Sequence
from sqlite3 import Row

import numpy as np
from numpy.typing import NDArray

from edge_assistant.storage.database import Database

DIMENSIONS = 384
STORED = np.dtype("<f2")
_RESCORED = 1000
Ids = NDArray[np.int64]
Floats = NDArray[np.float32]
Codes = NDArray[np.uint64]


def code(vector: Floats) -> bytes:
    return np.packbits(vector > 0).tobytes()


def read_codes(rows: Sequence[Row]) -> tuple[Ids, Codes]:
    """From rows of an id and a code."""
    codes = np.frombuffer(b"".join(row[1] for row in rows), np.uint64).reshape(-1, DIMENSIONS // 64)
    return np.array([row[0] for row in rows], np.int64), codes


def read_vectors(db: Database, kind: str, ids: Ids) -> tuple[Ids, Floats]:
    """Those of these entries that still exist."""
    sql = f"SELECT id, vector FROM {kind}_entries WHERE id IN (SELECT value FROM json_each(?))"
    rows = db.rows(sql, json.dumps(ids.tolist()))
    vectors = np.frombuffer(b"".join(row[1] for row in rows), STORED).reshape(-1, DIMENSIONS)
    return np.array([row[0] for row in rows], np.int64), vectors.astype(np.float32)


def scan(db: Database, kind: str, ids: Ids, codes: Codes, vector: Floats) -> tuple[Ids, Floats]:
    """The entries whose codes are nearest the vector's, with their exact scores."""
    if len(ids) > _RESCORED:
        distances = np.einsum("ij->i", np.bitwise_count(codes ^ np.frombuffer(code(vector), np.uint64)), dtype=np.int32)
        ids = ids[np.argpartition(distances, _RESCORED)[:_RESCORED]]
    ids, vectors = read_vectors(db, kind, ids)
    return ids, np.einsum("ij,j->i", vectors, vector)  # Not BLAS, whose threads would go on spinning.


def best(ids: Ids, scores: Floats, k: int) -> list[int]:
    return list(ids[np.argsort(-scores, kind="stable")[:k]].tolist())
