"""The rows of a list, count or total: each candidate judged, kept to the period, and each event counted once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from edge_assistant.memory.amounts import Amount, amount_at, amounts, in_shared_units
from edge_assistant.memory.search import Query
from edge_assistant.recall import blend
from edge_assistant.recall.days import Day, day_of
from edge_assistant.recall.evidence import Row
from edge_assistant.recall.finder import Finder, Found, features
from edge_assistant.text import content_words

if TYPE_CHECKING:
    from edge_assistant.inference.reader import Tally

COUNTS, MAY_COUNT = 0.4, 0.12
FIRST_PAGE, _PAGE, _MOST = 30, 15, 300  # Messages
_FACTS = 20
_LIFT = 5  # The most by which a row's score may exceed the reader's.
_REPEATS, _SUBTRACTS, _ALSO_COUNTS, _AS_LIKELY = 0.5, 0.5, 0.9, 0.1
_PAIRS_READ, KIN_READ = 60, 12


@dataclass(frozen=True)
class Entry:
    found: Found
    day: Day
    item: str = ""
    amount: Amount | None = None
    quantity: Amount | None = None
    subtracts: bool = False
    ceiling: float = 1.0  # Nearness cannot overrule the reader's plain no: someone else's bill is very near.
    correction: Row | None = None  # The later words that gave it its amount.

    @property
    def row(self) -> Row:
        return self.found.row

    @property
    def rows(self) -> list[Row]:
        return [self.row, *filter(None, [self.correction])]

    @property
    def score(self) -> float:
        return self.found.score


@dataclass(frozen=True)
class Judged:
    entries: list[Entry]  # Every candidate, best first.
    partial: bool = False  # Rows were still qualifying when the limit was reached.


def judge(finder: Finder, query: Query, *, first_page: int = FIRST_PAGE, most: int = _MOST) -> Judged:
    """Reads on down the results for as long as rows qualify."""
    entries: list[Entry] = []
    for page in pages(finder, query, first_page, most):
        judged = _entries(finder, query.text, page, max((entry.found.cosine for entry in entries), default=0.0))
        entries += judged
        last_half = judged[len(judged) // 2 :] if len(judged) == len(entries) else judged
        if not any(entry.score > COUNTS for entry in last_half):
            return Judged(_best_first(entries))
    sources = {entry.found.source for entry in entries}
    return Judged(_best_first(entries), partial=len(sources) > most - _PAGE)


def pages(finder: Finder, query: Query, first_page: int, most: int) -> Iterator[list[Found]]:
    """The first page also has the facts that say more than their sentences, or share them with another."""
    hits = finder.search.messages(query, first_page)
    facts = finder.of_facts([fact for fact, _ in finder.search.facts(query, _FACTS, hits)[:_FACTS]], query)
    read: set[int] = set()
    while unread := [hit for hit in hits if hit.message.id not in read][: _PAGE if read else first_page]:
        page = [one for hit in unread for one in finder.of_hit(hit, query)]
        yield page if read else [*(one for one in facts if _says_more(one, page)), *page]
        read |= {hit.message.id for hit in unread}
        if len(read) >= most:
            return
        if len(hits) < len(read) + _PAGE:
            hits = finder.search.messages(query, most)


def _says_more(fact: Found, page: Sequence[Found]) -> bool:
    behind = [one for one in page if fact.row.fact in one.facts and not one.row.outdated]
    if not behind or len(behind[0].facts) > 1:
        return True
    return len(content_words(fact.row.text) - content_words(behind[0].row.text)) > 1


def one_item_each(entries: Sequence[Entry]) -> list[Entry]:
    """Only one item and amount are read from a row, so a piece that tells of several gives way to its facts."""
    facts = {entry.row.fact: entry for entry in entries if entry.row.fact and entry.score > COUNTS}

    def tells_several(piece: Entry) -> bool:
        own = [facts[fact] for fact in piece.found.facts if fact in facts]
        items = {entry.item.casefold() for entry in own if entry.item}
        return len(items) > 1 or len({entry.amount.value for entry in own if entry.amount}) > 1

    return [entry for entry in entries if entry.row.fact or not tells_several(entry)]


def further_amounts(finder: Finder, question: str, entries: Sequence[Entry]) -> list[Entry]:
    """The other amounts that surely count, in rows that do."""
    counting = [entry for entry in entries if entry.score > COUNTS]
    others = [one for one in _each_amount(counting) if not any(is_same_amount(one, known) for known in counting)]
    return [entry for entry, chance in _read_alone(finder, question, others) if chance > _ALSO_COUNTS]


def amounts_alike(finder: Finder, question: str, entry: Entry) -> list[Entry]:
    """Those amounts of one doubtful row that are about as likely to count as its likeliest."""
    read = _read_alone(finder, question, _each_amount([entry]))
    best = max((chance for _, chance in read), default=0.0)
    return [one for one, chance in read if chance > _AS_LIKELY * best]


def _each_amount(entries: Sequence[Entry]) -> list[Entry]:
    """A fact has the same amounts as the words behind it, so each is kept once."""
    each = [replace(entry, amount=one, correction=None) for entry in entries for one in _alike_amounts(entry)]
    return [one for place, one in enumerate(each) if not any(is_same_amount(one, other) for other in each[:place])]


def _read_alone(finder: Finder, question: str, entries: Sequence[Entry]) -> list[tuple[Entry, float]]:
    """The reader marks one amount in a row, so "90 for tyres and 25 for balancing" is read again with only the 25."""
    texts = [_with_only_its_amount(entry) for entry in entries[:KIN_READ]]
    return [
        (entry, tally.counts)
        for entry, text, tally in zip(entries, texts, finder.models.reader.tally(question, texts), strict=False)
        if (read := amount_at(text, tally.amount)) and entry.amount and read.value == entry.amount.value
    ]


def is_same_amount(one: Entry, other: Entry) -> bool:
    values = [entry.amount and entry.amount.value for entry in (one, other)]
    return one.found.source == other.found.source and values[0] == values[1]


def _alike_amounts(entry: Entry) -> list[Amount]:
    """Those in its row that could be added to its own, which is among them."""
    pairs = [in_shared_units([entry.amount, other]) for other in amounts(entry.row.text)] if entry.amount else []
    return [other for own, other in pairs if own.unit == other.unit]


def _with_only_its_amount(entry: Entry) -> str:
    text = entry.row.text
    for other in reversed(_alike_amounts(entry)):
        if entry.amount and other.start != entry.amount.start:
            text = text[: other.start] + text[other.end :]
    return text


def _entries(finder: Finder, question: str, page: Sequence[Found], best_cosine: float) -> list[Entry]:
    tallies = finder.models.reader.tally(question, [one.row.text for one in page])
    scores = blend.COUNTS.of(features(page, [tally.counts for tally in tallies], best_cosine))
    entries = [
        _entry(replace(one, score=p), tally, question) for one, tally, p in zip(page, tallies, scores, strict=True)
    ]
    return [entry for entry in entries if entry.score < MAY_COUNT / 4 or not _is_asking(finder, entry.row)]


def _is_asking(finder: Finder, row: Row) -> bool:
    return row.message is not None and finder.is_asking(row.message)


def _entry(found: Found, tally: "Tally", question: str) -> Entry:
    text = found.row.text
    amount, quantity = amount_at(text, tally.amount), amount_at(text, tally.quantity)
    day, ceiling = day_of(found.row, tally.item or question), max(MAY_COUNT, _LIFT * tally.counts)
    return _scored(Entry(found, day, tally.item, amount, quantity, tally.subtracts > _SUBTRACTS, ceiling), found.score)


def _scored(entry: Entry, score: float) -> Entry:
    return replace(entry, found=replace(entry.found, score=min(score, entry.ceiling)))


def by_kinship(finder: Finder, entries: Sequence[Entry]) -> list[Entry]:
    """Scores the best rows again. Those of one list resemble each other, if not always the question."""
    best = entries[:KIN_READ]
    scores = blend.KINSHIP.of(kinship(finder, [entry.found for entry in best]))
    rescored = list(map(_scored, best, scores))
    return _best_first([*rescored, *entries[KIN_READ:]])


def kinship(finder: Finder, found: Sequence[Found]) -> list[blend.Features]:
    """Each row's score, with its cosine to the likely rows of other messages in place of that to the question."""
    if not found:
        return []
    vectors = np.array(finder.models.encoder.passages([one.statement for one in found]))
    weights = 1e-4 + np.array([[other.score**2 * (other.source != one.source) for other in found] for one in found])
    cosines = (vectors @ vectors.T * weights).sum(1) / weights.sum(1)
    akin = [replace(one, cosine=cosine) for one, cosine in zip(found, cosines.tolist(), strict=True)]
    return features(akin, [one.score for one in found])


