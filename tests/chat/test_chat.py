from datetime import UTC, datetime
from itertools import islice

import pytest

from edge_assistant import Assistant
from edge_assistant.chat.prompt import NEVER_TOLD
from edge_assistant.memory.recall import Recall

TUESDAY = datetime(2026, 5, 12, 9, tzinfo=UTC)


def say(chat, text, pieces=4, at=None):
    stream = chat.send(text, at)
    reply = "".join(islice(stream, pieces))
    stream.close()
    return reply


def context(assistant):
    return assistant.generator.decode(assistant.generator.tokens)


def test_a_fact_from_one_run_is_recalled_in_the_next(home, model):
    with Assistant.open(home, model) as assistant:
        say(assistant.new_chat(), "We adopted a greyhound and her name is Biscuit.")
    with Assistant.open(home, model) as assistant:
        chat = assistant.new_chat()
        assert say(chat, "What is my greyhound called?")
        assert "Biscuit" in chat.last.recalled[0].text
        assert chat.last.learned == []
        say(chat, "What is the name of my greyhound?")
        assert context(assistant).count(f"{chat.last.recalled[0].text}\n") == 1


def test_what_was_never_told_is_admitted(assistant):
    assert "".join(assistant.new_chat().send("What is my blood type?")) == NEVER_TOLD


@pytest.mark.parametrize("question", ["What day is it?", "Who are you?", "Why is my code failing?", "Tell me a story."])
def test_a_question_that_memory_cannot_answer_goes_to_the_generator(assistant, question):
    assistant.memory.add("My birthday is on a Tuesday.")
    assert assistant.memory.recaller.recall(question, TUESDAY) == Recall()


def test_the_chat_itself_may_hold_the_answer(assistant):
    chat = assistant.new_chat(private=True)
    say(chat, "My budgie is called Pip.")
    assert not NEVER_TOLD.startswith(say(chat, "What is my budgie called?", pieces=20))
    assert say(chat, "What is my blood type?", pieces=20) == NEVER_TOLD


def test_advice_about_food_recalls_an_allergy(assistant):
    for text in ("I am allergic to sesame.", "My brother is vegan.", "I play the oboe."):
        assistant.memory.add(text)
    [memory] = assistant.memory.recaller.recall("Suggest something for a picnic.", TUESDAY).memories
    assert "sesame" in memory.text


def test_plain_news_is_acknowledged(assistant):
    assert say(assistant.new_chat(), "I live in Leeds.").startswith("Thanks for telling me.")


def test_the_message_is_saved_before_any_model_runs(assistant):
    chat = assistant.new_chat()
    chat.send("I live in Leeds.")
    assert [message.text for message in assistant.memory.store.chats.messages(chat.id)] == ["I live in Leeds."]


def test_stopping_keeps_what_came_and_retrying_replaces_it(assistant):
    chat = assistant.new_chat()
    stream = chat.send("Tell me a long story.")
    first = next(stream)
    chat.stop()
    assert list(stream) == []
    assert chat.last.stopped
    assert assistant.memory.store.chats.messages(chat.id)[-1].text == first
    again = "".join(islice(chat.retry(), 3))
    assistant.end_reply()
    assert [m.text for m in assistant.memory.store.chats.messages(chat.id)] == ["Tell me a long story.", again]
    assert context(assistant).count("long story") == 1


def test_a_draft_changes_nothing_and_is_not_stored(assistant, home):
    assistant.memory.add("My cat is called Mochi.")
    question, prompts = "What is my cat called?", []
    for drafts in ([], ["zyzzyva", "What is my", question]):
        chat = assistant.new_chat(private=True)
        for draft in drafts:
            chat.draft(draft, TUESDAY)
            assistant.drafter.settle(draft)
        say(chat, question, pieces=1, at=TUESDAY)
        prompts.append(list(assistant.generator.tokens))
    assert prompts[0] == prompts[1]
    assert assistant.memory.chats() == []


def test_a_long_message_is_stored_whole_and_a_full_context_drops_old_turns(home, model):
    home.mkdir()
    (home / "settings.toml").write_text("context = 1024")
    message = "The tide comes in twice a day. " * 200
    with Assistant.open(home, model) as assistant:
        chat = assistant.new_chat()
        assert say(chat, message)
        assert "start and end" in chat.last.notices()[0]
        assert say(chat, "Name a fruit.")
        assert "Name a fruit." in context(assistant)
        assert len(assistant.generator.tokens) < 400
        assert assistant.memory.store.chats.messages(chat.id)[0].text == message


def test_a_resumed_chat_holds_its_turns(assistant):
    say(assistant.new_chat(), "Name a fruit.")
    say(assistant.new_chat(private=True), "Name a river.")
    say(assistant.resume_chat(), "Name a tree.")
    assert "Name a fruit." in context(assistant)
    assert [chat.messages for chat in assistant.memory.chats()] == [4]


def test_an_open_chat_loses_a_forgotten_fact(assistant):
    chat = assistant.new_chat()
    say(chat, "My landlord is called Ottoline.")
    assistant.memory.forget(chat.last.learned[0].id)
    say(chat, "Name a fruit.")
    assert "Ottoline" not in context(assistant)


def test_everyday_questions_recall_the_right_thing(assistant):
    memory = assistant.memory
    memory.add("I play the oboe.")
    asked = memory.store.chats.add_message(None, "user", "Give me a recipe for flapjacks.", TUESDAY)
    memory.store.chats.add_message(asked.chat_id, "assistant", "Melt butter with syrup, then add oats.", TUESDAY)
    memory.learner.learn(asked)
    for question, wanted in [
        ("What do you know about me?", "oboe"),
        ("What did we talk about on Tuesday?", "flapjacks"),
        ("What was that recipe you gave me?", "syrup"),
    ]:
        assert wanted in memory.recaller.recall(question, TUESDAY.replace(day=14)).memories[0].text
