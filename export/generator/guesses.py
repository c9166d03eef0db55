"""Counts which token most often follows each short context in chat replies, for the generator to guess ahead by."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from edge_assistant.export.public_data import PublicData
from edge_assistant.inference.guessing import CONTEXT, TABLE, context_key

_ENTRIES = 80_000
_DOUBT = 2  # Added to each context's count, since a few sightings prove little.


def replies(data: PublicData) -> list[str]:
    """Dolly's, and the assistant's in LongMemEval."""
    chats = [chat for row in data.json("longmemeval/oracle_half.json") for chat in row["haystack_sessions"]]
    written = {turn["content"] for chat in chats for turn in chat if turn["role"] == "assistant"}
    return [*sorted(written), *(row["response"] for row in data.dolly())]


def guess_table(texts: Iterable[Sequence[int]]) -> dict[str, np.ndarray]:
    """The contexts that gain most right guesses over their own endings."""
    followers = defaultdict[tuple[int, ...], Counter[int]](Counter)
    for text in texts:
        endings = {(tuple(text[max(0, end - CONTEXT) : end]), text[end]) for end in range(1, len(text))}
        for context, token in {(ending[start:], token) for ending, token in endings for start in range(len(ending))}:
            followers[context][token] += 1  # Once for each text, so that one reply's refrain counts little.
    entries = []
    for context, counts in followers.items():
        [(token, count)] = counts.most_common(1)
        if count < 2:
            continue
        chance = count / (counts.total() + _DOUBT)
        shorter = followers[context[1:]] if len(context) > 1 else Counter()
        surprise = chance - shorter[token] / (shorter.total() + _DOUBT)
        entries.append((count * surprise, context_key(context), token, chance))
    kept = sorted(entry[1:] for entry in sorted(entries, reverse=True)[:_ENTRIES])
    columns = zip(TABLE, zip(*kept, strict=True), (np.int64, np.int32, np.float16), strict=True)
    return {name: np.array(column, dtype) for name, column, dtype in columns}
