"""The few memories that bear on a request for advice or for a piece of writing."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from edge_assistant.memory.search import Query
from edge_assistant.recall import profile
from edge_assistant.recall.directions import direction
from edge_assistant.recall.evidence import Evidence, Row
from edge_assistant.recall.finder import Finder, Found, distinct
from edge_assistant.recall.intent import Intent
from edge_assistant.text import content_words

_FACTS, _MESSAGES = 6, 5  # For each of two searches
_NEED_WEIGHT, _WORTH_SHOWING, _HELPS_UNASKED = 0.3, 0.13, 0.55
_STATES_NEED, _SURELY_HELPS = 0.55, 0.9
_LAST_SAID = 400  # Characters
_TURNS, _NEWS = 3, 0.5
_LIKELY = 0.15
_SHOWN, _LONG_SHOTS = 4, 2
_CONTEXT_WORDS, _WRITING_WORDS, _PASTED_WORDS = 35, 45, 70
_OUTDATES, _BELIES, _PERSONAL = 0.6, 0.8, 0.6
_RARE = 6  # Messages. A word in more of them, or in more than one in a hundred, names nothing in particular.


def candidates(finder: Finder, query: Query) -> list[Found]:
    """What is near the request, and the user's limits, which may be far from it."""
    need = direction("need")
    near = [
        one for asked in (query, need.leaning(query)) for one in finder.near(asked, facts=_FACTS, messages=_MESSAGES)
    ]
    found = list({one.row: one for one in near if not one.only_asks and not _is_wish(one)}.values())
    measured = (
        replace(one, cosine=float(vector @ query.vector), need=need.of(vector))
        for one, vector in zip(found, finder.vectors(found), strict=True)
    )
    return [one for one in measured if one.need > _STATES_NEED or finder.tells(one)]


def _is_wish(one: Found) -> bool:
    """Every prompt holds those already."""
    return one.row.fact is not None and one.row.fact.marks.wish


def advise(finder: Finder, intent: Intent, said: Sequence[str]) -> Evidence:
    found = candidates(finder, finder.query(intent.question, intent.at))
    ranked = [one for one in finder.helping(intent.question, found) if not one.row.outdated]
    changed, likely = _changed(finder, intent, found), [one for one in ranked if one.score > _LIKELY]
    others = _long_shots([one for one in ranked if one not in likely], said)[: 1 if likely or changed else _LONG_SHOTS]
    sure = [one for one in likely if one.score > _HELPS_UNASKED]
    worded = [one if one in sure else finder.in_own_words(one, _CONTEXT_WORDS) for one in (*likely, *others)]
    rows = tuple(finder.without_requests(one).row for one in _one_a_message([*changed, *worded])[:_SHOWN])
    if not rows:
        return Evidence()
    return Evidence(rows, purpose="advise" if likely or changed else "consider", changed=_belying(changed))


def _long_shots(doubted: Sequence[Found], said: Sequence[str]) -> list[Found]:
    """Whether a limit bears on a request often takes knowledge of the world, so the generator sees the plainest.

    Care has judged the conditions, and the generator can see this chat.
    """
    worth = {one: one.score + _NEED_WEIGHT * one.need for one in doubted}
    in_chat = {one.source for one in doubted if one.is_among(said)}
    unseen = [one for one in doubted if one.source not in in_chat and not any(f.marks.heed for f in one.facts)]
    return _one_a_message(sorted((one for one in unseen if worth[one] > _WORTH_SHOWING), key=lambda one: -worth[one]))


def surely_helping(finder: Finder, intent: Intent) -> Evidence:
    ranked = finder.helping(intent.question, candidates(finder, finder.query(intent.question, intent.at)))
    sure = [one for one in ranked if one.score > _HELPS_UNASKED and not one.row.outdated]
    return Evidence(tuple(finder.without_requests(one).row for one in distinct(sure)[:_SHOWN]))


def _one_a_message(found: Sequence[Found]) -> list[Found]:
    firsts: dict[object, Found] = {}
    for one in found:
        firsts.setdefault(one.source, one)
    return list(firsts.values())


def unasked(finder: Finder, intent: Intent) -> tuple[Evidence, bool]:
    """A quick look for a message that seems to need no memory. Only what surely answers or helps is given.

    Also returns whether the reader takes it for a question about the user's life.
    """
    query = finder.query(intent.question, intent.at)
    found = [one for one in finder.near(query, facts=2, messages=1)[:4] if not one.row.outdated]
    verdicts = finder.models.reader.read(intent.question, [one.row.text for one in found])
    sure = [one for one, verdict in zip(found, verdicts, strict=True) if max(verdict[:2]) > _SURELY_HELPS]
    is_personal = bool(verdicts) and min(verdict.personal for verdict in verdicts) > _PERSONAL
    return Evidence(tuple(one.row for one in distinct(sure) if finder.tells(one))), is_personal


