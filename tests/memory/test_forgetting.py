"""What an erasure chooses. That no byte of it stays is in test_erasing.py."""

import pytest

from edge_assistant import InputError, Memory, ModelError, StoreError
from edge_assistant.memory.forgetting import Rule
from edge_assistant.memory.specialists import Specialists

from .staging import AT, replied, said, transcript


def facts(memory):
    return [fact.text for fact in memory.facts()]


def number_of(erasure, kind, words):
    return next(item.number for item in erasure.items if item.text.kind == kind and words in item.words)


@pytest.mark.parametrize(
    ("fact", "text", "goes"),
    [
        ("I live in Leeds.", "as you know i live in leeds", True),
        ("I live in Leeds.", "My sister lives in Leeds.", False),
        ("I live in Leeds.", "Where do otters live?", False),
        ("I have diabetes.", "My diabetes is getting worse", True),
        ("My salary is 52,000.", "I earn 52000 a year", True),
        ("Tom owes Anna 50 pounds.", "Anna owes Tom 50 pounds.", False),
        ("I am married.", "He is married.", False),
        ("I like coffee.", "The coffee machine at work is broken.", False),
        ("I use Python at work.", "How do I sort a list in Python?", False),
        ("I keep ferrets.", "I have two ferrets.", True),
        ("My greyhound is called Biscuit.", "Biscuit chewed the sofa.", True),
        ("My greyhound is called Biscuit.", "Give me a biscuit recipe.", False),
        ("My locker is number 41.", "What is 41 times 3?", False),
        ("I am vegetarian.", "Are pandas vegetarian?", False),
        ("My niece is called Zoë.", "my niece zoe is visiting", True),
        ("My cat is called 小雪.", "MY CAT IS CALLED 小雪", True),
    ],
)
def test_a_fact_is_found_by_meaning_here_and_in_a_merge(memory, fact, text, goes):
    stored = memory.store.facts.add(fact, AT, [])
    said(memory, text)
    memory.forget(stored.id)
    assert transcript(memory) == [text] * (not goes)
    merged = Rule(memory.models, [fact]).cut(text)
    assert text in merged.going + merged.doubtful if goes else merged.text == text


@pytest.mark.parametrize(
    ("fact", "text"),
    [("I live in Leeds.", "I'm in LEEDS these days."), ("I live in Leeds.", "How big is Leeds?")],
)
def test_a_sentence_with_the_facts_name_is_listed_whatever_the_reader_says(memory, fact, text):
    stored = memory.store.facts.add(fact, AT, [])
    said(memory, text)
    assert [item.words for item in memory.plan_forget(stored.id).items] == [fact, text]


def test_a_diary_keeps_its_other_sentences_facts_and_secrets(memory):
    entry = "Planted the leeks. I have shingles. The shed code is 7719. Tonight we watch Vertigo."
    fact = said(memory, entry, "I have shingles.", "I planted the leeks.", secret="7719")
    memory.forget(fact.id)
    message = memory.message(fact.message_id)
    assert (
        message.without_secrets == "Planted the leeks. [forgotten] The shed code is [hidden]. Tonight we watch Vertigo."
    )
    assert [(one.text, one.message_id) for one in memory.facts()] == [("I planted the leeks.", message.id)]
    assert [found.id for found in memory.search_messages("Vertigo", rerank=False)] == [message.id]
    assert not memory.chats_holding(["shingles"], 5)


def test_a_run_on_sentence_loses_one_clause(memory):
    text = "we repainted the kitchen yellow and I have shingles, also the car needs new tyres"
    memory.forget(said(memory, text, "I have shingles.", "We repainted the kitchen yellow.").id)
    assert transcript(memory) == ["we repainted the kitchen yellow [forgotten] also the car needs new tyres"]
    assert facts(memory) == ["We repainted the kitchen yellow."]


