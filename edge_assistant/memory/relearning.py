"""Learns every message again with the present models: first in a copy, to show what would change, and then for good."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field

from edge_assistant.errors import InputError
from edge_assistant.memory.learning import Learner, Progress
from edge_assistant.memory.specialists import Specialists
from edge_assistant.storage.records import Fact
from edge_assistant.storage.relearning import Learned, LearnedFacts
from edge_assistant.storage.store import Store


@dataclass(frozen=True)
class Relearning:
    """How the current facts would change."""

    gone: list[Fact]
    new: list[Fact]  # The id of one that is not yet stored means nothing.
    outcome: Sequence[Learned] = field(repr=False)
    stamp: str = field(repr=False)  # Of the store that it was worked out from.


def plan(store: Store, models: Specialists, progress: Progress | None = None) -> Relearning:
    """Nothing is relearned yet. What the user added, edited, pinned, dropped or forgot stays so."""
    if not store.db.read_only:
        Learner(store, models).catch_up(progress)  # Or the copy would do that work, and the store never.
    with closing(Store(store.db.home, read_only=True)) as copy:
        copy.db.work_on_a_copy()
        learned = LearnedFacts(copy.db)
        stamp, before = learned.stamp(), copy.facts.current()
        learned.clear()
        Learner(copy, models).catch_up(progress)
        for fact in before:
            if fact.own or fact.pinned:
                copy.facts.replace(fact.id, None)
        after = copy.facts.current()
        return Relearning(_lacking(before, after), _lacking(after, before), learned.all(), stamp)


def apply(store: Store, models: Specialists, relearning: Relearning) -> Relearning:
    learned = LearnedFacts(store.db)
    with store.db.transaction():
        if learned.stamp() != relearning.stamp:
            raise InputError("The memories changed after the preview, so nothing was relearned. Run it again.")
        learned.become(relearning.outcome)
    Learner(store, models).catch_up()
    return relearning


def _lacking(facts: Sequence[Fact], others: Sequence[Fact]) -> list[Fact]:
    texts = {other.text for other in others}
    return [fact for fact in facts if fact.text not in texts]
