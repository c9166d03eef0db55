"""Opens ONNX sessions and tokenizers, and checks the shipped model files against their manifest."""

import hashlib
import json
from importlib.resources import files
from pathlib import Path

import onnxruntime as ort
from tokenizers import Tokenizer

from edge_assistant.errors import ModelError

SHIPPED = Path(str(files("edge_assistant.models")))


def open_session(path: Path, *, threads: int = 0) -> ort.InferenceSession:
    """Open a graph on the CPU. Zero threads means one for each physical core."""
    options = ort.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4  # Failures are raised; a log line would tear the app's screen.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return ort.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


def open_tokenizer(path: Path) -> Tokenizer:
    """Open a tokenizer that reads a typed control token, such as `<|im_end|>`, as plain text."""
    tokenizer = Tokenizer.from_file(str(path))
    tokenizer.encode_special_tokens = True
    return tokenizer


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
