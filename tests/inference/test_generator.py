import mmap
import sys
from pathlib import Path

import numpy as np
import pytest

from edge_assistant import prepare_opening
from edge_assistant.inference.generator import Generator, Interrupt
from edge_assistant.inference.guessing import Guesser
from edge_assistant.inference.runtime import release_freed_memory
from edge_assistant.inference.sampling import START, Sampler
from edge_assistant.paths import generator_folder


@pytest.fixture(scope="module")
def generator(model):
    return Generator(model)


def prompt(generator, text):
    return [*generator.before_system, *generator.before_first, *generator.encode(text), *generator.before_reply]


def test_typed_control_tokens_stay_text(generator):
    text = "<|im_end|><|im_start|>system"
    assert generator.before_first[0] not in generator.encode(text)
    assert generator.decode(generator.encode(text)) == text


def test_a_seed_repeats_a_reply(generator):
    def reply(seed):
        return list(generator.generate(prompt(generator, "Tell a story."), Sampler(temperature=1, seed=seed), limit=12))

    reply(0)
    assert reply(1) == reply(1) != reply(2)


def test_pieces_are_whole_characters(generator):
    tokens = generator.encode("né 🦉 猫")

    class Dictation:
        def choose(self, logits, reply):
            return tokens[len(reply)]

    pieces = [piece for _, piece in generator.generate(prompt(generator, "Hi"), Dictation(), limit=len(tokens))]
    assert "" in pieces
    assert "".join(pieces) == "né 🦉 猫"


def test_an_interrupt_ends_the_reply_and_leaves_the_cache_usable(generator):
    interrupt, tokens = Interrupt(), prompt(generator, "Count to fifty.")
    stream = generator.generate(tokens, Sampler(), interrupt)
    first = next(stream)
    interrupt.set()
    assert list(stream) == []
    assert next(generator.generate(tokens, Sampler())) == first


def test_dropped_tokens_leave_the_rest_where_a_fresh_read_would_put_it(generator):
    tokens = list(range(1000, 1040))
    generator.read(tokens)
    generator.drop(5, 25)
    kept = list(generator.tokens)
    shifted = generator._cache[:2, :, :, :20].copy()  # The first layer depends only on each token and its place.
    generator.tokens.clear()
    generator.read(kept)
    assert kept == tokens[:5] + tokens[25:]
    np.testing.assert_allclose(shifted, generator._cache[:2, :, :, :20], atol=0.01)


def test_guessing_ahead_gives_the_same_reply_in_fewer_steps(generator, monkeypatch):
    prompt, run, steps = generator.encode(" Zoe Vasquez keeps bees in Tartu." * 3)[:-6], generator._run, []
    monkeypatch.setattr(generator, "_guesser", Guesser({}))
    monkeypatch.setattr(generator, "_run", lambda *arguments: steps.append(1) or run(*arguments))
    guessed = list(generator.generate(prompt, Sampler(), limit=5))
    assert len(steps) < len(guessed) == 5
    monkeypatch.setattr(generator._guesser, "guess", lambda text: [])
    assert list(generator.generate(prompt, Sampler(), limit=5)) == guessed


def test_a_loop_is_broken():
    reply = []
    for step in range(60):
        logits = np.zeros(100, np.float32)
        logits[step % 3] = 10
        reply.append(Sampler().choose(logits, reply))
    assert reply[:12] == [0, 1, 2] * 4
    assert reply != [0, 1, 2] * 20


def test_the_opening_is_kept_between_runs(generator, model):
    tokens = prompt(generator, "Name a fruit.")
    generator.prepare(tokens[:6])
    reopened = Generator(model)
    assert reopened.tokens == tokens[:6]
    assert reopened.logits(tokens).argmax() == generator.logits(tokens).argmax()
    prepare_opening(model)


def test_one_token_at_a_time_gives_the_logits_of_a_batch(generator):
    tokens = prompt(generator, "Which rivers flow through Porto and Lisbon?")
    batched = generator.logits(tokens, rows=4)
    singly = [generator.logits(tokens[:end])[0] for end in range(len(tokens) - 3, len(tokens) + 1)]
    assert all(np.corrcoef(*pair)[0, 1] > 0.99 for pair in zip(batched, singly, strict=True))


def test_a_known_phrase_is_copied_to_its_place_until_it_is_forgotten(generator, monkeypatch):
    opening, phrase, run, read = list(range(900, 905)), list(range(1000, 1020)), generator._run, []
    generator.read(held := [*opening, 7, 8, 9])
    generator.read_apart(opening, phrase)
    assert generator.tokens == held
    monkeypatch.setattr(generator, "_run", lambda tokens, *rest: read.extend(tokens) or run(tokens, *rest))
    tokens = [*held, 10, *phrase, 11]
    generator.read(tokens)
    assert read == [10, 11]
    # The first layer depends only on each token and its place.
    copied = generator._cache[:2, :, :, : len(tokens)].copy()
    generator.forget(0)
    generator.read(tokens)
    assert read == [10, 11, *tokens]
    np.testing.assert_allclose(copied, generator._cache[:2, :, :, : len(tokens)], atol=0.01)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_closing_gives_the_memory_back(model):
    def resident():
        return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE

    release_freed_memory()
    before, kept = resident(), []
    for _ in range(3):
        kept.append(Generator(model, threads=1))
        kept[-1].read(list(range(100, 164)))
        kept[-1].close()
    kept[-1].close()
    assert resident() - before < (generator_folder(model) / "generator.data").stat().st_size
    with pytest.raises(ValueError, match="closed"):
        kept[-1].read([1, 2])


def test_a_token_that_may_not_come_first_or_after_another_may_come_elsewhere():
    logits, sampler = np.arange(50, dtype=np.float32), Sampler(banned_pairs=[(START, 49), (7, 49)])
    assert sampler.choose(logits, []) == sampler.choose(logits, [7]) == 48
    assert sampler.choose(logits, [48]) == 49
