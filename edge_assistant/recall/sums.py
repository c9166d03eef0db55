"""Lists, counts, totals, the most, the least and the average, worked out from the rows that qualify."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from itertools import groupby

from edge_assistant.memory.amounts import Amount, amounts, in_shared_units
from edge_assistant.memory.revision import REPLACES
from edge_assistant.recall import wording
from edge_assistant.recall.amendments import CORRECTED_WITHIN, amendment
from edge_assistant.recall.days import asked_period
from edge_assistant.recall.evidence import Evidence
from edge_assistant.recall.finder import Finder
from edge_assistant.recall.intent import Intent
from edge_assistant.recall.lookup import look_up
from edge_assistant.recall.tally import (
    COUNTS,
    MAY_COUNT,
    Entry,
    amounts_alike,
    by_kinship,
    further_amounts,
    is_same_amount,
    judge,
    once_each,
    one_item_each,
)
from edge_assistant.storage.records import Period
from edge_assistant.text import content_words

Worded = tuple[str, str]  # The bare answer, and the sentence that gives it.
_TERMS_SHOWN, _DOUBTS_SHOWN, _FOR_GENERATOR = 8, 3, 6
_CONTEXT_WORDS = 30
_ASKED_WITHIN = 5  # Turns
_ALIKE, _WORTH_SHOWING = 0.1, 0.04  # A share of the best score, and a score.
_PLAINLY = 0.3  # The router's chance


def add_up(finder: Finder, intent: Intent, said: Sequence[str] = ()) -> Evidence:
    period = asked_period(intent.text, intent.at)
    if intent.follows and not period and (again := _asked_again(finder, intent, said)):
        return again
    # "And in March?" asks the last question again.
    question = (intent.earlier or "") if intent.follows and period else intent.question
    if period:  # Code checks the days. The reader would only be puzzled by them.
        question = question.replace(period.phrase, "").replace(period.phrase.removeprefix("in "), "")
    query = finder.query(question, intent.at)
    judged = judge(finder, replace(query, dates=[period] if period else []))
    within = _within(period, _holding(finder, judged.entries, is_past=bool(period)))
    sure, doubtful = _sure_and_doubtful(finder, intent, question, within)
    worded = _WAYS[intent.ask](sure) if sure else None
    is_total = intent.ask == "total" and bool(sure)
    further = further_amounts(finder, question, _within(period, judged.entries)) if is_total else []
    further = [_as_put_right(finder, entry) for entry in further]
    further = [entry for entry in further if not any(is_same_amount(entry, other) for other in (*sure, *doubtful))]
    if worded is None or len(sure) + len(further) < 2 or (intent.follows and not period):
        is_plainly_total = intent.ask == "total" and intent.chance("total") > _PLAINLY and not intent.follows
        tentative = _tentative_total(finder, question, within) if is_plainly_total else None
        return tentative or _for_generator(finder, intent, said, within, worded)
    answer, sentence = worded
    partial = " There may be more: I read only the closest of your messages." if judged.partial else ""
    reply = sentence + _with_further(sure, further) + _doubts(intent.ask, sure, doubtful, answer) + partial
    rows = dict.fromkeys(row for entry in (*sure, *further, *doubtful) for row in entry.rows)
    return Evidence(tuple(rows), answer=answer, reply=reply)


def _within(period: Period | None, entries: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in entries if not period or entry.day.overlaps(period)]


def _holding(finder: Finder, entries: Sequence[Entry], *, is_past: bool) -> list[Entry]:
    """Those that were not undone, with their amounts as corrected."""
    held = [entry for entry in one_item_each(by_kinship(finder, entries)) if _holds(finder, entry, is_past=is_past)]
    corrected = [_as_put_right(finder, entry) for entry in held]
    corrections = {entry.correction.message_id for entry in corrected if entry.correction}
    return [entry for entry in corrected if entry.row.message_id not in corrections]


def _sure_and_doubtful(
    finder: Finder, intent: Intent, question: str, entries: Sequence[Entry]
) -> tuple[list[Entry], list[Entry]]:
    """Each event or item once."""
    qualifying = [entry for entry in entries if entry.score > COUNTS]

    def precedence(entry: Entry) -> tuple[datetime, bool, bool]:
        """The user's own words come before their fact, unless only the fact gave an amount that is needed."""
        lacks_amount = intent.ask not in ("list", "count") and not (entry.amount or entry.quantity)
        return entry.row.said_at, lacks_amount, entry.row.fact is not None

    firsts = sorted(qualifying, key=precedence)
    likely = [*firsts, *(entry for entry in entries if MAY_COUNT < entry.score <= COUNTS)]
    kept = once_each(finder, likely, question, by_item=intent.ask == "list")
    if intent.ask == "count":
        kept = _without_earlier_tallies(finder, kept, intent.at)
    sure = _in_order([entry for entry in kept if entry.score > COUNTS])
    return sure, [entry for entry in kept if entry.score <= COUNTS][:_DOUBTS_SHOWN]


