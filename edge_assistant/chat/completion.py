"""Guesses the word that is being typed. A question's last word often decides what is recalled, and if it is guessed a
few keys early, the generator has read the whole prompt before Enter. A wrong guess only wastes that reading.
"""

import re
from collections import Counter

from edge_assistant.api import Memory
from edge_assistant.text import STOP_WORDS

_BEGUN = re.compile(r"(?<![\w'’])[A-Za-z]{2,20}\Z")
_PASSAGES = 20


def completed(text: str, memory: Memory) -> str:
    """With its last word ended as the user's own messages most often end it, or else as common text does."""
    match = _BEGUN.search(text[-40:])
    if match is None or (start := match[0].lower()) in STOP_WORDS:
        return text
    passages = memory.store.passages
    holding = passages.fetch(passages.words.beginning(start, _PASSAGES))
    used = Counter(word for entry in holding for word in re.findall(rf"\b{start}[a-z]*", entry.text.lower()))
    if start in used:
        return text
    word = used.most_common(1)[0][0] if used else memory.models.encoder.commonest_beginning(start)
    return text + word.removeprefix(start)
