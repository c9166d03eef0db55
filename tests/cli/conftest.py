import io
import json
import sys
import threading
from typing import NamedTuple

import pytest

from edge_assistant.cli.main import main


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs the command in this process, where the models are already loaded. With `typed`, stdin is a terminal."""

    def command(*arguments, stdin="", typed=None):
        stream = io.StringIO(stdin if typed is None else typed)
        stream.isatty = lambda: typed is not None
        monkeypatch.setattr(sys, "stdin", stream)
        monkeypatch.setattr(sys, "argv", ["edge-assistant", *map(str, arguments)])
        monkeypatch.setattr(sys, "excepthook", sys.excepthook)
        monkeypatch.setattr(threading, "excepthook", threading.excepthook)
        with pytest.raises(SystemExit) as ended:
            main()
        return Outcome(ended.value.code, *capsys.readouterr())

    return command
