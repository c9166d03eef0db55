import pytest

from edge_assistant import ChatChanged, InputError, NeedsConfirmation, Request, Session, parse


def run(session, line):
    return list(session.run(parse(line)))


def test_commands_keep_and_take_back_facts(assistant):
    session, memory = Session(assistant), assistant.memory
    run(session, "/remember I live in Leeds.")
    learned, _ = run(session, "/note We moved to Ghent.")
    assert [fact.text for fact in learned.replaced] == ["I live in Leeds."]
    assert "Ghent" in run(session, "/undo")[0].text
    assert [fact.text for fact in memory.facts()] == ["I live in Leeds."]
    assert [message.text for message in memory.messages(session.chat.id)] == ["We moved to Ghent."]
    with pytest.raises(InputError, match="Nothing was just learned"):
        run(session, "/undo")


def test_forgetting_only_asks(assistant):
    session = Session(assistant)
    run(session, "/remember I live in Leeds.")
    assert run(session, "/forget my town") == [NeedsConfirmation("my town")]
    assert len(assistant.memory.facts()) == 1


def test_a_space_in_front_sends_what_looks_like_a_request_to_forget(assistant):
    session = Session(assistant)
    next(session.run(parse(" Forget that I live in Leeds")))
    assert assistant.memory.messages(session.chat.id)[0].text == " Forget that I live in Leeds"


@pytest.mark.parametrize(
    "line", ["/note Hello", "/remember I keep bees.", "/forget", "/undo", "Forget that I keep bees"]
)
def test_a_private_chat_refuses_changes(assistant, line):
    session = Session(assistant)
    assert run(session, "/private") == [ChatChanged()]
    with pytest.raises(InputError, match="private"):
        run(session, line)
    run(session, "/new")
    assert session.chat.private
    run(session, "/private")
    assert not session.chat.private


def test_changing_the_model_keeps_the_chat(assistant, model):
    session = Session(assistant)
    run(session, "/note I keep bees.")
    chat_id = session.chat.id
    list(session.run(Request("model", model)))
    assert session.assistant is not assistant
    assert session.chat.id == chat_id
    session.assistant.unload()
