"""Chooses the few memories that a reply needs, and says when a question asks for something never told."""

import re
from dataclasses import dataclass, field, replace
from datetime import datetime
from math import exp, log
from operator import mul

from edge_assistant.memory.dates import periods, spoken, with_dates
from edge_assistant.memory.needs import ADVICE, needed_facts
from edge_assistant.memory.search import Hit, Query, Search
from edge_assistant.memory.specialists import Specialists
from edge_assistant.storage.records import Fact, Message
from edge_assistant.storage.store import Store
from edge_assistant.text import content_words

_FACTS_READ, _PASSAGES_READ, _KEPT = 6, 2, 3
_ANSWERS, _MAY_ANSWER, _HELPS, _HELPS_UNASKED, _PERSONAL = 0.45, 0.25, 0.17, 0.6, 0.4
_ANSWER_WEIGHTS, _HELP_WEIGHTS = (0.46, 8, 8, -0.5), (0.45, 28, 20, -2.2)
_ABOUT_ME = re.compile(
    r"\b(know|remember|learn\w*|stored|saved|tell me)\b.{0,20}\babout (me|myself)\b|^who am i\b", re.I
)
_OUR_TALK = re.compile(r"\bwhat (did|were|have|was) (we|i) (\w+ )?(talk|discuss|chat|ask)\w*( you| about)*\b", re.I)
_YOUR_REPLY = re.compile(r"\byou (gave|give|told|said|suggest|recommend|wrote|sent|showed|mention)\w*\b", re.I)
_FORMERLY = re.compile(r"\b(before|used? to|previous\w*|former\w*|originally|earlier|old one|my old|at first)\b", re.I)
_FOLLOW_UP = re.compile(r"\b(she|he|her|him|his|they|them|their|it|that|there)\b|^(and|what about)\b", re.I)
_FIRST_PERSON = re.compile(r"\b(i|im|my|mine|we|our)\b|\b(to|about|for|remind) me\W*$", re.I)
# These look like questions about the user, but the clock, the assistant or the chat itself answers them.
_NOT_REMEMBERED = re.compile(
    r"\b(day|time|date|year|month) (is it|today)\W*(today|now)?\W*$|\b(the|today's) date\W*$|\b(who|how|what) are you\b"
    r"|\bwhat('?s| is) your\b|^why (is|are|does|won't|isn't|doesn't)\b|\b(wrong|right|correct)\W*$",
    re.I,
)
_QUESTION = re.compile(
    r"\?|\b(wh(at|en|ere|ich|o|y)s?|how|remind me|remember|recall|tell me my)\b|^(is|was|am|do|does|did|have)\b", re.I
)
_BARE_QUESTION = re.compile(r"(wh\w+|how|do|did|is|am|remind)\b[^.,!?]{0,50}[?.]*", re.I)
_ASKS = re.compile(r"\?|\b(what|which|how|should|shall|can|could|help|need|want|(do|am|would) i|is it)\b", re.I)
_WHEN = re.compile(r"\b(when|what (date|day|month|year)|which (date|day|month|year)|how long)\b", re.I)
_NAMED = re.compile(r"\b(?:[Mm]y|[Oo]ur) ((?:[a-z-]+ )??[a-z-]+),?(?:'s name is| is called| is named| is)? (\w+)")


@dataclass(frozen=True)
class Recalled:
    """One memory, worded for the prompt, with its dates made absolute."""

    text: str
    said_at: datetime
    fact: Fact | None = None
    message: Message | None = None  # Set where no fact serves and the transcript itself is recalled.
    answer: str | None = None  # The words in it that answer the question.


@dataclass(frozen=True)
class Recall:
    memories: list[Recalled] = field(default_factory=list)
    never_told: bool = False
    news: bool = False  # The message only tells facts, and needs no memory.


def of_fact(fact: Fact) -> Recalled:
    return Recalled(with_dates(fact.text, fact.dates), fact.said_at, fact)


def _answering(memory: Recalled, answer: str) -> Recalled:
    """A message is cut to its statements: the generator would act on an old request again."""
    sentences = re.split(r"(?<=[.?!])(?<!\b[DM][rs]\.)(?<!Mrs\.)\s+", memory.text)
    last = next((i for i, sentence in enumerate(sentences) if answer in sentence), None)
    if memory.fact or last is None or sentences[last].endswith("?"):
        return replace(memory, answer=answer)
    before = [sentence for sentence in sentences[:last] if not sentence.endswith("?")][-1:]
    return replace(memory, text=" ".join([*before, sentences[last]]), answer=answer)


def _with_day_said(memory: Recalled) -> Recalled:
    if re.search(r"\b(19|20)\d\d\b", memory.text):
        return memory
    return replace(memory, text=f"{memory.text} (I said this on {spoken(memory.said_at.date())}.)")


