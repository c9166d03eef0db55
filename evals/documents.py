"""Questions about whole articles, from SQuAD 2.0 (Rajpurkar et al., CC BY-SA 4.0): half have no answer.

    python -m evals.documents DATA --questions 40
    python -m evals.documents DATA --questions 200 --no-generator

An answerable question is right if the reply holds one of its answers before the quotation, and an unanswerable one if
the reply says that the document does not say. Without the generator, the quotation must hold the answer instead.
"""

import json
import random
import re
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import typer

from edge_assistant import Assistant, Memory, Text
from edge_assistant.chat.reading import Desk
from edge_assistant.text import moment
from evals.harness import empty_memory, report

_DECLINES = re.compile(r"does not (\w+ )?(say|state|mention|specify|provide)")


class Question(NamedTuple):
    title: str
    text: str
    answers: list[str]


def sample(data: Path, count: int, seed: int) -> tuple[dict[str, str], list[Question]]:
    """Each article's text, and as many answerable questions as unanswerable ones."""
    articles = json.loads((data / "squad2/dev-v2.0-half.json").read_text("utf-8"))["data"]
    texts = {one["title"]: "\n\n".join(part["context"] for part in one["paragraphs"]) for one in articles}
    questions = [
        Question(article["title"], asked["question"].strip(), [answer["text"] for answer in asked["answers"]])
        for article in articles
        for paragraph in article["paragraphs"]
        for asked in paragraph["qas"]
    ]
    chance = random.Random(seed)
    halves = ([one for one in questions if bool(one.answers) == has_answer] for has_answer in (True, False))
    return texts, sorted(one for half in halves for one in chance.sample(half, count // 2))


def is_right(question: Question, reply: str) -> bool:
    if _DECLINES.search(reply):
        return not question.answers
    return any(_plain(answer) in _plain(reply) for answer in question.answers)


def _plain(text: str) -> str:
    words = [word for word in re.findall(r"\w+", text.lower()) if word not in ("a", "an", "the")]
    return f" {' '.join(words)} "


def _generated(assistant: Assistant, file: Path, question: Question) -> str:
    chat = assistant.new_chat(private=True)
    chat.read(file)
    return "".join(chat.send(question.text)).partition("\n\n> ")[0]


def _quoted(desk: Desk, memory: Memory, file: Path, question: Question) -> str:
    desk.open(file)
    steps = desk.steps(memory.recaller.route(question.text, moment()))
    return "".join(step.text for step in steps if isinstance(step, Text))


def main(data: Path, questions: int = 40, seed: int = 0, generator: bool = True, model: str = "quality") -> None:
    texts, asked = sample(data, questions, seed)
    results = []
    with empty_memory() as memory, TemporaryDirectory() as folder:
        assistant, desk = Assistant(memory, model) if generator else None, Desk(memory)
        for title, group in groupby(asked, lambda question: question.title):
            file = Path(folder, "article.txt")
            file.write_text(texts[title], "utf-8")
            for question in group:
                reply = _generated(assistant, file, question) if assistant else _quoted(desk, memory, file, question)
                results.append(("answerable" if question.answers else "unanswerable", is_right(question, reply)))
                if not results[-1][1]:
                    print(f"{question.text} {question.answers[:1]} -> {reply.strip()!r}", flush=True)
        if assistant:
            assistant.unload()
    report(results)


if __name__ == "__main__":
    typer.run(main)
