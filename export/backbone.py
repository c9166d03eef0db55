"""The pretrained encoder under the summarizer, reader and router: DeBERTa-v3-xsmall, tuned on NLI, cut down to ship.

Two cuts make it small and quick. It keeps the commonest quarter of its vocabulary, and it tells distances apart only
up to `_REACH` tokens, with each layer's position keys and queries stored ready-made.
"""

import json
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoModelForSequenceClassification

from edge_assistant.export.warm_start import is_exported

BASE, REVISION = "cross-encoder/nli-deberta-v3-xsmall", "a150876415327c80daeff35ca6f68f5ed8cf5c24"
HIDDEN = 384
_HEADS = 6
_VOCABULARY = 32_000
_REACH = 40
_DROPOUT = 0.1
_EPSILON = 1e-7


def load_tokenizer(base: Path | None = None) -> Tokenizer:
    path = base / "tokenizer.json" if base else hf_hub_download(BASE, "tokenizer.json", revision=REVISION)
    layout = json.loads(Tokenizer.from_file(str(path)).to_str())
    layout["model"]["vocab"] = layout["model"]["vocab"][:_VOCABULARY]
    layout["added_tokens"] = [token for token in layout["added_tokens"] if token["id"] < _VOCABULARY]
    return Tokenizer.from_str(json.dumps(layout | {"truncation": None, "padding": None}))


def load_checkpoint(base: Path | None = None) -> Any:
    """The whole NLI model, from a folder or else from the hub."""
    return AutoModelForSequenceClassification.from_pretrained(base or BASE, revision=REVISION)


class _Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.query, self.key, self.value, self.out = (nn.Linear(HIDDEN, HIDDEN) for _ in range(4))
        self.up, self.down = nn.Linear(HIDDEN, 4 * HIDDEN), nn.Linear(4 * HIDDEN, HIDDEN)
        self.out_norm, self.down_norm = (nn.LayerNorm(HIDDEN, _EPSILON) for _ in range(2))
        self.distance_keys, self.distance_queries = (
            nn.Parameter(torch.zeros(_HEADS, HIDDEN // _HEADS, 2 * _REACH + 1)) for _ in range(2)
        )

    def adopt(self, original: Any, distances: Tensor) -> None:
        part = original.get_submodule
        self.query, self.key, self.value = (part(f"attention.self.{name}_proj") for name in ("query", "key", "value"))
        self.out, self.out_norm = part("attention.output.dense"), part("attention.output.LayerNorm")
        self.up, self.down, self.down_norm = part("intermediate.dense"), part("output.dense"), part("output.LayerNorm")
        self.distance_keys.data.copy_(_by_head(self.key(distances[None]))[0].mT.detach())
        self.distance_queries.data.copy_(_by_head(self.query(distances[None]))[0].mT.detach())

    def _drop(self, states: Tensor) -> Tensor:
        """Dropout with one mask for the whole batch: on a CPU, drawing a mask for each row takes a sixth of a step."""
        if not self.training or not self.distance_keys.requires_grad:
            return states
        return states * nn.functional.dropout(torch.ones_like(states[:1]), _DROPOUT)

    def forward(self, states: Tensor, distance: Tensor, barred: Tensor) -> Tensor:
        query, key, value = (_by_head(project(states)) for project in (self.query, self.key, self.value))
        scores = query @ key.mT + (query @ self.distance_keys).gather(-1, distance)
        scores = scores + (key @ self.distance_queries).gather(-1, distance.mT).mT
        attention = (scores * (3 * HIDDEN / _HEADS) ** -0.5 + barred).softmax(-1)
        states = self.out_norm(states + self._drop(self.out((attention @ value).transpose(1, 2).flatten(2))))
        result: Tensor = self.down_norm(states + self._drop(self.down(nn.functional.gelu(self.up(states)))))
        return result


def _by_head(states: Tensor) -> Tensor:
    return states.reshape(states.shape[0], states.shape[1], _HEADS, -1).transpose(1, 2)


class Backbone(nn.Module):
    def __init__(self, *, layers: int = 12, base: Path | None = None) -> None:
        """If `base` is an exported model, the weights are left for `load_exported` to fill, with the heads'."""
        super().__init__()
        # Frozen, so that words which training never saw stay comparable with those that it did.
        self.words = nn.Embedding.from_pretrained(torch.zeros(_VOCABULARY, HIDDEN))
        self.norm = nn.LayerNorm(HIDDEN, _EPSILON)
        stack = [_Layer() for _ in range(layers)]
        self.layers = nn.ModuleList(stack)
        if is_exported(base):
            return
        original = load_checkpoint(base).deberta
        self.words.weight.data.copy_(original.embeddings.word_embeddings.weight.data[:_VOCABULARY])
        self.norm = original.embeddings.LayerNorm
        distances = original.encoder.get_rel_embedding()
        distances = distances[len(distances) // 2 - _REACH : len(distances) // 2 + _REACH + 1]
        for layer, pretrained in zip(stack, original.encoder.layer, strict=False):
            layer.adopt(pretrained, distances)

    def freeze(self, layers: int) -> None:
        """Keep the lowest layers as they are. Each then costs a third, unless `features` still need a gradient."""
        if layers:
            self.norm.requires_grad_(False)
            self.layers[:layers].requires_grad_(False)

    def forward(self, tokens: Tensor, features: Tensor | float = 0.0) -> Tensor:
        """[B, T] tokens, padded with zeros, and anything to add to their embeddings, to [B, T, HIDDEN]."""
        return self.by_layer(tokens, features)[-1]

    def by_layer(self, tokens: Tensor, features: Tensor | float = 0.0) -> list[Tensor]:
        states: Tensor = self.norm(self.words(tokens)) + features
        place = torch.arange(tokens.shape[1], device=tokens.device)
        distance = (place[:, None] - place).clamp(-_REACH, _REACH) + _REACH
        distance = distance.expand(tokens.shape[0], _HEADS, -1, -1)
        barred = (tokens == 0).float()[:, None, None] * -1e4
        outputs = []
        for layer in self.layers:
            states = layer(states, distance, barred)
            outputs.append(states)
        return outputs
