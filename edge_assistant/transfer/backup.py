"""The backup format: a header line, then one record a line. docs/backup.md describes it."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from datetime import datetime
from tempfile import TemporaryFile
from typing import IO

from edge_assistant.errors import InputError
from edge_assistant.memory.learning import Progress
from edge_assistant.storage.database import Database
from edge_assistant.storage.snapshot import write_records
from edge_assistant.transfer.records import Record, Upgrade, is_valid

FORMAT, VERSION = "edge-assistant-backup", 2

_MAX_LINE = 32 << 20


def write_backup(db: Database, file: IO[bytes], progress: Progress) -> int:
    """Write one consistent snapshot, and return how many records it has."""
    with TemporaryFile() as spool:  # It has no name, so a kill leaves nothing, and a slow `file` holds no lock.
        write_records(db, lambda lines: spool.write(_one_line_each(lines).encode()))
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


def damaged(reason: str) -> InputError:
    return InputError(f"The backup is damaged: {reason}. Nothing was changed. Import another copy of it.")


def lines_of(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    return filter(None, map(bytes.strip, iter(lambda: file.readline(_MAX_LINE), b"")))


class Backup:
    """A backup to read. Each pass over it raises InputError, at the latest at its end, unless it is whole."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        try:
            header = json.loads(next(lines_of(self._file), b"").decode("utf-8-sig"))
            if header["format"] != FORMAT or header["version"] < 1:
                raise KeyError
            self._version = header["version"]
            newer = self._version > VERSION
            self.count, self._checksum = (0, "") if newer else (int(header["records"]), str(header["sha256"]))
        except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
            raise InputError(
                "The file does not start with a backup's header, so it is damaged or not a backup. "
                "Import a file that `edge-assistant export` wrote."
            ) from error
        if newer:
            raise InputError("The backup was written by a newer release. Upgrade edge-assistant to import it.")

    def __iter__(self) -> Iterator[Record]:
        lines, digest, count = lines_of(self._file), hashlib.sha256(), 0
        next(lines)
        upgrade = Upgrade()
        for count, line in enumerate(lines, 1):
            digest.update(line + b"\n")
            try:
                written = json.loads(line.decode())
                records = [written] if self._version == VERSION else upgrade(written)
                valid = all(map(is_valid, records))
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                valid = False
            if not valid:
                raise damaged(f"record {count:,} of {self.count:,} is cut off or garbled")
            yield from records
        if count != self.count:
            raise damaged(f"it has {count:,} records, and should have {self.count:,}")
        if digest.hexdigest() != self._checksum:
            raise damaged("its checksum is wrong")
