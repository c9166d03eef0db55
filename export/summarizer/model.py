"""The student: a pretrained encoder, and a recurrent decoder that writes glue words and points at the rest.

Shapes: B batch, T tokens, S source words, V vocabulary, H hidden. Each published technique is one of `Switches`.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from edge_assistant.export.backbone import HIDDEN, Backbone
from edge_assistant.inference.exchange import EARLIER, MESSAGE, RARITY_BINS, SHAPES, UNKNOWN

ATTENTION = 192
LATENT = 64
FREQUENT = 500
TAGS = 16  # Room for the part-of-speech tags, and again for the entity tags.


@dataclass(frozen=True)
class Switches:
    small_vocabulary: bool = False  # The large-vocabulary trick: frequent words and the source's (Nallapati 2016).
    features: bool = False  # Word shape and TF-IDF go in; part of speech and entities are predicted (Nallapati 2016).
    pointer: Literal["none", "hard", "soft"] = "none"  # Nallapati 2016; See 2017.
    hierarchical: bool = False  # Word attention is rescaled by sentence attention (Nallapati 2016).
    coverage: bool = False  # See 2017.
    latent: bool = False  # A variational latent variable at each step (Li 2017).


class Source(NamedTuple):
    states: Tensor  # [B, S, H]
    keys: Tensor  # [B, S, 2 * ATTENTION]: of the word, then of its sentence
    allowed: Tensor  # [B, V]: 0, or a large negative number for a word that may not be written
    padding: Tensor  # [B, S]: likewise


class State(NamedTuple):
    hidden: Tensor  # [B, 2 * H + LATENT]: the recurrent state, the last context and the latent variable
    attention: Tensor  # [B, S]
    covered: Tensor  # [B, S]: how much of each word has been copied


class Encoded(NamedTuple):
    source: Source
    state: State
    lower: Tensor  # [B, S] logit: the capital only marks the start of a sentence
    bare: Tensor  # [B, S] logit: the word is a third-person verb whose subject is the user


class Step(NamedTuple):
    generate: Tensor  # [B, V] probabilities; with `copy` they sum to one
    copy: Tensor  # [B, S]
    state: State
    penalty: Tensor  # [B]: the coverage and KL terms of the loss


class Student(nn.Module):
    def __init__(self, encoder: Backbone, vocabulary_size: int, switches: Switches) -> None:
        super().__init__()
        self.switches = switches
        self.encoder = encoder
        self.speaker = nn.Embedding.from_pretrained(0.05 * torch.randn(2, HIDDEN), freeze=False)
        self.earlier = nn.Parameter(0.1 * torch.randn(HIDDEN))
        self.shape = nn.Embedding.from_pretrained(torch.zeros(SHAPES, HIDDEN), freeze=False)
        self.rarity = nn.Embedding.from_pretrained(torch.zeros(RARITY_BINS, HIDDEN), freeze=False)
        self.norm = nn.LayerNorm(HIDDEN)
        self.tags = nn.Linear(HIDDEN, 2 * TAGS)
        self.lower = nn.Linear(HIDDEN, 1)
        self.bare = nn.Linear(HIDDEN, 1)
        nn.init.constant_(self.bare.bias, -4)  # Few words are.
        self.first = nn.Linear(HIDDEN, HIDDEN)
        self.word_key = nn.Linear(HIDDEN, ATTENTION)
        self.sentence_key = nn.Linear(HIDDEN, ATTENTION)

        self.embedding = nn.Embedding(vocabulary_size, 128)
        self.input_gates = nn.Linear(128 + 3 * HIDDEN, 3 * HIDDEN)
        self.hidden_gates = nn.Linear(HIDDEN, 3 * HIDDEN)
        self.query = nn.Linear(HIDDEN, 2 * ATTENTION)
        self.place = nn.Linear(3, ATTENTION, bias=False)
        self.word_score = nn.Linear(ATTENTION, 1, bias=False)
        self.sentence_score = nn.Linear(ATTENTION, 1, bias=False)
        self.posterior = nn.Linear(128 + HIDDEN + LATENT, 2 * LATENT)
        self.mix = nn.Linear(2 * HIDDEN + LATENT, HIDDEN)
        self.words = nn.Linear(HIDDEN, vocabulary_size)
        self.gate = nn.Linear(HIDDEN, 1)
        self.dropout = nn.Dropout(0.1)

    def extend_vocabulary(self, size: int) -> None:
        """Make room for more words after those that the student knows."""
        known, embedding, words = self.words.out_features, self.embedding, self.words
        self.embedding, self.words = nn.Embedding(size, embedding.embedding_dim), nn.Linear(HIDDEN, size)
        self.embedding.weight.data[known:] = embedding.weight.data[UNKNOWN]  # As which they were read until now.
        self.embedding.weight.data[:known] = embedding.weight.data
        self.words.weight.data[:known], self.words.bias.data[:known] = words.weight.data, words.bias.data

    def freeze(self, layers: int) -> None:
        """Keep the encoder's lowest layers, and so the features under them, as they are."""
        self.encoder.freeze(layers)
        for features in (self.speaker.weight, self.earlier, self.shape.weight, self.rarity.weight):
            features.requires_grad_(not layers)

    def encode(self, pieces: Tensor, words: Tensor) -> Encoded:
        """Takes batches of the arrays from `encode_exchange`, padded with zeros."""
        token, speaker, shape, rarity = pieces.unbind(-1)
        first_token, word_id, sentence = words.unbind(-1)
        features = self.speaker((speaker == MESSAGE).long()) + (speaker == EARLIER)[..., None] * self.earlier
        if self.switches.features:
            features = features + self.shape(shape) + self.rarity(rarity)
        tokens = self.norm(self.encoder(token, features))  # [B, T, H]
        states = self.dropout(tokens.gather(1, first_token[..., None].expand(-1, -1, HIDDEN)))

        together = (sentence[:, :, None] == sentence[:, None, :]).float()  # [B, S, S]
        sentences = together / together.sum(-1, keepdim=True) @ states
        keys = torch.cat([self.word_key(states), self.sentence_key(sentences)], -1)
        allowed = states.new_zeros(states.shape[0], self.words.out_features)
        if self.switches.small_vocabulary:
            rare = torch.arange(self.words.out_features, device=states.device) >= FREQUENT
            allowed = (allowed + _barred(rare)).scatter(1, word_id, torch.zeros_like(word_id, dtype=allowed.dtype))

        summary = tokens[:, 0]
        hidden = functional.pad(torch.tanh(self.first(summary)).float(), (0, HIDDEN + LATENT))
        nowhere = torch.zeros_like(word_id, dtype=hidden.dtype)
        source = Source(states, keys, allowed, _barred(first_token == 0))
        return Encoded(source, State(hidden, nowhere, nowhere), self.lower(states)[..., 0], self.bare(states)[..., 0])

    def step(self, source: Source, state: State, word: Tensor, matches: Tensor) -> Step:
        """One decoder step, after writing `word` [B], which the source holds wherever `matches` [B, S] is 1."""
        switches = self.switches
        hidden, context, latent = state.hidden.split([HIDDEN, HIDDEN, LATENT], -1)
        copied = state.attention * matches * (switches.pointer != "none")
        copied = copied / (copied.sum(-1, keepdim=True) + 1e-3)
        following = functional.pad(copied, (1, 0))[:, :-1]
        covered = state.covered + copied
        embedded = self.embedding(word)
        read = (torch.stack([copied, following], 1) @ source.states).flatten(1)
        hidden = self._recur(torch.cat([embedded, context, read], -1), hidden)

        word_key, sentence_key = (source.keys + self.query(hidden)[:, None]).chunk(2, -1)
        place = self.place(torch.stack([copied, following, covered * switches.coverage], -1))
        scores = self.word_score(torch.tanh(word_key + place))
        if switches.hierarchical:  # Adding scores multiplies the two attentions and renormalises.
            scores = scores + self.sentence_score(torch.tanh(sentence_key))
        attention = (scores[..., 0].float() + source.padding).softmax(-1)
        context = (attention[:, None] @ source.states)[:, 0]

        penalty = torch.zeros_like(attention[:, 0])
        if switches.latent:
            mean, log_variance = self.posterior(torch.cat([embedded, hidden, latent], -1)).float().chunk(2, -1)
            latent = mean + torch.randn_like(mean) * (log_variance / 2).exp() if self.training else mean
            penalty = penalty + (mean**2 + log_variance.exp() - 1 - log_variance).sum(-1) / 2
        output = self.dropout(functional.gelu(self.mix(torch.cat([hidden, context, latent], -1))))
        gate = self.gate(output).float().sigmoid()
        if switches.pointer == "none":
            gate = torch.ones_like(gate)
        elif switches.pointer == "hard" and not self.training:
            gate = gate.round()
        generate, copy = gate * (self.words(output).float() + source.allowed).softmax(-1), (1 - gate) * attention
        if switches.coverage:  # Lightly: two facts about one person both copy the name.
            penalty = penalty + 0.1 * torch.minimum(copy, covered).sum(-1)
        return Step(generate, copy, State(torch.cat([hidden, context, latent], -1), attention, covered), penalty)

    def _recur(self, inputs: Tensor, hidden: Tensor) -> Tensor:
        """A GRU cell as plain linear layers, which export as matrices that can be quantized."""
        reset_in, keep_in, new_in = self.input_gates(inputs).chunk(3, -1)
        reset, keep, new = self.hidden_gates(hidden).chunk(3, -1)
        keep = (keep_in + keep).sigmoid()
        result: Tensor = torch.tanh(new_in + (reset_in + reset).sigmoid() * new) * (1 - keep) + keep * hidden
        return result


def _barred(where: Tensor) -> Tensor:
    return where.float() * -1e4
