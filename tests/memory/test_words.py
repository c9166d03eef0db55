import json
import sqlite3
import unicodedata

import pytest
import sqlite_utils
from hypothesis import given
from hypothesis import strategies as st

from edge_assistant import Memory, finish_imports, import_file, list_imports, undo_import
from edge_assistant.storage.schema import migrations
from edge_assistant.storage.words import terms, word_index

# A word, a text that holds it, and one that holds its letters only.
WORDS = [
    ("大学", "我在大学教书", "学生的房间很大"),
    ("병원", "내일 병원에 갑니다", "원래 병이 없어요"),
    ("ໂຮງໝໍ", "ຂ້ອຍໄປໂຮງໝໍມື້ອື່ນ", "ໝໍຢູ່ໂຮງຮຽນ"),
    ("សាលា", "ខ្ញុំទៅសាលារៀន", "លាហើយសាច់ញាតិ"),
    ("किताब", "मैंने नई किताब खरीदी", "कुत्ता बहुत तेज़ है कि"),
    ("โรงแรม", "ฉันจองโรงแรมแล้ว", "โรงเรียนอยู่ไกล"),
    ("ラーメン", "昨日ラーメンを食べた", "メロンとコーラ"),
    ("مدرسة", "ذهبت إلى المَدْرَسَة", "درس مرة"),
    ("собака", "Моя Собака спит", "сова и бак"),
    ("Zanzibar", "Ask Ola about the Zanzibar invoice.", "We went to an island off Tanzania."),
]


@pytest.mark.parametrize(("word", "holder", "other"), WORDS)
def test_a_word_is_found_in_any_script(word, holder, other):
    with word_index([other, unicodedata.normalize("NFD", holder), "Nothing."]) as index:
        assert next(iter(index.matching(terms(word)))) == 1


@given(st.text())
def test_any_text_is_a_query(query):
    with word_index([query]) as index:
        assert set(index.matching(terms(query))) <= {0}


def test_the_message_that_holds_a_rare_word_comes_first(memory):
    for _, holder, other in WORDS:
        memory.observe(holder)
        memory.observe(other)
    assert [memory.search_messages(word)[0].text for word, _, _ in WORDS] == [holder for _, holder, _ in WORDS]
    assert memory.search_messages("Did I ever mention 병원 to you?")[0].text == WORDS[1][1]


def test_the_words_of_an_older_store_are_spelled_again(home):
    home.mkdir()
    old = sqlite_utils.Database(sqlite3.connect(home / "memory.db", isolation_level=None))
    migrations.apply(old, stop_before="format_2")
    old["chats"].insert({"uid": "c", "said_at": "2024-01-01T00:00:00+00:00", "time": 0})
    said = {"said_at": "2024-01-01T00:00:00+00:00", "time": 0, "role": "user", "learned": 1, "indexed": 1}
    old["messages"].insert({"uid": "m", "chat_id": 1, "text": WORDS[1][1], **said})
    old["passage_entries"].insert({"owner_id": 1, "text": WORDS[1][1], "vector": b""})
    old.execute("INSERT INTO passage_words (rowid, text) VALUES (1, ?)", [WORDS[1][1]])
    old.execute("PRAGMA user_version = 1")
    old.close()
    with Memory.open(home, catch_up=False) as memory:
        assert list(memory.store.passages.matching("병원", 5)) == [1]


@pytest.fixture
def saved(memory, tmp_path):
    """An import that no model has read."""
    texts = ["The kayak needs a new rudder.", "My card for the marina is 4111 1111 1111 1111.", "내일 병원에 갑니다"]
    chats = [
        {
            "uuid": text,
            "chat_messages": [{"uuid": "1", "sender": "human", "text": text, "created_at": "2024-01-01T00:00:00Z"}],
        }
        for text in texts
    ]
    (tmp_path / "conversations.json").write_text(json.dumps(chats))
    memory.observe("I like boats and sailing.")
    import_file(memory, tmp_path / "conversations.json", learn=False)
    return memory


def test_an_import_is_found_by_its_words_before_it_is_read(saved):
    assert "rudder" in saved.search_messages("rudders")[0].text
    assert "병원" in saved.search_messages("병원")[0].text
    assert list_imports(saved)[0].unfinished == 3
    finish_imports(saved)
    assert saved.store.unread.is_empty() and saved.store.passages.consistent()
    assert "rudder" in saved.search_messages("rudders")[0].text


def test_a_secret_in_an_unread_message_is_neither_shown_nor_matched(saved, home):
    with Memory.open(home, read_only=True) as private:
        found = private.search_messages("marina")[0]
        assert "marina" in found.text and "4111" not in repr(found)
        assert all("marina" not in message.text for message in private.search_messages("4111"))


def test_undoing_an_unread_import_leaves_none_of_its_words(saved):
    undo_import(saved, list_imports(saved)[0].id)
    assert b"rudder" not in saved.store.db.path.read_bytes()


def test_a_result_leaves_out_the_turn_before_it(memory):
    memory.observe("Thanks for the marina tip.", previous="Your password is tulip-88.")
    assert "tulip" not in repr(memory.search_messages("marina"))
