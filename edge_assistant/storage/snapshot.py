"""Everything that is not derived, as a backup's records. SQLite writes the JSON, so the lock is held only briefly."""

from collections.abc import Callable
from typing import NamedTuple

from edge_assistant.storage.database import Database
from edge_assistant.storage.imports import LIST

_PAGE = 500
_COMMON = "'uid', uid, 'said_at', said_at"
# A restore is an import of this folder only. Leaving it out makes a restored folder's backup equal the original.
_IMPORT = "'import', (SELECT uid FROM imports WHERE id = r.import_id AND restore_id IS NOT id)"


def _flags(*columns: str) -> str:
    return ", ".join(f"'{column}', json(iif({column}, 'true', 'false'))" for column in columns)


def _array(name: str, column: str, source: str) -> str:
    return f"'{name}', json((SELECT json_group_array({column}) FROM (SELECT {column} FROM {source} ORDER BY 1)))"


_LINKS = [
    _array("mentions", "uid", "mentions JOIN facts ON id = fact_id WHERE mentions.message_id = r.id"),
    _array("standing", "uid", "standing JOIN facts ON id = fact_id WHERE reply_id = r.id"),
    _array("quotes", "uid", "quotes JOIN messages ON id = message_id WHERE reply_id = r.id"),
    _array("dropped", "text", "dropped WHERE message_id = r.id"),
]
# Each reads the rows after a key.
_QUERIES = [
    f"""SELECT id, json_object('type', 'import', {_COMMON}, 'source', source)
        FROM imports WHERE restore_id IS NOT id AND id > ? ORDER BY id""",
    f"""SELECT uid, json_object('type', 'chat', {_COMMON}, 'label', label, 'title', title)
        FROM chats WHERE EXISTS (SELECT 1 FROM messages WHERE chat_id = chats.id) AND uid > ? ORDER BY uid""",
    f"""SELECT id, json_object('type', 'message', {_COMMON}, 'chat', (SELECT uid FROM chats WHERE id = r.chat_id),
            'role', role, 'text', text, 'previous', previous, 'hidden', json(hidden),
            {_flags("judged", "overruled", "learned")}, {_IMPORT}, {", ".join(_LINKS)})
        FROM messages AS r WHERE id > ? ORDER BY id""",
    f"""SELECT id, json_object('type', 'fact', {_COMMON}, 'text', text, 'dates', json(dates), {_flags("pinned", "own")},
            'message', (SELECT uid FROM messages WHERE id = r.message_id),
            'replaced_by', (SELECT uid FROM facts WHERE id = r.replaced_by), {_IMPORT},
            'marks', json_object('kind', kind, 'topic', topic, 'about', about,
                {_flags("heed", "wish", "light", "name")}))
        FROM facts AS r WHERE id > ? ORDER BY id""",
    "SELECT uid, json_object('type', 'forgotten', 'uid', uid) FROM forgotten WHERE uid > ? ORDER BY uid",
    f"""SELECT key, json_object('type', 'list', 'uid', substr(key, {len(LIST) + 1}),
            'name', json_extract(value, '$[0]'), 'facts', json_extract(value, '$[1]'))
        FROM meta WHERE key GLOB '{LIST}*' AND key > ? ORDER BY key""",
]


class CurrentFact(NamedTuple):
    text: str
    said_at: str
    pinned: bool
    uid: str


def write_records(db: Database, write: Callable[[str], object]) -> None:
    """Pass one consistent snapshot to `write`, some whole lines of JSON at a time."""
    with db.transaction("DEFERRED"):
        for query in _QUERIES:
            key = 0 if query.startswith("SELECT id") else ""
            while rows := db.rows(f"{query} LIMIT {_PAGE}", key):
                write("".join(f"{row[1]}\n" for row in rows))
                key = rows[-1][0]


def current_facts(db: Database) -> list[CurrentFact]:
    """Oldest first."""
    rows = db.rows("SELECT text, said_at, pinned, uid FROM facts WHERE replaced_by IS NULL ORDER BY time, id")
    return [CurrentFact(*row) for row in rows]
