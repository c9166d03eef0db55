"""Works out what the generator sets up: sums, percentages, units, dates and times. Nothing in it is run as code."""

import ast
import math
import operator
import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import TYPE_CHECKING, Any

from dateutil.parser import parse
from dateutil.relativedelta import relativedelta

from edge_assistant.memory.dates import spoken

if TYPE_CHECKING:
    from pint import UnitRegistry

_MAX_LENGTH = 300  # Characters
_MAX_BITS = 20_000  # Of a power's result
_MAX_NUMBER = 1e30
_COMMON_NUMBERS = [*map(Decimal, (*range(13), 24, 32, 52, 60, 100, 365, 1000)), Decimal("0.5"), Decimal("0.25")]
_SPELT_DATE = r"""(?<!["'\d])\d\d? [A-Z][a-z]{2,8}( \d{4})?\b"""
_SPANS = "minute|hour|day|week|month|year"
_UNIT_NAMES = {"c": "celsius", "f": "fahrenheit", "st": "stone", "lbs": "pound", "kmh": "kph", "tbs": "tbsp"}


class Clock(datetime):
    """A time of day. Its date is only there to count with."""


class Interval(timedelta):
    """The days between two dates, which also knows how many whole years they make."""

    years = 0


def work_out(expression: str, today: date) -> str | None:
    """The result in words, or None if the expression is not one that can be worked out."""
    try:
        tree = ast.parse(_plain(expression[:_MAX_LENGTH], today), mode="eval")
        return _worded(_value(tree.body, today)) if len(expression) <= _MAX_LENGTH else None
    except (ArithmeticError, AttributeError, KeyError, RecursionError, SyntaxError, TypeError, ValueError):
        return None


def is_grounded(expression: str, said: str) -> bool:
    """Whether each number in a sum was said or is common knowledge. A factor from the model's memory is neither."""
    given = set(_numbers(said)) | set(_numbers(said.replace(",", ".")))
    shares = {number / 100 for number in given}
    derived = {*shares, *(1 + share for share in shares), *(1 - share for share in shares)}
    thousands = {1000 * number for number in given}
    unquoted = re.sub(r"""["'].*?["']|\d+:\d+""", "", expression)
    return set(_numbers(unquoted)) <= {*given, *derived, *thousands, *_COMMON_NUMBERS}


def as_said(expression: str, message: str) -> str:
    """The generator often loses a "pm", or takes a span's unit from an example."""
    for clock, half in re.findall(r"\b(\d\d?:\d\d) ?([ap]m)\b", message, re.IGNORECASE):
        if message.count(clock) == 1:
            expression = re.sub(rf"\b0?{clock}( ?[ap]m)?", f"{clock} {half}", expression, flags=re.IGNORECASE)
    for count, unit in re.findall(rf"\b(\d+) ({_SPANS})s?\b", message.lower()):
        if _numbers(message).count(Decimal(count)) == 1:
            expression = re.sub(rf"\b({_SPANS})s\({count}\)", f"{unit}s({count})", expression)
    return expression


def with_present_years(expression: str, said: str, today: date) -> str:
    """The generator makes up a year that nobody said. A count of days is to the next such date, or from the last."""

    def present(day: re.Match[str]) -> str:
        if day["year"] in said:
            return day[0]
        year, in_year = today.year, f"{today:%m-%d}"
        year += expression.endswith("- today") and day["rest"] < in_year
        year -= expression.startswith("today -") and day["rest"] > in_year
        return f"{year}-{day['rest']}"

    return re.sub(r"(?P<year>\d{4})-(?P<rest>\d\d-\d\d)", present, expression)


def _numbers(text: str) -> list[Decimal]:
    return [Decimal(digits.replace(",", "")) for digits in re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", text)]


def _plain(expression: str, today: date) -> str:
    """As Python writes it, from the ways in which people do."""
    text = expression.strip().translate(str.maketrans({"×": "*", "÷": "/", "−": "-", "^": "**"}))
    text = re.sub(r"[$£€¥₹]", "", text)
    new_year = datetime(today.year, 1, 1, tzinfo=UTC)
    text = re.sub(_SPELT_DATE, lambda day: f'date("{parse(day[0], default=new_year):%Y-%m-%d}")', text)
    text = re.sub(r"""(?<!["'\d])\d\d?:\d\d( ?[ap]m)?""", r'time("\g<0>")', text, flags=re.IGNORECASE)
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)
    text = re.sub(r"\b(\d+) hours? (\d+) minutes?\b", r"(hours(\1) + minutes(\2))", text)
    text = re.sub(rf"\b(\d+) ({_SPANS})s?\b", r"\2s(\1)", text)
    return re.sub(r"(\d[\d.]*) ?%(?!\s*[\d(])", r"(\1/100)", text)


