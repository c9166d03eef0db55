"""What an adapter is taught: our model-labelled replies and a teacher's, each worded as a real turn is."""

import json
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from rich.progress import track

from edge_assistant.chat.calculator import work_out
from edge_assistant.chat.prompt import FIXED, Exchange, exchange_for, worked_out
from edge_assistant.export.marked import fields, read_lines
from edge_assistant.inference.generator import Generator
from edge_assistant.inference.sampling import Sampler
from edge_assistant.recall.evidence import Evidence, Purpose, Row, Standing
from edge_assistant.recall.intent import Intent

_DATA = Path(__file__).parent / "data"
_TEACHER_TOKENS = 48
_LATER, _TURN = "Later: ", " >> "
_PURPOSES: dict[str, Purpose | None] = {
    "answer": "answer",
    "unknown": "answer",
    "gather": "gather",
    "advice": "advise",
    "write": "write",
    "ignore": None,
}
_FLAGS = {"cannot": "action", **{flag: flag for flag in ("news", "danger", "sad", "foreign", "maths")}}
_UNFLAGGED = 0.15  # The share of lessons with no hint for their kind, as when the router misses it.


@dataclass(frozen=True)
class Lesson:
    exchange: Exchange
    reply: tuple[str, ...]  # By turns, what code writes and what the generator is to.
    earlier: tuple[Exchange, ...] = ()
    whole: bool = True  # The reply ends of itself.


def own_lessons(shares: Mapping[str, float], rng: random.Random) -> Iterator[Lesson]:
    """`shares` gives the part to take of each data file, or of one kind in it, as in `requests:maths`."""
    for path in sorted(_DATA.glob("*.txt")):
        for line in read_lines(path):
            kind, given, message, reply = fields(line.replace("\\n", "\n"))
            if rng.random() < shares.get(f"{path.stem}:{kind}", shares.get(path.stem, 0)):
                yield _lesson(kind, given, message, reply, rng)


def _lesson(kind: str, given: str, message: str, reply: str, rng: random.Random) -> Lesson:
    at = datetime(2026, 1, 1, tzinfo=UTC) - timedelta(rng.randrange(400))
    *turns, text = message.split(_TURN)
    rows = [_row(told, at - timedelta(rng.randrange(30, 200)), at) for told in given.split(" // ") if told]
    rng.shuffle(rows)
    if kind in _PURPOSES:
        evidence = Evidence(tuple(rows), purpose=_PURPOSES[kind])
    else:
        evidence = Evidence(heed=tuple(rows) * (kind == "heed"))
    is_flagged = kind in _FLAGS and (kind == "maths" or rng.random() > _UNFLAGGED)
    ask = "fact" if evidence.purpose == "answer" else "none"
    intent = Intent(text, at, ask=ask, flags=frozenset([_FLAGS[kind]] if is_flagged else []))
    exchange = exchange_for(intent, evidence, Standing(wishes=tuple(rows) * (kind == "wish")), "")
    parts = _with_sum(given, reply, at.date()) if kind == "maths" else ("", reply)
    return Lesson(exchange, parts, tuple(map(Exchange, turns[::2], turns[1::2])))


def _with_sum(expression: str, reply: str, today: date) -> tuple[str, ...]:
    """The sum is set up apart from the chat and worked out by code, so only its wording is learned."""
    return worked_out(expression, work_out(expression, today) or ""), f" {reply}"


def _row(text: str, earlier: datetime, later: datetime) -> Row:
    return Row(text.removeprefix(_LATER), later if text.startswith(_LATER) else earlier)


def teacher_lessons(prompts: Sequence[str], teacher: str, saved: Path) -> list[Lesson]:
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
    return [Lesson(Exchange(prompt), ("", replies[prompt][0]), whole=replies[prompt][1]) for prompt in prompts]
