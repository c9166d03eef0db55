"""Reads one layer's weights and, given calibration, rebalances them so that they lose less when quantized.

A calibration file may also hold an adapter. It is merged first, unless the file marks it as `adjustable`.

Calibration is the mean square of each matrix's input channels on chat text. A loud channel's weights are scaled up, and
whatever feeds that channel is scaled down (Lin 2023, AWQ). The layer computes the same thing, but the weights that
matter most are rounded more finely, and so are the activations, which the kernels quantize to 8 bits.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from edge_assistant.export.blocks import Floats
from edge_assistant.export.generator.checkpoint import Checkpoint
from edge_assistant.export.generator.family import Shape

_STRENGTH = 0.2  # The power of the mean square by which a channel is scaled.


@dataclass
class Matrix:
    weight: Floats  # [outputs, inputs]
    bias: Floats | None = None
    bits: int = 4
    importance: Floats | None = None  # [inputs]
    adapter: tuple[Floats, Floats] | None = None  # [outputs, rank] and [rank, inputs], where it is kept apart.

    def scale_inputs(self, factors: Floats) -> None:
        self.weight *= factors
        if self.adapter:
            self.adapter[1][:] *= factors

    def scale_outputs(self, factors: Floats | float) -> None:
        self.weight *= np.reshape(factors, (-1, 1))
        if self.bias is not None:
            self.bias *= factors
        if self.adapter:
            self.adapter[0][:] *= np.reshape(factors, (-1, 1))

    def reorder_inputs(self, order: np.ndarray) -> None:
        self.weight = self.weight.take(order, axis=1)
        self.importance = None if self.importance is None else self.importance[order]
        self.adapter = self.adapter and (self.adapter[0], self.adapter[1][:, order])

    def reorder_outputs(self, order: np.ndarray) -> None:
        self.weight = self.weight[order]
        self.bias = None if self.bias is None else self.bias[order]
        self.adapter = self.adapter and (self.adapter[0][order], self.adapter[1])


@dataclass
class Layer:
    attention_norm: Floats
    qkv: Matrix
    head_norms: list[Floats]  # Qwen3 normalises each query and key.
    out: Matrix
    mlp_norm: Floats
    gate: Matrix
    up: Matrix
    down: Matrix


def adapted(checkpoint: Checkpoint, name: str, calibration: Mapping[str, Floats] | None) -> Floats:
    weight = checkpoint[f"{name}.weight"]
    if calibration and f"{name}.up" in calibration and "adjustable" not in calibration:
        weight = weight + np.matmul(calibration[f"{name}.up"], calibration[f"{name}.down"], dtype=np.float32)
    return weight


def _adapter_apart(names: Sequence[str], calibration: Mapping[str, Floats] | None) -> tuple[Floats, Floats] | None:
    """One adapter for matrices that are stacked, in which each keeps its own part of the rank."""
    if not calibration or "adjustable" not in calibration or f"{names[0]}.up" not in calibration:
        return None
    ups = [np.kron(own, calibration[f"{name}.up"]) for own, name in zip(np.eye(len(names)), names, strict=True)]
    downs = [calibration[f"{name}.down"] for name in names]
    return np.concatenate(ups).astype(np.float32), np.concatenate(downs).astype(np.float32)


def read_layer(checkpoint: Checkpoint, index: int, calibration: Mapping[str, Floats] | None) -> Layer:
    prefix = f"model.layers.{index}"

    def matrix(*names: str) -> Matrix:
        weight = np.concatenate([adapted(checkpoint, f"{prefix}.{name}_proj", calibration) for name in names])
        biases = [checkpoint[key] for name in names if (key := f"{prefix}.{name}_proj.bias") in checkpoint]
        adapter = _adapter_apart([f"{prefix}.{name}_proj" for name in names], calibration)
        return Matrix(weight, np.concatenate(biases) if biases else None, adapter=adapter)

    layer = Layer(
        attention_norm=checkpoint[f"{prefix}.input_layernorm.weight"].copy(),
        qkv=matrix("self_attn.q", "self_attn.k", "self_attn.v"),
        head_norms=[checkpoint[key] for of in "qk" if (key := f"{prefix}.self_attn.{of}_norm.weight") in checkpoint],
        out=matrix("self_attn.o"),
        mlp_norm=checkpoint[f"{prefix}.post_attention_layernorm.weight"].copy(),
        gate=matrix("mlp.gate"),
        up=matrix("mlp.up"),
        down=matrix("mlp.down"),
    )
    for adding in (layer.out, layer.down):
        adding.scale_outputs(checkpoint.shape.differences.residual_scale)
    if calibration:
        layer.out.importance = calibration[f"{index}.out"]
        layer.up.scale_outputs(np.reciprocal(_rebalance(calibration[f"{index}.down"], layer.down)))
        layer.attention_norm /= _rebalance(calibration[f"{index}.qkv"], layer.qkv)
        layer.mlp_norm /= _rebalance(calibration[f"{index}.up"], layer.gate, layer.up)
        for name, bits in zip(MATRICES, calibration["bits"][index], strict=True):
            getattr(layer, name).bits = int(bits)
    _regroup_heads(layer, checkpoint.shape)
    return layer


MATRICES = ("qkv", "out", "gate", "up", "down")


def _regroup_heads(layer: Layer, shape: Shape) -> None:
    """Put the first query head of each group first, then the second of each, and so on, as the graph takes them."""
    count = shape.heads * shape.head_size
    order = np.arange(count).reshape(shape.kv_heads, -1, shape.head_size).swapaxes(0, 1).ravel()
    layer.qkv.reorder_outputs(np.concatenate([order, np.arange(count, len(layer.qkv.weight))]))
    layer.out.reorder_inputs(order)


def _rebalance(mean_square: Floats, *matrices: Matrix) -> Floats:
    """Scale the matrices' columns up, and return the factors by which their input must come down."""
    relative = np.maximum(mean_square / np.median(mean_square), 0.1)
    factors: Floats = relative**_STRENGTH
    for matrix in matrices:
        matrix.scale_inputs(factors)
        matrix.importance = relative / factors**2
    return factors
