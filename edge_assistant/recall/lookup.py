"""One thing that the user told: what holds now, or what held before. The generator words it from a few lines."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise

from edge_assistant.memory.search import Query
from edge_assistant.recall import wording
from edge_assistant.recall.days import day_of
from edge_assistant.recall.evidence import Evidence, Row
from edge_assistant.recall.finder import Finder, Found, best_first, closest_first, distinct, stems
from edge_assistant.recall.intent import Intent
from edge_assistant.recall.links import Step, proper_names, second_steps
from edge_assistant.storage.records import Period
from edge_assistant.text import content_words

FACTS_READ, MESSAGES_READ = 8, 6
# Scores: at the first, little else is shown; `ask` needs the second; under the third, nothing was told.
_SURE, _ANSWERS, _MAY_ANSWER = 0.75, 0.7, 0.1
_RIVAL, _FORMERLY, _WORTH_READING = 0.12, 0.35, 0.05
_SURELY_PERSONAL, _CORRECTS = 0.85, 0.5
_IN_SIGHT = 3  # Turns
_OUTSIDE, _VAGUE = 0.2, timedelta(days=2)
_READ_FIRST = 0.1  # Rows whose cosine is further behind the best are read only if none of the others surely answers.
_NEAR = 0.66  # The cosine under which a row with none of the question's words is not even near it.
_SHOWN_IF_SURE, _SHOWN, _ALWAYS_SHOWN, _CONTEXT_WORDS, _QUOTED_WORDS = 3, 5, 2, 40, 20


def look_up(finder: Finder, intent: Intent, said: Sequence[str] = (), also: Sequence[Found] = ()) -> Evidence:
    """`also` is what another judge found. `said` is what the user has written in this chat."""
    query = finder.query(intent.question, intent.at)
    found = _without_restatements(finder.near(query, facts=FACTS_READ, messages=MESSAGES_READ))
    nearest = max((one.cosine for one in found), default=0.0)
    likeliest = [one for one in found if one.cosine > nearest - _READ_FIRST]
    others = [one for one in found if one not in likeliest]
    read = [*finder.answering(intent.question, likeliest), *also]
    period = query.dates[0] if query.dates and intent.ask == "fact" else None
    if not period and (sure := _if_sure(finder, intent, [*read, *others])):
        return sure

    former = _predecessors(finder, found, query) if intent.ask == "former" else []
    read += [*finder.answering(intent.question, others, nearest), *former]
    read = _favouring(period, read) if period else read
    if (others or period) and (sure := _if_sure(finder, intent, read)):
        return sure

    ranked = _with_outdated_marked(finder, best_first(read), intent)
    steps = second_steps(finder, query, distinct(ranked))
    ranked = best_first([*ranked, *(step.end for step in steps)])
    best = _answer(ranked, intent, query)
    is_in_chat = any(one.is_among(said) for one in closest_first(ranked, intent.question)[:1])
    if best is None and not is_in_chat and _only_the_store_can_tell(finder, intent, said):
        return _unanswered(finder, intent.question, ranked, steps)
    rival = _ANSWERS if is_in_chat else _FORMERLY
    is_chat_enough = bool(said) and all(one.score < rival for one in ranked if not one.is_among(said))
    asked = stems(intent.question)
    may_answer = any(one.score > _MAY_ANSWER and asked & stems(one.row.text) for one in ranked)
    is_general = intent.personal < _SURELY_PERSONAL and best is None and not may_answer
    if is_general:
        return Evidence(purpose="answer")
    if is_chat_enough and not any(step.is_likely for step in steps):
        return Evidence(_far_back(finder, ranked, said), purpose="answer")
    if best and "maths" not in intent.flags:  # Each row costs the generator a quarter of a second.
        ranked = [one for place, one in enumerate(ranked) if place < _ALWAYS_SHOWN or one.score > _WORTH_READING]
    linked = [one for step in steps if step.is_likely for one in (step.start, step.end)]
    bridges = [step.start.row for step in steps if step.end.row == best]
    return _evidence(best, [*bridges, *_in_context(finder, ranked, linked)])


def _far_back(finder: Finder, ranked: Sequence[Found], said: Sequence[str]) -> tuple[Row, ...]:
    """The generator overlooks an answer from many turns ago. But it would prefer that row to a later correction."""
    best = next((one for one in ranked if one.score > _MAY_ANSWER and not one.row.outdated), None)
    told = finder.store.chats.get(best.row.message_id) if best else None
    if best is None or told is None or told.text not in said[:-_IN_SIGHT]:
        return ()
    since = said[said.index(told.text) :]
    is_corrected = any(finder.routed(text, earlier).corrects > _CORRECTS for earlier, text in pairwise(since))
    return () if is_corrected else (best.row,)


def _favouring(period: Period, read: Sequence[Found]) -> list[Found]:
    """The reader does not judge dates. If anything of the period asked about may answer, the rest counts for less."""
    wide = replace(period, first=period.first - _VAGUE, last=period.last + _VAGUE)
    within = [one for one in read if day_of(one.row).overlaps(wide)]
    if all(one.score < _MAY_ANSWER for one in within):
        return list(read)
    return [one if one in within else replace(one, score=_OUTSIDE * one.score) for one in read]


def _if_sure(finder: Finder, intent: Intent, found: Sequence[Found]) -> Evidence | None:
    """The row that plainly answers, with its rivals. A fact is quicker for the generator to read than its sentence."""
    wants_one_row = intent.ask in ("fact", "when") and not intent.follows and "maths" not in intent.flags
    if not wants_one_row or not any(_is_sure(one, intent.text) for one in found):
        return None
    ranked = _with_outdated_marked(finder, best_first(found), intent)
    if not _is_sure(ranked[0], intent.text):
        return None
    facts = [one for one in ranked if one.row.fact and one.source == ranked[0].source and _is_sure(one, intent.text)]
    rivals = [one for one in distinct([*facts[:1], *ranked]) if one.score > _RIVAL and not one.row.outdated]
    return _evidence(rivals[0].row, [one.row for one in rivals[:_SHOWN_IF_SURE]])


def _unanswered(finder: Finder, question: str, ranked: Sequence[Found], steps: Sequence[Step]) -> Evidence:
    """The generator guesses as readily from a near miss as it answers from a hit, so code shows the rows instead."""
    named = proper_names(question)  # A request may tell something of them in passing.
    unchanged = [one for one in ranked if not one.row.outdated]
    current = [one for one in unchanged if not one.only_asks or named & content_words(one.row.text)]
    near = [one for one in current if one.cosine > _NEAR or stems(one.statement) & stems(question)]
    closest = list(filter(finder.tells, closest_first(near, question)[:_ALWAYS_SHOWN]))[:1]
    likely = [one for one in current[:_ALWAYS_SHOWN] if one.score > _MAY_ANSWER and finder.tells(one)]
    sources = {one.source for one in (*closest, *likely)}
    near_steps = [step for step in steps if step.is_dated or sources & {step.start.source, step.end.source}]
    linked = [one for step in near_steps if step.is_likely for one in (step.start, step.end)]
    found = linked if any(step.is_dated for step in steps) else [*likely[:1], *closest, *linked, *likely]
    rows = [one.row for one in distinct(finder.in_own_words(one, _QUOTED_WORDS) for one in found)][:_SHOWN_IF_SURE]
    return Evidence(tuple(rows), reply=wording.unsure(rows) if likely or linked else wording.never_told(rows))


def _is_sure(best: Found, question: str) -> bool:
    """A row that has none of the question's words needs its context, or the generator will not see that it answers."""
    return best.score > _SURE and bool(stems(best.row.text) & stems(question)) and not best.row.outdated


