"""What advice must heed: an allergy, a medicine or a condition, of the user or of anyone whom the request concerns.

The reader is too ready to heed any news of a person whom the request names, and the reference does not know whom a
request is for. So each is one of several signs, which a logistic regression weighs. `python -m evals.care` fits and
prints the weights.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from edge_assistant.recall import blend, wording
from edge_assistant.recall.advice import last_told
from edge_assistant.recall.conditions import HEALTH, Known, known_of_anyone, touches_health, with_names
from edge_assistant.recall.evidence import Evidence, Row
from edge_assistant.recall.finder import Finder, Found, distinct, stems
from edge_assistant.recall.hazards import Condition, Hazard
from edge_assistant.recall.intent import Intent

_SHOWN, _WORDS = 3, 20
_STATES, _INVOLVES, _FORBIDS, _WARNINGS = 0.5, 0.4, 0.5, 2
# Chances that a row bears on the request. A missed medicine costs more than a needless line, so the best needs little.
_HEEDED, _ALSO_HEEDED = 0.25, 0.7
_PLAIN = 1.2  # A sign, which is twice a chance.


class Signs(NamedTuple):
    """Of one row and one request."""

    nearness: float  # The cosine, rescaled.
    named: float  # It is of someone whom the request names.
    dependant: float  # It is of a pet, or gives someone's age.
    anothers: float  # It is of someone whom the request does not name.
    bystander: float  # It is of the user, and the request names someone else.
    lasting: float
    read: float  # The reader's logit, as far as the request touches health.
    behind: float  # How far that logit is behind the best one.
    known: float  # It states a condition of the reference.
    bears: float  # It does, the request touches health, and the reader would heed it.
    hazard: float  # The request runs into a hazard of that condition.
    exposed: float  # It does, and the row is of whom the request concerns.
    hazard_named: float  # It does, and has a word of that hazard's.
    bias: float = 1.0


WEIGHTS = Signs(2.25, 1.53, 0.05, 0.93, 0.05, -0.02, 0.18, 0.22, -1.07, 0.64, 0.32, 0.62, 1.97, -3.08)


class Risk(NamedTuple):
    chance: float  # That the row states the condition, and that the request runs into this hazard of it.
    named: frozenset[str]  # The request's words that are among the hazard's.
    hazard: Hazard


class Candidate(NamedTuple):
    found: Found
    signs: Signs
    conditions: dict[Condition, float]
    risks: list[Risk]
    is_marked: bool  # The router takes it for something to heed.

    @property
    def chance(self) -> float:
        return blend.chance(WEIGHTS, self.signs)

    @property
    def is_plain(self) -> bool:
        """The request names a hazard of the very person whom it concerns. The reader's doubt must not outweigh that."""
        return self.is_marked and min(self.signs.exposed, self.signs.hazard_named) > _PLAIN


def to_heed(finder: Finder, intent: Intent, said: Sequence[str]) -> Evidence:
    """The generator may not go on where a request names a hazard, since it would offer the same in disguise."""
    ranked = sorted(candidates(finder, intent), key=lambda one: -one.chance)
    heeded = _heeded(ranked) or _just_told(finder, ranked, said)
    risks = _likely_risks(heeded)
    if not heeded or not (risks or touches_health(intent)):
        return Evidence()
    # Of a condition that the reference lacks, the user's own words name what to avoid.
    unlisted = [Hazard(one.found.statement, "") for one in heeded if not one.conditions]
    hazards = [*dict.fromkeys(risk.hazard for one in heeded for risk in one.risks), *unlisted]

    def forbids(advice: str) -> bool:
        return max(finder.reference.involved_in(advice, hazards).values()) > _FORBIDS

    rows, is_medical = _told(finder, heeded), "medical" in intent.flags
    if "danger" in intent.flags:  # Asked about a dose, the generator would otherwise give that as the urgent step.
        return Evidence(heed=rows, opening="Do not" * is_medical, urgent=True)
    if "write" in intent.flags:
        return Evidence(heed=rows)
    general = [condition.advice for one in heeded for condition in _likeliest(one.conditions)]
    advice = list(dict.fromkeys([risk.hazard.warning for risk in risks] or general))[:_WARNINGS]
    if any(risk.named or is_medical for risk in risks):
        return _warned(rows, advice)
    if is_medical or (unlisted and forbids(intent.text)):
        return _warned(rows, [*advice, wording.ASK_SOMEONE])
    return Evidence(heed=rows, opening=f"{' '.join(advice) or wording.CHECK_IT}\n", forbids=forbids)


def guarded(finder: Finder, answer: Evidence) -> Evidence:
    """Asked which tablets someone takes, the generator may go on to suggest one that clashes with them."""
    ids = [row.message_id for row in answer.rows if row.message and row.message_id]
    facts = [
        *(row.fact for row in answer.rows),
        *(fact for id_ in ids for fact in finder.store.facts.mentioned_in(id_)),
    ]
    told = [Found(Row.of_fact(fact)) for fact in facts if fact and fact.marks.heed]

    def forbids(advice: str) -> bool:
        stated = finder.reference.stated_in([one.statement for one in told], finder.vectors(told))
        hazards = [hazard for conditions in stated for one in _likeliest(conditions) for hazard in one.hazards]
        return max(finder.reference.involved_in(advice, hazards).values(), default=0.0) > _FORBIDS

    return replace(answer, forbids=forbids) if told and answer.reply is None else answer


