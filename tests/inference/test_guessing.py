from edge_assistant.export.generator.guesses import guess_table
from edge_assistant.inference.guessing import Guesser

CHEAP, DEAR = (1, 1.05, 1.1, 1.15), (1, 2, 3, 4)
REPEATING = [1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4]


def test_the_length_of_a_guess_follows_what_a_step_costs():
    assert Guesser({}, CHEAP).guess(REPEATING) == [5, 6, 7]
    assert Guesser({}, (1, 1.2, 3, 4)).guess(REPEATING) == [5]
    assert Guesser({}, DEAR).guess(REPEATING) == []


def test_common_text_is_guessed_from_its_longest_known_ending():
    guesser = Guesser(guess_table([[1, 2, 3, 4]] * 30 + [[5, 2, 6]] * 20), CHEAP)
    assert guesser.guess([9, 1]) == [2, 3, 4]
    assert guesser.guess([9, 5]) == [2, 6]
    assert guesser.guess([9, 8]) == []
