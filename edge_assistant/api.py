"""The public face of memory. It never loads the generator."""

import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Self

from edge_assistant.errors import InputError, ModelError, StoreError
from edge_assistant.memory import relearning
from edge_assistant.memory.forgetting import Erasure, Forgetter, Way
from edge_assistant.memory.learning import Learner, Progress
from edge_assistant.memory.relearning import Relearning
from edge_assistant.memory.search import Search
from edge_assistant.memory.specialists import Specialists
from edge_assistant.paths import home_folder
from edge_assistant.recall.evidence import Answer, Due
from edge_assistant.recall.greeting import opening_line
from edge_assistant.recall.recaller import Recaller
from edge_assistant.settings import Settings
from edge_assistant.storage.records import ChatSummary, Fact, Message
from edge_assistant.storage.store import Store
from edge_assistant.text import checked, moment, whole_characters

MAX_FACT = 500  # Characters
_MAX_REQUEST = 400
_LOST = "The database holds less than it did, though nothing was forgotten. Run: edge-assistant doctor"


def checked_fact(text: str) -> str:
    text = " ".join(checked(text, "fact").split())
    if len(text) > MAX_FACT:
        raise InputError(f"A fact can have at most {MAX_FACT} characters. Split it, or send it as a message.")
    return text


class Memory:
    """Safe to share between threads, and to open from several processes at once."""

    def __init__(self, store: Store, settings: Settings, models: Specialists | None = None) -> None:
        self.store, self.settings = store, settings
        self.models = models or Specialists(settings.threads)
        self.learner, self.search = Learner(store, self.models), Search(store, self.models)
        self.recaller = Recaller(store, self.models, self.search)
        self.forgetter = Forgetter(store, self.models, self.learner)

    @classmethod
    def open(
        cls,
        home: str | Path | None = None,
        *,
        read_only: bool = False,
        catch_up: bool = True,
        progress: Progress | None = None,
    ) -> Self:
        """Without `catch_up`, no model runs until one is needed, and unfinished work waits."""
        folder = home_folder(home)
        settings = Settings.load(folder)
        memory = cls(Store(folder, read_only=read_only), settings)
        try:
            memory.forgetter.finish()
            with suppress(ModelError, StoreError):  # What is stored must stay readable; the work waits.
                if catch_up:
                    memory.catch_up(progress)
        except BaseException:
            memory.close()
            raise
        return memory

    @property
    def read_only(self) -> bool:
        return self.store.db.read_only

    def require_writable(self) -> None:
        self.store.db.require_writable()

    def catch_up(self, progress: Progress | None = None) -> None:
        """Finish the work that an earlier run left, or that a new model calls for. An import's backlog waits."""
        if not self.read_only:
            self.learner.catch_up(progress, imports=False)

    def load(self) -> None:
        """Load the models that a turn needs now, rather than at their first use."""
        for name in ("router", "encoder", "reader", "summarizer"):
            getattr(self.models, name)

    def warnings(self) -> list[str]:
        """What the user must be told about the folder itself."""
        lost = _LOST if self.store.witness.has_lost() else None
        return [warning for warning in (lost, self.forgetter.unfinished()) if warning]

    def erasures(self) -> int:
        """How many times any process has erased something. Whoever shows stored text rereads it when this changes."""
        return self.store.erasures()

    def observe(
        self,
        message: str,
        previous: str | None = None,
        at: datetime | None = None,
        chat: object = None,
        *,
        as_message: bool = False,
    ) -> list[Fact]:
        """Save a user's message durably, and return the new facts learned from it.

        `as_message` is the user's word that it is no request to forget.
        """
        text, at = checked(message), moment(at)
        if not as_message and self.is_request_to_forget(text):
            warnings.warn("A request to forget is not saved, and erased nothing. Use Memory.forget.", stacklevel=2)
            return []
        label = None if chat is None else whole_characters(str(chat))
        previous = whole_characters(previous) if previous else None
        return self.learner.learn(self.store.chats.add_message(label, "user", text, at, previous=previous))

    def to_forget(self, text: str, earlier: str | None = None) -> str | None:
        """What a message asks to have forgotten: "" for the last thing said, and None if it is no such request.

        Such a request is never saved. So a long message is not one, and neither is any while the router is damaged.
        """
        with suppress(ModelError):
            if len(text) <= _MAX_REQUEST:
                return self.recaller.route(text.strip(), moment(), earlier).to_forget
        return None

    def is_request_to_forget(self, text: str) -> bool:
        return self.to_forget(text) is not None

    def facts(self, *, last: int = -1) -> list[Fact]:
        """The current facts, oldest first."""
        return self.store.facts.current(last=last)

    def fact(self, fact_id: int) -> Fact:
        return self.store.facts.get(fact_id)

    def pinned(self) -> list[Fact]:
        return self.store.facts.pinned()

    def replaced_by(self, facts: Iterable[Fact]) -> list[Fact]:
        """The facts that these made outdated."""
        return [old for fact in facts for old in self.store.facts.replaced_by(fact.id)]

    def facts_holding(self, words: Sequence[str], limit: int) -> list[Fact]:
        """The latest current facts that hold every one of these words. It needs no model."""
        return self.store.facts.holding(words, limit)

    def count_facts(self) -> int:
        return self.store.facts.count()

    def search_facts(self, query: str, k: int = 10, at: datetime | None = None, *, rerank: bool = True) -> list[Fact]:
        """The best `k` current facts, best first, however weak."""
        return self.search.best_facts(whole_characters(query), _count(k), moment(at), rerank=rerank)

    def search_messages(
        self, query: str, k: int = 10, at: datetime | None = None, *, rerank: bool = True
    ) -> list[Message]:
        """The best `k` of the user's messages, outdated ones too, best first, however weak."""
        return self.search.best_messages(whole_characters(query), _count(k), moment(at), rerank=rerank)

    def search_replies(self, query: str, k: int = 10, at: datetime | None = None) -> list[Message]:
        """The same for the assistant's replies."""
        return self.recaller.replies(whole_characters(query), _count(k), moment(at))

    def ask(self, question: str, at: datetime | None = None) -> Answer | None:
        """The answer with its sources, or None if it was never told."""
        return self.recaller.ask(checked(question, "question"), moment(at))

    def agenda(self, days: int = 14, at: datetime | None = None) -> list[Due]:
        """What is coming up, soonest first."""
        return self.recaller.agenda(days, moment(at))

    def profile(self) -> dict[str, list[Fact]]:
        """The facts that matter, by heading."""
        return self.recaller.profile()

    def greeting(self, at: datetime | None = None) -> str | None:
        """A line with which a new chat may open."""
        return opening_line(self.store, self.models, moment(at)) if self.settings.greeting else None

    def add(self, text: str, at: datetime | None = None, *, harmless: bool = False) -> Fact:
        """Keep a fact in the user's own words. It replaces any that it outdates. `harmless` says it is no secret."""
        return self.learner.add(checked_fact(text), moment(at), harmless=harmless)

    def edit(self, fact_id: int, text: str, *, harmless: bool = False) -> Fact:
        """Replace a fact with new wording. The old wording stays in its history."""
        return self.learner.edit(self._current(fact_id), checked_fact(text), moment(), harmless=harmless)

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

    def plan_relearn(self, progress: Progress | None = None) -> Relearning:
        """What the present models would make of the same messages. It changes nothing."""
        return relearning.plan(self.store, self.models, progress)

    def relearn(self, plan: Relearning | None = None) -> Relearning:
        return relearning.apply(self.store, self.models, plan or self.plan_relearn())

    def mark_secret(self, message_id: int, value: str | None = None, *, secret: bool = True) -> Message:
        """The user's word that a value in a message, or all of it, is a secret or is none."""
        return self.learner.overrule(message_id, value, secret=secret)

    def ways_to_forget(self, subject: str = "", chat_id: int | None = None) -> list[Way]:
        """What a request to forget, made in that chat, may mean. The likeliest comes first."""
        return self.forgetter.ways(whole_characters(subject), chat_id)

    def plan_forget(self, fact_id: int) -> Erasure:
        """What `forget` would erase: the fact, its history, and every sentence that states it."""
        return self.forgetter.plan_fact(fact_id)

    def plan_forget_topic(self, subject: str) -> Erasure:
        return self.forgetter.plan_topic(checked(subject, "subject"))

    def plan_forget_chat(self, chat_id: int) -> Erasure:
        """What `forget_chat` would erase: the chat, the facts learned from it, and every sentence that states them."""
        return self.forgetter.plan_chat(chat_id)

    def erase(self, erasure: Erasure) -> str:
        """Carry out a plan, and return what to tell the user. It cannot be undone."""
        return self.forgetter.erase(erasure)

    def forget(self, fact_id: int) -> str:
        return self.erase(self.plan_forget(fact_id))

    def forget_chat(self, chat_id: int) -> str:
        return self.erase(self.plan_forget_chat(chat_id))

    def drop(self, fact_id: int) -> Fact:
        """Drop a fact that should not have been learned, and bring back what it replaced. Its message stays."""
        return self.forgetter.drop(fact_id)

    def chats(self, *, limit: int = -1) -> list[ChatSummary]:
        """The most recently used first."""
        return self.store.chats.list_chats(limit=limit)

    def chat(self, chat_id: int) -> ChatSummary:
        return self.store.chats.summary(chat_id)

    def rename_chat(self, chat_id: int, title: str) -> None:
        self.store.chats.rename(self.chat(chat_id).id, " ".join(checked(title, "title").split())[:MAX_FACT])

    def chats_holding(self, words: Sequence[str], limit: int) -> list[ChatSummary]:
        """The latest chats that hold every one of these words. It needs no model."""
        return self.store.chats.holding(words, limit)

    def chats_saying(self, text: str, limit: int) -> list[int]:
        """The ids of the latest chats in which the user lately typed exactly this."""
        return self.store.chats.typed_in(whole_characters(text), limit)

    def count_chats(self) -> int:
        return self.store.chats.count()

    def messages(self, chat_id: int, *, last: int = -1) -> list[Message]:
        """A chat's transcript, secrets included."""
        return self.store.chats.messages(self.chat(chat_id).id, last=last)

    def message(self, message_id: int | None) -> Message | None:
        return self.store.chats.get(message_id)

    def typed_lately(self, limit: int) -> list[str]:
        """The user's latest messages that hold no secret, oldest first."""
        messages = self.store.chats.typed_lately(limit)
        return [message.text for message in messages if message.without_secrets == message.text]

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
