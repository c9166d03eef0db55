import os
import signal
import subprocess
import sys
from datetime import UTC, datetime

import pytest
from typer.testing import CliRunner

from edge_assistant import LossError, Memory, examine, export_file, import_file
from edge_assistant.cli.main import app

AT = datetime(2026, 3, 1, tzinfo=UTC)


def database(home, **arguments):
    return next(finding for finding in examine(home, "not/built", **arguments) if finding.name == "database")


@pytest.fixture
def saved(home, tmp_path):
    with Memory.open(home) as memory:
        memory.store.chats.add_message(None, "user", "Hello", AT)
        memory.add("I keep bees.")
        return export_file(memory, tmp_path / "backup.jsonl").path


@pytest.mark.parametrize("how", ["truncated", "deleted", "cleared"])
def test_an_emptied_database_is_noticed_and_replaces_no_backup(home, saved, how):
    if how == "cleared":
        with Memory.open(home, catch_up=False) as memory:
            memory.store.db.rows("DELETE FROM facts")
            memory.store.db.rows("DELETE FROM chats")
    else:
        os.truncate(home / "memory.db", 0) if how == "truncated" else (home / "memory.db").unlink()
    before = saved.read_bytes()
    assert database(home).status == "failed"
    result = CliRunner().invoke(app, ["export", "--overwrite", str(saved)])
    assert ("1 message and 1 fact" in result.stderr, "--yes" in str(result.exception)) == (True, True)
    assert saved.read_bytes() == before
    with Memory.open(home) as memory:
        for text in ("I play the oboe.", "I own a tandem."):
            memory.store.facts.add(text, AT, [], memory.store.chats.add_message(None, "assistant", text, AT).id)
    assert database(home).status == "failed"
    with Memory.open(home) as memory:
        import_file(memory, saved)
        export_file(memory, saved, overwrite=True)
    assert database(home).status == "ok"


def test_the_user_may_accept_a_loss(home, saved):
    (home / "memory.db").unlink()
    assert [database(home, agree=lambda _: True).status, database(home).status] == ["repaired", "ok"]
    assert CliRunner().invoke(app, ["export", "--overwrite", "--yes", str(saved)]).exit_code == 0
    assert "bees" not in saved.read_text()


def test_what_was_forgotten_or_answered_again_is_no_loss(memory, backup):
    fact = memory.add("I keep bees.")
    asked = memory.store.chats.add_message(None, "user", "Hello", AT)
    memory.store.chats.put_reply(asked, "Hi.", [], [])
    path = backup(memory)
    memory.forget(fact.id)
    memory.store.chats.put_reply(asked, "Good morning.", [], [])
    export_file(memory, path, overwrite=True)
    assert "bees" not in path.read_text()


def test_an_encrypted_backup_is_compared_too(memory, other, tmp_path):
    other.add("I keep bees.")
    path = export_file(other, tmp_path / "backup.age", passphrase="sesame").path
    for passphrase, message in (("sesame", "1 fact"), ("another", "could not be opened")):
        with pytest.raises(LossError, match=message):
            export_file(memory, path, overwrite=True, passphrase=passphrase)


@pytest.mark.parametrize("nameless", [True, False])
def test_a_killed_export_leaves_no_text_for_good(home, saved, tmp_path, nameless):
    job = f"""
import os, sys
from edge_assistant import Memory, export_file
from edge_assistant.transfer import whole_file
if not {nameless}:
    whole_file._open_nameless = lambda folder: None
os.fsync = lambda _: os.kill(os.getpid(), 9)
export_file(Memory.open(catch_up=False), sys.argv[1])
"""
    (folder := tmp_path / "out").mkdir()
    assert subprocess.run([sys.executable, "-c", job, folder / "a.jsonl"]).returncode == -signal.SIGKILL
    assert len(list(folder.iterdir())) == (not nameless or sys.platform != "linux")
    with Memory.open(home, catch_up=False) as memory:
        export_file(memory, folder / "b.jsonl")
    assert [path.name for path in folder.iterdir()] == ["b.jsonl"]
