"""How quickly the app answers a user, in a real pseudo-terminal. It needs Linux."""

import os
import pty
import select
import subprocess
import sys
import termios
from pathlib import Path
from shutil import copytree
from tempfile import TemporaryDirectory
from time import perf_counter, sleep

import typer

from edge_assistant import Memory
from edge_assistant.bench.filling import add_chat
from edge_assistant.bench.run import percentiles_ms
from edge_assistant.bench.synthetic import Synthetic

_COMMAND = [sys.executable, "-m", "edge_assistant"]
_F2 = "\x1bOQ"


class Terminal:
    def __init__(self, home: Path, model: str) -> None:
        self.screen, child = pty.openpty()
        termios.tcsetwinsize(child, (40, 120))
        line = [*_COMMAND, "--home", str(home), "--model", model, "--continue"]
        self.process = subprocess.Popen(line, stdin=child, stdout=child, stderr=child, start_new_session=True)

    def press(self, keys: str, shown: str) -> float:
        """Seconds until the app draws `shown`."""
        while select.select([self.screen], [], [], 0)[0] and keys:
            os.read(self.screen, 1 << 16)
        started, output = perf_counter(), b""
        os.write(self.screen, keys.encode())
        while shown.encode() not in output:
            if not select.select([self.screen], [], [], 20)[0]:
                raise TimeoutError(f"The app never showed {shown!r}.")
            output += os.read(self.screen, 1 << 16)
        return perf_counter() - started

    def wait(self, seconds: float) -> bytes:
        """What the app draws meanwhile."""
        end, output = perf_counter() + seconds, b""
        while select.select([self.screen], [], [], max(0, end - perf_counter()))[0] and perf_counter() < end:
            output += os.read(self.screen, 1 << 16)
        return output

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def time_app(home: Path, model: str) -> None:
    started, terminal = perf_counter(), Terminal(home, model)
    try:
        terminal.press("", "\x1b[?2004h")  # The app has taken over the keyboard.
        while "ж".encode() not in terminal.wait(0.03) and perf_counter() < started + 60:
            os.write(terminal.screen, "ж".encode())
        print(f"launch to the first key shown: {perf_counter() - started:.2f} s")
        terminal.wait(30)  # It loads its models, and reads the resumed chat.
        before = terminal.cpu_seconds()
        terminal.wait(3)
        print(f"idle: {(terminal.cpu_seconds() - before) / 3:.1%} of a core")
        terminal.press("\x15Write a long story about a lighthouse.\r", "stop")
        terminal.wait(2)
        waits = []
        for key in "абвгдезиклмнопрстуфх":
            waits.append(terminal.press(key, key))
            sleep(0.1)
        print("a key during a reply: p50 {:.0f} ms, p95 {:.0f} ms".format(*percentiles_ms(waits)))
        print(f"opening the memory screen: {terminal.press(_F2, 'pin'):.2f} s")
    finally:
        terminal.process.kill()
        terminal.process.wait()


def main(store: Path | None = None, chat_messages: int = 0, model: str = "quality") -> None:
    """STORE, such as one of evals.scale's, is copied first. A chat of so many messages is added, and resumed."""
    with TemporaryDirectory() as folder:
        home, text = Path(folder), Synthetic()
        if store:
            copytree(store, home, dirs_exist_ok=True)
        with Memory.open(home) as memory:
            add_chat(memory, (text.message() for _ in range(chat_messages)))
        time_app(home, model)


if __name__ == "__main__":
    typer.run(main)
