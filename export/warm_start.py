"""Reads an exported model's weights back into its torch module, so that training can go on from them."""

from collections.abc import Iterator
from pathlib import Path
from typing import TypeGuard

import numpy as np
import onnx_ir as ir
import torch
from torch import nn

from edge_assistant.errors import InputError


def is_exported(base: Path | None) -> TypeGuard[Path]:
    """Whether `base` holds one of our models, rather than a transformers checkpoint."""
    return base is not None and any(base.glob("*.onnx"))


def load_exported(module: nn.Module, folder: Path, *, prefix: str = "") -> list[str]:
    """Fill `module` from the graphs in `folder`, whose names for its parameters begin with `prefix`.

    Returns the names of the parameters that the graphs do not hold, such as a new head's. Those stay as they are.
    """
    waiting = dict(module.named_parameters())
    without_bias = [name for name in waiting if name.removesuffix("weight") + "bias" not in waiting]
    total = len(waiting)
    stored = [weight for path in sorted(folder.glob("*.onnx")) for weight in _weights(ir.load(path).graph)]
    for stored_name, array in sorted(stored, key=lambda weight: not weight[0]):
        # A matrix with no bias to name it goes to the first such parameter of its shape.
        names = [stored_name.removeprefix(prefix)] if stored_name else without_bias
        name = next((name for name in names if name in waiting and waiting[name].shape == array.shape), None)
        if name and (not stored_name or stored_name.startswith(prefix)):
            waiting.pop(name).data.copy_(torch.tensor(array))
    if len(waiting) > total / 2:
        raise InputError(f"{folder} holds another kind of model. Pass --base the folder of the one to train further.")
    return list(waiting)


def _weights(graph: ir.Graph) -> Iterator[tuple[str, np.ndarray]]:
    """The exporter renames the matrices that it transposes or we quantize, so each is named after its bias."""
    for name, value in graph.initializers.items():
        yield name, _array(value)
    for node in graph:
        if node.op_type == "GatherBlockQuantized":
            yield "", _dequantized(node.inputs[0], node.inputs[2])
        elif node.op_type == "MatMulNBits":
            yield _named_by_bias(node), _dequantized(node.inputs[1], node.inputs[2])
        elif node.op_type == "MatMulIntegerToFloat":
            [rescaled] = node.successors()
            yield _named_by_bias(rescaled), (_array(node.inputs[1]) * _array(node.inputs[3])).T
        elif node.op_type == "MatMul" and node.inputs[1] and node.inputs[1].is_initializer():
            yield _named_by_bias(node), _array(node.inputs[1]).T


def _named_by_bias(node: ir.Node) -> str:
    sums = [user for user in node.successors() if user.op_type == "Add"]
    names = [value.name or "" for user in (node, *sums) for value in user.inputs if value]
    return next((name.removesuffix("bias") + "weight" for name in names if name.endswith(".bias")), "")


def _array(value: ir.Value | None) -> np.ndarray:
    assert value is not None and value.const_value is not None
    return value.const_value.numpy()


def _dequantized(codes: ir.Value | None, scales: ir.Value | None) -> np.ndarray:
    rows, blocks = _array(scales).shape
    levels = _array(codes).reshape(rows, blocks, -1).astype(np.float32) - 128
    weight: np.ndarray = (levels * _array(scales)[..., None]).reshape(rows, -1)
    return weight
