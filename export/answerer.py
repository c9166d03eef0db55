"""Downloads the answerer and writes it as an 8-bit ONNX graph, without torch. It is too large to ship.

Input: `tokens` [1, T]. Output: `spans` [1, T, 2], the logits of an answer's start and end.
"""

import shutil
from collections.abc import Callable, Mapping
from typing import Any

import httpx
import numpy as np
import onnx_ir as ir
from filelock import FileLock
from huggingface_hub import hf_hub_url
from safetensors.numpy import load_file

from edge_assistant.errors import ModelError
from edge_assistant.export.blocks import Floats, quantize
from edge_assistant.export.generator.download import Download
from edge_assistant.inference.answerer import GRAPH, RECORD, TOKENIZER, answerer_folder, fingerprints, has_answerer

SOURCE, REVISION = "deepset/tinyroberta-squad2", "12b287c9df677e28b07f0a023850dba68c997dbf"
_WEIGHTS = "model.safetensors"
_FILES = {
    _WEIGHTS: (326_133_904, "39955cbf5f636762a2ef642b718c8c6e172d153c94a13de40b37efd00822cd80"),
    TOKENIZER: (1_355_881, "33465117406b9007673e8ba283f7f1383d9b5094df947481af60eec94ed7d7bd"),
}
_LAYERS, _HEADS, _EPSILON = 6, 12, 1e-5
_FIRST_POSITION = 2  # RoBERTa counts from just after its padding token.
_BLOCK = 32
_FUSED = {"GatherBlockQuantized", "MatMulNBits", "MultiHeadAttention", "SkipLayerNormalization"}


def build_answerer(progress: Callable[[int, int], object] = lambda done, total: None) -> None:
    """`progress` counts downloaded bytes. A run that was stopped is taken up again."""
    folder = answerer_folder()
    scratch = folder / "download"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if has_answerer():
            return
        scratch.mkdir(exist_ok=True)
        files = [
            Download(hf_hub_url(SOURCE, name, revision=REVISION), scratch / name, size, checksum)
            for name, (size, checksum) in _FILES.items()
        ]
        try:
            for file in files:
                file.run({}, lambda: progress(sum(one.held for one in files), sum(one.size for one in files)))
        except (httpx.HTTPError, OSError) as error:
            raise ModelError(
                f"{SOURCE} could not be downloaded ({type(error).__name__}). Documents are read less surely without "
                "it. Check the network and the disk, then run: edge-assistant setup"
            ) from error
        ir.save(_Builder(load_file(scratch / _WEIGHTS)).model(), folder / GRAPH)
        shutil.copyfile(scratch / TOKENIZER, folder / TOKENIZER)
        (folder / RECORD).write_text(fingerprints(folder), "utf-8")
        shutil.rmtree(scratch)


class _Builder:
    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._weights = {name.removeprefix("roberta."): weight for name, weight in weights.items()}
        self._tokens = ir.val("tokens", ir.DataType.INT64, ir.Shape([1, "T"]))
        self._graph = ir.Graph(
            [self._tokens], [], nodes=[], opset_imports={"": 21, "com.microsoft": 1}, name="answerer"
        )

    def model(self) -> ir.Model:
        hidden = self._embedded()
        for index in range(_LAYERS):
            hidden = self._layer(hidden, f"encoder.layer.{index}")
        scores = self._node("MatMul", hidden, self._weights["qa_outputs.weight"].T)
        spans = self._node("Add", scores, self._weights["qa_outputs.bias"])
        spans.name, spans.dtype = "spans", ir.DataType.FLOAT
        self._graph.outputs.append(spans)
        return ir.Model(self._graph, ir_version=10)

    def _embedded(self) -> ir.Value:
        words, positions, types = (
            self._weights[f"embeddings.{table}_embeddings.weight"] for table in ("word", "position", "token_type")
        )
        codes, scales, _ = quantize(words, bits=8, block=_BLOCK)
        table = codes.reshape(len(words), -1)
        embedded = self._node("GatherBlockQuantized", table, self._tokens, scales, bits=8, block_size=_BLOCK)
        length = self._node("Shape", self._tokens, start=1)
        placed = self._node("Slice", positions[_FIRST_POSITION:] + types[0], np.zeros(1, np.int64), length)
        return self._norm(embedded, placed, "embeddings")

    def _layer(self, hidden: ir.Value, name: str) -> ir.Value:
        parts = [self._linear(hidden, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        attended = self._node("MultiHeadAttention", *parts, num_heads=_HEADS)
        hidden = self._norm(
            self._linear(attended, f"{name}.attention.output.dense"), hidden, f"{name}.attention.output"
        )
        inner = self._node("Gelu", self._linear(hidden, f"{name}.intermediate.dense"))
        return self._norm(self._linear(inner, f"{name}.output.dense"), hidden, f"{name}.output")

    def _linear(self, value: ir.Value, name: str) -> ir.Value:
        weight, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        codes, scales, _ = quantize(weight, bits=8, block=_BLOCK)
        layout = {"N": weight.shape[0], "K": weight.shape[1], "bits": 8, "block_size": _BLOCK, "accuracy_level": 4}
        return self._node("MatMulNBits", value, codes, scales, None, None, bias, **layout)

    def _norm(self, value: ir.Value, added: ir.Value, name: str) -> ir.Value:
        gain, shift = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return self._node("SkipLayerNormalization", value, added, gain, shift, epsilon=_EPSILON)

    def _node(self, op: str, *inputs: ir.Value | np.ndarray | None, **attributes: Any) -> ir.Value:
        values = [self._constant(given) if isinstance(given, np.ndarray) else given for given in inputs]
        node = ir.node(op, values, attributes, domain="com.microsoft" * (op in _FUSED))
        self._graph.append(node)
        return node.outputs[0]

    def _constant(self, array: np.ndarray) -> ir.Value:
        name = f"weight.{len(self._graph.initializers)}"
        value = ir.Value(name=name, const_value=ir.tensor(np.ascontiguousarray(array), name=name))
        self._graph.register_initializer(value)
        return value
