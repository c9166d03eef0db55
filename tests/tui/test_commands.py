import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_assistant import COMMANDS, completions, parse
from edge_assistant.errors import InputError
from edge_assistant.tui.sheets import KEYS


@pytest.mark.parametrize("text", ["/etc/hosts is empty", "/tmp is full", "/a.txt", "// note", " /frob", "a /new"])
def test_paths_and_the_like_are_messages(text):
    assert parse(text) == ("insist" if text.startswith(" ") else "say", text)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("/froget Leeds", "/forget"),
        ("/xyzzy", "/help"),
        ("/note", "/note TEXT"),
        ("/new car", "/new"),
        ("a" * 200_001, "limit"),
    ],
    ids=range(5),
)
def test_refusals(text, advice):
    with pytest.raises(InputError, match=advice):
        parse(text)


def test_commands():
    assert parse("/NOTE one\ntwo ") == ("note", "one\ntwo")
    assert [command.name for command in completions("/ret")] == ["retry"]


@given(st.text().filter(str.strip))
def test_a_note_keeps_its_text(text):
    assert parse(f"/note {text}") == ("note", text.strip())


def test_every_command_and_key_is_documented(pytestconfig):
    manual = (pytestconfig.rootpath / "docs" / "app.md").read_text("utf-8").lower()
    for command in COMMANDS.values():
        assert f"`{command.usage.lower()}`" in manual and command.key in manual
    for keys in KEYS:
        assert all(key in manual for key in keys.split(", "))
