"""Recognises a file and imports it. Running it again carries on where it stopped, and adds nothing twice."""

import io
import re
from pathlib import Path
from typing import IO

from edge_assistant.api import Memory
from edge_assistant.errors import InputError
from edge_assistant.memory.learning import Progress
from edge_assistant.memory.secrets import hidden_values, places
from edge_assistant.storage.imports import Arrivals, Ledger
from edge_assistant.text import whole_characters
from edge_assistant.transfer import gemini, json_items, lists, notes
from edge_assistant.transfer.archives import from_zip
from edge_assistant.transfer.backup import FORMAT, Backup
from edge_assistant.transfer.encryption import decrypt, is_age
from edge_assistant.transfer.foreign import import_entries
from edge_assistant.transfer.listed import add_facts
from edge_assistant.transfer.merging import finish_merges
from edge_assistant.transfer.notes_or_list import is_list
from edge_assistant.transfer.report import Report
from edge_assistant.transfer.restore import restore

_START = 256  # Bytes that tell the kinds of file apart.
_MAX_ENCRYPTED = 2 << 30


def is_encrypted(path: str | Path) -> bool:
    if Path(path).expanduser().is_dir():
        return False
    with _opened(Path(path).expanduser()) as file:
        return is_age(file.read(_START))


def import_file(
    memory: Memory,
    path: str | Path,
    *,
    passphrase: str | None = None,
    progress: Progress | None = None,
    learn: bool = True,
) -> Report:
    """`progress` starts again for each phase: reading, saving, learning, merging. It may raise to stop the import.

    Without `learn`, it returns once the messages are saved, and leaves the rest to `finish_imports`.
    """
    memory.require_writable()
    path, ledger = Path(path).expanduser(), Ledger(memory.store.db)
    report, last_fact = Report(whole_characters(path.name)), ledger.last_fact_id()
    _save_path(memory, path, passphrase, report, progress or _silent)
    if learn:
        report.merged = finish_imports(memory, progress)
    elif report.messages:
        report.note("The messages are saved. More facts may follow as they are read.")
    report.facts = ledger.count_facts_after(last_fact)
    return report


def finish_imports(memory: Memory, progress: Progress | None = None) -> int:
    """Have the models read all that imports have saved. Returns how many facts gave way in a merge."""
    memory.require_writable()
    memory.learner.catch_up(progress)
    _clear_secret_titles(memory)
    return finish_merges(memory, progress or _silent)


def _clear_secret_titles(memory: Memory) -> None:
    """Another assistant may have named a chat after a secret that was told in it."""
    arrivals = Arrivals(memory.store.db)
    for chat_id, title in arrivals.titles_over_secrets():
        values = [value for message in memory.store.chats.messages(chat_id) for value in hidden_values(message)]
        if places(title, values):
            arrivals.clear_title(chat_id)


def _save_path(memory: Memory, path: Path, passphrase: str | None, report: Report, progress: Progress) -> None:
    if path.is_dir():
        notes.import_folder(memory, path, report, progress)
        return
    with _opened(path) as file:
        if not is_age(file.peek(_START)):
            _save(memory, file, path.suffix, report, progress, path)
            return
        if path.stat().st_size > _MAX_ENCRYPTED:
            raise InputError("The file is too large to decrypt in memory. Decrypt it first: age --decrypt")
        plain = io.BytesIO(decrypt(file.read(), passphrase))
    _save(memory, plain, Path(path.name.removesuffix(".age")).suffix, report, progress)


def _silent(done: int, total: int) -> None:
    """The progress of a caller who does not follow it."""


def _opened(path: Path) -> io.BufferedReader:
    if not path.is_file():
        raise InputError(
            f"{path} is not a file. Give a backup, an export's zip or JSON file, a list of facts, or notes."
        )
    return path.open("rb")


def _save(
    memory: Memory, file: IO[bytes], suffix: str, report: Report, progress: Progress, path: Path | None = None
) -> None:
    """`path` is None for a file that was decrypted."""
    start, suffix, size = file.read(_START), suffix.lower(), file.seek(0, io.SEEK_END)
    file.seek(0)
    if not size:
        raise InputError("The file is empty. Export or download it again.")
    if start.startswith(b"PK\x03\x04") or suffix == ".zip":
        import_entries(memory, from_zip(file, size, report, progress), report, progress)
    elif size > json_items.MAX_FILE:
        raise InputError(f"The file is larger than the limit of {json_items.MAX_FILE >> 30} GB. Split it.")
    elif f'"{FORMAT}"'.encode() in start or suffix == ".jsonl":
        report.source = f"the backup {report.source}"
        restore(memory, Backup(file), report, progress)
    elif suffix == ".json" or re.match(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"', start):
        import_entries(memory, json_items.items(file, report, progress, size), report, progress)
    elif suffix in (".csv", ".tsv", *notes.SUFFIXES, ""):
        text, name = lists.read_text(file, size), report.source
        is_table = suffix in (".csv", ".tsv")
        if path and not is_table and (notes.was_a_note(memory, path) or not is_list(path, text)):
            notes.import_note(memory, path, text, report, progress)
            return
        report.source = f"the list {name}"
        facts = lists.read_table(text, report) if is_table else lists.read_lines(text, report, markdown=suffix == ".md")
        add_facts(memory, facts, report, progress, name=name)
    elif report.source.replace(" ", "").lower() == "myactivity.html":
        raise InputError(gemini.AS_JSON)
    else:
        raise InputError(f"A {suffix} file cannot be imported. Give a .jsonl, .zip, .json, .csv, .md or .txt file.")