def _evidence(best: Row | None, rows: Sequence[Row]) -> Evidence:
    """The row that answers comes first, in place of any other wording of it."""
    ordered = sorted(
        rows, key=lambda row: best is None or row.message_id != best.message_id or row.said_at != best.said_at
    )
    shown = [one.row for one in distinct(map(Found, ordered))]
    return Evidence(tuple(shown), answer=best.answer if best else None, purpose="answer")


def _without_restatements(found: Sequence[Found]) -> list[Found]:
    """A piece that adds no more than a word to its facts is not read again."""
    facts = {one.row.fact for one in found}

    def restates(one: Found) -> bool:
        stated = content_words(" ".join(fact.text for fact in one.facts if fact in facts))
        return one.piece is not None and bool(stated) and len(content_words(one.row.text) - stated) <= 1

    return [one for one in found if not restates(one)]


def _predecessors(finder: Finder, found: Sequence[Found], query: Query) -> list[Found]:
    """The facts that these replaced. The reader is told that they are past, as their own words do not say."""
    facts = [one.row.fact for one in found if one.row.fact]
    older = finder.of_facts([old for fact in facts for old in finder.store.facts.replaced_by(fact.id)[:2]], query)
    past = [replace(one, row=replace(one.row, text=f"Before, {one.row.text}")) for one in older]
    read = finder.answering(query.text, past)
    return [replace(one, row=replace(one.row, text=one.row.text.removeprefix("Before, "))) for one in read]


