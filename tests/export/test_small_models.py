import json

import pytest
import torch

from edge_assistant.export.encoder.export import Export
from edge_assistant.export.public_data import PublicData
from edge_assistant.export.training import fit
from edge_assistant.inference.encoder import Encoder
from edge_assistant.inference.ranker import Ranker
from edge_assistant.inference.reader import Reader
from edge_assistant.inference.shipped import SHIPPED, checksum, manifest
from edge_assistant.inference.summarizer import Summarizer


def test_the_summarizer_trains_and_exports(run, public_data, tmp_path):
    result = run("models", "export", "summarizer", "--data", public_data, "--output", tmp_path, "--steps", 3)
    assert result.returncode == 0, result.stderr
    recorded = json.loads((tmp_path / "manifest.json").read_text())["summarizer"]
    assert recorded["encoder.onnx"] == checksum(tmp_path / "summarizer/encoder.onnx")
    assert 0 <= Summarizer(tmp_path / "summarizer").summarize("I keep bees.").secret <= 1


def test_the_reader_trains_and_exports(run, tmp_path):
    result = run("models", "export", "reader", "--output", tmp_path, "--steps", 2)
    assert result.returncode == 0, result.stderr
    [relation] = Reader(tmp_path / "reader").relate([("I do not eat meat.", "I eat meat.")])
    assert relation.replaces > 0.5


def test_the_search_models_train_and_export(public_data, tmp_path, monkeypatch):
    monkeypatch.setattr("edge_assistant.export.encoder.export.BATCH", 2)
    export = Export(PublicData(public_data), tmp_path / "work", steps=2)
    export.ranker(tmp_path / "ranker")
    export.encoder(tmp_path / "encoder")
    question, passages = "What is my dog called?", ["The tap drips.", "Our beagle answers to Pip."]
    encoder = Encoder(tmp_path / "encoder")
    assert (encoder.passages(passages) @ encoder.question(question)).argmax() == 1
    assert Ranker(tmp_path / "ranker").scores(question, passages).argmax() == 1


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
