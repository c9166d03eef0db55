"""That no byte of what is erased stays in the folder, whatever interrupts it, and how texts are cut."""

import re
import shutil
import subprocess
import sys
from itertools import pairwise
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_assistant import Memory, StoreError
from edge_assistant.memory.forgetting import wording
from edge_assistant.storage.database import Database
from edge_assistant.storage.erasures import erasing
from edge_assistant.storage.records import CUT

from .staging import AT, replied, said, transcript

HOLDER = """
import sys
from pathlib import Path
from edge_assistant.storage.store import Store
store = Store(Path(sys.argv[1]))
indexes = store.fact_entries.index, store.passages.index
for index in indexes:
    index.sync()
print("open", flush=True)
sys.stdin.read()
for index in indexes:
    index.save()
store.close()
"""
KILLED_BEFORE_THE_REWRITE = """
import os, sys
from pathlib import Path
from edge_assistant.storage.erasures import Erasures, erasing
from edge_assistant.storage.store import Store
Erasures.finish = lambda self: os._exit(9)
store = Store(Path(sys.argv[1]))
with erasing(store):
    Erasures(store.db).forget_facts([1])
"""


def holders(home, *needles):
    files = {path.name: path.read_bytes() for path in home.rglob("*") if path.is_file()}
    return {
        name
        for name, data in files.items()
        for needle in needles
        if (needle in data if isinstance(needle, bytes) else needle.lower().encode() in data.lower())
    }


def test_no_byte_stays_while_another_process_has_the_store_open(memory, home):
    for number in range(5):
        said(memory, f"Parcel {number} is on its way.", f"I ordered parcel {number}.")
    fact = said(memory, "Meet Zephyrine, my cat.", "My cat is called Zephyrine.", chat="pets")
    replied(memory, "What a grand name!")
    said(memory, "Cold out. My cat ZEPHYRINE hates it.", chat="Zephyrine again")
    said(memory, "Fine, thanks.", previous="How is your cat Zephyrine?")
    memory.store.db.rows("UPDATE chats SET title = 'Naming Zephyrine' WHERE label = 'pets'")
    said(memory, "How far is the moon?", chat="pets")
    entries = memory.store.fact_entries, memory.store.passages
    owners = [fact.id], [fact.message_id]
    vectors = [kind.fetch(ids, by="owner_id")[0].vector for kind, ids in zip(entries, owners, strict=True)]
    needles = [
        "zephyrin",
        "grand name",
        *(v.astype(t)[:16].tobytes() for v in vectors for t in (np.float16, np.float32)),
    ]
    for kind in entries:
        kind.index.save()
    shutil.copy(home / "memory.db", home / "memory.format-0.db")
    assert holders(home, *needles) == {"memory.db", "memory.format-0.db", "facts.hnsw", "passages.hnsw"}

    line = [sys.executable, "-c", HOLDER, home]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        assert other.stdout.readline() == b"open\n"
        memory.forget(fact.id)
        assert not holders(home, *needles)
    assert other.returncode == 0
    assert not holders(home, *needles)
    assert transcript(memory)[-3:] == ["Cold out. [forgotten]", "Fine, thanks.", "How far is the moon?"]
    assert len(memory.search_facts("cat", k=50, rerank=False)) == 5


def test_no_byte_stays_of_rows_that_moved_between_pages(memory, home):
    db, chance = memory.store.db, Random(1)
    with db.transaction():
        ids = [memory.store.facts.add(f"{'pad ' * chance.randrange(90)}qx{n + 1}zv", AT, []).id for n in range(9000)]
        for id_ in chance.sample(ids, len(ids)):
            db.rows("UPDATE facts SET pinned = 1000 WHERE id = ?", id_)
    erased = chance.sample(ids, 4000)
    with erasing(memory.store):
        for id_ in erased:
            db.rows("DELETE FROM facts WHERE id = ?", id_)
    left = set(map(int, re.findall(rb"qx(\d+)zv", (home / "memory.db").read_bytes())))
    assert left == set(ids) - set(erased)


