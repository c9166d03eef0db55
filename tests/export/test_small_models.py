import json
from pathlib import Path

import pytest
import torch

from edge_assistant.export.training import fit
from edge_assistant.inference.reader import Reader
from edge_assistant.inference.shipped import SHIPPED, checksum, manifest
from edge_assistant.inference.summarizer import Summarizer

DATA = Path(__file__).parents[3] / "shared/data"


@pytest.mark.skipif(not DATA.is_dir(), reason="needs the public data of docs/models.md in ../shared/data")
def test_the_summarizer_trains_and_exports(run, tmp_path):
    result = run("models", "export", "summarizer", "--data", DATA, "--output", tmp_path, "--steps", 3)
    assert result.returncode == 0, result.stderr
    recorded = json.loads((tmp_path / "manifest.json").read_text())["summarizer"]
    assert recorded["encoder.onnx"] == checksum(tmp_path / "summarizer/encoder.onnx")
    assert 0 <= Summarizer(tmp_path / "summarizer").summarize("I keep bees.").secret <= 1


def test_the_reader_trains_and_exports(run, tmp_path):
    result = run("models", "export", "reader", "--output", tmp_path, "--steps", 2)
    assert result.returncode == 0, result.stderr
    [relation] = Reader(tmp_path / "reader").relate([("I do not eat meat.", "I eat meat.")])
    assert relation.replaces > 0.5


def test_training_resumes_where_it_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr("edge_assistant.export.training._SAVE_SECONDS", -1)
    model, seen = torch.nn.Linear(1, 1), []

    def loss(batch):
        seen.append(batch)
        if len(seen) == 3:
            raise KeyboardInterrupt
        return model(torch.ones(1, device=model.weight.device)).sum()

    arguments = (model, [(list(model.parameters()), 0.1)], range(4), loss, tmp_path / "state.pt")
    with pytest.raises(KeyboardInterrupt):
        fit(*arguments)
    fit(*arguments)
    assert seen == [0, 1, 2, 2, 3]


def test_shipped_files_match_the_manifest_and_fit_their_limits():
    sizes = {}
    for name, files in manifest().items():
        assert {file: checksum(SHIPPED / name / file) for file in files} == files
        assert (SHIPPED / name / "README.md").is_file()
        sizes[name] = sum((SHIPPED / name / file).stat().st_size for file in files)
    assert max(sizes.values()) < 45e6
    assert sum(sizes.values()) < 160e6
