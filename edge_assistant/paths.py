"""Where the user's data and the built generators live."""

import hashlib
import os
import re
from pathlib import Path

from platformdirs import user_cache_path, user_data_path

from edge_assistant.errors import InputError

PROFILES = {"quality": "ibm-granite/granite-3.3-2b-instruct", "fast": "HuggingFaceTB/SmolLM2-360M-Instruct"}
# What each profile stood for in earlier releases, newest first.
_EARLIER_SOURCES = {"quality": ["HuggingFaceTB/SmolLM2-1.7B-Instruct"]}


def home_folder(home: str | Path | None = None) -> Path:
    chosen = home or os.environ.get("EDGE_ASSISTANT_HOME") or user_data_path("edge-assistant", appauthor=False)
    return Path(chosen).expanduser().absolute()


def models_folder() -> Path:
    chosen = os.environ.get("EDGE_ASSISTANT_MODELS") or user_cache_path("edge-assistant", appauthor=False) / "models"
    return Path(chosen).expanduser().absolute()


def source_to_build(model: str) -> str:
    """What `setup` builds for a profile, a hub name or a folder: a hub name or an absolute folder."""
    if model in PROFILES:
        return PROFILES[model]
    path = Path(model).expanduser()
    return str(path.resolve()) if path.is_dir() or path.is_absolute() else model


def model_source(model: str) -> str:
    """What chatting uses. A profile stands for the model that was built for it, until `setup` builds a newer one."""
    sources = [source_to_build(model), *_EARLIER_SOURCES.get(model, [])]
    return next((source for source in sources if _folder_for(source).is_dir()), sources[0])


def generator_folder(model: str) -> Path:
    return _folder_for(model_source(model))


def _folder_for(source: str) -> Path:
    name = re.sub(r"[^\w.-]+", "-", Path(source).name)[:60]
    return models_folder() / f"{name}-{hashlib.sha256(os.fsencode(source)).hexdigest()[:8]}"


def default_model() -> str:
    """The model that `setup` was last run for, or `quality` before that."""
    path = models_folder() / "default"
    return path.read_text("utf-8") if path.is_file() else "quality"


def set_default_model(model: str) -> None:
    (models_folder() / "default").write_text(model if model in PROFILES else model_source(model), "utf-8")


def typed_path(typed: str) -> Path:
    """A file dragged into a terminal arrives quoted, or with its spaces escaped."""
    name = typed[1:-1] if len(typed) > 1 and typed[0] == typed[-1] in "'\"" else typed.replace("\\ ", " ")
    if "\0" in name:
        raise InputError("That is not a file name.")
    return Path(os.path.expanduser(name)).absolute()  # noqa: PTH111 - Path's own raises on an unknown ~user.
