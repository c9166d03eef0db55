"""Turns a small torch model into a shipped file: export, 8-bit quantization, and the manifest's checksums."""

import json
from collections.abc import Mapping
from pathlib import Path

import onnx_ir as ir
import torch
from onnx_ir.passes import common as passes

from edge_assistant.export.quantizer import Quantizer
from edge_assistant.inference.shipped import checksum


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


def save_quantized(model: ir.Model, path: Path, *, by_rows: bool = False) -> None:
    """Weights get 8 bits, in blocks or `by_rows`."""
    Quantizer(model.graph, by_rows).run()
    # The exporter's metadata holds stack traces, and so paths of the machine that ran it.
    for step in (passes.RemoveUnusedNodesPass, passes.ClearMetadataAndDocStringPass, passes.NameFixPass):
        step()(model)
    graph = model.graph
    for value in (*graph.inputs, *graph.initializers.values(), *(out for node in graph for out in node.outputs)):
        value.metadata_props.clear()
    path.parent.mkdir(parents=True, exist_ok=True)
    ir.save(model, path)


def record_checksums(folder: Path) -> None:
    """Enter one model's files in the manifest beside its folder."""
    path = folder.parent / "manifest.json"
    manifest = json.loads(path.read_text("utf-8")) if path.exists() else {}
    manifest[folder.name] = {file.name: checksum(file) for file in folder.iterdir() if file.suffix != ".md"}
    path.write_text(json.dumps(manifest, indent=2, sort_keys=True) + "\n", "utf-8")
