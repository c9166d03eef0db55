"""Notices a database that has lost its contents, which SQLite takes for a new and sound one.

A small file beside it holds the highest ids that it has given out. Those only ever grow, whatever is erased.
"""

from contextlib import suppress

from edge_assistant.errors import StoreError
from edge_assistant.storage.database import Database

_LOST, _CLEARED = "lost", "cleared"
_TABLES = ("messages", "facts")
_EMPTY_INDEX = 1000  # Bytes, fewer than one vector takes.


class Witness:
    def __init__(self, db: Database) -> None:
        self._db, self.path = db, db.home / "memory.count"

    def has_lost(self) -> bool:
        return self._db.meta(_LOST) is not None or self._is_behind() or self._was_cleared()

    def compare(self) -> None:
        """Call it on opening. A loss is recorded, since new rows would otherwise hide it."""
        if not self._db.read_only and self.has_lost():
            with suppress(StoreError):
                self._db.set_meta(_LOST, "")

    def update(self) -> None:
        """Call it on closing."""
        with suppress(OSError, StoreError):  # A full or read-only disk must not stop the store from being read.
            if not self._db.read_only and not self._is_behind() and self._highest() != (self._seen() or [0, 0]):
                self._write()

    def accept(self) -> None:
        """What the database holds now is all that it should."""
        self._write()
        self._db.clear_meta(_LOST)
        if self._was_cleared():
            self._db.set_meta(_CLEARED, "")

    def _write(self) -> None:
        self.path.touch(mode=0o600)
        self.path.write_text(" ".join(map(str, self._highest())))

    def _highest(self) -> list[int]:
        return [self._db.value("SELECT seq FROM sqlite_sequence WHERE name = ?", table) or 0 for table in _TABLES]

    def _seen(self) -> list[int] | None:
        try:
            return [int(number) for number in self.path.read_text().split()]
        except (OSError, ValueError):
            return None

    def _is_behind(self) -> bool:
        seen = self._seen()  # First, so that another process's later rows cannot make it look ahead.
        if seen is None:  # An earlier release kept no count, but an index file shows that something was stored.
            sizes = (path.stat().st_size for path in self._db.home.glob("*.hnsw"))
            return not any(self._highest()) and any(size > _EMPTY_INDEX for size in sizes)
        return any(before > now for before, now in zip(seen, self._highest(), strict=False))

    def _was_cleared(self) -> bool:
        """Its rows were deleted by another program: ours would have left a marker, or counted an erasure."""
        if not any(self._seen() or []) or self._db.meta("erasures") or self._db.meta(_CLEARED):
            return False
        return not any(self._db.value(f"SELECT 1 FROM {table} LIMIT 1") for table in (*_TABLES, "forgotten"))
