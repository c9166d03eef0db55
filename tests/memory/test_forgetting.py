import re
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from random import Random

import numpy as np
import pytest

from edge_assistant import Memory
from edge_assistant.errors import InputError, StoreError
from edge_assistant.memory.forgetting import erasing

AT = datetime(2026, 3, 1, tzinfo=UTC)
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


def said(memory, text, *facts, chat=None, role="user", previous=None, recalled=()):
    """Stores a message as having stated exactly these facts, whatever the summarizer would make of it."""
    store = memory.store
    message = store.chats.add_message(chat, role, text, AT, previous=previous)
    stated = [store.facts.add(fact, AT, [], message.id) for fact in facts]
    for fact in [*stated, *recalled]:
        store.facts.mention(message.id, fact.id)
    store.db.rows("UPDATE messages SET learned = 1")
    return stated[0] if stated else message


def transcript(memory):
    return [message.text for message in memory.store.chats.where("true ORDER BY id")]


def holders(home, *needles):
    files = {path.name: path.read_bytes() for path in home.rglob("*") if path.is_file()}
    return {
        name
        for name, data in files.items()
        for needle in needles
        if (needle in data if isinstance(needle, bytes) else needle.lower().encode() in data.lower())
    }


def test_no_byte_stays_while_another_process_has_the_store_open(memory, home):
    for number in range(20):
        said(memory, f"Parcel {number} is on its way.", f"I ordered parcel {number}.")
    fact = said(memory, "Meet Zephyrine, my cat.", "My cat is called Zephyrine.", chat="pets")
    said(memory, "What a grand name!", role="assistant", chat="pets")
    said(memory, "is ZEPHYRINE hard to spell?", chat="Zephyrine again")
    said(memory, "Fine, thanks.", previous="How is Zephyrine?")
    memory.store.db.rows("UPDATE chats SET title = 'Naming Zephyrine' WHERE label = 'pets'")
    said(memory, "How far is the moon?", chat="pets")
    memory.learner.catch_up()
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
    assert transcript(memory)[-2:] == ["Fine, thanks.", "How far is the moon?"]
    assert len(memory.search_facts("cat", k=50, rerank=False)) == 20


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


@pytest.mark.parametrize(
    ("fact", "role", "text", "erased"),
    [
        ("I live in Leeds.", "user", "as you know i live in leeds", True),
        ("I live in Leeds.", "user", "I'm in LEEDS these days.", True),
        ("I live in Leeds.", "assistant", "Since you are in Leeds, take a coat.", True),
        ("I live in Leeds.", "user", "Where do otters live?", False),
        ("I live in Leeds.", "user", "Where do I live?", False),
        ("I use Python at work.", "user", "How do I sort a list in Python?", False),
        ("My greyhound is called Biscuit.", "user", "Biscuit chewed the sofa.", True),
        ("My greyhound is called Biscuit.", "user", "Give me a biscuit recipe.", False),
        ("My greyhound is called Biscuit.", "user", "How fast is a greyhound?", False),
        ("My locker is number 41.", "assistant", "Try locker 41.", True),
        ("My locker is number 41.", "user", "What is 41 times 3?", False),
        ("My locker is number 41.", "assistant", "Try locker 415.", False),
        ("I am allergic to peanuts.", "assistant", "With a peanut allergy, skip the satay.", True),
        ("I like green tea.", "user", "Is green energy cheap?", False),
        ("I am vegetarian.", "assistant", "You're vegetarian, so try dal.", True),
        ("I am vegetarian.", "user", "Are pandas vegetarian?", False),
        ("My email is ana.k@example.org.", "user", "Sign it ANA.K@EXAMPLE.ORG", True),
        ("My phone number is 07700 900123.", "assistant", "Ring 900123.", True),
        ("My niece is called Zoë.", "user", "my niece zoe is visiting", True),
        ("My cat is called 小雪.", "user", "小雪很可爱", True),
        ("It is me.", "user", "It is me or the dog.", False),
    ],
)
def test_finds_a_fact_by_content(memory, fact, role, text, erased):
    stored = memory.store.facts.add(fact, AT, [])
    message = said(memory, text, role=role)
    assert memory.plan_forget(stored.id).messages == [message] * erased


def test_a_reply_goes_for_what_it_says_and_not_for_its_prompt(memory):
    fact = said(memory, "Green, always.", "My favourite colour is green.", chat="a")
    said(memory, "Noted.", role="assistant", chat="a")
    for question, reply in [("Which paint?", "Green."), ("What is 2 + 2?", "Four.")]:
        said(memory, question, chat="b")
        said(memory, reply, role="assistant", chat="b", recalled=[fact])
    said(memory, "What is my favourite colour?", chat="c")
    said(memory, "It's green.", role="assistant", chat="c")
    memory.forget(fact.id)
    assert transcript(memory) == ["Which paint?", "What is 2 + 2?", "Four.", "What is my favourite colour?"]
    assert len(memory.chats()) == 2


