import json

import pytest

from edge_assistant import Memory, export_file, list_imports
from edge_assistant.tui import backlog
from edge_assistant.tui.status import time_left


def texts(memory):
    return [fact.text for fact in memory.facts()]


def unfinished(memory):
    return sum(one.unfinished for one in list_imports(memory))


@pytest.fixture
def exported_chats(tmp_path):
    said = ["I live in Leeds.", *(f"Explain how {number} is written in binary, step by step." for number in range(70))]
    messages = [
        {"uuid": f"m{number}", "sender": "human", "text": text, "created_at": "2026-03-02T12:00:00Z"}
        for number, text in enumerate(said)
    ]
    chat = {"uuid": "c", "name": "Old", "created_at": "2026-03-02T12:00:00Z", "chat_messages": messages}
    path = tmp_path / "conversations.json"
    path.write_text(json.dumps([chat]))
    return path


async def test_export_and_import(launch, tmp_path):
    backup, listed = tmp_path / "my backup.jsonl", tmp_path / "facts.txt"
    listed.write_text("I drink oolong.\n")
    async with launch() as user:
        await user.send(f"/import {listed}")
        assert texts(user.memory) == ["I drink oolong."]
        backup.write_text("mine")
        for keys, replaced in ((["enter"], False), (["down", "enter"], True)):
            await user.enter(f"/export '{backup}'")
            await user.until("The file exists")
            await user.press(*keys)
            await user.idle()
            assert ("oolong" in backup.read_text()) == replaced
        await user.send(f"/import {tmp_path}/absent")
        await user.until("is not a file")


async def test_an_encrypted_backup(launch, memory, tmp_path):
    memory.add("I drink oolong.")
    backup = tmp_path / "backup.jsonl.age"
    async with launch() as user:
        await user.enter("/export")
        await user.until("edge-assistant-20")
        await user.press("ctrl+u")
        await user.enter(str(backup))
        for advice in ("Without it", "Type it again"):
            await user.until(advice)
            await user.enter("open sesame")
        await user.idle()
        assert b"oolong" not in backup.read_bytes()
        await user.enter(f"/import {backup}")
        await user.until("is encrypted")
        await user.enter("open sesame")
        await user.until(lambda: len(user.turns) == 2)
        assert "sesame" not in user.sees() and texts(memory) == ["I drink oolong."]


async def test_a_fuller_backup_is_replaced_only_after_a_second_question(launch, tmp_path):
    backup = tmp_path / "backup.jsonl"
    with Memory.open(tmp_path / "other") as other:
        other.add("I drink oolong.")
        export_file(other, backup)
    async with launch() as user:
        for keys, kept in ((["enter"], True), (["down", "enter"], False)):
            await user.enter(f"/export {backup}")
            await user.until("The file exists")
            await user.press("down", "enter")
            await user.until("The old backup holds more")
            await user.press(*keys)
            await user.idle()
            assert ("oolong" in backup.read_text()) == kept


async def test_an_import_is_learned_in_the_background_and_after_a_restart(launch, exported_chats, monkeypatch):
    monkeypatch.setattr(backlog, "QUIET", 600)
    async with launch() as user:
        await user.send(f"/import {exported_chats}")
        await user.until("71 messages")
        await user.send("Name a colour.")
        assert user.turns[-1].reply and unfinished(user.memory) == 71
    monkeypatch.setattr(backlog, "QUIET", 0)
    async with launch() as user:
        await user.until("learning ")
        await user.until(lambda: not unfinished(user.memory) and "learning " not in user.sees())
        assert any("Leeds" in text for text in texts(user.memory))


async def test_the_backlog_waits_during_a_private_chat(launch, exported_chats, monkeypatch):
    monkeypatch.setattr(backlog, "QUIET", 600)
    async with launch() as user:
        await user.send(f"/import {exported_chats}")
        await user.send("/private")
        monkeypatch.setattr(backlog, "QUIET", 0)
        await user.send("Name a colour.")
        await user.pilot.pause(0.5)
        assert "learning " not in user.sees() and unfinished(user.memory) == 71
        await user.send("/private")
        await user.until("learning ")


def test_time_left_follows_the_rate_of_the_present_phase():
    pace = backlog.Pace()
    steps = [(10, 100, 9.0), (20, 100, 1.0), (30, 100, 3.0), (5, 40, 9.0), (10, 40, 5.0)]
    assert [pace.seconds_left(*step) for step in steps] == [None, 8, 14, None, 30]
    assert list(map(time_left, (3, 56, 3599, 5000))) == ["5 s left", "1 min left", "1 h 0 min left", "1 h 24 min left"]


async def test_the_agenda(launch, memory):
    memory.add("I have a dentist appointment tomorrow.")
    async with launch() as user:
        await user.send("/agenda")
        await user.until("dentist appointment")


async def test_reading_a_file(launch, tmp_path):
    (tmp_path / "lease.txt").write_text("The rent is 900 pounds a month. The deposit is 1,200 pounds.")
    async with launch() as user:
        await user.send(f"/read {tmp_path}/absent.txt")
        assert user.typed.endswith("absent.txt") and not user.turns
        await user.press("ctrl+u")
        await user.send(f"/read {tmp_path}/lease.txt")
        [turn] = user.turns
        assert "lease.txt" in turn.notices()[0]
        await user.send("Summarize it.")
        assert user.turns[-1].reply
        assert not texts(user.memory)
