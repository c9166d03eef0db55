"""Writes a backup, or the current facts in a readable form, to a file that is whole or absent."""

import csv
import io
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from edge_assistant.api import Memory
from edge_assistant.errors import InputError
from edge_assistant.memory.learning import Progress
from edge_assistant.storage.database import Database
from edge_assistant.storage.snapshot import CurrentFact, current_facts
from edge_assistant.transfer.backup import write_backup
from edge_assistant.transfer.encryption import encrypt
from edge_assistant.transfer.overwriting import check_nothing_is_lost
from edge_assistant.transfer.places import note_export
from edge_assistant.transfer.report import counted
from edge_assistant.transfer.whole_file import whole_file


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
    accept_loss: bool = False,
    passphrase: str | None = None,
    progress: Progress | None = None,
) -> Exported:
    """The name chooses the form: .jsonl, .md or .csv. With a passphrase, it may also end in .age.

    Without `accept_loss`, it raises LossError rather than replace a backup that holds more than this folder.
    """
    path = Path(path).expanduser()
    form = check_target(path, overwrite=overwrite)
    if passphrase == "" or (passphrase is None and path.suffix.lower() == ".age"):
        raise InputError("An encrypted file needs a passphrase. Give one: edge-assistant export --encrypt FILE")
    if not accept_loss:
        check_nothing_is_lost(memory.store.db, path, passphrase)
    with whole_file(path, overwrite=overwrite) as file:
        plain = io.BytesIO()
        target = plain if passphrase else file
        if form == ".jsonl":
            count = write_backup(memory.store.db, target, progress or (lambda *_: None))
        else:
            count = _write_list(memory.store.db, target, form, path.name)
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


def _write_list(db: Database, file: IO[bytes], form: str, name: str) -> int:
    facts = current_facts(db)
    if form == ".csv":
        _write_table(facts, file)
    else:
        _write_markdown(facts, file)
        note_export(db, name, [fact.uid for fact in facts])  # It has no column for them.
    return len(facts)


def _write_table(facts: Sequence[CurrentFact], file: IO[bytes]) -> None:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(["fact", "date", "pinned", "uid"])
    for fact in facts:
        writer.writerow(map(_inert, [fact.text, fact.said_at, "yes" if fact.pinned else "no", fact.uid]))
    file.write(text.getvalue().encode("utf-8-sig"))  # Without the BOM, Excel garbles all that is not ASCII.


def _inert(cell: str) -> str:
    """A leading apostrophe stops a spreadsheet from running a cell as a formula."""
    return f"'{cell}" if re.match(r"\s*['=+\-@＝＋－＠]|[\t\r\n]", cell) else cell


def _write_markdown(facts: Sequence[CurrentFact], file: IO[bytes]) -> None:
    file.write(b"# Facts\n\n")
    for fact in facts:
        text = re.sub(r"[\\`*_\[\]<>&~]", r"\\\g<0>", " ".join(fact.text.split()))
        file.write(f"- {fact.said_at[:10]}: {text}\n".encode())
