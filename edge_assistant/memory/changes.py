"""Works out which facts a lesson adds, repeats, replaces or withdraws. Nothing is written here."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from edge_assistant.memory.dates import periods
from edge_assistant.memory.lessons import Lesson, same_fact
from edge_assistant.memory.revision import NewFact, Revision, revise, withdrawn
from edge_assistant.memory.specialists import Specialists
from edge_assistant.memory.updates import with_details
from edge_assistant.storage.records import Fact, Marks
from edge_assistant.storage.store import Store
from edge_assistant.text import content_words


class Changes(NamedTuple):
    stated: list[tuple[NewFact, Revision]]
    withdrawn: list[Fact]


def marks_of(texts: Sequence[str], models: Specialists) -> list[Marks]:
    return [Marks(**marks._asdict()) for marks in models.router.marks(texts)]


def new_facts(texts: Sequence[str], times: Sequence[datetime], models: Specialists) -> list[NewFact]:
    if not texts:
        return []
    described = zip(texts, times, models.encoder.passages(texts), marks_of(texts, models), strict=True)
    return [NewFact(text, at, periods(text, at), vector, marks=marks) for text, at, vector, marks in described]


def changes_of(lesson: Lesson, store: Store, models: Specialists) -> Changes:
    stated = [_revised(new, store, models) for new in _in_context(lesson.facts, lesson, store, models)]
    is_settled = any(revision.replaces or revision.repeats for _, revision in stated)
    if not is_settled and lesson.may_update and (update := _whole_update(lesson, store, models)):
        said = content_words(update[0].text)
        return Changes([*(pair for pair in stated if not content_words(pair[0].text) & said), update], [])
    retractable = lesson.retractable(store)
    return Changes(stated, withdrawn(lesson.exchange.text, retractable, models) if retractable else [])


def _in_context(texts: Sequence[str], lesson: Lesson, store: Store, models: Specialists) -> list[NewFact]:
    facts, recent = new_facts(texts, [lesson.message.said_at] * len(texts), models), lesson.correctable(store)
    facts = [replace(fact, dates=lesson.exchange.dates(fact.text), context=lesson.context) for fact in facts]
    return [replace(fact, is_correction=lesson.corrects, corrects=recent) for fact in facts]


def _revised(new: NewFact, store: Store, models: Specialists) -> tuple[NewFact, Revision]:
    revision = revise(new, store, models)
    if revision.replaces and not revision.repeats:
        return with_details(new, revision.replaces[0], models), revision
    return new, revision


def _whole_update(lesson: Lesson, store: Store, models: Specialists) -> tuple[NewFact, Revision] | None:
    """An old fact reworded by the message itself. "It's on Fridays from now on" makes no good fact by itself."""
    if [content_words(fact) for fact in lesson.facts] == [content_words(lesson.short_text)]:
        return None  # That has been tried.
    [message] = _in_context([lesson.short_text], lesson, store, models)
    new, revision = _revised(message, store, models)
    is_dropped = any(same_fact(new.text, text) for text in store.facts.dropped(lesson.message.id))
    return None if new.text == message.text or is_dropped else (new, Revision(replaces=revision.replaces[:1]))
