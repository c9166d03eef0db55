"""What advice must heed: an allergy, a medicine or a condition, of the user or of anyone whom the request concerns."""

from collections.abc import Sequence

from edge_assistant.recall.advice import rare_words
from edge_assistant.recall.evidence import Row
from edge_assistant.recall.finder import Finder, Found, distinct
from edge_assistant.recall.intent import Intent
from edge_assistant.text import content_words

_FACTS, _MESSAGES, _MESSAGES_A_PROBE, _SHOWN = 40, 8, 4, 3
_TOUCHES = 0.3
# How sure the reader must be, for a request that touches food, medicine or exercise, and for any other.
_BEARS, _BEARS_UNASKED = 0.3, 0.75
# Searches for what was told in passing and made no fact. A request seldom shares a word with it.
_PROBES = ("What am I allergic to, or unable to eat?", "What medicine do I take?", "What health condition do I have?")


def to_heed(finder: Finder, intent: Intent) -> tuple[Row, ...]:
    is_care = intent.chance("care", "danger") > _TOUCHES
    found = [Found(Row.of_fact(fact)) for fact in finder.lookups.to_heed(_FACTS)]
    if is_care or "advice" in intent.flags:
        found += _told_in_passing(finder, intent, probes=_PROBES if is_care else ())
    chances = finder.models.reader.bears(intent.question, [one.row.text for one in found])
    least = _BEARS if is_care else _BEARS_UNASKED
    bearing = sorted(zip(chances, found, strict=True), key=lambda pair: -pair[0])
    return tuple(one.row for one in distinct(one for chance, one in bearing if chance > least)[:_SHOWN])


def _told_in_passing(finder: Finder, intent: Intent, probes: Sequence[str]) -> list[Found]:
    """Sentences that the router would mark to be heeded, and what was said of a pet or child that the request names."""
    near = finder.near(finder.query(intent.question, intent.at), facts=_MESSAGES, messages=_MESSAGES)
    for probe in probes:
        near += finder.near(finder.query(probe, intent.at), facts=0, messages=_MESSAGES_A_PROBE)
    unmarked = {one.row: one for one in near if not one.row.outdated and not any(fact.marks.heed for fact in one.facts)}
    told = [one for one in unmarked.values() if finder.tells(one)]
    named = rare_words(finder, intent.question)
    marks = finder.models.router.marks([one.row.text for one in told])
    return [one for one, its in zip(told, marks, strict=True) if its.heed or named & content_words(its.about)]
