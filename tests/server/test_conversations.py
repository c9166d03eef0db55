from datetime import timedelta
from itertools import groupby

import pytest

from edge_assistant.server.placing import Place, find_place
from edge_assistant.server.question import Exchange
from edge_assistant.text import moment

HOME, POEM, JOKE = "I live in Leeds.", "Write a poem.", "Tell a joke."


@pytest.fixture
def prompts(writer, monkeypatch):
    """For each reply: the generator's prompt, and what its cache held before."""
    generator, seen = writer.loaded(), []
    generate = generator.generate

    def watched(tokens, *arguments, **options):
        seen.append((generator.decode(tokens), generator.decode(generator.tokens)))
        return generate(tokens, *arguments, **options)

    monkeypatch.setattr(generator, "generate", watched)
    return seen


def test_a_continued_retried_and_edited_conversation_saves_each_message_once(served):
    first = served.say(HOME)
    served.say(HOME, first, POEM)
    again = served.say(HOME, first, POEM, temperature=2, seed=1)
    assert (served.saved(), served.saved("assistant")) == ([[HOME, POEM]], [[first, again]])
    edited = served.say(HOME, first, JOKE)
    served.say(HOME, first, POEM)
    served.say(HOME, first, JOKE, edited, "Thanks!")
    assert served.saved() == [[HOME, POEM, JOKE, "Thanks!"]]
    assert [fact.text for fact in served.memory.facts()] == [HOME]


@pytest.mark.parametrize("model_id", ["edge-assistant", "edge-assistant-private"])
def test_the_cache_is_reused_and_holds_the_clients_history(served, prompts, model_id):
    options = {"model": model_id, "system": "Be brief."}  # It follows each message, where no client resends it.
    first = served.say(POEM, **options)
    served.say(POEM, first, "Make it about herons.", **options)
    served.say(POEM, first, "Make it about otters.", **options)
    # A reply that began with one of the prompt's tags is written again, from the same prompt.
    firsts = [next(tries) for _, tries in groupby(prompts, key=lambda pair: pair[0])]
    (opening, _), (continued, held), (edited, _) = firsts
    assert "Be brief." in opening and held.startswith(opening)
    assert continued.startswith(held) and edited.startswith(held)
    assert "herons" not in edited


def test_a_conversation_outlives_a_restart(start):
    with start() as served:
        first = served.say(HOME)
        second = served.say(HOME, first, POEM)
    with start() as served:
        served.say(HOME, first, POEM)
        served.say(HOME, first, POEM, second, JOKE)
        assert served.saved() == [[HOME, POEM, JOKE]]


def test_conversations_that_open_alike_do_not_see_each_other(served, prompts):
    one, other = served.say(POEM), served.say(POEM, temperature=2, seed=3)
    served.say(POEM, one, "Make it about herons.")
    served.say(POEM, other, "Make it about otters.")
    assert other.strip() in prompts[-1][0] and "herons" not in prompts[-1][0]


def test_a_pasted_document_goes_when_its_message_is_edited_away(served, prompts):
    first, paste = served.say(POEM), "The herons nest by the weir. " * 300
    served.say(POEM, first, f"{paste}\n\nWhere do the herons nest?", max_tokens=1)
    assert "weir" in prompts[-1][0]
    served.say(POEM, first, "Summarise the document.")
    assert "weir" not in prompts[-1][0]


def test_a_history_from_elsewhere_is_read_but_only_its_unanswered_end_is_saved(served, prompts):
    history = ("I am a vet in Oslo.", "How interesting!", HOME, None, POEM)
    served.say(*history)
    served.say(*history)
    assert "How interesting!" in prompts[-1][0]
    assert (served.saved(), [fact.text for fact in served.memory.facts()]) == ([[HOME, POEM]], [HOME])


def test_the_private_model_recalls_and_writes_nothing(served, prompts):
    served.memory.pin(served.memory.add("My greyhound is called Biscuit.").id)
    served.say(f"{HOME} {POEM}", model="edge-assistant-private")
    assert "Biscuit" in prompts[-1][0]
    assert (served.saved(), len(served.memory.facts())) == ([], 1)


def test_a_clients_chores_are_answered_but_never_saved(served):
    quoted = f"<chat_history>\nUSER: {HOME}\n</chat_history>"
    for chore in (
        f"### Task:\nName this chat.\n{quoted}",
        f"Tag it. {quoted}",
        f"### Task:\n<context>{HOME}</context>",
    ):
        assert served.say(chore, max_tokens=2)
    assert served.say(f"Query: {HOME}", system="Available Tools: []", max_tokens=2)
    assert served.saved() == served.memory.facts() == []


def test_a_chat_is_read_again_after_a_chore_took_the_cache(served, writer):
    first = served.say(POEM)
    served.say("### Task:\nName this chat.")
    generator = writer.load().result()  # It waits behind the reading.
    held = generator.decode(generator.tokens)
    assert POEM in held and first in held and "### Task" not in held


def test_a_request_to_forget_stores_and_erases_nothing(served):
    first, request = served.say(HOME), "Forget that I live in Leeds."
    refusal = served.say(HOME, first, request, max_tokens=None)
    assert "edge-assistant forget" in refusal
    served.say(HOME, first, request, refusal, POEM)
    served.say(HOME, first, request, None, JOKE)
    assert (served.saved(), [fact.text for fact in served.memory.facts()]) == ([[HOME, POEM, JOKE]], [HOME])


@pytest.mark.parametrize("is_answered", [True, False])
def test_a_forgotten_message_that_is_resent_is_neither_read_nor_saved(served, prompts, is_answered):
    first = served.say(POEM)
    second = served.say(POEM, first, HOME)
    served.memory.forget(served.memory.facts()[0].id)
    served.say(POEM, first, HOME, second if is_answered else None, JOKE)
    assert POEM in prompts[-1][0] and "Leeds" not in prompts[-1][0]
    assert "Leeds" not in str((served.saved(), served.memory.facts()))


def test_the_same_words_are_told_apart_by_their_time_and_their_place(memory):
    now = moment()
    for role, text in [("user", "Go on."), ("assistant", "Yes.")] * 2:
        chat_id = memory.store.chats.add_message("one", role, text, now).chat_id
    turn, tomorrow = Exchange("Go on.", "Yes."), now + timedelta(days=1)
    assert find_place(memory, [], "Go on.", now) == Place(chat_id, is_saved=True)
    assert find_place(memory, [], "Go on.", tomorrow) == Place()
    assert find_place(memory, [turn], "Go on.", tomorrow) == Place(chat_id, is_saved=True, is_last=True)
    assert find_place(memory, [turn, turn], "Go on.", tomorrow) == Place(chat_id)
    assert find_place(memory, [Exchange("Go on.", "Ye")], "Stop.", tomorrow) == Place(chat_id)
    assert find_place(memory, [Exchange("Go on.", "No.")], "Stop.", tomorrow).chat_id is None
