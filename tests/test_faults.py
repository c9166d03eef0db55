"""Real processes meeting real faults. evals/kills.py kills them at random moments."""

import os
import shutil
import subprocess
import sys

import pytest

from edge_assistant import Memory, examine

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


def assert_sound(home):
    findings = {finding.name: finding for finding in examine(home, "not/built")}
    assert findings["database"].status == "ok"
    assert findings["search"].status != "failed"
    assert "made again" not in findings["search"].detail  # An index file may be stale, but never the tables.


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
