"""Works out which facts a lesson adds, repeats, replaces or withdraws. Nothing is written here."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from edge_assistant.memory.dates import periods
from edge_assistant.memory.lessons import Lesson, same_fact
from edge_assistant.memory.revision import NewFact, Revision, nearest_facts, revise, same_subject, withdrawn
from edge_assistant.memory.specialists import Specialists
from edge_assistant.memory.updates import restated, with_details
from edge_assistant.storage.records import Fact, Marks
from edge_assistant.storage.store import Store
from edge_assistant.text import content_words

Stated = tuple[NewFact, Revision]
_RESTATED_FACTS = 2


class Changes(NamedTuple):
    stated: list[Stated]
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
    if lesson.may_update and not any(revision.replaces or revision.repeats for _, revision in stated):
        stated = _as_update(stated, lesson, store, models)
    retractable = [] if stated else lesson.retractable(store)
    return Changes(stated, withdrawn(lesson.exchange.text, retractable, models) if retractable else [])


def _in_context(texts: Sequence[str], lesson: Lesson, store: Store, models: Specialists) -> list[NewFact]:
    facts, recent = new_facts(texts, [lesson.message.said_at] * len(texts), models), lesson.correctable(store)
    facts = [replace(fact, dates=lesson.exchange.dates(fact.text), context=lesson.context) for fact in facts]
    return [replace(fact, is_correction=lesson.corrects, corrects=recent) for fact in facts]


def _revised(new: NewFact, store: Store, models: Specialists) -> Stated:
    revision = revise(new, store, models)
    if revision.replaces and not revision.repeats:
        return with_details(new, revision.replaces[0], models), revision
    return new, revision


def _as_update(stated: list[Stated], lesson: Lesson, store: Store, models: Specialists) -> list[Stated]:
    """Reads the message as a whole against the old facts, since its own facts may not show that it changes one."""
    [message] = _in_context([lesson.short_text], lesson, store, models)
    revision = revise(message, store, models)
    update = _reworded(message, revision, store, models)
    if update and not any(same_fact(update[0].text, text) for text in store.facts.dropped(lesson.message.id)):
        others = [pair for pair in stated if not content_words(pair[0].text) & content_words(update[0].text)]
        return [*others, update]
    for old in revision.replaces if len(stated) > 1 or (stated and lesson.corrects) else ():
        _, closest = max(stated, key=lambda pair: len(content_words(pair[0].text) & content_words(old.text)))
        closest.replaces.append(old)
    return stated


def _reworded(message: NewFact, revision: Revision, store: Store, models: Specialists) -> Stated | None:
    for old in revision.replaces[:1]:
        new = with_details(message, old, models)
        if new.text != message.text:
            return new, Revision(replaces=[old])
    for old in nearest_facts(message, store)[:_RESTATED_FACTS]:
        is_open = old.marks.kind != "event" and (not message.marks.about or same_subject(message, old))
        if (
            is_open
            and store.facts.last_said(old) <= message.at.timestamp()
            and (fuller := restated(message, old, models))
        ):
            return fuller, Revision(replaces=[old])
    return None
