import numpy as np
import pytest

from neithernor.pipeline.guarantees import (
    Answers,
    error_threshold,
    groups_needed,
    recall_threshold,
)

TRIALS = 300


def answers(random, groups, size):
    """A group's answers are all the same, and wrong with a chance of one less their confidence."""
    confidences = random.uniform(0.5, 1, groups)
    wrong = random.random(groups) > confidences
    return Answers(*(np.repeat(x, size) for x in (confidences, wrong, np.arange(groups))))


@pytest.mark.parametrize("size", [1, 4, 20])
def test_the_error_limit_holds_nine_times_in_ten_however_alike_a_group_is(size):
    random = np.random.default_rng(0)
    found = [
        error_threshold(answers(random, 750, size), answers(random, 1500, size), 0.1)
        for _ in range(TRIALS // 3)
    ]
    # Above a threshold t the true error is (1 - t) / 2, which passes 0.1 below 0.8.
    assert np.mean([t is not None and t < 0.8 for t in found]) <= 0.12
    assert np.mean([t is not None and t < 0.95 for t in found]) > 0.6


@pytest.mark.parametrize("size", [1, 4])
def test_the_stated_number_of_groups_is_just_enough(size):
    def certified(groups):
        perfect = Answers(
            np.ones(groups * size), np.zeros(groups * size, bool), np.arange(groups * size) // size
        )
        return error_threshold(perfect, perfect, 0.1) is not None

    needed = groups_needed(0.1, size)
    assert (certified(needed), certified(needed - 1)) == (True, False)


def test_a_recall_of_95_percent_takes_45_positives():
    assert recall_threshold(np.linspace(0.2, 1, 44), 0.95) is None
    assert recall_threshold(np.linspace(0.2, 1, 45), 0.95) == 0.2


def test_the_recall_holds_nine_times_in_ten_and_wastes_little():
    random = np.random.default_rng(0)
    lost = np.array([recall_threshold(random.random(200), 0.95) for _ in range(TRIALS)])
    assert 0.02 < (lost > 0.05).mean() <= 0.1
