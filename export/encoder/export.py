"""Trains the ranker or the encoder, exports it with optimum, quantizes it, and checks it against torch."""

import random
from functools import partial
from pathlib import Path

import numpy as np
import onnx_ir as ir
import torch
from optimum.exporters.onnx import onnx_export_from_model
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer, PreTrainedModel

from edge_assistant.errors import ModelError
from edge_assistant.export.encoder.examples import Examples
from edge_assistant.export.encoder.train import encoder_loss, ranker_loss, tune, vectors
from edge_assistant.export.public_data import PublicData
from edge_assistant.export.small_model import record_checksums, save_quantized
from edge_assistant.export.training import DEVICE
from edge_assistant.inference.encoder import Encoder
from edge_assistant.inference.ranker import Ranker

ENCODER, REVISION = "intfloat/e5-small-v2", "ffb93f3bd4047442299a41ebb6fa998a38507c52"
RANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"  # It has the same vocabulary.
STEPS, BATCH = 1500, 48
_QUERY = "where are the bees?"
_CHECKS = [
    "I keep two hives on the roof of our block.",
    "hi",
    "Zoë's flight is BA2490 on 3 May 🙂",
    "Why does the boiler lose pressure overnight, and is it safe to keep topping it up? " * 5,
]


class Export:
    """The two models share `work`, since one teaches the other."""

    def __init__(self, data: PublicData, work: Path, steps: int | None = None) -> None:
        torch.manual_seed(0)
        self.work, self.tokenizer = work, AutoTokenizer.from_pretrained(ENCODER, revision=REVISION)
        self.batches = Examples(data, random.Random(0)).batches(steps or STEPS, BATCH)

    def _ranker(self) -> PreTrainedModel:
        model: PreTrainedModel = AutoModelForSequenceClassification.from_pretrained(RANKER)
        tune(model, partial(ranker_loss, model, self.tokenizer), self.batches, self.work / "ranker.pt", kept=0.6)
        return model

    def _save(self, model: PreTrainedModel, task: str, output: Path) -> None:
        onnx_export_from_model(model.cpu(), self.work / task, task=task, opset=18, do_validation=False)
        save_quantized(ir.load(self.work / task / "model.onnx"), output / f"{output.name}.onnx")
        self.tokenizer.backend_tokenizer.save(str(output / "tokenizer.json"), pretty=False)

    def ranker(self, output: Path) -> float:
        """Returns the largest difference between a quantized score and torch's."""
        model = self._ranker()
        inputs = self.tokenizer([(_QUERY, text) for text in _CHECKS], padding=True, return_tensors="pt")
        expected = model(**inputs).logits[:, 0].detach().numpy()
        self._save(model, "text-classification", output)
        difference = float(np.abs(Ranker(output).scores(_QUERY, _CHECKS) - expected).max())
        if difference > 0.3:
            raise ModelError(f"The quantized ranker strays from torch by {difference:.2f}.")
        record_checksums(output)
        return difference

    def encoder(self, output: Path) -> float:
        """Returns the lowest cosine between a quantized vector and torch's."""
        teacher, model = self._ranker().to(DEVICE), AutoModel.from_pretrained(ENCODER, revision=REVISION)
        loss = partial(encoder_loss, model, teacher, self.tokenizer)
        tune(model, loss, self.batches, self.work / "encoder.pt")
        expected = vectors(model.to(DEVICE), self.tokenizer, "passage", _CHECKS).detach().cpu().numpy()
        self._save(model, "feature-extraction", output)
        cosine = float(np.sum(Encoder(output).passages(_CHECKS) * expected, -1).min())
        if cosine < 0.999:
            raise ModelError(f"The quantized encoder strays from torch: cosine {cosine:.4f}.")
        record_checksums(output)
        return cosine
