"""Trains the reader's heads and backbone together, exports it, and checks the result against torch."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from tokenizers import Encoding, Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from edge_assistant.errors import ModelError
from edge_assistant.export.backbone import HIDDEN, Backbone, load_checkpoint, load_tokenizer
from edge_assistant.export.heads import binary_loss, by_length, head, padded, pooled, tag_loss
from edge_assistant.export.marked import UNKNOWN, tags
from edge_assistant.export.public_data import PublicData
from edge_assistant.export.reader.judgements import Judgements
from edge_assistant.export.reader.lives import Lives
from edge_assistant.export.reader.pairs import Pair, Pairs
from edge_assistant.export.small_model import export_module, record_checksums, save_quantized
from edge_assistant.export.training import DEVICE, fit
from edge_assistant.export.warm_start import is_exported, load_exported
from edge_assistant.inference.reader import JUDGEMENTS, MAX_TOKENS, TAGS, Reader, encode

STEPS = 12_000
_BATCH_TOKENS, _RATE, _HEAD_RATE = 800, 1e-4, 1e-3
# When training goes on from an exported reader: the layers that stay as they are, and the share of the pairs about
# answers and revisions that is replayed in each epoch.
_FROZEN, _REPLAYED = 4, 0.17
_MIDDLE = 8
# Rounding can move a pair on which the model is undecided by 0.2, whereas a faulty export moves them all.
_CHECKS = [
    ("I have moved to Tartu.", "I live in Riga."),
    ("I do not eat meat.", "I eat meat."),
    ("My dog is Rex.", "I have a dog called Rex."),
    ("I like tea.", "My sister is a vet."),
    ("I own a cat.", "I have a pet."),
]
Batch = Sequence[tuple[Pair, Encoding]]


class Network(nn.Module):
    def __init__(self, base: Path | None = None) -> None:
        super().__init__()
        self.backbone = Backbone(base=base)
        self.relation, self.verdict = head(HIDDEN, 3), head(2 * HIDDEN, 3)
        self.spans = nn.Linear(HIDDEN, 2)
        self.judgements, self.tags = head(4 * HIDDEN, len(JUDGEMENTS)), head(2 * HIDDEN, 3 * len(TAGS))
        if is_exported(base):
            load_exported(self, base)
            self.backbone.freeze(_FROZEN)
        else:  # Contradiction, entailment and neutral are a head start on replaces, repeats and beside.
            nli = load_checkpoint(base)
            self.relation = nn.Sequential(nli.pooler.dense, nn.GELU(), nli.classifier)

    def logits(self, tokens: Tensor) -> tuple[Tensor, ...]:
        layers = self.backbone.by_layer(tokens)
        # The last layer keeps little but what the verdict and the relation need, so the other heads read lower too.
        last, both = layers[-1], torch.cat([layers[-1], layers[_MIDDLE]], -1)
        spans = self.spans(last) - (tokens == 0).float()[..., None] * 1e4
        judgements, tagged = self.judgements(pooled(both, tokens)), self.tags(both).split(3, -1)
        return (self.verdict(pooled(last, tokens)), self.relation(last[:, 0]), spans, judgements, *tagged)

    def forward(self, tokens: Tensor) -> tuple[Tensor, ...]:
        verdict, relation, spans, judgements, *tagged = self.logits(tokens)
        choices = (verdict.sigmoid(), relation.softmax(-1), spans, judgements.sigmoid())
        return (*choices, *(logits.softmax(-1) for logits in tagged))


def _span(pair: Pair, encoding: Encoding) -> list[int]:
    start = pair.second.find(pair.answer) if pair.answer else -1
    if not pair.answer or start < 0:
        return [UNKNOWN, UNKNOWN]
    return [encoding.char_to_token(place, 1) or UNKNOWN for place in (start, start + len(pair.answer) - 1)]


def _loss(network: Network, batch: Batch) -> Tensor:
    verdict, relation, spans, judgements, *tagged = network.logits(padded([encoding.ids for _, encoding in batch]))
    pairs = [pair for pair, _ in batch]
    total = binary_loss(verdict, [pair.verdict for pair in pairs])
    total += 1.5 * binary_loss(judgements, [[pair.judged.get(name, UNKNOWN) for name in JUDGEMENTS] for pair in pairs])
    relations = torch.tensor([pair.relation for pair in pairs], device=DEVICE)
    total += 1.5 * functional.cross_entropy(relation, relations, reduction="sum", label_smoothing=0.03)
    for name, logits in zip(TAGS, tagged, strict=True):
        total += 0.25 * tag_loss(logits, [tags(encoding, pair.tagged.get(name)) for pair, encoding in batch])
    answers = torch.tensor([_span(*example) for example in batch], device=DEVICE)
    return (total + 0.3 * functional.cross_entropy(spans, answers, reduction="sum")) / len(batch)


def _encoded(tokenizer: Tokenizer, pair: Pair) -> Encoding:
    if pair.judged:
        return encode(tokenizer, next(iter(pair.judged)), pair.first, pair.second)
    return tokenizer.encode(pair.first, pair.second)


def _weight(pair: Pair) -> float:
    """Revisions are the first thing that the new judgements wear away."""
    if pair.verdict[2] == 1:  # A question about the user's life, where near misses are hard to learn.
        return 4
    return 1 if pair.relation == UNKNOWN else 6


def _batches(tokenizer: Tokenizer, data: PublicData, steps: int, replayed: float) -> list[Batch]:
    rng = random.Random(steps)  # A second round of another length then sees other draws.
    pairs, judgements, lives = Pairs(rng), Judgements(data, rng), Lives(rng)
    batches: list[Batch] = []
    while len(batches) < steps:
        drawn = [pair for pair in pairs.epoch() if rng.random() < replayed * _weight(pair)]
        drawn += [*judgements.epoch(), *lives.epoch()]
        batches += by_length([(pair, _encoded(tokenizer, pair)) for pair in drawn], _BATCH_TOKENS, rng)
    return batches[:steps]


def export_reader(data: PublicData, output: Path, work: Path, *, steps: int | None, base: Path | None) -> float:
    """Returns how far ONNX's probabilities are from torch's, for the median pair of a few."""
    torch.manual_seed(0)
    network, tokenizer = Network(base), load_tokenizer(base)
    tokenizer.enable_truncation(MAX_TOKENS)
    batches = _batches(tokenizer, data, steps or STEPS, _REPLAYED if is_exported(base) else 1)
    known: list[nn.Module] = [network.backbone, network.relation]
    fresh: list[nn.Module] = [network.judgements, network.tags]
    (known if is_exported(base) else fresh).extend([network.verdict, network.spans])
    rates = [(list(nn.ModuleList(known).parameters()), _RATE), (list(nn.ModuleList(fresh).parameters()), _HEAD_RATE)]
    fit(network, rates, batches, lambda batch: _loss(network, batch), work / "reader.pt")
    tokens = torch.tensor([tokenizer.encode(*_CHECKS[0]).ids] * 2)
    graph = export_module(network, {"tokens": (tokens, [0, 1])}, ["verdict", "relation", "spans", "judgements", *TAGS])
    save_quantized(graph, output / "reader.onnx", by_rows=True)
    tokenizer.save(str(output / "tokenizer.json"), pretty=False)
    expected = [network(torch.tensor([tokenizer.encode(*pair).ids]))[1][0].detach().numpy() for pair in _CHECKS]
    difference = float(np.median(np.abs(np.array(expected) - Reader(output).relate(_CHECKS)).max(-1)))
    if difference > 0.05:
        raise ModelError(f"The exported reader strays from torch by {difference:.3f}.")
    record_checksums(output)
    return difference
