"""How many waiting messages one core learns in a second, as after an import. The models are loaded beforehand."""

from itertools import islice
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import typer

from edge_assistant import Memory
from edge_assistant.bench.components import timed
from edge_assistant.export.public_data import PublicData
from edge_assistant.text import moment


def rate(messages: list[tuple[str, str]]) -> float:
    """Each message comes with its chat's name."""
    with TemporaryDirectory() as folder:
        Path(folder, "settings.toml").write_text("threads = 1\n")
        with Memory.open(folder) as memory:
            memory.load()
            for chat, text in messages:
                memory.store.chats.add_message(chat, "user", text, moment())
            return len(messages) / timed(memory.catch_up)


def main(data: Path, messages: int = 300) -> None:
    public = PublicData(data)
    sessions = enumerate(public.msc(set_aside=True))
    sources = {
        "MSC": ((str(number), turn["text"]) for number, session in sessions for turn in session[::2]),
        "LongMemEval": ((key.rpartition(":")[0], text) for key, (_, text) in public.longmemeval().items()),
    }
    for name, source in sources.items():
        sample = list(islice(source, messages))
        words = mean(len(text.split()) for _, text in sample)
        print(f"{name}, {words:.0f} words a message: {rate(sample):.1f} messages a second", flush=True)


if __name__ == "__main__":
    typer.run(main)