def _changed(finder: Finder, intent: Intent, found: Sequence[Found]) -> list[Found]:
    """The latest change to someone or something that the request names, if there was one, lest it rest on the past.

    Its score is the chance that it goes against the request. Of a row that changed nothing, that is not to be trusted.
    """
    rare = rare_words(finder, intent.question)
    named = [one for one in found if rare & content_words(one.row.text)]
    changes = [Found(row) for one in named for row in finder.replacements(one)]
    current = sorted((one for one in named if not one.row.outdated), key=lambda one: one.row.said_at, reverse=True)
    pairs = [(new, old) for new, old in combinations(distinct(current)[:_SHOWN], 2) if new.source != old.source]
    relations = finder.models.reader.relate([(new.statement, old.statement) for new, old in pairs])
    changes += [new for (new, _), relation in zip(pairs, relations, strict=True) if relation.replaces > _OUTDATES]
    if not changes:
        return []
    latest = finder.in_own_words(max(changes, key=lambda one: one.row.said_at), _CONTEXT_WORDS)
    told = finder.without_requests(latest)
    return [replace(told, score=finder.models.reader.belies(intent.question, [told.row.text])[0])]


def _belying(changed: Sequence[Found]) -> Row | None:
    return next((one.row for one in changed if one.score > _BELIES), None)


def rare_words(finder: Finder, text: str) -> set[str]:
    passages = finder.store.passages
    most = max(_RARE, passages.count() // 100)
    words = sorted(content_words(text), key=len, reverse=True)[:24]
    return {word for word in words if 0 < len(passages.matching(word, most + 1)) <= most}


def for_writing(finder: Finder, intent: Intent, said: Sequence[str]) -> Evidence:
    """The addressee, the matter and an address are often in different messages, so the nearest few are given."""
    name = [Found(Row.of_fact(fact)) for fact in profile.name(finder)]
    last_said = [Found(Row(text[-_LAST_SAID:], intent.at)) for text in last_told(finder, said)]
    if intent.follows:
        return Evidence(tuple(one.row for one in (*name, *last_said)), purpose="write")
    query, rare = finder.query(intent.question, intent.at), rare_words(finder, intent.question)
    found = finder.near(query, facts=_FACTS, messages=_SHOWN)
    near = [one for one in found if not one.only_asks and not _is_wish(one) and finder.tells(one)]
    told = [one for one in near if not one.row.outdated and (one.piece or not one.row.message_id)]
    whole = {one: one.widened(_PASTED_WORDS) for one in told}
    naming = [one for one in told if rare & content_words(_as_told(finder, whole[one]).row.text)]
    by_words = sorted(naming, key=lambda one: -len(rare & content_words(one.row.text)))
    chosen = [one.widened(_PASTED_WORDS if _is_pasted(one) else _WRITING_WORDS) for one in _one_a_message(by_words)]
    verdicts = finder.models.reader.read(intent.question, [one.row.text for one in near])
    helping = [one for one, verdict in zip(near, verdicts, strict=True) if verdict.helps > _SURELY_HELPS]
    changed = _changed(finder, intent, near)
    current = [one for one in (*changed, *(chosen[:_SHOWN] or last_said), *helping[:2], *name) if not one.row.outdated]
    rows = tuple(_as_told(finder, one).row for one in distinct(current))
    return Evidence(rows, purpose="write", changed=_belying(changed))


def last_told(finder: Finder, said: Sequence[str]) -> list[str]:
    """The chat's latest news, or else its last message. The generator has them, but loses sight of who "he" is."""
    news = [text for text in said[-_TURNS:] if finder.routed(text[-_LAST_SAID:]).news > _NEWS]
    return [*(news or said)[-1:]]


def _as_told(finder: Finder, one: Found) -> Found:
    """A quoted letter's greeting and signature tell the router nothing, and yet they hold the names."""
    return one if _is_pasted(one) or '"' in one.row.text else finder.without_requests(one)


def _is_pasted(one: Found) -> bool:
    """A pasted letter has paragraphs, and its names are at both ends."""
    return one.piece is not None and "\n\n" in one.piece.message.text.replace("\r", "")
