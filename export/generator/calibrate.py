"""Measures which channels and matrices of a base model matter on chat text. `layer.py` applies the result."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from rich.progress import track
from safetensors.numpy import save_file
from torch import Tensor, nn
from transformers import AutoModelForCausalLM, AutoTokenizer

from edge_assistant.export.generator.checkpoint import Checkpoint
from edge_assistant.export.generator.layer import MATRICES
from edge_assistant.export.public_data import PublicData
from edge_assistant.export.small_model import record_checksums
from edge_assistant.inference.shipped import checksum
from edge_assistant.paths import model_source

_MATRIX_OF = {"q": "qkv", "k": "qkv", "v": "qkv", "o": "out", "gate": "gate", "up": "up", "down": "down"}
_EIGHT_BIT_SHARE = 0.1  # Keeps the 1.7B under 1.25 GB.


def calibrate(model: str, data: PublicData, output: Path, *, chats: int = 24) -> Path:
    checkpoint = Checkpoint(model_source(model))
    [weights] = checkpoint.download()
    pairs = [row for row in data.dolly() if 150 < len(row["response"]) < 600][:chats]
    meter = _Meter(weights.parent)
    for row in track(pairs, "Calibrating"):
        meter.read(row["instruction"], row["response"])
    arrays = {name: (total / total.median()).numpy() for name, total in meter.channels.items() if "gate" not in name}
    path = output / f"{checksum(weights)}.safetensors"
    output.mkdir(parents=True, exist_ok=True)
    save_file(arrays | {"bits": meter.bits(checkpoint.shape.layers)}, path)
    record_checksums(output)
    return path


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
        chat = [{"role": "user", "content": question}, {"role": "assistant", "content": reply}]
        logits = self.model(self.tokenizer.apply_chat_template(chat, return_tensors="pt")).logits[0].float()
        sampled = torch.multinomial(logits.detach().softmax(-1), 1)[
            :, 0
        ]  # Its own samples give the Fisher information.
        nn.functional.cross_entropy(logits, sampled, reduction="sum").backward()

    def bits(self, layers: int) -> np.ndarray:
        """[layers, matrices]: 8 where the damage for each weight is greatest, else 4."""
        bits = np.full((layers, len(MATRICES)), 4, np.float32)
        spare = _EIGHT_BIT_SHARE * sum(self.sizes.values())
        for name in sorted(self.sizes, key=lambda name: -self.damage[name] / self.sizes[name]):
            if self.sizes[name] <= spare:
                spare -= self.sizes[name]
                layer, matrix = name.split(".")
                bits[int(layer), MATRICES.index(matrix)] = 8
        return bits
