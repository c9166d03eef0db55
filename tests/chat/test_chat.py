import gc
import sqlite3
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from itertools import islice

import pytest

from edge_assistant import Assistant, Done, InputError, Learned, NeedsConfirmation, Recalled, Sampling, Text

TUESDAY = datetime(2026, 5, 12, 9, tzinfo=UTC)
STORY = "Tell me a long story about a lighthouse."


def say(chat, text, pieces=4, at=None):
    with closing(chat.send(text, at)) as stream:
        return "".join(islice(stream, pieces))


def cached(assistant):
    """The tokens in the generator's cache, once it is idle."""
    return list(assistant.writer.load().result().tokens)


def context(assistant):
    return assistant.writer.load().result().decode(cached(assistant))


def written(events):
    return "".join(event.text for event in events if isinstance(event, Text))


def everything_in(home):
    return b"".join(path.read_bytes() for path in home.iterdir())


def test_a_fact_from_one_run_is_recalled_in_the_next(home, model):
    with Assistant.open(home, model) as assistant:
        say(assistant.new_chat(), "We adopted a greyhound and her name is Biscuit.")
    with Assistant.open(home, model) as assistant:
        chat = assistant.new_chat()
        assert say(chat, "What is my greyhound called?")
        assert "Biscuit" in chat.last.recalled[0].text
        assert chat.last.learned == []


def test_a_turn_is_a_stream_of_events_that_last_adds_up(assistant):
    chat = assistant.new_chat()
    events = list(chat.events("I live in Leeds.", sampling=Sampling(limit=3)))
    assert list(dict.fromkeys(map(type, events))) == [Recalled, Text, Learned, Done]
    assert chat.last.reply == written(events)
    assert [fact.text for fact in chat.last.learned] == ["I live in Leeds."]
    assert (events[-1].stopped, events[-1].usage.reply_tokens, events[-1].usage.reached_limit) == (False, 3, True)


def test_the_message_is_saved_before_its_reply_is_read(assistant):
    chat = assistant.new_chat()
    chat.send("I live in Leeds.")
    assert [message.text for message in assistant.memory.messages(chat.id)] == ["I live in Leeds."]


def test_a_request_to_forget_is_never_stored_and_erases_nothing(assistant, home):
    memory, request = assistant.memory, "Forget that I live in Leeds"
    [fact] = memory.observe("I live in Leeds.")
    chat = assistant.new_chat()
    assert "Nothing has been erased" in "".join(chat.send(request))
    assert "Leeds" in chat.last.to_forget
    assert isinstance(next(chat.note(request)), NeedsConfirmation)
    with pytest.warns(UserWarning, match="not saved"):
        assert memory.observe(request) == []
    with pytest.raises(InputError):
        chat.retry()
    assert memory.facts() == [fact]
    assert b"Forget that" not in everything_in(home)


def test_a_reply_is_not_cut_off_by_another_chat(assistant):
    sampling = Sampling(temperature=0, limit=12)
    first, second = assistant.new_chat(), assistant.new_chat()
    interrupted = first.events(STORY, sampling=sampling)
    begun = list(islice(interrupted, 2))
    assert written(second.events("Name a fruit.", sampling=sampling))
    *rest, done = interrupted
    assert (done.stopped, done.usage.reply_tokens) == (False, 12)
    assert assistant.memory.messages(first.id)[-1].text == written(begun + rest)


def test_two_writers_in_one_chat_keep_both_replies(assistant):
    say(assistant.new_chat(), "Name a fruit.")
    first, second = assistant.resume_chat(), assistant.resume_chat()
    for turn in [chat.events(STORY, sampling=Sampling(limit=2)) for chat in (first, second)]:
        assert written(turn)
    assert [message.role for message in assistant.memory.messages(first.id)].count("assistant") == 3


def test_turns_from_several_threads_queue(assistant):
    def turn(number):
        chat = assistant.new_chat()
        return chat, written(chat.events(f"{STORY} It is number {number}.", sampling=Sampling(limit=6)))

    with ThreadPoolExecutor(3) as pool:
        for chat, reply in pool.map(turn, range(3)):
            assert not chat.last.stopped
            assert assistant.memory.messages(chat.id)[-1].text == reply


