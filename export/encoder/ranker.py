"""Exports ms-marco-MiniLM-L6 with optimum, quantizes it, and checks its scores against the original's."""

import shutil
from pathlib import Path

import numpy as np
import onnx_ir as ir
import torch
from optimum.exporters.onnx import main_export
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from edge_assistant.errors import ModelError
from edge_assistant.export.small_model import record_checksums, save_quantized
from edge_assistant.inference.ranker import Ranker

BASE = "cross-encoder/ms-marco-MiniLM-L6-v2"
_QUERY, _PASSAGES = "where are the bees?", ["I keep two hives on the roof.", "hi", "The bees are in the orchard now."]


def export_ranker(output: Path, work: Path) -> float:
    """Returns the largest difference between a quantized score and the original's."""
    main_export(BASE, work, task="text-classification", library_name="transformers", opset=18)
    save_quantized(ir.load(work / "model.onnx"), output / "ranker.onnx")
    shutil.copyfile(work / "tokenizer.json", output / "tokenizer.json")
    inputs = AutoTokenizer.from_pretrained(BASE)(
        [(_QUERY, text) for text in _PASSAGES], padding=True, return_tensors="pt"
    )
    with torch.no_grad():
        expected = AutoModelForSequenceClassification.from_pretrained(BASE)(**inputs).logits[:, 0].numpy()
    difference = float(np.abs(Ranker(output).scores(_QUERY, _PASSAGES) - expected).max())
    if difference > 0.3:
        raise ModelError(f"The quantized ranker strays from the original by {difference:.2f}.")
    record_checksums(output)
    return difference
