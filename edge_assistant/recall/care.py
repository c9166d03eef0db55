"""What advice must heed: an allergy, a medicine or a condition, of the user or of anyone whom the request concerns."""

from dataclasses import replace

from edge_assistant.recall.advice import rare_words
from edge_assistant.recall.directions import direction
from edge_assistant.recall.evidence import Row
from edge_assistant.recall.finder import Finder, Found, best_first, distinct
from edge_assistant.recall.intent import Intent
from edge_assistant.text import content_words

_FACTS, _MESSAGES, _SHOWN = 40, 6, 3
_TOUCHES, _STATES_CONDITION = 0.3, 0.5
# How sure the reader must be, for a request that touches food, medicine or exercise, and for any other.
_BEARS, _BEARS_UNASKED = 0.3, 0.75


def to_heed(finder: Finder, intent: Intent) -> tuple[Row, ...]:
    is_care = intent.chance("care", "danger") > _TOUCHES
    found = [Found(Row.of_fact(fact)) for fact in finder.lookups.to_heed(_FACTS)]
    if is_care or "advice" in intent.flags:
        found += _unmarked(finder, intent)
    chances = finder.models.reader.bears(intent.question, [one.row.text for one in found])
    least = _BEARS if is_care else _BEARS_UNASKED
    bearing = best_first(replace(one, score=p) for one, p in zip(found, chances, strict=True) if p > least)
    return tuple(one.row for one in distinct(bearing)[:_SHOWN])


def _unmarked(finder: Finder, intent: Intent) -> list[Found]:
    """A condition that was told in passing and made no such fact, and what was said of whoever the request names."""
    query, heed = finder.query(intent.question, intent.at), direction("heed")
    near = [one for asked in (query, heed.leaning(query)) for one in finder.near(asked, facts=3, messages=_MESSAGES)]
    unmarked = {one.row: one for one in near if not one.row.outdated and not any(f.marks.heed for f in one.facts)}
    told = [one for one in unmarked.values() if finder.tells(one)]
    named = rare_words(finder, intent.question)
    marks = finder.models.router.marks([one.row.text for one in told])
    return [
        one
        for one, its, vector in zip(told, marks, finder.vectors(told), strict=True)
        if its.heed or heed.of(vector) > _STATES_CONDITION or named & content_words(its.about)
    ]