def test_an_unrelated_fact_outlives_the_words_that_it_shared(memory):
    memory.forget(said(memory, "I'm a locksmith in Leeds.", "I live in Leeds.", "I am a locksmith.").id)
    assert (transcript(memory), facts(memory)) == ([], ["I am a locksmith."])


def test_a_fact_goes_with_the_sentence_that_it_restates(memory):
    fact = said(memory, "I got a speeding ticket on the A9.", "I got a speeding ticket on the A9.")
    said(memory, "got caught speeding, three points", "I got caught speeding, three points.")
    memory.forget(fact.id)
    assert (transcript(memory), facts(memory)) == ([], [])


def test_the_sentence_that_only_names_the_person_stays(memory):
    fact = said(memory, "My uncle Faisal came to lunch. He has gout.", "My uncle Faisal has gout.")
    memory.forget(fact.id)
    assert transcript(memory) == ["My uncle Faisal came to lunch. [forgotten]"]


def test_a_bare_answer_goes_with_its_question(memory):
    said(memory, "Help me plan my week.", chat="a")
    replied(memory, "Start with the fixed dates. Are you still on dialysis?")
    memory.forget(said(memory, "yes", "I am on dialysis.", chat="a").id)
    assert transcript(memory) == ["Help me plan my week.", "Start with the fixed dates. [forgotten]"]


def test_a_reply_goes_for_what_it_says_and_not_for_its_prompt(memory):
    fact = said(memory, "Green, always.", "My favourite colour is green.", chat="a")
    replied(memory, "Noted.")
    for question, reply in [("Which paint?", "Green. Two coats should do."), ("What is 2 + 2?", "Four.")]:
        said(memory, question, chat="b")
        replied(memory, reply, facts=[fact])
    memory.forget(fact.id)
    assert transcript(memory) == ["Which paint?", "[forgotten] Two coats should do.", "What is 2 + 2?", "Four."]
    assert len(memory.chats()) == 1


def test_a_reply_loses_the_number_that_it_quoted_from_a_message(memory):
    message = said(memory, "The ferry booking is 88412.")
    said(memory, "What was that reference?")
    replied(memory, "It is 88412. Have a good trip!", quoted=[message])
    memory.forget_chat(message.chat_id)
    assert transcript(memory) == ["What was that reference?", "[forgotten] Have a good trip!"]


def test_a_later_reply_loses_what_an_earlier_one_was_given(memory):
    fact = said(memory, "My locker is number 41.", "My locker is number 41.")
    said(memory, "Which locker is mine?", chat="b")
    replied(memory, "Number 41.", facts=[fact])
    said(memory, "Sorry, again?", chat="b")
    replied(memory, "It's 41. No problem.")
    memory.forget(fact.id)
    assert transcript(memory)[-1] == "[forgotten] No problem."


def test_history_goes_and_related_items_are_listed_and_stay(memory):
    old = said(memory, "I live in Tromso. I keep bees.", "I live in Tromso.", "I keep bees.")
    new = said(memory, "Moved to Leeds!", "I live in Leeds.")
    memory.store.facts.replace(old.id, new.id)
    said(memory, "My sister lives in Leeds.", "My sister lives in Leeds.")
    erasure = memory.plan_forget(new.id)
    assert erasure.preview() == [
        "To erase (4):",
        "   1  Fact: I live in Tromso.",
        "   2  Fact: I live in Leeds.",
        "   3  You, 2026-03-01: I live in Tromso. …",
        "   4  You, 2026-03-01: Moved to Leeds!",
        "Related, and kept (2):",
        "   5  Fact: My sister lives in Leeds.",
        "   6  You, 2026-03-01: My sister lives in Leeds.",
        "Backups and exports made before now still hold it.",
    ]
    assert memory.erase(erasure) == "Erased. That was 2 facts and text from 2 messages."
    assert facts(memory) == ["I keep bees.", "My sister lives in Leeds."]


