"""The families of model that setup builds. Each is a Llama but for the few settings that are read here.

What shows in the weights themselves, such as Qwen2's biases and Qwen3's head norms, is found by `layer.py`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from edge_assistant.errors import ModelError

Config = Mapping[str, Any]


@dataclass(frozen=True)
class Differences:
    """How a model departs from a Llama."""

    embedding_scale: float = 1.0
    attention_scale: float | None = None  # A Llama's is one over the square root of the head size.
    residual_scale: float = 1.0  # Of what the attention and the feed-forward block each add.
    logit_scale: float = 1.0
    unrotated_layers: tuple[int, ...] = ()  # Their queries and keys carry no position.
    tied_unless_said: bool = False  # Whether the output head is the embedding when config.json is silent.


def _llama(_: Config) -> Differences:
    return Differences()


def _granite(config: Config) -> Differences:
    return Differences(
        embedding_scale=config.get("embedding_multiplier", 1.0),
        attention_scale=config.get("attention_multiplier", 1.0),
        residual_scale=config.get("residual_multiplier", 1.0),
        logit_scale=1 / config.get("logits_scaling", 1.0),
    )


def _smollm3(config: Config) -> Differences:
    layers, interval = range(config["num_hidden_layers"]), config.get("no_rope_layer_interval", 4)
    rotates = config.get("no_rope_layers") or [(layer + 1) % interval for layer in layers]  # Despite its name.
    return Differences(unrotated_layers=tuple(layer for layer in layers if not rotates[layer]), tied_unless_said=True)


_FAMILIES: dict[str, Callable[[Config], Differences]] = {
    "GraniteForCausalLM": _granite,
    "LlamaForCausalLM": _llama,
    "Qwen2ForCausalLM": _llama,
    "Qwen3ForCausalLM": _llama,
    "SmolLM3ForCausalLM": _smollm3,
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
    differences: Differences

    @property
    def cache_width(self) -> int:
        """How many numbers the KV cache holds for each token."""
        return self.layers * 2 * self.kv_heads * self.head_size


def read_shape(source: str, config: Config) -> Shape:
    """From a checkpoint's config.json. Refuses what cannot be built."""
    architecture = (config.get("architectures") or [config.get("model_type", "model of unknown kind")])[0]
    if architecture not in _FAMILIES:
        raise ModelError(f"{source} is a {architecture}. Setup builds only {', '.join(_FAMILIES)}.")
    for option in ("quantization_config", "use_sliding_window", "mlp_bias"):
        if config.get(option):
            raise ModelError(f"{source} sets {option}, which setup cannot build.")
    hidden, heads = config["hidden_size"], config["num_attention_heads"]
    head_size = config.get("head_dim") or hidden // heads
    differences = _FAMILIES[architecture](config)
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
        tied=config.get("tie_word_embeddings", differences.tied_unless_said),
        differences=differences,
    )


def _frequencies(source: str, config: Config, head_size: int) -> list[float]:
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
