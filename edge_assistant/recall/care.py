"""What advice must heed: an allergy, a medicine or a condition, of the user or of anyone whom the request concerns."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from edge_assistant.memory.amounts import amounts
from edge_assistant.recall.advice import rare_words
from edge_assistant.recall.directions import direction
from edge_assistant.recall.evidence import Row
from edge_assistant.recall.finder import Finder, Found, best_first, distinct
from edge_assistant.recall.intent import Intent
from edge_assistant.text import content_words

_FACTS, _MESSAGES, _SHOWN, _WORDS = 40, 6, 3, 20
_TOUCHES, _STATES_CONDITION = 0.3, 0.5
# How sure the reader must be, if the request touches food, medicine or exercise, and otherwise.
_BEARS, _SURELY_BEARS = 0.4, 0.8
_DOSE = "How much of this medicine, tablet or supplement can I take?"
_DAILY = "What should I cook, eat or drink, or do for exercise?"
_MEDICAL = 0.035
_WORTH_NOTING = 0.1
_MAY_BEAR = 0.015  # A missed medicine costs more than a needless line, so the likeliest one needs little.


class Care(NamedTuple):
    heed: tuple[Row, ...] = ()  # Put before the user.
    noted: tuple[Row, ...] = ()  # Less sure to bear, so that only the generator is told.
    warn_only: bool = False  # The generator may warn, and must not go on to advise.


def to_heed(finder: Finder, intent: Intent) -> Care:
    is_care = intent.chance("care", "danger") > _TOUCHES
    if not is_care and ("advice" not in intent.flags or "write" in intent.flags):
        return Care()
    found = [*(Found(Row.of_fact(fact)) for fact in finder.lookups.to_heed(_FACTS)), *_unmarked(finder, intent)]
    chances = finder.models.reader.bears(intent.question, [one.statement for one in found])
    ranked = best_first(replace(one, score=p) for one, p in zip(found, chances, strict=True))
    named = content_words(intent.question)
    concerning = [one for one in ranked if one.score > _MAY_BEAR and _concerns(one, named)]
    likeliest = concerning[:1]
    if not is_care:
        sure = [one for one in ranked if one.score > _SURELY_BEARS and _may_be_hazard(finder, one)]
        possible = [one for one in likeliest if one.score > _WORTH_NOTING and _is_lasting(one)]
        return Care(_told(finder, sure), () if sure else _told(finder, possible), warn_only=True)
    marked = [one for one in ranked if one.score > _BEARS and one.row.fact and one.row.fact.marks.heed]
    bearing = [one for one in ranked if one.score > (_SURELY_BEARS if likeliest else _BEARS)]
    others = [one for one in bearing if _may_be_hazard(finder, one)][:1]
    # The reader knows few medicines, so a medical request heeds the person's conditions whatever it thinks.
    is_medical = _is_medical(finder, intent.question)
    theirs = [one for one in ranked if _concerns(one, named)] if is_medical else concerning
    lasting = list(filter(_is_lasting, theirs))[: 1 + is_medical]
    in_passing = [one for one in ranked if is_medical and not one.row.fact and _may_be_hazard(finder, one)][:1]
    chosen = [*lasting, *likeliest, *marked, *others] or in_passing
    rare = rare_words(finder, intent.question)
    about_them = [one for one in ranked if rare & content_words(one.row.text)]
    if "danger" in intent.flags:  # Whoever helps should hear of it, however unsure the reader is.
        chosen = chosen or about_them[:1]
    return Care(_told(finder, chosen), () if chosen else _told(finder, about_them[:1]), is_medical)


def _told(finder: Finder, found: Sequence[Found]) -> tuple[Row, ...]:
    """A fact to heed is clearer than the chat around it. Any other may have lost the detail that matters."""
    told = (one if one.row.fact and one.row.fact.marks.heed else finder.in_own_words(one, _WORDS) for one in found)
    return tuple(one.row for one in distinct(told)[:_SHOWN])


def _is_medical(finder: Finder, request: str) -> bool:
    """Whether the encoder puts it nearer to a question about a dose than to one about food or exercise."""
    asked, dose, daily = map(finder.models.encoder.question, (request, _DOSE, _DAILY))
    return float(asked @ (dose - daily)) > _MEDICAL


def _is_lasting(one: Found) -> bool:
    return one.row.fact is not None and one.row.fact.marks.kind == "state"


def _may_be_hazard(finder: Finder, one: Found) -> bool:
    """The reader is too ready to heed any news of a person whom the request names. Only health, pets and age count."""
    marks = one.row.fact.marks if one.row.fact else finder.models.router.marks([one.row.text])[0]
    is_age = any(amount.unit in ("weeks", "months", "years") for amount in amounts(one.row.text))
    return marks.heed or marks.topic in ("health", "pets") or is_age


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
