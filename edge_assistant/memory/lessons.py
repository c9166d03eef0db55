"""Reads a saved message with its chat, and works out all that it adds to the store. Nothing is written here."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from edge_assistant.inference.exchange import recap
from edge_assistant.inference.words import split_words, windows
from edge_assistant.memory.extraction import Exchange, extract
from edge_assistant.memory.secrets import TURNS, Secrets
from edge_assistant.memory.specialists import Specialists
from edge_assistant.storage.records import Fact, Message
from edge_assistant.storage.store import Store
from edge_assistant.text import content_words

_PASSAGE_WORDS = 90
_CUE_WORDS = 30
_CORRECTED_TURNS = 3
_SAME_FACT = 0.6  # The share of the longer one's words that two wordings of one fact have in common.


@dataclass(frozen=True)
class Lesson:
    exchange: Exchange
    passages: list[str]
    facts: list[str] = field(default_factory=list)
    corrects: bool = False
    is_news: bool = False

    @property
    def message(self) -> Message:
        return self.exchange.message

    @property
    def context(self) -> str:
        """The user's own words, where they are about one fact and so may hold a cue to it."""
        return self.short_text if len(self.facts) == 1 or self.corrects else ""

    @property
    def short_text(self) -> str:
        text = self.exchange.text
        return text if len(text.split()) <= _CUE_WORDS else ""

    @property
    def may_update(self) -> bool:
        """Whether the message as a whole is worth reading as a change to one fact."""
        return bool(self.short_text) and (self.is_news or self.corrects or bool(self.facts)) and not self.message.secret

    @property
    def may_change_facts(self) -> bool:
        return bool(self.facts) or self.corrects or self.may_update

    def correctable(self, store: Store) -> list[Fact]:
        """If the message is a correction, the current facts that the turns just before it stated."""
        turns = self.exchange.earlier[-_CORRECTED_TURNS:] if self.corrects else ()
        return [fact for turn in turns for fact in store.facts.mentioned_in(turn.id) if fact.replaced_by is None]

    def retractable(self, store: Store) -> list[Fact]:
        """What a correction that states nothing may take back: the last turn's facts, or earlier ones that it names.

        A fact that the user pinned, or had also said in another chat, is not so easily lost.
        """
        turns, words = [turn.id for turn in self.exchange.earlier], content_words(self.exchange.text)
        fresh = [fact for fact in self.correctable(store) if fact.message_id in turns and not fact.pinned]
        return [fact for fact in fresh if fact.message_id == turns[-1] or words & content_words(fact.text)]


def read(message: Message, store: Store, models: Specialists) -> Lesson:
    """The message and the turns before it must have been judged for secrets."""
    if store.backlog.is_learned(message):
        return Lesson(Exchange(message), passages(message.without_secrets, _stated(message, store)))
    before, secrets = store.backlog.turns_before(message, TURNS), Secrets(store, models)
    reply = before[-1].without_secrets if before and before[-1].role == "assistant" else None
    previous = secrets.without_secrets(message.previous[-1000:]) if message.previous else reply
    earlier = [turn for turn in before if turn.role == "user"]
    recaps = [recap(turn.without_secrets, _stated(turn, store)) for turn in earlier]
    exchange = Exchange(message, earlier, previous, recaps)
    extraction = extract(exchange, models)
    dropped = store.facts.dropped(message.id)
    facts = [fact for fact in extraction.facts if not any(same_fact(fact, other) for other in dropped)]
    if not store.backlog.is_overruled(message):  # A tidy sentence can show what the message left unclear.
        facts = [fact for fact in facts if not secrets.in_learned(fact)]
    return Lesson(exchange, passages(exchange.text, facts), facts, extraction.corrects, extraction.is_news)


def _stated(message: Message, store: Store) -> list[str]:
    return [fact.text for fact in store.facts.mentioned_in(message.id)]


def same_fact(first: str, second: str) -> bool:
    one, other = content_words(first), content_words(second)
    return len(one & other) >= _SAME_FACT * max(len(one), len(other))


def passages(text: str, facts: Sequence[str]) -> list[str]:
    """The message in pieces that the encoder can read whole, each followed by those of its facts that add words."""
    pieces = [text[words[0].start : words[-1].end] for words in windows(split_words(text), _PASSAGE_WORDS)]
    words = [content_words(piece) for piece in pieces]
    for fact in facts if pieces else []:
        stated = content_words(fact)
        best = max(range(len(pieces)), key=lambda i: len(words[i] & stated))
        if stated - words[best]:
            pieces[best] += f" ({fact})"
    return pieces
