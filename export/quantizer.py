"""Rewrites a small model's graph with 8-bit weights, in one of two ways.

In blocks, weights and activations have a scale for every 128 values. By rows, they have one for each output and for
each token. That rounds more coarsely, but the product is then a plain integer one, and a batch runs 1.6 times as fast.
Either way, a text's result does not depend on the others in its batch, as it would with the runtime's own quantizer.
"""

from typing import Any

import numpy as np
import onnx_ir as ir

from edge_assistant.export.blocks import Floats, quantize

_BLOCK = 128
_SMALLEST = 16_384  # Weights in a matrix that is worth quantizing.
_LEVELS, _MIDDLE = 127, 128
_FUSED = {"GatherBlockQuantized", "MatMulIntegerToFloat", "MatMulNBits"}


class Quantizer:
    def __init__(self, graph: ir.Graph, by_rows: bool) -> None:
        self._graph, self._by_rows = graph, by_rows
        self._new: list[ir.Node] = []  # What takes the place of the node in hand.
        self._rounded: dict[ir.Value, tuple[ir.Value, ir.Value]] = {}  # Queries, keys and values share their input.

    def run(self) -> None:
        self._graph.opset_imports["com.microsoft"] = 1
        for node in list(self._graph):
            self._new = []
            if result := self._quantized(node):
                ir.convenience.replace_nodes_and_values(self._graph, node, [node], self._new, node.outputs, [result])

    def _quantized(self, node: ir.Node) -> ir.Value | None:
        if node.op_type not in ("Gather", "Gemm", "MatMul"):
            return None
        stored, given = node.inputs[:2] if node.op_type == "Gather" else node.inputs[1::-1]
        tensor = None if stored is None else _stored_array(stored)
        if given is None or tensor is None or tensor.ndim != 2 or tensor.size < _SMALLEST:
            return None
        is_transposed = node.op_type == "Gather" or node.attributes.get_int("transB") == 1
        weight = np.ascontiguousarray(tensor if is_transposed else tensor.T)
        if weight.shape[1] % _BLOCK:
            return None
        if node.op_type == "Gather":
            return self._embedding(given, weight)
        if node.op_type == "MatMul" and self._by_rows:
            return self._product_by_rows(given, weight)
        return self._product_in_blocks(given, weight, *node.inputs[2:])

    def _embedding(self, tokens: ir.Value, table: Floats) -> ir.Value:
        codes, scales, _ = quantize(table, bits=8, block=_BLOCK)
        inputs = self._constant(codes.reshape(len(table), -1)), tokens, self._constant(scales)
        return self._node("GatherBlockQuantized", *inputs, bits=8, block_size=_BLOCK)

    def _product_in_blocks(self, given: ir.Value, weight: Floats, bias: ir.Value | None = None) -> ir.Value:
        codes, scales, _ = quantize(weight, bits=8, block=_BLOCK)
        layout = {"N": weight.shape[0], "K": weight.shape[1], "bits": 8, "block_size": _BLOCK, "accuracy_level": 4}
        inputs = given, self._constant(codes), self._constant(scales), None, None, bias
        return self._node("MatMulNBits", *inputs, **layout)

    def _product_by_rows(self, given: ir.Value, weight: Floats) -> ir.Value:
        step, middle = self._constant(np.array(1 / _LEVELS, np.float32)), self._constant(np.array(_MIDDLE, np.uint8))
        if given not in self._rounded:
            peaks = self._node("ReduceMax", self._node("Abs", given), self._constant(np.array([-1], np.int64)))
            scaled = self._node("Mul", given, self._node("Reciprocal", peaks))
            self._rounded[given] = self._node("QuantizeLinear", scaled, step, middle), peaks
        rounded, peaks = self._rounded[given]
        scales = _row_scales(weight)
        codes = self._constant(np.ascontiguousarray(np.rint(weight.T / scales), np.int8))
        product = self._node("MatMulIntegerToFloat", rounded, codes, step, self._constant(scales), middle)
        return self._node("Mul", product, peaks)

    def _constant(self, array: np.ndarray) -> ir.Value:
        name = f"quantized_{len(self._graph.initializers)}"
        value = ir.Value(name=name, const_value=ir.tensor(array, name=name))
        self._graph.register_initializer(value)
        return value

    def _node(self, op: str, *inputs: ir.Value | None, **attributes: Any) -> ir.Value:
        self._new.append(ir.node(op, inputs, attributes, domain="com.microsoft" * (op in _FUSED)))
        return self._new[-1].outputs[0]


def _row_scales(weight: Floats) -> Floats:
    """x86 without VNNI adds neighbouring products in 16 bits, so two neighbours together must fit in 8."""
    largest = np.maximum(np.abs(weight).max(1), np.abs(weight[:, ::2] + weight[:, 1::2]).max(1))
    scales: Floats = np.maximum(largest, 1e-12) / _LEVELS
    return scales


def _stored_array(value: ir.Value) -> np.ndarray | None:
    """The array behind a weight, seen through the transpose that the exporter leaves on large matrices."""
    producer = value.producer()
    if producer and producer.op_type == "Transpose" and producer.inputs[0]:
        inner = _stored_array(producer.inputs[0])
        return None if inner is None else inner.T
    return None if value.const_value is None else value.const_value.numpy()
