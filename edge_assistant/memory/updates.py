"""Keeps the details that an update does not change: a scan that is moved is still at the same hospital."""

from dataclasses import replace

from edge_assistant.memory.date_phrases import DAYS, pattern
from edge_assistant.memory.dates import as_meant, periods, redated
from edge_assistant.memory.extraction import supported
from edge_assistant.memory.revision import NewFact, values
from edge_assistant.memory.specialists import Specialists
from edge_assistant.storage.records import Fact
from edge_assistant.text import content_words

# Formats in which one value can take another's place: a weekday, a time of day, an amount.
_FORMATS = (
    rf"(?i)\b(?:{'|'.join(DAYS)})",
    r"(?i)\b\d\d?(?:[:.]\d\d)?\s?[ap]m\b|\b\d\d?:\d\d\b",
    r"(?i)(?<![\w.,:])\d+(?:[.,]\d+)*(?![\d:]|[.,]\d|st|nd|rd|th|\s?[ap]m\b)",
)


def with_details(new: NewFact, old: Fact, models: Specialists) -> NewFact:
    """The fact that replaces `old`, reworded if that saves some of what only `old` says."""
    text = _with_new_date(new, old) or _reworded(new, old, models) or new.text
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
    if not (_is_ahead(old, new) and len(old.dates) == 1 and new.dates) or new.dates[-1].first <= new.at.date():
        return None
    is_moved = new.dates[-1].first != old.dates[0].first and values(_undated(new)) <= values(f" {old.text}")
    has_details = bool(values(_undated(old)) - values(new.text))
    return redated(old.text, old.dates[0], new.dates[-1]) if is_moved and has_details else None


def _reworded(new: NewFact, old: Fact, models: Specialists) -> str | None:
    """The wording that keeps most of the old fact and all of the new values, of those that the two bear out."""
    lost = content_words(old.text) - content_words(new.text)
    if len(lost) < 2:  # That is just what changed.
        return None
    update = new.context or new.text
    drafts = dict(models.summarizer.summarize(update, None, [old.text]).confidence)
    if swapped := _with_new_value(new, old):
        drafts[swapped] = 1.0

    def is_fuller(fact: str) -> bool:
        words = content_words(fact)
        keeps_update = values(_undated(new)) <= values(f" {fact}") and content_words(old.text) - lost <= words
        return keeps_update and set() < words & lost < lost

    fuller = {fact: confidence for fact, confidence in drafts.items() if is_fuller(fact)}
    sure = supported(fuller, f"{old.text}\n{update}", models)
    return max(sure, key=lambda fact: len(content_words(fact) & lost), default=None)


def _with_new_value(new: NewFact, old: Fact) -> str | None:
    """The old wording with one value changed, where it has just one in that format and the update gives another."""
    swaps = []
    for source in _FORMATS:
        before = list(pattern(source).finditer(old.text))
        known = {match[0].lower() for match in before}
        after = [value for value in pattern(source).findall(new.text) if value.lower() not in known]
        if len(before) == len(after) == 1:
            swaps.append(old.text[: before[0].start()] + after[0] + old.text[before[0].end() :])
    return swaps[0] if len(swaps) == 1 else None
