"""Which unit to retrieve: the share of evidence chats in the top three, when each chat takes its best unit's cosine."""

from collections import defaultdict
from itertools import islice
from pathlib import Path
from statistics import mean

import numpy as np
import typer
from numpy.typing import NDArray

from edge_assistant import Memory
from evals.retrieval import SOURCES, observed


def units(memory: Memory) -> dict[str, dict[int, NDArray[np.float32]]]:
    """For each kind of unit, the vectors of each chat's."""
    store = memory.store
    found: dict[str, dict[int, NDArray[np.float32]]] = defaultdict(dict)
    for chat in memory.chats():
        messages = [message.id for message in memory.messages(chat.id)]
        facts = [fact for id_ in messages for fact in store.facts.mentioned_in(id_)]
        if passages := [entry.vector for entry in store.passages.fetch(messages, by="owner_id")]:
            found["message with its facts"][chat.id] = np.stack(passages)
            whole = np.sum(passages, 0, keepdims=True)  # A chat is longer than the encoder reads.
            found["whole chat"][chat.id] = whole / np.linalg.norm(whole)
        if facts:
            entries = store.fact_entries.fetch([fact.id for fact in facts], by="owner_id")
            found["fact"][chat.id] = np.stack([entry.vector for entry in entries])
            found["a chat's facts"][chat.id] = memory.models.encoder.passages([" ".join(f.text for f in facts)])
    return found


def main(name: str, data: Path, work: Path, every: int = 1) -> None:
    """The arguments are those of evals.retrieval."""
    shares = defaultdict(list)
    for history in islice(SOURCES[name](data), 0, None, every):
        with observed(history, work) as memory:
            kinds = units(memory)
            messages = [message for chat in memory.chats() for message in memory.messages(chat.id)]
            for question, _, evidence in history.questions:
                asked = memory.models.encoder.question(question)
                wanted = {message.chat_id for message in messages if message.text in evidence}
                for kind, chats in kinds.items():
                    ranked = sorted(((float((rows @ asked).max()), id_) for id_, rows in chats.items()), reverse=True)
                    shares[kind].append(len(wanted & {id_ for _, id_ in ranked[:3]}) / len(wanted))
    for kind, found in shares.items():
        print(f"{kind}: {mean(found):.1%} (n={len(found)})")


if __name__ == "__main__":
    typer.run(main)
