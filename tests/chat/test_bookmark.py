import pytest

from edge_assistant import Assistant, Memory, Sampling

RAMBLE = "Please think about ferries, harbours and tide tables for a while, and then about gulls. " * 4


def talk(chat, *texts):
    for text in texts:
        list(chat.events(text, sampling=Sampling(limit=4)))


@pytest.fixture
def bookmark(home, model):
    with Assistant.open(home, model) as assistant:
        talk(assistant.new_chat(), "I keep bees in Tartu.", RAMBLE, f"Again: {RAMBLE}")
    return home / "bookmark.npz"


def read_on_resuming(home, model):
    """The text that the generator has to read for the next message, and all that it then holds."""
    with Assistant.open(home, model) as assistant:
        generator, read = assistant.writer.loaded(), []
        run = generator._run
        generator._run = lambda tokens, *rest: read.extend(tokens) or run(tokens, *rest)
        talk(assistant.resume_chat(), "Go on.")
        return generator.decode(read), generator.decode(assistant.writer.load().result().tokens)


def test_a_chat_that_was_left_is_not_read_again_however_often_it_is_resumed(bookmark, home, model):
    assert bookmark.stat().st_mode & 0o077 == 0
    for _ in range(2):
        read, held = read_on_resuming(home, model)
        assert "ferries" in held
        assert "ferries" not in read


def test_a_damaged_bookmark_only_costs_the_reading(bookmark, home, model):
    bookmark.write_bytes(bookmark.read_bytes()[:5000])
    assert "ferries" in read_on_resuming(home, model)[0]


def test_a_bookmark_serves_no_other_chat(bookmark, home, model):
    with Assistant.open(home, model) as assistant:
        talk(assistant.new_chat(), "Name a fruit.")
    assert "ferries" not in read_on_resuming(home, model)[1]


def test_an_erasure_takes_the_bookmark_and_an_open_chat_does_not_put_it_back(bookmark, home, model):
    with Assistant.open(home, model) as assistant:
        talk(assistant.resume_chat(), "Go on.")
        assistant.memory.forget(assistant.memory.facts()[0].id)
        assert not bookmark.exists()
    assert not bookmark.exists()


def test_marking_a_message_as_secret_takes_the_bookmark(bookmark, home):
    with Memory.open(home) as memory:
        memory.mark_secret(memory.facts()[0].message_id)
    assert not bookmark.exists()


@pytest.mark.parametrize(("private", "first"), [(True, "Hello."), (False, "My bank PIN is 4821.")])
def test_a_chat_that_is_private_or_held_a_secret_leaves_none(home, model, private, first):
    with Assistant.open(home, model) as assistant:
        talk(assistant.new_chat(private=private), first, RAMBLE, f"Again: {RAMBLE}")
    assert not (home / "bookmark.npz").exists()
