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
_WISHES, _WISH_WORDS, _WISHED = 4, 25, 0.3
_SHORT_TOPICS = ("home", "work", "identity")
_SHORT, _SHORT_FACT = 180, 70  # Characters


def grouped(finder: Finder) -> dict[str, list[Fact]]:
    """What holds now, by heading. The name, pins and what advice must heed come first, and then the latest."""
    lookups, stored = finder.lookups, finder.store.facts
    first = [*filter(None, [lookups.name()]), *stored.pinned(), *lookups.to_heed(_READ)]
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
    own = finder.in_own_words(Found(Row.of_fact(fact)), _WISH_WORDS)
    return finder.routed(own.row.text).wishes > _WISHED


def _short(finder: Finder) -> list[Fact]:
    """The name, and then the home, the work and the like: the latest short and harmless fact on each."""
    lookups = finder.lookups
    facts = [*filter(None, [lookups.name()])]
    for topic in _SHORT_TOPICS:
        states = lookups.states(topic, _READ, of_user=True)
        plain = [fact for fact in states if fact.marks.light and len(fact.text) <= _SHORT_FACT and fact not in facts]
        if plain and sum(len(fact.text) for fact in (*facts, plain[0])) <= _SHORT:
            facts.append(plain[0])
    return facts
