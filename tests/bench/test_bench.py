import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_assistant import Memory
from edge_assistant.bench import user
from edge_assistant.bench.components import COMPONENTS
from edge_assistant.bench.filling import fill
from edge_assistant.bench.footprint import chat_peak_mb
from edge_assistant.bench.report import comparison, read_report, table
from edge_assistant.bench.run import Plan, run_bench
from edge_assistant.bench.synthetic import Synthetic
from edge_assistant.errors import InputError
from edge_assistant.inference.shipped import manifest


@pytest.fixture(scope="module")
def report(model):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(user, "KEY_SECONDS", 0.002)
        return run_bench(Plan(model=model, messages=30, samples=2, prompt_tokens=16))


def test_every_component_is_reported(report):
    promised = {"router", "summarizer", "encoder", "search", "reader", "store", "prefill", "decode", "first_token"}
    assert promised <= set(report["components"]) == set(COMPONENTS)
    for figures in report["components"].values():
        assert 0 < figures["p50_ms"] <= figures["p95_ms"]
        assert figures["samples"] == 2
    prefill = report["components"]["prefill"]
    assert prefill["tokens_per_second"] == pytest.approx(16_000 / prefill["mean_ms"], rel=0.02)
    assert report["models"]["encoder"] == manifest()["encoder"]
    assert len(report["models"]["generator"]["weights"]) == 64


def test_the_stages_add_up_to_the_turn(report):
    stages = report["turn_stages_ms"]
    assert list(stages) == ["route_and_save", "recall", "prefill", "decode", "learn"]
    assert min(stages.values()) > 0
    assert sum(stages.values()) == pytest.approx(report["components"]["turn"]["mean_ms"], abs=0.02)


def test_every_component_is_shown_and_documented(report, request):
    manual = (request.config.rootpath / "docs" / "bench.md").read_text("utf-8")
    rows = {line.split()[0] for line in table(report) if "█" in line}
    assert [name for name in COMPONENTS if name not in rows or f"`{name}`" not in manual] == []


def test_small_models_need_no_generator_and_leave_nothing(run, home, tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setenv("EDGE_ASSISTANT_MODELS", str(tmp_path / "none"))
    monkeypatch.setenv("TMPDIR", str(scratch))
    done = run("bench", "--components", "store,bm25", "--messages", 5, "--threads", 1, "--json")
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    assert list(found["components"]) == ["bm25", "store"]
    assert found["components"]["store"]["samples"] >= 3
    assert (found["options"]["threads"], found["options"]["model"]) == (1, None)
    assert not home.exists()
    assert not list(scratch.glob("edge-assistant*"))

    refused = run("bench")
    assert (refused.returncode, refused.stdout, "edge-assistant setup" in refused.stderr) == (1, "", True)


def test_an_unknown_component_is_refused_with_the_choices():
    with pytest.raises(InputError, match=r"'serch'.*search"):
        run_bench(Plan(components=["serch"]))


def test_two_saved_runs_are_compared(report, run, tmp_path):
    before, after = tmp_path / "before.json", tmp_path / "after.json"
    before.write_text(json.dumps(report))
    slower = {"search": {key: 2 * value for key, value in report["components"]["search"].items()}}
    after.write_text(json.dumps(report | {"components": slower, "options": report["options"] | {"threads": 7}}))
    out = run("bench", "--compare", before, "--compare", after).stdout
    rows = {words[0]: words[1:] for words in map(str.split, out.splitlines()) if words}
    assert (rows["search"][2], rows["decode"][1:3]) == ("+100%", ["-", "-"])
    assert "options.threads: 0 -> 7" in out


VALUES = st.recursive(
    st.none() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["p50_ms", "p95_ms", "x"]), inner),
)


@given(key=st.sampled_from(["components", "peak_memory_mb", "machine", "options"]), value=VALUES)
def test_a_damaged_report_is_refused_or_compared(report, tmp_path_factory, key, value):
    path = tmp_path_factory.getbasetemp() / "damaged.json"
    path.write_text(json.dumps(report | {key: value}))
    with suppress(InputError):
        assert list(comparison(read_report(path), report))


def test_a_filled_store_is_like_a_learned_one(home):
    history = Synthetic()
    said = [history.said() for _ in range(300)]
    assert len(set(said)) > 250
    with Memory.open(home) as memory:
        fill(memory, said, 300, encoded=10)
    with Memory.open(home) as memory:
        store = memory.store
        assert store.passages.consistent()
        assert store.fact_entries.consistent()
        assert [fact.text for fact in memory.facts()] == [fact for _, fact in said if fact]
        assert memory.search_messages(said[3].message, 1, rerank=False)[0].text == said[3].message
        vectors = np.stack([entry.vector for entry in store.passages.fetch(range(1, 301))])
        assert np.linalg.norm(vectors, axis=1) == pytest.approx(np.ones(300), abs=0.01)


def test_a_filled_store_leaves_nothing_to_catch_up_on(memory):
    fill(memory, iter(Synthetic().said, None), 20, encoded=5)
    steps = []
    memory.catch_up(lambda *step: steps.append(step))
    assert steps == []


def test_peak_memory_is_a_chats_own(report, home):
    ballast = np.ones(10**9, np.uint8)
    assert 50 < chat_peak_mb(home, None, 16) < report["peak_memory_mb"] < ballast.nbytes / 1e6


def test_a_reply_is_stopped_and_saved(assistant):
    chat = assistant.new_chat()
    reply = user.timed_reply(chat, "Write a long story about a dragon.", 2)
    assert reply.saved < reply.recalled < reply.first_token < reply.last_text < reply.whole
    assert [message.role for message in assistant.memory.messages(chat.id)] == ["user", "assistant"]
    assert len(chat.last.reply.split()) <= 2


def test_a_reply_that_code_worded_has_no_first_token(assistant):
    chat = assistant.new_chat()
    assert user.timed_reply(chat, "What do you know about me?", 2).first_token is None
    assert chat.last.reply
