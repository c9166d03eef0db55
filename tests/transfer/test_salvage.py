import random
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from edge_assistant import Memory
from edge_assistant.storage.pages import DAMAGED, PAGE
from edge_assistant.storage.salvage import is_sound, salvage
from edge_assistant.storage.store import Store

AT = datetime(2026, 3, 1, tzinfo=UTC)
TABLES = ("imports", "chats", "messages", "facts", "mentions", "quotes", "dropped", "forgotten")


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """A database with several levels of pages, and messages that overflow theirs."""
    chance = random.Random(1)
    with closing(Store(tmp_path_factory.mktemp("whole"))) as store, store.db.transaction():
        for number in range(300):
            text = f"<{number}> " + "wörd " * chance.choice([2, 30, 30, 30, 2500]) + f"</{number}>"
            asked = store.chats.add_message(f"chat {number // 4}", "user", text, AT + timedelta(hours=number))
            fact = store.facts.add(f"Fact {number}.", asked.said_at, [], asked.id)
            store.facts.mention(asked.id, fact.id)
            if number % 5 == 4:
                store.facts.replace(fact.id - 1, fact.id)
                store.chats.put_reply(asked, f"Reply {number}.", [fact.id], [asked.id - 1])
                store.facts.withdraw(store.facts.add("Wrong.", AT, [], asked.id))
    return store.db.path


def contents(path):
    with closing(sqlite3.connect(path)) as db:
        return {table: db.execute(f"SELECT * FROM {table}").fetchall() for table in TABLES}


def salvaged(home, data):
    home.mkdir()
    (home / "memory.db").write_bytes(data)
    outcome = salvage(home)
    assert outcome.kept.read_bytes() == data
    assert is_sound(home / "memory.db")
    assert {path.stat().st_mode & 0o777 for path in home.iterdir()} == {0o600}
    return outcome, contents(home / "memory.db")


def damage(data, chance):
    """Cut it anywhere, or spoil some pages."""
    if chance.random() < 0.3:
        return data[: chance.randrange(len(data))]
    spoiled = bytearray(data)
    for page in chance.sample(range(len(data) // PAGE), chance.choice([1, 3, 30])):
        spoiled[page * PAGE : (page + 1) * PAGE] = chance.choice([bytes(PAGE), chance.randbytes(PAGE)])
    return bytes(spoiled)


def test_without_its_header_and_first_page_of_schema_every_record_is_found(whole, home):
    outcome, after = salvaged(home, bytes(PAGE) + whole.read_bytes()[PAGE:])
    assert after == contents(whole)
    assert not any(outcome.lost.values())


@pytest.mark.parametrize("seed", range(16))
def test_every_row_whose_pages_survive_is_salvaged_and_none_is_invented(whole, home, seed):
    data, before = whole.read_bytes(), contents(whole)
    damaged = damage(data, random.Random(seed))
    outcome, after = salvaged(home, damaged)
    for table, column in (("messages", 6), ("facts", 4)):
        texts = {row[1]: row[column] for row in before[table]}
        kept = {row[1]: row[column] for row in after[table]}
        shortened = {uid for uid, text in kept.items() if text != texts[uid]}
        assert all(texts[uid].startswith(kept[uid].removesuffix(DAMAGED)) for uid in shortened)
        assert table == "facts" or len(shortened) == outcome.shortened
        for uid in texts.keys() - kept.keys():
            start = data.find(f"{uid}2026".encode())  # The row, rather than its index entry.
            page = slice(start // PAGE * PAGE, (start // PAGE + 1) * PAGE)
            assert damaged[page] != data[page]
        missing = len(texts) - len(kept)
        assert outcome.lost[table] == missing or (outcome.lost[table] < missing and table in outcome.damaged)


@pytest.mark.parametrize("seed", range(6))
def test_stray_bytes_never_stop_a_salvage(whole, home, seed):
    chance, data = random.Random(seed), bytearray(whole.read_bytes())
    for _ in range(1500):
        data[chance.randrange(100, len(data))] = chance.randrange(256)
    outcome, _ = salvaged(home, bytes(data))
    assert outcome.saved["facts"] > 150
    with Memory.open(home, catch_up=False) as memory:
        assert all(memory.history(fact.id) for fact in memory.facts())
        assert all(memory.messages(chat.id) for chat in memory.chats())


def test_a_damaged_database_of_format_1_is_salvaged_and_migrated(home, tmp_path):
    released = Path(__file__).parents[1] / "released" / "database-1.db"
    (tmp_path / "sound").mkdir()
    shutil.copyfile(released, tmp_path / "sound" / "memory.db")
    Store(tmp_path / "sound").close()
    _, after = salvaged(home, released.read_bytes()[:-PAGE])
    expected = contents(tmp_path / "sound" / "memory.db")
    assert [row[:9] for row in after["facts"]] == [row[:9] for row in expected["facts"]]
    assert [(*row[:9], *row[10:]) for row in after["messages"]] == [
        (*row[:9], *row[10:]) for row in expected["messages"]
    ]
    assert after["forgotten"] == expected["forgotten"]


def test_doctor_salvages_only_when_told_to(home, run):
    with Memory.open(home) as memory:
        memory.add("I live in Leeds.")
        memory.observe("How do I feed a sourdough starter?")
    path = home / "memory.db"
    path.write_bytes(damaged := path.read_bytes()[:-PAGE])
    refused = run("doctor")
    assert (refused.returncode, "--yes" in refused.stdout, path.read_bytes()) == (1, True, damaged)
    agreed = run("doctor", "--yes")
    assert (agreed.returncode, "Salvaged 1 chat, 1 message, 1 fact" in agreed.stdout) == (0, True)
    with Memory.open(home) as memory:
        (fact,) = memory.search_facts("home")
        assert "memory.damaged-" in "".join(memory.plan_forget(fact.id).preview())
