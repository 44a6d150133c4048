import math
from itertools import product
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neithernor import Reasoner, parse_formula
from neithernor.logic.inference import Problem
from neithernor.logic.modes import Expect

OPTIONS = tuple(map(parse_formula, ("a AND b", "NEITHER b NOR c", "c OR d")))
ALLOWED = {"one": {1}, "any": {0, 1, 2, 3}, "at-least-one": {1, 2, 3}, "at-most-one": {0, 1}}


@settings(max_examples=25)
@given(
    st.lists(st.floats(0.01, 0.99), min_size=4, max_size=4),
    st.sampled_from(get_args(Expect)),
    st.booleans(),
)
def test_support_is_what_counting_every_world_gives(chances, expect, is_large):
    p, rule = dict(zip("abcd", chances, strict=True)), parse_formula("NOT (a AND d)")
    by_count = [0.0] * 4
    for values in product((True, False), repeat=4):
        holds = dict(zip("abcd", values, strict=True))
        weight = math.prod(p[a] if holds[a] else 1 - p[a] for a in p) * rule.evaluate(holds)
        by_count[sum(option.evaluate(holds) for option in OPTIONS)] += weight
    # Atoms that bear on no option take the problem to the other engine, and change nothing.
    spare = [f"x{n}" for n in range(10 * is_large)]
    constraints = (rule, *([parse_formula(" OR ".join(spare))] if spare else []))
    found = Problem(OPTIONS, constraints, expect).support(p | dict.fromkeys(spare, 0.3))
    shares = [weight / sum(by_count) for weight in by_count]
    assert found.expected == pytest.approx(sum(shares[count] for count in ALLOWED[expect]))
    assert found.too_few == pytest.approx(0 if 0 in ALLOWED[expect] else shares[0])


@pytest.mark.parametrize(
    ("scores", "opening"),
    [
        ((0.02, 0.0001), "No option seems to fit (support 0.02)"),
        ((0.99, 0.95), "Several options seem to fit (support 0.06)"),
        ((0.99, 0.05), "Answer: A (probability 1.00)"),
    ],
)
def test_ask_says_when_no_option_or_several_fit(run, server, scores, opening):
    server.score = lambda text: scores["owl" in text]
    shown = run("ask", "Which?", "cat", "owl", "--base-url", server.url).out
    assert shown.startswith(opening)
    assert ("probability 1.00" in shown) == opening.startswith("Answer")
    result = Reasoner(base_url=server.url).ask("Which?", ["cat", "owl"])
    assert any("to fit" in note for note in result.notes) != opening.startswith("Answer")


@pytest.mark.parametrize(
    ("options", "scores", "note"),
    [
        # Most assignments make several of these true, so mild evidence says nothing against them.
        (["a OR b", "c OR d", "e OR f"], [0.8, 0.4, 0.55, 0.3, 0.3, 0.3], None),
        (["a OR b", "c OR d", "e OR f"], [0.99, 0.4, 0.99, 0.3, 0.3, 0.3], "Several options"),
        (["a AND b", "c AND d", "e AND f"], [0.7, 0.4, 0.4, 0.3, 0.3, 0.3], None),
        (["a AND b", "c AND d", "e AND f"], [0.8, 0.05, 0.1, 0.3, 0.1, 0.3], "No option"),
        (list("abcdefghijkl"), [0.99, 0.99] + [0.01] * 10, "Several options"),
        (list("ab"), [1e-9, 0], "No option"),
    ],
)
def test_the_note_comes_from_the_evidence_and_not_from_the_options_shape(options, scores, note):
    result = Reasoner().ask("?", options, scores=dict(zip("abcdefghijkl", scores, strict=False)))
    assert result.support < 0.4
    assert result.misfit.startswith(note) if note else result.misfit is None


def test_a_misspelt_score_or_label_is_named(run, jsonl, server):
    row = {"question": "?", "choices": ["owls", "moles"], "label": 0}
    slips = [
        row | {"scores": {"owls": 0.9, "mols": 0.1}},
        row | {"atom_labels": {"owl": 1, "moles": 0}},
    ]
    done = run("solve", jsonl(slips), "--base-url", server.url)
    assert all(name in done.err for name in ("line 1: `scores` names 'mols'", "names 'owl'"))
    assert "'mols'" in done.rows[0]["notes"][0]
