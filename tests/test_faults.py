"""Real processes meeting real faults. EDGE_ASSISTANT_KILLS sets how many are killed at random moments."""

import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest

from edge_assistant import Memory
from edge_assistant.transfer.doctor import examine
from edge_assistant.storage.schema import MIGRATIONS

KILLS = int(os.environ.get("EDGE_ASSISTANT_KILLS", "4"))
AT = datetime(2026, 3, 1, tzinfo=UTC)
COMMAND = [sys.executable, "-m", "edge_assistant"]
OPENING = """
import itertools, pathlib, sys
from edge_assistant import Assistant, Memory
home = pathlib.Path(sys.argv[1])
def report(text): print(text, flush=True)
"""


def start(job, *arguments):
    return subprocess.Popen(
        [sys.executable, "-c", OPENING + job, *map(str, arguments)], stdout=subprocess.PIPE, text=True
    )


def killed(job, seed, *arguments):
    """Kills a job that never ends, soon after its first report. Returns all that it reported."""
    with start(job, *arguments) as process:
        try:
            first = process.stdout.readline()
            time.sleep(random.Random(seed).uniform(0, 1))
        finally:
            process.kill()
        lines = (first + process.stdout.read()).splitlines()
    assert process.returncode == -signal.SIGKILL
    assert lines
    return lines


def texts(memory):
    return {message.text for message in memory.store.chats.where("true")}


def assert_sound(home):
    findings = {finding.name: finding for finding in examine(home, "not/built")}
    assert findings["database"].status == "ok"
    assert findings["search"].status != "failed"
    assert "made again" not in findings["search"].detail  # An index file may be stale, but never the tables.


def kill_in_chat(home, seed, model):
    job = """
chat = Assistant.open(home, sys.argv[2]).new_chat()
for number in itertools.count():
    reply = chat.send(text := f"I have {number} stamps.")
    next(reply, None)
    report(text)
    reply.close()
"""
    acknowledged = killed(job, seed, home, model)
    with Memory.open(home) as memory:
        assert set(acknowledged) <= texts(memory)
        assert not memory.store.chats.where("role = 'user' AND NOT (learned AND indexed)")


def kill_in_forget(home, seed, model):
    job = """
memory = Memory.open(home)
memory.observe("What is a quasar?")
for number in itertools.count(1000):
    fact = memory.add(f"My tag is qx{number}zv.")
    memory.store.chats.add_message(None, "assistant", f"Your tag is qx{number}zv.", fact.said_at)
    memory.forget(fact.id)
    report(f"qx{number}zv")
"""
    forgotten = killed(job, seed, home)
    data = b"".join(path.read_bytes() for path in home.iterdir())
    assert [tag for tag in forgotten if tag.encode() in data] == []
    with Memory.open(home) as memory:
        assert "What is a quasar?" in texts(memory)
        assert len(texts(memory)) <= 1 + len(memory.facts())  # No reply outlives its fact.


def kill_in_import(home, seed, model):
    from edge_assistant.transfer.export import export_file
    from edge_assistant.transfer.importing import import_file

    backup = home.parent / "backup.jsonl"
    with Memory.open(home.parent / "source") as source:
        for number in range(30):
            source.store.chats.add_message(str(number % 3), "user", f"What is {number} squared?", AT)
        export_file(source, backup)
        expected = texts(source)
    job = """
from edge_assistant.transfer.importing import import_file
memory = Memory.open(home)
while True:
    import_file(memory, pathlib.Path(sys.argv[2]), progress=lambda done, total: report(done))
"""
    killed(job, seed, home, backup)
    with Memory.open(home) as memory:
        import_file(memory, backup)
        assert (texts(memory), sum(chat.messages for chat in memory.chats())) == (expected, 30)


