"""Block quantization of one weight matrix, in the layout that MatMulNBits and GatherBlockQuantized read."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
_CHUNK = 1 << 16  # Weights at a time: the search's temporaries then stay in the CPU's cache.
_SHRINKS = (1.0, 0.95, 0.9, 0.84, 0.76)


class Blocks(NamedTuple):
    codes: NDArray[np.uint8]  # [rows, blocks, bytes]
    scales: Floats  # [rows, blocks]
    zero_points: NDArray[np.uint8] | None  # [rows, bytes]; None puts zero in the middle of the range


def quantize(weight: Floats, *, bits: int, block: int, importance: Floats | None = None) -> Blocks:
    """Quantize [rows, columns]. With each column's `importance`, fit scales and zero points to the weighted error."""
    rows, columns = weight.shape
    blocks = weight.reshape(rows, columns // block, block)
    codes, scales = np.empty(blocks.shape, np.uint8), np.empty(blocks.shape[:2], np.float32)
    zeros = np.empty(blocks.shape[:2], np.uint8)
    step = max(1, _CHUNK // columns)
    for start in range(0, rows, step):
        part = slice(start, start + step)
        if importance is None:
            scale, zero = _symmetric(blocks[part], bits)
        else:
            scale, zero = _fitted(blocks[part], bits, importance.reshape(-1, block))
        codes[part] = _levels(blocks[part], scale, zero, bits) + zero
        scales[part], zeros[part] = scale[..., 0], zero[..., 0]
    return Blocks(_pack(codes, bits), scales, None if importance is None else _pack(zeros, bits))


def _levels(blocks: Floats, scale: Floats, zero: Floats, bits: int) -> Floats:
    levels: Floats = np.minimum(np.maximum(np.rint(blocks / scale), -zero), 2**bits - 1 - zero)
    return levels


def _symmetric(blocks: Floats, bits: int) -> tuple[Floats, Floats]:
    """The largest weight takes the lowest code, whatever its sign, so no code is wasted."""
    peak = np.take_along_axis(blocks, np.abs(blocks).argmax(-1, keepdims=True), -1)
    middle = np.full_like(peak, 2 ** (bits - 1))
    return np.where(peak == 0, 1, -peak / middle), middle


def _fitted(blocks: Floats, bits: int, importance: Floats) -> tuple[Floats, Floats]:
    low = np.minimum(blocks.min(-1, keepdims=True), -1e-12)
    span = np.maximum(blocks.max(-1, keepdims=True), 1e-12) - low
    zero = np.rint(-low / span * (2**bits - 1))
    best, best_gain = span, np.full_like(span, -1)
    for shrink in _SHRINKS:
        levels = _levels(blocks, span * (shrink / (2**bits - 1)), zero, bits)
        weighted = levels * importance
        overlap = np.einsum("rbk,rbk->rb", weighted, blocks)[..., None]
        scale = overlap / (np.einsum("rbk,rbk->rb", weighted, levels)[..., None] + 1e-30)  # Least squares.
        gain = scale * overlap  # By how much the squared error falls.
        best, best_gain = np.where(gain > best_gain, scale, best), np.maximum(gain, best_gain)
    return np.maximum(best, 1e-20), zero


def _pack(codes: NDArray[np.uint8], bits: int) -> NDArray[np.uint8]:
    if bits == 8:
        return codes
    if codes.shape[-1] % 2:
        codes = np.concatenate([codes, np.zeros_like(codes[..., :1])], -1)
    return np.asarray(codes[..., ::2] | codes[..., 1::2] << 4, np.uint8)