def _blended(read: list[float], cosines: list[float], weights: tuple[float, float, float, float]) -> list[float]:
    """Probabilities that join the reader's with the encoder's, since the two err in different ways.

    The weights, fitted by logistic regression on validation questions, are for the reader's logit, the cosine, its
    distance from the best one, and the bias.
    """
    best = max(cosines, default=0.0)
    features = (
        (log((p + 1e-4) / (1.0001 - p)), cosine - 0.7, cosine - best, 1)
        for p, cosine in zip(read, cosines, strict=False)
    )
    return [1 / (1 + exp(-sum(map(mul, weights, row)))) for row in features]


def _best(scored: list[tuple[float, Recalled]], least: float, *, share: float = 0.75) -> list[Recalled]:
    """The few that are near the best. A message is kept only where it does clearly better than its own facts."""
    scored = sorted(((score * (1 if m.fact else 0.8), m) for score, m in scored if score > least), key=lambda p: -p[0])
    kept: list[Recalled] = []
    for score, memory in scored:
        sources = {other.fact.message_id for other in kept if other.fact}
        whole = {other.message.id for other in kept if other.message}
        covered = memory.message.id in sources if memory.message else memory.fact and memory.fact.message_id in whole
        if score > share * scored[0][0] and not covered:
            kept.append(memory)
    return kept[:_KEPT]


