"""Turns saved messages into facts and search entries. Each message is finished in one transaction, so work resumes."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from edge_assistant.inference.shipped import manifest
from edge_assistant.inference.words import split_words, windows
from edge_assistant.memory.dates import periods
from edge_assistant.memory.revision import NewFact, Revision, revise
from edge_assistant.memory.secrets import find_secrets, mentions_secret
from edge_assistant.memory.specialists import Specialists
from edge_assistant.storage.records import Fact, Message
from edge_assistant.storage.store import Store
from edge_assistant.text import content_words

Progress = Callable[[int, int], object]  # Called with how much is done, and the total.
_PASSAGE_WORDS = 90
_CONTEXT_WORDS, _CHECKED_WORDS = 25, 60
_SAID = 0.15
_BATCH = 32
_BATCH_CHARACTERS = 1500  # About a second of work, which is what stopping waits for and a crash loses.


@dataclass
class _Lesson:
    """What a message adds to the store."""

    message: Message
    facts: list[str]
    passages: list[str]
    secret: bool

    @property
    def at(self) -> datetime:
        return self.message.said_at

    @property
    def context(self) -> str:
        text = self.message.text
        return text if len(self.facts) == 1 and len(text.split()) <= _CONTEXT_WORDS and not self.secret else ""


class Learner:
    def __init__(self, store: Store, models: Specialists) -> None:
        self._store, self._db, self._models = store, store.db, models

    def learn(self, message: Message) -> list[Fact]:
        """Finish a user's message, unless that is done already. Returns the facts that it added."""
        self._learn([message])
        return self._store.facts.learned_from([message.id])

    def _learn(self, messages: Sequence[Message]) -> None:
        """The outcome is that of learning each in turn, with one call of the encoder and fewer commits."""
        lessons = [lesson for lesson in map(self._read, messages) if lesson]
        if not lessons:
            return
        texts = list(dict.fromkeys(text for lesson in lessons for text in (*lesson.facts, *lesson.passages)))
        vectors = dict(zip(texts, self._models.encoder.passages(texts), strict=True))
        waiting: list[_Lesson] = []
        for lesson in lessons:
            if lesson.facts and any(earlier.facts for earlier in waiting):  # It must be compared with those.
                self._save(waiting, vectors)
                waiting = []
            waiting.append(lesson)
        self._save(waiting, vectors)

    def _read(self, message: Message) -> _Lesson | None:
        if not self._store.backlog.is_unfinished(message):
            return None
        learned = self._store.backlog.is_learned(message)
        if learned:
            texts, secret = [fact.text for fact in self._store.facts.mentioned_in(message.id)], message.secret
        else:
            texts, secret = self._extract(message)
        return _Lesson(message, [] if learned else texts, [] if secret else _passages(message.text, texts), secret)

    @contextmanager
    def revising(self, facts: Sequence[NewFact]) -> Iterator[list[Revision]]:
        """A write transaction, with each fact's revision against the store as that transaction finds it.

        The reader runs before the lock is taken, and again under it only if another writer added a fact meanwhile.
        """
        stamp = self._store.fact_entries.stamp()
        revisions = [revise(fact, self._store, self._models) for fact in facts]
        with self._db.transaction():
            if self._store.fact_entries.stamp() != stamp:
                revisions = [revise(fact, self._store, self._models) for fact in facts]
            yield revisions

    def _save(self, lessons: Sequence[_Lesson], vectors: Mapping[str, NDArray[np.float32]]) -> None:
        stated = [
            (lesson, NewFact(text, lesson.at, periods(text, lesson.at), vectors[text], lesson.context))
            for lesson in lessons
            for text in lesson.facts
        ]
        with self.revising([fact for _, fact in stated]) as revisions:
            # Another process may have finished a message, or erased part of it, while the models ran.
            waiting = [lesson for lesson in lessons if self._store.backlog.is_unfinished(lesson.message)]
            for (lesson, fact), revision in zip(stated, revisions, strict=True):
                if lesson in waiting:
                    self.keep(fact, revision, lesson.message.id)
            for lesson in waiting:
                message = lesson.message
                self._store.passages.put(message.id, lesson.passages, np.array([vectors[p] for p in lesson.passages]))
                self._store.chats.hide(message.id, [(0, len(message.text))] if lesson.secret else [])
                self._store.backlog.finish(message.id)
        self._store.passages.index.sync()

    def judge(self, reply: Message) -> None:
        """Look for secrets in a saved reply."""
        self._store.chats.hide(reply.id, [(0, len(reply.text))] if find_secrets(reply.text) else [])

    def _extract(self, message: Message) -> tuple[list[str], bool]:
        """The message's facts, and whether it gives a secret."""
        previous = self._store.chats.previous_text(message)
        summary = self._models.summarizer.summarize(message.text, previous)
        if summary.doubtful and len(message.text.split()) <= _CHECKED_WORDS:
            # A doubtful fact stays only if the reader agrees that the exchange says it.
            said = f"{(previous or '')[-100:]} {message.text}".strip()
            relations = self._models.reader.relate([(said, fact) for fact in summary.doubtful])
            unsaid = {
                fact for fact, relation in zip(summary.doubtful, relations, strict=True) if relation.repeats < _SAID
            }
            summary = replace(summary, facts=[fact for fact in summary.facts if fact not in unsaid])
        values = find_secrets(message.text, previous)
        cued = mentions_secret(f"{(previous or '')[-200:]} {message.text}")
        if not values and summary.secret < (0.5 if cued else 0.97):
            return [fact for fact in summary.facts if not find_secrets(fact)], False
        # Where only the model saw the secret, any word that is not plain letters may be it.
        barred = content_words(" ".join(values or re.findall(r"\S*\d\S*", message.text)))
        return [fact for fact in summary.facts if not (content_words(fact) & barred or mentions_secret(fact))], True

    def add(self, text: str, at: datetime) -> Fact:
        """Keep a fact as the user worded it. If it repeats a current fact word for word, that one is returned."""
        new = NewFact(text, at, periods(text, at), self._models.encoder.passages([text])[0])
        with self.revising([new]) as [revision]:
            if revision.repeats and content_words(revision.repeats.text) != content_words(text):
                revision.repeats = None
            return self.keep(new, revision, None)

    def edit(self, old: Fact, text: str, at: datetime) -> Fact:
        known = {period.phrase: period for period in old.dates}  # "Yesterday" still means the day that it meant.
        dates = [known.get(period.phrase, period) for period in periods(text, at)]
        new = NewFact(text, at, dates, self._models.encoder.passages([text])[0])
        with self._db.transaction():
            return self.keep(new, Revision(replaces=[old]), None)

    def keep(self, new: NewFact, revision: Revision, message_id: int | None) -> Fact:
        facts = self._store.facts

        def still_current(fact: Fact | None) -> Fact | None:
            return fact if fact and facts.is_current(fact.id) else None

        fact = still_current(revision.repeats)
        if fact is None:
            fact = facts.add(new.text, new.at, new.dates, message_id)
            self._index(fact, new.vector[None])
            if newer := still_current(revision.replaced_by):
                facts.replace(fact.id, newer.id)
        for old in filter(None, map(still_current, revision.replaces)):
            facts.replace(old.id, fact.id)
        if message_id:
            facts.mention(message_id, fact.id)
        return facts.get(fact.id)

    def _index(self, fact: Fact, vectors: NDArray[np.float32]) -> None:
        if self._store.backlog.claim(fact.id):
            self._store.fact_entries.put(fact.id, [fact.text], vectors)

    def catch_up(self, progress: Progress | None = None, *, imports: bool = True) -> None:
        """Finish interrupted work, oldest first, and re-encode what another encoder encoded.

        Without `imports`, an import's own backlog is left to the import.
        """
        backlog = self._store.backlog
        backlog.expect_encoder(manifest()["encoder"]["encoder.onnx"])
        facts = list(self._store.facts.by_id(backlog.fact_ids(imports=imports)).values())
        sizes = backlog.message_sizes(imports=imports)
        done, total = len(facts), len(facts) + len(sizes)
        report = progress or (lambda *_: None)
        for start in range(0, len(facts), _BATCH):
            batch = facts[start : start + _BATCH]
            vectors = self._models.encoder.passages([fact.text for fact in batch])
            with self._db.transaction():
                for fact, vector in zip(batch, vectors, strict=True):
                    self._index(fact, vector[None])
            self._store.fact_entries.index.sync()
            report(start + len(batch), total)
        for ids in _batches(sizes):
            messages = self._store.chats.by_id(ids)
            self._learn([messages[id_] for id_ in ids if id_ in messages])
            report(done := done + len(ids), total)
        backlog.end_redoing()


def _batches(sizes: Iterable[tuple[int, int]]) -> Iterator[list[int]]:
    """The ids of messages, given with their lengths, in runs that are short in both."""
    ids: list[int] = []
    characters = 0
    for id_, size in sizes:
        if ids and (len(ids) == _BATCH or characters + size > _BATCH_CHARACTERS):
            yield ids
            ids, characters = [], 0
        ids.append(id_)
        characters += size
    if ids:
        yield ids


def _passages(text: str, facts: Sequence[str]) -> list[str]:
    """The message in pieces that the encoder can read whole, each followed by those of its facts that add words."""
    pieces = [text[words[0].start : words[-1].end] for words in windows(split_words(text), _PASSAGE_WORDS)]
    words = [content_words(piece) for piece in pieces]
    for fact in facts if pieces else []:
        stated = content_words(fact)
        best = max(range(len(pieces)), key=lambda i: len(words[i] & stated))
        if stated - words[best]:
            pieces[best] += f" ({fact})"
    return pieces
