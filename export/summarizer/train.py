"""Trains the student, by teacher forcing."""

import random
from dataclasses import dataclass
from pathlib import Path

import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from edge_assistant.export.backbone import Backbone, load_tokenizer
from edge_assistant.export.public_data import PublicData
from edge_assistant.export.summarizer.augment import Augmenter
from edge_assistant.export.summarizer.batches import Item, build_vocabulary, collate, make_batches, make_item
from edge_assistant.export.summarizer.corpus import change_examples, own_examples, prose, public_examples
from edge_assistant.export.summarizer.model import TAGS, Source, State, Student, Switches
from edge_assistant.export.training import DEVICE, fit
from edge_assistant.inference.exchange import START, UNKNOWN, Vocabulary

SHIPPED_SWITCHES = Switches(small_vocabulary=True, features=True, pointer="soft", coverage=True)


@dataclass(frozen=True)
class Recipe:
    switches: Switches = SHIPPED_SWITCHES
    steps: int = 2600
    layers: int = 12


@dataclass(frozen=True)
class Trained:
    student: Student
    tokenizer: Tokenizer
    vocabulary: Vocabulary


def train(recipe: Recipe, data: PublicData, work: Path) -> Trained:
    rng = random.Random(0)
    torch.manual_seed(0)
    examples = own_examples() + change_examples() + public_examples(data, rng)
    switches = recipe.switches
    vocabulary = build_vocabulary(examples, glue_only=switches.small_vocabulary and switches.pointer != "none")
    tokenizer = load_tokenizer()
    augmenter = Augmenter(examples, prose(data), rng)
    batches: list[list[Item]] = []
    while len(batches) < recipe.steps:
        batches += make_batches((make_item(*pair, tokenizer, vocabulary) for pair in augmenter.epoch()), rng)

    encoder = Backbone(layers=recipe.layers)
    student = Student(encoder, len(vocabulary.words), switches)
    fresh = [parameter for name, parameter in student.named_parameters() if not name.startswith("encoder.")]
    rates = [(list(encoder.parameters()), 1.2e-4), (fresh, 1.5e-3)]
    fit(
        student,
        rates,
        batches[: recipe.steps],
        lambda items: loss(student, collate(items, DEVICE)),
        work / "student.pt",
    )
    return Trained(student, tokenizer, vocabulary)


def loss(student: Student, batch: Item) -> Tensor:
    source, state, lower, secret = student.encode(batch["pieces"], batch["words"])
    size = len(secret)
    total = functional.binary_cross_entropy_with_logits(secret, batch["secret"][:, 0], reduction="sum")
    known = batch["lower"] > 0
    total += functional.binary_cross_entropy_with_logits(lower[known], batch["lower"][known] - 1, reduction="sum")
    if student.switches.features:
        real = batch["words"][..., 0] > 0
        logits = student.tags(source.states[real]).view(-1, TAGS)
        total += 0.1 * size * functional.cross_entropy(logits, batch["tags"][real].flatten())

    word, matches = torch.full_like(batch["targets"][:, 0], START), torch.zeros_like(batch["matches"][:, 0])
    for position in range(int(batch["lengths"][0])):
        rows = int((batch["lengths"] > position).sum())
        if rows < len(word):
            source, state = Source(*(part[:rows] for part in source)), State(*(part[:rows] for part in state))
        generate, copy, state, penalty = student.step(source, state, word[:rows], matches[:rows])
        word, matches = batch["targets"][:rows, position], batch["matches"][:rows, position]
        generated, copied = generate.gather(1, word[:, None])[:, 0], (copy * matches).sum(-1)
        can_copy = matches.any(-1) & (student.switches.pointer != "none")
        if student.switches.pointer == "hard":  # The switch is taught to point wherever it can.
            probability = torch.where(can_copy, copied, generated)
        else:
            probability = copied + generated * ~(can_copy & (word == UNKNOWN))
        # Whether to write at all is one decision among many words, and the one that matters most.
        total += (penalty - (probability + 1e-7).log() * (3 if position == 0 else 1)).sum()
    return total / size
