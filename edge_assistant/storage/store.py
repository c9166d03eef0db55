"""Everything in one data folder."""

from pathlib import Path

from edge_assistant.storage.backlog import Backlog
from edge_assistant.storage.chats import Chats
from edge_assistant.storage.database import Database
from edge_assistant.storage.entries import Entries
from edge_assistant.storage.facts import Facts
from edge_assistant.storage.witness import Witness
from edge_assistant.storage.word_tables import Unread


class Store:
    def __init__(self, home: Path, *, read_only: bool = False) -> None:
        self.db = Database(home, read_only=read_only)
        self.chats, self.facts = Chats(self.db), Facts(self.db)
        self.backlog, self.unread = Backlog(self.db), Unread(self.db)
        self.fact_entries, self.passages = Entries(self.db, "fact"), Entries(self.db, "passage")
        self.bookmark = home / "bookmark.npz"  # The generator's cache of the end of one chat.
        self._is_closed = False
        self.witness = Witness(self.db)
        self.witness.compare()

    def erasures(self) -> int:
        """How many times any process has erased something. An open chat rereads itself when this changes."""
        return int(self.db.meta("erasures") or 0)

    def knowledge(self) -> tuple[int, ...]:
        """A value that changes when any process adds or removes something that could be recalled."""
        return tuple(row[0] for row in self.db.rows("SELECT seq FROM sqlite_sequence WHERE name GLOB '*_*'"))

    def close(self) -> None:
        if self._is_closed:
            return
        self._is_closed = True
        try:
            self.witness.update()
            self.fact_entries.index.close()
            self.passages.index.close()
        finally:
            self.db.close()
