"""Search examples, drawn anew for each epoch: a query, the passage that serves it, and hard negatives."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from edge_assistant.export.public_data import PublicData
from edge_assistant.export.reader import corpus
from edge_assistant.export.reader.corpus import Bm25, typed
from edge_assistant.text import content_words

CANDIDATES = 6
_QUESTIONS = Path(__file__).parent / "data/msc_questions.txt"
_THIRD_PERSON = {
    "do i": "does {}", "am i": "is {}", "have i": "has {}", "don't i": "doesn't {}", "i am": "{} is", "i'm": "{} is",
    "i have": "{} has", "i've": "{} has", "i": "{}", "me": "{}", "my": "{}'s", "our": "{}'s", "we": "{}",
}  # fmt: skip
_FIRST_PERSON = re.compile(rf"\b({'|'.join(_THIRD_PERSON)})\b", re.I)
Turn = tuple[int, str]  # The speaker, and the text.


@dataclass(frozen=True)
class Example:
    query: str
    passages: list[str]  # CANDIDATES of them. The first is the right one.
    also_right: frozenset[str] = frozenset()


def about(name: str, text: str) -> str:
    return _FIRST_PERSON.sub(lambda match: _THIRD_PERSON[match[0].lower()].format(name), text)


def conversations(data: PublicData, *, set_aside: bool = False) -> Iterator[tuple[dict[str, Turn], list[list[str]]]]:
    """Each pair of MSC speakers' turns by `session:turn`, and queries, each followed by the turns that serve it.

    The queries are our questions, which call the speakers {A} and {B}, or else the data set's own facts.
    """
    labelled = defaultdict(list)
    for line in _QUESTIONS.read_text("utf-8").splitlines():
        pair, question, evidence = line.split("¦")
        labelled[pair].append([question, *evidence.split()])
    pairs = defaultdict(list)
    for row in data.msc_rows(set_aside=set_aside):
        pairs[row["initial_data_id"]].append(row["dialog"])
    for pair, sessions in pairs.items():
        numbered = {f"{s}:{i}": (i % 2, turn) for s, turns in enumerate(sessions, 1) for i, turn in enumerate(turns)}
        facts = [
            [about("{" + "AB"[speaker] + "}", fact), key]
            for key, (speaker, turn) in numbered.items()
            for fact in turn.get("persona_text", "").split(". ")[:1]
            if content_words(fact) & content_words(turn["text"]) and not set_aside
        ]
        # Session 1 has no labels of ours, so its turns could be false negatives.
        kept = {key: (who, t["text"]) for key, (who, t) in numbered.items() if not (pair in labelled and key[0] == "1")}
        yield kept, labelled.get(pair, facts)


class Examples:
    def __init__(self, data: PublicData, rng: random.Random) -> None:
        self.rng, self.needs, passing = rng, corpus.needs(), corpus.told_in_passing()
        self.told = [*corpus.told_alone(), *corpus.told_among_rivals(), *(one for one, _ in passing)]
        self.hard, self.facts = corpus.hard_negatives(self.told), [one.text for one in self.told]
        self.requests = corpus.chatter("task", "knowledge_question")
        self.prose = [row["instruction"] for row in data.dolly() if len(row["instruction"]) < 200] + self.requests
        self.names = sorted(
            set(re.findall(r"\b(?:is called|sister|brother|friend) ([A-Z][a-z]+)", " ".join(self.facts)))
        )
        self.conversations = [
            (turns, queries, Bm25([t for _, t in turns.values()])) for turns, queries in conversations(data)
        ]

    def batches(self, count: int, size: int) -> list[list[Example]]:
        batches: list[list[Example]] = []
        while len(batches) < count:
            examples = [*self._questions(), *self._needs(), *self._dialogues()]
            self.rng.shuffle(examples)
            batches += [examples[start : start + size] for start in range(0, len(examples) - size, size)]
        return batches[:count]

    def _negatives(self, *sources: tuple[Sequence[str], int], rest: Sequence[str]) -> list[str]:
        """At most so many from each source, filled up from `rest`."""
        drawn = [text for texts, most in sources for text in self.rng.sample(texts, min(most, len(texts)))]
        return [*drawn, *self.rng.choices(rest, k=CANDIDATES)][: CANDIDATES - 1]

    def _buried(self, text: str) -> str:
        """As it might stand in a longer message."""
        parts = [text, *self.rng.sample(self.prose, self.rng.choice([0, 1, 2, 3]))]
        return " ".join(self.rng.sample(parts, len(parts)))

    def _questions(self) -> Iterator[Example]:
        rng = self.rng
        for one in self.told:
            for question in filter(None, (*one.questions, one.shapes)):
                hard = self.hard.get(question, [])[:12]
                passages, draw = [one.text, *self._negatives((one.rivals, 2), (hard, 2), rest=self.facts)], rng.random()
                if draw < 0.3:
                    passages = [self._buried(text) for text in passages]
                elif draw < 0.55 and question != one.shapes and _FIRST_PERSON.search(question):
                    name, other = rng.sample(self.names, 2)
                    question, passages = about(name, question), [f"{name}: {text}" for text in passages]
                    passages[-1] = f"{other}: {rng.choice(self.facts)}"
                yield Example(typed(question, rng), passages)

    def _needs(self) -> Iterator[Example]:
        for need in self.needs:
            near = frozenset(fact for other in self.needs if other.group == need.group for fact in other.useful)
            for request in need.requests:
                for fact in self.rng.sample(need.useful, 2):
                    negatives = self._negatives((need.useless, 2), rest=self.facts)
                    yield Example(typed(request, self.rng), [fact, *negatives], near)

    def _dialogues(self) -> Iterator[Example]:
        rng = self.rng
        for turns, queries, index in self.conversations:
            ours = "?" in queries[0][0]
            for query, *evidence in queries * 2 if ours else rng.sample(queries, min(6, len(queries))):
                names = rng.sample(self.names, 2)
                said = {key: f"{names[speaker]}: {text}" for key, (speaker, text) in turns.items()}
                right, texts = [said[key] for key in evidence], list(said.values())
                query = query.replace("{A}", names[0]).replace("{B}", names[1])
                hard = [texts[place] for place in index.best(query, 8) if texts[place] not in right]
                negatives = self._negatives((hard, 3 if ours else 1), rest=[t for t in texts if t not in right])
                yield Example(query, [rng.choice(right), *negatives], frozenset(right))
