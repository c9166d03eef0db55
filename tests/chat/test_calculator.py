from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_assistant.chat.calculator import as_said, is_grounded, with_present_years, work_out

TODAY = date(2026, 5, 12)


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("0.1 + 0.2", "0.3"),
        ("£1,250 × 8%", "100"),
        ("100 / 3", "about 33.33"),
        ("1 / 7000", "about 0.000143"),
        ("1000 * (1 + 5 / 100) ^ 2", "1,102.5"),
        ("17 % 5", "2"),
        ("5 - 5", "0"),
        ("14 May + 45 days", "Sunday 28 June 2026"),
        ('today - date("1990-05-13")', "35 full years (13,148 days)"),
        ('convert(212, "F", "C")', "100 C"),
        ('convert(32, "Fahrenheit", "Kelvin")', "273.15 Kelvin"),
        ('convert(10, "mile", "km")', "16.09344 km"),
        ('convert(2, "lb", "g") / 2', "453.59237"),
        ("today + days(30)", "Thursday 11 June 2026"),
        ('date("2024-01-31") + months(1)', "Thursday 29 February 2024"),
        ('date("2026-12-25") - today', "227 days"),
        ('time("22:40") + hours(1.5)', "00:10 (12:10 am)"),
        ("22:15 + hours(7) + minutes(40)", "05:55 (5:55 am)"),
        ('time("6:50 PM") + minutes(95)', "20:25 (8:25 pm)"),
        ("6:50pm + minutes(95)", "20:25 (8:25 pm)"),
        ('age(date("1990-05-13"), today)', "35"),
        ('time("06:15") - time("22:00")', "8 hours 15 minutes"),
    ],
)
def test_results_are_exact(expression, result):
    assert work_out(expression, TODAY) == result


@pytest.mark.parametrize(
    "expression",
    [
        "",
        "1 / 0",
        "9 ** 9 ** 9",
        "(-8) ** 0.5",
        "1e999",
        "'a' * 9",
        "__import__('os')",
        "today.year",
        "today + days(10 ** 9)",
        'convert(1, "kg", "mile")',
        'convert(1, "9**9**9", "m")',
        'convert(1, "blorp", "m")',
        "1 + " * 200 + "1",
    ],
)
def test_anything_else_has_no_result(expression):
    assert work_out(expression, TODAY) is None


@given(st.integers(-(10**9), 10**9), st.integers(-(10**9), 10**9))
def test_whole_numbers_agree_with_python(left, right):
    assert work_out(f"{left} * {right} - {right}", TODAY) == f"{left * right - right:,}"


@given(st.text("0123456789.+-*/%^(), $", max_size=30) | st.text(max_size=30))
def test_no_text_raises(expression):
    result = work_out(expression, TODAY)
    assert result is None or any(map(str.isdigit, result))


def test_a_factor_from_the_models_memory_is_not_grounded():
    assert is_grounded("212.40 * 1.15 / 6", "£212.40 between six of us, plus 15%")
    assert is_grounded('date("2026-12-25") - today', "days until Christmas?")
    assert is_grounded("(101.3 - 32) * 5/9", "101.3 F in celsius")
    assert not is_grounded("13 * 14.59", "13 stone in kilos")


def test_a_span_keeps_the_unit_that_was_said():
    assert as_said('date("2027-05-01") - weeks(100)', "100 days before 1 May") == 'date("2027-05-01") - days(100)'
    assert as_said("weeks(2) + days(2)", "2 weeks and 2 days") == "weeks(2) + days(2)"


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ('date("2022-03-14") - today', 'date("2027-03-14") - today'),
        ('date("2022-12-25") - today', 'date("2026-12-25") - today'),
        ('today - date("2030-12-25")', 'today - date("2025-12-25")'),
        ('date("1991-03-14") + days(3)', 'date("1991-03-14") + days(3)'),
    ],
)
def test_a_year_that_nobody_said_is_the_present_one(written, meant):
    assert with_present_years(written, "in 1991", TODAY) == meant


def test_a_length_of_time_may_be_in_words():
    assert work_out("2 hours 20 minutes + 7:45 pm", date(2026, 1, 1)) == "22:05 (10:05 pm)"


@pytest.mark.parametrize("written", ["7:45", "7:45 am", "07:45", "7:45 pm"])
def test_a_time_keeps_the_half_of_the_day_that_was_said(written):
    expression = as_said(f'time("{written}") + hours(2)', "it starts at 7:45pm")
    assert work_out(expression, TODAY) == "21:45 (9:45 pm)"
