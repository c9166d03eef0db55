"""Where a target may be stated: the texts that share its rarer words, and those that are near it in meaning."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from math import log

from edge_assistant.memory.forgetting import wording
from edge_assistant.memory.forgetting.judge import Target
from edge_assistant.memory.specialists import Specialists
from edge_assistant.storage.erasures import Erasures, Text
from edge_assistant.storage.store import Store


class Concordance:
    """The texts that hold each of some targets' words. All are read: replies, titles and secrets are in no index."""

    def __init__(self, store: Store, targets: Iterable[Target]) -> None:
        wanted = {key for target in targets for key in target.keys}
        self._holders: defaultdict[str, list[Text]] = defaultdict(list)
        self._count = 0
        key_of = cache(wording.key)  # Not for good: it would keep erased words in this process.
        for text in Erasures(store.db).texts() if wanted else ():
            self._count += 1
            for key in wanted & wording.keys(text.text, key_of):
                self._holders[key].append(text)

    def sharing_words(self, target: Target) -> list[Text]:
        """The likeliest first: those with the most and the rarest of its words, and of those the shortest."""
        weights: defaultdict[Text, float] = defaultdict(float)
        for holders in (self._holders[key] for key in sorted(target.keys)):
            for text in holders:
                weights[text] += log(1 + self._count / len(holders))
        return sorted(weights, key=lambda text: (-weights[text], len(text.text)))


def near_in_meaning(store: Store, models: Specialists, target: Target, count: int) -> Iterator[tuple[Text, str]]:
    """The nearest facts and messages of the user, each with the part of it that is near."""
    vector = models.encoder.question(target.text)
    entries = store.fact_entries.fetch(store.fact_entries.index.nearest(vector, count))
    for fact in store.facts.by_id(entry.owner_id for entry in entries).values():
        yield Text.of(fact), fact.text
    for passage in store.passages.fetch(store.passages.index.nearest(vector, count)):
        if message := store.chats.get(passage.owner_id):
            yield Text.of(message), message.text if message.secret else passage.text
