"""The peak memory of a short chat. It runs in a process of its own, which holds nothing that the benchmark left."""

import resource
import subprocess
import sys
from pathlib import Path

from edge_assistant.api import Memory
from edge_assistant.bench.synthetic import Synthetic
from edge_assistant.bench.user import timed_reply
from edge_assistant.chat.assistant import Assistant
from edge_assistant.errors import ModelError

_PIECES = 8


def chat_peak_mb(home: Path, model: str | None, prompt_tokens: int) -> int:
    """Without a model, the messages are only learned and asked."""
    command = [sys.executable, "-P", "-m", __name__, str(home), model or "", str(prompt_tokens)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or "It was killed, perhaps for lack of memory."
        raise ModelError(f"The chat that measures memory failed. {cause}")
    return int(done.stdout)


def own_peak_mb() -> int:
    """On Linux, `ru_maxrss` starts from the parent's peak."""
    if sys.platform == "linux":
        status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text("utf-8").splitlines())
        return round(int(status["VmHWM"].split()[0]) * 1024 / 1e6)
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6)


def _chat(home: str, model: str, prompt_tokens: str) -> None:
    text = Synthetic("footprint")
    statement, question = text.told_and_asked()
    if not model:
        with Memory.open(home) as memory:
            memory.observe(statement)
            memory.ask(question)
        return
    with Assistant.open(home, model) as assistant:
        assistant.load()
        chat = assistant.new_chat()
        for message in (statement, question, f"Summarize this.\n\n{text.prose(int(prompt_tokens) // 16 + 1)}"):
            timed_reply(chat, message, _PIECES)


if __name__ == "__main__":
    _chat(*sys.argv[1:])
    print(own_peak_mb())
