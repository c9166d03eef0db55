"""The few memories that bear on a request for advice or for a piece of writing."""

from collections.abc import Sequence
from dataclasses import replace

from edge_assistant.memory.search import Query
from edge_assistant.recall.directions import direction
from edge_assistant.recall.evidence import Evidence, Row
from edge_assistant.recall.finder import Finder, Found, best_first, distinct, is_pasted
from edge_assistant.recall.intent import Intent
from edge_assistant.text import content_words

_FACTS, _MESSAGES = 6, 5  # For each of two searches
_HELPS, _HELPS_UNASKED = 0.1, 0.6
_STATES_NEED, _SURELY_HELPS = 0.5, 0.9
_NEW_WORD = 2.0  # What a rare word that no chosen row has is worth, in the ranker's logits.
_SHOWN, _FOR_WRITING, _READ_FOR_WRITING = 4, 4, 10
_CONTEXT_WORDS, _WRITING_WORDS, _PASTED_WORDS = 30, 40, 70
_CONTRADICTS = 0.6
_RARE = 6  # Messages. A word in more of them, or in more than one in a hundred, names nothing in particular.


def candidates(finder: Finder, query: Query) -> list[Found]:
    """What is near the request, and the user's limits, which may be far from it."""
    need = direction("need")
    near = [
        one for asked in (query, need.leaning(query)) for one in finder.near(asked, facts=_FACTS, messages=_MESSAGES)
    ]
    found = list({one.row: one for one in near if not one.only_asks}.values())
    measured = (
        replace(one, cosine=float(vector @ query.vector), need=need.of(vector))
        for one, vector in zip(found, finder.vectors(found), strict=True)
    )
    return [one for one in measured if one.need > _STATES_NEED or finder.tells(one)]


def advise(finder: Finder, intent: Intent) -> Evidence:
    found = candidates(finder, finder.query(intent.question, intent.at))
    least = _HELPS if "advice" in intent.flags else _HELPS_UNASKED
    helping = [one for one in finder.helping(intent.question, found) if one.score > least and not one.row.outdated]
    changed = [finder.in_own_words(one, _CONTEXT_WORDS) for one in _changed(finder, intent, found)[:1]]
    rows = tuple(one.row for one in distinct([*changed, *helping])[:_SHOWN])
    return Evidence(rows, purpose="advise" if rows else None)


def unasked(finder: Finder, intent: Intent) -> Evidence:
    """A quick look for a message that seems to need no memory. Only what surely answers or helps is given."""
    query = finder.query(intent.question, intent.at)
    found = [one for one in finder.near(query, facts=2, messages=1)[:4] if not one.row.outdated]
    verdicts = finder.models.reader.read(intent.question, [one.row.text for one in found])
    sure = [one for one, verdict in zip(found, verdicts, strict=True) if max(verdict[:2]) > _SURELY_HELPS]
    return Evidence(tuple(one.row for one in distinct(sure) if finder.tells(one)))


def _changed(finder: Finder, intent: Intent, found: Sequence[Found]) -> list[Found]:
    """What the user said has changed about someone or something that the request names, lest it rest on the past."""
    rare = rare_words(finder, intent.question)
    named = [one for one in found if rare & content_words(one.row.text)]
    replacing = [Found(row) for one in named for row in finder.replacements(one)]
    current = sorted((one for one in named if not one.row.outdated), key=lambda one: one.row.said_at, reverse=True)
    outdated = finder.outdated_among([one.row for one in distinct(current)[:4]], intent.at)
    relations = finder.models.reader.relate([(one.row.text, intent.question) for one in current])
    against = [one for one, relation in zip(current, relations, strict=True) if relation.replaces > _CONTRADICTS]
    return [*replacing, *against, *current[: bool(outdated)]]


def rare_words(finder: Finder, text: str) -> set[str]:
    passages = finder.store.passages
    most = max(_RARE, passages.count() // 100)
    words = sorted(content_words(text), key=len, reverse=True)[:24]
    return {word for word in words if 0 < len(passages.matching(word, most + 1)) <= most}


def for_writing(finder: Finder, intent: Intent) -> Evidence:
    """The addressee, the matter and a detail are often in different messages, so each is to bring another rare word."""
    query = finder.query(intent.question, intent.at)
    near = finder.near(query, facts=_FACTS, messages=_READ_FOR_WRITING)
    found = [one for one in near if not one.only_asks and finder.tells(one)]
    ranks = finder.models.ranker.scores(intent.question, [one.row.text for one in found])
    waiting = _by_source(finder, best_first(replace(one, score=rank) for one, rank in zip(found, ranks, strict=True)))
    rare, chosen = rare_words(finder, intent.question), list[Found]()
    wanted = set(rare)
    while len(chosen) < _FOR_WRITING and waiting:
        best = max(waiting, key=lambda one: one.score + _NEW_WORD * bool(wanted & content_words(one.row.text)))
        waiting.remove(best)
        if not chosen or rare & content_words(best.row.text):
            chosen.append(best)
            wanted -= content_words(best.row.text)
    changed = [finder.in_own_words(one, _CONTEXT_WORDS) for one in _changed(finder, intent, found)[:1]]
    name = [Found(Row.of_fact(fact)) for fact in filter(None, [finder.lookups.name()])]
    return Evidence(tuple(one.row for one in distinct([*chosen, *changed, *name])), purpose="write")


def _by_source(finder: Finder, ranked: Sequence[Found]) -> list[Found]:
    """The best of each message, with the sentences around it."""
    best: dict[object, Found] = {}
    for one in ranked:
        if not one.row.outdated:
            best.setdefault(one.source, one)
    pasted = {source: is_pasted(finder.store.chats.get(one.row.message_id)) for source, one in best.items()}
    return [finder.in_own_words(one, _PASTED_WORDS if pasted[one.source] else _WRITING_WORDS) for one in best.values()]
