import json
from itertools import count

import pytest

from edge_assistant import Memory, export_file


@pytest.fixture
def other(tmp_path):
    """A second data folder."""
    with Memory.open(tmp_path / "other") as opened:
        yield opened


@pytest.fixture
def backup(tmp_path):
    """Exports a memory to a new file."""
    numbers = count()
    return lambda memory: export_file(memory, tmp_path / f"backup-{next(numbers)}.jsonl").path


@pytest.fixture
def records(backup):
    """All that a memory holds, as its backup's lines."""
    return lambda memory: backup(memory).read_text().splitlines()[1:]


@pytest.fixture
def write(tmp_path):
    def file(name, content):
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return file


@pytest.fixture
def conversation():
    """Makes a ChatGPT conversation whose texts are the user's and the assistant's in turn."""

    def make(id_, *texts, title=None, time=1_600_000_000):
        mapping = {"0": {"message": None, "parent": None}}
        for place, text in enumerate(texts, 1):
            author, content = {"role": "user" if place % 2 else "assistant"}, {"content_type": "text", "parts": [text]}
            message = {"author": author, "content": content, "create_time": time + place}
            mapping[str(place)] = {"message": message, "parent": str(place - 1)}
        return {"id": id_, "title": title, "create_time": time, "mapping": mapping, "current_node": str(len(texts))}

    return make
