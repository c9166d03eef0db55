"""Writes a trained student as two quantized graphs, the encoder and one decoder step, and checks them against torch."""

import json
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from edge_assistant.errors import ModelError
from edge_assistant.export.small_model import export_module, record_checksums, save_quantized
from edge_assistant.export.summarizer.model import Source, State, Student
from edge_assistant.export.summarizer.train import Trained
from edge_assistant.inference.exchange import START, encode_exchange, readings
from edge_assistant.inference.runtime import open_session


class _Encoder(nn.Module):
    def __init__(self, student: Student) -> None:
        super().__init__()
        self.student = student

    def forward(self, pieces: Tensor, words: Tensor) -> tuple[Tensor, ...]:
        source, state, lower, bare = self.student.encode(pieces, words)
        return (*source, state.hidden, state.attention, lower, bare)


class _Decoder(_Encoder):
    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        step = self.student.step(Source(*inputs[:4]), State(*inputs[4:7]), *inputs[7:])
        return (step.generate, step.copy, *step.state)


def export_summarizer(trained: Trained, output: Path) -> float:
    """Returns the largest difference between ONNX's and torch's probabilities for a first word."""
    encoder, decoder = _Encoder(trained.student).eval(), _Decoder(trained.student).eval()

    def run(previous: str | None, message: str) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        arrays = encode_exchange(next(readings(previous, message, ["Hello."])), trained.tokenizer, trained.vocabulary)
        given = {name: torch.from_numpy(array[None]) for name, array in arrays.items()}
        encoded = encoder(**given)[:6]
        step = (*encoded, encoded[5].clone(), torch.tensor([START]), encoded[5].clone())
        return given, dict(zip((*Source._fields, *State._fields, "word", "matches"), step, strict=True))

    with torch.no_grad():
        given, step = run("Where do you work?", "At a boatyard in Tromsø, four days a week.")
        outputs = [*Source._fields, "hidden", "attention", "lower", "bare"]
        graph = export_module(encoder, {name: (x, [1]) for name, x in given.items()}, outputs)
        save_quantized(graph, output / "encoder.onnx", by_rows=True)
        fixed = ("allowed", "hidden", "word")
        inputs = {name: (x, [] if name in fixed else [1]) for name, x in step.items()}
        outputs = ["generate", "copy", *(f"next_{name}" for name in State._fields)]
        save_quantized(export_module(decoder, inputs, outputs), output / "decoder.onnx")
        given, step = run(None, "My neighbour Ottoline keeps bees.")
        expected = torch.cat(decoder(*step.values())[:2], -1).numpy()

    encoded = open_session(output / "encoder.onnx").run(None, {name: x.numpy() for name, x in given.items()})
    arrays = {name: x.numpy() for name, x in step.items()} | dict(zip(list(step)[:6], encoded, strict=False))
    actual = np.concatenate(open_session(output / "decoder.onnx").run(None, arrays)[:2], -1)
    difference = float(np.abs(actual - expected).max())
    if difference > 0.05:
        raise ModelError(f"The exported summarizer strays from torch by {difference:.3f}.")
    trained.tokenizer.save(str(output / "tokenizer.json"), pretty=False)
    vocabulary = {"words": trained.vocabulary.words, "idf": trained.vocabulary.idf}
    (output / "vocabulary.json").write_text(json.dumps(vocabulary, ensure_ascii=False), "utf-8")
    record_checksums(output)
    return difference
