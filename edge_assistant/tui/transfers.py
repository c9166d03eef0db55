"""/export and /import: the questions that they ask first. Each returns what to tell the user."""

import os
from functools import partial

from textual.app import App

import edge_assistant
from edge_assistant.errors import InputError
from edge_assistant.paths import typed_path
from edge_assistant.text import moment
from edge_assistant.tui.dialogs import Choice, Question
from edge_assistant.tui.worker import StoppedError, Worker

_FORMS = "Name a .jsonl file for a full backup, .jsonl.age to encrypt it, or .md or .csv for a list of facts."
_KEEP, _REPLACE = "Keep it", "Replace it"


async def _answer(app: App[None], question: Question) -> str:
    answer = await app.push_screen_wait(question)
    if not answer:
        raise StoppedError("Cancelled.")
    return answer


async def _agree_to_replace(app: App[None], title: str, advice: str) -> None:
    if await app.push_screen_wait(Choice(title, advice, [_KEEP, _REPLACE])) != _REPLACE:
        raise StoppedError("Cancelled.")


async def _new_passphrase(app: App[None]) -> str:
    passphrase = await _answer(app, Question("Passphrase", "Without it, the backup cannot be read.", password=True))
    if passphrase != await _answer(app, Question("Passphrase", "Type it again.", password=True)):
        raise InputError("The passphrases differ, so nothing was written.")
    return passphrase


async def export(app: App[None], worker: Worker, typed: str) -> str:
    typed = typed or await _answer(app, Question("Export", _FORMS, f"~/edge-assistant-{moment().date()}.jsonl"))
    path = typed_path(typed.strip())
    await worker.run(lambda: edge_assistant.check_target(path, overwrite=True), "loading")
    if exists := os.path.lexists(path):
        await _agree_to_replace(app, "The file exists", str(path))
    passphrase = await _new_passphrase(app) if path.suffix.lower() == ".age" else None
    write = partial(
        edge_assistant.export_file, worker.memory, path, overwrite=exists, passphrase=passphrase, progress=worker.report
    )
    try:
        exported = await worker.run(write, "exporting", stoppable=True)
    except edge_assistant.LossError as loss:
        await _agree_to_replace(app, "The old backup holds more", str(loss))
        exported = await worker.run(partial(write, accept_loss=True), "exporting", stoppable=True)
    return exported.describe()


async def import_(app: App[None], worker: Worker, typed: str) -> str:
    """Returns once the messages are saved. Learning from them is left to the backlog."""
    path, passphrase = typed_path(typed), None
    if await worker.run(lambda: edge_assistant.is_encrypted(path), "loading"):
        passphrase = await _answer(app, Question("Passphrase", f"{path.name} is encrypted.", password=True))
    read = partial(
        edge_assistant.import_file, worker.memory, path, passphrase=passphrase, progress=worker.report, learn=False
    )
    try:
        report = await worker.run(read, "importing", stoppable=True)
    except StoppedError:
        return "Stopped. Import the file again to carry on."
    return report.describe()