def test_history_and_twins_go_and_other_facts_stay(memory, home):
    old = said(memory, "I keep bees in Tromso.", "I live in Tromso.", "I keep bees.")
    new = said(memory, "Moved to Leeds!", "I live in Leeds.")
    memory.store.facts.replace(old.id, new.id)
    said(memory, "Yes, Leeds.", "I am living in Leeds.")
    sister = said(memory, "My sister lives in Leeds.", "My sister lives in Leeds.")
    erasure = memory.plan_forget(old.id)
    assert (len(erasure.facts), erasure.related, len(memory.facts())) == (3, [sister], 4)
    assert "Backups" in erasure.preview()[-1]
    memory.erase(erasure)
    assert [(f.text, f.message_id) for f in memory.facts()] == [
        ("I keep bees.", None),
        (sister.text, sister.message_id),
    ]
    assert not holders(home, "tromso")
    # Three each of facts, messages and chats, and the words of two towns.
    assert memory.store.db.value("SELECT count(*) FROM forgotten") == 11


def test_a_topic_of_many_chats_is_not_erased_for_one_word(memory):
    fact = said(memory, "Our stack is Kubernetes.", "I work with Kubernetes.")
    for number in range(25):
        said(memory, f"Explain Kubernetes error {number}.")
    assert [message.id for message in memory.plan_forget(fact.id).messages] == [fact.message_id]


def test_what_was_said_after_the_preview_goes_too(memory):
    erasure = memory.plan_forget(said(memory, "Zephyrine", "My cat is called Zephyrine.").id)
    said(memory, "Zephyrine says hello.")
    memory.erase(erasure)
    memory.erase(erasure)
    assert transcript(memory) == []


def test_forgetting_a_chat_keeps_the_versions_from_other_chats(memory, home):
    first, second, third = (said(memory, f"Now in {c}.", f"I live in {c}.") for c in ("Leeds", "Tromso", "York"))
    memory.store.facts.replace(first.id, second.id)
    memory.store.facts.replace(second.id, third.id)
    memory.forget_chat(2)
    assert [fact.id for fact in memory.history(third.id)] == [first.id, third.id]
    assert not holders(home, "tromso")
    assert [fact.id for fact in memory.plan_forget_chat(3).revived] == [first.id]
    memory.forget_chat(3)
    assert (memory.facts(), transcript(memory)) == ([first], ["Now in Leeds."])


def test_unlearn_brings_back_what_was_replaced(memory):
    old = said(memory, "I live in Leeds.", "I live in Leeds.")
    new = said(memory, "York is nice.", "I live in York.")
    memory.store.facts.replace(old.id, new.id)
    memory.learner.catch_up()
    memory.unlearn(new.id)
    assert memory.facts() == [old]
    assert [entry.text for entry in memory.store.passages.fetch([new.message_id], by="owner_id")] == ["York is nice."]


def test_a_failed_erasure_changes_nothing(memory):
    fact = memory.add("I live in Leeds.")
    with pytest.raises(KeyboardInterrupt), erasing(memory.store):
        memory.store.db.rows("DELETE FROM facts")
        raise KeyboardInterrupt
    assert (memory.search_facts("home", rerank=False), memory.store.erasures()) == ([fact], 0)


def test_refusals(memory, home):
    fact = memory.add("I live in Leeds.")
    for forget in (memory.forget, memory.forget_chat, memory.unlearn):
        with pytest.raises(InputError, match="There is no"):
            forget(99)
    with Memory.open(home, read_only=True) as private, pytest.raises(StoreError, match="private"):
        private.forget(fact.id)


def test_an_open_chat_no_longer_knows_it(assistant):
    fact, chat = assistant.memory.add("My cat is called Zephyrine."), assistant.new_chat()
    for text in ("My cat is called Zephyrine.", "Hello"):
        next(chat.send(text))
        assistant.end_reply()
        prompt = assistant.generator.decode(assistant.generator.tokens)
        assert ("Zephyrine" in prompt) == (text != "Hello")
        if text != "Hello":
            assistant.memory.forget(fact.id)


def test_the_marker_of_a_facts_words_differs_between_folders(memory, tmp_path):
    with Memory.open(tmp_path / "other") as other:
        markers = []
        for folder in (memory, other):
            folder.forget(folder.add("I live in Leeds.").id)
            markers += [row[0] for row in folder.store.db.rows("SELECT uid FROM forgotten WHERE uid GLOB 'words:*'")]
    assert len(set(markers)) == 2
