import os
from datetime import UTC, date, datetime
from fractions import Fraction
from itertools import count
from pathlib import PurePath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_assistant import export_file, import_file, list_imports, undo_import
from edge_assistant.errors import InputError
from edge_assistant.storage.notes import Notes, StoredLine
from edge_assistant.transfer.notes_changes import compare
from edge_assistant.transfer.notes_dates import Calendar
from edge_assistant.transfer.notes_or_list import is_list
from edge_assistant.transfer.notes_outline import Line, read_note

BEES, OBOE, LEEDS = "I keep two hives of bees.", "I play the oboe in a quintet.", "I live in Leeds."
DAY = "2024-03-01.md"


def read(text, name=DAY):
    return read_note(PurePath(name), text, Calendar([name, text]))


def bullets(*lines):
    return "".join(f"- {line}\n" for line in lines)


def said(memory):
    return sorted(message.text for chat in memory.chats() for message in memory.messages(chat.id))


def facts(memory):
    return " ".join(fact.text for fact in memory.facts())


@pytest.fixture
def vault(tmp_path):
    def put(name, text):
        (tmp_path / "vault" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "vault" / name).write_text(text, "utf-8")
        return tmp_path / "vault"

    return put


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("My sister Anna:\n- Lives in Oslo\n\nIt rained.", ["My sister Anna: Lives in Oslo", "It rained."]),
        ("My sister Anna:\nLives in Oslo\nA vet", ["My sister Anna: Lives in Oslo", "My sister Anna: A vet"]),
        ("- Mum\n\t- 4 June\n- Dad\n    • Hates figs", ["Mum: 4 June", "Dad: Hates figs"]),
        ("# Mum\n## Health\nAsthma\n# Dad\nGout", ["Mum: Health: Asthma", "Dad: Gout"]),
        ("- I work at the\n  Harbour Clinic", ["I work at the Harbour Clinic"]),
        ("- [ ] Sell the car\n- [x] Pay\n- TODO Call", ["To do: Sell the car", "Done: Pay", "To do: Call"]),
        ("| Name | Town | Age |\n|-|-|-|\n| Bo | Hull | 7 |", ["Bo: Town: Hull; Age: 7"]),
        ("---\ntags: [house, todo]\ncity: Oslo\ncssclass: x\n---\nHello", ["#house #todo", "city: Oslo", "Hello"]),
        ("Met [[People/Al|Al]] at **noon** ~~or one~~ %%hm%% ![[map.png]]", ["Met Al at noon"]),
        ("- Swam\n  id:: 64f1\n  collapsed:: true", ["Swam"]),
        ("# Work\nI quit.\n\nGran said:\nI am 90.", ["I quit. (Work)", "Work: Gran said: I am 90."]),
        ("> I live in a lighthouse.", ["Quoted: “I live in a lighthouse.”"]),
    ],
)
def test_a_line_keeps_its_meaning(text, lines):
    assert [line.text for line in read(text)] == lines


def test_a_file_name_is_a_subject():
    assert read("- Lives in Oslo", "People/Anna.md")[0].text == "Anna: Lives in Oslo"
    assert read("# My sister Anna\n- Lives in Oslo", "Anna.md")[0].text == "My sister Anna: Lives in Oslo"


@pytest.mark.parametrize(
    ("name", "text", "day"),
    [
        ("2020-01-01.md", "---\ndate: 2024-03-05\n---\nSwam.", date(2024, 3, 5)),
        ("journals/2024_03_05.md", "Swam.", date(2024, 3, 5)),
        ("2024/03/05.md", "Swam.", date(2024, 3, 5)),
        ("202403051130 Pool.md", "Swam.", date(2024, 3, 5)),
        ("Mar 5th, 2024.md", "Swam.", date(2024, 3, 5)),
        ("2020-01-01.md", "## Tuesday, 5 March 2024\nSwam.", date(2024, 3, 5)),
        ("log.md", "# 2024\n## 5 March\nSwam.", date(2024, 3, 5)),
        ("log.txt", "25/02/2024\nRan.\n\n05/03/2024\nSwam.", date(2024, 3, 5)),
        ("log.md", "- 2024-03-05: Swam.", date(2024, 3, 5)),
        ("log.md", "## 05/03/2024\nSwam.", None),
        ("log.md", "## 2099-03-05 Wedding\nBook a band.", None),
        ("log.md", "## 2024-13-45\nSwam.", None),
    ],
)
def test_dates(name, text, day):
    at = read(text, name)[-1].at
    assert (at and at.date()) == day