class Recaller:
    def __init__(self, store: Store, models: Specialists, search: Search) -> None:
        self._store, self._models, self._search = store, models, search

    def standing(self) -> list[Recalled]:
        """What belongs in every chat: pinned facts, and the latest wishes about how to reply."""
        wishes = ("I want you to %", "I don't want you to %", "%call me %", "I % answers%", "I % replies%")
        clause = f"replaced_by IS NULL AND ({' OR '.join(['text LIKE ?'] * len(wishes))}) ORDER BY time DESC LIMIT 4"
        facts = [*self._store.facts.pinned(), *self._store.facts.where(clause, *wishes)[::-1]]
        return [of_fact(fact) for fact in dict.fromkeys(facts)]

    def recall(self, text: str, at: datetime, *, earlier: str | None = None, asking: bool = False) -> Recall:
        """`earlier` is the user's last message in this chat. `asking` takes the text as a question, and reads more."""
        if len(text) < 100 and _ABOUT_ME.search(text):
            facts = self._store.facts.current(last=12)
            return Recall([of_fact(fact) for fact in facts], never_told=not facts)
        if not asking and self._only_tells(text):
            return Recall(news=True)
        follows = bool(earlier and len(text) < 80 and _FOLLOW_UP.search(text))
        query = self._search.query(f"{(earlier or '')[-160:]} {text}" if follows else text, at)
        if _OUR_TALK.search(text) and len(text) < 100 and (talk := self._talk(query)) is not None:
            return Recall(talk, never_told=not talk and not earlier)
        hits = self._search.messages(query, 10)
        if hits and not earlier and _YOUR_REPLY.search(query.text) and (replies := self._reply(query, hits)):
            return Recall(replies)

        depth = 2 if asking else 1
        ranked = [fact for fact, _ in self._search.facts(query, _FACTS_READ * depth, hits)][: _FACTS_READ * depth]
        passages = self._passages(hits, query)[: _PASSAGES_READ * depth]
        found = {memory: self._cosine(memory, query) for memory in (*map(of_fact, ranked), *passages)}
        found |= dict.fromkeys(self._through_names(query, ranked), max(found.values(), default=0.0))
        memories, cosines = list(found), list(found.values())
        question = query.text if len(query.text) < 240 else f"{query.text[:100]} {query.text[-140:]}"
        # In an empty store, any ordinary fact serves to learn whether the message asks about the user.
        verdicts = self._models.reader.read(question, [memory.text for memory in memories] or ["I like walking."])
        own = bool(_FIRST_PERSON.search(text))
        personal = sum(verdict.personal for verdict in verdicts) / len(verdicts) > (_PERSONAL if own else 0.95)
        personal = personal and (bool(_QUESTION.search(text)) or (not follows and len(text.split()) < 4))
        if not asking and (not personal or _NOT_REMEMBERED.search(text)):
            needed = [of_fact(fact) for fact in needed_facts(query.text, self._store)]
            helps = _blended([verdict.helps for verdict in verdicts], cosines, _HELP_WEIGHTS)
            useful = [(p, memory) for p, memory in zip(helps, memories, strict=True) if memory.fact]
            helping = _best(useful, _HELPS if ADVICE.search(text) else _HELPS_UNASKED, share=0.5)
            return Recall([] if personal else needed or helping)
        if _FORMERLY.search(text) and (former := self._former(query, ranked)):
            return Recall(former)
        answers = _blended([verdict.answers for verdict in verdicts], cosines, _ANSWER_WEIGHTS)
        scored = [(p, _answering(memory, v.answer)) for p, memory, v in zip(answers, memories, verdicts, strict=False)]
        # A chat shows a doubtful memory and lets the user judge; `ask` must be sure.
        kept = self._latest(_best(scored, _ANSWERS if asking else _MAY_ANSWER))
        if _WHEN.search(text):
            kept = [_with_day_said(memory) for memory in kept]
        own = own or any(name in fact.text for name in re.findall(r"(?<=\w )[A-Z]\w+", text) for fact in ranked)
        return Recall(kept, never_told=own and not kept and bool(_QUESTION.search(text)))

    def _latest(self, answers: list[Recalled]) -> list[Recalled]:
        """Less those that a later one probably outdates. That needs less proof than retiring a fact does."""
        pairs = [(new, old) for new in answers for old in answers if new.said_at > old.said_at]
        relations = self._models.reader.relate([(new.text, old.text) for new, old in pairs])
        outdated = [old for (_, old), relation in zip(pairs, relations, strict=True) if relation.replaces > 0.6]
        return [memory for memory in answers if memory not in outdated]

    def _only_tells(self, text: str) -> bool:
        if len(text) > 200 or _ASKS.search(text):
            return False
        said = content_words(text) - {"remember", "note"}
        return len(said - content_words(" ".join(self._models.summarizer.summarize(text).facts))) < 0.3 * len(said)

    def _cosine(self, memory: Recalled, query: Query) -> float:
        if memory.fact:
            return self._store.fact_entries.cosine(memory.fact.id, query.vector)
        return self._store.passages.cosine(memory.message.id if memory.message else 0, query.vector)

    def _passages(self, hits: list[Hit], query: Query) -> list[Recalled]:
        """The best messages, for what their facts left out. Not outdated ones, nor earlier askings."""
        asked, found = content_words(query.text), []
        for message, text in ((hit.message, hit.passage[:400]) for hit in hits[:10]):
            facts = self._store.facts.mentioned_in(message.id)
            only_asks = not facts and (content_words(text) <= asked or _BARE_QUESTION.fullmatch(text))
            restates = facts and len(content_words(text) - content_words(" ".join(f.text for f in facts))) <= 1
            if not only_asks and not restates and not any(fact.replaced_by for fact in facts):
                found.append(
                    Recalled(with_dates(text, periods(text, message.said_at)), message.said_at, message=message)
                )
        return found

    def _through_names(self, query: Query, ranked: list[Fact]) -> list[Recalled]:
        """A second hop: "my daughter" is Catriona, so what was said of Catriona is read as being about the daughter."""
        named = [(role, name) for fact in ranked[:4] for role, name in _NAMED.findall(fact.text) if name[0].isupper()]
        asked = content_words(query.text)
        role, name = next((pair for pair in named if pair[0].split()[-1] in asked), ("", ""))
        if not name:
            return []
        hop = self._search.query(
            re.sub(rf"\b((my|our) )?({role}|{role.split()[-1]})\b", name, query.text, flags=re.I), query.at
        )
        hits = [hit for hit in self._search.messages(hop, 10)[:6] if name in hit.passage]
        facts = [fact for fact, _ in self._search.facts(hop, 6, hits)[:6] if name in fact.text]
        return [
            replace(memory, text=(text := memory.text.replace(name, f"my {role} {name}", 1))[0].upper() + text[1:])
            for memory in (*map(of_fact, facts[:3]), *self._passages(hits, query)[:2])
            if role.split()[-1] not in content_words(memory.text)
        ]

    def _former(self, query: Query, ranked: list[Fact]) -> list[Recalled]:
        """For "where did I live before?": a replaced fact that answers, and what replaced it."""
        pairs = [(of_fact(old), of_fact(fact)) for fact in ranked for old in self._store.facts.replaced_by(fact.id)[:1]]
        verdicts = self._models.reader.read(_FORMERLY.sub("", query.text), [old.text for old, _ in pairs])
        for verdict, (old, new) in sorted(zip(verdicts, pairs, strict=True), key=lambda pair: -pair[0].answers):
            if verdict.answers > _ANSWERS:
                return [replace(old, text=f"Before that changed: {old.text}", answer=verdict.answer), new]
        return []

    def _talk(self, query: Query) -> list[Recalled] | None:
        """What the user brought up on the days named, or in the last chat. None if the question has another subject."""
        subject = content_words(_OUR_TALK.sub("", query.text)) - {"last", "time", "chat", "earlier"}
        if subject - content_words(" ".join(period.phrase for period in query.dates)):
            return None
        start, end = query.spans()[0] if query.dates else (-1e12, query.at.timestamp())
        clause = "time BETWEEN ? AND ? AND role = 'user' AND indexed AND NOT secret ORDER BY time DESC LIMIT 5"
        return [
            Recalled(f'On {spoken(m.said_at.date())} I said: "{m.text[:160]}"', m.said_at, message=m)
            for m in self._store.chats.where(clause, start, end)[::-1]
        ]

    def _reply(self, query: Query, hits: list[Hit]) -> list[Recalled]:
        subject = content_words(_YOUR_REPLY.sub("", query.text))
        for hit in hits[:3]:
            reply = self._store.chats.reply_to(hit.message)
            fresh = reply and not _YOUR_REPLY.search(hit.passage)
            if reply and fresh and subject & content_words(f"{hit.passage} {reply.text}"):
                text = f'I asked: "{hit.passage[:160]}" You replied: "{reply.text[:1200]}"'
                return [Recalled(text, reply.said_at, message=reply)]
        return []