def _value(node: ast.expr, today: date) -> Any:
    match node:
        case ast.Constant(int() | float() as number):
            return Fraction(str(number))
        case ast.Name("today"):
            return today
        case ast.Name("pi"):
            return Fraction(math.pi)
        case ast.UnaryOp(ast.USub(), operand):
            return -_value(operand, today)
        case ast.BinOp(left, sign, right):
            return _OPERATORS[type(sign)](_value(left, today), _value(right, today))
        case ast.Call(ast.Name("convert"), [amount, ast.Constant(str(unit)), ast.Constant(str(wanted))]):
            return _converted(_value(amount, today), unit, wanted), wanted
        case ast.Call(ast.Name("date"), [ast.Constant(str(day))]):
            return date.fromisoformat(day)
        case ast.Call(ast.Name("time"), [ast.Constant(str(time))]):
            read = parse(time)
            return Clock(2000, 1, 1, read.hour, read.minute)
        case ast.Call(ast.Name(name), arguments, []):
            return _FUNCTIONS[name](*(_value(argument, today) for argument in arguments))
    raise ValueError("Not arithmetic.")


def _bare(value: Any) -> Any:
    """A converted amount without its unit, so that it can be counted with."""
    return value[0] if isinstance(value, tuple) else value


def _power(base: Fraction, exponent: Fraction) -> Fraction:
    if abs(exponent) * max(base.numerator.bit_length(), base.denominator.bit_length()) > _MAX_BITS:
        raise OverflowError
    return Fraction(base**exponent)


def _difference(left: Any, right: Any) -> Any:
    if type(left) is not date or type(right) is not date:
        return left - right
    interval = Interval((left - right).days)
    interval.years = abs(relativedelta(left, right).years)
    return interval


def _on_amounts(apply: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda left, right: apply(_bare(left), _bare(right))


_OPERATORS = {
    ast.Add: _on_amounts(operator.add),
    ast.Sub: _on_amounts(_difference),
    ast.Mult: _on_amounts(operator.mul),
    ast.Div: _on_amounts(operator.truediv),
    ast.FloorDiv: _on_amounts(operator.floordiv),
    ast.Mod: _on_amounts(operator.mod),
    ast.Pow: _on_amounts(_power),
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "sqrt": lambda number: Fraction(math.sqrt(number)),
    "ceil": lambda number: Fraction(math.ceil(number)),
    "round": lambda number, places=0: round(_bare(number), min(max(int(places), -12), 12)),
    "age": lambda born, day: Fraction(relativedelta(day, born).years),
    "minutes": lambda count: timedelta(minutes=float(count)),
    "hours": lambda count: timedelta(hours=float(count)),
    "days": lambda count: timedelta(days=float(count)),
    "weeks": lambda count: timedelta(weeks=float(count)),
    "months": lambda count: relativedelta(months=int(count)),
    "years": lambda count: relativedelta(years=int(count)),
}


@cache
def _units() -> "UnitRegistry[float]":
    from pint import UnitRegistry  # It takes half a second, which only a conversion should pay.

    return UnitRegistry()


def _converted(amount: Fraction, unit: str, wanted: str) -> Fraction:
    spelt = [name.lower() if name.istitle() and len(name) > 3 else name for name in (unit, wanted)]  # Not "Mb".
    names = [_UNIT_NAMES.get(name.lower(), name.replace(" ", "_")) for name in spelt]
    if not all(re.fullmatch(r"[^\W\d]+(\*\*\d)?(/[^\W\d]+)?", name) for name in names):  # Pint would evaluate more.
        raise ValueError("Not a unit.")
    return Fraction(_units().Quantity(float(amount), names[0]).to(names[1]).magnitude)


def _worded(value: Any) -> str:
    match value:
        case (amount, unit):
            return f"{_number(amount)} {unit}"
        case Clock():
            return f"{value:%H:%M} ({value.hour % 12 or 12}:{value:%M} {'am' if value.hour < 12 else 'pm'})"
        case date():
            return spoken(value)
        case Interval(years=years) if years > 1:
            return f"{years} full years ({abs(value.days):,} days)"
        case timedelta(seconds=0):
            return f"{abs(value.days):,} days"
        case timedelta():
            hours, seconds = divmod(value.seconds + 86400 * max(value.days, 0), 3600)  # An earlier end is tomorrow's.
            return f"{hours} hours {seconds // 60} minutes"
    return _number(value)


def _number(value: Fraction) -> str:
    """Exact if it ends within six places. Otherwise to two, or to three figures if it is small."""
    if abs(value) > _MAX_NUMBER:
        raise OverflowError
    is_exact = abs(round(value, 6) - value) < 1e-11 * abs(value) or not value
    places = 6 if is_exact else max(2, 2 - math.floor(math.log10(abs(value))))
    digits = Decimal(round(value * 10**places)).scaleb(-places)
    text = f"{digits:,f}".rstrip("0").rstrip(".")
    return text if is_exact else f"about {text}"
