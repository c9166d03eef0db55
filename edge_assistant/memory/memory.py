"""The public face of memory. It never loads the generator."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Self

from edge_assistant.errors import InputError, ModelError, StoreError
from edge_assistant.memory import forgetting
from edge_assistant.memory.forgetting import Erasure
from edge_assistant.memory.learning import Learner, Progress
from edge_assistant.memory.recall import Recalled, Recaller
from edge_assistant.memory.search import Search
from edge_assistant.memory.secrets import find_secrets
from edge_assistant.memory.specialists import Specialists
from edge_assistant.paths import home_folder
from edge_assistant.settings import Settings
from edge_assistant.storage.records import ChatSummary, Fact, Message
from edge_assistant.storage.store import Store
from edge_assistant.text import checked, whole_characters

MAX_FACT = 500  # Characters


def moment(at: datetime | None) -> datetime:
    if at is not None and at.utcoffset() is None:
        raise InputError("`at` needs a time zone. Pass, for example, at.astimezone().")
    return at or datetime.now().astimezone()


def checked_fact(text: str) -> str:
    text = " ".join(checked(text, "fact").split())
    if len(text) > MAX_FACT:
        raise InputError(f"A fact can have at most {MAX_FACT} characters. Split it, or send it as a message.")
    if find_secrets(text):
        raise InputError("That looks like a secret, and secrets are never kept as facts. Use a password manager.")
    return text


class Memory:
    """Safe to share between threads, and to open from several processes at once."""

    def __init__(self, store: Store, settings: Settings, models: Specialists | None = None) -> None:
        self.store, self.settings = store, settings
        self.models = models or Specialists(settings.threads)
        self.learner, self.search = Learner(store, self.models), Search(store, self.models)
        self.recaller = Recaller(store, self.models, self.search)

    @classmethod
    def open(cls, home: str | Path | None = None, *, read_only: bool = False, progress: Progress | None = None) -> Self:
        """`progress` follows any work that an earlier run left unfinished, or that a new encoder calls for."""
        folder = home_folder(home)
        store = Store(folder, read_only=read_only)
        try:
            memory = cls(store, Settings.load(folder))
            if not read_only:
                with suppress(ModelError, StoreError):  # What is stored must stay readable; the work waits.
                    memory.learner.catch_up(progress, imports=False)
        except BaseException:
            store.close()
            raise
        return memory

    def observe(
        self, message: str, previous: str | None = None, at: datetime | None = None, chat: object = None
    ) -> list[Fact]:
        """Save a user's message durably, and return the new facts learned from it."""
        label = None if chat is None else whole_characters(str(chat))
        previous = whole_characters(previous) if previous else None
        saved = self.store.chats.add_message(label, "user", checked(message), moment(at), previous=previous)
        return self.learner.learn(saved)

    def facts(self) -> list[Fact]:
        """The current facts, oldest first."""
        return self.store.facts.current()

    def search_facts(self, query: str, k: int = 10, at: datetime | None = None, *, rerank: bool = True) -> list[Fact]:
        """The best `k` current facts, best first, however weak."""
        asked = self.search.query(whole_characters(query), moment(at))
        found = self.search.facts(asked, _count(k), self.search.messages(asked, 10))[: max(k, 30)]
        order = (
            self.search.rerank(asked, [f.text for f, _ in found], [s for _, s in found])
            if rerank
            else range(len(found))
        )
        return [found[place][0] for place in order[:k]]

    def search_messages(
        self, query: str, k: int = 10, at: datetime | None = None, *, rerank: bool = True
    ) -> list[Message]:
        """The best `k` of the user's messages, outdated ones too, best first, however weak."""
        asked = self.search.query(whole_characters(query), moment(at))
        hits = self.search.messages(asked, _count(k))
        order = (
            self.search.rerank(asked, [h.passage for h in hits], [h.score for h in hits])
            if rerank
            else range(len(hits))
        )
        return [hits[place].message for place in order[:k]]

    def ask(self, question: str, at: datetime | None = None) -> Recalled | None:
        """The memory that answers a question, with the exact words in `.answer`, or None if it was never told."""
        recall = self.recaller.recall(checked(question, "question"), moment(at), asking=True)
        return next((memory for memory in recall.memories if memory.answer), None)

    def add(self, text: str, at: datetime | None = None) -> Fact:
        """Keep a fact in the user's own words. Like a learned one, it replaces any that it outdates."""
        return self.learner.add(checked_fact(text), moment(at))

    def edit(self, fact_id: int, text: str) -> Fact:
        """Replace a fact with new wording. The old wording stays in its history."""
        return self.learner.edit(self._current(fact_id), checked_fact(text), moment(None))

    def _current(self, fact_id: int) -> Fact:
        fact = self.store.facts.get(fact_id)
        if fact.replaced_by:
            raise InputError(
                f"Fact {fact_id} was replaced. Use fact {self.store.facts.latest(fact).id}, or restore it."
            )
        return fact

    def pin(self, fact_id: int, pinned: bool = True) -> None:
        """A pinned fact is in every chat's prompt."""
        self.store.facts.pin(self._current(fact_id).id, pinned)

    def history(self, fact_id: int) -> list[Fact]:
        return self.store.facts.history(fact_id)

    def restore(self, fact_id: int) -> Fact:
        """Undo a replacement: the fact is current again, beside the one that had replaced it."""
        if not self.store.facts.get(fact_id).replaced_by:
            raise InputError(f"Fact {fact_id} is already current. See: edge-assistant memories history {fact_id}")
        self.store.facts.replace(fact_id, None)
        return self.store.facts.get(fact_id)

    def plan_forget(self, fact_id: int) -> Erasure:
        """What `forget` would erase: the fact, its history, and every text that states it."""
        return forgetting.plan_fact(self.store, fact_id)

    def plan_forget_chat(self, chat_id: int) -> Erasure:
        """What `forget_chat` would erase: the chat, the facts learned from it, and every text that states them."""
        return forgetting.plan_chat(self.store, chat_id)

    def erase(self, erasure: Erasure) -> None:
        """Carry out a plan. It cannot be undone, and backups made earlier still hold what it erased."""
        forgetting.erase(self.store, erasure)

    def forget(self, fact_id: int) -> None:
        self.erase(self.plan_forget(fact_id))

    def forget_chat(self, chat_id: int) -> None:
        self.erase(self.plan_forget_chat(chat_id))

    def unlearn(self, fact_id: int) -> None:
        """Drop a fact that should not have been learned, and bring back what it replaced. The transcript stays."""
        sources = self.store.chats.where("id IN (SELECT message_id FROM mentions WHERE fact_id = ?)", fact_id)
        forgetting.unlearn(self.store, fact_id)
        for message in sources:
            self.learner.learn(message)  # Makes its passages again, without the fact.

    def chats(self, *, limit: int = -1) -> list[ChatSummary]:
        """The most recently used first."""
        return self.store.chats.list_chats(limit=limit)

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _count(k: int) -> int:
    if k < 0:
        raise InputError(f"The number of results cannot be negative: {k}.")
    return k
