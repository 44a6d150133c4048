import math
import random
from fractions import Fraction

import pytest

from neithernor.review.stopping import StoppingTest


def plain_p_value(labels, unread, recall):
    """The paper's test, by counting: every run of the latest labels is a draw from an urn."""
    found, least = sum(labels), 1
    total = next(n for n in range(found + 1, 10**6) if Fraction(found, n) < Fraction(recall))
    for size in range(1, len(labels) + 1):
        hits = sum(labels[-size:])
        urn, relevant = unread + size, total - (found - hits)
        if relevant > urn:
            return 0
        ways = (
            math.comb(relevant, k) * math.comb(urn - relevant, size - k) for k in range(hits + 1)
        )
        least = min(least, sum(ways) / math.comb(urn, size))
    return least


@pytest.mark.parametrize("recall", ["0.95", "0.8"])
def test_the_p_value_is_the_plain_one(recall):
    dice = random.Random(0)
    for _ in range(40):
        labels = [dice.random() < 0.9 * 0.97**at for at in range(dice.randint(1, 120))]
        unread = dice.randint(1, 200)
        p_value = StoppingTest(float(recall)).p_value(labels, sum(labels), unread)
        assert p_value == pytest.approx(plain_p_value(labels, unread, recall))


def test_nineteen_of_twenty_is_a_recall_of_95_percent():
    assert StoppingTest(0.95)([True] * 19, 19, unread=1).stop
    assert not StoppingTest(0.95)([True] * 18, 18, unread=1).stop


def test_a_long_dry_run_brings_the_advice_to_stop():
    test = StoppingTest()
    assert not test([], 0, 1000).stop
    assert not test([True] * 100 + [False] * 100, 100, 800).stop
    advice = test([True] * 100 + [False] * 400, 100, 500)
    assert advice.stop
    assert "95%" in advice.message


def test_it_keeps_its_confidence_on_rows_in_a_random_order():
    dice, test, misses = random.Random(0), StoppingTest(0.8, 0.95), 0
    for _ in range(30):
        labels = dice.sample([True] * 30 + [False] * 70, 100)
        stop = next(n for n in range(50, 101) if test(labels[:n], sum(labels[:n]), 100 - n).stop)
        misses += sum(labels[:stop]) < 24
        assert stop < 100
    assert misses <= 3


def test_the_supported_recall_is_the_highest_that_the_test_would_accept():
    labels = [True] * 30 + [False, True, False] * 10 + [False] * 100
    supported = StoppingTest()(labels, 40, unread=240).supported_recall
    assert 0.5 < supported < 0.95
    assert plain_p_value(labels, 240, f"{supported - 0.001:.4f}") < 0.05
    assert plain_p_value(labels, 240, f"{supported + 0.001:.4f}") > 0.05


def test_undecided_rows_hold_back_the_stop_and_count_against_the_recall():
    advice = StoppingTest()([True] * 20 + [False] * 120, 20, unread=0, undecided=10)
    assert (advice.stop, advice.supported_recall) == (False, 20 / 30)
    assert "decide 10 more" in advice.message
