"""The few memories that bear on a request for advice or for a piece of writing."""

from collections.abc import Sequence

from edge_assistant.recall.evidence import Evidence, Row
from edge_assistant.recall.finder import Finder, Found, distinct
from edge_assistant.recall.intent import Intent
from edge_assistant.text import content_words

FACTS_READ, MESSAGES_READ = 16, 8
_HELPS, _HELPS_UNASKED = 0.1, 0.6
_SHOWN, _FOR_WRITING = 4, 4
_CONTEXT_WORDS, _WRITING_WORDS = 30, 60
_CONTRADICTS = 0.6
_RARE = 6  # Messages. A word in more of them, or in more than one in a hundred, names nothing in particular.


def advise(finder: Finder, intent: Intent, room: int = _SHOWN) -> Evidence:
    query = finder.query(intent.question, intent.at)
    found = [one for one in finder.near(query, facts=FACTS_READ, messages=MESSAGES_READ) if finder.tells(one)]
    ranked = finder.helping(intent.question, found)
    least = _HELPS if "advice" in intent.flags else _HELPS_UNASKED
    helping = [one for one in ranked if one.score > least and not one.row.outdated]
    changed = _changed(finder, intent, found) if "advice" in intent.flags else []
    chosen = distinct([*changed[:1], *helping])[:room]
    rows = [one.row if one.row.fact else one.widened(_CONTEXT_WORDS).row for one in chosen]
    return Evidence(tuple(rows), purpose="advise" if rows else None)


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
    """The addressee, the matter and any detail are often in different messages, so each rare word is looked for."""
    query = finder.query(intent.question, intent.at)
    found = [one for one in finder.near(query, facts=MESSAGES_READ, messages=MESSAGES_READ) if finder.tells(one)]
    ranked = finder.helping(intent.question, found)
    wanted, chosen = rare_words(finder, intent.question), list[Found]()
    wide = _by_source(finder, ranked)
    while len(chosen) < _FOR_WRITING and wide:
        best = max(wide, key=lambda one: (bool(wanted & content_words(one.row.text)), one.score))
        if not wanted & content_words(best.row.text) and best.score < _HELPS:
            break
        chosen.append(best)
        wide.remove(best)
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
    return [finder.in_own_words(one, _WRITING_WORDS) for one in best.values()]
