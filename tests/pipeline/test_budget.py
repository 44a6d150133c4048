import random
from collections import Counter

import pandas as pd
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from neithernor import Reasoner, RunError

RULE = {"atoms": {"pet": "it is about a pet", "late": "it is late"}, "rule": "pet AND NOT late"}
WORDS = "the a our bill train house paper report office road garden window table went saw".split()  # noqa: SIM905


def notes(count, seed=0):
    """One in ten names a puppy, and one in four a delay."""
    draw = random.Random(seed)
    extras = (
        ["puppy"] * (draw.random() < 0.1) + ["delayed"] * (draw.random() < 0.25)
        for _ in range(count)
    )
    return pd.DataFrame({"text": [" ".join(draw.sample(WORDS, 5) + extra) for extra in extras]})


class Teacher:
    def __init__(self):
        self.claims = []

    def __call__(self, claims):
        self.claims += claims
        cues = ("puppy" if "pet" in claim.atom else "delayed" for claim in claims)
        return [
            0.95 if cue in claim.passage else 0.05 for cue, claim in zip(cues, claims, strict=True)
        ]


def truth(table):
    return table.text.str.contains("puppy") & ~table.text.str.contains("delayed")


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    teacher, file = Teacher(), tmp_path_factory.mktemp("student") / "notes.student"
    found = Reasoner(judge=teacher).screen(
        notes(600), RULE, text="text", budget=100, save_student=file
    )
    return teacher, found, file


def test_the_budget_goes_where_it_matters_and_the_judges_scores_stay(taught):
    teacher, found, _ = taught
    assert Counter(claim.atom for claim in teacher.claims) == dict.fromkeys(
        RULE["atoms"].values(), 100
    )
    pets = [claim.passage for claim in teacher.claims if "pet" in claim.atom]
    assert sum("puppy" in text for text in pets) > 30  # a random hundred would have ten
    assert ((found.decision == "yes") == truth(found)).mean() > 0.98
    says_model = found.judged_by.str.contains("^model|for pet")
    assert says_model.equals(found.text.isin(pets))
    assert set(found.pet[says_model]) == {0.05, 0.95}
    assert not found.pet[~says_model].isin([0.05, 0.95]).any()


def test_a_student_learns_from_signs_past_the_start_of_a_text():
    table = notes(300)
    table["text"] = ("word " * 130 + table.text).str.replace("puppy", "?")
    found = Reasoner(judge=lambda claims: [0.05 + 0.9 * ("?" in c.passage) for c in claims]).screen(
        table, "it asks", text="text", budget=60
    )
    own = found[found.judged_by == "student"]
    asks = own.text.str.contains("?", regex=False)
    assert own.probability[asks].min() > own.probability[~asks].max()


def test_a_seed_repeats_a_run_whatever_the_rows_order(taught):
    table = notes(600)[::-1]
    again, other = (
        Reasoner(judge=Teacher(), seed=seed).screen(table, RULE, text="text", budget=100)[::-1]
        for seed in (0, 1)
    )
    pd.testing.assert_frame_equal(again, taught[1])
    assert not other.judged_by.equals(again.judged_by)


def test_a_saved_student_needs_no_judge_and_gives_the_scores_it_gave(taught):
    _, found, file = taught
    reasoner = Reasoner("no/such-model")
    table = pd.concat([found[["text"]], notes(200, seed=1)], ignore_index=True)
    again = reasoner.screen(table, RULE, text="text", student=file)
    assert (set(again.judged_by), reasoner.usage.calls) == ({"student"}, 0)
    own = found.judged_by == "student"
    assert again.probability[:600][own].tolist() == pytest.approx(found.probability[own].tolist())
    assert ((again.decision == "yes") == truth(again))[600:].mean() > 0.97
    with pytest.raises(RunError, match="has not learnt 'it is red'"):
        reasoner.screen(table, "it is red", text="text", student=file)


def test_a_damaged_or_newer_student_is_refused(taught, tmp_path):
    def refusal(file):
        with pytest.raises(RunError) as error:
            Reasoner().screen(notes(1), RULE, text="text", student=file)
        return str(error.value)

    (tmp_path / "cut").write_bytes(taught[2].read_bytes()[:5000])
    with safe_open(taught[2], "numpy") as file:
        header = file.metadata()["student"].replace('"version":2', '"version":3')
    save_file(load_file(taught[2]), tmp_path / "newer", {"student": header})
    assert all("cannot read the student" in refusal(tmp_path / name) for name in ("cut", "absent"))
    assert "newer neithernor" in refusal(tmp_path / "newer")


def test_a_student_that_cannot_learn_the_judge_is_pointed_out():
    def whimsical(claims):
        return [random.Random(claim.passage).random() for claim in claims]

    with pytest.warns(UserWarning, match=r"of 20 random rows \(95% interval.*Do not rely"):
        Reasoner(judge=whimsical).screen(notes(200), "it is odd", text="text", budget=100)


def test_a_table_within_the_budget_is_judged_whole_and_failures_stay_failures():
    def judge(claims):
        return [None if claim.passage == "bad" else 0.9 for claim in claims]

    table = pd.DataFrame({"text": ["good", "", "bad"]})
    with pytest.warns(UserWarning, match="1 row failed"):
        found = Reasoner(judge=judge).screen(table, "it is fine", text="text", budget=5)
    assert found.decision.fillna("").tolist() == ["yes", "unsure", ""]
    assert found.judged_by.fillna("").tolist() == ["model", "", ""]


def test_a_guarantee_is_never_put_over_a_student():
    table = notes(300).assign(label=truth)
    profile = Reasoner(judge=Teacher()).fit_rule(table, RULE, text="text", max_error=0.1)
    with pytest.raises(RunError, match="does not hold for a student"):
        Reasoner(judge=Teacher(), profile=profile).screen(table, RULE, text="text", budget=50)


def test_the_command_estimates_reports_and_resumes_on_a_server(run, server, tmp_path):
    server.score = lambda text: 0.9 if "delayed" in text else 0.1
    notes(200).to_csv(tmp_path / "t.csv", index=False)
    command = (
        "screen",
        tmp_path / "t.csv",
        "--text",
        "text",
        "--rule",
        "it is late",
        "--budget",
        60,
    )
    command += ("--base-url", server.url, "--model", "mock")
    assert "about 60 calls" in run(*command, "--dry-run").out
    assert run(*command, "-o", tmp_path / "absent" / "out.csv").status == 2
    assert not server.calls
    first, second = run(*command), run(*command)
    assert (len(server.calls), first.out) == (60, second.out)
    assert "agreement with the judge is 100% of 12 random rows" in first.err
