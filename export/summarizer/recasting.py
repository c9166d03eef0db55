"""Recasts single messages as turns that lean on the one before: a pronoun, a correction; and as third-person lines."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from textblob.en import parser

from edge_assistant.export.summarizer.corpus import Example
from edge_assistant.inference.exchange import recap

_MEN = "son|husband|brother|dad|father|uncle|nephew|grandad|grandpa|grandson|boyfriend|stepdad|landlord"
_WOMEN = "daughter|wife|sister|mum|mom|mother|aunt|niece|gran|grandma|granddaughter|girlfriend|nan|landlady"
_EITHER = "(?:best )?friend|partner|neighbou?r|colleague|coworker|cousin|boss|manager|flatmate|roommate|dog|cat|dentist"
_PERSON = re.compile(rf"\b(?i:my|our) (?:({_MEN})|({_WOMEN})|{_EITHER})(?: [A-Z][a-z]+)?(?![\w-])")
_VERB = re.compile(r"(?:'s (?:an?|been|got|\w+ing)| (?:is|has|was|just|got|can't|doesn't|[a-z]+(?:s|ed)))\b")
_DAYS = "Monday|Tuesday|Wednesday|Thursday|Friday|Saturday|Sunday"
_MONTHS = "January|February|March|April|May|June|July|August|September|October|November|December"
_VALUE = re.compile(r"(?<![\w.,:/-])(?:\d+(?:th|mg|kg|km|[ap]m)?|(?<=[a-z] )[A-Z][a-z]{2,})(?![\w/'-]|[.,:]\d)")
_CORRECTIONS = (
    "sorry, I meant {new}", "*{new}", "{new}*", "no wait, {new}", "{new}, not {old}", "oops not {old}, {new}",
    "actually it's {new}", "Correction: {new}.", "typo, that should be {new}", "make that {new}", "{new} sorry",
    "I said {old} but it's {new}", "hang on, I got that wrong. It's {new}.", "scratch that, {new}", "my bad, {new}",
    "Did I write {old}? I mean {new}.", "nope, just checked and it's {new}", "Sorry, {new} rather than {old}.",
    "it's {new} now", "that's changed to {new}", "They changed it to {new}.", "update: {new} instead",
    "meant {new}", "ugh autocorrect, {new}", "Wrong, I looked it up just now: {new}", "no no, {new}. long day",
)  # fmt: skip
_ASIDES = ("believe it or not", "lol", "of all things", "which is nice", "sadly", "can you imagine", "I gather", "ugh")
_THIRD_PERSON = {"am": "is", "have": "has", "don't": "doesn't", "do": "does", "haven't": "hasn't", "go": "goes"}


class Recaster:
    def __init__(self, examples: Sequence[Example], names: Sequence[str], rng: random.Random) -> None:
        self.names, self.rng = names, rng
        stated = [example for example in examples if example.facts and example.kind != "list_line"]
        self.mentions = [example for example in stated if len(_PERSON.findall(example.message)) == 1]
        self.facts = [fact for example in stated for fact in example.facts]
        self.about_others = [fact for fact in self.facts if _predicate(fact)]
        self.own = [example for example in stated if example.message.startswith("I") and len(example.message) < 80]
        self.valued = [example for example in stated if len(example.facts) < 3 and _values(example)]

    def examples(self, count: int) -> Iterator[Example]:
        ways = [self._pronoun] * 4 + [self._correction] * 3 + [self._list_line] * 3
        return filter(None, (self.rng.choice(ways)() for _ in range(count)))

    def introduced(self) -> Example:
        """A message that names someone, and goes on about them with a pronoun."""
        while True:
            mention = self.rng.choice(self.mentions)
            said = self._about(mention)
            if said and "?" not in mention.message:
                message = f"{mention.message.rstrip('.!')}. {said.message}"
                return Example("joined", None, message, [*mention.facts, *said.facts])

    def _about(self, mention: Example) -> Example | None:
        """What was said of someone else, said with "he" or "she" of the person whom `mention` names."""
        rng = self.rng
        person, predicate = _PERSON.search(mention.message), _predicate(rng.choice(self.about_others))
        if not person or re.search(r"\b(?:s?he|his|her|him|of my)\b", f"{mention.message} {predicate}", re.IGNORECASE):
            return None
        if mention.message[person.end() :].startswith("'") or len(_VALUE.findall(mention.message)) > 2:
            return None  # The pronoun might then mean someone else.
        pronoun = "he" if person[1] else "she" if person[2] else rng.choice(["he", "she"])
        opening = rng.choice(["", "", "", "", "and ", "Oh and ", "apparently ", "btw "]) + pronoun
        message = (opening.capitalize() if rng.random() < 0.6 else opening) + predicate
        if rng.random() < 0.2:
            message = f"{message.rstrip('.')}, {rng.choice(_ASIDES)}"
        recapped = recap(mention.message, mention.facts)
        named = recapped if person[0].lower() in recapped.lower() and rng.random() < 0.6 else mention.message
        return Example("pronoun", None, message, [person[0][0].upper() + person[0][1:] + predicate], (named,))

    def _pronoun(self) -> Example | None:
        """Now and then nobody has been named, and nothing may be written."""
        said, own = self._about(self.rng.choice(self.mentions)), self.rng.choice(self.own).message
        if said is None:
            return None
        if self.rng.random() < 0.15:
            return replace(said, facts=[], earlier=() if re.search(r"\bmy\b", own, re.IGNORECASE) else (own,))
        return replace(said, earlier=(own, *said.earlier)) if self.rng.random() < 0.25 else said

    def _correction(self) -> Example:
        """The message is first said with a wrong value, and then put right."""
        rng, example = self.rng, self.rng.choice(self.valued)
        new = rng.choice(_values(example))
        alike = next((kind.split("|") for kind in (_DAYS, _MONTHS) if new in kind.split("|")), self.names)
        old = new
        while old == new:
            shifted = re.sub(r"\d+", lambda number: str(int(number[0]) + rng.choice([1, 2, 3, 5, 10])), new)
            old = shifted if new[0].isdigit() else rng.choice(alike)
        return replace(
            example,
            kind="correction",
            earlier=(re.sub(rf"\b{new}\b", old, recap(example.message, example.facts)),),
            message=rng.choice(_CORRECTIONS).format(old=old, new=new),
            facts=[fact for fact in example.facts if new in fact],
        )

    def _list_line(self) -> Example | None:
        fact = self.rng.choice(self.facts).replace("I'm", "I am").replace("I've", "I have")
        first, verb, *rest = [*fact.split(" ", 2), ""]
        if re.search(r"\b(?:I|me|we|our|us|myself|and)\b", rest[0]) or first not in ("I", "My") or not verb.islower():
            return None
        tail = re.sub(r"\bmy\b", self.rng.choice(["their", "his", "her"]), rest[0])
        if first == "My":
            line = f"{self.rng.choice(['User', 'The user'])}'s {verb} {tail}"
        elif said := _third_person(verb):
            line = f"{self.rng.choice(['', '', 'User', 'The user'])} {said} {tail}".strip()
        else:
            return None
        return Example("list_line", None, line[0].upper() + line[1:], [fact])


def _predicate(fact: str) -> str:
    """What follows the subject, if that is one person in the user's life."""
    person = _PERSON.match(fact)
    rest = fact[person.end() :] if person else ""
    return rest if _VERB.match(rest) and not rest.startswith(" is called") else ""


def _values(example: Example) -> list[str]:
    """The numbers and names that both the message and its facts hold, where no other looks like them."""
    values = _VALUE.findall(example.message)
    shapes = [(value[0].isdigit(), value in _DAYS, value in _MONTHS) for value in values]
    said = _VALUE.findall(" ".join(example.facts))
    return [value for value, shape in zip(values, shapes, strict=True) if value in said and shapes.count(shape) == 1]


def _third_person(verb: str) -> str | None:
    tag = parser.find_tags([verb])[0][1]
    if verb in _THIRD_PERSON:
        return _THIRD_PERSON[verb]
    if tag in ("VBD", "VBN", "MD") or verb.endswith(("ed", "n't")):
        return verb
    if tag not in ("VB", "VBP", "NN") and verb != "like":
        return None
    return re.sub(r"(?<=[^aeiou])y$", "ie", verb) + ("es" if verb.endswith(("s", "sh", "ch", "x")) else "s")