def test_a_fact_is_added_or_spared_with_its_words(memory):
    old = said(memory, "I live in Tromso.", "I live in Tromso.")
    new = said(memory, "I live in Leeds.", "I live in Leeds.")
    memory.store.facts.replace(old.id, new.id)
    said(memory, "Rain again. My sister lives in Leeds.", "My sister lives in Leeds.")
    erasure = memory.plan_forget(new.id)
    erasure = erasure.toggled(number_of(erasure, "fact", "Tromso"), number_of(erasure, "fact", "sister"))
    assert "Current again afterwards: I live in Tromso." in erasure.preview()
    memory.erase(erasure)
    assert (facts(memory), transcript(memory)) == ([old.text], [old.text, "Rain again. [forgotten]"])
    with pytest.raises(InputError, match="no such item"):
        erasure.toggled(0)


def test_a_topic_goes_at_once_with_its_questions(memory):
    said(memory, "I take sertraline for depression. I row on Sundays.", "I take sertraline.", "I row on Sundays.")
    said(memory, "can I drink wine on sertraline?")
    replied(memory, "Ask your pharmacist first.")
    said(memory, "How do I come off my antidepressants?")
    said(memory, "Which wine goes with trout?")
    memory.erase(memory.ways_to_forget("my antidepressants")[0].plan())
    assert transcript(memory) == ["[forgotten] I row on Sundays.", "Which wine goes with trout?"]
    assert facts(memory) == ["I row on Sundays."]


def test_a_secret_goes_without_its_chat(memory):
    said(memory, "I am allergic to sesame.", "I am allergic to sesame.", chat="a")
    said(memory, "Here comes my PIN", chat="a")
    said(memory, "4821", chat="a", secret="4821")
    said(memory, "Say that back, and name a fruit.", chat="a")
    replied(memory, "It was 4821. Mango is a fruit.", secret="4821")
    said(memory, "The invoice came to 4821 kroner.")
    memory.erase(memory.plan_forget_topic("my PIN"))
    assert transcript(memory) == [
        "I am allergic to sesame.",
        "Say that back, and name a fruit.",
        "[forgotten] Mango is a fruit.",
        "The invoice came to 4821 kroner.",
    ]


def test_a_secret_that_stays_is_not_shown(memory):
    said(memory, "The Leeds office code is 4821.", secret="4821")
    fact = said(memory, "I live in Leeds.", "I live in Leeds.")
    memory.store.chats.add_message(None, "user", "The password for the Leeds server is tr0ub4dor", AT)  # Still unread.
    preview = "\n".join(memory.plan_forget(fact.id).preview())
    assert (preview.count("is [hidden]"), "4821" in preview, "tr0ub4dor" in preview) == (2, False, False)


def test_what_a_request_may_mean(memory):
    with pytest.raises(InputError, match="nothing like that"):
        memory.ways_to_forget("")
    said(memory, "I keep bees.", "I keep bees.")
    last = said(memory, "The safe opens with 9035.", secret="9035")
    assert [way.label for way in memory.ways_to_forget("", last.chat_id)] == [
        "Your last message, “The safe opens with [hidden].”",
        "I keep bees.",
        "The whole chat “The safe opens with [hidden].”",
    ]
    labels = [way.label for way in memory.ways_to_forget("bees", last.chat_id)]
    assert labels == ["Everything about “bees”", "I keep bees.", "The whole chat “I keep bees.”"]
    with pytest.raises(InputError, match="nothing like that"):
        memory.ways_to_forget("my trombone", last.chat_id)


def test_a_fact_that_many_messages_state_goes_from_all(memory):
    fact = memory.store.facts.add("I live in Leeds.", AT, [])
    with memory.store.db.transaction():
        for number in range(150):
            memory.store.chats.add_message(None, "user", f"Day {number}. I live in Leeds.", AT)
    memory.forget(fact.id)
    assert transcript(memory) == [f"Day {number}. [forgotten]" for number in range(150)]


