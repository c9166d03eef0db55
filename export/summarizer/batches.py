"""Turns examples into padded tensors: the source, the words to write, where each can be copied from, and word tags."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from math import log

import numpy as np
import torch
from numpy.typing import NDArray
from textblob.en import parser
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from edge_assistant.export.summarizer.corpus import Example
from edge_assistant.export.summarizer.model import FREQUENT
from edge_assistant.inference import exchange
from edge_assistant.inference.exchange import Reading, Vocabulary, encode_exchange
from edge_assistant.inference.phrasing import bare_verb, may_lose_capital
from edge_assistant.inference.words import Word, split_words

Item = dict[str, Tensor]
_TAGS = ["other", "CC", "CD", "DT", "IN", "JJ", "MD", "NN", "PR", "RB", "TO", "UH", "VB", "WD", "WP", "WR"]
_BATCH_TOKENS, _BATCH_SIZE = 1280, 48


def build_vocabulary(examples: Sequence[Example], *, glue_only: bool) -> Vocabulary:
    """With `glue_only`, just the common words that facts add to their exchange: then no name can be invented."""
    written, documents = Counter[str](), Counter[str]()
    for example in examples:
        said = {word.key for word in split_words(example.exchange)}
        documents.update(said)
        words = [word for fact in example.facts for word in _fact_words(fact)]
        if glue_only:
            words = [w for w in words if w.key not in said | set(map(bare_verb, said)) and not w.text[0].isdigit()]
            words = [w for w in words if w.opens_sentence or w.key in (w.text, "i")]
        written.update(word.key for word in words)
    common = sorted((key for key in written if written[key] >= (4 if glue_only else 2)), key=lambda k: (-written[k], k))
    idf = {key: round(log(len(examples) / count), 2) for key, count in sorted(documents.items()) if count >= 10}
    return Vocabulary((exchange.SPECIAL_WORDS + common)[: FREQUENT if glue_only else None], idf)


def extended(vocabulary: Vocabulary, wanted: Vocabulary) -> Vocabulary:
    """A trained student's vocabulary, followed by the wanted words that it lacks."""
    return Vocabulary(list(dict.fromkeys([*vocabulary.words, *wanted.words]))[:FREQUENT], vocabulary.idf)


def _fact_words(fact: str) -> list[Word]:
    return split_words(fact.removesuffix("."))


@cache
def _part_of_speech(key: str) -> int:
    tag = parser.find_tags([key])[0][1][:2]
    return _TAGS.index(tag) if tag in _TAGS else 0


def _entity(word: Word, cased: bool) -> int:
    """0 for none, 1 for a name, 2 for a number, and -100 where capitals cannot tell."""
    if any(map(str.isdigit, word.text)):
        return 2
    return int(word.text[0].isupper() and word.key != "i") if cased and not word.opens_sentence else -100


def _inflected(target: Word, source: Sequence[Word], bare: NDArray[np.float32]) -> Word:
    """A verb that the source has only in the third person is copied from there, and marked in `bare`."""
    places = [place for place, word in enumerate(source) if bare_verb(word.key) == target.key]
    if not places or any(word.key == target.key for word in source) or target.key in ("i", "a"):
        return target
    bare[places] = 1
    return target._replace(text=source[places[0]].key)


def make_item(reading: Reading, example: Example, tokenizer: Tokenizer, vocabulary: Vocabulary) -> Item:
    source = reading.source
    targets: list[Word | int] = []
    for fact in example.facts:
        targets += [*_fact_words(fact), exchange.END_OF_FACT]
    targets.append(exchange.END)
    keys, bare = np.array([word.key for word in source]), np.zeros(len(source), np.float32)
    if example.kind == "list_line":
        targets = [_inflected(target, source, bare) if isinstance(target, Word) else target for target in targets]
    ids, matches, lower = [], np.zeros((len(targets), len(source)), np.float32), np.full(len(source), -1, np.float32)
    for step, target in enumerate(targets):
        ids.append(target if isinstance(target, int) else vocabulary.ids.get(target.key, exchange.UNKNOWN))
        if isinstance(target, Word):
            matches[step] = keys == target.key
            for place in np.flatnonzero(matches[step]).tolist():
                if source[place].text[0].isupper() and may_lose_capital(source, place) and not target.opens_sentence:
                    lower[place] = target.text[0].islower()
    cased = not example.message.islower()
    arrays = encode_exchange(reading, tokenizer, vocabulary) | {
        "targets": np.array(ids),
        "matches": matches,
        "lower": lower + 1,  # 0 is unknown, and so is padding.
        "tags": np.array([(_part_of_speech(word.key), _entity(word, cased)) for word in source]),
        "bare": bare,
    }
    return {name: torch.from_numpy(np.asarray(array)) for name, array in arrays.items()}


def make_batches(items: Iterable[Item], rng: random.Random) -> list[list[Item]]:
    """Batches of like length, shuffled. Each mixes messages with and without facts."""
    batches: list[list[Item]] = [[]]
    for item in sorted(items, key=lambda item: len(item["pieces"]) * rng.uniform(0.9, 1.1)):
        if len(batches[-1]) == _BATCH_SIZE or len(batches[-1]) * len(item["pieces"]) > _BATCH_TOKENS:
            batches.append([])
        batches[-1].append(item)
    rng.shuffle(batches)
    return batches


def collate(items: Sequence[Item], device: torch.device) -> Item:
    """Longest target first, so that finished rows can be cut from the end of the batch."""
    items = sorted(items, key=lambda item: -len(item["targets"]))
    width = max(len(item["words"]) for item in items)
    columns = {name: [item[name] for item in items] for name in items[0]}
    columns["matches"] = [torch.nn.functional.pad(rows, (0, width - rows.shape[1])) for rows in columns["matches"]]
    batch = {name: pad_sequence(column, batch_first=True).to(device) for name, column in columns.items()}
    return batch | {"lengths": torch.tensor([len(item["targets"]) for item in items])}
