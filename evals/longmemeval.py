"""Answers to LongMemEval's questions, each asked in a fresh chat of a store that holds its history, replies included.

No model judges a reply: it is right if its first 600 characters hold the reference answer. Preference questions have no
short answer, so they are scored on whether an evidence message was recalled.
"""

import gzip
import json
import random
import re
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from edge_assistant import Assistant, Chat, Memory
from edge_assistant.memory.amounts import amounts
from edge_assistant.text import content_words
from evals.harness import MODELS, Case, report
from evals.reply_sets import ADMITS, start_of_reply

_OTHER_CHATS = 4
_SHARED_WORDS = 0.6


def when(text: str) -> datetime:
    return datetime.strptime(text, "%Y/%m/%d (%a) %H:%M").replace(tzinfo=UTC)


def _chats(question: Case) -> list[tuple[datetime, list[Case]]]:
    return list(zip(map(when, question["haystack_dates"]), question["haystack_sessions"], strict=True))


def _sample(data: Path, seed: int, *, full: bool) -> Iterator[tuple[Case, list[tuple[datetime, list[Case]]]]]:
    """Questions with their chats, in an order that the seed fixes. Other chats are those of other questions."""
    rng = random.Random(seed)
    if full:
        with gzip.open(data / "longmemeval/s_sample.jsonl.gz") as rows:
            questions = list(map(json.loads, rows))
    else:
        questions = json.loads((data / "longmemeval/oracle_half.json").read_bytes())
    for question in rng.sample(questions, len(questions)):
        chats = _chats(question)
        others = [] if full else rng.sample([one for one in questions if one is not question], _OTHER_CHATS)
        chats += [(rng.choice(chats)[0], rng.choice(other["haystack_sessions"])) for other in others]
        yield question, sorted(chats, key=lambda chat: chat[0])


def _fill(memory: Memory, chats: list[tuple[datetime, list[Case]]]) -> None:
    if not memory.count_chats():
        with memory.store.db.transaction():
            for number, (at, turns) in enumerate(chats):
                for turn in turns:
                    memory.store.chats.add_message(str(number), turn["role"], turn["content"], at)
    memory.learner.catch_up()


def holds_answer(reply: str, answer: str) -> bool:
    """A short answer with a number needs that number before any other. Any other needs most of its words."""
    first = re.split(r"\.\s|\(", answer)[0]
    if (numbers := amounts(first)) and len(first.split()) <= 5:
        return numbers[0].value in [amount.value for amount in amounts(reply)[:2]]
    words = content_words(first)
    return len(words & content_words(reply)) >= _SHARED_WORDS * len(words)


def _is_right(question: Case, reply: str, recalled: list[str]) -> bool:
    if question["question_id"].endswith("_abs"):
        return bool(ADMITS.search(reply))
    if question["question_type"] == "single-session-preference":
        evidence = [
            turn["content"] for chat in question["haystack_sessions"] for turn in chat if turn.get("has_answer")
        ]
        return bool(set(evidence) & set(recalled))
    return holds_answer(reply, str(question["answer"]))


def main(
    data: Path,
    work: Path,
    questions: Annotated[int, typer.Option(help="The size of the sample. A larger one includes a smaller one.")] = 60,
    full: Annotated[bool, typer.Option(help="Whole histories, not the evidence chats and four others.")] = False,
    generator: Annotated[bool, typer.Option(help="Without it, `ask` answers.")] = True,
    seed: int = 0,
) -> None:
    """WORK keeps the stores."""
    results, assistant = [], None
    with ExitStack() as stack:
        for _, (question, chats) in zip(range(questions), _sample(data, seed, full=full), strict=False):
            home = work / f"{question['question_id']}{'-full' * full}"
            opened = stack.enter_context(Memory.open(home, catch_up=False))
            memory = Memory(opened.store, opened.settings, MODELS)
            _fill(memory, chats)
            text, at = question["question"], when(question["question_date"])
            if generator:
                assistant = assistant or stack.enter_context(Assistant(memory, "quality"))
                chat = Chat(memory, assistant.writer, private=True)
                reply, rows = start_of_reply(chat, text, at), chat.last.recalled if chat.last else []
            else:
                found = memory.ask(text, at)
                reply, rows = (found.answer, list(found.sources)) if found else ("You haven't told me.", [])
            recalled = [message.text for row in rows if (message := memory.message(row.message_id))]
            results.append((question["question_type"], _is_right(question, reply, recalled)))
            print(
                f"{'right' if results[-1][1] else 'MISS'} {text!r} {question['answer']!r:.90} -> {reply!r:.300}",
                flush=True,
            )
    report(results)


if __name__ == "__main__":
    typer.run(main)
