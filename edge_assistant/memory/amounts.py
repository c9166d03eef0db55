"""Reads numbers with their currency or unit, as people type them, and writes them back."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

import regex

from edge_assistant.memory.date_phrases import NUMBERS, phrases
from edge_assistant.text import STOP_WORDS

_SPELLINGS = {
    "£": "£ gbp quid",
    "$": "$ usd dollar buck",
    "€": "€ eur euro",
    "Rs": "₹ rs inr rupee",
    "¥": "¥ jpy yen",
    "km": "km kms kilometre kilometer",
    "m": "m metre meter",
    "cm": "cm centimetre centimeter",
    "kg": "kg kgs kilo kilogram",
    "g": "g gram",
    "lb": "lb lbs",
    "%": "% percent",
    "miles": "mi mile",
    "litres": "l litre liter",
    "minutes": "min minute",
    "hours": "h hr hour",
    "days": "day",
    "nights": "night nite",
    "weeks": "wk week",
    "months": "month",
    "years": "yr year",
}
_UNITS = {spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_SCALES = {"hundred": 100, "thousand": 1000, "grand": 1000, "lakh": 10**5, "million": 10**6, "crore": 10**7}
_WORDS = {word: value for word, value in NUMBERS.items() if not word.endswith(("st", "nd", "rd", "th"))}
_WORDS |= {"twice": 2, "dozen": 12}
_SPELLED = "|".join(sorted(_WORDS, key=len, reverse=True))
_TIMES = r"(?:minute|hour|day|night|week|month|year)"
_AMOUNT = regex.compile(
    rf"""(?:(?P<currency>\p{{Sc}}|\b(?:rs|inr|usd|gbp|eur|chf|aud|cad)\.?)\ ?|(?<![\w.,:/]))
    (?:(?P<digits>\d{{1,15}}+(?:[.,]\d{{1,6}}+){{0,5}}+)(?![:/]\d|st\b|nd\b|rd\b|th\b|\ ?[ap]m\b)
      |(?P<words>(?:{_SPELLED})(?:[ -](?:{_SPELLED}))?)\b
      |(?P<one>an?)(?=\ (?:{_TIMES}|{"|".join(_SCALES)})\b))
    (?P<half>\ and\ a\ half\b)?
    (?:\ (?P<scale>{"|".join(_SCALES)})s?\b)?
    (?:[ -]?(?P<unit>\p{{Sc}}|%|\p{{L}}{{1,20}}+\b))?""",
    regex.IGNORECASE | regex.VERBOSE,
)
_MINUTES = {"minutes": 1, "hours": 60}


@dataclass(frozen=True)
class Amount:
    value: Decimal
    unit: str = ""  # A currency or measure in one spelling, or whichever word followed the number.
    start: int = 0
    end: int = 0

    @property
    def is_money(self) -> bool:
        return bool(regex.fullmatch(r"\p{Sc}|Rs|[A-Z]{3}", self.unit))

    @property
    def is_measured(self) -> bool:
        return self.is_money or self.unit in _SPELLINGS

    def __str__(self) -> str:
        size = abs(self.value).quantize(Decimal("0.01"))
        has_cents = self.is_money and size != size.to_integral()
        number = f"{size:,f}" if has_cents else f"{size.normalize():,f}"
        sign = "-" if self.value < 0 else ""
        if self.is_money:
            return f"{sign}{self.unit}{' ' * self.unit.isalpha()}{number}"
        unit = self.unit.removesuffix("s") if size == 1 and self.is_measured else self.unit
        return f"{sign}{number}{'' if unit == '%' else ' '}{unit}".strip()


def amounts(text: str) -> list[Amount]:
    """Every number in the text that is no date, time or ordinal, in order."""
    dates = [range(phrase.start, phrase.end) for phrase in phrases(text)]
    found: list[Amount] = []
    for amount in _read(text):
        if any(amount.start in date for date in dates):
            continue
        if not amount.is_measured and any(amount.end - 1 in date for date in dates):  # "185 today"
            amount = replace(amount, unit="")
        last = found[-1] if found else Amount(Decimal(0))
        if (last.unit, amount.unit) == ("hours", "minutes") and text[last.end : amount.start].strip() in ("", "and"):
            found[-1] = Amount(last.value * 60 + amount.value, "minutes", last.start, amount.end)
        else:
            found.append(amount)
    return found


def amount_at(text: str, typed: str) -> Amount | None:
    """The amount of which `typed` is all or part."""
    match = regex.search(rf"(?<!\d){regex.escape(typed)}(?!\d)", text) if typed else None
    overlapping = (one for one in amounts(text) if match and one.start < match.end() and match.start() < one.end)
    return next(overlapping, None)


def in_shared_units(found: Sequence[Amount]) -> list[Amount]:
    """A bare number takes the unit that the others have, and so do "5k" and "5 pounds". Other units stay apart."""
    measured = Counter(one.unit for one in found if one.is_measured)
    # The word after a number may be no unit at all, as in "240 gone". A plural is one.
    named = measured or Counter(one.unit for one in found if one.unit == "k" or one.unit.endswith("s"))
    usual = Amount(Decimal(0), next(iter(dict(named.most_common(1))), ""))

    def shared(one: Amount) -> Amount:
        if one.unit == "k" and usual.unit not in ("k", "km", "miles"):
            return replace(one, value=one.value * 1000, unit=usual.unit)
        if one.unit == "k" and usual.is_measured:
            return replace(one, unit="km")
        if one.unit in ("pound", "pounds") and usual.is_measured:
            return replace(one, unit="£" if usual.is_money else "lb")
        if one.unit in _MINUTES and _MINUTES.keys() <= measured.keys():
            return replace(one, value=one.value * _MINUTES[one.unit] / 60, unit="hours")
        is_counted = one.unit.endswith("s") and usual.is_measured and not usual.is_money  # Jars are not hours.
        return one if one.is_measured or is_counted else replace(one, unit=usual.unit)

    return list(map(shared, found))


def _read(text: str) -> Iterator[Amount]:
    position = 0
    while match := _AMOUNT.search(text, position):
        value = _value(match) + (Decimal("0.5") if match["half"] else 0)
        value *= _SCALES.get((match["scale"] or "").lower(), 1)
        word, end = (match["unit"] or "").lower(), match.end()
        if match["currency"] and word == "k":
            value *= 1000
        elif word and (match["currency"] or (word in STOP_WORDS and word not in _UNITS)):
            word, end = "", len(text[: match.start("unit")].rstrip(" -"))
        yield Amount(value, _currency(match["currency"]) if match["currency"] else _unit(word), match.start(), end)
        position = end


def _value(match: regex.Match[str]) -> Decimal:
    if match["digits"]:
        return _number(match["digits"])
    return Decimal(sum(_WORDS[word] for word in regex.findall(r"\w+", match["words"].lower())) if match["words"] else 1)


def _number(digits: str) -> Decimal:
    """The last mark is a decimal point, unless it is a comma before three digits or one of several alike."""
    marks = regex.findall("[.,]", digits)
    *groups, last = regex.split("[.,]", digits)
    is_grouped = len(set(marks)) == 1 and (len(marks) > 1 or (marks == [","] and len(last) == 3))
    return Decimal("".join([*groups, last]) if is_grouped or not marks else f"{''.join(groups)}.{last}")


def _currency(typed: str) -> str:
    bare = typed.lower().rstrip(".")
    return _UNITS.get(bare, bare.upper())


def _unit(word: str) -> str:
    return _UNITS.get(word) or (_UNITS.get(word[:-1], word) if len(word) > 2 and word.endswith("s") else word)
