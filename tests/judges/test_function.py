import json
import math
from functools import partial

import numpy as np
import pandas as pd
import pytest

from neithernor import Claim, Failure, Reasoner, RunError
from neithernor.pipeline.steps import CHUNK_ROWS

QUESTION = {"question": "Fruit?", "choices": ["pear AND fig", "NEITHER pear NOR brick"], "label": 0}
CODE = """
def score(claims):
    print("thinking")
    return [0.2 if "brick" in claim.atom + claim.passage else 0.9 for claim in claims]
"""


def recording(version=None):
    def judge(claims):
        judge.batches.append(claims)
        return np.float32([0.2 if claim.atom == "brick" else 0.9 for claim in claims])

    judge.batches, judge.version = [], version
    return judge


def test_a_function_gets_each_distinct_claim_once_in_batches():
    judge = recording()
    results = Reasoner(judge=judge).solve([QUESTION | {"context": "A stall."}] * (CHUNK_ROWS + 1))
    assert {result.choice for result in results} == {0}
    assert judge.batches == [
        [Claim(atom, "Fruit?", "A stall.", kind="answer") for atom in ("pear", "fig", "brick")]
    ]


def test_only_a_function_with_a_version_is_cached():
    def calls(version):
        judge = recording(version)
        reasoner = Reasoner(judge=judge)
        reasoner.solve([QUESTION])
        reasoner.solve([QUESTION])
        return len(judge.batches)

    assert [calls(version) for version in (None, None, "1", "1", 2)] == [2, 2, 1, 0, 1]


@pytest.mark.parametrize("value", [math.nan, 1.5, -0.1, None, "0.5", [0.5, 0.5], 1j])
def test_a_value_that_is_no_probability_fails_its_row_alone(value):
    def odd(claims):
        return [value if claim.atom == "owl" else 0.7 for claim in claims]

    good, bad = Reasoner(judge=odd).solve([QUESTION, {"question": "?", "choices": ["owl", "cat"]}])
    assert (good.choice, type(bad)) == (0, Failure)
    assert "odd gave" in bad.error


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (lambda claims: [0.5], "returned 1 values for 3 claims"),
        (lambda claims: 0.5, "returned a float"),
        (lambda claims: dict.fromkeys(claims, 0.5), "returned a dict"),
        (lambda claims: 1 / 0, "raised ZeroDivisionError"),
    ],
)
def test_a_broken_function_is_named(reply, message):
    def mine(claims):
        return reply(claims)

    with pytest.raises(RunError, match=f"mine {message}"):
        Reasoner(judge=mine).solve([QUESTION])


def test_a_file_judges_in_every_command(run, jsonl, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "fruit_judge.py").write_text(CODE)
    judge, file = ("--judge", "fruit_judge.py:score"), jsonl([QUESTION])
    assert (
        run("ask", "?", "pear", "brick", "--json", "--judge", "fruit_judge:score").rows[0]["choice"]
        == 0
    )
    assert "about 3 calls" in run("solve", file, *judge, "--dry-run").out
    assert run("fit", file, *judge, "-o", "p.json").status == 0
    (row,) = run("solve", file, *judge, "--profile", "p.json").rows
    assert row["atoms"][0]["probability"] != row["atoms"][0]["score"] == 0.9
    compared = ("--compare", "direct", "--compare", f"judge={judge[1]},inference=ilp")
    methods = json.loads(run("eval", file, *judge, *compared, "--json").out)["methods"]
    assert [(m["model"], m["overall"]["accuracy"]["value"]) for m in methods[:3]] == [
        ("score", 1)
    ] * 3
    pd.DataFrame({"text": ["a pear", "a brick"], "label": [1, 0]}).to_csv("t.csv", index=False)
    table = ("t.csv", "--text", "text", "--rule", "it is fruit", *judge)
    assert run("fit-rule", *table, "-o", "r.json").status == 0
    assert run("screen", *table, "--profile", "r.json", "-o", "out.csv").status == 0
    assert pd.read_csv("out.csv").decision.tolist() == ["yes", "no"]


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("absent.py:score", "cannot import absent.py"),
        ("mine.py:absent", "defines no absent"),
        ("mine.py", "name the function too"),
        ("mine.py:NUMBER", "3 is neither"),
    ],
)
def test_a_wrong_reference_is_a_plain_error(run, tmp_path, monkeypatch, reference, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text("NUMBER = 3")
    done = run("ask", "?", "a", "--judge", reference)
    assert (done.status, message in done.err) == (2, True)


def test_a_profile_never_imports_code(run, jsonl, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(CODE)
    run("fit", jsonl([QUESTION]), "--judge", "mine.py:score", "-o", "p.json")
    (tmp_path / "mine.py").write_text("open('imported', 'w')" + CODE)
    done = run("solve", jsonl([QUESTION]), "--profile", "p.json")
    assert (done.status, "--judge" in done.err) == (2, True)
    assert not (tmp_path / "imported").exists()


class Mentions:
    version = 1

    def __init__(self, word):
        self.words, self.calls = [word], 0

    def __call__(self, claims):
        self.calls += 1
        return with_words(self.words, claims)


def with_words(words, claims):
    return [0.9 if words[0] in claim.passage else 0.1 for claim in claims]


def closure(word):
    def judge(claims):
        return with_words([word], claims)

    judge.version = 1
    return judge


def bound(word):
    judge = partial(with_words, [word])
    judge.version = 1
    return judge


@pytest.mark.parametrize("make", [Mentions, closure, bound])
def test_judges_of_one_source_share_no_scores_and_no_profile(make):
    rows, sleep = [{"text": "On sleep"}, {"text": "On diet"}], make("sleep")
    found = [
        Reasoner(judge=one).screen(rows, "it fits", text="text") for one in (sleep, make("diet"))
    ]
    assert [[row["decision"] for row in own] for own in found] == [["yes", "no"], ["no", "yes"]]
    profile = Reasoner(judge=sleep).fit_rule(rows, "it fits", text="text")
    again = Reasoner(judge=make("sleep"), profile=profile)
    assert (len(again.screen(rows, "it fits", text="text")), again.usage.calls) == (2, 0)
    with pytest.raises(RunError, match="holds for no other judge"):
        Reasoner(judge=make("diet"), profile=profile)
