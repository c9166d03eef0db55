import dataclasses
import os
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest
import typer

from edge_assistant.cli.main import app
from edge_assistant.settings import Settings

MANUAL = (Path(__file__).parents[2] / "docs" / "commands.md").read_text("utf-8")


def commands(command=None, path=()):
    command = command or typer.main.get_command(app)
    yield path
    for name, child in getattr(command, "commands", {}).items():
        yield from commands(child, (*path, name))


@pytest.mark.parametrize("path", list(commands()), ids=" ".join)
def test_every_command_is_documented_and_has_an_example(cli, path):
    assert f"`{' '.join(['edge-assistant', *path])}" in MANUAL
    shown = cli(*path, "--help")
    assert shown.code == 0
    assert "Example" in shown.out


def test_every_setting_is_documented():
    assert [field.name for field in dataclasses.fields(Settings) if f"| `{field.name}` |" not in MANUAL] == []


def test_version(cli):
    assert cli("--version").out.startswith("edge-assistant 0.")


def test_a_fact_from_adding_to_forgetting(cli):
    assert cli("memories", "list", "--json").json == []
    first = cli("memories", "add", "My locker is number 41.", "--pin", "--json").json
    second = cli("memories", "edit", first["id"], "My locker is number 47.", "--json").json
    assert "47. (pinned)" in cli("memories", "list").out
    assert not cli("memories", "pin", second["id"], "--off", "--json").json["pinned"]
    assert [fact["id"] for fact in cli("memories", "search", "locker", "--json").json] == [second["id"]]
    assert ["to now" in line for line in cli("memories", "history", first["id"]).out.splitlines()] == [False, True]

    unasked = cli("memories", "forget", second["id"])
    assert (unasked.code, "--yes" in unasked.err, "number 41" in unasked.err) == (1, True, True)
    assert cli("memories", "forget", second["id"], typed="\n").code == 1
    assert cli("memories", "restore", first["id"], "--json").json["replaced_by"] is None
    assert "Backups" in cli("memories", "forget", second["id"], typed="y\n").err
    assert cli("memories", "forget", first["id"], "--yes").code == 0
    assert cli("memories", "list", "--json").json == []


def test_a_note_is_learned_and_its_fact_can_be_dropped(cli):
    [fact] = cli("note", "I keep bees.", "--json").json
    assert cli("ask", "What do I keep?", "--json").json["sources"][0]["message_id"] == fact["message_id"]
    assert cli("memories", "drop", fact["id"]).code == 0
    assert cli("memories", "list", "--json").json == []
    assert "I keep bees." in cli("chats", "show", 1).out
    assert cli("note", "Forget that I keep bees.").code == 1
    assert len(cli("chats", "list", "--json").json) == 1


@pytest.mark.parametrize(
    "arguments",
    [["memories", "list"], ["memories", "search", "bees"], ["chats", "list"], ["ask", "Who?"], ["imports", "list"]],
)
def test_a_command_that_only_reads_creates_no_mistyped_home(cli, tmp_path, arguments):
    outcome = cli(*arguments, "--home", tmp_path / "hoem")
    assert (outcome.code, "no folder" in outcome.err) == (0, True)
    assert not (tmp_path / "hoem").exists()


def test_a_command_that_needs_no_model_leaves_unfinished_learning_for_later(cli, memory, tmp_path):
    waiting = memory.store.chats.add_message(None, "user", "I live in Leeds.", datetime.now(UTC))
    other = memory.store.chats.add_message(None, "user", "Hello", datetime.now(UTC))
    for arguments in (["chats", "list"], ["export", tmp_path / "a.jsonl"], ["chats", "forget", other.chat_id, "--yes"]):
        assert cli(*arguments).code == 0
        assert not memory.store.backlog.is_learned(waiting)
    assert "Leeds" in cli("ask", "Where do I live?").out


