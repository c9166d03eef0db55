"""Keeps the details that an update does not change: a scan that is moved is still at the same hospital."""

from dataclasses import replace

from edge_assistant.memory.date_phrases import DAYS, MONTHS, pattern
from edge_assistant.memory.dates import as_meant, periods, redated
from edge_assistant.memory.extraction import supported
from edge_assistant.memory.revision import NewFact, values
from edge_assistant.memory.specialists import Specialists
from edge_assistant.storage.records import Fact
from edge_assistant.text import content_words

_RESTATED = 0.3  # The summarizer's confidence and the reader's, added up.
# Formats in which one value can take another's place: a weekday, a time of day, an amount.
_FORMATS = (
    rf"(?i)\b(?:{'|'.join(DAYS)})",
    r"(?i)\b\d\d?(?:[:.]\d\d)?\s?[ap]m\b|\b\d\d?:\d\d\b",
    r"(?i)(?<![\w.,:])\d+(?:[.,]\d+)*(?![\d:]|[.,]\d|st|nd|rd|th|\s?[ap]m\b)",
)


def with_details(new: NewFact, old: Fact, models: Specialists) -> NewFact:
    """The fact that replaces `old`, reworded if that saves some of what only `old` says."""
    return _worded(_with_new_date(new, old) or _reworded(new, old, models) or new.text, new, old, models)


def restated(message: NewFact, old: Fact, models: Specialists) -> NewFact | None:
    """The old fact with one value changed, if that is what the summarizer makes of the message straight after it.

    This finds updates that the reader misses, because they say far less than the fact: "Ballet is on Thursdays now."
    """
    known, said = content_words(old.text), content_words(message.text)
    topic = {word for word in known & said if not _is_value(word)}
    if not topic or not any(map(_is_value, said - known)):
        return None

    def is_restatement(fact: str) -> bool:
        words = content_words(fact)
        is_changed = bool(known - words) and bool(words - known) and all(map(_is_value, words ^ known))
        return is_changed and bool(words - said) and values(_undated(message)) <= values(f" {fact}")

    drafts = dict(models.summarizer.summarize(message.text, None, [old.text]).confidence)
    if (swapped := with_new_value(_undated(message), old.text)) and swapped not in drafts:
        drafts[swapped] = 0.0
    [relation] = models.reader.relate([(message.text, old.text)])
    beliefs = {fact: confidence + relation.replaces for fact, confidence in drafts.items() if is_restatement(fact)}
    likely = {fact: belief for fact, belief in beliefs.items() if belief > _RESTATED}
    texts = supported(likely, f"{old.text}\n{message.text}", models)
    return _worded(texts[0], message, old, models) if texts else None


def _is_value(word: str) -> bool:
    return any(map(str.isdigit, word)) or word.removesuffix("s") in DAYS or word in MONTHS


def _worded(text: str, new: NewFact, old: Fact, models: Specialists) -> NewFact:
    # "Moved to the 20th" means that of the month for which it was planned.
    is_ahead = _is_ahead(old, new)
    found = periods(text, new.at, near=old.dates[0].first if is_ahead else None)
    kept = [period for period in old.dates if period.phrase not in new.text]
    dates = as_meant(found, kept if is_ahead else [*kept, *new.dates])
    if text == new.text:
        return replace(new, dates=dates)
    return replace(new, text=text, dates=dates, vector=models.encoder.passages([text])[0], marks=old.marks)


def _is_ahead(old: Fact, new: NewFact) -> bool:
    return bool(old.dates) and old.dates[0].first >= new.at.date()


def _undated(fact: NewFact | Fact) -> str:
    text = fact.text
    for period in fact.dates:
        text = text.replace(period.phrase, "")
    return text


def _with_new_date(new: NewFact, old: Fact) -> str | None:
    """Where a plan's date is the only value that changed, the old wording with the new date."""
    if not (_is_ahead(old, new) and len(old.dates) == 1 and new.dates):
        return None
    if new.marks.kind != "plan" and new.dates[-1].first <= new.at.date():
        return None
    is_moved = new.dates[-1].first != old.dates[0].first and values(_undated(new)) <= values(f" {old.text}")
    has_details = bool(values(_undated(old)) - values(new.text))
    return redated(old.text, old.dates[0], new.dates[-1]) if is_moved and has_details else None


def _reworded(new: NewFact, old: Fact, models: Specialists) -> str | None:
    """The wording that keeps most of the old fact and all of the new values, of those that the two bear out."""
    lost = content_words(old.text) - content_words(new.text)
    if len(lost) < 2 or lost == content_words(old.text):  # Only what changed is lost, or all of it has changed.
        return None
    update = new.context or new.text
    drafts = dict(models.summarizer.summarize(update, None, [old.text]).confidence)
    if _may_amend(new, old) and (swapped := with_new_value(_undated(new), old.text)):
        drafts[swapped] = 1.0

    def is_fuller(fact: str) -> bool:
        words = content_words(fact)
        keeps_update = values(_undated(new)) <= values(f" {fact}") and content_words(old.text) - lost <= words
        return keeps_update and set() < words & lost < lost

    fuller = {fact: confidence for fact, confidence in drafts.items() if is_fuller(fact)}
    sure = supported(fuller, f"{old.text}\n{update}", models)
    return max(sure, key=lambda fact: len(content_words(fact) & lost), default=None)


def _may_amend(new: NewFact, old: Fact) -> bool:
    """Something that happened is news of its own, unless it is told in the old fact's words or corrects it."""
    told = {word for word in content_words(old.text) if not _is_value(word)}
    return new.is_correction or new.marks.kind != "event" or 2 * len(told & content_words(new.text)) >= len(told)


def with_new_value(update: str, old: str) -> str | None:
    """The old wording with one value changed, where it has just one in that format and the update gives another."""
    swaps = []
    for source in _FORMATS:
        before = list(pattern(source).finditer(old))
        known = {match[0].lower() for match in before}
        after = [value for value in pattern(source).findall(update) if value.lower() not in known]
        if len(before) == len(after) == 1:
            swaps.append(old[: before[0].start()] + after[0] + old[before[0].end() :])
    return swaps[0] if len(swaps) == 1 else None
