"""Adds facts that arrive already worded, from a list or a mem0 dump. They repeat and replace as learned ones do."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from edge_assistant.api import MAX_FACT, Memory
from edge_assistant.errors import InputError
from edge_assistant.memory.learning import Progress
from edge_assistant.memory.revision import NewFact, Revision
from edge_assistant.storage.imports import Arrivals
from edge_assistant.storage.records import Fact
from edge_assistant.text import moment
from edge_assistant.transfer.intake import Intake, derived_uid
from edge_assistant.transfer.places import identify, is_wording_of
from edge_assistant.transfer.report import FORGOTTEN, PRESENT, Report

MAX_LISTED = 200_000
_BATCH = 32


@dataclass(frozen=True, slots=True)
class Listed:
    text: str
    at: datetime | None = None
    line: int | None = None
    pinned: bool = False
    uid: str | None = None  # Made from the source's own id, where it has one. All versions of the item share it.
    exported_as: str | None = None  # Its uid in the folder that wrote the list. The text may have been edited since.


@dataclass(slots=True)
class _Item:
    listed: Listed
    wordings: tuple[str, str]  # As it was listed, and as it is kept.
    at: datetime
    uid: str = ""

    def is_worded_as(self, fact: Fact | None) -> bool:
        return fact is not None and is_wording_of(fact.text, self.wordings)


def too_many() -> InputError:
    return InputError(f"The file lists more than {MAX_LISTED:,} facts. Split it.")


def add_facts(memory: Memory, listed: Sequence[Listed], report: Report, progress: Progress, *, name: str) -> None:
    """`name` is that of the file."""
    if len(listed) > MAX_LISTED:
        raise too_many()
    items = _worded(memory, listed, report, progress)
    if not items:
        return
    intake = Intake(memory.store, _give_uids(memory, items, name), report)
    memory.learner.catch_up(progress)  # Only a fact that is encoded can be repeated or replaced.
    items = sorted(_distinct(items, report), key=lambda item: item.at)
    for start in range(0, len(items), _BATCH):
        batch = [item for item in items[start : start + _BATCH] if _is_new(item, intake)]
        batch = [item for item in batch if _is_harmless(item, memory, report)]
        facts = memory.learner.new_facts([item.wordings[1] for item in batch], [item.at for item in batch])
        for item, new in zip(batch, facts, strict=True):
            with memory.learner.revising([new]) as [revision]:
                if _is_new(item, intake):  # Another process may have added it while the models ran.
                    _keep(memory, intake, item, new, revision)
        progress(min(start + _BATCH, len(items)), len(items))


def _worded(memory: Memory, listed: Sequence[Listed], report: Report, progress: Progress) -> list[_Item]:
    items, now = [], moment()
    for done, one in enumerate(listed, 1):
        text = " ".join(one.text.split())
        if 0 < len(text) <= MAX_FACT:
            kept = text if one.exported_as else memory.learner.first_person(text)
            items.append(_Item(one, (text, kept), one.at or now))
        else:
            report.skip("fact", f"longer than {MAX_FACT} characters" if text else "no text", line=one.line)
        if done % _BATCH == 0:
            progress(done, len(listed))
    return items


def _give_uids(memory: Memory, items: Sequence[_Item], name: str) -> str:
    """Returns the import's own."""
    arrivals, keys = Arrivals(memory.store.db), []
    if placed := [item for item in items if not item.listed.uid]:
        known = identify(memory.store.db, name, [item.wordings for item in placed])
        keys = [known.key]
        for item, uid in zip(placed, known.facts, strict=True):
            item.uid = uid
    for item in items:
        if item.listed.uid:
            item.uid = _version(arrivals, item.listed.uid, item)
            keys.append(f"{item.listed.uid}{item.listed.at}")
    return derived_uid(*keys)


def _version(arrivals: Arrivals, uid: str, item: _Item) -> str:
    """The uid of this wording of an item that has its own id. Forgetting one version keeps all of them out."""
    versions = arrivals.versions(uid)
    for version in versions:
        if item.is_worded_as(arrivals.fact(version)) or arrivals.fact_is_forgotten(version):
            return version
    dated = f"{uid}.{item.at.timestamp():.0f}"
    return f"{dated}.{len(versions)}" if dated in versions else dated


def _distinct(items: Sequence[_Item], report: Report) -> list[_Item]:
    """Of the same words twice, the later stays."""
    kept: dict[str, _Item] = {}
    for item in items:
        words = item.wordings[1].casefold()
        if words not in kept:
            kept[words] = item
            continue
        report.skip("fact", "listed twice", line=item.listed.line)
        if item.listed.at and item.at > kept[words].at:
            kept[words] = item
    return list(kept.values())


def _is_new(item: _Item, intake: Intake) -> bool:
    imports, exported_as = intake.imports, item.listed.exported_as
    if imports.fact_id(item.uid) or item.is_worded_as(imports.fact(exported_as)):
        intake.report.skip("fact", PRESENT)
        return False
    if imports.fact_is_forgotten(item.uid) or imports.fact_is_forgotten(exported_as):
        intake.report.skip("fact", FORGOTTEN, line=item.listed.line)
        return False
    return True


def _is_harmless(item: _Item, memory: Memory, report: Report) -> bool:
    if any(memory.learner.secrets.find(text) for text in set(item.wordings)):
        report.skip("fact", "looks like a secret", line=item.listed.line)
        return False
    return True


def _keep(memory: Memory, intake: Intake, item: _Item, new: NewFact, revision: Revision) -> None:
    if not item.is_worded_as(revision.repeats):
        revision.repeats = None
    # What one list gives for one moment is all true together.
    revision.replaces = [old for old in revision.replaces if old.said_at != new.at]
    for other in _other_versions(intake.imports, item):
        if other.said_at > new.at:
            revision.replaced_by = other
        elif other != revision.repeats:
            revision.replaces.append(other)
    kept = memory.learner.keep(new, revision, None)
    if revision.repeats and revision.repeats.id == kept.id:
        intake.imports.mark_same(item.uid, kept.id)
        intake.report.skip("fact", PRESENT)
        return
    intake.imports.adopt(kept.id, item.uid, intake.import_id())
    if item.listed.pinned:
        memory.store.facts.pin(kept.id, True)
    if intake.imports.has_forgotten():
        intake.report.brought.append(kept.text)


def _other_versions(arrivals: Arrivals, item: _Item) -> list[Fact]:
    """The source's word that it changed an item is surer than the reader's."""
    facts = map(arrivals.fact, arrivals.versions(item.listed.uid)) if item.listed.uid else ()
    return [fact for fact in facts if fact and fact.own and fact.replaced_by is None]
