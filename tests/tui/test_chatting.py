import subprocess
import sys
from contextlib import nullcontext
from datetime import UTC, datetime

import pytest

from edge_assistant import EdgeAssistantError, Memory
from edge_assistant.bench.filling import add_chat
from edge_assistant.tui.app import ChatApp, run_app
from edge_assistant.tui.exchange import Exchange
from edge_assistant.tui.transcript import PAGE


def saved(home):
    with Memory.open(home, read_only=True) as memory:
        messages = [message for chat in memory.chats() for message in memory.messages(chat.id)]
    return [(message.role, message.text) for message in sorted(messages, key=lambda message: message.id)]


def test_the_app_starts_without_the_model_libraries():
    check = "import sys, edge_assistant.tui.app; assert not {'onnxruntime', 'numpy', 'tokenizers'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


async def test_an_early_message_is_answered_then_retried_and_copied(launch, home):
    async with launch(wait=False) as user:
        await user.send("Name a colour.")
        assert "first token" in user.sees() and "SmolLM2-135M-Instruct" in user.sees()
        await user.press("ctrl+r")
        await user.idle()
        [turn] = user.turns
        await user.enter("/copy")
        await user.until(lambda: user.app.clipboard == turn.reply)
        await user.until(lambda: "OSC 52" in user.sees() or "let apps copy" in user.sees())
        assert "Say something, or type / for commands" in user.sees()
    assert saved(home) == [("user", "Name a colour."), ("assistant", turn.reply)]


@pytest.mark.parametrize("private", [False, True])
@pytest.mark.parametrize("answered", [False, True])
async def test_a_resumed_chats_last_message_can_be_retried(launch, home, scripted, private, answered):
    before = [("user", "Hello"), ("assistant", "Hi."), ("user", "Name a colour."), ("assistant", "Red.")]
    before = before if answered else before[:-1]
    with Memory.open(home) as memory:
        for role, text in before:
            memory.store.chats.add_message("chat", role, text, datetime(2024, 1, 1, tzinfo=UTC))
    scripted("Blue.")
    async with launch(resume=True, private=private) as user:
        await user.send("/retry")
        assert [(turn.text, turn.reply) for turn in user.turns] == [("Hello", "Hi."), ("Name a colour.", "Blue.")]
    assert saved(home) == (before if private else [*before[:3], ("assistant", "Blue.")])


async def test_the_prompt(launch, home):
    async with launch() as user:
        await user.paste("one\rtwo")
        await user.press("ctrl+j", "x")
        assert user.typed == "one\ntwo\nx" and not saved(home)
        await user.send("")
        await user.press("y", "up")
        assert user.typed == "one\ntwo\nx"
        await user.press("down")
        assert user.typed == "y"
        await user.press("backspace", "/", "r", "e")
        await user.until("/retry")
        await user.press("tab")
        assert user.typed == "/remember "
        await user.press("ctrl+u")
        await user.enter("/memroies")
        await user.until("Did you mean /memories?")
        assert user.typed == "/memroies"
    assert [text for role, text in saved(home) if role == "user"] == ["one\ntwo\nx"]


@pytest.mark.parametrize("key", ["escape", "ctrl+c"])
async def test_stopping_keeps_what_came(launch, home, scripted, key):
    scripted("So far", hold=True)
    async with launch() as user:
        await user.enter("Write a poem.")
        await user.until("So far")
        await user.press(key)
        await user.until("Stopped.")
    assert saved(home)[-1] == ("assistant", "So far")


async def test_quitting_saves_the_queue_but_not_its_private_part(launch, home, scripted):
    scripted("So far", hold=True)
    async with launch() as user:
        await user.enter("Write a poem.")
        await user.until("So far")
        for text in ("Second", "/private", "Hush", "/private", "/note Third", "Forget that I sing", " Forget it"):
            await user.enter(text)
        await user.until("queued  Second")
        await user.press("ctrl+q")
    assert [text for _, text in saved(home)] == ["Write a poem.", "So far", "Second", "Third", " Forget it"]


