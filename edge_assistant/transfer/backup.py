"""The backup format: a header line, then one record a line. docs/backup.md describes it."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterator
from datetime import date, datetime
from tempfile import TemporaryFile
from typing import IO, Any

from edge_assistant.errors import InputError
from edge_assistant.memory.forgetting import SALT
from edge_assistant.memory.learning import Progress
from edge_assistant.storage.database import Database

FORMAT, VERSION = "edge-assistant-backup", 1
Record = dict[str, Any]

_MAX_LINE = 32 << 20
_PAGE = 500

# A restore is an import of this folder only. Leaving it out makes a restored folder's backup equal the original.
_IMPORT = "'import', (SELECT uid FROM imports WHERE id = r.import_id AND restore_id IS NOT id)"
_COMMON = "'uid', uid, 'said_at', said_at"


def _flag(column: str) -> str:
    return f"'{column}', json(iif({column}, 'true', 'false'))"


# Each reads the page after a key. SQLite writes the JSON, which keeps the time under the lock short.
_QUERIES = [
    f"""SELECT id, json_object('type', 'import', {_COMMON}, 'source', source)
        FROM imports WHERE restore_id IS NOT id AND id > ? ORDER BY id""",
    f"""SELECT uid, json_object('type', 'chat', {_COMMON}, 'label', label, 'title', title)
        FROM chats WHERE EXISTS (SELECT 1 FROM messages WHERE chat_id = chats.id) AND uid > ? ORDER BY uid""",
    f"""SELECT id, json_object('type', 'message', {_COMMON}, 'chat', (SELECT uid FROM chats WHERE id = r.chat_id),
            'role', role, 'text', text, 'previous', previous, {_flag("secret")}, {_flag("learned")}, {_IMPORT},
            'mentions', json((SELECT json_group_array(uid) FROM
                (SELECT uid FROM mentions JOIN facts ON id = fact_id WHERE mentions.message_id = r.id ORDER BY uid))))
        FROM messages AS r WHERE id > ? ORDER BY id""",
    f"""SELECT id, json_object('type', 'fact', {_COMMON}, 'text', text, 'dates', json(dates), {_flag("pinned")},
            'message', (SELECT uid FROM messages WHERE id = r.message_id),
            'replaced_by', (SELECT uid FROM facts WHERE id = r.replaced_by), {_IMPORT})
        FROM facts AS r WHERE id > ? ORDER BY id""",
    "SELECT uid, json_object('type', 'forgotten', 'uid', uid) FROM forgotten WHERE uid > ? ORDER BY uid",
    f"""SELECT key, json_object('type', 'salt', 'value', value)
        FROM meta WHERE key GLOB '{SALT}*' AND key > ? ORDER BY key""",
]


def write_backup(db: Database, file: IO[bytes], progress: Progress) -> int:
    """Write one consistent snapshot, and return how many records it has."""
    with TemporaryFile() as spool:  # It has no name, so a kill leaves nothing, and a slow `file` holds no lock.
        with db.transaction("DEFERRED"):
            for query in _QUERIES:
                key = 0 if query.startswith("SELECT id") else ""
                while rows := db.rows(f"{query} LIMIT {_PAGE}", key):
                    spool.write(_one_line_each("".join(f"{row[1]}\n" for row in rows)).encode())
                    key = rows[-1][0]
        size, count, digest = spool.tell(), 0, hashlib.sha256()
        spool.seek(0)
        while chunk := spool.read(1 << 20):
            digest.update(chunk)
            count += chunk.count(b"\n")
            progress(spool.tell(), size)
        now = datetime.now().astimezone().isoformat(timespec="seconds")
        header = {"format": FORMAT, "version": VERSION, "exported_at": now, "records": count}
        file.write(json.dumps(header | {"sha256": digest.hexdigest()}).encode() + b"\n")
        spool.seek(0)
        shutil.copyfileobj(spool, file)
    return count


def _one_line_each(lines: str) -> str:
    """Escape the characters that JSON allows in a string, but that some tools take for the end of a line."""
    for character in "\x85\u2028\u2029":
        lines = lines.replace(character, f"\\u{ord(character):04x}")
    return lines


def _text(value: Any) -> bool:
    return isinstance(value, str) and value.encode() is not None  # A lone surrogate raises.


def _optional(value: Any) -> bool:
    return value is None or _text(value)


def _boolean(value: Any) -> bool:
    return isinstance(value, bool)


def _moment(value: Any) -> bool:
    return datetime.fromisoformat(value).utcoffset() is not None


def _periods(value: Any) -> bool:
    periods = ((phrase, date.fromisoformat(first), date.fromisoformat(last)) for phrase, first, last in value)
    return isinstance(value, list) and all(_text(period[0]) for period in periods)


_DATED = {"uid": _text, "said_at": _moment}
_FIELDS: dict[str, dict[str, Callable[[Any], bool]]] = {
    "import": {**_DATED, "source": _text},
    "chat": {**_DATED, "label": _optional, "title": _optional},
    "message": {
        **_DATED,
        "chat": _text,
        "role": lambda value: value in ("user", "assistant"),
        "text": _text,
        "previous": _optional,
        "secret": _boolean,
        "learned": _boolean,
        "import": _optional,
        "mentions": lambda value: isinstance(value, list) and all(map(_text, value)),
    },
    "fact": {
        **_DATED,
        "text": _text,
        "dates": _periods,
        "pinned": _boolean,
        "message": _optional,
        "replaced_by": _optional,
        "import": _optional,
    },
    "forgotten": {"uid": _text},
    "salt": {"value": _text},
}


def damaged(reason: str) -> InputError:
    return InputError(f"The backup is damaged: {reason}. Nothing was changed. Import another copy of it.")


class Backup:
    """A backup to read. Each pass over it raises InputError, at the latest at its end, unless it is whole."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        try:
            header = json.loads(next(self._lines(), b"").decode("utf-8-sig"))
            if header["format"] != FORMAT or header["version"] < 1:
                raise KeyError
            newer = header["version"] > VERSION
            self.count, self.checksum = (0, "") if newer else (int(header["records"]), str(header["sha256"]))
        except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
            raise InputError(
                "The file does not start with a backup's header, so it is damaged or not a backup. "
                "Import a file that `edge-assistant export` wrote."
            ) from error
        if newer:
            raise InputError("The backup was written by a newer release. Upgrade edge-assistant to import it.")

    def _lines(self) -> Iterator[bytes]:
        self._file.seek(0)
        return filter(None, map(bytes.strip, iter(lambda: self._file.readline(_MAX_LINE), b"")))

    def __iter__(self) -> Iterator[Record]:
        lines, digest, count = self._lines(), hashlib.sha256(), 0
        next(lines)
        for count, line in enumerate(lines, 1):
            digest.update(line + b"\n")
            try:
                record = json.loads(line.decode())
                valid = all(check(record[name]) for name, check in _FIELDS[record["type"]].items())
            except (ValueError, LookupError, TypeError, RecursionError):
                valid = False
            if not valid:
                raise damaged(f"record {count:,} of {self.count:,} is cut off or garbled")
            yield record
        if count != self.count:
            raise damaged(f"it has {count:,} records, and should have {self.count:,}")
        if digest.hexdigest() != self.checksum:
            raise damaged("its checksum is wrong")