def kill_in_migration(home, seed, model):
    with Memory.open(home) as memory:
        memory.observe("What is a quasar?")
    job = """
from edge_assistant.storage.database import MIGRATIONS, Database
for number in itertools.count():
    MIGRATIONS.append([f"CREATE TABLE step_{number} (id)", "UPDATE messages SET text = text || '!'"])
    Database(home).close()
    report(number)
"""
    killed(job, seed, home)
    with closing(sqlite3.connect(home / "memory.db", isolation_level=None)) as db:
        steps = db.execute("PRAGMA user_version").fetchone()[0] - len(MIGRATIONS)
        assert db.execute("SELECT count(*) FROM sqlite_master WHERE name GLOB 'step_*'").fetchone() == (steps,)
        assert db.execute("SELECT text FROM messages").fetchall() == [("What is a quasar?" + "!" * steps,)]
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


@pytest.mark.parametrize("seed", range(KILLS))
def test_a_kill_loses_nothing_that_was_acknowledged(home, model, seed):
    (kill_in_chat, kill_in_forget, kill_in_import, kill_in_migration)[seed % 4](home, seed, model)
    assert_sound(home)


def test_three_processes_share_a_new_folder(home):
    job = """
import time
memory, name = Memory.open(home), sys.argv[2]
for number in range(4):
    memory.observe(f"What is {name} {number}?")
    if name == "gamma":
        memory.forget(memory.add(f"My tag is qx{number}zv.").id)
while len(memory.search_messages("what", k=99, rerank=False)) < 12 and (number := number + 1) < 600:
    time.sleep(0.1)
report(len(memory.search_messages("what", k=99, rerank=False)))
memory.close()
"""
    processes = [start(job, home, name) for name in ("alpha", "beta", "gamma")]
    assert [(process.communicate()[0], process.returncode) for process in processes] == [("12\n", 0)] * 3
    assert_sound(home)


def test_an_open_memory_sees_a_commands_facts_come_and_go(memory, run):
    assert memory.search_facts("home") == []
    run("memories", "add", "I live in Leeds.")
    [fact] = memory.search_facts("home")
    run("memories", "forget", fact.id, "--yes")
    assert memory.search_facts("home") == []


def in_namespace(*options):
    line = ["unshare", "--user", *options]
    if not shutil.which("unshare") or subprocess.run([*line, "true"], capture_output=True).returncode:
        pytest.skip("needs Linux user namespaces")
    return line


def test_a_full_disk_refuses_clearly_and_loses_nothing(home):
    job = """
from contextlib import suppress
from edge_assistant.errors import StoreError
with Memory.open(home) as memory:
    fact = memory.add("I live in Leeds.")
    with suppress(OSError):
        (home / "ballast").write_bytes(bytes(2_000_000))
    for attempt in (lambda: memory.observe("A message. " * 999), lambda: memory.forget(fact.id)):
        try:
            attempt()
        except StoreError as error:
            report("disk" in str(error))
with Memory.open(home) as memory:
    report(memory.search_facts("home") == [fact])
    (home / "ballast").unlink()
    memory.forget(fact.id)
    report(memory.facts() == memory.chats() == [])
"""
    home.mkdir()
    mounted = ["sh", "-c", 'mount -t tmpfs -o size=1m tmpfs "$0" && exec "$@"', home]
    line = [*in_namespace("--map-root-user", "--mount"), *mounted, sys.executable, "-c", OPENING + job, home]
    outcome = subprocess.run(line, capture_output=True, text=True)
    assert (outcome.stdout.split(), outcome.stderr) == (["True"] * 4, "")


def test_a_read_only_folder_can_be_read_and_says_why_it_cannot_be_written(home):
    with Memory.open(home) as memory:
        memory.add("I live in Leeds.")
    unprivileged = in_namespace() if os.geteuid() == 0 else []  # Root would ignore the permissions.
    (home / "memory.db").chmod(0o400)
    home.chmod(0o500)
    try:
        read, *refused = (
            subprocess.run([*unprivileged, *COMMAND, "memories", *arguments], capture_output=True, text=True)
            for arguments in (["search", "home"], ["add", "I keep bees."], ["forget", "1", "--yes"])
        )
    finally:
        home.chmod(0o700)
    assert (read.returncode, "Leeds" in read.stdout) == (0, True)
    assert [(outcome.returncode, "permissions" in outcome.stderr) for outcome in refused] == [(1, True)] * 2
