"""The generator's cache of the end of the chat that was last left, kept on disk so that resuming need not read it.

It is the user's data, and every erasure deletes it.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from typing import Self

import numpy as np

from edge_assistant.chat.prompt import Exchange
from edge_assistant.errors import StoreError
from edge_assistant.inference.phrases import UNREADABLE, Phrase
from edge_assistant.storage.records import Message
from edge_assistant.storage.store import Store


@dataclass(frozen=True)
class Bookmark:
    exchanges: Sequence[Exchange]  # As the generator read them, with what was recalled for each.
    cache: Phrase
    erasures: int

    def save(self, store: Store) -> None:
        """The transaction keeps an erasure from passing between the check and the write."""
        described = json.dumps([self.erasures, list(map(astuple, self.exchanges))])
        with suppress(OSError, StoreError), store.db.transaction():  # It is only a cache.
            if store.erasures() == self.erasures:
                store.bookmark.touch(0o600)
                np.savez(store.bookmark, allow_pickle=False, described=described, **self.cache.arrays("cache"))

    @classmethod
    def at_end_of(cls, messages: Sequence[Message], store: Store) -> Self | None:
        """The saved one, if it is whole and these messages end with its exchanges."""
        with suppress(*UNREADABLE), np.load(store.bookmark) as saved:
            erasures, described = json.loads(str(saved["described"]))
            exchanges = [
                Exchange(said, reply, notes, tuple(hints), tuple(shown), *rest)
                for said, reply, notes, hints, shown, *rest in described
            ]
            if erasures == store.erasures() and ends_with(messages, exchanges):
                return cls(exchanges, Phrase.of(saved, "cache"), erasures)
        return None


def ends_with(messages: Sequence[Message], exchanges: Sequence[Exchange]) -> bool:
    """Whether the store holds just what was shown of these exchanges, with nothing hidden as a secret."""
    shown = [text.strip() for exchange in exchanges for text in exchange.shown or ("", "")]
    return shown == [message.without_secrets.strip() for message in messages[-len(shown) :]]
