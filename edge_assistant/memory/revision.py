"""Decides whether a new fact repeats a current one, replaces some, or stands beside them."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray

from edge_assistant.memory.specialists import Specialists
from edge_assistant.storage.records import Fact, Period
from edge_assistant.storage.store import Store
from edge_assistant.text import content_words

_COMPARED = 4
_RELATED = 0.77  # The cosine below which two facts are not worth reading together.
REPLACES = 0.92  # Well above a half, because retiring a true fact is the worse error.
REPEATS = 0.7


@dataclass(frozen=True)
class NewFact:
    text: str
    at: datetime
    dates: Sequence[Period]
    vector: NDArray[np.float32]
    context: str = ""  # The user's own words, which may hold a cue such as "also" or "sorry, I meant".


@dataclass
class Revision:
    repeats: Fact | None = None
    replaces: list[Fact] = field(default_factory=list)
    replaced_by: Fact | None = None  # Set when the new fact was said before one that outdates it.


def statement(fact: str, context: str) -> str:
    """What the reader is shown as the later of a pair."""
    if not context or content_words(context) <= content_words(fact):
        return fact
    return f"{context} So: {fact}"


def revise(new: NewFact, store: Store, models: Specialists, *, among: Container[int] | None = None) -> Revision:
    """With `among`, only the facts that have those ids are compared."""
    nearest = _nearest(new, store, among)
    for old in nearest:
        if _plain(old.text) == _plain(new.text) and _adds_no_value(new, old):
            return Revision(repeats=old)
    if not nearest:
        return Revision()
    is_later = [store.facts.last_said(old) <= new.at.timestamp() for old in nearest]
    pairs = [
        (statement(new.text, new.context), old.text) if later else (old.text, new.text)
        for old, later in zip(nearest, is_later, strict=True)
    ]
    revision = Revision()
    for old, later, relation in zip(nearest, is_later, models.reader.relate(pairs), strict=True):
        if relation.replaces > REPLACES and later:
            revision.replaces.append(old)
        elif relation.replaces > REPLACES:
            revision.replaced_by = revision.replaced_by or old
        elif relation.repeats > REPEATS and _adds_no_value(new, old):
            revision.repeats = revision.repeats or old
    return revision


def reconcile(fact: Fact, among: Container[int], store: Store, models: Specialists) -> list[tuple[Fact, Fact]]:
    """Compare a stored fact with others that it has never met. In each pair, the first gives way to the second."""
    said = store.facts.last_said
    pairs = []
    for entry in store.fact_entries.fetch([fact.id], by="owner_id"):
        new = NewFact(fact.text, datetime.fromtimestamp(said(fact), UTC), fact.dates, entry.vector)
        revision = revise(new, store, models, among=among)
        pairs += [(old, fact) for old in revision.replaces if said(old) < said(fact)]
        if revision.replaced_by:
            pairs.append((fact, revision.replaced_by))
        elif revision.repeats:
            earlier, later = sorted((fact, revision.repeats), key=lambda one: (said(one), one.text))
            if content_words(earlier.text) <= content_words(later.text) and _adds_no_value(earlier, later):
                pairs.append((earlier, later))
            elif _adds_no_value(later, earlier):
                pairs.append((later, earlier))
    return pairs


def _nearest(new: NewFact, store: Store, among: Container[int] | None) -> list[Fact]:
    entries = store.fact_entries
    by_words = list(entries.matching(new.text, 8))
    found = entries.fetch({*entries.index.nearest(new.vector, 40), *by_words})
    scores = {e.owner_id: float(e.vector @ new.vector) + 0.02 * (e.id in by_words) for e in found}
    related = store.facts.by_id(id_ for id_, score in scores.items() if score > _RELATED).values()
    facts = [fact for fact in related if fact.replaced_by is None and (among is None or fact.id in among)]
    return sorted(facts, key=lambda f: -scores[f.id])[:_COMPARED]


def _plain(text: str) -> str:
    return text.casefold().rstrip(".! ")


def _adds_no_value(new: NewFact | Fact, old: Fact) -> bool:
    """Dropping a repeat must never lose a name, a number or a date."""
    values = re.findall(r"(?<=\s)[^\W\da-z]\w+|\d+", new.text)
    days = {(period.first, period.last) for period in new.dates}
    known = set(re.findall(r"\d+|[^\W\d]+", old.text.casefold())) | content_words(old.text)
    return {value.casefold() for value in values} <= known and days <= {(p.first, p.last) for p in old.dates}
