"""The imports that a folder holds: listing them, and undoing one."""

from dataclasses import dataclass
from datetime import datetime

from edge_assistant.errors import InputError
from edge_assistant.memory.forgetting import drop_facts, erasing
from edge_assistant.api import Memory
from edge_assistant.transfer.merging import MERGE
from edge_assistant.transfer.report import counted

# An import, and if it is a restore, the earlier imports that its backup held.
_PARTS = "(SELECT id FROM imports WHERE ?1 IN (id, restore_id))"
_SUMMARY = f"""
    SELECT id, said_at, source,
        (SELECT count(*) FROM messages WHERE import_id IN {_PARTS}),
        (SELECT count(*) FROM facts WHERE import_id IN {_PARTS}),
        (SELECT count(*) FROM messages WHERE role = 'user' AND NOT (learned AND indexed) AND import_id IN {_PARTS})
            + (SELECT count(*) FROM facts WHERE NOT indexed AND import_id IN {_PARTS})
            + (SELECT coalesce(sum(json_array_length(value, '$[0]')), 0) FROM meta
                WHERE key GLOB '{MERGE}' || imports.uid || '*')
    FROM imports WHERE id = ?1
"""
_SAID_ELSEWHERE = f"""
    SELECT m.id, m.import_id, m.said_at, m.time FROM mentions JOIN messages AS m ON m.id = mentions.message_id
    WHERE fact_id = facts.id AND role = 'user' AND coalesce(m.import_id, 0) NOT IN {_PARTS} ORDER BY m.time LIMIT 1
"""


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
    for id_, said_at, *rest in memory.store.db.rows(_SUMMARY, import_id):
        return Import(id_, datetime.fromisoformat(said_at), *rest)
    raise InputError(f"There is no import {import_id}. See: edge-assistant imports list")


def list_imports(memory: Memory) -> list[Import]:
    """Oldest first."""
    with memory.store.db.transaction("DEFERRED"):
        return [get_import(memory, row[0]) for row in memory.store.db.rows("SELECT id FROM imports ORDER BY time, id")]


def undo_import(memory: Memory, import_id: int) -> Import:
    """Erase what an import brought, and return what went. It leaves no marker, so the file can be imported again."""
    store, db = memory.store, memory.store.db
    with erasing(store):
        # A fact that the user also stated outside the import would have been learned there.
        db.rows(
            f"""UPDATE facts SET (message_id, import_id, said_at, time) = ({_SAID_ELSEWHERE})
                WHERE import_id IN {_PARTS} AND EXISTS ({_SAID_ELSEWHERE})""",
            import_id,
        )
        undone = get_import(memory, import_id)
        drop_facts(store, store.facts.where(f"import_id IN {_PARTS}", import_id))
        # A chat that the user carried on stays, without the title that came with it.
        db.rows(
            f"""UPDATE chats SET title = NULL
                WHERE (SELECT import_id FROM messages WHERE chat_id = chats.id ORDER BY id LIMIT 1) IN {_PARTS}""",
            import_id,
        )
        db.rows(f"DELETE FROM messages WHERE import_id IN {_PARTS}", import_id)
        db.rows("DELETE FROM chats WHERE NOT EXISTS (SELECT 1 FROM messages WHERE chat_id = chats.id)")
        db.rows("DELETE FROM meta WHERE key GLOB ? || (SELECT uid FROM imports WHERE id = ?) || '*'", MERGE, import_id)
        db.rows(f"DELETE FROM imports WHERE id IN {_PARTS}", import_id)
    memory.learner.catch_up(imports=False)
    return undone
