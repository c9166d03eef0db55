"""Writes a backup, or the current facts in a readable form, to a file that is whole or absent."""

import csv
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

from edge_assistant.errors import InputError
from edge_assistant.memory.learning import Progress
from edge_assistant.api import Memory
from edge_assistant.storage.database import Database
from edge_assistant.transfer.backup import write_backup
from edge_assistant.transfer.encryption import encrypt
from edge_assistant.transfer.report import counted

_CURRENT = "SELECT text, said_at, pinned, uid FROM facts WHERE replaced_by IS NULL ORDER BY time, id"


@dataclass(frozen=True)
class Exported:
    path: Path
    count: int
    is_backup: bool
    encrypted: bool

    def describe(self) -> str:
        sealed = ", encrypted" if self.encrypted else ""
        if self.is_backup:
            return f"Wrote a backup of {counted(self.count, 'record')} to {self.path}{sealed}."
        return f"Wrote {counted(self.count, 'fact')} to {self.path}{sealed}. For a full backup, export a .jsonl file."


def export_file(
    memory: Memory,
    path: str | Path,
    *,
    overwrite: bool = False,
    passphrase: str | None = None,
    progress: Progress | None = None,
) -> Exported:
    """The name chooses the form: .jsonl, .md or .csv. With a passphrase, it may also end in .age."""
    path = Path(path).expanduser()
    form = check_target(path, overwrite=overwrite)
    if passphrase == "" or (passphrase is None and path.suffix.lower() == ".age"):
        raise InputError("An encrypted file needs a passphrase. Give one: edge-assistant export --encrypt FILE")
    with _whole_file(path, overwrite) as file:
        plain = io.BytesIO()
        target = plain if passphrase else file
        if form == ".jsonl":
            count = write_backup(memory.store.db, target, progress or (lambda *_: None))
        else:
            count = (_write_table if form == ".csv" else _write_markdown)(memory.store.db, target)
        if passphrase:
            file.write(encrypt(plain.getvalue(), passphrase))
    return Exported(path, count, form == ".jsonl", bool(passphrase))


def check_target(path: Path, *, overwrite: bool) -> str:
    """The form that the name asks for, if a file can be written there."""
    form = path.suffix.lower()
    if form == ".age":
        form = Path(path.stem).suffix.lower() or ".jsonl"
    if path.is_dir() or form not in (".jsonl", ".md", ".csv"):
        raise InputError("Name a file that ends in .jsonl for a full backup, or in .md or .csv for a list of facts.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}. Create it, or choose another.")
    if os.path.lexists(path) and not overwrite:
        raise InputError(f"{path} exists. Choose another name, or replace it with: edge-assistant export --overwrite")
    return form


@contextmanager
def _whole_file(path: Path, overwrite: bool) -> Iterator[IO[bytes]]:
    """An owner-only file that takes its name only once it is complete and on the disk."""
    with NamedTemporaryFile(dir=path.parent, prefix=".export-", suffix=".partial", delete=False) as file:
        partial = Path(file.name)
        try:
            yield file
            file.flush()
            os.fsync(file.fileno())
            if not overwrite:
                path.touch(mode=0o600, exist_ok=False)  # Claims the name, even on a drive without hard links.
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def _write_table(db: Database, file: IO[bytes]) -> int:
    rows, text = db.rows(_CURRENT), io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(["fact", "date", "pinned", "uid"])
    for row in rows:
        writer.writerow(map(_inert, [row["text"], row["said_at"], "yes" if row["pinned"] else "no", row["uid"]]))
    file.write(text.getvalue().encode("utf-8-sig"))  # Without the BOM, Excel garbles all that is not ASCII.
    return len(rows)


def _inert(cell: str) -> str:
    """A leading apostrophe stops a spreadsheet from running a cell as a formula."""
    return f"'{cell}" if re.match(r"\s*['=+\-@＝＋－＠]|[\t\r\n]", cell) else cell


def _write_markdown(db: Database, file: IO[bytes]) -> int:
    rows = db.rows(_CURRENT)
    file.write(b"# Facts\n\n")
    for row in rows:
        text = re.sub(r"[\\`*_\[\]<>&~]", r"\\\g<0>", " ".join(row["text"].split()))
        file.write(f"- {row['said_at'][:10]}: {text}\n".encode())
    return len(rows)
