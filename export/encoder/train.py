"""Trains the ranker, and then the dual encoder with the ranker as its teacher.

The encoder's loss is DPR's: inner products, with BM25's hard negatives and the rest of the batch as negatives. Those
that the teacher prefers to the right passage are taken for false ones, and left out.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedTokenizerBase

from edge_assistant.export.encoder.examples import CANDIDATES, Example
from edge_assistant.export.training import DEVICE, fit

Batch = Sequence[Example]
_SHARPNESS = 50  # e5's cosines lie close together.


def _inputs(tokenizer: PreTrainedTokenizerBase, *texts: list[str]) -> dict[str, Tensor]:
    encoded = tokenizer(*texts, padding=True, truncation=True, max_length=128, return_tensors="np")
    return {name: torch.from_numpy(array).to(DEVICE) for name, array in encoded.items()}


def _scores(ranker: nn.Module, tokenizer: PreTrainedTokenizerBase, batch: Batch) -> Tensor:
    """[examples, CANDIDATES]"""
    queries = [example.query for example in batch for _ in example.passages]
    logits: Tensor = ranker(**_inputs(tokenizer, queries, [text for one in batch for text in one.passages])).logits
    return logits.float().view(-1, CANDIDATES)


def vectors(encoder: nn.Module, tokenizer: PreTrainedTokenizerBase, side: str, texts: Sequence[str]) -> Tensor:
    inputs = _inputs(tokenizer, [f"{side}: {text}" for text in texts])
    return functional.normalize((encoder(**inputs)[0].float() * inputs["attention_mask"][..., None]).sum(1))


def ranker_loss(ranker: nn.Module, tokenizer: PreTrainedTokenizerBase, batch: Batch) -> Tensor:
    return -_scores(ranker, tokenizer, batch).log_softmax(-1)[:, 0].mean()


def encoder_loss(encoder: nn.Module, teacher: nn.Module, tokenizer: PreTrainedTokenizerBase, batch: Batch) -> Tensor:
    texts = [text for example in batch for text in example.passages]
    queries = vectors(encoder, tokenizer, "query", [example.query for example in batch])
    passages = vectors(encoder, tokenizer, "passage", texts)
    with torch.no_grad():
        taught = _scores(teacher, tokenizer, batch)
    with torch.autocast(DEVICE.type, enabled=False):
        scores = _SHARPNESS * queries @ passages.T
    own = torch.arange(len(texts), device=DEVICE).view(-1, CANDIDATES)
    false = torch.tensor([[t == one.passages[0] or t in one.also_right for t in texts] for one in batch], device=DEVICE)
    false.scatter_(1, own, taught > taught[:, :1])
    contrast = functional.cross_entropy(scores.masked_fill(false, -1e4), own[:, 0])
    return contrast + functional.cross_entropy(scores.gather(1, own), (taught / 2).softmax(-1))


def tune(
    model: nn.Module, loss: partial[Tensor], batches: Sequence[Batch], checkpoint: Path, *, kept: float = 1
) -> None:
    """Only the share `kept` of the change stays (Wortsman 2022), so that the model holds on to what it knew."""
    model.get_input_embeddings().requires_grad_(False)  # type: ignore[operator]
    before = [parameter.detach().cpu().clone() for parameter in model.parameters()]
    fit(model, [(list(model.parameters()), 5e-5)], batches, loss, checkpoint)
    for parameter, start in zip(model.parameters(), before, strict=True):
        parameter.data.lerp_(start, 1 - kept)
