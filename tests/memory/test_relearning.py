from datetime import UTC, datetime

import pytest

from edge_assistant import Memory
from edge_assistant.errors import InputError

MAY = datetime(2026, 5, 12, 9, tzinfo=UTC)


def texts(facts):
    return [fact.text for fact in facts]


def mislearn(memory, message, text, *, replacing=None):
    """Store what an earlier model made of a message."""
    store = memory.store
    saved = store.chats.add_message(None, "user", message, MAY)
    fact = store.facts.add(text, MAY, [], saved.id)
    store.facts.mention(saved.id, fact.id)
    store.backlog.finish(saved.id)
    if replacing:
        store.facts.replace(replacing.id, fact.id)
    memory.catch_up()
    return fact


def test_the_preview_changes_nothing_and_is_what_happens(memory):
    [name] = memory.observe("My name is Ruth.", at=MAY)
    mislearn(memory, "Mijn dochter heet Saar.", "My name is Saar.", replacing=name)
    mislearn(memory, "My brother Olek is a roofer.", "I am a roofer.")
    before = memory.facts()
    plan = memory.plan_relearn()
    assert memory.facts() == before
    assert texts(plan.gone) == ["My name is Saar.", "I am a roofer."]
    assert texts(plan.new) == ["My name is Ruth.", "My brother Olek is a roofer."]
    memory.relearn(plan)
    assert texts(memory.facts()) == texts(plan.new)
    assert memory.facts()[0].id == name.id
    assert "Olek" in memory.search_facts("roofer", rerank=False)[0].text
    assert memory.store.fact_entries.consistent()
    assert memory.store.passages.consistent()


def test_it_keeps_what_the_user_decided(memory):
    memory.add("I collect fountain pens.")
    [edited] = memory.observe("I play the oboe.", at=MAY)
    memory.edit(edited.id, "I play the oboe badly.")
    memory.pin(mislearn(memory, "My brother Olek is a roofer.", "Olek is a roofer.").id)
    memory.drop(memory.observe("I keep bees.", at=MAY)[0].id)
    memory.forget(memory.observe("I live in Leeds.", at=MAY)[0].id)
    before = memory.facts()
    memory.relearn()
    assert memory.facts() == before


def test_a_stale_preview_is_refused(memory):
    mislearn(memory, "My brother Olek is a roofer.", "I am a roofer.")
    plan = memory.plan_relearn()
    memory.observe("I keep bees.")
    with pytest.raises(InputError, match="changed after the preview"):
        memory.relearn(plan)
    assert texts(memory.facts()) == ["I am a roofer.", "I keep bees."]


def test_the_command_asks_first(home, run):
    with Memory.open(home) as memory:
        mislearn(memory, "My brother Olek is a roofer.", "I am a roofer.")
    refused = run("memories", "relearn")
    assert "- I am a roofer." in refused.stdout
    assert refused.returncode != 0
    assert run("memories", "relearn", "--yes").returncode == 0
    assert "Olek" in run("memories", "list").stdout
