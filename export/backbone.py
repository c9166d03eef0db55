"""The pretrained encoder under the summarizer and the reader: DeBERTa-v3-xsmall, tuned on NLI, cut down to ship.

Two cuts make it small and quick. It keeps the commonest quarter of its vocabulary, and it tells distances apart only
up to `_REACH` tokens, with each layer's position keys and queries stored ready-made.
"""

import json
from functools import partial

import torch
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoModel

BASE, REVISION = "cross-encoder/nli-deberta-v3-xsmall", "a150876415327c80daeff35ca6f68f5ed8cf5c24"
HIDDEN = 384
_HEADS = 6
_VOCABULARY = 32_000
_REACH = 40
_DROPOUT = 0.1


def load_tokenizer() -> Tokenizer:
    layout = json.loads(Tokenizer.from_file(hf_hub_download(BASE, "tokenizer.json", revision=REVISION)).to_str())
    layout["model"]["vocab"] = layout["model"]["vocab"][:_VOCABULARY]
    layout["added_tokens"] = [token for token in layout["added_tokens"] if token["id"] < _VOCABULARY]
    return Tokenizer.from_str(json.dumps(layout | {"truncation": None, "padding": None}))


class _Layer(nn.Module):
    def __init__(self, original: nn.Module, distances: Tensor) -> None:
        super().__init__()
        part = original.get_submodule
        self.query, self.key, self.value = (part(f"attention.self.{name}_proj") for name in ("query", "key", "value"))
        self.out, self.out_norm = part("attention.output.dense"), part("attention.output.LayerNorm")
        self.up, self.down, self.down_norm = part("intermediate.dense"), part("output.dense"), part("output.LayerNorm")
        self.distance_keys, self.distance_queries = (  # [heads, head size, distances]
            nn.Parameter(_by_head(project(distances[None]))[0].mT.detach().contiguous())
            for project in (self.key, self.query)
        )

    def forward(self, states: Tensor, distance: Tensor, barred: Tensor) -> Tensor:
        query, key, value = (_by_head(project(states)) for project in (self.query, self.key, self.value))
        scores = query @ key.mT + (query @ self.distance_keys).gather(-1, distance)
        scores = scores + (key @ self.distance_queries).gather(-1, distance.mT).mT
        attention = (scores * (3 * HIDDEN / _HEADS) ** -0.5 + barred).softmax(-1)
        drop = partial(nn.functional.dropout, p=_DROPOUT, training=self.training)
        states = self.out_norm(states + drop(self.out((attention @ value).transpose(1, 2).flatten(2))))
        result: Tensor = self.down_norm(states + drop(self.down(nn.functional.gelu(self.up(states)))))
        return result


def _by_head(states: Tensor) -> Tensor:
    return states.reshape(states.shape[0], states.shape[1], _HEADS, -1).transpose(1, 2)


class Backbone(nn.Module):
    def __init__(self, *, layers: int = 12) -> None:
        super().__init__()
        original = AutoModel.from_pretrained(BASE, revision=REVISION)
        # Frozen, so that words which training never saw stay comparable with those that it did.
        self.words = nn.Embedding.from_pretrained(original.embeddings.word_embeddings.weight[:_VOCABULARY].clone())
        self.norm = original.embeddings.LayerNorm
        distances = original.encoder.get_rel_embedding()
        distances = distances[len(distances) // 2 - _REACH : len(distances) // 2 + _REACH + 1]
        self.layers = nn.ModuleList(_Layer(layer, distances) for layer in original.encoder.layer[:layers])

    def forward(self, tokens: Tensor, features: Tensor | float = 0.0) -> Tensor:
        """[B, T] tokens, padded with zeros, and anything to add to their embeddings, to [B, T, HIDDEN]."""
        states: Tensor = self.norm(self.words(tokens)) + features
        place = torch.arange(tokens.shape[1], device=tokens.device)
        distance = (place[:, None] - place).clamp(-_REACH, _REACH) + _REACH
        distance = distance.expand(tokens.shape[0], _HEADS, -1, -1)
        barred = (tokens == 0).float()[:, None, None] * -1e4
        for layer in self.layers:
            states = layer(states, distance, barred)
        return states
