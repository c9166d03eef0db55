"""Trains a low-rank adapter that teaches a generator the assistant's replies. `layer.py` applies it.

A step packs several lessons behind one system prompt, and none attends to another. Lessons with the same hints share
one copy of them, which sees no message, just as in a chat.
"""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AutoModelForCausalLM

from edge_assistant.chat.prompt import FIXED, Exchange, system_text
from edge_assistant.export.generator.checkpoint import Checkpoint
from edge_assistant.export.generator.lessons import Lesson, own_lessons, teacher_lessons
from edge_assistant.export.generator.template import turn_format
from edge_assistant.export.generator.tokenizer import original_tokenizer, piecewise
from edge_assistant.export.public_data import PublicData
from edge_assistant.export.training import DEVICE, HALF, fit
from edge_assistant.inference.chat_tokenizer import ChatTokenizer
from edge_assistant.paths import PROFILES
from edge_assistant.recall.evidence import Row, Standing

_RUN, _RUNS = 4, 3  # A step has so many lessons with the same hints, so many times over.
_ASIDE = 24
_BACKGROUND = ("I grew up by the sea.", "I am left-handed.", "I play the oboe.", "I studied geology.", "I like chess.")


@dataclass(frozen=True)
class Recipe:
    shares: Mapping[str, float]  # Of the data files: see `own_lessons`.
    rank: int
    layers: float  # The share that is adapted. The lower ones are left alone, which spares their backward pass.
    rate: float
    teacher: str | None = None  # A generator that is set up, for replies to general prompts.
    adjustable: bool = False  # It is kept apart from the weights, so that each turn can choose its strength.


_QUALITY = {"lives": 0.85, "lives:heed": 1, "manners": 0.8, "requests:maths": 0.55, "memories": 0.1}
_FAST = {
    **dict.fromkeys(("lives", "manners", "requests", "memories", "answers_1", "answers_2"), 1.0),
    **{"replies": 0.5, "replies:advice": 0.2, "lives:heed": 0.3},
    # Code says most of what was never told. Taught much of it, a small model denies what is before it.
    **dict.fromkeys(("lives:unknown", "memories:unknown", "replies:unknown"), 0.25),
}
RECIPES = {
    PROFILES["quality"]: Recipe(_QUALITY, rank=4, layers=0.45, rate=7e-4, adjustable=True),
    PROFILES["fast"]: Recipe(_FAST, rank=8, layers=0.6, rate=1.5e-3, teacher="quality"),
}


class _View(NamedTuple):
    """What one part of a step's tokens attends to."""

    seen: Tensor
    mask: Tensor  # [the part's tokens, those seen]


def _attention_by_part(
    _: nn.Module, query: Tensor, key: Tensor, value: Tensor, *__: object, **given: Any
) -> tuple[Tensor, None]:
    """One mask over the whole step would be slower."""
    attend = partial(nn.functional.scaled_dot_product_attention, scale=given["scaling"], enable_gqa=True)
    queries = query.split([len(view.mask) for view in given["views"]], 2)
    attended = [
        attend(part, key.index_select(2, view.seen), value.index_select(2, view.seen), view.mask)
        for part, view in zip(queries, given["views"], strict=True)
    ]
    return torch.cat(attended, 2).transpose(1, 2).contiguous(), None


AttentionInterface.register("by_part", _attention_by_part)


class _Pack:
    """One step's tokens, with the place of each, what it may see, and whether it is taught."""

    def __init__(self, template: ChatTokenizer, lessons: Sequence[Lesson]) -> None:
        self.tokens: list[int] = []
        self.places: list[int] = []
        self.taught: list[int] = []
        self._template, self._sees = template, list[tuple[range, Sequence[range]]]()
        self._fixed = self._add([*template.before_system, *template.encode(FIXED)], 0, [])
        system = template.encode(_system(random.Random(lessons[0].exchange.said)))
        self._system = self._add([*system, *template.before_first], len(self.tokens), [self._fixed])
        for hints, run in groupby(lessons, key=lambda lesson: lesson.exchange.hints):
            self._add_run(list(run), hints)

    def views(self) -> Iterator[_View]:
        for part, others in self._sees:
            seen = torch.tensor([index for other in (*others, part) for index in other], device=DEVICE)
            yield _View(seen, torch.tensor(part, device=DEVICE)[:, None] >= seen)

    def _add(self, tokens: Sequence[int], place: int, sees: Sequence[range]) -> range:
        part = range(len(self.tokens), len(self.tokens) + len(tokens))
        self.tokens += tokens
        self.places += range(place, place + len(tokens))
        self._sees.append((part, sees))
        return part

    def _add_run(self, lessons: Sequence[Lesson], hints: Sequence[str]) -> None:
        """The messages are placed so that each ends where the hints begin."""
        template, opening = self._template, [self._fixed, self._system]
        messages = [self._up_to_hints(lesson) for lesson in lessons]
        hinted = self._system.stop + max(map(len, messages))
        place, given = hinted, []
        for hint in map(template.encode, hints):
            given.append(self._add(hint, place, [self._fixed]))
            place += len(hint)
        for lesson, message in zip(lessons, messages, strict=True):
            said = self._add(message, hinted - len(message), opening)
            parts = [template.encode(part) for part in lesson.reply]
            parts[0][:0] = template.before_reply
            parts[-1] += template.before_user[: lesson.whole]
            taught = [number % 2 for number, part in enumerate(parts) for _ in part]
            reply = self._add([token for part in parts for token in part], place, [*opening, *given, said])
            self.taught += [index for index, is_taught in zip(reply, taught, strict=True) if is_taught]

    def _up_to_hints(self, lesson: Lesson) -> list[int]:
        template, encode, tokens = self._template, self._template.encode, []
        for earlier in lesson.earlier:
            tokens += [*encode(earlier.said), *template.before_reply, *encode(earlier.reply), *template.before_user]
        return [*tokens, *encode(lesson.exchange.notes), *encode(lesson.exchange.said + lesson.exchange.mark)]


