"""Where the user's data and the built generators live."""

import hashlib
import os
import re
from pathlib import Path

from platformdirs import user_cache_path, user_data_path

PROFILES = {"quality": "HuggingFaceTB/SmolLM2-1.7B-Instruct", "fast": "HuggingFaceTB/SmolLM2-360M-Instruct"}


def home_folder(home: str | Path | None = None) -> Path:
    chosen = home or os.environ.get("EDGE_ASSISTANT_HOME") or user_data_path("edge-assistant", appauthor=False)
    return Path(chosen).expanduser().absolute()


def models_folder() -> Path:
    chosen = os.environ.get("EDGE_ASSISTANT_MODELS") or user_cache_path("edge-assistant", appauthor=False) / "models"
    return Path(chosen).expanduser().absolute()


def model_source(model: str) -> str:
    """A hub name or an absolute folder, from a profile, a hub name or a folder."""
    if model in PROFILES:
        return PROFILES[model]
    path = Path(model).expanduser()
    return str(path.resolve()) if path.is_dir() or path.is_absolute() else model


def generator_folder(model: str) -> Path:
    source = model_source(model)
    name = re.sub(r"[^\w.-]+", "-", Path(source).name)[:60]
    return models_folder() / f"{name}-{hashlib.sha256(os.fsencode(source)).hexdigest()[:8]}"


def default_model() -> str:
    """The model that `setup` was last run for, or `quality` before that."""
    path = models_folder() / "default"
    return path.read_text("utf-8") if path.is_file() else "quality"


def set_default_model(model: str) -> None:
    (models_folder() / "default").write_text(model if model in PROFILES else model_source(model), "utf-8")
