import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from edge_assistant.cli.main import app
from edge_assistant.cli.setup import first_run
from edge_assistant.errors import ModelError
from edge_assistant.export.blocks import quantize
from edge_assistant.export.generator.adapter import RECIPES, train_adapter
from edge_assistant.export.generator.build import Build
from edge_assistant.export.generator.checkpoint import Checkpoint
from edge_assistant.export.generator.export import export_generator
from edge_assistant.export.generator.graph import write_graph
from edge_assistant.export.public_data import PublicData
from edge_assistant.inference.build_record import BuildRecord, built_models, is_newest, is_ready
from edge_assistant.inference.generator import Generator
from edge_assistant.paths import PROFILES, generator_folder, model_source

LLAMA_3 = {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
GRANITE = {"embedding_multiplier": 12, "attention_multiplier": 0.1, "residual_multiplier": 0.22, "logits_scaling": 8}
ARCHITECTURES = [
    ("Llama", {"tie_word_embeddings": True}),
    ("Llama", {"rope_scaling": LLAMA_3 | {"original_max_position_embeddings": 64}}),
    ("Qwen2", {}),
    ("Qwen3", {"head_dim": 32}),
    ("Granite", GRANITE),
    ("Granite", GRANITE | {"tie_word_embeddings": True, "attention_bias": True}),
    ("SmolLM3", {"no_rope_layers": [0, 1], "pad_token_id": 0}),
    ("SmolLM3", {"no_rope_layer_interval": 2, "pad_token_id": 0}),
]


@pytest.fixture
def tiny(tmp_path, model, monkeypatch):
    """Saves a random, sharded checkpoint, and returns its folder and its torch model."""
    monkeypatch.setenv("EDGE_ASSISTANT_MODELS", str(tmp_path / "models"))

    def save(family="Llama", **settings):
        torch.manual_seed(0)
        config = getattr(transformers, f"{family}Config")(
            vocab_size=49152, num_hidden_layers=2, num_attention_heads=4, num_key_value_heads=2,
            max_position_embeddings=1024, **{"hidden_size": 64, "intermediate_size": 96} | settings,
        )  # fmt: skip
        network = transformers.AutoModelForCausalLM.from_config(config).eval().requires_grad_(False)
        for parameter in network.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
        network.save_pretrained(tmp_path / "tiny", max_shard_size="5MB")
        for name in ("tokenizer.json", "tokenizer_config.json"):
            shutil.copyfile(Checkpoint(model).file(name), tmp_path / "tiny" / name)
        return str(tmp_path / "tiny"), network

    return save


@pytest.mark.parametrize(("family", "settings"), ARCHITECTURES)
def test_the_graph_agrees_with_transformers(tiny, family, settings):
    folder, network = tiny(family, **settings)
    tokens = list(range(100, 400))
    expected = network(torch.tensor([tokens])).logits[0, -3:].numpy()
    Build(folder).run(quantized=False)
    generator = Generator(folder)
    generator.read([*tokens[:20], 7, 8, 9])  # So that the cache must rewind.
    np.testing.assert_allclose(generator.logits(tokens, rows=3), expected, atol=2e-3)
    Build(folder).run()
    assert np.corrcoef(Generator(folder).logits(tokens, rows=3).ravel(), expected.ravel())[0, 1] > 0.9


def calibrated(folder, **tensors):
    """An unquantized generator, built with random channel statistics and these further tensors."""
    build, random = Build(folder), np.random.default_rng(0)
    built = build.run(quantized=False)
    sizes = {"qkv": 64, "out": 64, "up": 64, "down": 96}
    tensors |= {f"{i}.{name}": random.lognormal(0, 2, n).astype("f4") for i in (0, 1) for name, n in sizes.items()}
    write_graph(build.checkpoint, built, quantized=False, calibration=tensors | {"bits": np.full((2, 5), 4)})
    with pytest.raises(ModelError, match="damaged"):
        Generator(folder)
    record = json.loads((built / "build.json").read_text())
    (built / "build.json").write_text(json.dumps(record | {"files": {}}))
    return Generator(folder)


@pytest.mark.parametrize("rotates", [0, 1])
def test_dropping_turns_only_the_keys_that_carry_a_position(tiny, rotates):
    folder, network = tiny("SmolLM3", no_rope_layers=[rotates, 1], pad_token_id=0)
    Build(folder).run(quantized=False)
    generator = Generator(folder)
    generator.read(list(range(100, 140)))
    generator.drop(5, 25)
    # The first layer depends only on each token and its place.
    expected = network(torch.tensor([generator.tokens]), use_cache=True).past_key_values.layers[0].keys
    np.testing.assert_allclose(generator._cache[0, :, :, :20], expected, atol=1e-4)


def test_an_exported_calibration_is_applied_to_its_sharded_checkpoint(tiny, public_data, tmp_path, monkeypatch):
    folder, network = tiny("Granite", hidden_size=128, intermediate_size=256, **GRANITE)
    monkeypatch.setattr("edge_assistant.export.generator.export._SMALL_MODEL", 0)
    export_generator(folder, PublicData(public_data), tmp_path / "shipped/generator", tmp_path / "work", steps=1)
    for module in ("shipped", "build_record"):
        monkeypatch.setattr(f"edge_assistant.inference.{module}.SHIPPED", tmp_path / "shipped")
    Build(folder).run()
    generator = Generator(folder)
    assert len(Checkpoint(folder).download()) > 1
    assert generator.record.calibration
    assert is_newest(folder)
    expected = network(torch.tensor([[5, 6, 7]])).logits[0, -1].numpy()
    assert np.corrcoef(generator.logits([5, 6, 7])[0], expected)[0, 1] > 0.9

    monkeypatch.setattr("edge_assistant.inference.build_record.manifest", dict)  # As a later release's would differ.
    assert is_ready(folder, contents=True)
    assert not is_newest(folder)


def test_a_profile_keeps_its_earlier_model_until_setup_builds_the_new_one(tiny, tmp_path, monkeypatch):
    earlier, _ = tiny()
    newer = str(shutil.copytree(earlier, tmp_path / "newer"))
    monkeypatch.setitem(PROFILES, "quality", newer)
    monkeypatch.setattr("edge_assistant.paths._EARLIER_SOURCES", {"quality": [earlier]})
    assert model_source("quality") == newer
    file = Build(earlier).run() / "build.json"
    record = json.loads(file.read_text())
    del record["unrotated_layers"]
    file.write_text(json.dumps(record | {"recipe": 1}))
    first_run("quality")
    assert Generator("quality").record.source == earlier
    assert built_models() == ["quality"]
    assert CliRunner().invoke(app, ["setup", "--yes"]).exit_code == 0
    assert Generator("quality").record.source == newer
    assert sorted(built_models()) == [earlier, "quality"]


@pytest.mark.parametrize(("family", "settings"), [("Llama", {}), ("Granite", GRANITE)])
def test_rebalancing_leaves_the_function_unchanged(tiny, family, settings):
    folder, network = tiny(family, **settings)
    expected = network(torch.tensor([[5, 6, 7]])).logits[0, -1:].numpy()
    np.testing.assert_allclose(calibrated(folder).logits([5, 6, 7]), expected, atol=2e-3)


def test_an_adapter_trains_and_is_merged_or_adjusted(tiny, model, public_data, tmp_path):
    folder, network = tiny()
    teacher = generator_folder(model)
    teacher.parent.mkdir()
    teacher.symlink_to(Path(os.environ["EDGE_ASSISTANT_TEST_MODELS"], teacher.name))
    recipe = replace(RECIPES[PROFILES["fast"]], teacher=model)
    adapter, before, after = train_adapter(Checkpoint(folder), PublicData(public_data), tmp_path, recipe, steps=2)
    assert before != after
    plain = network(torch.tensor([[5, 6, 7]])).logits[0, -1:].numpy()
    for name in {key.rsplit(".", 1)[0] for key in adapter}:
        change = adapter[f"{name}.up"].astype("f4") @ adapter[f"{name}.down"].astype("f4")
        network.get_submodule(name).weight += torch.from_numpy(change)
    expected = network(torch.tensor([[5, 6, 7]])).logits[0, -1:].numpy()
    np.testing.assert_allclose(calibrated(folder, **adapter).logits([5, 6, 7]), expected, atol=2e-3)

    assert np.abs(expected - plain).max() > 0.01
    adjustable = calibrated(folder, **adapter, adjustable=np.ones(1))
    for adjustable.strength, logits in ((0, plain), (1, expected)):
        adjustable.forget(0)
        np.testing.assert_allclose(adjustable.logits([5, 6, 7]), logits, atol=2e-3)


def test_the_turn_format_is_the_chat_template(model):
    generator, tokenizer = Generator(model), transformers.AutoTokenizer.from_pretrained(model)
    roles = {"system": "Be kind.", "user": "Hello"}
    expected = tokenizer.apply_chat_template(
        [{"role": r, "content": c} for r, c in roles.items()], add_generation_prompt=True
    )
    parts = (generator.before_system, generator.encode("Be kind."), generator.before_first, generator.encode("Hello"))
    assert [token for part in (*parts, generator.before_reply) for token in part] == expected


def test_another_architecture_is_refused_by_name(tmp_path):
    (tmp_path / "config.json").write_text('{"architectures": ["GPT2LMHeadModel"]}')
    with pytest.raises(ModelError, match="GPT2LMHeadModel"):
        Build(str(tmp_path))


def test_an_interrupted_build_keeps_the_last_and_an_outdated_one_is_named(tiny):
    folder, _ = tiny()
    built = Build(folder).run()

    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Build(folder).run(interrupt)
    record = BuildRecord.check(folder)
    (built / "build.json").write_text(json.dumps(vars(record) | {"recipe": 0}))
    with pytest.raises(ModelError, match=r"another release.*edge-assistant setup"):
        Generator(folder)


@given(st.integers(0, 1000), st.sampled_from([0.0, 1e-6, 1.0, 1e3]))
def test_eight_bit_blocks_come_back_within_a_step(seed, size):
    weight = (size * np.random.default_rng(seed).normal(size=(3, 64))).astype("f4")
    codes, scales, _ = quantize(weight, bits=8, block=32)
    restored = (codes.astype("f4") - 128) * scales[..., None]
    assert np.abs(restored.reshape(3, 64) - weight).max() <= np.abs(weight).max() / 127
