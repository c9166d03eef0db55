"""Trains a low-rank adapter that teaches a small generator to answer from memories. `layer.py` merges it.

It learns from our model-labelled replies, and from the `quality` generator's replies to general prompts. A step packs
several exchanges behind one system prompt, and a mask keeps them apart. In some, it also keeps the memories apart, so
that the model can read them encoded separately (FiD).
"""

import json
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from functools import partial
from pathlib import Path

import numpy as np
import torch
from rich.progress import track
from torch import Tensor, nn
from transformers import AutoModelForCausalLM

from edge_assistant.chat.calculator import work_out
from edge_assistant.chat.prompt import FIXED, Exchange, exchange_for, system_text, worked_out
from edge_assistant.chat.tags import CALCULATION
from edge_assistant.export.generator.checkpoint import Checkpoint
from edge_assistant.export.generator.template import turn_format
from edge_assistant.export.generator.tokenizer import original_tokenizer, piecewise
from edge_assistant.export.public_data import PublicData
from edge_assistant.export.training import DEVICE, fit
from edge_assistant.inference.chat_tokenizer import ChatTokenizer
from edge_assistant.inference.generator import Generator
from edge_assistant.inference.sampling import Sampler
from edge_assistant.recall.evidence import Evidence, Purpose, Row, Standing
from edge_assistant.recall.intent import Intent

_REPLIES = Path(__file__).parent / "data/replies.txt"
_RANK, _ADAPTED_SHARE, _BATCH = 8, 0.6, 14  # The lower layers are left alone, which spares their backward pass.
_TEACHER_TOKENS = 48
_LATER = "Later: "
_PURPOSES: dict[str, Purpose | None] = {
    "answer": "answer",
    "unknown": "answer",
    "advice": "advise",
    "write": "write",
    "ignore": None,
}
_FLAGS = {"cannot": "action", "news": "news", "danger": "danger", "sad": "sad"}


@dataclass(frozen=True)
class Lesson:
    exchange: Exchange
    whole: bool = True  # The reply ends of itself.


def _own_lessons(rng: random.Random) -> list[Lesson]:
    lines = _REPLIES.read_text("utf-8").splitlines()
    return [_lesson(*line.replace("\\n", "\n").split("¦"), rng=rng) for line in lines]


def _lesson(kind: str, given: str, message: str, reply: str, *, rng: random.Random) -> Lesson:
    at = datetime(2026, 1, 1, tzinfo=UTC) - timedelta(rng.randrange(400))
    rows = tuple(_row(text, at - timedelta(rng.randrange(30, 200)), at) for text in given.split(" // ") if text)
    intent = Intent(message, at, flags=frozenset([_FLAGS[kind]] if kind in _FLAGS else []))
    evidence = Evidence(rows, purpose=_PURPOSES[kind]) if kind in _PURPOSES else Evidence(heed=rows * (kind == "heed"))
    exchange = exchange_for(intent, evidence, Standing(wishes=rows if kind == "wish" else ()), "")
    if kind == "maths":
        reply = f"{worked_out(given, work_out(given, at.date()) or '')} {reply}"
    return Lesson(replace(exchange, reply=reply))


def _row(text: str, earlier: datetime, later: datetime) -> Row:
    return Row(text.removeprefix(_LATER), later if text.startswith(_LATER) else earlier)


def _teacher_lessons(prompts: Sequence[str], teacher: str, saved: Path) -> list[Lesson]:
    replies: dict[str, tuple[str, bool]] = json.loads(saved.read_bytes()) if saved.exists() else {}
    if missing := [prompt for prompt in prompts if prompt not in replies]:
        generator = Generator(teacher)
        opening = [*generator.before_system, *generator.encode(FIXED), *generator.before_first]
        for prompt in track(missing, "Asking the teacher"):
            tokens = [*opening, *generator.encode(prompt), *generator.before_reply]
            pieces = [piece for _, piece in generator.generate(tokens, Sampler(), limit=_TEACHER_TOKENS)]
            replies[prompt] = ("".join(pieces), len(pieces) < _TEACHER_TOKENS)
            saved.write_text(json.dumps(replies), "utf-8")
        generator.close()
    return [Lesson(Exchange(prompt, replies[prompt][0]), whole=replies[prompt][1]) for prompt in prompts]


