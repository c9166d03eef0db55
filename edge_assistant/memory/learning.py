"""Turns saved messages into facts and search entries. Each message is finished in one transaction, so work resumes."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from edge_assistant.errors import InputError
from edge_assistant.inference.shipped import manifest
from edge_assistant.memory.changes import changes_of, marks_of, new_facts
from edge_assistant.memory.dates import as_meant
from edge_assistant.memory.extraction import first_person
from edge_assistant.memory.lessons import Lesson, read
from edge_assistant.memory.revision import NewFact, Revision, revise, same_subject
from edge_assistant.memory.secrets import TURNS, Secrets
from edge_assistant.memory.specialists import Specialists
from edge_assistant.storage.records import Fact, Message
from edge_assistant.storage.store import Store
from edge_assistant.text import content_words

Progress = Callable[[int, int], object]  # Called with how much is done, and the total.
Outcome = TypeVar("Outcome")
_Step = Callable[[list[int]], None]
_BATCH = 32
_BATCH_CHARACTERS = 1500  # About a second of work, which is what stopping waits for and a crash loses.
_REVIEW_SECONDS = 20  # How long one opening of an older store spends on reading it with the present models.


class Learner:
    def __init__(self, store: Store, models: Specialists) -> None:
        self._store, self._db, self._models = store, store.db, models
        self.secrets = Secrets(store, models)
        self._withdrawn: dict[int, list[str]] = {}

    def learn(self, message: Message) -> list[Fact]:
        """Finish a user's message, unless that is done already. Returns the facts that it added."""
        self._learn([message.id])
        return self._store.facts.learned_from([message.id])

    def withdrawn(self, message: Message) -> list[str]:
        """The facts that a message took back when it was learned just now. They are told once."""
        return self._withdrawn.pop(message.id, [])

    def judge(self, reply: Message) -> None:
        """Look for secrets in a saved reply."""
        self._judge([reply.id])

    def overrule(self, message_id: int, value: str | None, *, secret: bool) -> Message:
        """Take the user's word on whether a value in a message, or all of the message, is a secret."""
        self._judge([message_id])
        self.secrets.overrule(self._message(message_id), value, secret=secret)
        self._learn([message_id])
        self.catch_up(imports=False)
        return self._message(message_id)

    def add(self, text: str, at: datetime, *, harmless: bool = False) -> Fact:
        """Keep a fact as the user worded it. If it repeats a current fact word for word, that one is returned."""
        new = self._own_fact(text, at, harmless)
        with self.revising([new]) as [revision]:
            if revision.repeats and content_words(revision.repeats.text) != content_words(text):
                revision.repeats = None
            return self.keep(new, revision, None)

    def edit(self, old: Fact, text: str, at: datetime, *, harmless: bool = False) -> Fact:
        new = self._own_fact(text, at, harmless)
        with self._db.transaction():
            return self.keep(replace(new, dates=as_meant(new.dates, old.dates)), Revision(replaces=[old]), None)

    def first_person(self, line: str) -> str:
        return first_person(line, self._models)

    def new_facts(self, texts: Sequence[str], times: Sequence[datetime]) -> list[NewFact]:
        """Worded facts with their dates, vectors and marks, ready for `revising` and `keep`."""
        return new_facts(texts, times, self._models)

    @contextmanager
    def revising(self, facts: Sequence[NewFact]) -> Iterator[list[Revision]]:
        """A write transaction, with each fact's revision against the store as that transaction finds it."""
        with self._settled(lambda: [revise(fact, self._store, self._models) for fact in facts]) as revisions:
            yield revisions

    def keep(self, new: NewFact, revision: Revision, message_id: int | None) -> Fact:
        facts = self._store.facts

        def still_current(fact: Fact | None) -> Fact | None:
            return fact if fact and facts.is_current(fact.id) else None

        fact = still_current(revision.repeats)
        if fact is None:
            fact = facts.add(new.text, new.at, new.dates, message_id)
            facts.mark(fact.id, new.marks)
            self._index(fact, new.vector[None])
            if newer := still_current(revision.replaced_by):
                facts.replace(fact.id, newer.id)
        for old in filter(None, map(still_current, revision.replaces)):
            facts.replace(old.id, fact.id)
            if old in new.corrects and not same_subject(new, old):  # It never was so, and outdated nothing.
                for earlier in facts.replaced_by(old.id):
                    facts.replace(earlier.id, None)
        if message_id:
            facts.mention(message_id, fact.id)
        return facts.get(fact.id)

    def catch_up(self, progress: Progress | None = None, *, imports: bool = True) -> None:
        """Finish interrupted work, oldest first, and let the present models read what earlier ones did.

        Without `imports`, an import's own backlog is left to the import, and a long review to later calls.
        """
        backlog = self._store.backlog
        backlog.expect_encoder(manifest()["encoder"]["encoder.onnx"])
        review = [
            *_steps(self._review_facts, backlog.unmarked_sizes(imports=imports)),
            *_steps(self._judge, backlog.unjudged_sizes(imports=imports)),
        ]
        _run(review, progress, None if imports else _REVIEW_SECONDS)
        learning = [
            *_steps(self._index_facts, backlog.fact_sizes(imports=imports)),
            *_steps(self._learn, backlog.message_sizes(imports=imports)),
        ]
        _run(learning, progress, None)
        backlog.end_redoing()

    @contextmanager
    def _settled(self, work_out: Callable[[], list[Outcome]]) -> Iterator[list[Outcome]]:
        """The models run before the lock is taken, and again under it only if another writer added a fact meanwhile."""
        stamp = self._store.fact_entries.stamp()
        outcome = work_out()
        with self._db.transaction():
            yield outcome if self._store.fact_entries.stamp() == stamp else work_out()

    def _message(self, message_id: int) -> Message:
        message = self._store.chats.get(message_id)
        if message is None:
            raise InputError(f"There is no message {message_id}. See: edge-assistant chats show --json")
        return message

    def _own_fact(self, text: str, at: datetime, harmless: bool) -> NewFact:
        if not harmless and self.secrets.find(text):
            raise InputError(
                "That looks like a secret, and secrets are never kept as facts. Use a password manager, or "
                "--not-secret if it is harmless."
            )
        return self.new_facts([text], [at])[0]

    def _judge(self, ids: Iterable[int]) -> None:
        if waiting := self._store.backlog.unjudged(ids):
            self.secrets.judge(waiting)

    def _review_facts(self, ids: list[int]) -> None:
        """Mark facts that an earlier release learned or a backup brought, and hide any secret in them."""
        facts = list(self._store.facts.by_id(ids).values())
        secrets = [(self.secrets.find if fact.own else self.secrets.in_learned)(fact.text) for fact in facts]
        marks = marks_of([fact.text for fact in facts], self._models)
        with self._db.transaction():
            for fact, spans, its_marks in zip(facts, secrets, marks, strict=True):
                if spans:
                    self.secrets.hide_in(fact, spans)
                self._store.facts.mark(fact.id, replace(its_marks, about="") if spans else its_marks)

    def _index_facts(self, ids: list[int]) -> None:
        facts = list(self._store.facts.by_id(ids).values())
        vectors = self._models.encoder.passages([fact.text for fact in facts])
        with self._db.transaction():
            for fact, vector in zip(facts, vectors, strict=True):
                self._index(fact, vector[None])
        self._store.fact_entries.index.sync()

    def _index(self, fact: Fact, vectors: NDArray[np.float32]) -> None:
        if self._store.backlog.claim(fact):
            self._store.fact_entries.put(fact.id, [fact.text], vectors)

    def _learn(self, ids: list[int]) -> None:
        """The outcome is that of learning each in turn, with fewer commits."""
        backlog = self._store.backlog
        context = [turn.id for message in backlog.unfinished(ids) for turn in backlog.turns_before(message, TURNS)]
        self._judge([*context, *ids])
        waiting: list[Lesson] = []
        for message in backlog.unfinished(ids):
            waiting.append(read(message, self._store, self._models))
            if waiting[-1].may_change_facts:  # The next message is read with them.
                self._save(waiting)
                waiting = []
        if waiting:
            self._save(waiting)

    def _save(self, lessons: Sequence[Lesson]) -> None:
        texts = [passage for lesson in lessons for passage in lesson.passages]
        vectors = dict(zip(texts, self._models.encoder.passages(texts), strict=True))
        with self._settled(lambda: [changes_of(lesson, self._store, self._models) for lesson in lessons]) as outcome:
            for lesson, changes in zip(lessons, outcome, strict=True):
                message = lesson.message
                # Another process may have finished the message, or erased or hidden part of it, while the models ran.
                if message not in self._store.backlog.unfinished([message.id]):
                    continue
                for fact, revision in changes.stated:
                    self.keep(fact, revision, message.id)
                for old in changes.withdrawn:
                    self._store.facts.withdraw(old)
                    self._withdrawn.setdefault(message.id, []).append(old.text)
                self._store.passages.put(message.id, lesson.passages, np.array([vectors[p] for p in lesson.passages]))
                self._store.backlog.finish(message.id)
        self._store.passages.index.sync()
        if sources := [old.message_id for changes in outcome for old in changes.withdrawn if old.message_id]:
            self._learn(sources)  # Their passages quoted those facts.


def _steps(step: _Step, sizes: Iterable[tuple[int, int]]) -> Iterator[partial[None]]:
    """Calls of `step` on runs of ids, given with their texts' lengths, that are short in both."""
    ids: list[int] = []
    characters = 0
    for id_, size in sizes:
        if ids and (len(ids) == _BATCH or characters + size > _BATCH_CHARACTERS):
            yield partial(step, ids)
            ids, characters = [], 0
        ids.append(id_)
        characters += size
    if ids:
        yield partial(step, ids)


def _run(steps: Sequence[partial[None]], progress: Progress | None, seconds: float | None) -> None:
    started, done, total = time.monotonic(), 0, sum(len(step.args[0]) for step in steps)
    for step in steps:
        if seconds is not None and time.monotonic() - started > seconds:
            return
        step()
        done += len(step.args[0])
        if progress:
            progress(done, total)
