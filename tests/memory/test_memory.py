from datetime import UTC, date, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from edge_assistant import Memory
from edge_assistant.errors import InputError
from edge_assistant.text import MAX_MESSAGE

MAY = datetime(2026, 5, 12, 9, tzinfo=UTC)


def texts(facts):
    return " ".join(fact.text for fact in facts)


def test_a_fact_outlives_the_process_and_a_request_leaves_none(home):
    with Memory.open(home) as memory:
        memory.observe("Mochi", previous="What's your cat called?", at=MAY)
        assert memory.observe("How do I reverse a list in Python?") == []
    with Memory.open(str(home)) as memory:
        [fact] = memory.search_facts("pets")
        assert "cat" in fact.text
        assert "Mochi" in fact.text
        assert fact.said_at == MAY
        assert memory.search_messages("reversing lists", k=1)[0].text == "How do I reverse a list in Python?"


@pytest.mark.parametrize("message", ["", " \n", "x" * (MAX_MESSAGE + 1)], ids=["empty", "blank", "long"])
def test_a_bad_message_is_refused_and_not_stored(memory, message):
    with pytest.raises(InputError):
        memory.observe(message)
    assert memory.chats() == []


def test_a_time_needs_a_zone(memory):
    with pytest.raises(InputError, match="time zone"):
        memory.observe("Hello", at=MAY.replace(tzinfo=None))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(max_size=40) | st.sampled_from(['"', "a AND NOT (b", "what's", "NEAR(x*)", "🐈", "\ud800"]))
def test_any_text_is_a_query(memory, query):
    if not memory.chats():
        memory.observe("I live in Leeds.")
    assert len(memory.search_facts(query)) == len(memory.search_messages(query)) == 1


def test_another_language_is_searchable_and_not_garbled(memory):
    for message in ("我的猫叫小白，她很可爱。", "Ich wohne seit drei Jahren in Köln.", "今天天气很好。"):
        assert memory.observe(message) == []
    assert memory.search_messages("小白", k=1)[0].text.startswith("我的猫")


def test_unfinished_work_resumes(home):
    with Memory.open(home) as memory:
        memory.store.chats.add_message(None, "user", "I live in Leeds.", MAY)
    with Memory.open(home) as memory:
        assert "Leeds" in texts(memory.facts())


def test_another_encoders_vectors_are_made_again(home):
    with Memory.open(home) as memory:
        learned = memory.observe("I live in Leeds.") + memory.observe("I play the oboe.")
        memory.store.db.rows("UPDATE fact_entries SET vector = zeroblob(768)")
        memory.store.db.set_meta("encoder", "another")
    steps = []
    with Memory.open(home, progress=lambda *step: steps.append(step)) as memory:
        assert memory.facts() == learned
        assert "oboe" in memory.search_facts("musical instrument", rerank=False)[0].text
    assert steps[-1] == (4, 4)


def test_a_change_replaces_and_can_be_undone(memory):
    [old], [other] = memory.observe("I live in Leeds."), memory.observe("My mother lives in Leeds.")
    [new] = memory.observe("I live in Tartu now.")
    assert memory.facts() == [other, new]
    assert [fact.id for fact in memory.history(new.id)] == [old.id, new.id]
    assert memory.ask("Where do I live?").answer == "Tartu"
    assert memory.ask("Where did I live before?").answer == "Leeds"
    memory.restore(old.id)
    assert memory.facts() == [old, other, new]


def test_an_older_message_never_replaces_a_newer_fact(memory):
    current = memory.observe("My locker is number 47.")
    memory.observe("My locker is number 41.", at=datetime(2023, 1, 1, tzinfo=UTC))
    assert memory.facts() == current


def test_repeating_or_asking_leaves_one_fact(memory):
    for message in ("I am allergic to walnuts.", "i am allergic to walnuts", "Am I allergic to walnuts?") * 2:
        memory.observe(message)
    assert len(memory.facts()) == 1


def test_relative_dates_are_resolved_when_said(memory):
    [fact] = memory.observe("My driving test is this Friday.", at=MAY)
    assert fact.dates[0].first == date(2026, 5, 15)
    assert "15 May" in memory.ask("When was my driving test?").answer


def test_ask_knows_what_it_was_never_told(memory):
    memory.observe("My dog is called Rufus.")
    assert memory.ask("What is my dog called?").answer == "Rufus"
    assert memory.ask("What is my cat called?") is None
    assert memory.recaller.gather(memory.recaller.route("Write a regex that matches hex colours.", MAY)).memories == ()


def test_a_name_links_two_facts(memory):
    memory.add("My daughter is called Imogen.")
    memory.add("Imogen lives in Perth.")
    assert memory.ask("Where does my daughter live?").answer == "Perth"


def test_earlier_askings_do_not_crowd_out_the_answer(memory):
    memory.observe("I keep my bike behind the bins, under a green tarpaulin.")
    for question in ("Where is my bike?", "where's my bike", "Where do I keep my bicycle?", "Name a colour."):
        memory.observe(question)
    assert "bins" in memory.ask("Where is my bike?").text
    assert memory.ask("Name a colour.") is None


def test_a_message_that_its_facts_cover_is_not_read_again(memory):
    memory.observe("We adopted a greyhound and her name is Biscuit.")
    assert memory.ask("What is my greyhound called?").fact
    assert memory.ask("What is my cat called?") is None


def test_of_two_rival_answers_the_later_is_given(memory):
    old = memory.add("I live in Leeds.", at=datetime(2026, 1, 5, tzinfo=UTC))
    memory.add("I live in Porto.", at=datetime(2026, 6, 5, tzinfo=UTC))
    memory.restore(old.id)
    recall = memory.recaller.gather(memory.recaller.route("Where do I live?", datetime(2026, 7, 1, tzinfo=UTC)))
    assert [found.text for found in recall.memories] == ["I live in Porto."]


def test_an_edit_keeps_its_history_and_pin(memory):
    old = memory.add("I play the oboe.")
    memory.pin(old.id)
    new = memory.edit(old.id, "I play the bassoon.")
    assert [standing.fact for standing in memory.recaller.standing().pinned] == memory.facts() == [new]
    assert len(memory.history(new.id)) == 2