def test_chats(cli, memory):
    text = "Is [/etc] a List<int>? \x1b[2J\u202e"
    memory.observe(text, chat="a")
    memory.observe("How do I feed a sourdough starter?", chat="b")
    assert [chat["id"] for chat in cli("chats", "list", "--json").json] == [2, 1]
    assert cli("chats", "show", 1, "--json").json[0]["text"] == text
    for arguments in (["list"], ["show", 1], ["search", "list"]):
        assert "Is [/etc] a List<int>? \ufffd[2J\ufffd" in cli("chats", *arguments).out
    assert [found["chat_id"] for found in cli("chats", "search", "bread", "-k", 1, "--json").json] == [2]
    assert cli("chats", "forget", 2, "--yes").code == 0
    assert [chat["id"] for chat in cli("chats", "list", "--json").json] == [1]


def test_home_goes_before_or_after_the_command(cli, tmp_path, home):
    other = tmp_path / "other place"
    cli("memories", "add", "I live in Leeds.", "--home", other)
    assert "Leeds" in cli("--home", other, "memories", "list").out
    assert "Leeds" in cli("memories", f"--home={other}", "list").out
    assert cli("memories", "add", "--json", "--home", other, "--", "--home").json["text"] == "--home"
    assert (cli("memories", "list", "--home").code, cli("--home", "", "memories", "list").code) == (2, 2)
    assert not home.exists()


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["say", " "], "empty"),
        (["say", "x" * 200_001], "200,000"),
        (["say", "Hi", "--model", "no/such"], "setup --model no/such"),
        (["--model", "no/such"], "setup --model no/such --yes"),
        (["ask", ""], "empty"),
        (["memories", "search", ""], "empty"),
        (["memories", "add", "long " * 200], "500"),
        (["memories", "add", "My password is hunter2!x9"], "secret"),
        (["memories", "edit", 7, "I am here."], "memories list"),
        (["memories", "history", 10**30], "too large"),
        (["chats", "show", 7], "chats list"),
        (["--private", "memories", "add", "I live in Leeds."], "private"),
    ],
)
def test_bad_input_says_what_to_do_and_stores_nothing(cli, memory, arguments, advice):
    outcome = cli(*arguments)
    assert (outcome.code, outcome.out) == (1, "")
    assert outcome.err.startswith("Error: ")
    assert advice in outcome.err
    assert memory.chats() == memory.facts() == []


@pytest.mark.parametrize("line", ["treads = 2", "threads = 'two'", "threads = -1", "threads ="])
def test_a_bad_setting_is_named(cli, home, line):
    home.mkdir()
    (home / "settings.toml").write_text(line)
    outcome = cli("memories", "list")
    assert outcome.code == 1
    assert "threads" in outcome.err or "line 1" in outcome.err or "end of document" in outcome.err


@pytest.mark.parametrize(("failure", "code"), [(ValueError, 1), (KeyboardInterrupt, 130)])
def test_a_crash_prints_no_chat_text(cli, monkeypatch, failure, code):
    def fail(self, text, harmless):
        raise failure(text)

    monkeypatch.setattr("edge_assistant.Memory.add", fail)
    outcome = cli("memories", "add", "I live in Leeds.")
    assert outcome.code == code
    assert "Leeds" not in outcome.out + outcome.err


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--help"], {"numpy", "rich"}), (["memories", "list"], {"rich"}), (["chats", "list"], {"rich"})],
)
def test_light_commands_import_no_model_library(memory, arguments, unwanted):
    memory.observe("I live in Leeds.")
    line = [sys.executable, "-X", "importtime", "-m", "edge_assistant", *arguments]
    report = subprocess.run(line, capture_output=True, text=True, check=True).stderr
    imported = {row.rpartition("|")[2].strip() for row in report.splitlines()}
    assert "typer" in imported
    assert not imported & {"onnxruntime", "tokenizers", "textual", "torch", "huggingface_hub", *unwanted}


def test_a_closed_pipe_and_a_narrow_encoding_are_quiet(memory, run, monkeypatch):
    memory.store.chats.add_message(None, "user", "小雪", datetime.now(UTC))
    memory.store.db.rows("UPDATE messages SET learned = 1, indexed = 1")
    reader, writer = os.pipe()
    os.close(reader)
    line = [sys.executable, "-m", "edge_assistant", "chats", "show", "1", "--json"]
    assert subprocess.run(line, stdout=writer, stderr=subprocess.PIPE).stderr == b""
    os.close(writer)
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert "??" in run("chats", "show", 1).stdout
