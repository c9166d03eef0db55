import json
import random

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from edge_assistant.errors import InputError
from edge_assistant.export import marked
from edge_assistant.export.backbone import Backbone, load_tokenizer
from edge_assistant.export.encoder.export import Export
from edge_assistant.export.public_data import PublicData
from edge_assistant.export.reader.corruptions import corrupted
from edge_assistant.export.reader.train import Network
from edge_assistant.export.router import corpus
from edge_assistant.export.router.augment import Augmenter
from edge_assistant.export.training import fit
from edge_assistant.export.warm_start import load_exported
from edge_assistant.inference.encoder import Encoder
from edge_assistant.inference.ranker import Ranker
from edge_assistant.inference.reader import Reader
from edge_assistant.inference.router import Router, encode
from edge_assistant.inference.shipped import SHIPPED, checksum, manifest
from edge_assistant.inference.summarizer import Summarizer
from edge_assistant.inference.tagging import tagged


@pytest.fixture
def export(run, public_data, tmp_path):
    def export(name, *options):
        result = run("models", "export", name, "--data", public_data, "--output", tmp_path, "--steps", 2, *options)
        assert result.returncode == 0, result.stderr
        recorded = json.loads((tmp_path / "manifest.json").read_text())[name]
        assert recorded == {file.name: checksum(file) for file in (tmp_path / name).iterdir()}
        return tmp_path / name

    return export


def test_the_summarizer_trains_on_from_the_shipped_one(export):
    folder = export("summarizer", "--base", SHIPPED / "summarizer")
    assert Summarizer(folder).summarize("I keep bees.").facts == ["I keep bees."]


def test_the_reader_trains_from_the_checkpoint(export):
    [relation] = Reader(export("reader")).relate([("I do not eat meat.", "I eat meat.")])
    assert relation.replaces > 0.5


def test_the_router_trains_on_from_the_shipped_one(export):
    router = Router(export("router", "--base", SHIPPED / "router"))
    assert router.route("how much have I spent on the allotment?").ask == "total"


def test_an_exported_model_is_read_back_whole(specialists):
    network, pair = Network(SHIPPED / "reader").eval(), ("I cycle to work on most days.", "I take the tram to work.")
    assert load_exported(network, SHIPPED / "reader") == []
    relation = network(torch.tensor([load_tokenizer(SHIPPED / "reader").encode(*pair).ids]))[1][0]
    assert relation.tolist() == pytest.approx(specialists.reader.relate([pair])[0], abs=0.05)


def test_another_kind_of_model_is_refused_as_a_base():
    with pytest.raises(InputError, match="another kind of model"):
        load_exported(Backbone(base=SHIPPED / "ranker"), SHIPPED / "ranker")


@given(
    st.lists(st.tuples(st.sampled_from(["the", "Zoë", "4471", "van's", "£3.50", "x-ray"]), st.booleans()), min_size=1)
)
def test_marked_spans_come_back_from_their_tags(specialists, words):
    text = " and ".join(f"⟦{word}⟧" if chosen else word for word, chosen in words)
    encoding = encode(specialists.router._tokenizer, marked.plain(text), "before")
    tags = np.eye(3)[np.maximum(marked.tags(encoding, marked.spans(text)), 0)]
    assert tagged(marked.plain(text), encoding, tags) == marked.spans(text)


def test_a_corrupted_fact_may_give_the_user_what_was_another_persons():
    fact, rng = "My brother is a nurse.", random.Random(0)
    drawn = {corrupted(fact, fact, [], rng) for _ in range(50)}
    assert "I am a nurse." in drawn
    assert fact not in drawn


def test_the_routers_validation_messages_are_not_trained_on(public_data):
    apart = {marked.plain(one.text).lower().strip(".?!") for one in corpus.written_apart()}
    drawn = Augmenter(PublicData(public_data), random.Random(0)).epoch()
    assert not apart & {marked.plain(one.text).lower().strip(".?!") for one in drawn}


def test_the_search_models_train_and_export(public_data, tmp_path, monkeypatch):
    monkeypatch.setattr("edge_assistant.export.encoder.export.BATCH", 2)
    export = Export(PublicData(public_data), tmp_path / "work", steps=2)
    export.ranker(tmp_path / "ranker")
    export.encoder(tmp_path / "encoder")
    question, passages = "What is my dog called?", ["The tap drips.", "Our beagle answers to Pip."]
    encoder = Encoder(tmp_path / "encoder")
    assert (encoder.passages(passages) @ encoder.question(question)).argmax() == 1
    assert Ranker(tmp_path / "ranker").scores(question, passages).argmax() == 1


def trained_on(batches, checkpoint, *, rate=0.1, start=0.0, stop_at=None):
    model, seen = torch.nn.Linear(1, 1, bias=False), []
    torch.nn.init.constant_(model.weight, start)

    def loss(batch):
        if len(seen) == stop_at:
            raise KeyboardInterrupt
        seen.append(batch)
        return model(torch.ones(1, device=model.weight.device)).sum()

    fit(model, [(list(model.parameters()), rate)], batches, loss, checkpoint)
    return seen


def test_training_resumes_where_it_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr("edge_assistant.export.training._SAVE_SECONDS", -1)
    with pytest.raises(KeyboardInterrupt):
        trained_on([0, 1, 2, 3], tmp_path / "state.pt", stop_at=2)
    assert trained_on([0, 1, 2, 3], tmp_path / "state.pt") == [2, 3]


@pytest.mark.parametrize(("last", "changes"), [(1, {}), (0, {"rate": 0.2}), (0, {"start": 1.0})])
def test_training_starts_again_when_its_data_or_recipe_changed(tmp_path, last, changes):
    def batches(middle):
        tokens = torch.zeros(5000)
        tokens[2500] = middle
        return [{"tokens": tokens}] * 2

    trained_on(batches(0), tmp_path / "state.pt")
    assert trained_on(batches(0), tmp_path / "state.pt") == []
    assert len(trained_on(batches(last), tmp_path / "state.pt", **changes)) == 2


def test_shipped_files_match_the_manifest_and_fit_their_limits():
    sizes = {}
    for name, files in manifest().items():
        assert {file: checksum(SHIPPED / name / file) for file in files} == files
        assert (SHIPPED / name / "README.md").is_file()
        sizes[name] = sum((SHIPPED / name / file).stat().st_size for file in files)
    assert max(sizes.values()) < 45e6
    assert sum(sizes.values()) < 200e6
