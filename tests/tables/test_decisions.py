"""Cautious decisions, a threshold for a measure, and quotes."""

import json

import numpy as np
import pytest

from neithernor import Profile, Reasoner, RunError
from neithernor.tables.thresholds import MEASURES, best_threshold

pytestmark = pytest.mark.filterwarnings("ignore::neithernor.errors.NeitherNorWarning")
ATOMS = {name: f"it is {name}" for name in "abc"}


def as_written(claims):
    """Each text is its own scores."""
    return [json.loads(c.passage.splitlines()[-1])["abc".index(c.atom[-1])] for c in claims]


def decisions(rule, *scores, **more):
    rows = [{"text": json.dumps(one)} for one in scores]
    screened = Reasoner(judge=as_written).screen(rows, {"atoms": ATOMS} | rule, text="text", **more)
    return [row["decision"] for row in screened]


@pytest.mark.parametrize("lazy", [False, True])
def test_a_cautious_no_needs_atoms_that_clearly_refute_the_rule(lazy):
    rule = {"rule": "(a OR b) AND NOT c", "decide": "cautious"}
    cases = {
        (0.9, 0.001, 0.1): "yes",
        (0.001, 0.001, 0.1): "no",
        (0.9, 0.9, 0.999): "no",
        (0.001, 0.3, 0.1): "unsure",
        (0.2, 0.2, 0.8): "unsure",
    }
    assert decisions(rule, *cases, lazy=lazy) == list(cases.values())


@pytest.mark.parametrize("lazy", [False, True])
def test_by_default_no_means_refuted_and_yes_that_every_atom_is_on_its_side(lazy):
    cases = {
        (0.6, 0.6, 0.4): "yes",
        (0.1, 0.9, 0.1): "no",
        (0.4, 0.6, 0.9): "no",
        (0.4, 0.9, 0.1): "unsure",
        (0.3, 0.3, 0.7): "unsure",
    }
    assert decisions({"rule": "a AND b AND NOT c"}, *cases, lazy=lazy) == list(cases.values())


def test_the_flag_or_the_file_cuts_the_probability_at_a_half():
    rule, doubtful = {"rule": "a AND b AND c"}, [0.7, 0.7, 0.7]
    assert decisions(rule | {"decide": "likelier"}, doubtful) == ["no"]
    assert decisions(rule | {"decide": "cautious"}, doubtful, decide="likelier") == ["no"]
    with pytest.raises(RunError, match="confident, likelier, cautious"):
        decisions(rule, doubtful, decide="careful")


def test_a_text_with_a_part_missing_refutes_nothing():
    rows = [{"title": title, "text": "[0.001]"} for title in ("A title", "")]
    screened = Reasoner(judge=as_written).screen(
        rows, "it is a", text=["title", "text"], decide="cautious"
    )
    assert [row["decision"] for row in screened] == ["no", "unsure"]


def rare_positives(seed, count):
    random = np.random.default_rng(seed)
    labels = random.random(count) < 0.1
    scores = 1 / (1 + np.exp(-(random.normal(size=count) + 1.5 * labels - 1)))
    return [{"text": f"[{s:.5f}]", "label": bool(y)} for s, y in zip(scores, labels, strict=True)]


def test_a_threshold_for_a_measure_raises_it_on_other_rows(tmp_path):
    def balanced_accuracy(**more):
        fitted = Reasoner(judge=as_written).fit_rule(
            rare_positives(0, 150), "it is a", text="text", **more
        )
        fitted.save(tmp_path / "p.json")
        reasoner = Reasoner(judge=as_written, profile=Profile.load(tmp_path / "p.json"))
        (summary,) = reasoner.evaluate_rule(rare_positives(1, 600), "it is a", text="text").rules
        assert summary.structured.unsure == 0
        return summary.structured.balanced_accuracy

    assert balanced_accuracy(measure="balanced-accuracy") > balanced_accuracy() + 0.08


def test_thresholds_on_calibrated_probabilities_are_those_of_decision_theory():
    chances = np.random.default_rng(0).beta(1, 4, 4_000)
    cuts = {one: best_threshold(chances, np.full(len(chances), np.nan), one) for one in MEASURES}
    best_f1 = (
        2 * chances[chances > cuts["f1"]].sum() / (chances.sum() + (chances > cuts["f1"]).sum())
    )
    assert cuts["accuracy"] == pytest.approx(0.5, abs=0.01)
    assert cuts["balanced-accuracy"] == pytest.approx(chances.mean(), abs=0.01)
    assert cuts["f1"] == pytest.approx(best_f1 / 2, abs=0.01)
    assert cuts["f2"] < cuts["f1"]


@pytest.mark.parametrize(
    ("row", "more", "message"),
    [
        ({}, {"measure": "f1"}, "needs labels"),
        ({"label": 1}, {"measure": "auc"}, "Use one of"),
        ({"label": 1}, {"measure": "f1", "min_recall": 0.9}, "Give one"),
    ],
)
def test_a_measure_that_cannot_be_met_is_refused(row, more, message):
    with pytest.raises(RunError, match=message):
        Reasoner(judge=as_written).fit_rule(
            [{"text": "[0.5]"} | row], "it is a", text="text", **more
        )


def test_each_decisive_atom_is_quoted_exactly():
    def names_it(claims):
        return [
            0.9 if c.atom.split()[-1] in c.passage else 0.2 if "Rats" in c.passage else 0.1
            for c in claims
        ]

    sentence = "As Lee et al. found, cafe\u0301\xa0naps  aid sleep."
    rows = [
        {"title": "No stop here", "text": f"It rained. {sentence} Rats ran. See #12.", "year": 2020}
    ]
    rule = {
        "atoms": {"cites": {"regex": r"#\d+"}, "rude": {"keywords": ["fool"]}},
        "include": ["it is on sleep", "cites", "year > 2000"],
        "exclude": ["it is on mice", "rude"],
    }
    (row,) = Reasoner(judge=names_it).screen(rows, rule, text=["title", "text"], quotes=True)
    assert row["quotes"].splitlines() == [
        f'it is on sleep: "{sentence}"',
        'cites: "#12"',
        'NOT it is on mice (nearest): "Rats ran."',
    ]
    assert "quotes" not in Reasoner(judge=names_it).screen(rows, rule, text="text")[0]