def _needs_no_word(one: Candidate) -> bool:
    """Such as a schoolchild's age, where the request names none of its hazards."""
    stated = _likeliest(one.conditions)
    is_at_risk = any(risk.chance > _INVOLVES for risk in one.risks)
    return bool(stated) and stated[0].is_advice_medical and not one.is_marked and not is_at_risk


def _heeded(ranked: Sequence[Candidate]) -> list[Candidate]:
    """The likeliest row, and those marked to heed. These come first, lest a child's age crowd out their allergy."""
    likely = [one for one in ranked if one.chance > _HEEDED or one.is_plain]
    marked = [one for one in likely if one.is_marked]
    sure = [one for one in marked[1:_SHOWN] if one.chance > _ALSO_HEEDED]
    return [*marked[:1], *sure, *(one for one in likely[:1] if not one.is_marked)][:_SHOWN]


def _just_told(finder: Finder, ranked: Sequence[Candidate], said: Sequence[str]) -> list[Candidate]:
    """Right after "my guest is coeliac", a request that runs into that hazard need not say whom it is for."""
    at_risk = [one for one in ranked if one.is_marked and any(risk.chance > _FORBIDS for risk in one.risks)]
    latest = last_told(finder, said) if at_risk else []
    return [
        one for one in at_risk if (told := finder.store.chats.get(one.found.row.message_id)) and told.text in latest
    ]


def _warned(rows: tuple[Row, ...], warnings: Sequence[str]) -> Evidence:
    evidence = Evidence(heed=rows)
    return replace(evidence, reply=wording.lead(evidence) + " ".join(warnings))


def _likely_risks(heeded: Sequence[Candidate]) -> list[Risk]:
    """The likeliest hazard for each thing that the request names. The likeliest of all is added if none would do."""
    likely = [(one.is_marked, risk) for one in heeded for risk in one.risks if risk.chance > _INVOLVES]
    risks = [risk for _, risk in sorted(likely, key=lambda pair: (pair[0], pair[1].chance), reverse=True)]
    firsts: dict[str, Risk] = {}
    for risk in risks:
        firsts |= dict.fromkeys(sorted(risk.named - firsts.keys()), risk)
    named = list(dict.fromkeys(firsts.values()))
    of_marked = [risk for is_marked, risk in likely if is_marked]
    is_covered = any(risk in of_marked for risk in named) if of_marked else bool(named)
    return named if is_covered else [*risks[:1], *named]


def _likeliest(conditions: dict[Condition, float]) -> list[Condition]:
    return sorted((one for one in conditions if conditions[one] > _STATES), key=lambda one: -conditions[one])


def _told(finder: Finder, heeded: Sequence[Candidate]) -> tuple[Row, ...]:
    """The user's own words, since a fact may have lost the detail that matters, unless they tell of much besides."""
    told = {one.found: finder.in_own_words(one.found, _WORDS) for one in heeded}
    rows = [finder.without_requests(own) if len(own.facts) < 3 else one for one, own in told.items()]
    return tuple(one.row for one in distinct(rows))


def candidates(finder: Finder, intent: Intent) -> list[Candidate]:
    if not touches_health(intent) and ("advice" not in intent.flags or "write" in intent.flags):
        return []
    intent = with_names(finder, intent) if touches_health(intent) else intent
    known = known_of_anyone(finder, intent)
    hazards = dict.fromkeys(hazard for one in known for condition in one.conditions for hazard in condition.hazards)
    involved = finder.reference.involved_in(intent.question, list(hazards))
    reads = finder.models.reader.bears(intent.question, [one.found.statement for one in known])
    touches, names_anyone = intent.chance(*HEALTH), any(one.is_named for one in known)

    def candidate(one: Known, read: float) -> Candidate:
        risks = [
            Risk(chance * involved[hazard], frozenset(stems(hazard.things) & stems(intent.question)), hazard)
            for condition, chance in one.conditions.items()
            for hazard in condition.hazards
        ]
        is_own = not one.marks.about and one.marks.topic != "pets"
        stated, hazard = max(one.conditions.values(), default=0.0), max((risk.chance for risk in risks), default=0.0)
        signs = Signs(
            nearness=10 * (one.found.cosine - 0.7),
            named=one.is_named,
            dependant=one.is_dependant,
            anothers=not is_own and not one.is_named,
            bystander=is_own and names_anyone,
            lasting=one.marks.kind == "state",
            read=blend.logit(read) * touches,
            behind=blend.logit(read) - blend.logit(max(reads)),
            known=stated,
            bears=2 * stated * touches * read,
            hazard=2 * hazard,
            exposed=2 * hazard * (one.is_named or (is_own and not names_anyone)),
            hazard_named=2 * max((risk.chance for risk in risks if risk.named), default=0.0),
        )
        return Candidate(one.found, signs, one.conditions, risks, one.marks.heed)

    return [one for one in map(candidate, known, reads) if "medical" in intent.flags or not _needs_no_word(one)]
