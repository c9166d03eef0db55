"""How cases are marked. A pattern is a list of strings that must all occur in one text; `|` separates alternatives."""

from collections.abc import Iterable, Sequence
from typing import Any

Pattern = Sequence[str]


def _folded(text: str) -> str:
    return text.replace("’", "'").lower()


def matches(pattern: Pattern, text: str) -> bool:
    return all(any(choice in _folded(text) for choice in _folded(part).split("|")) for part in pattern)


def found(pattern: Pattern, texts: Iterable[str]) -> bool:
    return any(matches(pattern, text) for text in texts)


def extraction_is_right(case: dict[str, Any], facts: Sequence[str]) -> bool:
    spare = [fact for fact in facts if not any(matches(pattern, fact) for pattern in case["facts"])]
    return (
        all(found(pattern, facts) for pattern in case["facts"])
        and not any(found(pattern, facts) for pattern in case["never"])
        and all(len(fact.split()) <= 30 for fact in facts)
        and len(spare) <= (2 if case["facts"] else 0)
    )
