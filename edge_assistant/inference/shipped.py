"""The model files that come with the package, checked against their manifest."""

import hashlib
import json
from importlib.resources import files
from pathlib import Path

from edge_assistant.errors import ModelError

SHIPPED = Path(str(files("edge_assistant.models")))


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def manifest() -> dict[str, dict[str, str]]:
    """The SHA-256 of each shipped file, by model and file name."""
    return dict(json.loads((SHIPPED / "manifest.json").read_text("utf-8")))


def shipped_model(name: str) -> Path:
    """The folder of a shipped model, once every file in it is known to be intact."""
    for file, expected in manifest()[name].items():
        path = SHIPPED / name / file
        if not path.is_file() or checksum(path) != expected:
            raise ModelError(f"The {name}'s file {path} is missing or damaged. Reinstall edge-assistant.")
    return SHIPPED / name
