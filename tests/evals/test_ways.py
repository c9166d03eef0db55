import numpy as np
import pytest

from evals.ways import Turn, Ways

CAT, DOG, TOWN = "My cat is called Mochi.", "My dog is called Rex.", "I live in Leeds."


@pytest.fixture(scope="module")
def ways(model):
    return Ways(model, context=256)


@pytest.fixture
def turn(ways):
    opening = (*ways.before_system, *ways.encode("Answer briefly."), *ways.before_first)
    return Turn(opening, "What is my cat called?", "Your cat is Mochi.")


@pytest.mark.parametrize("memories", [[], [CAT]])
def test_the_ways_agree_below_two_memories(ways, turn, memories):
    plain = ways.in_prompt(turn, memories)
    assert ways.rag(turn, memories, np.ones(len(memories))) == pytest.approx(plain, abs=0.1)
    assert ways.fid(turn, memories) == pytest.approx(plain, abs=0.1)


def test_the_prompt_has_the_memories_before_the_message(ways, turn):
    ways.in_prompt(turn, [TOWN, CAT])
    exchange = [*ways.encode(f"{TOWN} {CAT}\n"), *ways.encode(turn.message), *ways.before_reply]
    assert ways.tokens == [*turn.opening, *exchange, *ways.encode(turn.reply)[:-1]]


def test_rag_mixes_probabilities_by_score(ways, turn):
    cat, town = np.exp(ways.each(turn, [CAT, TOWN]))
    assert cat.prod() > 10 * town.prod()
    assert np.exp(ways.rag(turn, [CAT, TOWN], np.log([3, 1]))) == pytest.approx(0.75 * cat + 0.25 * town, rel=0.1)


def test_fid_blocks_do_not_see_each_other(ways, turn):
    def last_block():
        return ways._cache[:, :, :, len(ways.tokens) - len(ways.encode(f" {TOWN}")) : len(ways.tokens)].copy()

    cat, dog = "I have a cat.", "I have a dog."
    ways.splice(turn.opening, [cat, TOWN])
    after_cat = last_block()
    ways.splice(turn.opening, [dog, TOWN])
    np.testing.assert_array_equal(last_block(), after_cat)

    ways.tokens.clear()
    ways.read([*turn.opening, *ways.encode(f"{cat} {TOWN}")])
    # The first layer's keys depend only on token and position, so they show that the rotation is right.
    np.testing.assert_allclose(last_block()[0], after_cat[0], atol=0.01)
    assert np.abs(last_block()[-1] - after_cat[-1]).max() > 0.5


def test_fid_leaves_no_blocks_for_a_plain_reading(ways, turn):
    plain = ways.in_prompt(turn, [DOG, CAT])
    assert ways.fid(turn, [DOG, CAT]) != pytest.approx(plain, abs=0.1)
    assert ways.in_prompt(turn, [DOG, CAT]) == pytest.approx(plain, abs=0.1)
