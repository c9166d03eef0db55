"""What a built generator was made from, and whether it is still fit to load. Imports no model library."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypedDict

from edge_assistant.errors import ModelError
from edge_assistant.files import fingerprint
from edge_assistant.inference.shipped import SHIPPED, manifest
from edge_assistant.paths import PROFILES, generator_folder, model_source, models_folder, source_to_build

RECORD, GRAPH, WEIGHTS, GUESSES = "build.json", "generator.onnx", "generator.data", "guesses.npz"
RECIPE = 3  # Raise it when a build would come out better: `setup` then builds again.
_OLDEST_RECIPE = 1  # Raise it when older builds no longer load: users are then told to run setup.


class Turns(TypedDict):
    """The chat template's text, control tokens included, that comes before each kind of content."""

    before_system: str
    before_first: str
    before_user: str
    before_reply: str
    stop_ids: list[int]


@dataclass(frozen=True)
class BuildRecord:
    source: str
    weights: str  # SHA-256 of the base weights
    calibration: str | None  # SHA-256 of the shipped calibration that was applied
    files: dict[str, str]
    positions: int
    frequencies: list[float]
    turns: Turns
    unrotated_layers: Sequence[int] = ()
    recipe: int = RECIPE

    @classmethod
    def check(cls, model: str, *, contents: bool = True) -> Self:
        """The record of a current build. `contents` also reads every file, to prove it intact."""
        folder = generator_folder(model)
        remedy = f"Run: edge-assistant setup --model {model}"
        if not folder.is_dir():
            raise ModelError(f"The generator {model} is not set up yet. {remedy}")
        try:
            values = json.loads((folder / RECORD).read_bytes())
            if not _OLDEST_RECIPE <= values["recipe"] <= RECIPE:
                raise ModelError(f"The generator {model} was built by another release. {remedy}")
            record = cls(**values)
            if contents and any(fingerprint(folder / name) != expected for name, expected in record.files.items()):
                raise ValueError("A file has changed.")
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ModelError(f"The generator's files in {folder} are missing or damaged. {remedy}") from error
        return record


def is_ready(model: str, *, contents: bool = False) -> bool:
    """Whether a generator can be chatted with."""
    with suppress(ModelError):
        BuildRecord.check(model, contents=contents)
        return True
    return False


def is_newest(model: str) -> bool:
    """Whether a generator is intact, and is what this release would build."""
    with suppress(ModelError):
        record = BuildRecord.check(model)
        shipped = manifest().get("generator", {}).get(calibration_name(record.weights))
        return (record.source, record.recipe, record.calibration) == (source_to_build(model), RECIPE, shipped)
    return False


def built_models() -> list[str]:
    """The names of the generators that `setup` has built."""
    profiles, names = {model_source(name): name for name in PROFILES}, []
    for record in sorted(models_folder().glob(f"*/{RECORD}")):
        with suppress(OSError, ValueError, KeyError, TypeError):
            source = json.loads(record.read_bytes())["source"]
            names.append(profiles.get(source, source))
    return names


def calibration_name(weights: str) -> str:
    return f"{weights}.safetensors"


def calibration_for(weights: str) -> Path | None:
    """The shipped calibration for the base weights with this checksum."""
    name = calibration_name(weights)
    return SHIPPED / "generator" / name if name in manifest().get("generator", {}) else None
