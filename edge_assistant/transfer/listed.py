"""Adds facts that arrive already worded, from a list or a mem0 dump. They repeat and replace as learned ones do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache

from edge_assistant.errors import InputError
from edge_assistant.memory import forgetting
from edge_assistant.memory.dates import periods
from edge_assistant.memory.learning import Progress
from edge_assistant.api import MAX_FACT, Memory, checked_fact
from edge_assistant.memory.revision import NewFact, revise
from edge_assistant.text import content_words
from edge_assistant.transfer.intake import Intake, derived_uid
from edge_assistant.transfer.report import FORGOTTEN, PRESENT, Report

MAX_LISTED = 200_000
_BATCH = 32


@dataclass(frozen=True, slots=True)
class Listed:
    text: str
    at: datetime | None = None
    line: int | None = None
    pinned: bool = False
    uid: str | None = None  # Made from the source's own id, where it has one.
    exported_as: str | None = None  # Its uid in the folder that wrote the list. The text may have been edited since.


def too_many() -> InputError:
    return InputError(f"The file lists more than {MAX_LISTED:,} facts. Split it.")


def add_facts(memory: Memory, listed: Sequence[Listed], report: Report, progress: Progress) -> None:
    facts = _checked(listed, report)
    if not facts:
        return
    salts = forgetting.salts(memory.store) if any(fact.uid is None for fact in facts) else []

    def uids(fact: Listed) -> list[str]:
        return [fact.uid] if fact.uid else [derived_uid(salt, fact.text.casefold()) for salt in salts]

    intake = Intake(memory.store, derived_uid(*(uids(fact)[0] for fact in facts)), report)

    @lru_cache(_BATCH)  # It is slow, and its answer changes only with an erasure.
    def has_forgotten_words(text: str, erasures: int) -> bool:
        return forgetting.was_forgotten(memory.store, text)

    def is_forgotten(fact: Listed) -> bool:
        by_uid = any(map(intake.fact_is_forgotten, [*uids(fact), fact.exported_as]))
        return by_uid or has_forgotten_words(fact.text, memory.store.erasures())

    def is_new(fact: Listed) -> bool:
        same = memory.store.db.value("SELECT 1 FROM facts WHERE uid = ? AND text = ?", fact.exported_as, fact.text)
        if same or any(map(intake.fact_id, uids(fact))):
            report.skip("fact", PRESENT)
        elif is_forgotten(fact):
            report.skip("fact", FORGOTTEN, line=fact.line)
        else:
            return True
        return False

    memory.learner.catch_up(progress)  # Only a fact that is encoded can be repeated or replaced.
    now = datetime.now().astimezone()
    facts.sort(key=lambda fact: fact.at or now)
    for start in range(0, len(facts), _BATCH):
        batch = list(filter(is_new, facts[start : start + _BATCH]))
        for fact, vector in zip(batch, memory.models.encoder.passages([f.text for f in batch]), strict=True):
            at = fact.at or now
            new = NewFact(fact.text, at, periods(fact.text, at), vector)
            revision = revise(new, memory.store, memory.models)
            if revision.repeats and content_words(revision.repeats.text) != content_words(fact.text):
                revision.repeats = None
            # What one list gives for one moment is all true together.
            revision.replaces = [old for old in revision.replaces if old.said_at != at]
            with memory.store.db.transaction():
                if is_new(fact):  # Another process may have added it while the models ran.
                    kept = memory.learner.keep(new, revision, None)
                    if revision.repeats and revision.repeats.id == kept.id:
                        intake.mark_same(uids(fact)[0], kept.id)
                        report.skip("fact", PRESENT)
                    else:
                        sql = "UPDATE facts SET uid = ?, import_id = ?, pinned = pinned OR ? WHERE id = ?"
                        memory.store.db.rows(sql, uids(fact)[0], intake.import_id(), fact.pinned, kept.id)
        progress(min(start + _BATCH, len(facts)), len(facts))


def _checked(listed: Sequence[Listed], report: Report) -> list[Listed]:
    """Those that may be kept. Of the same words twice, the later stays."""
    facts: dict[str, Listed] = {}
    for fact in listed:
        text = " ".join(fact.text.split())
        if not 0 < len(text) <= MAX_FACT:
            report.skip("fact", f"longer than {MAX_FACT} characters" if text else "no text", line=fact.line)
            continue
        try:
            fact = replace(fact, text=checked_fact(text))
        except InputError:
            report.skip("fact", "looks like a secret", line=fact.line)
            continue
        if first := facts.get(text.casefold()):
            report.skip("fact", "listed twice", line=fact.line)
            fact = fact if fact.at and first.at and fact.at > first.at else first
        facts[text.casefold()] = fact
    return list(facts.values())