@given(st.text("-#|>[]:`*\n\t x2024/.%", max_size=80))
def test_any_text_can_be_read(text):
    assert all(line.text.strip() for line in read(text))
    assert is_list(PurePath("a.md"), text) in (True, False)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("2024-03-01.md", "# Facts\n\n- 2024-01-02: Anna lives in Oslo.\n", True),
        ("a.md", bullets(BEES, OBOE), True),
        ("a.md", "# About me\n- Lives in York\n", True),
        ("a.txt", "Lives in York\nKeeps bees\n", True),
        ("Anna.md", "- Lives in Oslo\n", False),
        ("a.md", "# Mum\n- 4 June\n", False),
        ("a.txt", "My sister Anna:\n- Lives in Oslo\n", False),
        ("a.txt", "3 June 2024\nI swam.\n", False),
        (DAY, bullets(BEES), False),
    ],
)
def test_a_plain_list_is_told_from_a_note(name, text, expected):
    assert is_list(PurePath(name), text) == expected


@given(st.lists(st.lists(st.sampled_from("abcdefg"), min_size=1, unique=True), max_size=5), st.sampled_from("abcdefg"))
def test_positions_follow_the_note_through_any_edits(versions, forgotten):
    stored, ids = [], count(1)
    for version in versions:
        lines = [Line(text, None, 1) for text in version]
        changes = compare(stored, lines)
        stored = [line for line in stored if line.id not in changes.removed]
        stored += [StoredLine(str(place), next(ids), line.text) for place, line in changes.added]
        assert [line.text for line in sorted(stored, key=lambda line: Fraction(line.position))] == version
        if len(version) > 1:
            without = [StoredLine(line.position) if line.text == forgotten else line for line in stored]
            again = compare(without, lines)
            assert not again.added and not again.removed


def test_a_folder_is_imported_dated_and_named(memory, vault, tmp_path):
    vault(".obsidian/old.md", LEEDS)
    vault("logseq/config.edn", "{}")
    vault("logseq/bak/old.md", LEEDS)
    vault("photo.png", "")
    folder = vault("Hobbies/Garden.md", BEES)
    os.utime(folder / "Hobbies/Garden.md", (0, datetime(2021, 6, 15, 12, tzinfo=UTC).timestamp()))
    (folder / "latin.md").write_bytes("café".encode("latin-1"))
    (tmp_path / "outside.md").write_text(OBOE)
    (folder / "link.md").symlink_to(tmp_path / "outside.md")
    (folder / "loop").symlink_to(folder)
    report = import_file(memory, folder).describe()
    [found] = memory.search_messages("bees")
    assert (found.text, found.said_at.year) == (f"{BEES} (Garden)", 2021)
    assert Notes(memory.store.db).name_of(found.id) == "Hobbies/Garden.md"
    assert "bees" in facts(memory) and not any(fact.own for fact in memory.facts())
    assert "latin.md" in report and "1 link: leads out" in report


def test_an_edit_takes_only_what_changed_and_leaves_no_stale_fact(memory, vault):
    folder = vault(DAY, bullets(BEES, LEEDS))
    import_file(memory, folder)
    assert "Leeds" in facts(memory)
    assert import_file(memory, folder).messages == 0
    vault(DAY, bullets(OBOE, BEES))
    assert import_file(memory, folder).messages == 1
    assert said(memory) == [BEES, OBOE] and "Leeds" not in facts(memory)
    assert b"Leeds" not in memory.store.db.path.read_bytes()
    [only] = list_imports(memory)
    undo_import(memory, only.id)
    assert not memory.chats() and not memory.facts()
    assert import_file(memory, folder).messages == 2


def test_a_fact_that_was_also_told_in_a_chat_outlives_its_line(memory, vault):
    import_file(memory, vault(DAY, bullets(BEES, LEEDS)))
    memory.observe(LEEDS)
    import_file(memory, vault(DAY, bullets(BEES)))
    assert "Leeds" in facts(memory)


def test_what_was_forgotten_stays_out(memory, other, backup, vault, tmp_path):
    folder = vault(DAY, bullets(BEES, OBOE, LEEDS))
    import_file(memory, folder)
    memory.forget(memory.search_facts("Leeds")[0].id)
    assert import_file(memory, folder).messages == 0
    vault(DAY, bullets("It rained.", BEES, OBOE, LEEDS, "It snowed."))
    import_file(memory, folder)
    assert said(memory) == [BEES, OBOE, "It rained.", "It snowed."]
    import_file(other, backup(memory))
    assert import_file(other, folder.rename(tmp_path / "moved")).messages == 0


def test_one_file_is_a_note_or_a_list(memory, other, write, tmp_path):
    import_file(memory, write("family.md", "My sister Anna:\n- Lives in Oslo\n"))
    assert said(memory) == ["family: My sister Anna: Lives in Oslo"]
    assert not any(fact.text.startswith("I ") for fact in memory.facts())
    import_file(other, export_file(memory, tmp_path / "out.md").path)
    assert facts(other) == facts(memory) and not other.chats()


def test_a_folder_without_notes_is_refused(memory, vault):
    with pytest.raises(InputError, match="holds no notes"):
        import_file(memory, vault("photo.png", ""))