def _with_outdated_marked(finder: Finder, ranked: Sequence[Found], intent: Intent) -> list[Found]:
    """Of several that answer, a later one may outdate an earlier, and then takes its score."""
    answers = [one for one in ranked[:_SHOWN] if one.score > _MAY_ANSWER]
    # "Mr Roy has retired" may not answer "Who is my dentist?", and yet it outdates the row that does.
    value = content_words(answers[0].row.answer or "") if answers else set()
    naming = [one for one in ranked if value and value <= content_words(one.row.text) and one not in answers][:2]
    outdated = finder.outdated_among([one.row for one in (*answers, *naming)], intent.at)
    marked = [replace(one, row=replace(one.row, outdated=True)) if one.row in outdated else one for one in ranked]
    current = [one for one in marked if not one.row.outdated]
    if answers and answers[0].row in outdated and current and current[0].row.said_at > answers[0].row.said_at:
        current[0] = replace(current[0], score=answers[0].score)
    if intent.ask != "former" and current and current[0].score > _ANSWERS:
        return current if not intent.follows else marked
    return marked


def _only_the_store_can_tell(finder: Finder, intent: Intent, said: Sequence[str]) -> bool:
    if intent.personal < _SURELY_PERSONAL or intent.flags & {"follows", "foreign", "maths", "advice", "danger"}:
        return False
    verdicts = finder.models.reader.read(intent.question, [text for text in said[-12:] if text != intent.text])
    return all(verdict.answers < _MAY_ANSWER for verdict in verdicts)


def _answer(ranked: Sequence[Found], intent: Intent, query: Query) -> Row | None:
    """The row whose words `ask` may give."""
    if intent.ask != "former":
        return next((one.row for one in ranked if one.score > _ANSWERS and not one.row.outdated), None)
    answers = [one.row for one in ranked if one.score > _RIVAL]
    if query.dates:
        by_then = [row for row in answers if row.said_at.date() <= query.dates[0].last]
        return max(by_then, key=lambda row: row.said_at, default=None)
    # "Before" makes the reader doubt the very row that is wanted, so what the best row replaced counts too.
    best = ranked[0] if ranked and ranked[0].score > _RIVAL else None
    successors = {fact.id for fact in best.facts} if best else set()
    for one in ranked:
        if one.row.outdated and (one.score > _FORMERLY or any(fact.replaced_by in successors for fact in one.facts)):
            return one.row
    return best.row if best and best.score > _ANSWERS else None


def _in_context(finder: Finder, ranked: Sequence[Found], linked: Sequence[Found]) -> list[Row]:
    """The best few messages in the user's own words. An outdated one comes with what replaced it."""
    sources: dict[object, Found] = {}
    for place, one in enumerate(ranked):
        if len(sources) < _SHOWN - bool(linked) and (place < _ALWAYS_SHOWN or finder.tells(one)):
            sources.setdefault(one.source, one)
    rows: list[Row] = []
    for one in [*sources.values(), *linked]:
        rows.append(replace(finder.in_own_words(one, _CONTEXT_WORDS).row, outdated=one.row.outdated))
        rows += finder.replacements(one)
    return rows