def _asked_again(finder: Finder, intent: Intent, said: Sequence[str]) -> Evidence | None:
    """ "So what is it now?" repeats the chat's last such question, if the turn before it changed that answer."""
    for text in reversed(said[-_ASKED_WITHIN:-1]):
        first = Intent.of(finder.models.router.route(text), text, intent.at, None)
        if first.ask in _WAYS:
            evidence = add_up(finder, first)
            sources = filter(None, (finder.store.chats.get(row.message_id) for row in evidence.rows))
            return evidence if evidence.reply and intent.earlier in {one.text for one in sources} else None
    return None


def _with_further(sure: Sequence[Entry], further: Sequence[Entry]) -> str:
    if not further or (worded := _total([*sure, *further])) is None:
        return ""
    named = wording.listed([str(entry.amount) for entry in further])
    return f" If the {named} that you mentioned alongside should count too, it is {worded[0]}."


def _holds(finder: Finder, entry: Entry, *, is_past: bool) -> bool:
    """Only a prompt correction undoes a payment, or what held in the period asked about, whatever revision did."""
    if not entry.row.outdated:
        return True
    later = finder.replacements(entry.found)
    is_corrected = any(row.said_at - entry.row.said_at < CORRECTED_WITHIN for row in later)
    was_planned = any(fact.marks.kind == "plan" and fact.dates for fact in entry.found.facts)
    return (is_past or entry.amount is not None) and not is_corrected and not was_planned


def _as_put_right(finder: Finder, entry: Entry) -> Entry:
    amended = amendment(finder, entry.row, entry.amount) if entry.amount and entry.score > MAY_COUNT else None
    return replace(entry, correction=amended[0], amount=amended[1]) if amended else entry


def _without_earlier_tallies(finder: Finder, entries: Sequence[Entry], at: datetime) -> list[Entry]:
    """ "I've been on five now" takes the place of "I've been on three", and does not add to it."""
    tallies = [entry.row for entry in entries if entry.quantity and entry.score > COUNTS][:_FOR_GENERATOR]
    outdated = finder.outdated_among(tallies, at, REPLACES)
    return [entry for entry in entries if entry.row not in outdated]


def _tentative_total(finder: Finder, question: str, within: Sequence[Entry]) -> Evidence | None:
    """Where the reader doubts the best rows alike, code adds them up and says so, since the generator cannot add."""
    alike = [entry for entry in within if entry.score > max(_ALIKE * within[0].score, _WORTH_SHOWING)]
    measured = next(iter(_measured(list({entry.found.source: entry for entry in reversed(alike)}.values()))), [])
    entries = _in_order([entry for entry, _ in measured])
    if len(entries) == 1:
        entries = [_as_put_right(finder, entry) for entry in amounts_alike(finder, question, entries[0])]
    if not 2 <= len(entries) <= _TERMS_SHOWN or (worded := _total(entries)) is None:
        return None
    days = {row: entry.day for entry in entries for row in entry.rows}
    lines = [f"{wording.short(day)}: {wording.quoted(row)}" for row, day in days.items()]
    reply = wording.bulleted(f"I am not sure that all of these count. If they do, the total is {worded[0]}:", lines)
    return Evidence(tuple(days), answer=worded[0], reply=reply)


def _in_order(entries: Sequence[Entry]) -> list[Entry]:
    """Nothing can be taken away before anything was added."""
    ordered = sorted(entries, key=lambda entry: entry.day.likeliest)
    return [replace(entry, subtracts=False) for entry in ordered[:1]] + ordered[1:]


def _doubts(ask: str, sure: Sequence[Entry], doubtful: Sequence[Entry], answer: str) -> str:
    """Names the doubtful rows that would change the answer."""
    if ask == "list":
        names = [entry.item or wording.quoted(entry.row) for entry in doubtful]
        return f" I am less sure about {wording.listed(names)}." if names else ""
    outcomes = [(entry, _WAYS[ask](_in_order([*sure, entry]))) for entry in doubtful]
    return "".join(
        f" If {wording.quoted(entry.row)} also counts, it is {outcome[0]}."
        for entry, outcome in outcomes
        if outcome and outcome[0] != answer
    )


def _for_generator(
    finder: Finder, intent: Intent, said: Sequence[str], within: Sequence[Entry], worded: Worded | None
) -> Evidence:
    """With so little found, the answer may be one stated fact, or lie in rows that the judge passed over."""
    likely = [entry for entry in within if entry.score > MAY_COUNT]
    single = look_up(finder, intent, said)
    if not likely and single.reply:
        return single
    worth_showing = [entry for place, entry in enumerate(within) if place < 2 or entry.score > _WORTH_SHOWING]
    telling = (entry.found for entry in worth_showing[: 2 * _FOR_GENERATOR] if finder.tells(entry.found))
    rows = {one.source: finder.in_own_words(one, _CONTEXT_WORDS).row for one in reversed(list(telling))}
    stated = single.rows[:2] if single.answer else ()
    others = [
        row for row in reversed(rows.values()) if row.message_id not in {one.message_id for one in stated} - {None}
    ]
    answer = single.answer or (worded and worded[0])
    return Evidence((*stated, *others)[:_FOR_GENERATOR], answer=answer, purpose="gather")


