"""What recall looks up without a search: facts by their marks and dates, and replies by their words."""

from collections.abc import Sequence
from datetime import date

from edge_assistant.storage.database import listed
from edge_assistant.storage.records import Fact, Message
from edge_assistant.storage.store import Store
from edge_assistant.storage.words import any_of, terms

_CURRENT = "+replaced_by IS NULL"
_LATEST = "ORDER BY time DESC, id DESC LIMIT ?"
_REPLIES_SCANNED = 5000  # Replies have no index, so that erasing one leaves no second copy.


class Lookups:
    """Each method gives the latest first."""

    def __init__(self, store: Store) -> None:
        self._db, self._facts, self._chats = store.db, store.facts, store.chats

    def to_heed(self, limit: int) -> list[Fact]:
        return self._facts.where(f"heed AND {_CURRENT} {_LATEST}", limit)

    def names(self, limit: int) -> list[Fact]:
        return self._facts.where(f"name AND {_CURRENT} {_LATEST}", limit)

    def states(self, topic: str, limit: int, *, of_user: bool = False) -> list[Fact]:
        """What holds now, on one topic."""
        whose = "AND about = ''" if of_user else ""
        return self._facts.where(f"kind = 'state' AND topic = ? {whose} AND {_CURRENT} {_LATEST}", topic, limit)

    def dated_within(self, first: date, last: date, limit: int) -> list[Fact]:
        """Current facts that name a day from `first` to `last`."""
        names_one = """dates != '[]' AND EXISTS (SELECT 1 FROM json_each(dates)
            WHERE json_extract(value, '$[2]') >= ? AND json_extract(value, '$[1]') <= ?)"""
        return self._facts.where(f"{_CURRENT} AND {names_one} {_LATEST}", first.isoformat(), last.isoformat(), limit)

    def said_between(self, start: float, end: float, limit: int) -> list[Fact]:
        return self._facts.where(f"replaced_by IS NULL AND time BETWEEN ? AND ? {_LATEST}", start, end, limit)

    def holding_any(self, words: Sequence[str], limit: int) -> list[Fact]:
        """Current facts that hold at least one of these words, in any of its forms."""
        owners = "SELECT owner_id FROM fact_entries WHERE id IN (SELECT rowid FROM fact_words WHERE fact_words MATCH ?)"
        return self._facts.where(f"id IN ({owners}) AND {_CURRENT} {_LATEST}", _any_of(words), limit)

    def messages_holding_any(self, words: Sequence[str], since: float, limit: int) -> list[Message]:
        owners = """SELECT owner_id FROM passage_entries
            WHERE id IN (SELECT rowid FROM passage_words WHERE passage_words MATCH ?)"""
        return self._chats.where(f"id IN ({owners}) AND +time >= ? {_LATEST}", _any_of(words), since, limit)

    def replies_holding(self, words: Sequence[str]) -> dict[int, list[str]]:
        """For each recent reply's id, which of these lower-case strings it holds. A reply with a secret is left out."""
        sql = """WITH recent AS MATERIALIZED (SELECT id, lower(text) AS text FROM messages
                WHERE role = 'assistant' AND hidden = '[]' ORDER BY id DESC LIMIT ?)
            SELECT recent.id, value FROM recent, json_each(?) WHERE instr(text, value)"""
        held: dict[int, list[str]] = {}
        for id_, word in self._db.rows(sql, _REPLIES_SCANNED, listed(words)):
            held.setdefault(id_, []).append(word)
        return held


def _any_of(words: Sequence[str]) -> str:
    return any_of(terms(" ".join(words))) or '""'
