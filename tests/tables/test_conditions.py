import datetime
import pickle
from itertools import product

import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import formulas

from neithernor import Reasoner, RunError
from neithernor.logic.partial import remainder

pytestmark = pytest.mark.filterwarnings("ignore::neithernor.errors.NeitherNorWarning")


class Judge:
    """An atom holds of a text that has its last word."""

    def __init__(self):
        self.asked = []

    def __call__(self, claims):
        self.asked += [(claim.passage, claim.atom.split()[-1]) for claim in claims]
        return [0.9 if claim.atom.split()[-1] in claim.passage else 0.1 for claim in claims]


def screen(rows, rule, judge=None, **more):
    return Reasoner(judge=judge or Judge()).screen(rows, rule, text="text", **more)


@pytest.mark.parametrize(
    "rule",
    [
        "year BETWEEN 2010 AND 2020 AND it is about cats",
        'language NOT IN ("German","NOT known") AND it is about cats',
        'language=="NOT known" OR owner IS NOT NULL',
        "(year + 1) * 2 > 4030",
        {"atoms": {"cats": "it is about cats"}, "rule": "is_vip AND cats"},
    ],
)
def test_a_comparison_is_one_atom_and_no_judge_sees_it(rule):
    judge = Judge()
    rows = [
        {"text": "on cats", "year": 2019, "language": "Dutch", "owner": "A", "is_vip": "true"},
        {"text": "on cats", "year": 2005, "language": "German", "owner": None, "is_vip": "false"},
    ]
    assert [row["decision"] for row in screen(rows, rule, judge)] == ["yes", "no"]
    assert {word for _, word in judge.asked} <= {"cats"}


@pytest.mark.parametrize("lazy", [False, True])
def test_conditions_go_first_and_an_unknown_cell_leaves_the_rest_to_settle(lazy):
    judge = Judge()
    cases = [
        (2005, "old cats"),
        (2015, "new cats"),
        (2015, "dogs"),
        ("", "any cats"),
        ("", "mice"),
        (2005, ""),
        (2015, ""),
    ]
    rows = [{"year": year, "text": text} for year, text in cases]
    screened = screen(rows, "year >= 2010 AND it is about cats", judge, lazy=lazy)
    assert [(row["decision"], row["decided_by"], row["year >= 2010"]) for row in screened] == [
        ("no", "NOT year >= 2010", 0),
        ("yes", "year >= 2010; it is about cats", 1),
        ("no", "NOT it is about cats", 1),
        ("unsure", "unknown: year >= 2010", None),
        ("no", "NOT it is about cats", None),
        ("no", "NOT year >= 2010", 0),
        ("unsure", None, 1),
    ]
    assert sorted(text for text, _ in judge.asked) == ["any cats", "dogs", "mice", "new cats"]
    assert (screened[0]["probability"], screened[0]["it is about cats"]) == (0, None)


def test_only_the_atoms_that_can_still_matter_are_asked():
    judge = Judge()
    rule = {
        "atoms": {"large": "cost > 100"},
        "rule": "large AND it has proof OR NOT large AND it has care",
    }
    screen([{"cost": 500, "text": "big"}, {"cost": 5, "text": "small"}], rule, judge)
    assert judge.asked == [("big", "proof"), ("small", "care")]


def test_a_worker_gets_the_cells_that_conditions_read():
    judge = Judge()

    def engine(open_step, chunks, slim):
        step = open_step(spread._session.panel())
        for chunk in chunks:
            sent = pickle.loads(pickle.dumps(list(map(slim, chunk))))
            assert all(list(row.row.cells) == ["year"] for row in sent)
            yield from zip(chunk, step(sent), strict=True)

    rows = [{"year": year, "text": "on cats", "other": 1} for year in (2005, 2015)]
    spread = Reasoner(judge=judge)
    spread._session.spread = engine
    rule = "year > 2010 AND it is about cats"
    assert spread.screen(rows, rule, text="text") == screen(rows, rule)


@pytest.mark.parametrize("library", [pd, pl])
def test_a_frames_typed_columns_are_compared(library):
    days = [datetime.datetime(2021, 1, 1), datetime.datetime(2019, 1, 1), None]
    frame = library.DataFrame({"text": ["a b"] * 3, "Opened At": days, "cost": [1.5, 2.0, None]})
    screened = screen(frame, "opened_at >= 2020-01-01 AND cost < 2")
    assert list(screened["decision"]) == ["yes", "no", "unsure"]


@pytest.mark.parametrize("rule", ["p < 0.05", {"atoms": {"a": "it rains"}, "rule": "a AND windy"}])
def test_a_name_that_is_no_column_is_refused(rule):
    with pytest.raises(RunError, match="has no column"):
        screen([{"text": "a text"}], rule)


def test_the_command_counts_unknown_cells_and_no_calls(run, tmp_path):
    (tmp_path / "t.csv").write_text("text,year\na text,2011\nanother,soon\n")
    done = run("screen", tmp_path / "t.csv", "--text", "text", "--rule", "year >= 2010")
    assert done.status == 0
    assert "unknown in 1 row." in done.err
    assert "year is 'soon'" in done.err
    assert "0 calls" in done.err


def test_a_fit_and_an_evaluation_leave_settled_rows_to_the_conditions():
    rows = [
        {"text": f"{pet} {n}", "year": year, "label": pet == "cats" and year != 2005}
        for n, (pet, year) in enumerate(product(["cats", "dogs"] * 4, [2005, 2015, ""]))
    ]
    rule, judge = "year >= 2010 AND it is about cats", Judge()
    profile = Reasoner(judge=judge).fit_rule(rows, rule, text="text")
    assert (list(profile.atoms), len(judge.asked)) == (["it is about cats"], 16)
    (summary,) = Reasoner(judge=judge, profile=profile).evaluate_rule(rows, rule, text="text").rules
    assert (summary.rows, summary.structured.accuracy, summary.structured.unsure) == (24, 1, 4 / 24)


@settings(max_examples=60)
@given(formulas(), st.data())
def test_what_is_left_of_a_formula_agrees_with_every_completion(formula, data):
    known = data.draw(st.dictionaries(st.sampled_from(formula.atoms), st.booleans()))
    left = remainder(formula, known)
    rest = [atom for atom in formula.atoms if atom not in known]
    by_open_atoms, changes = {}, set()
    for values in product([False, True], repeat=len(rest)):
        world = known | dict(zip(rest, values, strict=True))
        value = formula.evaluate(world)
        assert left.value in (None, value)
        assert by_open_atoms.setdefault(tuple(world[a] for a in sorted(left.atoms)), value) == value
        changes |= {a for a in rest if formula.evaluate(world | {a: not world[a]}) != value}
    assert left.atoms == changes
    assert (left.value is None) == bool(changes)
