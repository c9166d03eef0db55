"""Compares the current facts that a restore brought with those that only this folder had.

Neither side loses a fact: one that gives way is replaced, so it stays in the history and returns if the restore is
undone. What is still to compare is kept in the database, so a stopped merge carries on without the backup.
"""

import json
from collections.abc import Sequence

from edge_assistant.memory.learning import Progress
from edge_assistant.api import Memory
from edge_assistant.memory.revision import reconcile
from edge_assistant.storage.database import Database
from edge_assistant.storage.records import Fact

MERGE = "merge:"  # The start of the `meta` keys of unfinished merges. The restore's uid follows.
_BATCH = 16
_CURRENT = "+replaced_by IS NULL AND uid IN (SELECT value FROM json_each(?)) ORDER BY time, id"


def plan_merge(db: Database, restore: str, own: Sequence[str], incoming: Sequence[str]) -> None:
    """Both are lists of uids. The shorter is gone through, because the reader runs once for each of its facts."""
    if own and incoming:
        key = f"{MERGE}{restore}:{len(incoming)}"  # A second run has fewer, and must leave the first run's plan alone.
        db.rows("INSERT OR IGNORE INTO meta VALUES (?, ?)", key, json.dumps(sorted((own, incoming), key=len)))


def finish_merges(memory: Memory, progress: Progress) -> int:
    """Call it once every fact is encoded. Returns how many facts were replaced."""
    store, db, replaced = memory.store, memory.store.db, 0
    for key, plan in db.rows("SELECT key, value FROM meta WHERE key GLOB ?", f"{MERGE}*"):
        waiting, others = json.loads(plan)
        among = {fact.id for fact in store.facts.where(_CURRENT, json.dumps(others))}
        for start in range(0, len(waiting), _BATCH):
            end = min(start + _BATCH, len(waiting))
            for fact in store.facts.where(_CURRENT, json.dumps(waiting[start:end])):
                replaced += sum(_replace(memory, *pair) for pair in reconcile(fact, among, store, memory.models))
            db.rows("UPDATE meta SET value = ? WHERE key = ?", json.dumps([waiting[end:], others]), key)
            progress(end, len(waiting))
        db.rows("DELETE FROM meta WHERE key = ?", key)
    return replaced


def _replace(memory: Memory, old: Fact, new: Fact) -> bool:
    """Only while both are current, which another process may have changed. That also rules out a loop."""
    with memory.store.db.transaction():
        if both := len(memory.store.facts.where("id IN (?, ?) AND replaced_by IS NULL", old.id, new.id)) == 2:
            memory.store.facts.replace(old.id, new.id)
    return both
