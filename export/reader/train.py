"""Trains the reader's heads and backbone together, exports it, and checks the result against torch."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from tokenizers import Encoding, Tokenizer
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForSequenceClassification

from edge_assistant.errors import ModelError
from edge_assistant.export.backbone import BASE, HIDDEN, REVISION, Backbone, load_tokenizer
from edge_assistant.export.reader.pairs import UNKNOWN, Pair, Pairs
from edge_assistant.export.small_model import export_module, record_checksums, save_quantized
from edge_assistant.export.training import DEVICE, fit
from edge_assistant.inference.reader import MAX_TOKENS, Reader

STEPS = 2600
_BATCH, _RATE = 64, 1e-4
Batch = Sequence[tuple[Pair, Encoding]]


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.backbone = Backbone()
        # Contradiction, entailment and neutral are a head start on replaces, repeats and beside.
        nli = AutoModelForSequenceClassification.from_pretrained(BASE, revision=REVISION)
        self.relation = nn.Sequential(nli.pooler.dense, nn.GELU(), nli.classifier)
        self.verdict = nn.Sequential(nn.Linear(2 * HIDDEN, HIDDEN), nn.GELU(), nn.Linear(HIDDEN, 3))
        self.spans = nn.Linear(HIDDEN, 2)

    def logits(self, tokens: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        states, real = self.backbone(tokens), (tokens != 0).float()[..., None]
        pooled = torch.cat([states[:, 0], (states * real).sum(1) / real.sum(1)], -1)
        return self.verdict(pooled), self.relation(states[:, 0]), self.spans(states) + (real - 1) * 1e4

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        verdict, relation, spans = self.logits(tokens)
        return verdict.sigmoid(), relation.softmax(-1), spans


def _span(pair: Pair, encoding: Encoding) -> list[int]:
    start = pair.second.find(pair.answer) if pair.answer else -1
    if not pair.answer or start < 0:
        return [UNKNOWN, UNKNOWN]
    return [encoding.char_to_token(place, 1) or UNKNOWN for place in (start, start + len(pair.answer) - 1)]


def _loss(network: Network, batch: Batch) -> Tensor:
    tokens = pad_sequence([torch.tensor(encoding.ids) for _, encoding in batch], batch_first=True)
    verdict, relation, spans = network.logits(tokens.to(DEVICE))
    verdicts = torch.tensor([pair.verdict for pair, _ in batch], device=DEVICE)
    known = verdicts != UNKNOWN
    smoothed = 0.01 + 0.98 * verdicts[known]
    total = functional.binary_cross_entropy_with_logits(verdict[known], smoothed, reduction="sum")
    relations = torch.tensor([pair.relation for pair, _ in batch], device=DEVICE)
    total += 1.5 * functional.cross_entropy(relation, relations, reduction="sum", label_smoothing=0.03)
    answers = torch.tensor([_span(*example) for example in batch], device=DEVICE)
    return (total + 0.3 * functional.cross_entropy(spans, answers, reduction="sum")) / len(batch)


def train(network: Network, tokenizer: Tokenizer, checkpoint: Path, steps: int) -> None:
    rng = random.Random(0)
    pairs = Pairs(rng)
    tokenizer.enable_truncation(MAX_TOKENS)
    batches: list[Batch] = []
    while len(batches) < steps:
        examples = [(pair, tokenizer.encode(pair.first, pair.second)) for pair in pairs.epoch()]
        examples.sort(key=lambda example: len(example[1]) + rng.random())
        epoch = [examples[start : start + _BATCH] for start in range(0, len(examples), _BATCH)]
        batches += rng.sample(epoch, len(epoch))
    pretrained = [*network.backbone.parameters(), *network.relation.parameters()]
    rates = [(pretrained, _RATE), ([*network.verdict.parameters(), *network.spans.parameters()], 1e-3)]
    fit(network, rates, batches[:steps], lambda batch: _loss(network, batch), checkpoint)


def export_reader(output: Path, work: Path, *, steps: int = STEPS) -> float:
    """Returns the largest difference between ONNX's and torch's probabilities on one pair."""
    torch.manual_seed(0)
    network, tokenizer = Network(), load_tokenizer()
    train(network, tokenizer, work / "reader.pt", steps)
    check = ("I have moved to Tartu.", "I live in Riga.")
    tokens = torch.tensor([tokenizer.encode(*check).ids] * 2)
    graph = export_module(network, {"tokens": (tokens, [0, 1])}, ["verdict", "relation", "spans"])
    save_quantized(graph, output / "reader.onnx")
    tokenizer.save(str(output / "tokenizer.json"), pretty=False)
    difference = float(np.abs(network(tokens)[1][0].detach().numpy() - Reader(output).relate([check])[0]).max())
    if difference > 0.05:
        raise ModelError(f"The exported reader strays from torch by {difference:.3f}.")
    record_checksums(output)
    return difference
