"""/export and /import: the questions that they ask first. Each returns what to tell the user."""

import os
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from edge_assistant.errors import InputError
from edge_assistant.tui.dialogs import Choice, Question
from edge_assistant.tui.session import StoppedError, now

if TYPE_CHECKING:
    from edge_assistant.tui.runner import Runner


def _path(typed: str) -> Path:
    """A file dragged into a terminal arrives quoted, or with its spaces escaped."""
    name = typed[1:-1] if len(typed) > 1 and typed[0] == typed[-1] in "'\"" else typed.replace("\\ ", " ")
    if "\0" in name:
        raise InputError("That is not a file name.")
    return Path(os.path.expanduser(name)).absolute()  # noqa: PTH111 - Path's own raises on an unknown ~user.


async def _passphrase(runner: "Runner", advice: str) -> str:
    passphrase = await runner.screen.app.push_screen_wait(Question("Passphrase", advice, password=True))
    if not passphrase:
        raise StoppedError("Cancelled.")
    return passphrase


async def export(runner: "Runner", typed: str) -> str:
    session, ask = runner.session, runner.screen.app.push_screen_wait
    await runner.work(lambda: import_module("edge_assistant.transfer.export"), "loading")
    from edge_assistant.transfer.export import check_target, export_file

    advice = "Name a .jsonl file for a full backup, .jsonl.age to encrypt it, or .md or .csv for a list of facts."
    if not typed:
        answer = await ask(Question("Export", advice, f"~/edge-assistant-{now().date()}.jsonl"))
        typed = (answer or "").strip()
    if not typed:
        raise StoppedError("Cancelled.")
    path, passphrase = _path(typed), None
    check_target(path, overwrite=True)
    exists = os.path.lexists(path)
    if exists and await ask(Choice("The file exists", str(path), ["Keep it", "Replace it"])) != "Replace it":
        raise StoppedError("Cancelled.")
    if path.suffix.lower() == ".age":
        passphrase = await _passphrase(runner, "Without it, the backup cannot be read.")
        if passphrase != await _passphrase(runner, "Type it again."):
            raise InputError("The passphrases differ, so nothing was written.")
    job = partial(export_file, session.memory, path, overwrite=exists, passphrase=passphrase, progress=session.report)
    return (await runner.work(job, "exporting", stoppable=True)).describe()


async def import_(runner: "Runner", typed: str) -> str:
    session, path = runner.session, _path(typed)
    await runner.work(lambda: import_module("edge_assistant.transfer.importing"), "loading")
    from edge_assistant.transfer.importing import import_file, is_encrypted

    passphrase = await _passphrase(runner, f"{path.name} is encrypted.") if is_encrypted(path) else None
    job = partial(import_file, session.memory, path, passphrase=passphrase, progress=session.report)
    try:
        return (await runner.work(job, "importing", stoppable=True)).describe()
    except StoppedError:
        return "Stopped. Import the file again to carry on."
