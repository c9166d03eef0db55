"""Every stored text as forgetting sees it, and removing texts so that no byte of them stays in the folder."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal, Self

from edge_assistant.errors import StoreError
from edge_assistant.storage.backlog import Backlog
from edge_assistant.storage.chats import Chats
from edge_assistant.storage.database import AMONG, Database, listed
from edge_assistant.storage.facts import Facts
from edge_assistant.storage.records import Fact, Message, Span
from edge_assistant.storage.store import Store

UNFINISHED = (
    "An erasure is unfinished: its text is out of reach, but pieces may remain in the data folder's files. "
    "Free as much disk space as memory.db takes. The next start then finishes it."
)
Kind = Literal["fact", "user", "assistant", "previous", "title", "label", "dropped"]
_PAGE = 500
_UNFINISHED_KEY = "unfinished_erasure"
_SURVIVOR = """UPDATE facts SET message_id = (SELECT min(m.id) FROM mentions JOIN messages AS m ON m.id = message_id
    WHERE fact_id = facts.id AND role = 'user' AND m.id NOT {0}) WHERE message_id {0}"""


@dataclass(frozen=True)
class Text:
    """One column of one row. `id` is the fact's, the chat's for a title or label, and otherwise the message's."""

    kind: Kind
    id: int
    text: str = field(repr=False)
    said_at: datetime | None = field(default=None, compare=False)
    hidden: tuple[Span, ...] | None = field(default=(), compare=False)  # None until secrets have been looked for.

    @classmethod
    def of(cls, record: Fact | Message) -> Self:
        if isinstance(record, Fact):
            return cls("fact", record.id, record.text, record.said_at)
        return cls(record.role, record.id, record.text, record.said_at, record.hidden)

    @classmethod
    def before(cls, message: Message) -> Self:
        return cls("previous", message.id, message.previous or "", message.said_at, None)

    @property
    def is_message(self) -> bool:
        return self.kind in ("user", "assistant")

    @property
    def is_divisible(self) -> bool:
        """Whether it can lose some words and keep the rest."""
        return self.is_message or self.kind == "previous"


