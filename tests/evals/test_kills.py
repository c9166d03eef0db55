import pytest

from evals.kills import SCENES


@pytest.mark.parametrize("scene", SCENES)
def test_a_kill_loses_nothing_that_was_acknowledged(home, model, scene):
    scene(home, 0, model)  # It raises Fault on whatever it finds wrong.
