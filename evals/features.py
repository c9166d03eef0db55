"""How long each feature of the memory takes, from the command line and from Python, on an empty store or a given one.

A command's time is that of a new process. In Python the models are loaded, and the first call is left out.
"""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from shutil import copytree
from statistics import median
from tempfile import TemporaryDirectory

import typer

from edge_assistant import Memory, export_file
from edge_assistant.bench.components import timed

_TOLD = [
    "My niece Oksana keeps bees, and she is allergic to penicillin.",
    "Paid £38 for bookbinding thread on Monday.",
    "The piano tuner comes next Thursday.",
    "Another £52 went on bookbinding leather today.",
]
_FACT, _TOTAL = "What does my niece keep?", "How much have I spent on bookbinding?"
_LIST, _NOTE = "Which sports have I played?", "I have started rowing on Saturdays."
_SAMPLES = 3


def features(memory: Memory, folder: Path) -> dict[str, tuple[list[str], Callable[[], object]]]:
    """Each one's command, and its call. Without `--yes`, `forget` ends after its preview."""
    backup = folder / "backup.jsonl"
    return {
        "note": (["note", _NOTE], lambda: memory.observe(_NOTE)),
        "ask, a fact": (["ask", _FACT], lambda: memory.ask(_FACT)),
        "ask, a total": (["ask", _TOTAL], lambda: memory.ask(_TOTAL)),
        "ask, a list": (["ask", _LIST], lambda: memory.ask(_LIST)),
        "agenda": (["agenda"], memory.agenda),
        "list facts": (["memories", "list"], memory.facts),
        "search facts": (["memories", "search", "pets"], lambda: memory.search_facts("pets")),
        "list chats": (["chats", "list"], memory.chats),
        "search chats": (["chats", "search", "pets"], lambda: memory.search_messages("pets")),
        "forget, the preview": (["forget", "the piano tuner"], lambda: memory.ways_to_forget("the piano tuner")),
        "export": (["export", "--overwrite", str(backup)], lambda: export_file(memory, backup, overwrite=True)),
    }


def command_seconds(home: Path, arguments: list[str]) -> float:
    line = [sys.executable, "-m", "edge_assistant", "--home", str(home), *arguments]
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "check": arguments[0] != "forget"}
    return median(timed(subprocess.run, line, **options) for _ in range(_SAMPLES))


def main(store: Path | None = None) -> None:
    """STORE, such as one of evals.scale's, is copied first."""
    with TemporaryDirectory() as folder:
        home = Path(folder, "home")
        if store:
            copytree(store, home)
        with Memory.open(home) as memory:
            for message in _TOLD:
                memory.observe(message)
            for name, (arguments, call) in features(memory, Path(folder)).items():
                call()
                in_python = median(timed(call) for _ in range(_SAMPLES))
                print(f"{name}: command {command_seconds(home, arguments):.2f} s, Python {in_python:.3f} s", flush=True)


if __name__ == "__main__":
    typer.run(main)