def test_only_what_was_previewed_goes(memory):
    erasure = memory.plan_forget(said(memory, "Hi there. I keep bees.", "I keep bees.").id)
    said(memory, "I keep bees.")
    assert "were not looked at" in memory.erase(erasure)
    memory.erase(erasure)
    assert transcript(memory) == ["Hi there. [forgotten]", "I keep bees."]


def test_a_preview_that_no_longer_holds_is_refused(memory):
    bees = said(memory, "I keep bees. I play the oboe.", "I keep bees.", "I play the oboe.")
    stale = memory.plan_forget(bees.id + 1)
    memory.forget(bees.id)
    with pytest.raises(InputError, match="changed since the preview"):
        memory.erase(stale)
    assert (facts(memory), transcript(memory)) == (["I play the oboe."], ["[forgotten] I play the oboe."])


def test_forgetting_a_chat_keeps_the_versions_from_other_chats(memory):
    first, second, third = (said(memory, f"Now in {c}.", f"I live in {c}.") for c in ("Leeds", "Tromso", "York"))
    memory.store.facts.replace(first.id, second.id)
    memory.store.facts.replace(second.id, third.id)
    memory.forget_chat(2)
    assert [fact.id for fact in memory.history(third.id)] == [first.id, third.id]
    assert [fact.id for fact in memory.plan_forget_chat(3).revived] == [first.id]
    memory.forget_chat(3)
    assert (memory.facts(), transcript(memory)) == ([first], ["Now in Leeds."])


def test_forgetting_a_chat_leaves_the_backlog_waiting(memory):
    fact = said(memory, "I keep bees.", "I keep bees.")
    waiting = memory.store.chats.add_message(None, "user", "I keep bees. I play the oboe.", AT)
    memory.forget_chat(memory.message(fact.message_id).chat_id)
    assert [message.text for message in memory.store.backlog.unfinished([waiting.id])] == [
        "[forgotten] I play the oboe."
    ]


def test_a_dropped_fact_keeps_its_message_and_brings_back_what_it_replaced(memory):
    old = said(memory, "I live in Leeds.", "I live in Leeds.")
    new = said(memory, "York is nice.", "I live in York.")
    memory.store.facts.replace(old.id, new.id)
    memory.drop(new.id)
    assert memory.facts() == [old]
    assert [entry.text for entry in memory.store.passages.fetch([new.message_id], by="owner_id")] == ["York is nice."]


def test_a_dropped_fact_is_not_relearned_and_its_record_can_be_forgotten(memory):
    [fact] = memory.observe("Guess what. I play the oboe.")
    memory.drop(fact.id)
    memory.relearn()
    assert facts(memory) == []
    memory.erase(memory.plan_forget_topic("oboe"))
    assert (memory.store.facts.dropped(fact.message_id), transcript(memory)) == ([], ["Guess what. [forgotten]"])


def test_a_damaged_model_does_not_prevent_an_erasure(memory, monkeypatch):
    fact = said(memory, "Hi there. Moved to Leeds!", "I live in Leeds.")

    def damaged(self):
        raise ModelError("The reader is damaged.")

    monkeypatch.setattr(Specialists, "reader", property(damaged))
    erasure = memory.plan_forget(fact.id)
    assert any("other wordings were not looked for" in line for line in erasure.preview())
    memory.erase(erasure)
    assert transcript(memory) == ["Hi there. [forgotten]"]


def test_refusals(memory, home):
    fact = said(memory, "I live in Leeds.", "I live in Leeds.")
    for forget in (memory.forget, memory.forget_chat, memory.drop, memory.forgetter.plan_message):
        with pytest.raises(InputError, match="There is no"):
            forget(99)
    with pytest.raises(InputError, match="at most 500"):
        memory.plan_forget_topic("bees " * 200)
    with Memory.open(home, read_only=True) as private:
        for forget in (private.forget, private.drop):
            with pytest.raises(StoreError, match="private"):
                forget(fact.id)
