"""Writes a Llama-like checkpoint as one fused ONNX graph, streaming the weights to a file beside it.

Inputs: `tokens` [1, T]; `last` [1] and `length` [], the last position and the length once they are read; `rows` [R],
the tokens whose logits are wanted; `past.N` [1, KV heads, context, head size], which the runtime binds to the same
buffers as `present.N`; and, with an adjustable adapter, its `strength` []. Output: `logits` [1, R, vocabulary].
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import onnx_ir as ir

from edge_assistant.export.blocks import Floats, quantize
from edge_assistant.export.generator.checkpoint import Checkpoint
from edge_assistant.export.generator.layer import Layer, Matrix, read_layer
from edge_assistant.inference.build_record import GRAPH, WEIGHTS

MAX_POSITIONS = 8192
_PLAIN_BLOCK = 32
_SHORTLIST = 64  # Tokens whose logits are worked out in 8 bits. The sampler looks at fewer.
_FUSED = {
    "GatherBlockQuantized",
    "GroupQueryAttention",
    "MatMulNBits",
    "QuickGelu",
    "RotaryEmbedding",
    "SkipSimplifiedLayerNormalization",
}


def write_graph(
    checkpoint: Checkpoint,
    folder: Path,
    *,
    quantized: bool = True,
    calibration: Mapping[str, Floats] | None = None,
    advance: Callable[[], object] = lambda: None,
) -> None:
    """`advance` is called after each layer."""
    blocks = calibration["blocks"] if calibration and "blocks" in calibration else (_PLAIN_BLOCK, _PLAIN_BLOCK)
    with (folder / WEIGHTS).open("wb") as weights:
        builder = _Builder(checkpoint, weights, quantized, {4: int(blocks[0]), 8: int(blocks[1])})
        hidden, head = builder.embedding()
        hidden = builder.scaled(hidden, checkpoint.shape.differences.embedding_scale)
        residual = None
        for index in range(checkpoint.shape.layers):
            hidden, residual = builder.layer(index, read_layer(checkpoint, index, calibration), hidden, residual)
            advance()
        gain = checkpoint["model.norm.weight"] * checkpoint.shape.differences.logit_scale
        logits = head(builder.norm(hidden, residual, gain)[0])
    builder.output(logits, "logits")
    ir.save(ir.Model(builder.graph, ir_version=12), folder / GRAPH)


class _Places(NamedTuple):
    """Where the new tokens stand, in the forms that attention takes."""

    start: ir.Value  # [1]: the first one's position.
    lengths: list[ir.Value]  # The last position that is read from the cache, and how many that makes.
    mask: ir.Value  # [1, 1, queries, keys]: it keeps each query from the tokens after its own.


class _Builder:
    def __init__(self, checkpoint: Checkpoint, weights: BinaryIO, quantized: bool, blocks: Mapping[int, int]) -> None:
        self.blocks = blocks  # How many weights share a scale, in 4 bits and in 8.
        self.checkpoint, self.shape, self.weights, self.quantized = checkpoint, checkpoint.shape, weights, quantized
        self.graph = ir.Graph([], [], nodes=[], opset_imports={"": 24, "com.microsoft": 1}, name="generator")
        self.tokens = self.input("tokens", ir.DataType.INT64, [1, "T"])
        self.rows = self.input("rows", ir.DataType.INT64, ["R"])
        # Attention and its cache. In 8 bits, the runtime's kernel takes four times as long over a prompt.
        self.cached = ir.DataType.FLOAT16 if quantized else ir.DataType.FLOAT
        angles = np.outer(np.arange(min(self.shape.positions, MAX_POSITIONS)), self.shape.frequencies)
        self.rotations = [self.constant(table(angles).astype(np.float32)) for table in (np.cos, np.sin)]
        self.new = self.places()

    @cached_property
    def strength(self) -> ir.Value:
        return self.input("strength", ir.DataType.FLOAT, [])

    def input(self, name: str, dtype: ir.DataType, shape: Sequence[int | str]) -> ir.Value:
        self.graph.inputs.append(ir.val(name, dtype, ir.Shape(shape)))
        return self.graph.inputs[-1]

    def output(self, value: ir.Value, name: str, dtype: ir.DataType = ir.DataType.FLOAT) -> None:
        value.name, value.dtype = name, dtype
        self.graph.outputs.append(value)

    def constant(self, array: np.ndarray) -> ir.Value:
        name = f"weight.{len(self.graph.initializers)}"
        tensor = ir.tensor(array, name=name)
        if array.nbytes > 1024:
            offset = self.weights.seek(-self.weights.tell() % 4096, 1)  # Page-aligned, so it can be mapped.
            self.weights.write(np.ascontiguousarray(array).data)
            shape = ir.Shape(array.shape)
            tensor = ir.ExternalTensor(WEIGHTS, offset, array.nbytes, tensor.dtype, shape=shape, name=name)
        value = ir.Value(name=name, const_value=tensor)
        self.graph.register_initializer(value)
        return value

    def node(self, op: str, *inputs: ir.Value | None, outputs: int = 1, **attributes: Any) -> Sequence[ir.Value]:
        node = ir.node(op, inputs, attributes, domain="com.microsoft" * (op in _FUSED), num_outputs=outputs)
        self.graph.append(node)
        return node.outputs

    def reshape(self, value: ir.Value, *shape: int) -> ir.Value:
        return self.node("Reshape", value, self.constant(np.array(shape, np.int64)))[0]

    def scaled(self, value: ir.Value, factor: float) -> ir.Value:
        return value if factor == 1 else self.node("Mul", value, self.constant(np.array(factor, np.float32)))[0]

    def linear(self, value: ir.Value, matrix: Matrix) -> ir.Value:
        product = self.product(value, matrix)
        if matrix.adapter is None:
            return product
        up, down = (self.constant(np.ascontiguousarray(factor.T)) for factor in matrix.adapter)
        [narrow] = self.node("Mul", self.node("MatMul", value, down)[0], self.strength)
        return self.node("Add", product, self.node("MatMul", narrow, up)[0])[0]

    def product(self, value: ir.Value, matrix: Matrix) -> ir.Value:
        if self.quantized:
            blocks = quantize(
                matrix.weight, bits=matrix.bits, block=self.blocks[matrix.bits], importance=matrix.importance
            )
            stored = [None if array is None else self.constant(array) for array in blocks]
            layout = {"bits": matrix.bits, "block_size": self.blocks[matrix.bits], "accuracy_level": 4}
            outputs, inputs = matrix.weight.shape
            [value] = self.node("MatMulNBits", value, *stored, outputs=1, N=outputs, K=inputs, **layout)
        else:
            [value] = self.node("MatMul", value, self.constant(matrix.weight.T))
        return value if matrix.bias is None else self.node("Add", value, self.constant(matrix.bias))[0]

    def embedding(self) -> tuple[ir.Value, Callable[[ir.Value], ir.Value]]:
        """The embedded tokens, and the output head, which shares their 8-bit table if the model ties the two."""
        table = self.checkpoint["model.embed_tokens.weight"]
        shape, head_name = table.shape, "model.embed_tokens.weight" if self.shape.tied else "lm_head.weight"

        def own_head(value: ir.Value) -> ir.Value:
            return self.linear(value, Matrix(self.checkpoint[head_name], bits=8))

        if not self.quantized:
            return self.node("Gather", self.constant(table), self.tokens)[0], own_head
        blocks = quantize(table, bits=8, block=self.blocks[8])
        codes, scales = self.constant(blocks.codes), self.constant(blocks.scales[..., None])
        layout = {"bits": 8, "block_size": self.blocks[8], "quantize_axis": 2}

        def embedded(tokens: ir.Value) -> ir.Value:
            return self.node("GatherBlockQuantized", codes, tokens, scales, outputs=1, **layout)[0]

        def tied_head(value: ir.Value) -> ir.Value:
            """All logits in 4 bits, and then the best again in 8, so that half as many bytes are read."""
            rough = self.linear(value, Matrix(table))
            count = min(_SHORTLIST, shape[0])
            _, best = self.node("TopK", rough, self.constant(np.array([count], np.int64)), outputs=2, sorted=0)
            rows = self.reshape(embedded(self.reshape(best, 1, -1)), -1, count, shape[1])
            [exact] = self.node("MatMul", rows, self.reshape(value, -1, shape[1], 1))
            return self.node("ScatterElements", rough, best, self.reshape(exact, 1, -1, count), axis=-1)[0]

        return self.reshape(embedded(self.tokens), 1, -1, shape[1]), tied_head if self.shape.tied else own_head

    def norm(self, hidden: ir.Value, residual: ir.Value | None, gain: Floats) -> tuple[ir.Value, ir.Value]:
        """The normalised sum, and the sum."""
        stored, epsilon = self.constant(gain), self.shape.epsilon
        if residual is None:
            return self.node("SimplifiedLayerNormalization", hidden, stored, epsilon=epsilon)[0], hidden
        outputs = self.node("SkipSimplifiedLayerNormalization", hidden, residual, stored, outputs=4, epsilon=epsilon)
        outputs[1].name = outputs[2].name = ""
        return outputs[0], outputs[3]

    def places(self) -> _Places:
        zero, one = (self.constant(np.array(number, np.int64)) for number in (0, 1))
        last, length = self.input("last", ir.DataType.INT32, [1]), self.input("length", ir.DataType.INT32, [])
        [end] = self.node("Cast", length, to=ir.DataType.INT64)
        [start] = self.node("Sub", end, self.node("Shape", self.tokens, start=1)[0])
        [new] = self.node("Range", self.reshape(start), end, one)
        group = self.constant(np.array([1, self.shape.heads // self.shape.kv_heads], np.int64))
        queries = self.reshape(self.node("Expand", self.reshape(new, -1, 1), group)[0], 1, 1, -1, 1)

        # The runtime wants more keys than queries. The mask hides any that are read only for that.
        [last] = self.node("Max", last, self.node("Cast", self.node("Size", queries)[0], to=ir.DataType.INT32)[0])
        length = self.reshape(self.node("Add", last, self.constant(np.array(1, np.int32)))[0])
        [keys] = self.node("Range", zero, self.node("Cast", length, to=ir.DataType.INT64)[0], one)
        hidden, seen = (self.constant(np.array(bias, np.float32)) for bias in (-np.inf, 0))
        [mask] = self.node("Where", self.node("Greater", keys, queries)[0], hidden, seen)
        return _Places(start, [last, length], self.node("Cast", mask, to=self.cached)[0])

    def projected(self, index: int, layer: Layer, normed: ir.Value) -> list[ir.Value]:
        """Queries, keys and values, each [1, T, heads * head size], in the cache's type."""
        shape = self.shape
        sizes = [heads * shape.head_size for heads in (shape.heads, shape.kv_heads, shape.kv_heads)]
        stacked = self.linear(normed, layer.qkv)
        parts = list(self.node("Split", stacked, self.constant(np.array(sizes, np.int64)), outputs=3, axis=-1))
        for i, gain in enumerate(layer.head_norms):
            by_head, _ = self.norm(self.reshape(parts[i], 1, -1, shape.head_size), None, gain)
            parts[i] = self.reshape(by_head, 1, -1, sizes[i])
        if index not in shape.differences.unrotated_layers:
            parts[:2] = (self.node("RotaryEmbedding", part, self.new.start, *self.rotations)[0] for part in parts[:2])
        return [self.node("Cast", part, to=self.cached)[0] for part in parts]

    def appended(self, slot: int, new: ir.Value) -> ir.Value:
        """One slot of the cache, with the new tokens' keys or values written in place."""
        heads, size = self.shape.kv_heads, self.shape.head_size
        past = self.input(f"past.{slot}", self.cached, [1, heads, "context", size])
        [by_head] = self.node("Transpose", self.reshape(new, 1, -1, heads, size), perm=[0, 2, 1, 3])
        [present] = self.node("TensorScatter", past, by_head, self.new.start)
        self.output(present, f"present.{slot}", self.cached)
        return present

    def attention(self, index: int, layer: Layer, normed: ir.Value) -> ir.Value:
        """The runtime reads the cache once for each head, so heads that share keys are given to it as rows of one."""
        shape, width = self.shape, self.shape.kv_heads * self.shape.head_size
        queries, keys, values = self.projected(index, layer, normed)
        cache = [self.appended(2 * index, keys), self.appended(2 * index + 1, values)]
        nothing_new = [self.constant(np.zeros((1, 0, width), self.cached.numpy()))] * 2
        heads: dict[str, Any] = {"num_heads": shape.kv_heads, "kv_num_heads": shape.kv_heads, "causal": 0}
        if shape.differences.attention_scale is not None:
            heads["scale"] = float(shape.differences.attention_scale)
        rows, unused = self.reshape(queries, 1, -1, width), [None] * 3
        inputs = [rows, *nothing_new, *cache, *self.new.lengths, *unused, self.new.mask]
        [attended] = self.node("GroupQueryAttention", *inputs, outputs=1, **heads)
        return self.reshape(self.node("Cast", attended, to=ir.DataType.FLOAT)[0], 1, -1, shape.heads * shape.head_size)

    def layer(self, index: int, layer: Layer, hidden: ir.Value, residual: ir.Value | None) -> tuple[ir.Value, ir.Value]:
        normed, residual = self.norm(hidden, residual, layer.attention_norm)
        attended = self.attention(index, layer, normed)
        if index == self.shape.layers - 1:  # Nothing after this reaches the cache, so only the wanted rows go on.
            attended, residual = (self.node("Gather", value, self.rows, axis=1)[0] for value in (attended, residual))
        normed, residual = self.norm(self.linear(attended, layer.out), residual, layer.mlp_norm)
        [gate] = self.node("QuickGelu", self.linear(normed, layer.gate), alpha=1.0)  # With alpha 1 this is SiLU.
        [gated] = self.node("Mul", gate, self.linear(normed, layer.up))
        return self.linear(gated, layer.down), residual
