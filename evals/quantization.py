"""Mean KL per token from the full-precision model, on chat text that calibration did not read."""

from pathlib import Path

import numpy as np
import torch
import typer
from safetensors.numpy import load_file
from transformers import AutoModelForCausalLM, AutoTokenizer

from edge_assistant.export.generator.calibrate import SYSTEM
from edge_assistant.export.generator.checkpoint import Checkpoint
from edge_assistant.export.generator.layer import adapted
from edge_assistant.export.public_data import PublicData
from edge_assistant.inference.build_record import BuildRecord, calibration_for
from edge_assistant.inference.generator import Generator
from edge_assistant.paths import generator_folder, model_source


def reference(model: str, data: Path) -> list[tuple[list[int], torch.Tensor]]:
    """Three chats of three turns: the tokens of each, and the float32 model's log probabilities."""
    checkpoint = Checkpoint(model_source(model))
    folder = checkpoint.download()[0].parent
    tokenizer = AutoTokenizer.from_pretrained(folder)
    original = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    shipped = calibration_for(BuildRecord.check(model, contents=False).weights)
    tensors = load_file(shipped) if shipped else {}
    for name in (key.removesuffix(".up") for key in tensors if key.endswith("_proj.up")):
        original.get_submodule(name).weight.data = torch.from_numpy(adapted(checkpoint, name, tensors))
    rows = [row for row in PublicData(data).dolly() if 150 < len(row["response"]) < 600][-9:]
    turns = [
        {"role": role, "content": row[field]}
        for row in rows
        for role, field in (("user", "instruction"), ("assistant", "response"))
    ]
    chats = [tokenizer.apply_chat_template([SYSTEM, *turns[start : start + 6]]) for start in (0, 6, 12)]
    with torch.no_grad():
        return [(tokens, original(torch.tensor([tokens])).logits[0].log_softmax(-1)) for tokens in chats]


def divergences(expected: torch.Tensor, logits: np.ndarray | None) -> torch.Tensor:
    return (expected.exp() * (expected - torch.tensor(logits).log_softmax(-1))).sum(-1)


def main(data: Path, model: str = "quality") -> None:
    chats, generator = reference(model, data), Generator(model)
    kl = torch.cat([divergences(expected, generator.logits(tokens, rows=len(tokens))) for tokens, expected in chats])
    size = (generator_folder(model) / "generator.data").stat().st_size
    print(f"KL {kl.mean():.4f} over {len(kl)} tokens, {size / 1e9:.3f} GB")


if __name__ == "__main__":
    typer.run(main)
