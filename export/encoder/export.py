"""Exports e5-small-v2 with optimum, quantizes it, checks it against the original, and trains its question side."""

import shutil
from pathlib import Path

import numpy as np
import onnx_ir as ir
import torch
from optimum.exporters.onnx import main_export
from transformers import AutoModel, AutoTokenizer

from edge_assistant.errors import ModelError
from edge_assistant.export.encoder.questions import train_turn
from edge_assistant.export.small_model import record_checksums, save_quantized
from edge_assistant.inference.encoder import Encoder

BASE, REVISION = "intfloat/e5-small-v2", "ffb93f3bd4047442299a41ebb6fa998a38507c52"
_CHECKS = [
    "I keep two hives on the roof of our block.",
    "hi",
    "Zoë's flight is BA2490 on 3 May 🙂",
    "Why does the boiler lose pressure overnight, and is it safe to keep topping it up? " * 8,
]


def export_encoder(output: Path, work: Path) -> float:
    """Returns the lowest cosine between a quantized vector and the original's."""
    main_export(BASE, work, task="feature-extraction", revision=REVISION, library_name="transformers", opset=18)
    save_quantized(ir.load(work / "model.onnx"), output / "encoder.onnx")
    shutil.copyfile(work / "tokenizer.json", output / "tokenizer.json")

    model = AutoModel.from_pretrained(BASE, revision=REVISION)
    tokenizer = AutoTokenizer.from_pretrained(BASE, revision=REVISION)
    with torch.no_grad():
        states = [model(**tokenizer(f"passage: {text}", return_tensors="pt"))[0][0].mean(0) for text in _CHECKS]
    expected = torch.nn.functional.normalize(torch.stack(states)).numpy()
    cosine = float(np.sum(Encoder(output).passages(_CHECKS) * expected, -1).min())
    if cosine < 0.999:
        raise ModelError(f"The quantized encoder strays from the original: cosine {cosine:.4f}.")
    np.save(output / "questions.npy", train_turn(Encoder(output)))
    record_checksums(output)
    return cosine
