"""Trains the router's heads and backbone together, exports it, and checks the result against torch."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from tokenizers import Encoding, Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from edge_assistant.errors import ModelError
from edge_assistant.export.backbone import HIDDEN, Backbone, load_tokenizer
from edge_assistant.export.heads import binary_loss, by_length, head, padded, pooled, tag_loss
from edge_assistant.export.marked import UNKNOWN, plain, spans, tags
from edge_assistant.export.public_data import PublicData
from edge_assistant.export.router.augment import Augmenter
from edge_assistant.export.router.corpus import Example
from edge_assistant.export.small_model import export_module, record_checksums, save_quantized
from edge_assistant.export.training import DEVICE, fit
from edge_assistant.export.warm_start import is_exported, load_exported
from edge_assistant.inference.router import ASKS, FLAGS, KINDS, TAGS, TOPICS, TRAITS, Router, encode

STEPS = 3100
_BATCH_TOKENS, _LONGEST = 600, 132
_RATE, _HEAD_RATE = 1.8e-4, 2e-3
_LAYERS = 9  # The last three are so bound to their earlier task that they tell kinds of message apart worse.
_FROZEN = 2  # Layers that stay as they are when training starts from one of our models.
_HEADS = {"asks": ASKS, "flags": FLAGS, "kind": KINDS, "topic": TOPICS, "traits": TRAITS}
Batch = Sequence[tuple[Example, Encoding]]


class Network(nn.Module):
    def __init__(self, base: Path | None = None) -> None:
        super().__init__()
        self.backbone = Backbone(layers=_LAYERS, base=base)
        self.labels = head(2 * HIDDEN, sum(map(len, _HEADS.values())))
        self.tags = head(HIDDEN, 3 * len(TAGS))
        if is_exported(base):
            load_exported(self, base)
            self.backbone.freeze(_FROZEN)

    def logits(self, tokens: Tensor) -> tuple[Tensor, ...]:
        states = self.backbone(tokens)
        labels = self.labels(pooled(states, tokens)).float().split([len(names) for names in _HEADS.values()], -1)
        return (*labels, *self.tags(states).split(3, -1))

    def forward(self, tokens: Tensor) -> tuple[Tensor, ...]:
        asks, flags, kind, topic, traits, *tagged = self.logits(tokens)
        choices = (asks.softmax(-1), flags.sigmoid(), kind.softmax(-1), topic.softmax(-1), traits.sigmoid())
        return (*choices, *(logits.softmax(-1) for logits in tagged))


def _choice_loss(logits: Tensor, names: Sequence[str], chosen: Sequence[str]) -> Tensor:
    labels = torch.tensor([names.index(name) if name else UNKNOWN for name in chosen], device=DEVICE)
    return functional.cross_entropy(logits, labels, reduction="sum", label_smoothing=0.02)


def _tags(name: str, example: Example, encoding: Encoding) -> list[int]:
    return tags(encoding, spans(example.text) if example.marked == name else [] if name in example.empty else None)


def _loss(network: Network, batch: Batch) -> Tensor:
    asks, flags, kind, topic, traits, *tagged = network.logits(padded([encoding.ids for _, encoding in batch]))
    examples = [example for example, _ in batch]
    total = _choice_loss(asks, ASKS, [one.ask for one in examples])
    total += _choice_loss(kind, KINDS, [one.kind for one in examples])
    total += 0.5 * _choice_loss(topic, TOPICS, [one.topic for one in examples])
    total += binary_loss(flags, [[int(one.flags.get(name, UNKNOWN)) for name in FLAGS] for one in examples], 0.002)
    total += binary_loss(traits, [[int(one.traits.get(name, UNKNOWN)) for name in TRAITS] for one in examples], 0.002)
    for name, logits in zip(TAGS, tagged, strict=True):
        total += 0.4 * tag_loss(logits, [_tags(name, *example) for example in batch])
    return total / len(batch)


def train(network: Network, tokenizer: Tokenizer, data: PublicData, checkpoint: Path, steps: int) -> None:
    rng = random.Random(steps)  # A second round of another length then sees other draws.
    augmenter = Augmenter(data, rng)
    batches: list[Batch] = []
    while len(batches) < steps:
        examples = [(one, encode(tokenizer, plain(one.text), one.previous)) for one in augmenter.epoch()]
        batches += by_length([example for example in examples if len(example[1]) <= _LONGEST], _BATCH_TOKENS, rng)
    heads = [*network.labels.parameters(), *network.tags.parameters()]
    rates = [(list(network.backbone.parameters()), _RATE), (heads, _HEAD_RATE)]
    fit(network, rates, batches[:steps], lambda batch: _loss(network, batch), checkpoint)


def export_router(data: PublicData, output: Path, work: Path, *, steps: int | None, base: Path | None) -> float:
    """Returns the largest difference between ONNX's and torch's probabilities on one message."""
    torch.manual_seed(0)
    network, tokenizer = Network(base), load_tokenizer(base)
    train(network, tokenizer, data, work / "router.pt", steps or STEPS)
    check = "How much have I spent on the allotment?"
    tokens = torch.tensor([encode(tokenizer, check, None).ids] * 2)
    graph = export_module(network, {"tokens": (tokens, [0, 1])}, [*_HEADS, *TAGS])
    save_quantized(graph, output / "router.onnx", by_rows=True)
    tokenizer.save(str(output / "tokenizer.json"), pretty=False)
    actual = list(Router(output).route(check).asks.values())
    difference = float(np.abs(network(tokens)[0][0].detach().numpy() - actual).max())
    if difference > 0.05:
        raise ModelError(f"The exported router strays from torch by {difference:.3f}.")
    record_checksums(output)
    return difference
