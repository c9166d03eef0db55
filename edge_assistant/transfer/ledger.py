"""The imports that a folder holds: listing them, and undoing one."""

from dataclasses import dataclass
from datetime import datetime

from edge_assistant.api import Memory
from edge_assistant.errors import InputError
from edge_assistant.storage.erasures import Erasures, erasing
from edge_assistant.storage.imports import Ledger
from edge_assistant.transfer.report import counted


@dataclass(frozen=True)
class Import:
    id: int
    imported_at: datetime
    source: str
    messages: int
    facts: int
    unfinished: int  # Messages and facts that the models have yet to read.

    def describe(self) -> str:
        waiting = f" ({self.unfinished:,} still to learn)" if self.unfinished else ""
        return f"{counted(self.messages, 'message')} and {counted(self.facts, 'fact')} from {self.source}{waiting}"


def get_import(memory: Memory, import_id: int) -> Import:
    summary = Ledger(memory.store.db).summary(import_id)
    if summary is None:
        raise InputError(f"There is no import {import_id}. See: edge-assistant imports list")
    return Import(*summary)


def list_imports(memory: Memory) -> list[Import]:
    """Oldest first."""
    with memory.store.db.transaction("DEFERRED"):
        return [get_import(memory, id_) for id_ in Ledger(memory.store.db).ids()]


def undo_import(memory: Memory, import_id: int) -> Import:
    """Erase what an import brought, and return what went. It leaves no marker, so the file can be imported again."""
    ledger = Ledger(memory.store.db)
    with erasing(memory.store):
        ledger.release_repeated(import_id)
        undone = get_import(memory, import_id)
        Erasures(memory.store.db).drop_facts(fact.id for fact in ledger.facts(import_id))
        ledger.delete(import_id)
    return undone
