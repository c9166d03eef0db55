import csv
import io
from contextlib import suppress
from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_assistant.errors import InputError
from edge_assistant.transfer.importing import import_file
from edge_assistant.transfer.ledger import undo_import
from edge_assistant.transfer.lists import read_lines, read_table, read_text
from edge_assistant.transfer.report import Report

A, B = "I live in Leeds, England.", "I keep bees; they sting."
DATED = [(A, date(2024, 2, 1)), (B, date(2024, 2, 13))]


def read(reader, content):
    facts = reader(read_text(io.BytesIO(content.encode()), len(content)), Report())
    return [(fact.text, fact.at and fact.at.date()) for fact in facts]


@pytest.mark.parametrize(
    "content",
    [
        f"{A}\n{B}",
        f"\ufeff{A}\r\n\r\n  \r\n{B}\r\n",
        f"{A}\r{B}\r",
        f"My memories\n{A}\n{B}\n",
        f"Sam\n===\n\n{A}\n{B}\n",
        f"# About me\n\n- {A}\n\nPets:\n* {B}\n",
        f"1. {A}\n2) {B}\n",
    ],
)
def test_lines(content):
    assert read(read_lines, content) == [(A, None), (B, None)]


@pytest.mark.parametrize("first", ["My dog is Rex", "I take notes", "Vegetarian"])
def test_a_first_fact_is_no_title(first):
    assert len(read(read_lines, f"{first}\nAllergic to nuts\n")) == 2


@pytest.mark.parametrize(
    "content",
    [
        f'fact,date\n"{A}",2024-02-01\n{B},2024-02-13\n',
        f'\ufeffDate;Memory\r\n01.02.2024;{A}\r\n;\r\n13.02.2024;"{B}"\r\n',
        f'Facts,,\nExported today,,\n\nid,Text,Created at\n1,"{A}",01/02/2024\n2,{B},13/02/2024\n',
        f"sep=\t\nfact\twhen\n{A}\t2/1/2024\n{B}\t2/13/2024\n",
        f'2024-02-01,"{A}"\n2024-02-13T10:00:00Z,{B}\n',
        f'Satz;Tag\n{A};2024-02-01\n"{B}";2024-02-13\n',
        f'fact,date\n"{A}",1 Feb 2024\n{B},"February 13, 2024"\n',
    ],
)
def test_tables(content):
    assert read(read_table, content) == DATED


@pytest.mark.parametrize("top", ["", "fact\n", "My facts\n", "My facts\n\nfact\n"])
@pytest.mark.parametrize("body", [f"{A}\n{B}\n", f'"{A}"\n"{B}"\n'])
def test_one_column(top, body):
    assert read(read_table, top + body) == [(A, None), (B, None)]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("I keep bees.,01/02/2024", "Line 2.*day or the month"),
        ("I keep bees.,March", "Line 2.*not a whole date"),
        (f"{A},2024-02-01", "Line 2 has too many cells"),
        ('"I keep bees.,2024-02-01', "quotation marks"),
    ],
)
def test_an_unclear_row_is_refused(row, message):
    with pytest.raises(InputError, match=message):
        read(read_table, f"fact,date\n{row}\n")


def test_a_table_without_facts_is_refused():
    with pytest.raises(InputError, match="No column"):
        read(read_table, "date,pinned\n2024-02-01,no\n")


@given(st.lists(st.text('ab ,;"|é').map(lambda text: f"I {text}."), min_size=1), st.sampled_from(",;\t"))
def test_any_written_table_is_read_back(facts, separator):
    csv.writer(file := io.StringIO(), delimiter=separator).writerows([["id", "fact"], *enumerate(facts)])
    assert [text for text, _ in read(read_table, file.getvalue())] == facts


@given(st.lists(st.sampled_from([*',;\t"\n -#:é', "fact", "date", "2024-13-01", "1/2/24", "9" * 30])).map("".join))
def test_any_text_is_read_or_refused(content):
    for reader in (read_lines, read_table):
        with suppress(InputError):
            read(reader, content)


def test_what_is_skipped_is_reported_without_its_text(memory, write):
    file = write("facts.txt", f"{A}\nMy password is hunter2!x9.\n{'long ' * 200}\n{A}\n{B}\n")
    lines = import_file(memory, file).describe()
    assert [fact.text for fact in memory.facts()] == [A, B]
    assert all(part in lines for part in ("secret (line 2)", "500 characters (line 3)", "twice (line 4)"))
    assert "hunter2" not in lines


def test_a_list_keeps_its_dates_and_can_be_undone(memory, write):
    file = write("facts.csv", "fact,date,pinned\nI fly to Oslo tomorrow.,2020-05-01T12:00:00Z,yes\n")
    report = import_file(memory, file)
    (fact,) = memory.facts()
    assert (fact.said_at, fact.pinned) == (datetime(2020, 5, 1, 12, tzinfo=UTC), True)
    assert fact.dates[0].first == date(2020, 5, 2)
    assert import_file(memory, file).facts == 0
    undo_import(memory, report.import_id)
    assert memory.facts() == []
    assert import_file(memory, file).facts == 1


def test_a_forgotten_fact_stays_out_even_if_it_was_known_before_the_list(memory, other, write):
    memory.add(A)
    file = write("facts.txt", f"{A}\n{B}\n")
    assert import_file(memory, file).facts == 1
    for fact in memory.facts():
        memory.forget(fact.id)
    assert import_file(memory, file).facts == 0
    import_file(other, file)
    markers = {row[0][:32] for row in memory.store.db.rows("SELECT uid FROM forgotten")}
    assert markers.isdisjoint(row[0] for row in other.store.db.rows("SELECT uid FROM facts"))
