"""What is known of anyone's allergies, medicines and conditions, and of the children and pets, for care to weigh."""

from dataclasses import replace
from typing import NamedTuple

from edge_assistant.inference.words import split_words
from edge_assistant.memory.amounts import amounts
from edge_assistant.memory.search import Query
from edge_assistant.recall.advice import rare_words
from edge_assistant.recall.directions import direction
from edge_assistant.recall.evidence import Row
from edge_assistant.recall.finder import Finder, Found, stems
from edge_assistant.recall.hazards import Condition, named_in
from edge_assistant.recall.intent import Intent
from edge_assistant.recall.links import proper_names
from edge_assistant.storage.records import Marks
from edge_assistant.text import content_words

HEALTH = ("care", "medical", "danger")  # The router's flags
_FACTS, _PETS, _NEAR_FACTS, _MESSAGES, _WORDS = 40, 3, 3, 6, 20
_INTRODUCTIONS = 60
_TOUCHES, _MAY_STATE, _STATES_CONDITION = 0.2, 0.3, 0.35
_BY_READER_ALONE = 0.5
_BY_NAME = 0.7  # The least chance of a condition that a row to heed names outright.


class Known(NamedTuple):
    found: Found
    marks: Marks
    conditions: dict[Condition, float]  # Those of the reference that it may state.
    is_named: bool  # It is of someone whom the request names.
    is_dependant: bool  # It is of a pet, or gives someone's age.


def touches_health(intent: Intent) -> bool:
    return intent.chance(*HEALTH) > _TOUCHES


def with_names(finder: Finder, intent: Intent) -> Intent:
    """ "Lunch for my son" as "Lunch for my son Idris", if Idris has something to heed and was introduced so."""
    text, asked = intent.text, content_words(intent.text)
    heeded = {word for fact in finder.lookups.to_heed(_FACTS) for word in content_words(fact.marks.about)}
    for name in sorted(heeded - asked):
        naming = finder.lookups.holding_any([name], _INTRODUCTIONS)
        introductions = (fact.text for fact in naming if not fact.marks.heed)
        relations = asked.intersection(word for told in introductions for word in _before_name(told, name))
        if word := next((word for word in split_words(text) if content_words(word.text) & relations), None):
            text = f"{text[: word.end]} {name.title()}{text[word.end :]}"
    return replace(intent, text=text)


def _before_name(text: str, name: str) -> set[str]:
    """The last plain word before a name, or before the run of names that it is in: "twins, Isla and Bram"."""
    names = proper_names(text)
    words = [word for typed in split_words(text) for word in content_words(typed.text)]
    before = words[: words.index(name)] if name in names and name in words else []
    return set([word for word in before if word not in names][-1:])


def known_of_anyone(finder: Finder, intent: Intent) -> list[Known]:
    """A row that states no condition of the reference is kept only for a request that touches health."""
    query, heed = finder.query(intent.question, intent.at), direction("heed")
    asked, rare = content_words(intent.question), rare_words(finder, intent.question)
    marked = _marked(finder, query)
    vectors = dict(zip(marked, finder.vectors(list(marked)), strict=True))
    along = {one: heed.of(vector) for one, vector in vectors.items()}
    named = {one for one, marks in marked.items() if content_words(marks.about) & (asked if marks.heed else rare)}
    dependants = {one for one, marks in marked.items() if _is_dependant(one, marks)}
    doubtful = [one for one, marks in marked.items() if one in named | dependants or _may_state(marks, along[one])]
    stated = finder.reference.stated_in([one.statement for one in doubtful], [vectors[one] for one in doubtful])
    is_treatment = "medical" in intent.flags and intent.ask == "none"
    patients = named if is_treatment else set()  # Whatever is known of them may tell their age.
    unlisted = patients | {one for one in doubtful if _is_condition(marked[one], along[one])}

    known = []
    for one, read in zip(doubtful, stated, strict=True):
        conditions = _with_those_named(read, one, marked[one])
        if conditions or (touches_health(intent) and one in unlisted):
            measured = replace(one, cosine=float(vectors[one] @ query.vector))
            known.append(Known(measured, marked[one], conditions, one in named, one in dependants))
    return known


def _with_those_named(read: dict[Condition, float], one: Found, marks: Marks) -> dict[Condition, float]:
    """The reader can miss even a plain "Gout again", so the router's word that it is to be heeded also counts."""
    is_on_topic = marks.topic in ("pets", "health")
    is_plain = marks.heed or (is_on_topic and one.facts) or _is_dependant(one, marks)
    is_rambling = marks.topic == "pets" and not marks.heed and len(one.statement.split()) > _WORDS
    if not is_plain or is_rambling:
        read = _sharing_a_word(read, one.statement)
    if not marks.heed and not is_on_topic:
        return read if max(read.values(), default=0.0) > _BY_READER_ALONE else {}
    is_missed = (marks.heed or marks.topic == "pets") and max(read.values(), default=0.0) < _BY_NAME
    return read | dict.fromkeys(named_in(one.statement), _BY_NAME) if is_missed else read


def _sharing_a_word(read: dict[Condition, float], text: str) -> dict[Condition, float]:
    """Given a sentence that states no condition, the reader may be sure of any."""
    return {condition: chance for condition, chance in read.items() if stems(condition.names) & stems(text)}


def _may_state(marks: Marks, along: float) -> bool:
    return marks.heed or marks.topic == "health" or along > _MAY_STATE


def _is_condition(marks: Marks, along: float) -> bool:
    """The encoder and the router each err alone, so they must agree."""
    return along > _STATES_CONDITION and (marks.heed or marks.topic == "health")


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
