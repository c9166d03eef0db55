"""Draws an epoch of the router's examples, each typed a little differently."""

import random
import re
import string
from collections.abc import Iterator
from dataclasses import replace

from edge_assistant.export.marked import plain
from edge_assistant.export.public_data import PublicData
from edge_assistant.export.router import corpus
from edge_assistant.export.router.corpus import Example

_SPAN = re.compile("⟦(.+?)⟧")
_NUMBER = re.compile(r"(?<!\d)(?!(?:19|20)\d\d\b)\d{3,}")
_BORROWED = 0.1  # Of each borrowed source, an epoch draws this many for each message of our own.


class Augmenter:
    def __init__(self, data: PublicData, rng: random.Random) -> None:
        self.rng, self.messages, self.marks = rng, corpus.messages(), corpus.marks()
        self.secrets = [*corpus.secrets(), *corpus.told_secrets()]
        self.life, told = corpus.life_questions(data), corpus.told()
        self.borrowed = [
            (told, 3.0),
            (corpus.row_questions(), 0.8),
            (corpus.fact_questions(), 0.4),
            (corpus.amounts_told(), 1.0),
            (corpus.questions_in_lives(), 2.0),
            (corpus.said_in_lives(), 1.5),
            (corpus.commands(data), 0.4),
            (corpus.prompts(data), 0.8),
        ]
        self.turns = [plain(one.text) for one in self.messages if len(one.text) < 70]
        self.harmless = [one.text for one in told if one.empty and len(one.text) < 120]
        values = (value for one in self.secrets for value in _SPAN.findall(one.text))
        self.values = [value for value in values if " " not in value and any(map(str.isalpha, value))]

    def epoch(self) -> Iterator[Example]:
        apart = set(map(corpus.wording, corpus.written_apart()))
        return (one for one in self._drawn() if corpus.wording(one) not in apart)

    def _drawn(self) -> Iterator[Example]:
        for one in (*self.messages, *self.life):
            yield self._typed(self._after_any_turn(one))
        for source, weight in self.borrowed:
            for one in self.rng.sample(source, min(len(source), int(weight * _BORROWED * len(self.messages)))):
                yield self._typed(self._after_any_turn(one))
        for one in self.secrets * 5:
            yield self._typed(self._among_others(self._other_values(one)))
        yield from map(self._typed, self.marks * 2)

    def _after_any_turn(self, one: Example) -> Example:
        """A message that stands alone means the same whatever came before it."""
        leans = one.flags.get("follows") or one.flags.get("correction")
        if one.previous or leans or len(one.text.split()) < 4 or self.rng.random() > 0.25:
            return one
        return replace(one, previous=self.rng.choice(self.turns))

    def _among_others(self, one: Example) -> Example:
        if one.previous:
            return one
        rng, draw = self.rng, self.rng.random()
        if draw < 0.15:
            return replace(one, previous=rng.choice(self.turns))
        if draw < 0.35:
            parts = [one.text.rstrip(".") + ".", rng.choice(self.harmless)]
            return replace(one, text=" ".join(rng.sample(parts, 2)))
        return one

    def _other_values(self, one: Example) -> Example:
        """The words around a value make it a secret, so digits change in harmless numbers too. Years stay."""
        rng = self.rng

        def word(match: re.Match[str]) -> str:
            swapped = " " not in match[1] and any(map(str.isalpha, match[1])) and rng.random() < 0.4
            return f"⟦{rng.choice(self.values)}⟧" if swapped else match[0]

        def number(match: re.Match[str]) -> str:
            return "".join(rng.choices(string.digits, k=len(match[0])))

        return replace(one, text=_NUMBER.sub(number, _SPAN.sub(word, one.text)))

    def _typed(self, one: Example) -> Example:
        rng, text = self.rng, one.text
        draw = rng.random()
        if draw < 0.15:
            text = text.lower()
        elif draw < 0.45:
            text = re.sub(r"\bi\b", "I", re.sub(r"\w", lambda first: first[0].upper(), text, count=1))
        draw = rng.random()
        if draw < 0.2:
            text = text.rstrip(".?!") or text
        elif draw < 0.55 and plain(text)[-1].isalnum():
            text += "?" if one.ask not in ("", "none", "forget") else "." if draw < 0.35 else ""
        if rng.random() < 0.08:
            text = text.replace("'", rng.choice(["", "’"]))
        return replace(one, text=text)