def _best_first(entries: Sequence[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: -entry.score)


def once_each(finder: Finder, entries: Sequence[Entry], question: str, *, by_item: bool) -> list[Entry]:
    """Of the tellings of one event, the first in `entries`. `by_item` makes all mentions of one item the same."""
    asked = content_words(question)
    verdicts = {pair: _is_same(*pair, asked, by_item) for pair in combinations(entries, 2)}
    unsettled = [pair for pair, verdict in verdicts.items() if verdict is None][:_PAIRS_READ]
    in_order = [sorted(pair, key=lambda entry: entry.row.said_at) for pair in unsettled]
    relations = finder.models.reader.relate(
        [(later.row.dated_text, earlier.row.dated_text) for earlier, later in in_order]
    )
    verdicts |= {pair: relation.repeats > _REPEATS for pair, relation in zip(unsettled, relations, strict=True)}
    kept: list[Entry] = []
    for entry in entries:
        if not any(verdicts[other, entry] for other in kept):
            kept.append(entry)
    return kept


def _is_same(one: Entry, other: Entry, asked: set[str], by_item: bool) -> bool | None:
    """None where only reading both can tell."""
    items = [content_words(entry.item) - asked for entry in (one, other)]
    same_item = all(items) and (items[0] <= items[1] or items[1] <= items[0])
    if by_item and same_item:
        return True
    if one.found.source == other.found.source and bool(set(one.found.facts) & set(other.found.facts)):
        return True  # A fact and the words behind it.
    if one.subtracts != other.subtracts or (one.amount and other.amount and one.amount.value != other.amount.value):
        return False
    if one.found.source == other.found.source:
        return same_item or not all(items)
    if one.day.stated and other.day.stated and not one.day.overlaps(other.day):
        return False
    is_same_day = one.day.stated and one.day.exact and one.day == other.day
    if same_item or (is_same_day and not all(items)):
        return True
    if all(items):
        return False if not one.day.overlaps(other.day) else None
    is_near = one.day.overlaps(other.day) or abs(one.day.likeliest - other.day.likeliest).days <= 3
    return None if is_near else False