def _list(entries: Sequence[Entry]) -> Worded:
    items = [entry.item or wording.quoted(entry.row) for entry in entries]
    return wording.listed(items), f"From what you've told me: {wording.listed(items)}."


def _count(entries: Sequence[Entry]) -> Worded:
    sizes = [entry.quantity or entry.amount for entry in entries]
    if all(size and not size.is_money for size in sizes) and any(entry.quantity for entry in entries):
        return _total(entries) or ("", "")
    counts = [(entry.quantity.value if entry.quantity else 1) * (-1 if entry.subtracts else 1) for entry in entries]
    count = str(Amount(Decimal(sum(counts))))
    items = [entry.item for entry in entries]
    words = [word for item in items for word in content_words(item)]
    are_names = all(map(content_words, items)) and len(set(words)) == len(words)
    named = items if are_names else [wording.short(entry.day) for entry in entries]
    names_each = set(counts) == {1} and len(set(named)) == len(named) <= _TERMS_SHOWN
    details = f": {wording.listed(named)}" if names_each else ""
    return count, f"{count} in total, from what you've told me{details}."


def _measured(entries: Sequence[Entry]) -> list[list[tuple[Entry, Amount]]]:
    """The rows that have an amount, by unit. Where the reader marked none, a row's only number serves."""
    found = [(entry, entry.amount or entry.quantity or _only_amount(entry)) for entry in entries]
    pairs = [(entry, amount) for entry, amount in found if amount]
    shared = zip([entry for entry, _ in pairs], in_shared_units([amount for _, amount in pairs]), strict=True)
    by_unit = groupby(sorted(shared, key=lambda pair: pair[1].unit), key=lambda pair: pair[1].unit)
    return sorted((list(group) for _, group in by_unit), key=len, reverse=True)


def _only_amount(entry: Entry) -> Amount | None:
    found = amounts(entry.row.text)
    likeliest = [one for one in found if one.is_money] or found
    return likeliest[0] if len(likeliest) == 1 else None


def _by_unit(
    entries: Sequence[Entry], work_out: Callable[[list[tuple[Entry, Amount]]], Worded], lead: str
) -> Worded | None:
    groups = _measured(entries)
    counted = sum(map(len, groups))
    if counted < min(2, len(entries)):
        return None
    answers, parts = zip(*map(work_out, groups), strict=True)
    missing = f" You gave no amount for {len(entries) - counted} more." if counted < len(entries) else ""
    return " and ".join(answers), f"{lead} {', and '.join(parts)}.{missing}"


def _total(entries: Sequence[Entry]) -> Worded | None:
    def work_out(group: list[tuple[Entry, Amount]]) -> Worded:
        total = replace(group[0][1], value=Decimal(sum(-a.value if entry.subtracts else a.value for entry, a in group)))
        terms = " ".join(f"{'-' if entry.subtracts else '+'} {amount}" for entry, amount in group).removeprefix("+ ")
        working = f" ({terms})" if len(group) <= _TERMS_SHOWN else f" over {len(group)} entries"
        return str(total), f"{total}{working if len(group) > 1 else ''}"

    return _by_unit(entries, work_out, "From what you've told me, that comes to a total of")


def _average(entries: Sequence[Entry]) -> Worded | None:
    def work_out(group: list[tuple[Entry, Amount]]) -> Worded:
        mean = replace(group[0][1], value=Decimal(sum(amount.value for _, amount in group)) / len(group))
        return str(mean), f"{mean}, over {len(group)} {'entries' if len(group) > 1 else 'entry'}"

    return _by_unit([entry for entry in entries if not entry.subtracts], work_out, "On average, that is")


def _extreme(sign: int, word: str) -> Callable[[Sequence[Entry]], Worded | None]:
    def work_out(group: list[tuple[Entry, Amount]]) -> Worded:
        entry, amount = max(group, key=lambda pair: sign * pair[1].value)
        answer = f"{entry.item}, {amount}" if entry.item else str(amount)
        return answer, f"{amount} ({wording.short(entry.day)}): {wording.quoted(entry.row)}"

    lead = f"Of those you've told me about, the {word} is"
    return lambda entries: _by_unit([entry for entry in entries if not entry.subtracts], work_out, lead)


_WAYS: dict[str, Callable[[Sequence[Entry]], Worded | None]] = {
    "list": _list,
    "count": _count,
    "total": _total,
    "average": _average,
    "most": _extreme(1, "highest"),
    "least": _extreme(-1, "lowest"),
}
