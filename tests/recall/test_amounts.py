from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_assistant.memory.amounts import Amount, amount_at, amounts, in_shared_units


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("paid £1,240.50 for it", ["£1,240.50"]),
        ("it was 1.240,50 € in the end", ["€1,240.50"]),
        ("Rs. 2,40,000 to the builder", ["Rs 240,000"]),
        ("about 1.5 lakh rupees", ["Rs 150,000"]),
        ("forty five quid", ["£45"]),
        ("$2.5k and 30 bucks", ["$2,500", "$30"]),
        ("cycled 42km, then 7 miles", ["42 km", "7 miles"]),
        ("a two-hour shift", ["2 hours"]),
        ("stayed a week", ["1 week"]),
        ("three and a half hours", ["3.5 hours"]),
        ("1 hour and 20 minutes", ["80 minutes"]),
        ("12,5 kg", ["12.5 kg"]),
        ("gave him 90 for the tyres", ["90"]),
        ("on 3 May at 4:15 or 5pm, my 2nd go", []),
    ],
)
def test_reading(text, expected):
    assert list(map(str, amounts(text))) == expected


def test_a_marked_number_brings_its_currency():
    assert str(amount_at("2 tickets at $120, seat 20", "120")) == "$120"
    assert str(amount_at("2 tickets at $120, seat 20", "20")) == "20"
    assert amount_at("no number here", "here") is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("£40; 25; 2k; 10 pounds", ["£40", "£25", "£2,000", "£10"]),
        ("8 km; 5k", ["8 km", "5 km"]),
        ("$5; €7", ["$5", "€7"]),
        ("2 hours; 30 min", ["2 hours", "0.5 hours"]),
    ],
)
def test_shared_units(text, expected):
    assert list(map(str, in_shared_units(amounts(text)))) == expected


@given(st.decimals(0, 10**9, places=2), st.sampled_from(["£", "$", "Rs", "km", "miles", ""]))
def test_what_is_written_reads_back(value, unit):
    [read] = amounts(str(Amount(value, unit)))
    assert (read.value, read.unit) == (Decimal(value), unit)


@given(st.text(st.sampled_from("0123456789.,£$ kmanehlf-%"), max_size=40))
def test_any_text_can_be_read(text):
    assert all(0 <= one.start < one.end <= len(text) and str(one) for one in amounts(text))


def test_only_a_plural_after_a_number_is_taken_for_its_unit():
    def shared(*texts):
        return [str(one) for one in in_shared_units([amounts(text)[0] for text in texts])]

    assert shared("paid 185 today", "400 more", "250 more") == ["185", "400", "250"]
    assert shared("12 jars", "worked 6 hours") == ["12 jars", "6 hours"]
