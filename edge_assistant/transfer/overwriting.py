"""Checks that replacing a backup loses nothing that only it still holds."""

import io
import json
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import IO

from edge_assistant.errors import InputError
from edge_assistant.storage.database import Database
from edge_assistant.storage.imports import Arrivals
from edge_assistant.storage.witness import Witness
from edge_assistant.transfer.backup import lines_of
from edge_assistant.transfer.encryption import decrypt, is_age
from edge_assistant.transfer.records import Record
from edge_assistant.transfer.report import counted


class LossError(InputError):
    """An export would replace a file that holds, or may hold, what the new one lacks."""


def check_nothing_is_lost(db: Database, path: Path, passphrase: str | None) -> None:
    if not path.is_file():
        return
    with path.open("rb") as file:
        missing = _missing(db, _decrypted(path, passphrase) if is_age(file.peek()) else file)
    if missing:
        records = " and ".join(counted(count, kind) for kind, count in missing.items())
        raise LossError(
            f"{path} holds {records} that this folder lacks and that you did not forget. To keep them, import it "
            "first, or export under another name."
        )
    if Witness(db).has_lost():
        raise LossError(f"This folder has lost its contents, so {path} may hold more. Run: edge-assistant doctor")


def _decrypted(path: Path, passphrase: str | None) -> IO[bytes]:
    try:
        return io.BytesIO(decrypt(path.read_bytes(), passphrase))
    except InputError as error:
        raise LossError(
            f"{path} is encrypted and could not be opened, so it may hold records that this folder lacks. Give its "
            "passphrase, or export under another name."
        ) from error


def _missing(db: Database, file: IO[bytes]) -> Counter[str]:
    """Line by line, since even a damaged backup may hold the last copy of a record."""
    arrivals, missing = Arrivals(db), Counter[str]()
    for line in lines_of(file):
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            record = json.loads(line)
            if _is_missing(arrivals, record):
                missing[record["type"]] += 1
    return missing


def _is_missing(arrivals: Arrivals, record: Record) -> bool:
    uid = str(record["uid"])
    if record["type"] == "fact":
        return not (arrivals.fact_id(uid) or arrivals.fact_is_forgotten(uid))
    if record["type"] != "message" or arrivals.id_of("messages", uid):
        return False
    was_rewritten = record["role"] == "assistant" and arrivals.has_reply(str(record["chat"]), str(record["said_at"]))
    return not (was_rewritten or arrivals.is_forgotten(uid))