def test_a_failed_erasure_changes_nothing(memory):
    fact = memory.add("I live in Leeds.")
    with pytest.raises(KeyboardInterrupt), erasing(memory.store):
        memory.store.db.rows("DELETE FROM facts")
        raise KeyboardInterrupt
    assert (memory.search_facts("home", rerank=False), memory.store.erasures()) == ([fact], 0)


def test_nothing_that_is_kept_comes_from_the_words(memory):
    memory.forget(said(memory, "Hi there. I live in Leeds.", "I live in Leeds.").id)
    kept = [uid for (uid,) in memory.store.db.rows("SELECT uid FROM forgotten")]
    message_uid = memory.store.db.value("SELECT uid FROM messages")
    assert len(kept) == 2
    assert f"cut:{message_uid}" in kept
    assert all(re.fullmatch("(cut:)?[0-9a-f]{12}4[0-9a-f]{19}", uid) for uid in kept)  # Random UUIDs.


def test_a_failed_rewrite_is_reported_and_finished_at_the_next_start(memory, home, monkeypatch):
    fact, rows = said(memory, "I live in Leeds.", "I live in Leeds."), Database.rows

    def on_a_full_disk(self, sql, *parameters):
        if sql == "VACUUM":
            raise StoreError("database or disk is full")
        return rows(self, sql, *parameters)

    with monkeypatch.context() as patch:
        patch.setattr(Database, "rows", on_a_full_disk)
        with pytest.raises(StoreError, match="unfinished"):
            memory.forget(fact.id)
        with Memory.open(home, catch_up=False) as reopened:
            assert (reopened.facts(), "unfinished" in reopened.warnings()[0]) == ([], True)
    with Memory.open(home, catch_up=False):
        assert memory.warnings() == []


def test_an_erasure_that_was_killed_is_finished_at_the_next_start(memory, home):
    memory.store.facts.add("I live in Tromso.", AT, [])
    shutil.copy(home / "memory.db", home / "memory.format-1.db")
    assert subprocess.run([sys.executable, "-c", KILLED_BEFORE_THE_REWRITE, home]).returncode == 9
    with Memory.open(home, read_only=True) as private:
        assert "unfinished" in private.warnings()[0]
    with Memory.open(home, catch_up=False) as reopened:
        assert (reopened.warnings(), holders(home, "tromso")) == ([], set())


def test_a_kept_damaged_file_is_named_before_and_after(memory, home):
    fact = said(memory, "I live in Leeds.", "I live in Leeds.")
    damaged = shutil.copy(home / "memory.db", home / "memory.damaged-2026-03-01.db")
    erasure = memory.plan_forget(fact.id)
    assert str(damaged) in "".join(erasure.preview())
    assert str(damaged) in memory.erase(erasure)
    assert holders(home, "leeds") == {damaged.name}


def test_a_very_long_word_is_no_obstacle(memory):
    fact = memory.store.facts.add("I live in Leeds.", AT, [])
    memory.store.chats.add_message(None, "user", f"I live in Leeds. A{'a' * 190_000}ing", AT)
    memory.forget(fact.id)
    assert transcript(memory) == [f"[forgotten] A{'a' * 190_000}ing"]


PIECES = ["I keep bees", "and", "Dr", "41", "小雪", "é", "🐝", " ", " ", ". ", ", ", "?", "\n", "[", CUT]
texts = st.lists(st.sampled_from(PIECES), max_size=80).map("".join)


@given(texts)
def test_sentences_and_their_clauses_cover_every_word_once(text):
    spans = [clause for span in wording.sentence_spans(text) for clause in wording.clause_spans(text, span)]
    assert all(first[1] <= second[0] for first, second in pairwise(spans))
    assert not wording.words_outside(text, (0, len(text)), spans)


@given(texts, st.data())
def test_a_cut_keeps_the_other_sentences_and_their_secrets(text, data):
    spans = wording.sentence_spans(text)
    going = [span for span in spans if data.draw(st.booleans())]
    kept = [span for span in spans if span not in going]
    rest, hidden = wording.cut(text, going, spans)
    assert [rest[start:end] for start, end in hidden] == [text[start:end] for start, end in kept]
    assert not wording.words_outside(rest, (0, len(rest)), hidden)
    assert CUT in rest if going and kept else rest in ("", text)
