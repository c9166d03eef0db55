"""Evidence found in the top 10 messages, on LoCoMo or LongMemEval-S, by each stage of search."""

import gzip
import json
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import typer

from edge_assistant.memory.memory import Memory
from evals.extraction import MODELS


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


def stages(memory: Memory, question: str, at: datetime) -> dict[str, set[str]]:
    passages = memory.store.passages

    def texts(entries: list[int]) -> set[str]:
        return {m.text for m in memory.store.chats.by_id(e.owner_id for e in passages.fetch(entries)).values()}

    return {
        "BM25": texts(list(passages.matching(question, 10))),
        "dense": texts(passages.index.nearest(memory.models.encoder.question(question), 10)),
        "hybrid": {message.text for message in memory.search_messages(question, at=at, rerank=False)},
        "reranked": {message.text for message in memory.search_messages(question, at=at)},
    }


def main(name: str, data: Path, work: Path, histories: int = 1000) -> None:
    """NAME is locomo or longmemeval. The stores are kept in WORK for the next run."""
    shares = defaultdict(list)
    for history in islice({"locomo": locomo, "longmemeval": longmemeval}[name](data), histories):
        with Memory.open(work / history.name) as opened:
            memory = Memory(opened.store, opened.settings, MODELS)
            for text, at, chat in history.messages[memory.store.db.value("SELECT count(*) FROM messages") :]:
                memory.observe(text, at=at, chat=chat)
            for question, at, evidence in history.questions:
                for stage, found in stages(memory, question, at).items():
                    shares[stage].append(len(evidence & found) / len(evidence))
    for stage, found_shares in shares.items():
        whole = mean(share == 1 for share in found_shares)
        print(f"{stage}: share of evidence {mean(found_shares):.1%}, all of it {whole:.1%} (n={len(found_shares)})")


if __name__ == "__main__":
    typer.run(main)
