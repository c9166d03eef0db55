"""Checks a data folder and the models, and repairs whatever is derived. It salvages a database only if asked to."""

import os
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from edge_assistant.api import Memory
from edge_assistant.errors import EdgeAssistantError, StoreError
from edge_assistant.inference.build_record import BuildRecord
from edge_assistant.inference.shipped import manifest, shipped_model
from edge_assistant.memory.learning import Progress
from edge_assistant.paths import default_model, generator_folder
from edge_assistant.settings import Settings
from edge_assistant.storage.database import FILE, Database
from edge_assistant.storage.erasures import Erasures
from edge_assistant.storage.salvage import Salvaged, counts, is_sound, salvage
from edge_assistant.storage.store import Store
from edge_assistant.storage.witness import Witness
from edge_assistant.transfer.report import counted

Agree = Callable[[str], bool]  # Called with a question.
Status = Literal["ok", "repaired", "note", "failed"]
Result = tuple[Status, str]


@dataclass(frozen=True)
class Finding:
    name: str
    status: Status
    detail: str


def examine(
    home: Path, model: str | None = None, progress: Progress | None = None, agree: Agree = lambda question: False
) -> list[Finding]:
    findings = [
        _run("permissions", lambda: _permissions(home)),
        _run("settings", lambda: _settings(home)),
        _run("models", _shipped_models),
        _run("database", lambda: _database(home, agree)),
    ]
    if findings[-1].status in ("ok", "repaired"):
        findings.append(_run("search", lambda: _search(home, progress)))
    if kept := sorted(home.glob("memory.damaged-*.db")):
        detail = (
            f"{', '.join(map(str, kept))} may hold text that you have forgotten. Delete it once you need it no more."
        )
        findings.append(Finding("damaged copies", "note", detail))
    return [*findings, _run("generator", lambda: _generator(home, model))]


def _run(name: str, check: Callable[[], Result]) -> Finding:
    try:
        return Finding(name, *check())
    except (EdgeAssistantError, OSError) as error:
        return Finding(name, "failed", str(error))


def _permissions(home: Path) -> Result:
    if not home.exists():
        return "ok", f"{home} will be made on first use."
    ours = (path for pattern in ("memory.*", "*.hnsw", "*.npz", "settings.toml") for path in home.glob(pattern))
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


def _database(home: Path, agree: Agree) -> Result:
    path = home / FILE
    if path.exists() and not is_sound(path):
        return _damaged(home, agree)
    with closing(Database(home, read_only=True)) as db:
        has_lost, stored = Witness(db).has_lost(), counts(db)
    if has_lost:
        return _emptied(home, agree)
    if not (path.exists() and path.stat().st_size):
        return "note", "Nothing is stored yet."
    return "ok", "Facts: {facts:,}. Messages: {messages:,}. Chats: {chats:,}.".format(**stored)


def _damaged(home: Path, agree: Agree) -> Result:
    question = f"{home / FILE} is damaged. Close the assistant's other windows first. Salvage all that can be read?"
    if not agree(question):
        return "failed", (
            f"{home / FILE} is damaged, and has been left as it is. To copy all that can be read into a sound "
            "database, and keep the damaged file, run: edge-assistant doctor --yes"
        )
    salvaged = salvage(home)
    _accept_contents(home)
    return "repaired", f"Salvaged {_listed(salvaged.saved)}. {_loss(salvaged)} The damaged file is {salvaged.kept}."


def _listed(numbers: dict[str, int]) -> str:
    return ", ".join(counted(number, table.removesuffix("s")) for table, number in numbers.items())


def _loss(salvaged: Salvaged) -> str:
    lost = {table: number for table, number in salvaged.lost.items() if number}
    names = ["the markers of what was forgotten" if table == "forgotten" else table for table in salvaged.damaged]
    losses = [
        f"Lost at least {_listed(lost)}." if lost else "",
        f"Lost the end of {counted(salvaged.shortened, 'long message')}." if salvaged.shortened else "",
        f"Pages that could not be read may have held more of: {', '.join(names)}." if names else "",
    ]
    if not any(losses):
        return "No chat, message or fact was lost."
    return " ".join(filter(None, [*losses, "Importing a backup brings back the missing records."]))


def _emptied(home: Path, agree: Agree) -> Result:
    problem = f"{home / FILE} has lost contents that it once had: it was emptied, deleted or replaced by an older one."
    if not agree(f"{problem} Nothing can be salvaged from it. Carry on with what it holds now?"):
        return "failed", (
            f"{problem} Restore a backup with: edge-assistant import FILE. If you meant it, run: edge-assistant doctor "
            "--yes"
        )
    _accept_contents(home)
    return "repaired", f"{problem} Only a backup can bring them back: edge-assistant import FILE"


def _accept_contents(home: Path) -> None:
    with closing(Database(home)) as db:
        Witness(db).accept()


def _search(home: Path, progress: Progress | None) -> Result:
    repairs = []
    with Memory(Store(home), Settings()) as memory:
        if (erasures := Erasures(memory.store.db)).is_unfinished():
            erasures.finish()
            repairs.append("An unfinished erasure was finished.")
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
