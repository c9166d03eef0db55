"""Token F1 of short answers to a sample of LoCoMo's questions, from the messages that search finds."""

import json
import random
import string
from collections import Counter, defaultdict
from datetime import datetime
from pathlib import Path
from statistics import mean

import typer
from textblob import Word

from edge_assistant import Memory
from edge_assistant.inference.generator import Generator
from edge_assistant.inference.sampling import Sampler
from edge_assistant.memory.dates import periods, with_dates
from evals.intervals import ratio_interval
from evals.retrieval import locomo, observed

_CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
_SYSTEM = "Answer the question from the dated messages. Reply with a short phrase in their words, not a sentence."
_NOTES = "(4 March 2021) Ines: I fixed my bike on 2 March 2021.\n(9 June 2021) Tom: I love chess, and I row to relax.\n"
_EXAMPLES = [
    (f"{_NOTES}Question: When did Ines fix her bike?", "2 March 2021"),
    (f"{_NOTES}Question: What are Tom's hobbies?", "chess, rowing"),
    (f"{_NOTES}Question: Why does Tom row?", "to relax"),
]


def stems(text: str) -> Counter[str]:
    words = text.lower().translate(str.maketrans("", "", string.punctuation)).split()
    return Counter(Word(word).stem() for word in words if word not in {"a", "an", "the", "and"})


def f1(reply: str, answer: str, category: int) -> float:
    """The data set's rules: a multi-hop answer is a list, and an open-domain one ends at its first semicolon."""

    def overlap(given: Counter[str], wanted: Counter[str]) -> float:
        return 2 * (given & wanted).total() / max(1, given.total() + wanted.total())

    if category == 1:
        return mean(max(overlap(stems(r), stems(item)) for r in reply.split(",")) for item in answer.split(","))
    return overlap(stems(reply), stems(answer.split(";")[0] if category == 3 else answer))


def reply_to(question: str, at: datetime, memory: Memory, generator: Generator, top: int) -> str:
    notes = "".join(
        f"({m.said_at.day} {m.said_at:%B %Y}) {with_dates(m.text, periods(m.text, m.said_at))}\n"
        for m in sorted(memory.search_messages(question, top, at), key=lambda message: message.id)
    )
    prompt = [*generator.before_system, *generator.encode(_SYSTEM), *generator.before_first]
    for asked, answer in _EXAMPLES:
        prompt += [*generator.encode(asked), *generator.before_reply, *generator.encode(answer), *generator.before_user]
    prompt += [*generator.encode(f"{notes}Question: {question}"), *generator.before_reply]
    return "".join(text for _, text in generator.generate(prompt, Sampler(), limit=24)).strip().split("\n")[0]


def main(
    data: Path,
    work: Path,
    model: str = "quality",
    questions: int = typer.Option(40, min=1, help="The size of the sample. A larger one includes a smaller one."),
    top: int = typer.Option(3, min=1, help="Messages shown for each question."),
    seed: int = 0,
    threads: int = 0,
) -> None:
    """WORK holds the stores of `evals.retrieval locomo`. Any that are missing are made."""
    labels = {
        (sample["sample_id"], qa["question"]): (str(qa["answer"]), qa["category"])
        for sample in json.loads((data / "locomo/locomo_first5.json").read_bytes())
        for qa in sample["qa"]
        if qa["category"] in _CATEGORIES
    }
    histories = list(locomo(data))
    asked = [(history.name, question, at) for history in histories for question, at, _ in history.questions]
    random.Random(seed).shuffle(asked)
    generator, results = Generator(model, threads=threads), defaultdict(list)
    for history in histories:
        with observed(history, work) as memory:
            for name, question, at in asked[:questions]:
                if name == history.name:
                    answer, category = labels[name, question]
                    reply = reply_to(question, at, memory, generator, top)
                    results[category].append(100 * f1(reply, answer, category))
                    print(f"{results[category][-1]:3.0f} {question!r} {answer!r} -> {reply!r}", flush=True)
    print(", ".join(f"{_CATEGORIES[c]} {mean(found):.1f} (n={len(found)})" for c, found in sorted(results.items())))
    every = [score for found in results.values() for score in found]
    score, low, high = ratio_interval(every, [1] * len(every))
    print(f"F1: {score:.1f}, 95% interval {low:.1f} to {high:.1f} (n={len(every)} of {len(asked)})")


if __name__ == "__main__":
    typer.run(main)
