"""The one judge of secrets, for messages, replies and facts. It hides the value, and leaves the words around it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from edge_assistant.errors import InputError
from edge_assistant.memory.secret_patterns import formatted_secrets
from edge_assistant.memory.specialists import Specialists
from edge_assistant.storage.records import HIDDEN, Fact, Message, Span, masked, overlap
from edge_assistant.storage.store import Store

TURNS = 8  # How far back a chat is read.
_ANSWER_WORDS = 15  # A longer message says for itself what its values are.
_SHORTEST_ECHO = 4  # Characters. A shorter value may well recur by chance.


class Secrets:
    def __init__(self, store: Store, models: Specialists) -> None:
        self._store, self._models = store, models

    def find(self, text: str, previous: str | None = None) -> list[Span]:
        """Where the secret values are, in order. `previous` is the turn before, whoever wrote it."""
        judged = self._models.router.secrets(text, previous)
        marks = places(text, [HIDDEN])
        fresh = [span for span in judged if not any(overlap(span, mark) for mark in marks)]
        return _joined([*fresh, *formatted_secrets(text)])

    def in_learned(self, fact: str) -> list[Span]:
        """A second look, at a fact from a judged message. By itself it is trusted only for values with a digit."""
        return [(start, end) for start, end in self.find(fact) if any(map(str.isdigit, fact[start:end]))]

    def without_secrets(self, text: str) -> str:
        return masked(text, self.find(text))

    def read(self, messages: Iterable[Message]) -> dict[int, Message]:
        """Saved messages by id, each with the secrets that it has in its chat. Nothing is written."""
        judged: dict[int, Message] = {}
        for message in sorted(messages, key=lambda message: message.id):
            before = [judged.get(turn.id, turn) for turn in self._store.backlog.turns_before(message, TURNS)]
            judged[message.id] = replace(message, hidden=tuple(self._in_chat(message, before)))
        return judged

    def judge(self, messages: Iterable[Message]) -> None:
        """Record the secrets of saved messages, and hide them in whatever was made from those messages."""
        judged = self.read(messages)
        with self._store.db.transaction():
            for message in judged.values():
                if self._store.backlog.settle(message):
                    self._hide_in_facts(message)

    def _in_chat(self, message: Message, before: Sequence[Message]) -> list[Span]:
        text = message.text
        spans = [span for cue in _cues(message, before) for span in self.find(text, cue)]
        known = [*_values(text, spans), *(value for turn in before for value in hidden_values(turn))]
        spans += places(text, [value for value in known if len(value) >= _SHORTEST_ECHO])
        if message.hidden == ((0, len(text)),):  # An earlier release knew that there is one, but not where.
            return _joined(spans) or [(0, len(text))]
        return _joined([*spans, *(message.hidden or ())])

    def _hide_in_facts(self, message: Message) -> None:
        values = hidden_values(message)
        for fact in self._store.facts.mentioned_in(message.id) if values and message.role == "user" else ():
            if spans := places(fact.text, values):
                self._store.facts.reword(fact, masked(fact.text, spans))

    def hide_in(self, fact: Fact, spans: Sequence[Span]) -> None:
        """Hide secrets that a stored fact holds. The value stays in the transcript, where the user can read it."""
        values = _values(fact.text, spans)
        with self._store.db.transaction():
            if not self._store.facts.reword(fact, masked(fact.text, spans)):
                return
            source = self._store.chats.get(fact.message_id)
            if source is None or not places(source.text, values):
                source = self._store.chats.add_message(None, "user", fact.text, fact.said_at)
                self._store.facts.mention(source.id, fact.id)
                self._store.backlog.finish(source.id)
            hidden = _joined([*(source.hidden or ()), *places(source.text, values)])
            self._store.backlog.set_hidden(source.id, hidden)

    def overrule(self, message: Message, value: str | None, *, secret: bool) -> None:
        """The user's word on one value in a message, or on all of it. It also holds wherever that was repeated."""
        if value is not None and (not value.strip() or value not in message.text):
            raise InputError(f"Message {message.id} does not hold those words. Give them exactly as they were typed.")
        with self._store.db.transaction():
            for turn, named in self._named(message, value, secret):
                self._overrule(turn, named, value, secret)
            self._store.backlog.count_hiding()
            self._store.bookmark.unlink(missing_ok=True)

    def _named(self, message: Message, value: str | None, secret: bool) -> list[tuple[Message, list[Span]]]:
        """Each turn that the user's word concerns, with the spans in it."""
        reply = self._store.chats.reply_to(message) if message.role == "user" else None
        recalling = self._store.backlog.replies_given(message)
        if value is None:
            turns = filter(None, [message, reply, *(recalling if secret else ())])
            return [(turn, [(0, len(turn.text))]) for turn in dict.fromkeys(turns)]
        later = [turn for turn in self._store.chats.messages(message.chat_id) if turn.id > message.id]
        echoes = [(turn, places(turn.text, [value])) for turn in dict.fromkeys([*later, *recalling])]
        return [(message, _anywhere(message.text, value)), *(echo for echo in echoes if echo[1])]

    def _overrule(self, turn: Message, named: list[Span], value: str | None, secret: bool) -> None:
        spans = turn.hidden if turn.hidden is not None else self.find(turn.text)
        kept = [span for span in spans if not any(overlap(span, other) for other in named)]
        self._store.backlog.set_hidden(turn.id, _joined([*spans, *named]) if secret else kept, overruled=True)
        if turn.role != "user":
            return
        for fact in self._store.facts.mentioned_in(turn.id):
            gives_it_away = fact.message_id == turn.id if value is None else value.casefold() in fact.text.casefold()
            if gives_it_away if secret else HIDDEN in fact.text:
                self._store.facts.remove(fact.id)
        if not secret:
            self._store.backlog.learn_again(turn.id)


def hidden_values(message: Message) -> list[str]:
    return _values(message.text, message.hidden or ())


def places(text: str, values: Iterable[str]) -> list[Span]:
    """Where the values stand as whole words, in any letter case."""
    patterns = (rf"(?<!\w){re.escape(value)}(?!\w)" for value in set(values))
    return _joined(match.span() for pattern in patterns for match in re.finditer(pattern, text, re.IGNORECASE))


def _anywhere(text: str, value: str) -> list[Span]:
    return [match.span() for match in re.finditer(re.escape(value), text)]


def _cues(message: Message, before: Sequence[Message]) -> list[str | None]:
    """The turns that may say what a value is: the last, and for a bare answer also the user's own last."""
    last = message.previous or (before[-1].text if before else None)
    own = [turn.text for turn in before if turn.role == "user"][-1:]
    is_answer = message.role == "user" and len(message.text.split()) <= _ANSWER_WORDS
    return list(dict.fromkeys([last, *own])) if is_answer else [last]


def _values(text: str, spans: Iterable[Span]) -> list[str]:
    return [text[start:end] for start, end in spans]


def _joined(spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined
