"""Kills real processes at random moments, and checks that nothing that they had acknowledged is lost.

    python -m evals.kills --kills 200

Each outcome is appended to the log, so a stopped run carries on. Delete the log to start again.
"""

import argparse
import json
import random
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from edge_assistant import Memory, examine, export_file, import_file

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_RELEASED = Path(__file__).parents[1] / "tests" / "released" / "database-1.db"
_AT = datetime(2026, 3, 1, tzinfo=UTC)
_OPENING = """
import itertools, pathlib, shutil, sys
from edge_assistant import Assistant, Memory, export_file, import_file, undo_import
home = pathlib.Path(sys.argv[1])
def report(text): print(text, flush=True)
"""
_CHAT = """
chat = Assistant.open(home, sys.argv[2]).new_chat()
for number in itertools.count():
    reply = chat.send(text := f"I have {number} stamps.")
    report(text)
    list(itertools.islice(reply, 3))
    reply.close()
"""
_IMPORT = """
memory = Memory.open(home)
while True:
    undo_import(memory, import_file(memory, sys.argv[2], progress=lambda done, total: report(done)).import_id)
"""
_FORGET = """
memory = Memory.open(home)
for number in itertools.count(1000):
    fact = memory.add(f"My tag is qx{number}zv.")
    asked = memory.store.chats.add_message(None, "user", "Say hello.", fact.said_at)
    memory.store.chats.put_reply(asked, f"Your tag is qx{number}zv.", [fact.id], [])
    memory.forget(fact.id)
    report(f"qx{number}zv")
"""
_EXPORT = """
memory = Memory.open(home, catch_up=False)
for number in itertools.count():
    export_file(memory, pathlib.Path(sys.argv[2], f"{number // 2}.jsonl"), overwrite=number % 2 == 1)
    report(f"{number // 2}.jsonl")
"""
_MIGRATE = """
for number in itertools.count():
    (folder := home / str(number)).mkdir(parents=True)
    shutil.copyfile(sys.argv[2], folder / "memory.db")
    report(folder)
    Memory.open(folder, catch_up=False).close()
"""


class Fault(Exception):
    """What a kill left wrong."""


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise Fault(fault)


def _killed(job: str, seed: int, within: float, *arguments: object) -> list[str]:
    """Kill a job that never ends, within some seconds of its first report. Returns all that it reported."""
    command = [sys.executable, "-c", _OPENING + job, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        try:
            first = process.stdout.readline()
            time.sleep(random.Random(seed).uniform(0, within))
            _require(first and process.poll() is None, "the job ended by itself")
        finally:
            process.kill()
        return (first + process.stdout.read()).splitlines()


def _texts(memory: Memory) -> list[str]:
    return sorted(message.text for chat in memory.chats() for message in memory.messages(chat.id))


def _fill(memory: Memory, count: int) -> list[str]:
    with memory.store.db.transaction():
        for number in range(count):
            memory.store.chats.add_message(str(number % 3), "user", f"I own {number} kites.", _AT)
    return _texts(memory)


def _require_sound(home: Path) -> None:
    findings = {finding.name: finding for finding in examine(home, "not/built")}
    _require(findings["database"].status == "ok", findings["database"].detail)
    search = findings["search"]  # An index file may be stale, but never the tables.
    _require(search.status != "failed" and "made again" not in search.detail, search.detail)


def chatting(folder: Path, seed: int, model: str) -> None:
    acknowledged = _killed(_CHAT, seed, 3, folder, model)
    with Memory.open(folder) as memory:
        stored = Counter(_texts(memory))
        _require(all(stored[text] for text in acknowledged), "a message is missing")
        _require(not memory.store.backlog.message_sizes(imports=True), "a message was never learned")
    _require_sound(folder)


def importing(folder: Path, seed: int, model: str) -> None:
    with Memory.open(folder / "source", catch_up=False) as source:
        expected, backup = _fill(source, 9), export_file(source, folder / "backup.jsonl").path
    _killed(_IMPORT, seed, 2, folder / "home", backup)
    with Memory.open(folder / "home") as memory:
        import_file(memory, backup)
        _require(_texts(memory) == expected, "a message is missing or doubled")
    _require_sound(folder / "home")


def forgetting(folder: Path, seed: int, model: str) -> None:
    with Memory.open(folder) as memory:
        memory.observe("What is a quasar?")
    forgotten = _killed(_FORGET, seed, 1, folder)
    data = b"".join(path.read_bytes() for path in folder.iterdir())
    _require(not any(tag.encode() in data for tag in forgotten), "an erased text is in a file")
    with Memory.open(folder) as memory:
        texts = _texts(memory)
        _require("What is a quasar?" in texts, "an unrelated message is missing")
        _require(sum("qx" in text for text in texts) <= len(memory.facts()), "a reply outlived its fact")
        _require(not memory.warnings(), "an erasure was never finished")
    _require_sound(folder)


def exporting(folder: Path, seed: int, model: str) -> None:
    with Memory.open(folder / "home", catch_up=False) as memory:
        expected = _fill(memory, 300)
    (target := folder / "backups").mkdir()
    acknowledged = _killed(_EXPORT, seed, 0.3, folder / "home", target)
    with Memory.open(folder / "home", catch_up=False) as memory:
        export_file(memory, target / "last.jsonl")
    names = {path.name for path in target.iterdir()}
    _require(names >= set(acknowledged), "a backup is missing")
    _require(all(name.endswith(".jsonl") for name in names), "part of a backup was left behind")
    _require(len({path.stat().st_size for path in target.iterdir()}) == 1, "a backup is cut short")
    with Memory.open(folder / "restored", catch_up=False) as restored:
        import_file(restored, target / acknowledged[-1], learn=False)
        _require(_texts(restored) == expected, "a backup lacks a message")


def migrating(folder: Path, seed: int, model: str) -> None:
    home = Path(_killed(_MIGRATE, seed, 0.3, folder, _RELEASED)[-1])
    (folder / "undisturbed").mkdir()
    shutil.copyfile(_RELEASED, folder / "undisturbed" / "memory.db")
    with Memory.open(home, catch_up=False) as memory, Memory.open(folder / "undisturbed", catch_up=False) as expected:
        _require((_texts(memory), memory.facts()) == (_texts(expected), expected.facts()), "a record changed")
    _require_sound(home)


SCENES: list[Callable[[Path, int, str], None]] = [chatting, importing, forgetting, exporting, migrating]


def _outcome(seed: int, model: str) -> dict[str, object]:
    scene, started, fault = SCENES[seed % len(SCENES)], time.monotonic(), None
    with TemporaryDirectory() as folder:
        try:
            scene(Path(folder), seed, model)
        except Exception as error:  # A store that no longer opens is a result, not a reason to stop.
            fault = f"{type(error).__name__}: {error}"
    return {"seed": seed, "scene": scene.__name__, "fault": fault, "seconds": round(time.monotonic() - started, 1)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--model", default=MODEL, help="A generator that is set up.")
    parser.add_argument("--log", type=Path, default=Path("build/kills.jsonl"))
    arguments = parser.parse_args()
    arguments.log.parent.mkdir(parents=True, exist_ok=True)
    arguments.log.touch()
    outcomes = [json.loads(line) for line in arguments.log.read_text().splitlines()][: arguments.kills]
    for seed in range(len(outcomes), arguments.kills):
        outcomes.append(_outcome(seed, arguments.model))
        with arguments.log.open("a") as log:
            print(json.dumps(outcomes[-1]), file=log)
    for scene in SCENES:
        own = [outcome for outcome in outcomes if outcome["scene"] == scene.__name__]
        print(f"{scene.__name__}: {sum(not outcome['fault'] for outcome in own)} of {len(own)} kills lost nothing")
    faults = [outcome for outcome in outcomes if outcome["fault"]]
    for outcome in faults:
        print(f"Seed {outcome['seed']}, {outcome['scene']}: {outcome['fault']}")
    sys.exit(1 if faults else 0)


if __name__ == "__main__":
    main()
