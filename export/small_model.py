"""Turns a small torch model into a shipped file: export, 8-bit quantization, and the manifest's checksums."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnx_ir as ir
import torch
from onnx_ir.passes import common as passes

from edge_assistant.export.blocks import quantize
from edge_assistant.inference.shipped import checksum

_BLOCK = 128
_SMALLEST = 16_384  # Weights in a matrix that is worth quantizing.


def export_module(
    module: torch.nn.Module, inputs: Mapping[str, tuple[torch.Tensor, list[int]]], outputs: list[str]
) -> ir.Model:
    """`inputs` gives each argument of `forward` an example and its axes that vary."""
    shapes = torch.export.ShapesCollection()
    for example, axes in inputs.values():
        shapes[example] = dict.fromkeys(axes, torch.export.Dim.DYNAMIC)
    examples = tuple(example for example, _ in inputs.values())
    program = torch.onnx.export(
        module.eval(),
        examples,
        input_names=list(inputs),
        output_names=outputs,
        dynamic_shapes=shapes.dynamic_shapes(module, examples),
        opset_version=21,
        verbose=False,
    )
    assert program is not None
    return program.model


def save_quantized(model: ir.Model, path: Path, *, embedding_bits: int = 8) -> None:
    """Block quantization keeps a row independent of its batch, and does not saturate on CPUs without VNNI."""
    graph = model.graph
    graph.opset_imports["com.microsoft"] = 1
    for node in list(graph):
        nodes = _quantized(graph, node, embedding_bits)
        if nodes:
            ir.convenience.replace_nodes_and_values(graph, node, [node], nodes, node.outputs, nodes[-1].outputs)
    # The exporter's metadata holds stack traces, and so paths of the machine that ran it.
    for step in (passes.RemoveUnusedNodesPass, passes.ClearMetadataAndDocStringPass, passes.NameFixPass):
        step()(model)
    for value in (*graph.inputs, *graph.initializers.values(), *(out for node in graph for out in node.outputs)):
        value.metadata_props.clear()
    path.parent.mkdir(parents=True, exist_ok=True)
    ir.save(model, path)


def _quantized(graph: ir.Graph, node: ir.Node, embedding_bits: int) -> list[ir.Node]:
    if node.op_type not in ("Gather", "Gemm", "MatMul"):
        return []
    stored, given = node.inputs[:2] if node.op_type == "Gather" else node.inputs[1::-1]
    tensor = None if stored is None else _constant(stored)
    if tensor is None or tensor.ndim != 2 or tensor.size < _SMALLEST:
        return []
    by_row = node.op_type == "Gather" or node.attributes.get_int("transB") == 1
    weight = np.ascontiguousarray(tensor if by_row else tensor.T)
    rows, columns = weight.shape
    if columns % _BLOCK:
        return []

    def constant(array: np.ndarray) -> ir.Value:
        name = f"quantized_{len(graph.initializers)}"
        value = ir.Value(name=name, const_value=ir.tensor(array, name=name))
        graph.register_initializer(value)
        return value

    bits = embedding_bits if node.op_type == "Gather" else 8
    codes, scales, _ = quantize(weight, bits=bits, block=_BLOCK)
    layout = {"bits": bits, "block_size": _BLOCK}
    if node.op_type == "Gather":
        inputs = [constant(codes.reshape(rows, -1)), given, constant(scales)]
        return [ir.node("GatherBlockQuantized", inputs, layout, domain="com.microsoft")]
    inputs = [given, constant(codes), constant(scales), None, None, *node.inputs[2:]]
    shape = {"K": columns, "N": rows, "accuracy_level": 4}
    return [ir.node("MatMulNBits", inputs, layout | shape, domain="com.microsoft")]


def _constant(value: ir.Value) -> np.ndarray | None:
    """The array behind a weight, seen through the transpose that the exporter leaves on large matrices."""
    producer = value.producer()
    if producer and producer.op_type == "Transpose" and producer.inputs[0]:
        inner = _constant(producer.inputs[0])
        return None if inner is None else inner.T
    return None if value.const_value is None else value.const_value.numpy()


def record_checksums(folder: Path) -> None:
    """Enter one model's files in the manifest beside its folder."""
    path = folder.parent / "manifest.json"
    manifest = json.loads(path.read_text("utf-8")) if path.exists() else {}
    manifest[folder.name] = {file.name: checksum(file) for file in folder.iterdir() if file.suffix != ".md"}
    path.write_text(json.dumps(manifest, indent=2, sort_keys=True) + "\n", "utf-8")