def test_closing_frees_the_generator_though_chats_are_still_held(home, model):
    gc.disable()
    try:
        with Assistant.open(home, model) as assistant:
            chat = assistant.new_chat()
            unfinished = chat.send(STORY)
            next(unfinished)
            chat.stop()
            generator = weakref.ref(assistant.writer.load().result())
        assert generator() is None
        assert chat.last.stopped
    finally:
        gc.enable()


def test_stopping_keeps_what_came_and_retrying_replaces_it(assistant):
    chat = assistant.new_chat()
    stream = chat.send(STORY)
    first = next(stream)
    chat.stop()
    assert list(stream) == []
    assert chat.last.stopped
    assert assistant.memory.messages(chat.id)[-1].text == first
    again = "".join(islice(chat.retry(), 3))
    assert [message.text for message in assistant.memory.messages(chat.id)] == [STORY, again]
    assert context(assistant).count(STORY) == 1


def test_a_resumed_chat_can_retry(assistant):
    say(assistant.new_chat(), STORY)
    chat = assistant.resume_chat()
    again = "".join(islice(chat.retry(), 6))
    assert [message.text for message in assistant.memory.messages(chat.id)] == [STORY, again]
    assert context(assistant).count(STORY) == 1


def test_a_draft_is_read_ahead_but_changes_nothing_and_is_not_stored(assistant, home):
    chat = assistant.new_chat()
    chat.draft("Please explain zyzzyva beetles.", TUESDAY)
    assert "zyzzyva" in context(assistant)
    list(chat.events(STORY, TUESDAY, sampling=Sampling(0, limit=1)))
    after_draft = cached(assistant)
    list(assistant.new_chat().events(STORY, TUESDAY, sampling=Sampling(0, limit=1)))
    assert cached(assistant) == after_draft
    assert STORY.encode() in everything_in(home)
    assert b"zyzzyva" not in everything_in(home)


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
        assert "tide" not in context(assistant)
        assert assistant.memory.messages(chat.id)[0].text == message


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


def test_a_pin_that_is_edited_during_a_chat_changes_in_its_prompt(assistant):
    memory, chat = assistant.memory, assistant.new_chat()
    memory.pin(memory.add("My locker is number 41.").id)
    say(chat, "Name a fruit.", pieces=1)
    assert "number 41" in context(assistant)
    edited = memory.edit(memory.pinned()[0].id, "My locker is number 47.")
    say(chat, "Name a tree.", pieces=1)
    assert "number 47" in context(assistant)
    assert "number 41" not in context(assistant)
    assert [row.fact.id for row in chat.last.recalled] == [edited.id]


def test_a_reply_records_the_facts_and_messages_that_it_was_given(assistant, home):
    memory, chat = assistant.memory, assistant.new_chat()
    pinned = memory.add("I play the oboe.")
    memory.pin(pinned.id)
    memory.observe("How deep should tulip bulbs go?", at=TUESDAY)
    say(chat, "What did we talk about on Tuesday?", at=TUESDAY.replace(day=14))
    for turn in (chat.last, assistant.resume_chat(chat.id).turns()[-1]):
        assert [row.fact.id for row in turn.recalled if row.fact] == [pinned.id]
        assert [row.message.text for row in turn.recalled if row.message] == ["How deep should tulip bulbs go?"]


def test_wishes_and_instructions_follow_each_message(home, model):
    home.mkdir()
    (home / "settings.toml").write_text('instructions = "Use British spelling."')
    with Assistant.open(home, model) as assistant:
        assistant.memory.add("I want you to never use bullet points.")
        say(assistant.new_chat(), "Name a fruit.", pieces=1)
        after_message = context(assistant).partition("Name a fruit.")[2]
    assert "never use bullet points" in after_message
    assert "British spelling" in after_message


def test_a_secret_is_not_read_again_in_a_resumed_chat(assistant, home):
    chat = assistant.new_chat()
    say(chat, "My wifi password is Tulip-4471.", pieces=1)
    assert "secret" in chat.last.notices()[0]
    say(assistant.resume_chat(), "Name a fruit.", pieces=1)
    assert "Tulip-4471" not in context(assistant)
    with closing(sqlite3.connect(home / "memory.db")) as db:
        assert db.execute("SELECT count(*) FROM messages WHERE text LIKE '%Tulip-4471%'").fetchone() == (1,)
