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
_BEARS, _BEARS_UNASKED = 0.4, 0.9
_MAY_BEAR = 0.05  # A missed medicine costs more than a needless line, so the likeliest one needs little.


def to_heed(finder: Finder, intent: Intent) -> tuple[Row, ...]:
    is_care = intent.chance("care", "danger") > _TOUCHES
    if not is_care and intent.flags & {"write", "maths", "action"}:
        return ()
    found = [Found(Row.of_fact(fact)) for fact in finder.lookups.to_heed(_FACTS)]
    if is_care or "advice" in intent.flags:
        found += _unmarked(finder, intent)
    chances = finder.models.reader.bears(intent.question, [one.row.text for one in found])
    ranked = best_first(replace(one, score=p) for one, p in zip(found, chances, strict=True))
    bearing = [one for one in ranked if one.score > (_BEARS if is_care else _BEARS_UNASKED)]
    named = content_words(intent.question)
    likeliest = [one for one in ranked if is_care and one.score > _MAY_BEAR and _concerns(one, named)][:1]
    return tuple(one.row for one in distinct([*likeliest, *bearing])[:_SHOWN])


def _concerns(one: Found, named: set[str]) -> bool:
    """Whether it is a fact to heed about the user, or about someone whom the request names."""
    marks = one.row.fact.marks if one.row.fact else None
    return marks is not None and marks.heed and (not marks.about or bool(named & content_words(marks.about)))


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
        if named & content_words(its.about)
        or (its.topic == "health" and (its.heed or heed.of(vector) > _STATES_CONDITION))
    ]
