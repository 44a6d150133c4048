import numpy as np
import pytest

from neithernor.evaluation.metrics import compare
from neithernor.evaluation.rules import rule_scores


def test_macro_f1_is_over_answer_positions_and_a_failure_is_wrong():
    keys, answers = [(0,), (0,), (1,), (2,)], [(0,), (1,), (1,), None]
    (scores,) = compare(keys, range(4), [[answers]])
    assert scores.accuracy.value == 0.5
    assert scores.macro_f1.value == pytest.approx((2 / 3 + 2 / 3 + 0) / 3)


def test_copies_within_a_group_do_not_narrow_the_interval():
    def width(copies, groups):
        answers = [(n % 2,) for n in range(100)] * copies
        accuracy = compare([(0,)] * len(answers), groups, [[answers]])[0].accuracy
        return accuracy.high - accuracy.low

    assert width(1, range(100)) == pytest.approx(2 * 1.96 * 0.05, abs=0.02)
    assert width(4, list(range(100)) * 4) == width(1, range(100))
    assert width(4, range(400)) == pytest.approx(1.96 * 0.05, abs=0.02)


def test_differences_are_paired_and_runs_give_a_deviation():
    keys, half = [(0,)] * 40, [(n % 2,) for n in range(40)]
    first, same, varied = compare(keys, range(40), [[half, half], [half, half], [half, keys]])
    assert first.accuracy_difference is None
    assert (same.accuracy_difference.low, same.accuracy_difference.high) == (0, 0)
    assert varied.accuracy_difference.value == 0.25
    assert varied.accuracy.deviation == pytest.approx(np.std([0.5, 1], ddof=1))


def test_rule_scores_against_a_count_by_hand():
    chances, labels = [0.9, 0.6, 0.6, 0.4, 0.1, 0.1], [True, True, False, True, False, True]
    scores = rule_scores(chances, ["yes", "yes", "yes", "unsure", "no", "no"], labels)
    assert scores.auc.value == pytest.approx((2 + 1.5 + 1 + 0.5) / 8)
    assert (scores.recall, scores.unsure, scores.accuracy) == (0.75, 1 / 6, 0.6)
    assert scores.balanced_accuracy == pytest.approx((2 / 3 + 1 / 2) / 2)
