import numpy as np
import pytest

from evals.sessions import Result, change, summary

WAYS = [f"predicted summaries, {way}" for way in ("in the prompt", "RAG", "FiD", "FiD-RAG")]
CONDITIONS = ["no history", "last 512 tokens", *WAYS, "all predicted summaries"]


def result(perplexity, replaced):
    """FiD-RAG halves the perplexity of openings, and no other condition changes anything."""

    def row(condition, session, place):
        halved = condition.endswith("FiD-RAG") and place == 0
        return session, place, 10 * np.log(perplexity / 2 if halved else perplexity), 10

    turns = [(session, place) for session in (2, 3, 4) for place in (0, 2)]
    losses = {condition: [row(condition, *turn) for turn in turns] for condition in CONDITIONS}
    return Result(losses=losses, replaced=replaced)


RESULTS = [result(10, [0, 0, 0, 1, 2, 3]), result(40, [0] * 6)]


def test_a_paired_change_is_free_of_the_spread_between_conversations():
    assert change(RESULTS, WAYS[3], WAYS[2], "openings") == pytest.approx([-0.5] * 3)
    assert change(RESULTS, WAYS[3], WAYS[2], "all") == pytest.approx([0.5**0.5 - 1] * 3)


def test_the_summary_gives_perplexities_and_the_sets_that_tuning_changed():
    text = summary(RESULTS)
    assert "| no history | 20.0 (10.0 to 40.0) |" in text
    assert "changed 3 of 12 retrieved sets (25%), and replaced 0.5 memories a turn" in text