def _system(rng: random.Random) -> str:
    at = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(rng.randrange(1500))
    profile = tuple(Row(text, at) for text in rng.sample(_BACKGROUND, rng.randrange(3)))
    return system_text(at.date(), Standing(profile=profile), "")


class _Student(nn.Module):
    """Only the adapter is a parameter of it, so a checkpoint is small."""

    def __init__(self, checkpoint: Checkpoint, recipe: Recipe) -> None:
        super().__init__()
        dtype = torch.bfloat16 if HALF else torch.float32
        network = AutoModelForCausalLM.from_pretrained(checkpoint.folder, dtype=dtype, attn_implementation="by_part")
        self._frozen = [network.requires_grad_(False).to(DEVICE)]
        self._template = ChatTokenizer(piecewise(original_tokenizer(checkpoint)), turn_format(checkpoint))
        self.names: list[str] = []
        self.down, self.up = nn.ParameterList(), nn.ParameterList()
        first = int((1 - recipe.layers) * checkpoint.shape.layers)
        for name, module in network.model.layers.named_modules(prefix="model.layers"):
            if isinstance(module, nn.Linear) and int(name.split(".")[2]) >= first:
                module.register_forward_hook(partial(self._adapt, len(self.names)))
                self.names.append(name)
                self.down.append(torch.randn(recipe.rank, module.in_features) * module.in_features**-0.5)
                self.up.append(torch.zeros(module.out_features, recipe.rank))

    def _adapt(self, index: int, _: nn.Module, inputs: Sequence[Tensor], output: Tensor) -> Tensor:
        down, up = (factors[index].to(output.dtype) for factors in (self.down, self.up))
        adapted: Tensor = output + inputs[0] @ down.T @ up.T
        return adapted

    def loss(self, lessons: Sequence[Lesson]) -> Tensor:
        """The mean over the replies' tokens."""
        pack = _Pack(self._template, lessons)
        ids, places, taught = (torch.tensor(row, device=DEVICE) for row in (pack.tokens, pack.places, pack.taught))
        given = {"position_ids": places[None], "views": list(pack.views()), "logits_to_keep": taught - 1}
        output = self._frozen[0](ids[None], use_cache=False, **given)
        return nn.functional.cross_entropy(output.logits[0].float(), ids[taught])

    @torch.no_grad()
    def perplexity(self, lessons: Sequence[Lesson]) -> float:
        return float(self.to(DEVICE).loss(lessons).exp())


def _batches(lessons: Sequence[Lesson], rng: random.Random) -> list[list[Lesson]]:
    ordered = sorted(rng.sample(lessons, len(lessons)), key=lambda lesson: lesson.exchange.hints)
    runs = [ordered[start : start + _RUN] for start in range(0, len(ordered), _RUN)]
    rng.shuffle(runs)
    return [[one for run in runs[start : start + _RUNS] for one in run] for start in range(0, len(runs), _RUNS)]


def train_adapter(
    checkpoint: Checkpoint, data: PublicData, work: Path, recipe: Recipe, *, steps: int | None = None
) -> tuple[dict[str, np.ndarray], float, float]:
    """The adapter's tensors, and the perplexity of people's replies to other general prompts without it and with it."""
    rng = random.Random(0)
    torch.manual_seed(0)
    work.mkdir(parents=True, exist_ok=True)
    lessons = list(own_lessons(recipe.shares, rng))
    lessons = rng.sample(lessons, min(len(lessons), _RUN * _RUNS * (steps or len(lessons))))
    general = [row for row in data.dolly() if len(row["instruction"]) < 100 and 40 < len(row["response"]) < 250]
    if recipe.teacher:
        prompts = [row["instruction"] for row in general[: 1 + len(lessons) // 36]]
        lessons += teacher_lessons(prompts, recipe.teacher, work / "teacher.json")
    aside = [Lesson(Exchange(row["instruction"]), ("", row["response"])) for row in general[-_ASIDE:]]
    student = _Student(checkpoint, recipe)
    before = student.perplexity(aside)
    rates = [(list(student.parameters()), recipe.rate)]
    fit(student, rates, _batches(lessons, rng)[:steps], student.loss, work / "adapter.pt")
    tensors = {
        f"{name}.{side}": factor.detach().half().numpy()
        for side, factors in (("down", student.down), ("up", student.up))
        for name, factor in zip(student.names, factors, strict=True)
    }
    if recipe.adjustable:
        tensors["adjustable"] = np.ones(1, np.float32)
    return tensors, before, student.perplexity(aside)
