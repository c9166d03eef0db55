"""Second steps: "my niece" leads to a name, and the name to what was said of her without that word."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from edge_assistant.inference.words import split_words
from edge_assistant.memory.search import Query
from edge_assistant.recall.finder import Finder, Found, closest_first
from edge_assistant.storage.entries import Entry
from edge_assistant.text import content_words

_STARTS, _ENDS, _KEPT = 3, 3, 2
_DATED, _FEW_DAYS, _READ_WITHIN = 2, 14, 40
_START_WORDS = 35
_NAMES, _MAY_ANSWER = 0.5, 0.1
_DISCOUNT = 0.92  # Two steps are less sure than one.


class Step(NamedTuple):
    start: Found
    end: Found  # It is scored as read after `start`.
    is_dated: bool = False  # The question names the days in which `start` happened, as in "what broke last week".

    @property
    def is_likely(self) -> bool:
        shared_names = proper_names(self.start.row.text) & content_words(self.end.row.text)
        return self.end.score > _MAY_ANSWER or self.is_dated or bool(shared_names)


def second_steps(finder: Finder, query: Query, ranked: Sequence[Found]) -> list[Step]:
    """The likeliest pairs of one of the best rows and another that shares a name with it."""
    told = [one for one in ranked if not one.only_asks]
    dated = closest_first(_said_within(finder, query), query.text)[:_DATED]
    likeliest = dated or [*closest_first(told, query.text)[:1], *told[: _STARTS - 1]]
    starts = list({one.source: one for one in reversed(likeliest) if finder.tells(one)}.values())
    steps = [Step(start, end) for start in starts for end in _linked(finder, query, start, 1 if dated else 2)]
    joined = {
        replace(end.row, text=_joined(finder, start, end), fact=None, answer=None): Step(start, end)
        for start, end, _ in steps
    }
    read = [Found(row, max(step.start.cosine, step.end.cosine)) for row, step in joined.items()]
    best: dict[object, Step] = {}
    for one in finder.answering(query.text, read):
        start, end, _ = joined[replace(one.row, answer=None)]
        is_in_end = (one.row.answer or "") in end.row.dated_text
        scored = replace(end, row=replace(end.row, answer=one.row.answer), score=_DISCOUNT * one.score * is_in_end)
        best.setdefault(end.source, Step(start, scored, bool(dated)))
    return sorted(best.values(), key=lambda step: (-step.is_likely, -step.end.score))[:_KEPT]


def _said_within(finder: Finder, query: Query) -> list[Found]:
    """What the user told in the days that the question names, where those are few."""
    if not query.dates or (query.dates[0].last - query.dates[0].first).days > _FEW_DAYS:
        return []
    messages = finder.store.chats.said_between(*query.spans()[0], _READ_WITHIN)
    found = [one for message in messages for one in finder.of_message(message, query)]
    return [one for one in found if not one.only_asks and finder.tells(one)]


def _joined(finder: Finder, start: Found, end: Found) -> str:
    """Where the first names someone, the second is read with their relation: "My godson Emeka plays the bassoon"."""
    for fact in (fact for fact in start.facts if fact.marks.about):
        [named] = finder.models.reader.read(f"What is {fact.marks.about.lower()} called?", [fact.text])
        if named.answers > _NAMES and named.answer in end.row.text:
            whom = fact.marks.about.removesuffix(named.answer).strip()
            return end.row.text.replace(named.answer, f"{whom} {named.answer}".strip(), 1)
    return f"{start.row.text} {end.row.text}"


def _linked(finder: Finder, query: Query, start: Found, least_shared: int) -> list[Found]:
    """Rows that share a name with `start`, or so many words."""
    text = finder.in_own_words(start, _START_WORDS).row.text
    names, words = _names(text) - content_words(query.text), content_words(text) - content_words(query.text)
    passages = finder.store.passages
    scores = passages.matching(f"{' '.join(sorted(names))} {' '.join(sorted(words))}", 4 * _ENDS)
    sure = proper_names(text) - content_words(query.text)

    def remoteness(entry: Entry) -> tuple[bool, bool, float]:
        held = content_words(entry.text)
        return not sure & held, not names & held, -scores[entry.id]

    entries = sorted(passages.fetch(scores), key=remoteness)
    own = [fact for fact in finder.lookups.holding_any(sorted(names), 4 * _ENDS) if fact.message_id is None]
    ends = finder.of_facts([fact for fact in own if fact != start.row.fact][:_ENDS], query)
    for entry in entries:
        message = finder.store.chats.get(entry.owner_id)
        if message is None or message.id == start.row.message_id or finder.is_asking(message):
            continue
        for one in finder.of_message(message, query, entry.text):
            shared = content_words(one.row.text) & words
            if not one.row.outdated and (shared & names or len(shared) >= least_shared) and finder.tells(one):
                ends.append(one)
                break
        if len(ends) >= _ENDS:
            break
    return ends


def proper_names(text: str) -> set[str]:
    """Its words whose capital is not just that of a sentence."""
    words = [word.text for word in split_words(text) if word.text.istitle() and not word.opens_sentence]
    return content_words(" ".join(words))


def _names(text: str) -> set[str]:
    """Its capitalised words. Of someone who types no capitals, any word may be a name."""
    if text.islower():
        return content_words(text)
    return content_words(" ".join(word.text for word in split_words(text) if word.text.istitle()))
