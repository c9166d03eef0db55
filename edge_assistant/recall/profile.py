"""What is known of the user as a whole: grouped for them to read, and in a few words for every prompt."""

from collections.abc import Sequence

from edge_assistant.recall import wording
from edge_assistant.recall.evidence import Evidence, Row, Standing
from edge_assistant.recall.finder import Finder, Found
from edge_assistant.recall.intent import Intent
from edge_assistant.storage.records import Fact

_HEADINGS = {
    "identity": "You",
    "home": "Home",
    "work": "Work and study",
    "people": "People",
    "pets": "Pets",
    "health": "Health",
    "pastimes": "Pastimes",
    "other": "Other",
}
_READ, _A_GROUP, _FEW = 200, 5, 8
_WISHES, _WISHED = 4, 0.3
_SHORT_QUESTIONS = {"home": "Where do I live?", "work": "What is my job?", "identity": "How old am I?"}
_JUDGED, _OWN_WORDS = 8, 25
_FACT_ANSWERS, _WORDS_ANSWER = 0.5, 0.1  # The reader's chances. The user's own words may lean on an earlier turn.
_SHORT, _SHORT_FACT = 180, 70  # Characters


def grouped(finder: Finder) -> dict[str, list[Fact]]:
    """What holds now, by heading. The name, pins and what advice must heed come first, and then the latest."""
    lookups, stored = finder.lookups, finder.store.facts
    first = [*name(finder), *stored.pinned(), *lookups.to_heed(_READ)]
    groups = {}
    for topic, heading in _HEADINGS.items():
        leading = [fact for fact in first if (fact.marks.topic or "other") == topic]
        states = _varied(lookups.states(topic, _READ))
        groups[heading] = list(dict.fromkeys([*leading, *states]))[: max(_A_GROUP, len(set(leading)))]
    shown = [fact for facts in groups.values() for fact in facts]
    lately = [fact for fact in stored.current(last=_FEW) if fact not in shown]
    groups["Lately"] = lately[::-1][: max(_FEW - len(shown), 0)]
    return {heading: facts for heading, facts in groups.items() if facts}


def _varied(facts: Sequence[Fact]) -> list[Fact]:
    """One fact about each person before a second about any."""
    firsts = {fact.marks.about.casefold(): fact for fact in reversed(facts)}
    return sorted(facts, key=lambda fact: fact not in firsts.values())


def about_me(finder: Finder, intent: Intent, said: Sequence[str] = ()) -> Evidence:
    groups = {heading: list(map(Row.of_fact, facts)) for heading, facts in grouped(finder).items()}
    if not groups:
        return Evidence() if said else Evidence(reply="You haven't told me anything about yourself yet.")
    lines = [f"{heading}: {' '.join(row.dated_text for row in rows)}" for heading, rows in groups.items()]
    reply = wording.bulleted("This is what I know, in your words:", lines)
    return Evidence(tuple(row for rows in groups.values() for row in rows), answer="\n".join(lines), reply=reply)


def standing(finder: Finder, before: Standing | None) -> Standing:
    stored = finder.store.facts
    pinned = tuple(map(Row.of_fact, stored.pinned()))
    wishes = tuple(Row.of_fact(fact) for fact in stored.wishes(2 * _WISHES) if _was_wished(finder, fact))[-_WISHES:]
    held = [row.fact for row in before.profile if row.fact] if before else []
    if before and set(stored.by_id(fact.id for fact in held).values()) == set(held):
        return Standing(pinned, wishes, before.profile)
    return Standing(pinned, wishes, tuple(map(Row.of_fact, _short(finder))))


def _was_wished(finder: Finder, fact: Fact) -> bool:
    """A false wish would spoil every reply, so the user's own words must read as one too."""
    own = finder.in_own_words(Found(Row.of_fact(fact)), _OWN_WORDS)
    return finder.routed(own.row.text).wishes > _WISHED


def _short(finder: Finder) -> list[Fact]:
    """The name, and then the home, the work and the age: the latest short and harmless fact that gives each.

    Any other fact on those topics, such as the make of a kettle, would only turn up in replies.
    """
    facts = name(finder)
    for topic, question in _SHORT_QUESTIONS.items():
        states = finder.lookups.states(topic, _READ, of_user=True)
        room = min(_SHORT_FACT, _SHORT - sum(len(fact.text) for fact in facts))
        plain = [fact for fact in states if fact.marks.light and len(fact.text) <= room and fact not in facts]
        facts += _first_answer(finder, question, plain)
    return facts


def name(finder: Finder) -> list[Fact]:
    """The fact that gives the user's name, if there is one."""
    return _first_answer(finder, "What is my name?", finder.lookups.names(_JUDGED))


def _first_answer(finder: Finder, question: str, facts: Sequence[Fact]) -> list[Fact]:
    """The words behind it must answer too, since a garbled fact can read better than they do."""
    for fact in facts[:_JUDGED]:
        if finder.answers(question, fact.text) > _FACT_ANSWERS:
            own = finder.in_own_words(Found(Row.of_fact(fact)), _OWN_WORDS)
            if finder.answers(question, own.row.text) > _WORDS_ANSWER:
                return [fact]
    return []