async def test_text_stays_text(launch, scripted):
    odd = "[/etc] a[I] List<int> &amp; [a](http://b.c) 日本語"
    scripted(f"{odd}\n\x1b[2J\u202e\n\n| [/x] |\n|-|\n| [/y] |\n\n```py\nopen[/z]")
    async with launch() as user:
        await user.paste(f"{odd} \x1b[2J\u202e")
        shown = user.sees()
        await user.send("")
        assert user.sees().count(odd) == 2 and "open[/z]" in user.sees()
        await user.pilot.hover("MarkdownTableCellContents.cell")
        await user.pilot.pause(0.6)
        await user.send(f"/remember I like {odd} \x1b[2J")
        shown += user.sees()
        for key in ("f2", "f3"):
            await user.press(key)
            await user.until(odd)
            await user.paste("[/etc]\x1b")
            await user.until("0 of 1")
            await user.press("ctrl+d")
            await user.until("to erase")
            shown += user.sees()
            await user.press("escape", "escape")
        assert not {"\x1b", "\u202e"} & set(shown)


async def test_a_long_chat_is_mounted_a_page_at_a_time(launch, memory):
    add_chat(memory, (f"Line {number}." for number in range(2000)))
    async with launch(resume=True) as user:
        assert "Line 1999." in user.sees() and len(user.app.query(Exchange)) == PAGE
        await user.press("pageup")
        await user.until(lambda: len(user.app.query(Exchange)) == 2 * PAGE)
        await user.until(f"Line {2000 - 2 * PAGE}.")
        await user.send("Hello")
        await user.until("▌ Hello")


async def test_the_view_follows_only_at_the_end(launch, scripted):
    more = scripted("".join(f"Row {number}.\n" for number in range(80)), hold=True)
    async with launch() as user:
        await user.enter("Write a poem.")
        await user.until("Row 79.")
        await user.press("pageup")
        top = user.sees().splitlines()[2][:20]
        more.append("More.\n" * 5 + "End")
        await user.until(lambda: user.turns[-1].reply.endswith("End"))
        await user.press("escape")
        await user.idle()
        assert user.sees().splitlines()[2][:20] == top
        await user.press("pagedown", "pagedown")
        await user.until("Stopped.")


async def test_nothing_that_matters_clips_at_forty_columns(launch, memory):
    memory.observe("I live in Leeds.")
    async with launch(size=(40, 24), resume=True) as user:
        assert "Edge Assistant  I live" in user.sees() and "f1 help" in user.sees()
        await user.press("f2")
        await user.until("1 fact")
        assert all(hint in user.sees() for hint in ("enter edit", "ctrl+t drop", "ctrl+d forget", "esc back"))
        await user.press("ctrl+d")
        await user.until("to erase")
        assert "ctrl+y erase for good" in user.sees() and "esc keep" in user.sees()
        await user.press("escape", "escape")
        await user.send("/private")
        await user.send("Name a colour.")
        assert user.sees().splitlines()[-1].split()[0] == "private"


async def test_the_editor_leaves_no_file(launch, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    monkeypatch.setattr(ChatApp, "suspend", lambda self: nullcontext())  # There is no terminal to hand over.
    monkeypatch.setenv("VISUAL", "sed -i.bak s/cat/dog/")
    async with launch() as user:
        await user.paste("A cat")
        await user.press("ctrl+g")
        assert user.typed == "A dog" and not list(scratch.iterdir())
        monkeypatch.setenv("VISUAL", "false")
        await user.press("ctrl+g")
        await user.until("the text is unchanged")


async def test_help_palette_and_model(launch):
    async with launch() as user:
        await user.press("ctrl+p")
        await user.paste("/help")
        await user.until(lambda: "Show keys" in user.sees() and "/memories" not in user.sees())
        await user.press("enter")
        await user.until("Add a line")
        await user.press("escape")
        await user.send("/model absent")
        await user.until("is not set up")
        await user.enter("/model")
        await user.until("HuggingFaceTB/SmolLM2-135M-Instruct")
        await user.press("escape")
        before = user.app.runner.worker.session.assistant
        await user.send(f"/model {before.model}")
        await user.send("Name a colour.")
        assert user.app.runner.worker.session.assistant is not before and user.turns[-1].reply


def test_a_crash_prints_no_chat_text(home, model, monkeypatch, capfd):
    words = "my private words"

    def crash(*_):
        raise KeyError(words)

    run_async = ChatApp.run_async
    monkeypatch.setattr(ChatApp, "run_async", lambda self: run_async(self, headless=True))
    monkeypatch.setattr(Memory, "catch_up", crash)
    with pytest.raises(EdgeAssistantError, match="KeyError") as raised:
        run_app(home, model, resume=False, private=False)
    assert words not in f"{raised.value} {capfd.readouterr()}"


def test_a_bad_theme_is_named(home, model):
    home.mkdir()
    (home / "settings.toml").write_text('theme = "plaid"')
    with pytest.raises(EdgeAssistantError, match=r"theme must be one of .*nord"):
        run_app(home, model, resume=False, private=False)
