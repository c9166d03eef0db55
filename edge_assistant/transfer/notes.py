"""Imports a folder of notes, or one note. Each line becomes a dated message, and yields facts as any message does."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path, PurePath

from edge_assistant.api import Memory
from edge_assistant.errors import InputError
from edge_assistant.memory.learning import Progress
from edge_assistant.storage.erasures import erasing
from edge_assistant.storage.notes import NOTE, Notes
from edge_assistant.text import moment, whole_characters
from edge_assistant.transfer.intake import Intake, chat_record, derived_uid, message_record
from edge_assistant.transfer.notes_changes import Changes, compare
from edge_assistant.transfer.notes_dates import Calendar
from edge_assistant.transfer.notes_outline import Line, read_note
from edge_assistant.transfer.report import FORGOTTEN, PRESENT, Report, counted

SUFFIXES = (".md", ".markdown", ".txt")
MAX_NOTE, MAX_COLLECTION, MAX_FILES = 5 << 20, 200 << 20, 100_000
_NAMED = 5
_SAME_NOTE = 0.6  # The share of a known note's lines that a file of the same name elsewhere must hold.


@dataclass(frozen=True)
class Note:
    path: Path
    name: str  # Within its collection.
    text: str
    changed_at: datetime


def import_folder(memory: Memory, folder: Path, report: Report, progress: Progress) -> None:
    folder = folder.resolve()
    paths, notes = _listed(folder, report), []
    refused: dict[str, list[str]] = {}
    for done, path in enumerate(paths, 1):
        name = whole_characters(path.relative_to(folder).as_posix())
        try:
            notes.append(_note(path, name, _text(path)))
        except InputError as error:
            refused.setdefault(str(error), []).append(name)
        progress(done, len(paths))
    for reason, names in refused.items():
        report.skip("file", f"{reason} ({_some(names)})", len(names))
    if not notes:
        reasons = "".join(f" {_some(names)}: {reason}." for reason, names in refused.items())
        raise InputError(f"{folder} holds no notes that can be read: .md or .txt files in UTF-8.{reasons}")
    report.source = f"the notes in {whole_characters(folder.name)}"
    _save(memory, folder, notes, report, progress)


def import_note(memory: Memory, path: Path, text: str, report: Report, progress: Progress) -> None:
    if path.stat().st_size > MAX_NOTE:
        raise InputError(f"A note can be at most {MAX_NOTE >> 20} MB. Split it.")
    report.source = f"the note {whole_characters(path.name)}"
    _save(memory, path.resolve(), [_note(path.resolve(), whole_characters(path.name), text)], report, progress)


def was_a_note(memory: Memory, path: Path) -> bool:
    """Such a file stays one, whatever an edit makes it look like."""
    return bool(Notes(memory.store.db).lines(_uid(path.resolve())))


def _listed(folder: Path, report: Report) -> list[Path]:
    paths, size = [], 0
    for count, path in enumerate(_files(folder, report), 1):
        if path.suffix.lower() in SUFFIXES and not path.name.endswith(".excalidraw.md") and path.is_file():
            paths.append(path)
            size += min(path.stat().st_size, MAX_NOTE)
        else:
            report.skip("file", "not Markdown or text")
        if count > MAX_FILES or size > MAX_COLLECTION:
            raise InputError(
                f"The folder holds more than {MAX_FILES:,} files or {MAX_COLLECTION >> 20} MB of notes. "
                "Import the folders in it one at a time."
            )
    return paths


def _files(folder: Path, report: Report) -> Iterator[Path]:
    """No link is followed: what it leads to is either outside the folder, or is read in its own place."""
    for parent, folders, files in os.walk(folder, onerror=lambda _: report.skip("folder", "cannot be read")):
        for path in (Path(parent, name) for name in sorted([*folders, *files])):
            if path.is_symlink():
                report.skip(
                    "link", "leads out of the folder", int(not Path(os.path.realpath(path)).is_relative_to(folder))
                )
            elif not path.name.startswith(".") and not path.is_dir():
                yield path
        # Logseq keeps old copies of every page beside its settings.
        own = ["logseq"] if Path(parent, "logseq", "config.edn").exists() else []
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in own)


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_NOTE:
            raise InputError(f"larger than {MAX_NOTE >> 20} MB")
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError("not UTF-8 text") from error
    except OSError as error:
        raise InputError("cannot be read") from error
    if "\0" in text:
        raise InputError("not UTF-8 text")
    return text


def _note(path: Path, name: str, text: str) -> Note:
    return Note(path, name, text, min(datetime.fromtimestamp(int(path.stat().st_mtime), UTC).astimezone(), moment()))


def _save(memory: Memory, source: Path, notes: Sequence[Note], report: Report, progress: Progress) -> None:
    """Every note is read and compared before the first row changes."""
    stored, calendar = Notes(memory.store.db), Calendar(text for note in notes for text in (note.name, note.text))
    own = {_uid(note.path) for note in notes}
    elsewhere = {name: [uid for uid in uids if uid not in own] for name, uids in stored.by_file_name().items()}
    planned: list[tuple[str, Note, Changes]] = []
    for done, note in enumerate(notes, 1):
        lines = read_note(PurePath(note.name), note.text, calendar)
        planned.append(_planned(note, lines, stored, elsewhere.get(note.path.name) or elsewhere.get("", [])))
        progress(done, len(notes))
    _describe(planned, calendar, report)
    if removed := [id_ for _, _, changes in planned for id_ in changes.removed]:
        with erasing(memory.store):
            stored.remove(removed)
    records = [
        (
            chat_record(uid, line.at or note.changed_at, note.name),
            f"{uid}.{position}",
            line.text,
            line.at or note.changed_at,
        )
        for uid, note, changes in planned
        for position, line in changes.added
    ]
    intake = Intake(memory.store, derived_uid("notes", str(source)), report)
    intake.each(
        records,
        len(records),
        lambda one: intake.add_message(one[0], message_record(one[1], "user", *one[2:])),
        progress,
    )


def _planned(note: Note, lines: list[Line], stored: Notes, namesakes: list[str]) -> tuple[str, Note, Changes]:
    """A note whose folder was moved or copied is still the same note. Its uid is taken out of `namesakes`."""
    uid = _uid(note.path)
    known = stored.lines(uid)
    for other in [] if known else namesakes:
        its_lines = stored.lines(other)
        changes = compare(its_lines, lines)
        if changes.unchanged and changes.unchanged >= _SAME_NOTE * sum(line.text is not None for line in its_lines):
            namesakes.remove(other)
            return other, note, changes
    return uid, note, compare(known, lines)


def _describe(planned: Sequence[tuple[str, Note, Changes]], calendar: Calendar, report: Report) -> None:
    report.skip("line", PRESENT, sum(changes.unchanged for _, _, changes in planned))
    report.skip("line", FORGOTTEN, sum(changes.forgotten for _, _, changes in planned))
    if removed := sum(len(changes.removed) for _, _, changes in planned):
        report.note(f"Removed {counted(removed, 'line')} that you had changed or deleted, with what they had taught.")
    if unsure := [note.name for _, note, changes in planned if changes.is_unsure and changes.added]:
        report.note(f"An edit beside a line that you forgot can bring it back, or keep a new one out: {_some(unsure)}.")
    if calendar.ambiguous:
        report.note(
            f"{calendar.ambiguous[0]} could have the day or the month first, so it dates nothing. "
            "Write such dates as 2024-01-31, and import again."
        )


def _uid(path: Path) -> str:
    return NOTE + derived_uid(str(path))


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMED]) + (" and more" if names[_NAMED:] else "")
