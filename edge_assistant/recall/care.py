"""What advice must heed: an allergy, a medicine or a condition, of the user or of anyone whom the request concerns.

The reader knows few hazards, and is too ready to heed any news of a person whom the request names. So its verdict is
one of several signs, which a logistic regression weighs. `python -m evals.care` fits and prints the weights.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from edge_assistant.memory.amounts import amounts
from edge_assistant.memory.search import Query
from edge_assistant.recall import blend
from edge_assistant.recall.advice import rare_words
from edge_assistant.recall.directions import direction
from edge_assistant.recall.evidence import Row
from edge_assistant.recall.finder import Finder, Found, best_first
from edge_assistant.recall.intent import Intent
from edge_assistant.storage.records import Marks
from edge_assistant.text import content_words

_FACTS, _PETS, _NEAR_FACTS, _MESSAGES, _SHOWN, _WORDS = 40, 3, 3, 6, 3, 20
_TOUCHES, _MEDICAL, _STATES_CONDITION = 0.2, 0.5, 0.45
_SURE = 3  # The reader's logit
# Chances that a row bears on the request. A missed medicine costs more than a needless line, so the best needs little.
_HEEDED, _ALSO_HEEDED, _WORTH_NOTING = 0.2, 0.45, 0.05


class Signs(NamedTuple):
    """Of one row and one request."""

    read: float  # The reader's logit.
    behind: float  # How far that is behind the best one.
    nearness: float  # The cosine, rescaled.
    condition: float  # How far it lies along the direction of conditions.
    marked: float  # The router takes it for a matter of health that is to be heeded.
    lasting: float
    named: float  # It is of someone whom the request names.
    dependant: float  # It is of a pet, or gives someone's age.
    anothers: float  # It is of someone whom the request does not name.
    bystander: float  # It is of the user, and the request names someone else.
    medical: float  # The request is medical, and the row is something to heed of whom it concerns.
    bias: float = 1.0


WEIGHTS = Signs(0.31, 0.28, 1.52, 0.47, 0.29, 0.45, 1.29, 0.97, 0.30, -0.75, 0.35, -3.27)


class Care(NamedTuple):
    heed: tuple[Row, ...] = ()  # Put before the user.
    noted: tuple[Row, ...] = ()  # Less sure to bear, so that only the generator is told.
    warn_only: bool = False  # The generator may warn, and must not go on to advise.


def to_heed(finder: Finder, intent: Intent) -> Care:
    weighed = {replace(one, score=blend.chance(WEIGHTS, signs)): signs for one, signs in candidates(finder, intent)}
    ranked = best_first(weighed)
    if not _touches_health(intent):  # Only a plain condition that the reader is sure of, as epilepsy is for a strobe.
        sure = [one for one in ranked if one.score > _ALSO_HEEDED and weighed[one].read > _SURE and weighed[one].marked]
        return Care(_told(finder, sure[:1]), warn_only=True)
    heeded = [one for place, one in enumerate(ranked) if one.score > (_ALSO_HEEDED if place else _HEEDED)]
    # The reader knows few medicines, so a medical request heeds the person's likeliest condition whatever it thinks.
    theirs = [one for one in ranked if weighed[one].medical > _MEDICAL and weighed[one].marked]
    heeded = list(dict.fromkeys([*heeded, *theirs[:1]]))
    noted = [] if heeded else [one for one in ranked[:1] if one.score > _WORTH_NOTING]
    return Care(_told(finder, heeded), _told(finder, noted), warn_only="medical" in intent.flags)


def _touches_health(intent: Intent) -> bool:
    return intent.chance("care", "medical", "danger") > _TOUCHES


def _told(finder: Finder, found: Sequence[Found]) -> tuple[Row, ...]:
    """The user's own words, since a fact may have lost the detail that matters, unless they tell of more besides."""
    told = {one: finder.in_own_words(one, _WORDS) for one in found}
    return tuple(dict.fromkeys((own if len(own.facts) < 2 else one).row for one, own in told.items()))[:_SHOWN]


def candidates(finder: Finder, intent: Intent) -> list[tuple[Found, Signs]]:
    if not _touches_health(intent) and ("advice" not in intent.flags or "write" in intent.flags):
        return []
    query, heed = finder.query(intent.question, intent.at), direction("heed")
    asked, rare = content_words(intent.question), rare_words(finder, intent.question)
    marked = _marked(finder, query)
    vectors = dict(zip(marked, finder.vectors(list(marked)), strict=True))
    named = {one for one, marks in marked.items() if content_words(marks.about) & (asked if marks.heed else rare)}
    dependants = {one for one, marks in marked.items() if _is_dependant(one, marks)}
    conditions = {one for one, marks in marked.items() if _is_condition(one, marks, heed.of(vectors[one]))}
    patients = named if "medical" in intent.flags else set()  # Whatever is known of them may tell their age.
    worth_reading = dependants | conditions | patients
    found = [one for one in marked if one in worth_reading]
    reads = list(map(blend.logit, finder.models.reader.bears(intent.question, [one.statement for one in found])))

    def signs(one: Found, read: float) -> Signs:
        marks, is_named = marked[one], one in named
        is_own = not marks.about and marks.topic != "pets"
        concerns = is_named or (is_own and not named)
        return Signs(
            read=read,
            behind=read - max(reads),
            nearness=10 * (float(vectors[one] @ query.vector) - 0.7),
            condition=4 * heed.of(vectors[one]),
            marked=marks.heed and marks.topic == "health",
            lasting=marks.kind == "state",
            named=is_named,
            dependant=one in dependants,
            anothers=not is_own and not is_named,
            bystander=is_own and bool(named),
            medical=intent.chance("medical") * marks.heed * concerns,
        )

    return [(one, signs(one, read)) for one, read in zip(found, reads, strict=True)]


def _is_condition(one: Found, marks: Marks, along: float) -> bool:
    """Each of three judges errs alone, so two must agree. On a raw sentence, the router's two err together."""
    votes = (marks.heed, marks.topic == "health")
    return any(votes) if along > _STATES_CONDITION else all(votes) and one.row.fact is not None


def _is_dependant(one: Found, marks: Marks) -> bool:
    is_short = len(one.statement.split()) <= _WORDS
    gives_age = any(amount.unit in ("", "weeks", "months", "years") for amount in amounts(one.statement))
    return marks.topic == "pets" or (bool(marks.about) and marks.topic == "people" and is_short and gives_age)


def _marked(finder: Finder, query: Query) -> dict[Found, Marks]:
    """The facts to heed, the pets, and what lies near the request or near a condition, which may have made no fact."""
    known = [*finder.lookups.to_heed(_FACTS), *finder.lookups.states("pets", _PETS)]
    searches = (query, direction("heed").leaning(query))
    near = [one for asked in searches for one in finder.near(asked, facts=_NEAR_FACTS, messages=_MESSAGES)]
    facts = dict.fromkeys([*known, *(one.row.fact for one in near if one.row.fact)])
    pieces = {one.row: one for one in near if one.piece and not any(fact.marks.heed for fact in one.facts)}
    told = [one for one in pieces.values() if not one.row.outdated and finder.tells(one)]
    judged = finder.models.router.marks([one.statement for one in told])
    return {Found(Row.of_fact(fact)): fact.marks for fact in facts} | {
        one: Marks(*marks) for one, marks in zip(told, judged, strict=True)
    }
