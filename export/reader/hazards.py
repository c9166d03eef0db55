"""The reader's examples for the reference of hazards: who has which condition, and what would run into a hazard."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from edge_assistant.export.marked import read_blocks, share
from edge_assistant.export.reader.corpus import Bm25, typed
from edge_assistant.export.reader.pairs import Pair

_DATA = Path(__file__).parent / "data/hazards"
_RIVALS = 5


@dataclass
class Examples:
    """Texts for which a list of terms holds, and near misses."""

    terms: list[str]
    yes: list[str] = field(default_factory=list)
    no: list[str] = field(default_factory=list)

    def with_term(self, term: str, rng: random.Random) -> str | None:
        """One of the texts that name a term, with another in its place."""
        named = re.compile("|".join(rf"\b{re.escape(own)}s?\b" for own in sorted(self.terms, key=len)[::-1]), re.I)
        texts = [text for text in self.yes if len(named.findall(text)) == 1]
        return named.sub(lambda _: term, rng.choice(texts)) if texts else None


def _parsed(block: Sequence[str]) -> list[Examples]:
    """The condition, and then each of its hazards."""
    parts: list[Examples] = []
    for sign, text in (line.split(" ", 1) for line in block):
        if sign in ("=", "H"):
            parts.append(Examples(text.split(", ")))
        else:
            (parts[-1].yes if sign == "+" else parts[-1].no).append(text)
    return parts


class Hazards:
    def __init__(self, strangers: Sequence[str], rng: random.Random, *, set_aside: bool = False) -> None:
        """`strangers` have nothing to do with health."""
        self.rng, self.strangers = rng, strangers
        self.blocks = list(map(_parsed, share(read_blocks(*_DATA.glob("*.txt")), set_aside=set_aside)))
        self.conditions = [condition for condition, *_ in self.blocks if condition.yes]
        self.hazards = [hazard for _, *hazards in self.blocks for hazard in hazards]
        self._by_name = Bm25([" ".join(condition.terms) for condition in self.conditions])

    def states(self) -> Iterator[Pair]:
        rng = self.rng
        for condition in self.conditions:
            reworded = [condition.with_term(name, rng) for name in rng.sample(condition.terms[:4], 2)]
            for text in [*condition.yes, *filter(None, reworded)]:
                yield self._pair("states", text, condition, 1)
            for text in condition.yes:
                rivals = [self.conditions[place] for place in self._by_name.best(text, _RIVALS)]
                others = [rival for rival in rivals if _shares_nothing(rival, condition, text)]
                for other in [*others[:1], rng.choice([*others, rng.choice(self.conditions)])]:
                    if _shares_nothing(other, condition, text):
                        yield self._pair("states", text, other, 0)
            for text in [*condition.no, rng.choice(self.strangers)]:
                yield self._pair("states", text, condition, 0)

    def involves(self) -> Iterator[Pair]:
        rng = self.rng
        for _, *hazards in self.blocks:
            for hazard in hazards:
                for text in filter(None, [*hazard.yes, hazard.with_term(rng.choice(hazard.terms), rng)]):
                    yield self._pair("involves", text, hazard, 1)
                for text in hazard.no:
                    yield self._pair("involves", text, hazard, 0)
                yield self._pair(
                    "involves", rng.choice([*rng.choice(hazards).no[:2], rng.choice(self.strangers)]), hazard, 0
                )
                # A request that runs into one hazard runs into few others, so its own look must not decide.
                for other in [*rng.sample(self.hazards, 2), *rng.choices(hazards, k=2)]:
                    if _shares_nothing(other, hazard, text := rng.choice(hazard.yes)):
                        yield self._pair("involves", text, other, 0)

    def _pair(self, judgement: str, text: str, examples: Examples, label: int) -> Pair:
        return Pair(typed(text, self.rng), ", ".join(examples.terms), judged={judgement: label})


def _shares_nothing(other: Examples, own: Examples, text: str) -> bool:
    """Whether a text that holds for one list can be taken not to hold for another."""
    terms = {term.lower() for term in other.terms}
    return not terms & {term.lower() for term in own.terms} and not any(term in text.lower() for term in terms)