class _Student(nn.Module):
    """Only the adapter is a parameter of it, so a checkpoint is small."""

    def __init__(self, checkpoint: Checkpoint, template: ChatTokenizer) -> None:
        super().__init__()
        network = AutoModelForCausalLM.from_pretrained(checkpoint.folder, dtype=torch.float32)
        self._frozen, self._template = [network.requires_grad_(False).to(DEVICE)], template
        self.names: list[str] = []
        self.down, self.up = nn.ParameterList(), nn.ParameterList()
        first = int((1 - _ADAPTED_SHARE) * checkpoint.shape.layers)
        for name, module in network.model.layers.named_modules(prefix="model.layers"):
            if isinstance(module, nn.Linear) and int(name.split(".")[2]) >= first:
                module.register_forward_hook(partial(self._adapt, len(self.names)))
                self.names.append(name)
                self.down.append(torch.randn(_RANK, module.in_features) * module.in_features**-0.5)
                self.up.append(torch.zeros(module.out_features, _RANK))

    def _adapt(self, index: int, _: nn.Module, inputs: Sequence[Tensor], output: Tensor) -> Tensor:
        adapted: Tensor = output + inputs[0] @ self.down[index].T @ self.up[index].T
        return adapted

    def loss(self, lessons: Sequence[Lesson]) -> Tensor:
        """The mean over the replies' tokens."""
        rng, template, encode = random.Random(lessons[0].exchange.said), self._template, self._template.encode
        today = date(2026, 1, 1) + timedelta(rng.randrange(1500))
        system = FIXED + system_text(today, Standing(), "")
        tokens = [*template.before_system, *encode(system), *template.before_first]
        shared, positions, taught, hidden = len(tokens), list(range(len(tokens))), list[int](), []
        for lesson in lessons:
            start, exchange = len(tokens), lesson.exchange
            lines, apart = exchange.notes.splitlines(keepends=True), rng.random() < 0.4
            tokens += encode("".join(lines[:2]))  # The tag and the heading; a memory on each line follows.
            notes = len(tokens)
            for words in map(encode, lines[2:-1]):
                if apart:
                    hidden.append((len(tokens), len(tokens) + len(words), notes))
                tokens += words
            tokens += [
                *encode("".join(lines[-1:])),
                *encode(exchange.said),
                *encode(exchange.hint),
                *template.before_reply,
            ]
            if exchange.reply.startswith(CALCULATION):  # Code opens a sum, and the model must not learn to.
                tokens += encode(CALCULATION)
            reply = encode(exchange.reply.removeprefix(CALCULATION)) + template.before_user[: lesson.whole]
            taught += range(len(tokens), len(tokens) + len(reply))
            tokens += reply
            positions += range(shared, shared + len(tokens) - start)
            hidden.append((start, len(tokens), shared))
        seen = torch.ones(len(tokens), len(tokens), dtype=torch.bool, device=DEVICE).tril()
        for start, end, since in hidden:
            seen[start:end, since:start] = False
        ids, places, targets = (torch.tensor(values, device=DEVICE) for values in (tokens, positions, taught))
        output = self._frozen[0](ids[None], seen[None, None], places[None], logits_to_keep=targets - 1, use_cache=False)
        return nn.functional.cross_entropy(output.logits[0], ids[targets])

    @torch.no_grad()
    def perplexity(self, lessons: Sequence[Lesson]) -> float:
        return float(torch.stack([self.loss(batch) for batch in _batches(lessons)]).mean().exp())


def _batches(lessons: Sequence[Lesson]) -> list[Sequence[Lesson]]:
    return [lessons[start : start + _BATCH] for start in range(0, len(lessons), _BATCH)]


def train_adapter(
    checkpoint: Checkpoint, data: PublicData, work: Path, *, teacher: str = "quality", steps: int | None = None
) -> tuple[dict[str, np.ndarray], float, float]:
    """The adapter's tensors, and the perplexity of people's replies to other general prompts without it and with it.

    The teacher must be set up.
    """
    rng = random.Random(0)
    torch.manual_seed(0)
    work.mkdir(parents=True, exist_ok=True)
    own = _own_lessons(rng)
    own = rng.sample(own, min(len(own), _BATCH * steps if steps else len(own)))
    general = [row for row in data.dolly() if len(row["instruction"]) < 100 and 40 < len(row["response"]) < 250]
    count = 1 + len(own) // 12
    lessons = own + _teacher_lessons([row["instruction"] for row in general[:count]], teacher, work / "teacher.json")
    aside = [Lesson(Exchange(row["instruction"], row["response"])) for row in general[-1 - count // 2 :]]
    rng.shuffle(lessons)
    template = ChatTokenizer(piecewise(original_tokenizer(checkpoint)), turn_format(checkpoint))
    student = _Student(checkpoint, template).to(DEVICE)
    before = student.perplexity(aside)
    fit(student, [(list(student.parameters()), 1.5e-3)], _batches(lessons)[:steps], student.loss, work / "adapter.pt")
    tensors = {
        f"{name}.{side}": factor.detach().half().numpy()
        for side, factors in (("down", student.down), ("up", student.up))
        for name, factor in zip(student.names, factors, strict=True)
    }
    return tensors, before, student.to(DEVICE).perplexity(aside)