class Erasures:
    def __init__(self, db: Database) -> None:
        self._db, self._chats, self._facts = db, Chats(db), Facts(db)

    def texts(self) -> Iterator[Text]:
        """All of them, a page at a time, so that no writer waits long."""
        last = 0
        while messages := self._chats.where(f"id > ? ORDER BY id LIMIT {_PAGE}", last):
            yield from map(Text.of, messages)
            yield from (Text.before(message) for message in messages if message.previous)
            last = messages[-1].id
        last = 0
        while facts := self._facts.where(f"id > ? ORDER BY id LIMIT {_PAGE}", last):
            yield from map(Text.of, facts)
            last = facts[-1].id
        yield from (Text("dropped", *row) for row in self._db.rows("SELECT message_id, text FROM dropped"))
        yield from self._names("true")

    def names_of(self, chat_ids: Iterable[int]) -> list[Text]:
        """The chats' titles and labels."""
        return self._names(f"id {AMONG}", listed(chat_ids))

    def _names(self, clause: str, *parameters: object) -> list[Text]:
        rows = self._db.rows(f"SELECT id, title, label FROM chats WHERE {clause}", *parameters)
        titles = [Text("title", id_, title) for id_, title, _ in rows if title]
        return titles + [Text("label", id_, label) for id_, _, label in rows if label]

    def stating(self, fact: Fact) -> list[Message]:
        """The user's messages from which the fact was learned, first or again."""
        linked = "id IN (SELECT message_id FROM mentions WHERE fact_id = ? UNION SELECT ?)"
        return self._chats.where(f"{linked} AND role = 'user' ORDER BY id", fact.id, fact.message_id)

    def given(self, fact: Fact) -> list[Message]:
        """The replies that had the fact in their prompts, newest first."""
        linked = "id IN (SELECT message_id FROM mentions WHERE fact_id = ?)"
        return self._chats.where(f"{linked} AND role = 'assistant' ORDER BY id DESC", fact.id)

    def quoting(self, message: Message) -> list[Message]:
        """The replies that were given the message, newest first."""
        return self._chats.where(
            "id IN (SELECT reply_id FROM quotes WHERE message_id = ?) ORDER BY id DESC", message.id
        )

    def turns_after(self, message: Message, count: int) -> list[Message]:
        return self._chats.where("chat_id = ? AND id > ? ORDER BY id LIMIT ?", message.chat_id, message.id, count)

    def last_message_id(self) -> int:
        return int(self._db.value("SELECT max(id) FROM messages") or 0)

    def count_after(self, message_id: int) -> int:
        return int(self._db.value("SELECT count(*) FROM messages WHERE id > ?", message_id))

    def stored(self, text: Text) -> str | None:
        """What that column holds now."""
        if text.kind == "dropped":
            return text.text if text.text in self._facts.dropped(text.id) else None
        table = "facts" if text.kind == "fact" else "messages" if text.is_divisible else "chats"
        column = "text" if text.is_message or text.kind == "fact" else text.kind
        found: str | None = self._db.value(f"SELECT {column} FROM {table} WHERE id = ?", text.id)
        return found

    def drop_facts(self, ids: Iterable[int]) -> None:
        """Delete facts, mend the chains that they were in, and have the passages that quote them made again."""
        for id_ in ids:
            for fact in self._facts.by_id([id_]).values():
                self._facts.delete(fact)

    def forget_facts(self, ids: Sequence[int]) -> None:
        """As `drop_facts`, and no import brings them back."""
        self._bar("facts", ids)
        self.drop_facts(ids)

    def forget_messages(self, ids: Sequence[int]) -> None:
        """A fact that stays takes another message that stated it as its source. A chat that is left empty goes."""
        chat_ids = {message.chat_id for message in self._chats.by_id(ids).values()}
        self._bar("messages", ids)
        self._db.rows(_SURVIVOR.format(AMONG), listed(ids), listed(ids))
        self._db.rows(f"DELETE FROM messages WHERE id {AMONG}", listed(ids))
        emptied = [id_ for id_ in chat_ids if not self._chats.messages(id_, last=1)]
        self._bar("chats", emptied)
        self._db.rows(f"DELETE FROM chats WHERE id {AMONG}", listed(emptied))

    def cut_message(self, message_id: int, text: str, hidden: Sequence[Span] | None) -> None:
        self._db.update("messages", message_id, text=text, hidden=None if hidden is None else json.dumps(hidden))
        self._bar("messages", [message_id], prefix="cut:")
        Backlog(self._db).index_again([message_id])

    def cut_previous(self, message_id: int, text: str) -> None:
        self._db.update("messages", message_id, previous=text or None)

    def forget_name(self, name: Text) -> None:
        self._db.update("chats", name.id, **{name.kind: None})

    def forget_dropped(self, dropped: Text) -> None:
        self._db.rows("DELETE FROM dropped WHERE message_id = ? AND text = ?", dropped.id, dropped.text)

    def _bar(self, table: str, ids: Iterable[int], *, prefix: str = "") -> None:
        sql = f"INSERT OR IGNORE INTO forgotten (uid) SELECT ? || uid FROM {table} WHERE id {AMONG}"
        self._db.rows(sql, prefix, listed(ids))

    def upgrade_copies(self) -> list[Path]:
        """Those made before migrations, with any journal that a crash left beside one. An erasure deletes them."""
        return sorted(self._db.home.glob("memory.format-*.db*"))

    def damaged_copies(self) -> list[Path]:
        """Those that a salvage kept. They may hold the only copy of something, so only the user deletes them."""
        return sorted(self._db.home.glob("memory.damaged-*"))

    def is_unfinished(self) -> bool:
        return self._db.meta(_UNFINISHED_KEY) is not None

    def finish(self) -> None:
        """Rewrite the file from its live rows: secure_delete misses what rows leave behind when they change pages."""
        begun = self._db.meta(_UNFINISHED_KEY)
        if begun is None:
            return
        try:
            for copy in self.upgrade_copies():
                copy.unlink(missing_ok=True)
            self._db.rows("VACUUM")
            # If another process has erased something since, that is still to be finished.
            self._db.rows("DELETE FROM meta WHERE key = ? AND value = ?", _UNFINISHED_KEY, begun)
        except (OSError, StoreError) as error:
            raise StoreError(UNFINISHED) from error


@contextmanager
def erasing(store: Store) -> Iterator[None]:
    """One transaction, after which nothing that was deleted in it is left in any file of ours.

    If the files cannot be cleaned after the commit, the erasure stays recorded as unfinished and StoreError says so.
    """
    db, both = store.db, (store.fact_entries, store.passages)
    db.require_writable()
    with db.lock:
        try:
            with db.transaction("EXCLUSIVE"):  # No other process can load or save an index while its file goes.
                for entries in both:
                    entries.index.discard_file()
                store.bookmark.unlink(missing_ok=True)
                yield
                for entries in both:
                    entries.scrub()
                count = str(store.erasures() + 1)
                db.set_meta("erasures", count)
                db.set_meta(_UNFINISHED_KEY, count)
            Erasures(db).finish()
        finally:
            for entries in both:
                with suppress(StoreError):  # It is only a cache.
                    entries.index.save()
