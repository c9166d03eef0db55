"""Plans erasures, offers them as choices, and carries out the one that is confirmed."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from edge_assistant.errors import InputError, ModelError, StoreError
from edge_assistant.memory.forgetting import wording
from edge_assistant.memory.forgetting.erasure import Erasure, Item
from edge_assistant.memory.forgetting.planning import Planner
from edge_assistant.memory.learning import Learner
from edge_assistant.memory.specialists import Specialists
from edge_assistant.storage.erasures import UNFINISHED, Erasures, Text, erasing
from edge_assistant.storage.records import Fact, Message, Span
from edge_assistant.storage.store import Store

_OFFERED = 3  # Single facts
_LABEL, _CUE = 80, 200  # Characters: of a choice's name, and before some words, which may say that they are a secret.
_WITHOUT_MODELS = "A model cannot run, so other wordings were not looked for. See: edge-assistant doctor"


class Way(NamedTuple):
    """One thing that the user may have meant."""

    label: str
    plan: Callable[[], Erasure]


class Forgetter:
    def __init__(self, store: Store, models: Specialists, learner: Learner) -> None:
        self._store, self._models, self._learner, self._stored = store, models, learner, Erasures(store.db)

    def plan_fact(self, fact_id: int) -> Erasure:
        return self._plan(lambda planner: planner.fact(fact_id))

    def plan_topic(self, subject: str) -> Erasure:
        if len(subject) > 500:
            raise InputError("Name what to forget in at most 500 characters.")
        return self._plan(lambda planner: planner.topic(subject.strip()))

    def plan_chat(self, chat_id: int) -> Erasure:
        messages = self._store.chats.messages(self._store.chats.summary(chat_id).id)
        return self._plan(lambda planner: planner.messages(messages))

    def plan_message(self, message_id: int) -> Erasure:
        message = self._store.chats.get(message_id)
        if message is None:
            raise InputError(f"There is no message {message_id}. See: edge-assistant chats show --json")
        return self._plan(lambda planner: planner.messages([message]))

    def _plan(self, work_out: Callable[[Planner], Erasure]) -> Erasure:
        """A damaged model must not stand between the user and an erasure."""
        try:
            erasure, caveats = self._with_secrets(work_out(Planner(self._store, self._models))), []
        except ModelError:
            erasure, caveats = work_out(Planner(self._store, None)), [_WITHOUT_MODELS]
        caveats += [f"{path.name}, kept from an upgrade, is deleted too." for path in self._stored.upgrade_copies()]
        return replace(erasure, caveats=(*caveats, *self._damaged_copies()))

    def _with_secrets(self, erasure: Erasure) -> Erasure:
        """Look for secrets in related texts that nobody has read yet, such as an import's, before they are shown."""

        def judged(item: Item) -> Item:
            if item.goes or item.text.hidden is not None:
                return item
            start = item.span[0]
            before = item.text.text[max(0, start - _CUE) : start]
            found = self._learner.secrets.find(item.words, before or None)
            return replace(item, text=replace(item.text, hidden=tuple((start + a, start + b) for a, b in found)))

        return replace(erasure, items=tuple(map(judged, erasure.items)))

    def _damaged_copies(self) -> list[str]:
        advice = "was kept by a salvage, and may still hold it. Delete that file once you no longer need it."
        return [f"{path} {advice}" for path in self._stored.damaged_copies()]

    def ways(self, subject: str = "", chat_id: int | None = None) -> list[Way]:
        """What a request to forget may mean, the likeliest first. `chat_id` is the chat in which it was made."""
        ways = self._ways_about(subject) if wording.keys(subject) else self._ways_lately(chat_id)
        if not ways:
            raise InputError("I hold nothing like that, so nothing was erased.")
        return ways

    def _ways_about(self, subject: str) -> list[Way]:
        """The topic, each of its facts alone, and the chat in which it came up last."""
        erasure = self.plan_topic(subject)
        facts = [erasure.known[item.text.id] for item in erasure.items if item.text.kind == "fact"]
        ways = [self._fact_way(fact) for fact in facts if fact.replaced_by is None][:_OFFERED]
        if erasure.items:
            ways.insert(
                0 if erasure.going else len(ways), Way(f"Everything about “{_short(subject)}”", lambda: erasure)
            )
        said = [item.text.id for item in erasure.going if item.text.is_message]
        last = self._store.chats.get(max(said, default=None))
        return [*ways, self._chat_way(last.chat_id)] if last else ways

    def _ways_lately(self, chat_id: int | None) -> list[Way]:
        """The latest facts, and of an open chat its last message and all of it."""
        facts = self._store.facts.current(last=_OFFERED)[::-1]
        ways = [self._fact_way(fact) for fact in facts]
        said = [turn for turn in self._store.chats.messages(chat_id or 0, last=2) if turn.role == "user"]
        for last in said[-1:]:
            is_newest = not facts or last.said_at >= facts[0].said_at
            ways.insert(0 if is_newest else len(ways), self._message_way(last))
            ways.append(self._chat_way(last.chat_id))
        return ways

    def _chat_way(self, chat_id: int) -> Way:
        title = self._store.chats.summary(chat_id).title
        return Way(f"The whole chat “{title}”", cache(partial(self.plan_chat, chat_id)))

    def _fact_way(self, fact: Fact) -> Way:
        return Way(fact.text, cache(partial(self.plan_fact, fact.id)))

    def _message_way(self, message: Message) -> Way:
        label = f"Your last message, “{_short(message.without_secrets)}”"
        return Way(label, cache(partial(self.plan_message, message.id)))

    def erase(self, erasure: Erasure) -> str:
        """Erase the items that go, and nothing else. Returns what to tell the user."""
        self._store.db.require_writable()
        if not erasure.going:
            return "Nothing was chosen, so nothing was erased."
        sources = [message.id for fact in erasure.facts for message in self._stored.stating(fact)]
        try:
            with erasing(self._store):
                self._remove(erasure.going)
        finally:
            self._index_again([*sources, *(item.text.id for item in erasure.going if item.text.kind == "user")])
        lines = [f"Erased. That was {erasure.amount()}.", *self._damaged_copies()]
        if self._stored.count_after(erasure.last_message_id):
            lines.append("Messages that were saved after the preview were not looked at, and stay.")
        return "\n".join(lines)

    def _remove(self, items: Sequence[Item]) -> None:
        spans: defaultdict[Text, list[Span]] = defaultdict(list)
        for item in items:
            spans[item.text].append(item.span)
        waiting = [text for text in spans if self._is_as_previewed(text, spans[text])]
        self._stored.forget_facts([text.id for text in waiting if text.kind == "fact"])
        emptied = []
        for text in waiting:
            if text.is_message and (message := self._store.chats.get(text.id)):
                rest, hidden = wording.cut(text.text, spans[text], message.hidden)
                if rest:
                    self._stored.cut_message(text.id, rest, hidden)
                else:
                    emptied.append(text.id)
            elif text.kind == "previous":
                self._stored.cut_previous(text.id, wording.cut(text.text, spans[text])[0])
            elif text.kind == "dropped":
                self._stored.forget_dropped(text)
            elif text.kind in ("title", "label"):
                self._stored.forget_name(text)
        self._stored.forget_messages(emptied)

    def _is_as_previewed(self, text: Text, spans: Sequence[Span]) -> bool:
        """False if this has been done already. If it has changed otherwise, the preview no longer holds."""
        stored = self._stored.stored(text)
        if stored not in (text.text, None, wording.cut(text.text, spans)[0]):
            raise InputError("Some of it has changed since the preview, so nothing was erased. Try again.")
        return stored == text.text

    def drop(self, fact_id: int) -> Fact:
        """Not an erasure: the message stays, with a record that it must not yield this fact again."""
        with self._store.db.transaction():
            fact = self._store.facts.get(fact_id)
            sources = [message.id for message in self._stored.stating(fact)]
            self._store.facts.withdraw(fact)
        self._index_again(sources)
        return fact

    def _index_again(self, message_ids: Sequence[int]) -> None:
        """Make the passages of messages that were learned before. If that fails, it waits with the other backlog."""
        backlog = self._store.backlog
        with suppress(ModelError, StoreError):
            for message in filter(backlog.is_learned, backlog.unfinished(message_ids)):
                self._learner.learn(message)

    def finish(self) -> None:
        """Finish an erasure that a full disk or a kill interrupted, if that is possible now."""
        if not self._store.db.read_only:
            with suppress(StoreError):  # `unfinished` goes on saying so.
                self._stored.finish()

    def unfinished(self) -> str | None:
        return UNFINISHED if self._stored.is_unfinished() else None


def _short(text: str) -> str:
    line = " ".join(text[: 4 * _LABEL].split())
    return line if len(line) <= _LABEL else f"{line[: _LABEL - 1]}…"
