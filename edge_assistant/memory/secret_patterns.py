"""Secrets that their format alone proves: a checksum that holds, or a fixed prefix."""

import re
from collections.abc import Iterator

from edge_assistant.storage.records import Span

_PREFIXED = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:[^-]|-(?!----))*+-----END [A-Z ]{0,40}-----|(?:\s++[\w+/=]{16,}+)+)"
    r"|(?<![\w-])(?:eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|SG\.[\w.-]{30,}"
    r"|(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|hf_|npm_|pypi-|whsec_|shpat_|dop_v1_|gsk_"
    r"|ya29\.)(?=[\w-]{0,40}[\dA-Z])[\w-]{12,})"
)
_IN_ADDRESS = re.compile(r"://[^\s/:@]{0,80}:([^\s/@]{1,200})@")
_CARD = re.compile(r"(?<![\w+./-])(?:[2-6]\d{3}(?:[ -]?\d{4}){3}|3[47]\d\d[ -]?\d{6}[ -]?\d{5})(?![\w-])", re.ASCII)
_IBAN = re.compile(r"(?<![\w+./-])[A-Za-z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3})?(?![\w-])", re.ASCII)


def formatted_secrets(text: str) -> Iterator[Span]:
    yield from (match.span() for match in _PREFIXED.finditer(text))
    yield from (match.span(1) for match in _IN_ADDRESS.finditer(text))
    yield from (match.span() for match in _CARD.finditer(text) if _passes_luhn(re.sub(r"\W", "", match[0])))
    yield from (match.span() for match in _IBAN.finditer(text) if _passes_mod_97(match[0].replace(" ", "")))


def _passes_luhn(digits: str) -> bool:
    return sum(sum(divmod(int(digit) * (1 + i % 2), 10)) for i, digit in enumerate(reversed(digits))) % 10 == 0


def _passes_mod_97(iban: str) -> bool:
    return int("".join(str(int(character, 36)) for character in iban[4:] + iban[:4])) % 97 == 1
