"""Trains the student, by teacher forcing."""

import json
import random
from dataclasses import dataclass
from pathlib import Path

import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from edge_assistant.export.backbone import Backbone, load_tokenizer
from edge_assistant.export.public_data import PublicData
from edge_assistant.export.summarizer import corpus
from edge_assistant.export.summarizer.augment import Augmenter
from edge_assistant.export.summarizer.batches import Item, build_vocabulary, collate, extended, make_batches, make_item
from edge_assistant.export.summarizer.corpus import Example
from edge_assistant.export.summarizer.model import TAGS, Source, State, Student, Switches
from edge_assistant.export.training import DEVICE, fit
from edge_assistant.export.warm_start import is_exported, load_exported
from edge_assistant.inference.exchange import START, UNKNOWN, Vocabulary

SHIPPED_SWITCHES = Switches(small_vocabulary=True, features=True, pointer="soft", coverage=True)
_FROZEN_LAYERS, _REPLAYED = 6, 0.5  # When training goes on from an exported student.


@dataclass(frozen=True)
class Recipe:
    switches: Switches = SHIPPED_SWITCHES
    steps: int = 6000
    layers: int = 12
    base: Path | None = None  # A transformers checkpoint, or an exported summarizer to train further.


@dataclass(frozen=True)
class Trained:
    student: Student
    tokenizer: Tokenizer
    vocabulary: Vocabulary


def train(recipe: Recipe, data: PublicData, work: Path) -> Trained:
    rng = random.Random(recipe.steps)
    torch.manual_seed(0)
    single = corpus.own_examples() + corpus.change_examples() + corpus.public_examples(data, rng)
    single += corpus.labelled_examples("longmemeval", data, rng)
    # Conversations, and our corrections of what earlier students wrote.
    hard = corpus.conversation_examples(rng) + corpus.labelled_examples("longmemeval_*", data, rng)
    student, vocabulary = _student(recipe, single + hard)
    tokenizer, further = load_tokenizer(recipe.base), is_exported(recipe.base)
    augmenter = Augmenter(single + hard, corpus.prose(data), rng)
    batches: list[list[Item]] = []
    while len(batches) < recipe.steps:
        replayed = rng.sample(single, int(_REPLAYED * len(single))) if further else single
        items = (make_item(*pair, tokenizer, vocabulary) for pair in augmenter.epoch(replayed + hard))
        batches += make_batches(filter(_writable, items), rng)

    heads = [parameter for name, parameter in student.named_parameters() if not name.startswith("encoder.")]
    rates = [(list(student.encoder.parameters()), 1.2e-4), (heads, 7e-4 if further else 1.5e-3)]
    fit(
        student,
        rates,
        batches[: recipe.steps],
        lambda items: loss(student, collate(items, DEVICE)),
        work / "student.pt",
    )
    return Trained(student, tokenizer, vocabulary)


def _student(recipe: Recipe, examples: list[Example]) -> tuple[Student, Vocabulary]:
    switches, encoder = recipe.switches, Backbone(layers=recipe.layers, base=recipe.base)
    wanted = build_vocabulary(examples, glue_only=switches.small_vocabulary and switches.pointer != "none")
    if not is_exported(recipe.base):
        return Student(encoder, len(wanted.words), switches), wanted
    known = Vocabulary(**json.loads((recipe.base / "vocabulary.json").read_bytes()))
    student, vocabulary = Student(encoder, len(known.words), switches), extended(known, wanted)
    load_exported(student, recipe.base, prefix="student.")
    student.extend_vocabulary(len(vocabulary.words))
    student.freeze(_FROZEN_LAYERS)
    return student, vocabulary


def _writable(item: Item) -> bool:
    """Whether every word of the facts can be copied or is glue. Any other example would teach the student to guess."""
    return bool((item["matches"].any(-1) | (item["targets"] != UNKNOWN)).all())


def loss(student: Student, batch: Item) -> Tensor:
    source, state, lower, bare = student.encode(batch["pieces"], batch["words"])
    size, real = len(bare), batch["words"][..., 0] > 0
    total = 3 * functional.binary_cross_entropy_with_logits(bare[real], batch["bare"][real], reduction="sum")
    known = batch["lower"] > 0
    total += functional.binary_cross_entropy_with_logits(lower[known], batch["lower"][known] - 1, reduction="sum")
    if student.switches.features:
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
