"""Measures which channels and matrices of a base model matter on chat text. `layer.py` applies the result."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from rich.progress import track
from torch import Tensor, nn
from transformers import AutoModelForCausalLM, AutoTokenizer

from edge_assistant.export.generator.checkpoint import Checkpoint
from edge_assistant.export.generator.layer import MATRICES
from edge_assistant.export.public_data import PublicData

_MATRIX_OF = {"q": "qkv", "k": "qkv", "v": "qkv", "o": "out", "gate": "gate", "up": "up", "down": "down"}
# Without one, a template may put in its own instructions and the day's date, and no two runs would agree.
SYSTEM = {"role": "system", "content": "You are a helpful assistant."}


def _exchanges(data: PublicData, count: int) -> list[dict[str, str]]:
    return [row for row in data.dolly() if 150 < len(row["response"]) < 600][:count]


def calibrate(checkpoint: Checkpoint, data: PublicData, *, chats: int = 24) -> dict[str, np.ndarray]:
    """Each matrix's input-channel importance, and the `damage` and `sizes` from which its bits are chosen."""
    meter = _Meter(checkpoint.folder)
    for row in track(_exchanges(data, chats), "Calibrating"):
        meter.read(row["instruction"], row["response"])
    arrays = {name: (total / total.median()).numpy() for name, total in meter.channels.items() if "gate" not in name}
    names = [[f"{layer}.{matrix}" for matrix in MATRICES] for layer in range(checkpoint.shape.layers)]
    return arrays | {
        "damage": np.array([[meter.damage[name] for name in layer] for layer in names]),
        "sizes": np.array([[meter.sizes[name] for name in layer] for layer in names]),
    }


def choose_bits(damage: np.ndarray, sizes: np.ndarray, share: float) -> np.ndarray:
    """[layers, matrices]: 8 for the `share` of the weights that rounding damages most, else 4."""
    bits, spare = np.full(sizes.shape, 4, np.float32), share * sizes.sum()
    for place in sorted(np.ndindex(sizes.shape), key=lambda place: -damage[place] / sizes[place]):
        if sizes[place] <= spare:
            spare -= sizes[place]
            bits[place] = 8
    return bits


class _Meter:
    """Sums each input channel's square over tokens, weighted by how much the loss depends on that token's output."""

    def __init__(self, folder: Path) -> None:
        torch.manual_seed(0)
        self.tokenizer = AutoTokenizer.from_pretrained(folder)
        self.model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.bfloat16).requires_grad_(False)
        self.model.enable_input_require_grads()
        self.channels: dict[str, Tensor] = {}
        self.damage: dict[str, float] = defaultdict(float)
        self.sizes: dict[str, int] = defaultdict(int)
        for path, module in self.model.model.layers.named_modules():
            if isinstance(module, nn.Linear):
                name = f"{path.split('.')[0]}.{_MATRIX_OF[path.split('.')[-1].removesuffix('_proj')]}"
                self.sizes[name] += module.weight.numel()
                module.register_forward_hook(partial(self._watch, name, module.weight.float().square().mean(1)))

    def _watch(self, name: str, row_power: Tensor, _: nn.Module, inputs: Sequence[Tensor], output: Tensor) -> None:
        def add(gradient: Tensor) -> None:
            # Rounding noise is in proportion to a row's weights.
            channels = (gradient[0].float().square() @ row_power) @ inputs[0][0].detach().float().square()
            self.channels[name] = self.channels.get(name, 0) + channels
            self.damage[name] += float(channels.pow(0.6).mean() ** (1 / 0.6) * len(channels))  # Once rebalanced.

        output.register_hook(add)

    def read(self, question: str, reply: str) -> None:
        chat = [SYSTEM, {"role": "user", "content": question}, {"role": "assistant", "content": reply}]
        logits = self.model(self.tokenizer.apply_chat_template(chat, return_tensors="pt")).logits[0].float()
        # Its own samples give the Fisher information.
        sampled = torch.multinomial(logits.detach().softmax(-1), 1)[:, 0]
        nn.functional.cross_entropy(logits, sampled, reduction="sum").backward()
