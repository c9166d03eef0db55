"""Checks a data folder and the models, and repairs whatever is derived. It never writes to a damaged database."""

import os
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from edge_assistant.errors import EdgeAssistantError, StoreError
from edge_assistant.inference.build_record import BuildRecord
from edge_assistant.inference.shipped import manifest, shipped_model
from edge_assistant.memory.learning import Progress
from edge_assistant.api import Memory
from edge_assistant.paths import default_model, generator_folder
from edge_assistant.settings import Settings
from edge_assistant.storage.database import FILE, DamagedError, Database
from edge_assistant.storage.store import Store

Status = Literal["ok", "repaired", "note", "failed"]
Result = tuple[Status, str]


@dataclass(frozen=True)
class Finding:
    name: str
    status: Status
    detail: str


def examine(home: Path, model: str | None = None, progress: Progress | None = None) -> list[Finding]:
    findings = [
        _run("permissions", lambda: _permissions(home)),
        _run("settings", lambda: _settings(home)),
        _run("models", _shipped_models),
        _run("database", lambda: _database(home)),
    ]
    if findings[-1].status == "ok":
        findings.append(_run("search", lambda: _search(home, progress)))
    return [*findings, _run("generator", lambda: _generator(home, model))]


def _run(name: str, check: Callable[[], Result]) -> Finding:
    try:
        return Finding(name, *check())
    except (EdgeAssistantError, OSError) as error:
        return Finding(name, "failed", str(error))


def _permissions(home: Path) -> Result:
    if not home.exists():
        return "ok", f"{home} will be made on first use."
    ours = (
        path for pattern in (f"{FILE}*", "memory.format-*", "*.hnsw", "settings.toml") for path in home.glob(pattern)
    )
    exposed = [path for path in (home, *ours) if path.stat().st_mode & 0o077]
    for path in exposed:
        Database.make_private(path)
    if not all(os.access(path, os.R_OK | os.W_OK) for path in (home, *home.glob(FILE))):
        raise StoreError(f"{home} cannot be written. Change its permissions, or choose another folder with --home.")
    if any(path.stat().st_mode & 0o077 for path in exposed):
        return "note", f"Other users can open {home}. Choose a folder of your own with --home."
    return "repaired" if exposed else "ok", f"Only you can read {home}."


def _settings(home: Path) -> Result:
    return "ok", "All are at their defaults." if Settings.load(home) == Settings() else "settings.toml is valid."


def _shipped_models() -> Result:
    for name in manifest():
        shipped_model(name)
    return "ok", "Every shipped file matches its checksum."


def _generator(home: Path, model: str | None) -> Result:
    model = model or Settings.load(home).model or default_model()
    if not generator_folder(model).is_dir():
        return "note", f"{model} is not set up yet. Run: edge-assistant setup --model {model}"
    BuildRecord.check(model)
    return "ok", f"{model} is ready."


def _database(home: Path) -> Result:
    if not (home / FILE).exists():
        return "note", "Nothing is stored yet."
    try:
        with closing(Database(home, read_only=True)) as db:
            # Newer SQLite checks the word tables too, but those are derived, and `_search` repairs them.
            faults = [
                row for row in db.rows("PRAGMA integrity_check") if row[0] != "ok" and "fts5" not in row[0].lower()
            ]
            if not faults and not db.rows("PRAGMA foreign_key_check"):
                counts = (f"{db.value(f'SELECT count(*) FROM {name}'):,}" for name in ("facts", "messages", "chats"))
                return "ok", "Facts: {}. Messages: {}. Chats: {}.".format(*counts)
    except DamagedError:
        pass
    return "failed", (
        f"{home / FILE} is damaged, and has been left as it is. Move it to a safe place, then restore a backup with: "
        "edge-assistant import FILE. The sqlite3 tool's .recover command can often read most of a damaged file."
    )


def _search(home: Path, progress: Progress | None) -> Result:
    repairs = []
    with Memory(Store(home), Settings()) as memory:
        kinds = {"facts": memory.store.fact_entries, "messages": memory.store.passages}
        for name, entries in kinds.items():
            if not entries.consistent():
                entries.reset()
                repairs.append(f"The search tables for {name} were made again.")
            if entries.index.file_is_damaged():
                repairs.append(f"{entries.index.path.name} was rebuilt.")
        memory.learner.catch_up(progress, imports=bool(repairs))
        for entries in kinds.values():
            entries.index.sync()
            entries.index.complete()
            entries.index.save()
    return ("repaired", " ".join(repairs)) if repairs else ("ok", "The tables and the indexes agree.")
