"""Turns a Llama checkpoint into a fused, quantized ONNX graph, without torch."""
