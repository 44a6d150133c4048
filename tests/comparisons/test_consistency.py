from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from neithernor.comparisons.binding import bind_comparisons
from neithernor.comparisons.consistency import satisfiable


def statuses_of(*wordings):
    """A leading ~ asks for false."""
    bound = bind_comparisons({text: text.lstrip("~") for text in wordings}, None, {})
    return [(bound[text], not text.startswith("~")) for text in wordings]


@pytest.mark.parametrize(
    "wordings",
    [
        ["age < 18", "age >= 18"],
        ["~age < 18", "~18 <= age"],
        ["age < 10", "~age < 18"],
        ["age < 6 months", "age > 1"],
        ["x BETWEEN 1 AND 5", "~x > 0"],
        ["x IN (1, 2)", "x != 1", "x != 2"],
        ["a + b > 10", "2 * b + 2 * a <= 20"],
        ["a > b", "b - a >= 0"],
        ["a < b <= c", "a == b"],
        ["sum(claims) > 1000", "~sum(claims) > $500"],
        ["returned - bought <= 2 weeks", "returned > bought + 30 days"],
        ["day < 2020-03-01", "day >= 2020-03"],
        ['tier == "Gold"', 'tier IN ("silver", "bronze")'],
        ['tier == "gold"', 'tier != "GOLD"'],
        ['note contains "refund"', '~note contains "fund"'],
        ["version < 2.10.0", "version >= v3"],
        ["is_vip", "is_vip == false"],
        ["x IS NULL", "x IS NOT NULL"],
        ["a * b > 1", "~a * b > 0"],
    ],
    ids=str,
)
def test_comparisons_that_exclude_each_other_have_no_example(wordings):
    assert satisfiable(statuses_of(*wordings)) is None


@pytest.mark.parametrize(
    "wordings",
    [
        ["~age < 10", "age < 18"],
        ["x > 1", "x < 1.001"],
        ["rate > 20%", "rate < 30%"],
        ["wait > 2 weeks", "wait < 20 days"],
        ["day > 2020-03-01", "day < 2020-04"],
        ['tier NOT IN ("gold", "other")', "is_vip", "owner IS NULL"],
        ['note contains "a"', 'note contains "b"', '~note contains "e"'],
        ["version > 2.9.0", "version < 2.10.0"],
    ],
    ids=str,
)
def test_an_example_gives_each_comparison_its_status(wordings):
    statuses = statuses_of(*wordings)
    example = satisfiable(statuses)
    assert [one(example, {}) for one, _ in statuses] == [status for _, status in statuses]


def test_an_expression_gets_one_example_and_what_cannot_be_told_none():
    assert satisfiable(statuses_of("a - b > 30 days")) == {"a - b": "31 days"}
    assert satisfiable(statuses_of("a > 1", "b > 1", "a + b < 0")) is not None
    assert satisfiable(statuses_of("x < 20%", "x > 5")) == {}


SMALL = st.integers(-2, 2)
WORDINGS = st.one_of(
    st.builds(
        "{} * x + {} {} {}".format,
        st.sampled_from([-2, 1, 2]),
        SMALL,
        st.sampled_from(["<", "<=", "==", "!="]),
        SMALL,
    ),
    st.builds("x BETWEEN {} AND {}".format, SMALL, SMALL),
    st.builds("x IN ({}, {})".format, SMALL, SMALL),
)


@given(st.lists(WORDINGS, min_size=1, max_size=3, unique=True))
def test_it_agrees_with_trying_every_quarter(wordings):
    comparisons = [one for one, _ in statuses_of(*wordings)]
    rows = [{"x": float(Fraction(quarters, 4))} for quarters in range(-20, 21)]
    possible = {tuple(one(row, {}) for one in comparisons) for row in rows}
    for wanted in product([False, True], repeat=len(comparisons)):
        found = satisfiable(list(zip(comparisons, wanted, strict=True)))
        assert (found is not None) == (wanted in possible)
