import numpy as np

from evals.retriever import Example, loss, tune

QUESTION, MEMORIES = np.array([1.0, 0, 0]), np.array([[0.82, 0.4, 0], [0.8, 0, 0.4]])


def examples(probabilities):
    return [Example(QUESTION, MEMORIES, np.log(probabilities))] * 4


def test_tuning_prefers_the_memory_that_explains_the_reply():
    second_helps = examples([[0.1, 0.1], [0.6, 0.1]])
    tuned = tune(second_helps)
    assert tuned.unshifted().scores(QUESTION, MEMORIES).argmax() == 0
    assert tuned.scores(QUESTION, MEMORIES).argmax() == 1
    assert loss(second_helps, tuned) < loss(second_helps, tuned.unshifted())


def test_the_temperature_rises_when_each_memory_explains_a_part():
    nearest_helps = tune(examples([[0.6, 0.6], [0.1, 0.1]]))
    both_help = tune(examples([[0.6, 0.1], [0.1, 0.6]]))
    assert both_help.temperature > nearest_helps.temperature
