"""Decides whether a new fact repeats a current one, replaces some, or stands beside them."""

import re
import time
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray

from edge_assistant.memory.specialists import Specialists
from edge_assistant.storage.records import Fact, Marks, Period
from edge_assistant.storage.store import Store
from edge_assistant.text import content_words

_COMPARED = 4
_RELATED = 0.77  # The cosine below which two facts are not worth reading together.
REPLACES = 0.92  # Well above a half, because retiring a true fact is the worse error.
_REPLACES_OTHER = 0.97  # "I report to Ana" does outdate "My boss is Tom", which seems to be about someone else.
REPEATS = 0.7
_CORRECTS = 0.5  # Enough where the user has said that they are correcting something.
_BARE_WORDS, _BARE_CORRECTION = 2, 0.1  # So short a correction can do little but take something back.
_CLOCK_ERROR = 86_400  # Seconds by which a right clock may differ from this one.


@dataclass(frozen=True)
class NewFact:
    text: str
    at: datetime
    dates: Sequence[Period]
    vector: NDArray[np.float32]
    context: str = ""  # The user's own words, which may hold a cue such as "also" or "sorry, I meant".
    marks: Marks = field(default_factory=Marks)
    is_correction: bool = False
    corrects: Sequence[Fact] = ()  # If it is one, the facts of the turns just before.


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
    nearest = nearest_facts(new, store, among)
    for old in nearest:
        if _plain(old.text) == _plain(new.text) and _adds_no_value(new, old) and _same_occasion(new, old):
            return Revision(repeats=old)
    corrected = _corrected(new, store, models)
    others = [old for old in nearest if old not in corrected]
    is_later = [_follows(new.at.timestamp(), store.facts.last_said(old)) for old in others]
    pairs = [
        (statement(new.text, new.context), old.text) if later else (old.text, new.text)
        for old, later in zip(others, is_later, strict=True)
    ]
    revision = Revision(replaces=corrected)
    for old, later, relation in zip(others, is_later, models.reader.relate(pairs), strict=True):
        outdates = relation.replaces > _needed(new, old)
        if outdates and later and (old.marks.kind != "event" or new.is_correction):
            revision.replaces.append(old)
        elif outdates and not later and new.marks.kind != "event":
            revision.replaced_by = revision.replaced_by or old
        elif relation.repeats > REPEATS and _adds_no_value(new, old) and _same_occasion(new, old):
            revision.repeats = revision.repeats or old
    return revision


def withdrawn(message: str, recent: Sequence[Fact], models: Specialists) -> list[Fact]:
    """Those of the facts just said that a message takes back, without putting another in their place."""
    relations = models.reader.relate([(message, fact.text) for fact in recent])
    least = _BARE_CORRECTION if len(message.split()) <= _BARE_WORDS else _CORRECTS
    return [fact for fact, relation in zip(recent, relations, strict=True) if relation.replaces > least]


def reconcile(fact: Fact, among: Container[int], store: Store, models: Specialists) -> list[tuple[Fact, Fact]]:
    """Compare a stored fact with others that it has never met. In each pair, the first gives way to the second."""
    said = store.facts.last_said
    pairs = []
    for entry in store.fact_entries.fetch([fact.id], by="owner_id"):
        at = datetime.fromtimestamp(said(fact), UTC)
        revision = revise(
            NewFact(fact.text, at, fact.dates, entry.vector, marks=fact.marks), store, models, among=among
        )
        for old in revision.replaces:
            if _is_misdated(said(fact), beside=said(old)):
                pairs.append((fact, old))
            elif said(old) != said(fact):
                pairs.append((old, fact))
        if revision.replaced_by:
            pairs.append((fact, revision.replaced_by))
        elif revision.repeats:
            earlier, later = sorted((fact, revision.repeats), key=lambda one: (said(one), one.text))
            if content_words(earlier.text) <= content_words(later.text) and _adds_no_value(earlier, later):
                pairs.append((earlier, later))
            elif _adds_no_value(later, earlier):
                pairs.append((later, earlier))
    return pairs


def same_subject(first: NewFact | Fact, second: NewFact | Fact) -> bool:
    """False where two facts are plainly about different people."""
    one, other = content_words(first.marks.about), content_words(second.marks.about)
    if one & content_words(second.text) or other & content_words(first.text) or not (one or other):
        return True
    # "My mum" may be "my mother" or "Anita", but she is not the user, and Anita is not Rosa.
    return bool(one and other) and not (values(first.marks.about) and values(second.marks.about))


def values(text: str) -> set[str]:
    """The names and numbers in a sentence."""
    return {value.casefold() for value in re.findall(r"(?<=\s)[^\W\da-z]\w+|\d+", text)}


def _follows(said: float, other: float) -> bool:
    return said >= other or _is_misdated(other, beside=said)


def _is_misdated(said: float, *, beside: float) -> bool:
    """What a wrong clock put in the future cannot outrank what was said at about the real present."""
    now = time.time()
    return said > now + _CLOCK_ERROR and abs(beside - now) <= _CLOCK_ERROR


def _needed(new: NewFact, old: Fact) -> float:
    """The probability at which one replaces the other."""
    if not same_subject(new, old):
        return _REPLACES_OTHER
    return _CORRECTS if new.is_correction else REPLACES


def _corrected(new: NewFact, store: Store, models: Specialists) -> list[Fact]:
    """A correction may replace any fact that was just said: an event, or one that it gives to someone else."""
    recent = [old for old in new.corrects if store.facts.is_current(old.id)]
    return withdrawn(statement(new.text, new.context), recent, models)


def nearest_facts(new: NewFact, store: Store, among: Container[int] | None = None) -> list[Fact]:
    entries = store.fact_entries
    by_words = list(entries.matching(new.text, 8))
    found = entries.fetch({*entries.index.nearest(new.vector, 40), *by_words})
    scores = {e.owner_id: float(e.vector @ new.vector) + 0.02 * (e.id in by_words) for e in found}
    related = store.facts.by_id(id_ for id_, score in scores.items() if score > _RELATED).values()
    facts = [fact for fact in related if fact.replaced_by is None and (among is None or fact.id in among)]
    return sorted(facts, key=lambda f: -scores[f.id])[:_COMPARED]


def _plain(text: str) -> str:
    return text.casefold().rstrip(".! ")


def _same_occasion(new: NewFact, old: Fact) -> bool:
    """An event that is told on another day, with no date to tie it to the first, may have happened twice."""
    return new.marks.kind != "event" or bool(new.dates) or old.own or old.said_at.date() == new.at.date()


def _adds_no_value(new: NewFact | Fact, old: Fact) -> bool:
    """Dropping a repeat must never lose a name, a number or a date."""
    days = {(period.first, period.last) for period in new.dates}
    known = set(re.findall(r"\d+|[^\W\d]+", old.text.casefold())) | content_words(old.text)
    return values(new.text) <= known and days <= {(p.first, p.last) for p in old.dates}
