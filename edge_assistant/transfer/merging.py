"""Compares the current facts that a restore brought with those that only this folder had.

Neither side loses a fact: one that gives way is replaced, so it stays in the history and returns if the restore is
undone. What is still to compare is kept in the database, so a stopped merge carries on without the backup.
"""

from edge_assistant.api import Memory
from edge_assistant.memory.learning import Progress
from edge_assistant.memory.revision import reconcile
from edge_assistant.storage.imports import Arrivals, Ledger
from edge_assistant.storage.records import Fact

_BATCH = 16


def finish_merges(memory: Memory, progress: Progress) -> int:
    """Call it once every fact is encoded. Returns how many facts were replaced."""
    store, replaced = memory.store, 0
    arrivals, ledger = Arrivals(store.db), Ledger(store.db)
    for merge in ledger.merges():
        among = {fact.id for fact in arrivals.current_among(merge.others)}
        for start in range(0, len(merge.waiting), _BATCH):
            end = min(start + _BATCH, len(merge.waiting))
            for fact in arrivals.current_among(merge.waiting[start:end]):
                replaced += sum(_replace(memory, *pair) for pair in reconcile(fact, among, store, memory.models))
            ledger.advance(merge, end)
            progress(end, len(merge.waiting))
    return replaced


def _replace(memory: Memory, old: Fact, new: Fact) -> bool:
    """Only while both are current, which another process may have changed. That also rules out a loop."""
    facts = memory.store.facts
    with memory.store.db.transaction():
        if both := old.id != new.id and facts.is_current(old.id) and facts.is_current(new.id):
            facts.replace(old.id, new.id)
    return both
