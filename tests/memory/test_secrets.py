"""Every secret here is invented."""

import re
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_assistant.errors import InputError
from edge_assistant.memory.secret_patterns import formatted_secrets
from edge_assistant.memory.secrets import places
from edge_assistant.storage.records import masked

MAY = datetime(2026, 5, 12, 9, tzinfo=UTC)
KEY = "-----BEGIN RSA PRIVATE KEY-----\nbm90IGEgcmVhbCBrZXk=\n-----END RSA PRIVATE KEY-----"
# The values to be found stand between « and ».
FORMATS = [
    "why does «ghp_0000aaaa1111bbbb2222» fail",
    "«eyJhbGciOiJub25lIn0.eyJzdWIiOiIxIn0.c2ln»",
    "postgres://ana:«s3cret»@db.example/app",
    "charge «4111 1111 1111 1111»",
    "pay «GB82 WEST 1234 5698 7654 32» today",
    f"Is this valid?\n«{KEY}»\nThanks",
    KEY.replace("PRIVATE", "PUBLIC"),
    "charge 4111 1111 1111 1112",
    "pay GB83 WEST 1234 5698 7654 32",
    "pip install sk-learn-and-friends",
]


def findable(memory, words):
    return " ".join(record.text for record in (*memory.facts(), *memory.search_messages(words, rerank=False)))


@pytest.mark.parametrize("marked", FORMATS)
def test_formats_that_prove_a_secret(marked):
    text = re.sub("[«»]", "", marked)
    assert [text[start:end] for start, end in formatted_secrets(text)] == re.findall("«(.*?)»", marked, re.DOTALL)


@given(st.text("ab1 .", max_size=30), st.lists(st.text("ab1 ", min_size=1, max_size=4), max_size=3))
def test_places_are_ordered_and_apart(text, values):
    edges = [edge for span in places(text, values) for edge in span]
    assert edges == sorted(set(edges))


def test_only_the_value_is_hidden(memory):
    message = "My wifi password is tulip-88, and I live in Ghent."
    memory.observe(message)
    assert "tulip" not in findable(memory, "wifi password")
    assert "wifi password" in findable(memory, "wifi password")
    assert [fact.text for fact in memory.facts()] == ["I live in Ghent."]
    assert memory.messages(memory.chats()[0].id)[0].text == message


def test_a_bare_value_is_judged_by_the_turn_before(memory):
    memory.observe("Let me give you the password for my email.", chat="one")
    memory.store.chats.add_message("one", "assistant", "All right.", MAY)
    memory.observe("Marzipan71", chat="one")
    assert "Marzipan" not in findable(memory, "Marzipan71")


def test_a_reply_that_repeats_a_secret_hides_it(memory):
    memory.observe("My PIN is 5082.", chat="one")
    reply = memory.store.chats.add_message("one", "assistant", "5082 is not a bad choice.", MAY)
    memory.learner.judge(reply)
    assert memory.message(reply.id).without_secrets == "[hidden] is not a bad choice."


def test_adding_and_editing_refuse_a_secret_unless_it_is_harmless(memory):
    fact = memory.add("My locker is number 214.")
    with pytest.raises(InputError, match="secret"):
        memory.add("My online banking PIN is 6604.")
    with pytest.raises(InputError, match="secret"):
        memory.edit(fact.id, "My locker's combination is 6604.")
    assert "6604" in memory.add("The demo phone's PIN is 6604.", harmless=True).text


def test_the_user_hides_a_value_and_shows_it_again(memory):
    [fact] = memory.observe("My first pet was called Wellington.")
    assert "Wellington" not in memory.mark_secret(fact.message_id, "Wellington").without_secrets
    assert "Wellington" not in findable(memory, "first pet Wellington")
    memory.relearn()
    assert "Wellington" not in findable(memory, "first pet Wellington")
    assert not memory.mark_secret(fact.message_id, secret=False).secret
    assert [again.text for again in memory.facts()] == [fact.text]


def test_overruling_needs_a_message_that_holds_the_words(memory):
    [fact] = memory.observe("I live in Ghent.")
    with pytest.raises(InputError, match="does not hold"):
        memory.mark_secret(fact.message_id, "Bruges")
    with pytest.raises(InputError, match="no message"):
        memory.mark_secret(99)


def test_a_secret_that_an_earlier_release_kept_is_hidden_and_not_lost(memory):
    text = "My online banking PIN is 6604."
    plain = memory.store.facts.add("I live in Ghent.", MAY, [])
    memory.store.facts.add(text, MAY, [])
    memory.catch_up()
    assert [fact.text for fact in memory.facts()] == [plain.text, masked(text, [(25, 29)])]
    assert memory.fact(plain.id).marks.kind == "state"
    assert "6604" not in findable(memory, "banking PIN 6604")
    assert [message.text for message in memory.messages(memory.chats()[0].id)] == [text]


def test_hiding_a_message_keeps_a_fact_that_it_only_repeated(memory):
    own = memory.add("I am allergic to walnuts.")
    memory.observe("I am allergic to walnuts.")
    memory.mark_secret(memory.messages(memory.chats()[0].id)[0].id)
    assert memory.facts() == [own]


def test_a_value_is_also_hidden_where_it_was_repeated(memory):
    [fact] = memory.observe("My first pet was called Wellington.", chat="one")
    memory.observe("Is Wellington a common name?", chat="one")
    asked = memory.store.chats.add_message("two", "user", "What was my first pet called?", MAY)
    reply = memory.store.chats.put_reply(asked, "It was Wellington.", [fact.id], [])
    erasures = memory.erasures()
    memory.mark_secret(fact.message_id, "Wellington")
    assert "Wellington" not in findable(memory, "Wellington")
    assert memory.message(reply.id).without_secrets == "It was [hidden]."
    assert memory.erasures() > erasures
