import json
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import formulas

from neithernor import Profile, Reasoner
from neithernor.calibration.profile import AtomFit, Thresholds
from neithernor.logic.inference import Problem
from neithernor.logic.partial import probability_bounds

SUM = "only the sum of uncertain atoms"


def as_written(claims):
    return [json.loads(claim.passage)["abc".index(claim.atom)] for claim in claims]


def decided(rule, chances, profile=None):
    reasoner = Reasoner(judge=as_written, profile=profile)
    (row,) = reasoner.screen([{"text": json.dumps(chances)}], rule, text="text", decide="likelier")
    return row["decision"], row["decided_by"]


@pytest.mark.parametrize(
    ("rule", "chances", "expected"),
    [
        ("a OR b OR c", [0.3, 0.2, 0.3], ("yes", SUM)),
        ("a AND b AND c", [0.6, 0.7, 0.9], ("no", SUM)),
        ("a AND (b OR c)", [0.99, 0.4, 0.4], ("yes", SUM)),
        ("a OR b OR c", [0.3, 0.5, 0.3], ("yes", "b")),
        ("a AND b AND c", [0.6, 0.49, 0.9], ("no", "NOT b")),
        ("a AND NOT (b OR c)", [0.9, 0.1, 0.1], ("yes", "a; NOT b; NOT c")),
    ],
)
def test_no_atom_is_stated_against_its_probability(rule, chances, expected):
    assert decided(rule, chances) == expected


def test_reasons_never_argue_against_a_decision_made_at_another_threshold():
    low = Profile(
        fitted_on="nothing",
        setup=None,
        atoms=dict.fromkeys("abc", AtomFit(slope=1, intercept=0, quantiles=(0, 1))),
        thresholds={"a AND b AND c": Thresholds(no_below=0.1, yes_from=0.1)},
    )
    assert decided("a AND b AND c", [0.9, 0.3, 0.9], low) == ("yes", "the threshold")
    assert decided("a AND b AND c", [0.6, 0.6, 0.6], low) == ("yes", "a; b; c")


@settings(max_examples=40)
@given(formulas(), st.integers(0, 99))
def test_the_bounds_hold_every_way_of_filling_in_the_unknown_atoms(formula, seed):
    random = np.random.default_rng(seed)
    p, unknown = random.random(len(formula.atoms)), random.random(len(formula.atoms)) < 0.4
    filled = np.tile(p, (2 ** unknown.sum(), 1))
    filled[:, unknown] = list(product((0, 1), repeat=unknown.sum()))
    chances = Problem((formula,), expect="any").outcome_probability(filled, (0,))[0]
    ((lowest, highest),) = probability_bounds(formula, p[None], unknown[None])
    assert lowest - 1e-9 <= chances.min() <= chances.max() <= highest + 1e-9
    if formula.mentions == len(formula.atoms) and not {"XOR", "IFF", "EXACTLY"} & set(
        formula.tree().split()
    ):
        assert (lowest, highest) == pytest.approx((chances.min(), chances.max()))
