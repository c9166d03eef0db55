"""Spoils a true fact in the ways that a summarizer does, to teach the verifier what a false one looks like."""

import random
import re
from collections.abc import Iterator, Sequence

_VERBS = r"is|are|was|were|has|have|had|got|does|doesn't|can|can't|will|went|works|lives|loves|likes|plays|\w{3,}ed"
_OTHER = re.compile(rf"(My [\w' -]+?|[A-Z][\w'-]+(?: [\w'-]+)??) ((?:{_VERBS}) .+)")
_OWN = re.compile(r"I(?: am|'m| have|'ve)? ")
_OWNER = re.compile(r"(?:My [\w -]+?|[A-Z]\w+)'s (?=\w+ )")
_NEGATION = re.compile(r"\b(?:don't|not|never|no longer) ")
_VALUES = (re.compile(r"\d+(?:[.,:]\d+)*"), re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}"))
_FIRST_PERSON = {"is": "am", "has": "have", "does": "do", "doesn't": "don't", "was": "was"}
_DANGLING = frozenset({"a", "the", "my", "at", "in", "for", "with", "and", "of", "called", "is"})


def corrupted(fact: str, source: str, siblings: Sequence[str], rng: random.Random) -> str | None:
    """`siblings` are the other facts of the same chat. Faults of meaning are drawn more often than faults of form."""
    of_meaning = [*_wrong_person(fact, siblings), *_wrong_values(fact, source, rng), *_wrong_sign(fact)]
    of_form = list(_garbled(fact, source, siblings, rng))
    pool = of_meaning if of_meaning and rng.random() < 0.7 else of_form
    wrong = [text for text in pool if text != fact and text not in siblings]
    return rng.choice(wrong) if wrong else None


def _about_another(fact: str) -> re.Match[str] | None:
    match = _OTHER.fullmatch(fact)
    return None if not match or re.match(r"(I|We|The|Our|It)\b", fact) else match


def _wrong_person(fact: str, siblings: Sequence[str]) -> Iterator[str]:
    others = [match[1] for match in map(_about_another, siblings) if match]
    if owner := _OWNER.match(fact):
        yield f"My {fact[owner.end() :]}"
    if match := _about_another(fact):
        subject, rest = match.groups()
        verb, _, tail = rest.partition(" ")
        yield f"I {_FIRST_PERSON.get(verb, verb.removesuffix('s'))} {tail}"
        yield f"{('He', 'She', 'It')[len(fact) % 3]} {rest}"
        words = set(subject.lower().split()) - {"my"}
        yield from (f"{other} {rest}" for other in others if not words & set(other.lower().split()))
    elif own := _OWN.match(fact):
        verb = {"I am ": "is ", "I'm ": "is ", "I have ": "has ", "I've ": "has "}.get(own[0], "")
        yield from (f"{other} {verb}{fact[own.end() :]}" for other in others)


def _wrong_values(fact: str, source: str, rng: random.Random) -> Iterator[str]:
    for pattern in _VALUES:
        own, others = pattern.findall(fact), [value for value in pattern.findall(source) if value not in fact]
        if own and others:
            yield fact.replace(rng.choice(own), rng.choice(others), 1)


def _wrong_sign(fact: str) -> Iterator[str]:
    if _NEGATION.search(fact):
        yield _NEGATION.sub("", fact, 1)
    elif len(fact) % 4 == 0:
        yield re.sub(r"\b(am|is|are|I'm) ", r"\1 not ", fact, count=1)


def _garbled(fact: str, source: str, siblings: Sequence[str], rng: random.Random) -> Iterator[str]:
    words = fact.rstrip(".").split()
    unused = [word for word in re.findall(r"[\w']+", source) if word.lower() not in fact.lower()]
    if len(words) < 4:
        return
    cut = rng.randrange(2, len(words) - 1)
    if len(unused) > 2:
        start = rng.randrange(len(unused) - 1)
        yield " ".join([*words[:cut], *unused[start : start + rng.randint(2, 3)]]) + "."
    if siblings:
        tail = rng.choice(siblings).rstrip(".").split()
        spliced = " ".join([*words[:cut], *tail[-max(1, len(tail) // 3) :]]) + "."
        yield spliced if words[:cut] != tail[:cut] else fact
    yield " ".join([*words, *words[cut - 1 : cut + 1]]) + "."
    ends = [place for place, word in enumerate(words[:-1]) if word in _DANGLING and place > 1]
    if ends:
        yield " ".join(words[: rng.choice(ends) + 1]) + "."
