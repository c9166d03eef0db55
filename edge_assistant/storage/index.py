"""An HNSW index over one table of vectors. Its file is a cache: it is used only if its checksum is in the database.

Each use first catches up with the table, so other processes' changes are seen. A large backlog, such as after the file
is lost, is added by a background thread and searched by its binary codes meanwhile.
"""

import json
from contextlib import suppress
from threading import Thread
from time import sleep
from typing import Any

import hnswlib
import numpy as np
from numpy.typing import NDArray

from edge_assistant.errors import StoreError
from edge_assistant.files import fingerprint
from edge_assistant.storage.database import Database
from edge_assistant.storage.vectors import DIMENSIONS, best, read_codes, read_vectors, scan

_STEP = 32  # Vectors added while searches wait.
_WORTH_SAVING = 32


class Index:
    def __init__(self, db: Database, kind: str) -> None:
        self._db, self._kind, self.path = db, kind, db.home / f"{kind}s.hnsw"
        self._graph: hnswlib.Index | None = None
        self._read = self._added = self._dropped = 0  # The last entry read and added, and the last deletion applied.
        self._deleted = self._unsaved = 0
        self._waiting_ids, self._waiting = read_codes([])
        self._adder: Thread | None = None
        self._closing = False

    def _saved(self) -> dict[str, Any] | None:
        """What the file holds, if it is the very one that the database knows."""
        saved = json.loads(self._db.meta(self.path.name) or "{}")
        with suppress(OSError):
            if fingerprint(self.path) == saved.get("checksum"):
                return dict(saved)
        return None

    def file_is_damaged(self) -> bool:
        with self._db.transaction("DEFERRED"):
            return not self._saved() and self.path.exists()

    def _load(self) -> hnswlib.Index:
        graph = hnswlib.Index("ip", DIMENSIONS)
        if saved := self._saved():
            graph.load_index(str(self.path))
            self._read = self._added = saved["added"]
            self._dropped, self._deleted = saved["dropped"], saved["deleted"]
        else:
            graph.init_index(1024, M=16, ef_construction=128)
            self._unsaved = _WORTH_SAVING * self.path.exists()
        graph.set_ef(1000)  # Questions lie far from passages, so a narrow search misses. This costs 1 ms.
        return graph

    def sync(self) -> hnswlib.Index:
        with self._db.transaction("DEFERRED"):
            graph = self._graph = self._graph or self._load()
            for id_, entry_id in self._db.rows(f"SELECT * FROM {self._kind}_dropped WHERE id > ?", self._dropped):
                self._drop(graph, entry_id)
                self._dropped = id_
            if rows := self._db.rows(f"SELECT id, code FROM {self._kind}_codes WHERE id > ?", self._read):
                ids, codes = read_codes(rows)
                self._waiting_ids, self._waiting = np.append(self._waiting_ids, ids), np.vstack([self._waiting, codes])
                self._read = rows[-1][0]
            if len(self._waiting) <= 8 * _STEP:
                self._add(len(self._waiting))
            elif not (self._adder and self._adder.is_alive()):
                self._adder = Thread(target=self.complete, daemon=True)
                self._adder.start()
            return graph

    def _drop(self, graph: hnswlib.Index, entry_id: int) -> None:
        if entry_id > self._added:
            kept = self._waiting_ids != entry_id
            self._waiting_ids, self._waiting = self._waiting_ids[kept], self._waiting[kept]
            return
        with suppress(RuntimeError):  # Raised for an entry that came and went before it was read.
            graph.get_items([entry_id])
            graph.add_items(np.zeros((1, DIMENSIONS), np.float32), [entry_id])  # Marking alone keeps the bytes.
            graph.mark_deleted(entry_id)
            self._deleted += 1
            self._unsaved += _WORTH_SAVING

    def _add(self, count: int) -> None:
        ids, graph = self._waiting_ids[:count], self._graph
        if graph and len(ids):
            if graph.element_count + len(ids) > graph.max_elements:
                graph.resize_index(2 * (graph.element_count + len(ids)))
            present, vectors = read_vectors(self._db, self._kind, ids)
            if len(present):
                graph.add_items(vectors, present)
            self._waiting_ids, self._waiting = self._waiting_ids[count:], self._waiting[count:]
            self._added, self._unsaved = int(ids[-1]), self._unsaved + len(ids)

    def complete(self) -> None:
        """Add the whole backlog, letting searches in between steps."""
        with suppress(StoreError):  # The next use starts it again, or meets the fault and reports it.
            while len(self._waiting) and not self._closing:
                with self._db.lock:
                    self._add(_STEP)
                sleep(0.0002)  # Locks are not fair: without this, a waiting search would never get its turn.

    def nearest(self, vector: NDArray[np.float32], k: int) -> list[int]:
        """The ids of the `k` nearest entries, nearest first."""
        with self._db.lock:
            graph = self.sync()
            ids, scores = scan(self._db, self._kind, self._waiting_ids, self._waiting, vector)
            wanted = min(k, graph.element_count - self._deleted)
            while wanted:
                try:
                    found, distances = graph.knn_query(vector, wanted, num_threads=1)
                except RuntimeError:  # Among many equal vectors, the graph may reach fewer than it holds.
                    wanted //= 2
                    continue
                ids, scores = np.append(ids, found.astype(np.int64)), np.append(scores, 1 - distances)
                break
        return best(ids, scores, k)

    def discard_file(self) -> None:
        """Call before erasing entries, and `save` after: a crash between the two then leaves no erased vector."""
        self.sync()
        for path in (self.path, self.path.with_suffix(".partial")):
            path.unlink(missing_ok=True)

    def save(self) -> None:
        partial = self.path.with_suffix(".partial")
        with self._db.transaction("EXCLUSIVE"):
            graph = self.sync()
            partial.touch(mode=0o600)
            graph.save_index(str(partial))
            if partial.stat().st_size != graph.index_file_size():  # hnswlib does not report a full disk.
                partial.unlink()
                return
            state = {"added": self._added, "dropped": self._dropped, "deleted": self._deleted}
            self._db.set_meta(self.path.name, json.dumps(state | {"checksum": fingerprint(partial)}))
            partial.replace(self.path)
            self._unsaved = 0

    def close(self) -> None:
        self._closing = True
        if self._adder:
            self._adder.join()
        small = self._graph and self._graph.element_count < 10_000
        if self._unsaved >= (1 if small else _WORTH_SAVING) and not self._db.read_only:
            with suppress(StoreError):  # It is only a cache.
                self.save()
