"""Evidence found in the top 10 messages, on LoCoMo, LongMemEval-S or MSC, by each stage of search."""

import gzip
import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import torch
import typer
from transformers import AutoModel, AutoTokenizer

from edge_assistant import Memory
from edge_assistant.export.encoder.examples import conversations
from edge_assistant.export.encoder.export import ENCODER, REVISION
from edge_assistant.export.encoder.train import vectors
from edge_assistant.export.public_data import PublicData
from edge_assistant.export.training import DEVICE
from evals.harness import MODELS

_NAMES = ("Anna", "Ben", "Cara", "Dev", "Eli", "Fay", "Gus", "Hana")  # Few, so that a name does not give a chat away.


class History(NamedTuple):
    name: str
    messages: list[tuple[str, datetime, str]]  # text, time, chat
    questions: list[tuple[str, datetime, set[str]]]  # text, time, the evidence's texts


def locomo(data: Path) -> Iterator[History]:
    for sample in json.loads((data / "locomo/locomo_first5.json").read_bytes()):
        sessions, messages, texts = sample["conversation"], [], {}
        for name, turns in sessions.items():
            for turn in turns if isinstance(turns, list) else []:
                at = datetime.strptime(sessions[f"{name}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
                texts[turn["dia_id"]] = f"{turn['speaker']}: {turn['text']}"
                messages.append((texts[turn["dia_id"]], at, name))
        questions = [
            (qa["question"], at, evidence)
            for qa in sample["qa"]
            if qa["category"] < 5 and (evidence := {texts[id_] for id_ in qa["evidence"] if id_ in texts})
        ]
        yield History(sample["sample_id"], messages, questions)


def longmemeval(data: Path) -> Iterator[History]:
    def when(text: str) -> datetime:
        return datetime.strptime(text, "%Y/%m/%d (%a) %H:%M").replace(tzinfo=UTC)

    with gzip.open(data / "longmemeval/s_sample.jsonl.gz") as rows:
        for row in map(json.loads, rows):
            sessions = zip(row["haystack_sessions"], row["haystack_dates"], row["haystack_session_ids"], strict=True)
            turns = [
                (t, when(day), name)
                for ts, day, name in sessions
                for t in ts
                if t["role"] == "user" and t["content"].strip()
            ]
            if evidence := {turn["content"] for turn, *_ in turns if turn.get("has_answer")}:
                messages = [(turn["content"], at, name) for turn, at, name in turns]
                yield History(row["question_id"], messages, [(row["question"], when(row["question_date"]), evidence)])


def msc(data: Path) -> Iterator[History]:
    """The conversations set aside from training that have our questions, all in one store."""
    history, at = History("msc", [], []), datetime(2026, 1, 1, tzinfo=UTC)
    labelled = [one for one in conversations(PublicData(data), set_aside=True) if one[1]]
    for i, (turns, queries) in enumerate(labelled):
        names = [_NAMES[2 * i % len(_NAMES) + speaker] for speaker in (0, 1)]
        texts = {key: f"{names[speaker]}: {text}" for key, (speaker, text) in turns.items()}
        history.messages.extend((text, at, f"{i} {key[0]}") for key, text in texts.items())
        history.questions.extend(
            (query.format(A=names[0], B=names[1]), at, {texts[key] for key in keys}) for query, *keys in queries
        )
    yield history


@contextmanager
def observed(history: History, work: Path) -> Iterator[Memory]:
    with Memory.open(work / history.name) as opened:
        memory = Memory(opened.store, opened.settings, MODELS)
        saved = sum(chat.messages for chat in memory.chats())
        for text, at, chat in history.messages[saved:]:
            memory.observe(text, at=at, chat=chat)
        yield memory


def stages(memory: Memory, question: str, at: datetime) -> dict[str, set[str]]:
    passages = memory.store.passages

    def texts(entries: list[int]) -> set[str]:
        return {m.text for m in memory.store.chats.by_id(e.owner_id for e in passages.fetch(entries)).values()}

    return {
        "BM25": texts(list(passages.matching(question, 10))),
        "trained dense": texts(passages.index.nearest(memory.models.encoder.question(question), 10)),
        "hybrid": {message.text for message in memory.search_messages(question, at=at, rerank=False)},
        "reranked": {message.text for message in memory.search_messages(question, at=at)},
    }


@torch.no_grad()
def untrained_dense(history: History) -> list[set[str]]:
    """For each question, the top 10 messages by e5-small-v2 as it comes."""
    model, tokenizer = (auto.from_pretrained(ENCODER, revision=REVISION) for auto in (AutoModel, AutoTokenizer))
    texts = sorted({text for text, *_ in history.messages}, key=len)
    stored = torch.cat(
        [vectors(model.to(DEVICE), tokenizer, "passage", texts[i : i + 16]) for i in range(0, len(texts), 16)]
    )
    asked = vectors(model, tokenizer, "query", [question for question, *_ in history.questions])
    return [{texts[place] for place in row} for row in (asked @ stored.T).topk(10).indices.tolist()]


SOURCES = {"locomo": locomo, "longmemeval": longmemeval, "msc": msc}


def main(name: str, data: Path, work: Path, every: int = 1) -> None:
    """NAME is locomo, longmemeval or msc. `--every 3` takes a third of the histories. WORK keeps the stores."""
    shares = defaultdict(list)
    for history in islice(SOURCES[name](data), 0, None, every):
        with observed(history, work) as memory:
            for (question, at, evidence), untrained in zip(history.questions, untrained_dense(history), strict=True):
                for stage, found in ({"untrained dense": untrained} | stages(memory, question, at)).items():
                    shares[stage].append(len(evidence & found) / len(evidence))
    for stage, found_shares in shares.items():
        whole = mean(share == 1 for share in found_shares)
        print(f"{stage}: share of evidence {mean(found_shares):.1%}, all of it {whole:.1%} (n={len(found_shares)})")


if __name__ == "__main__":
    typer.run(main)
