import random

import pytest

from edge_assistant import Memory
from edge_assistant.paths import generator_folder
from edge_assistant.transfer.doctor import examine


@pytest.fixture
def stocked(home):
    with Memory.open(home) as memory:
        memory.add("I live in Leeds.")
        memory.observe("How do I feed a sourdough starter?")
        memory.search_facts("home", rerank=False)
    return home


def statuses(home):
    return {finding.name: finding.status for finding in examine(home, "not/built")}


def test_a_sound_folder_passes(stocked):
    assert statuses(stocked) == dict.fromkeys(["permissions", "settings", "models", "database", "search"], "ok") | {
        "generator": "note"
    }


def test_a_missing_folder_is_not_made(home):
    assert "failed" not in statuses(home).values()
    assert not home.exists()


def test_permissions_are_repaired(stocked):
    (stocked / "facts.hnsw").chmod(0o644)
    assert statuses(stocked)["permissions"] == "repaired"
    assert (stocked / "facts.hnsw").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM fact_words",
        "DELETE FROM passage_entries",
        "UPDATE fact_entries SET vector = x'00'",
        "UPDATE fact_words_data SET block = x'ffffffff' WHERE id > 10",
        "DELETE FROM meta WHERE key = 'facts.hnsw'",
    ],
)
def test_search_is_repaired(stocked, damage):
    with Memory.open(stocked) as memory:
        memory.store.db.rows(damage)
    assert [statuses(stocked)["search"] for _ in range(2)] == ["repaired", "ok"]
    with Memory.open(stocked) as memory:
        assert memory.store.fact_entries.matching("Leeds", 1)
        assert memory.search_facts("home", rerank=False) == memory.facts()
        assert len(memory.search_messages("bread", rerank=False)) == 1


@pytest.mark.parametrize("kept", [10, 5000, 40_000])
def test_a_damaged_database_is_reported_and_left_alone(stocked, run, kept):
    path = stocked / "memory.db"
    damaged = path.read_bytes()[:kept].ljust(path.stat().st_size, b"\xa5")
    path.write_bytes(damaged)
    listed, examined = run("memories", "list"), run("doctor")
    assert (listed.returncode, "doctor" in listed.stderr, "Traceback" in listed.stderr) == (1, True, False)
    assert (examined.returncode, "left as it is" in examined.stdout) == (1, True)
    assert path.read_bytes() == damaged


def test_damaged_models_and_settings_are_named(stocked, tmp_path, monkeypatch):
    monkeypatch.setenv("EDGE_ASSISTANT_MODELS", str(tmp_path / "models"))
    generator_folder("not/built").mkdir(parents=True)
    monkeypatch.setattr("edge_assistant.inference.shipped.checksum", lambda path: "")
    (stocked / "settings.toml").write_text("treads = 2")
    failed = {finding.name: finding.detail for finding in examine(stocked, "not/built") if finding.status == "failed"}
    assert "Reinstall" in failed["models"]
    assert "setup" in failed["generator"]
    assert "threads" in failed["settings"]


@pytest.mark.parametrize("seed", range(4))
def test_a_cut_database_is_salvaged_and_searched_again(stocked, seed):
    path = stocked / "memory.db"
    whole = path.read_bytes()
    path.write_bytes(cut := whole[: random.Random(seed).randrange(len(whole))])
    assert "failed" not in [finding.status for finding in examine(stocked, "not/built", agree=lambda _: True)]
    assert [statuses(stocked)[name] for name in ("database", "search", "damaged copies")] == ["ok", "ok", "note"]
    with Memory.open(stocked) as memory:
        expected = ["I live in Leeds."] if b"I live in Leeds.[]" in cut else []
        assert [fact.text for fact in memory.search_facts("home", rerank=False)] == expected
