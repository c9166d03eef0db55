"""Finds a base model on the hub or in a folder, refuses what cannot be built, and reads it one tensor at a time."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  Teaches numpy to read bfloat16.
import numpy as np
from huggingface_hub import get_hf_file_metadata, hf_hub_url, snapshot_download
from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError
from safetensors import SafetensorError, safe_open

from edge_assistant.errors import ModelError
from edge_assistant.export.blocks import Floats
from edge_assistant.paths import PROFILES

_ARCHITECTURES = ("LlamaForCausalLM", "Qwen2ForCausalLM", "Qwen3ForCausalLM")
# The shipped calibration was measured on these weights.
REVISIONS = {
    PROFILES["quality"]: "31b70e2e869a7173562077fd711b654946d38674",
    PROFILES["fast"]: "a10cc1512eabd3dde888204e902eca88bddb4951",
}


@dataclass(frozen=True)
class Shape:
    layers: int
    hidden: int
    heads: int
    kv_heads: int
    head_size: int
    feed_forward: int
    vocabulary: int
    positions: int
    epsilon: float
    frequencies: list[float]  # Of the rotary position embedding, in radians a token.
    tied: bool


class Checkpoint:
    """Opening fetches only the small files. The weights come with `download`."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._shards: dict[str, Path] = {}
        self.folder = self._fetch(["*config.json", "tokenizer.json", "chat_template.jinja", "*.index.json"])
        try:
            self.shape = _shape(source, self.settings(self.file("config.json").name))
        except KeyError as error:
            raise ModelError(f"The config.json of {source} lacks {error}.") from error
        index = self.settings("model.safetensors.index.json")
        self._weight_files = sorted(set(index["weight_map"].values())) if index else ["model.safetensors"]

    def _fetch(self, names: list[str]) -> Path:
        if Path(self.source).is_dir():
            return Path(self.source)
        with self._hub_errors():
            return Path(snapshot_download(self.source, revision=REVISIONS.get(self.source), allow_patterns=names))

    @contextmanager
    def _hub_errors(self) -> Iterator[None]:
        try:
            yield
        except (RepositoryNotFoundError, HFValidationError) as error:
            raise ModelError(f"{self.source} is not a profile (quality, fast), a folder or a hub model.") from error
        except Exception as error:  # The hub's HTTP library, and so its errors, differ between releases.
            raise ModelError(
                f"{self.source} could not be downloaded ({type(error).__name__}). Check the name, the network and the "
                f"disk, then run: edge-assistant setup --model {self.source}"
            ) from error

    def file(self, name: str) -> Path:
        if not (self.folder / name).is_file():
            raise ModelError(f"{self.source} has no {name}, which setup needs.")
        return self.folder / name

    def settings(self, name: str) -> dict[str, Any]:
        """The contents of a JSON file, or nothing if the checkpoint has no such file."""
        path = self.folder / name
        try:
            return dict(json.loads(path.read_bytes())) if path.is_file() else {}
        except ValueError as error:
            raise ModelError(f"{path} is not valid JSON: {error}") from error

    def download_size(self) -> int:
        missing = [name for name in self._weight_files if not (self.folder / name).is_file()]
        if Path(self.source).is_dir():
            return 0
        with self._hub_errors():
            urls = [hf_hub_url(self.source, name, revision=self.folder.name) for name in missing]
            return sum(get_hf_file_metadata(url).size or 0 for url in urls)

    def download(self) -> list[Path]:
        self.folder = self._fetch(self._weight_files)
        paths = [self.file(name) for name in self._weight_files]
        for path in paths:
            try:
                with safe_open(path, "numpy") as file:
                    self._shards |= dict.fromkeys(file.keys(), path)
            except SafetensorError as error:
                raise ModelError(f"{path.resolve()} is damaged. Delete it and run setup again.") from error
        return paths

    def __contains__(self, name: str) -> bool:
        return name in self._shards

    def __getitem__(self, name: str) -> Floats:
        if name not in self:
            raise ModelError(f"{self.source} lacks the tensor {name}.")
        # Reopened each time: an open file's mapped pages would add up to the whole checkpoint.
        with safe_open(self._shards[name], "numpy") as file:
            return np.asarray(file.get_tensor(name), np.float32)


def _shape(source: str, config: dict[str, Any]) -> Shape:
    architecture = (config.get("architectures") or [config.get("model_type", "model of unknown kind")])[0]
    if architecture not in _ARCHITECTURES:
        raise ModelError(f"{source} is a {architecture}. Setup builds only {', '.join(_ARCHITECTURES)}.")
    for option in ("quantization_config", "use_sliding_window", "mlp_bias"):
        if config.get(option):
            raise ModelError(f"{source} sets {option}, which setup cannot build.")
    hidden, heads = config["hidden_size"], config["num_attention_heads"]
    head_size = config.get("head_dim") or hidden // heads
    return Shape(
        layers=config["num_hidden_layers"],
        hidden=hidden,
        heads=heads,
        kv_heads=config.get("num_key_value_heads") or heads,
        head_size=head_size,
        feed_forward=config["intermediate_size"],
        vocabulary=config["vocab_size"],
        positions=config["max_position_embeddings"],
        epsilon=config["rms_norm_eps"],
        frequencies=_frequencies(source, config, head_size),
        tied=config.get("tie_word_embeddings", False),
    )


def _frequencies(source: str, config: dict[str, Any], head_size: int) -> list[float]:
    rope = {"rope_theta": config.get("rope_theta", 1e4)}
    rope |= config.get("rope_parameters") or config.get("rope_scaling") or {}
    frequencies = rope["rope_theta"] ** -(np.arange(0, head_size, 2) / head_size)
    kind = rope.get("rope_type", rope.get("type", "default"))
    if kind == "llama3":  # Slow rotations are stretched, fast ones kept, and those between are blended.
        turns = rope["original_max_position_embeddings"] * frequencies / (2 * np.pi)
        kept = np.interp(turns, [rope["low_freq_factor"], rope["high_freq_factor"]], [0, 1])
        frequencies = frequencies * (kept + (1 - kept) / rope["factor"])
    elif kind != "default":
        raise ModelError(f"{source} scales its positions by {kind}, which setup cannot build.")
    return list(frequencies.tolist())
