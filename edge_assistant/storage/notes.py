"""Imported notes. Each is a chat named after its file, and each of its lines is a message."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from edge_assistant.storage.database import AMONG, Database, listed
from edge_assistant.storage.erasures import Erasures

NOTE = "note-"  # The start of a note's uid. That of one of its lines goes on with a dot and the line's position.
_SAID_ELSEWHERE = """
    SELECT m.id, m.import_id, m.said_at, m.time FROM mentions JOIN messages AS m ON m.id = mentions.message_id
    WHERE fact_id = facts.id AND role = 'user' AND m.id NOT IN (SELECT value FROM json_each(?1)) ORDER BY m.time LIMIT 1
"""


class StoredLine(NamedTuple):
    position: str
    id: int | None = None  # None if it is no longer here.
    text: str | None = None  # None if the user forgot it, or words in it.
    said_at: datetime | None = None


class Notes:
    def __init__(self, db: Database) -> None:
        self._db = db

    def name_of(self, message_id: int | None) -> str | None:
        """That of the note's file, if the message is a line of one."""
        sql = f"""SELECT title FROM messages JOIN chats ON chats.id = chat_id
            WHERE messages.id = ? AND messages.uid GLOB '{NOTE}*'"""
        name: str | None = self._db.value(sql, message_id)
        return name

    def by_file_name(self) -> dict[str, list[str]]:
        """The uids of the notes that are here, by their files' names without the folders. Forgetting may leave none."""
        found = defaultdict(list)
        for uid, title in self._db.rows(f"SELECT uid, title FROM chats WHERE uid GLOB '{NOTE}*'"):
            found[(title or "").rpartition("/")[2]].append(uid)
        return found

    def lines(self, note: str) -> list[StoredLine]:
        """Those that are here, and those that were forgotten, in no order."""
        under = "uid > ?1 || '.' AND uid < ?1 || '/'"
        here = self._db.rows(f"SELECT uid, id, text, said_at FROM messages WHERE {under}", note)
        lines = {
            uid.partition(".")[2]: StoredLine(uid.partition(".")[2], id_, text, datetime.fromisoformat(said_at))
            for uid, id_, text, said_at in here
        }
        for marker in (note, f"cut:{note}"):
            for (uid,) in self._db.rows(f"SELECT uid FROM forgotten WHERE {under}", marker):
                position = uid.partition(".")[2]
                lines[position] = lines.get(position, StoredLine(position))._replace(text=None)
        return list(lines.values())

    def remove(self, message_ids: Sequence[int]) -> None:
        """Delete lines that an edit took out, with the facts that nothing else states. Call it within `erasing`."""
        ids = listed(message_ids)
        self._db.rows(
            f"""UPDATE facts SET (message_id, import_id, said_at, time) = ({_SAID_ELSEWHERE})
                WHERE message_id IN (SELECT value FROM json_each(?1)) AND EXISTS ({_SAID_ELSEWHERE})""",
            ids,
        )
        stale = self._db.rows(f"SELECT id FROM facts WHERE message_id {AMONG}", ids)
        Erasures(self._db).drop_facts([id_ for (id_,) in stale])
        self._db.rows(f"DELETE FROM messages WHERE id {AMONG}", ids)
        empty = "NOT EXISTS (SELECT 1 FROM messages WHERE chat_id = chats.id)"
        self._db.rows(f"DELETE FROM chats WHERE uid GLOB '{NOTE}*' AND {empty}")
