"""What `make run` checks before it installs anything. It runs on old Pythons too, so that it can tell them so."""

from __future__ import annotations

import os
import platform
import shutil
import sys
import sysconfig
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

_OLDEST, _NEWEST = (3, 11), (3, 14)  # onnxruntime has no wheel for a later one.
_PYTHON = f"python{sys.version_info[0]}.{sys.version_info[1]}"
_PACKAGES = {
    "apt": {"compiler": "g++", "headers": f"{_PYTHON}-dev", "venv": f"{_PYTHON}-venv"},
    "dnf": {"compiler": "gcc-c++", "headers": f"{_PYTHON}-devel", "venv": _PYTHON},
}


def _remedy(need: str) -> str:
    if platform.system() == "Darwin":
        return "Run: xcode-select --install" if need == "compiler" else "Run: brew install python@3.13"
    for manager, packages in _PACKAGES.items():
        if shutil.which(manager):
            return f"Run: sudo {manager} install {packages[need]}"
    return f"Install your system's package for it. Debian's is {_PACKAGES['apt'][need]}."


def _sqlite_problems() -> Iterator[str]:
    another = "Use a Python with a newer one, such as python.org's or conda's: make run PYTHON=/path/to/python3"
    if not find_spec("_sqlite3"):
        yield f"This Python was built without SQLite. {another}"
        return
    import sqlite3

    if sqlite3.sqlite_version_info < (3, 35):
        yield f"SQLite 3.35 or later is needed, and this Python has {sqlite3.sqlite_version}. {another}"
    elif ("ENABLE_FTS5",) not in sqlite3.connect(":memory:").execute("PRAGMA compile_options").fetchall():
        yield f"This Python's SQLite lacks full-text search (FTS5). {another}"


def problems() -> Iterator[str]:
    if not _OLDEST <= sys.version_info[:2] <= _NEWEST:
        yield (
            f"Python {_OLDEST[0]}.{_OLDEST[1]} to {_NEWEST[0]}.{_NEWEST[1]} is needed, and this is {_PYTHON}. "
            "Install python3.13, then run: make run PYTHON=python3.13"
        )
        return
    macos = platform.mac_ver()[0]
    if macos and int(macos.split(".")[0]) < 14:
        yield f"onnxruntime needs macOS 14 or later, and this is {macos}."
    if not find_spec("ensurepip"):
        yield f"This Python cannot make a virtual environment. {_remedy('venv')}"
    compiler = os.environ.get("CXX") or sysconfig.get_config_var("CXX") or "c++"
    if not shutil.which(compiler.split()[0]):
        yield f"hnswlib is built from source, and needs a C++ compiler. {_remedy('compiler')}"
    if not Path(sysconfig.get_path("include"), "Python.h").is_file():
        yield f"hnswlib is built from source, and needs Python's headers. {_remedy('headers')}"
    yield from _sqlite_problems()


if __name__ == "__main__":
    sys.exit("\n".join(problems()) or 0)
