"""Outcomes, values that are read from a text, and atoms that are tied to a column."""

import random
import re

import pandas as pd
import pytest

from neithernor import Profile, Reasoner, RunError

pytestmark = pytest.mark.filterwarnings("ignore::neithernor.errors.NeitherNorWarning")
POLICY = {
    "values": {
        "age": {"ask": "How old is the applicant?", "type": "number"},
        "claims": {"ask": "What amount is claimed?", "type": "number"},
    },
    "atoms": {"rude": {"text": "it is rude", "column": "Reply"}},
    "outcomes": {
        "deny": "age < 18",
        "escalate": "rude OR sum(claims) > 1000",
        "approve": "otherwise",
    },
}


def reader(claims):
    def answer(claim):
        if claim.kind != "value":
            return 0.9 if "fool" in claim.passage else 0.1
        return re.findall(r"\$[\d.]*\d" if claim.value.several else r"I am (\d+)", claim.passage)

    return list(map(answer, claims))


reader.reads_values = True


def screen(*rows, rule=POLICY, judge=reader, **more):
    rows = [{"text": text, "reply": reply} for text, reply in rows]
    return Reasoner(judge=judge).screen(rows, rule, text="text", **more)


@pytest.mark.parametrize(
    ("text", "reply", "outcome", "missing"),
    [
        ("I am 12 and claim $2000.", "You fool.", "deny", None),
        ("I am 40 and claim $600 and $400.10.", "Fine.", "escalate", None),
        ("I am 40 and claim $600 and $400, you fool.", "Fine.", "approve", None),
        ("I am 40.", "You fool.", "escalate", None),
        ("I am 40.", "Fine.", "unsure", "claims"),
        ("I claim $2000.", "Fine.", "unsure", "age"),
        ("I am 40 and claim $5.", "", "unsure", "rude"),
    ],
)
def test_the_first_outcome_wins_unless_something_unknown_could_change_that(
    text, reply, outcome, missing
):
    (row,) = screen((text, reply))
    assert (row["outcome"], row["missing"], "decision" in row) == (outcome, missing, False)


def test_a_value_has_a_column_and_a_quote():
    frame = pd.DataFrame({"text": ["I am 40 and claim $600 and $5."], "reply": ["Fine."]})
    row = Reasoner(judge=reader).screen(frame, POLICY, text="text", quotes=True).iloc[0]
    assert (row["age"], row["claims"]) == (40, "600; 5")
    assert {'age: "40"', 'claims: "$600"'} <= set(row["quotes"].splitlines())


def test_a_value_that_is_not_in_the_text_is_unknown():
    def inventive(claims):
        return ["99" if claim.kind == "value" else 0.1 for claim in claims]

    inventive.reads_values = True
    (row,) = screen(("I am 40 and claim $5.", "Fine."), judge=inventive)
    assert (row["outcome"], row["age"]) == ("unsure", None)


def test_a_missing_value_is_reported_only_for_the_rows_that_it_leaves_unsure():
    with pytest.warns(UserWarning, match="is unknown in 1 row. The first is row 1"):
        rows = screen(("I am 40.", "You fool."), ("I am 40.", "Fine."))
    assert [row["outcome"] for row in rows] == ["escalate", "unsure"]


def test_a_range_in_plain_words_is_read_as_a_value():
    rows = screen(
        *((f"I am {age}.", "") for age in (17, 18, 66)), rule="the applicant is aged 18 to 65"
    )
    assert [row["decision"] for row in rows] == ["no", "yes", "no"]


@pytest.mark.parametrize("rule", [POLICY, "the applicant is aged 18 to 65"])
def test_a_judge_that_cannot_read_values_is_refused_before_it_is_asked(rule):
    with pytest.raises(RunError, match="reads_values"):
        screen(("I am 40.", ""), rule=rule, judge=lambda claims: pytest.fail("it was asked"))


def test_a_row_for_which_no_outcome_holds_is_unsure():
    (row,) = screen(("Hello.", ""), rule={"outcomes": {"ban": "it is rude"}})
    assert (row["outcome"], row["decided_by"]) == ("unsure", "no outcome clearly holds")


def test_outcomes_are_fitted_with_a_guarantee_and_evaluated():
    def judge(claims):
        return [float(c.passage.split()["ab".index(c.atom[-1])]) for c in claims]

    def table(seed):
        draw, rows = random.Random(seed), []
        for _ in range(400):
            a, b = draw.betavariate(0.3, 0.5), draw.betavariate(0.3, 0.3)
            label = "Deny" if draw.random() < a else "ask" if draw.random() < b else "close"
            rows.append({"text": f"{a:.4f} {b:.4f}", "label": label})
        return rows

    rule = {"outcomes": {"deny": "it is a", "ask": "it is b", "close": "otherwise"}}
    profile = Reasoner(judge=judge).fit_rule(table(0), rule, text="text", max_error=0.15)
    plain, certified = (
        Reasoner(judge=judge, profile=one).evaluate_rule(table(1), rule, text="text").rules[0]
        for one in (None, profile)
    )
    assert plain.structured.accuracy < 0.85 <= certified.structured.accuracy
    assert list(plain.confusions) == ["deny", "ask", "close"]
    with pytest.raises(RunError, match="no outcome; write one of 'deny'"):
        Reasoner(judge=judge).evaluate_rule([{"text": "1 1", "label": "x"}], rule, text="text")


def test_a_question_needs_no_quotes_in_a_rule_file(tmp_path):
    (file := tmp_path / "r.yaml").write_text(
        "values:\n  age: {ask: How old is the applicant?, type: number}\n"
        "outcomes:\n  deny: age < 18  # too young\n  close: otherwise\n"
        "examples:\n  - {text: I am 12., columns: {reply: Sorry.}, expect: deny}\n"
    )
    assert [row["outcome"] for row in screen(("I am 12.", ""), rule=file)] == ["deny"]


def test_a_boolean_column_is_a_condition_by_its_name_but_never_taken_for_its_own_labels():
    rows = [
        {"text": "Hi", "is_vip": flag, "spam": flag, "label": flag} for flag in ("true", "false")
    ]
    found = Reasoner(judge=reader).screen(rows, "is_vip", text="text")
    assert [(row["decision"], row["is_vip"]) for row in found] == [("yes", "true"), ("no", "false")]
    with pytest.raises(RunError, match="may hold an atom's labels"):
        Reasoner(judge=reader).evaluate_rule(rows, "spam", text="text")


@pytest.mark.parametrize(
    ("decide", "scores", "outcome"),
    [
        (None, "0.4 0.45", "close"),
        ("cautious", "0.4 0.45", "unsure"),
        ("cautious", "0.01 0.02", "close"),
        ("likelier", "0.4 0.45", "deny"),
    ],
)
def test_outcomes_follow_the_way_to_decide(decide, scores, outcome):
    def judge(claims):
        return [float(c.passage.split()["ab".index(c.atom[-1])]) for c in claims]

    rule = {"outcomes": {"deny": "it is a", "ask": "it is b", "close": "otherwise"}}
    assert screen((scores, ""), rule=rule, judge=judge, decide=decide)[0]["outcome"] == outcome


def test_a_guarantee_covers_the_values_that_are_read():
    def rows(misread):
        ages = (12 if misread and n % 3 == 0 else 40 for n in range(200))
        return [
            {"text": f"I am {age}. {'fool' * (n % 2)} #{n}", "label": n % 2}
            for n, age in enumerate(ages)
        ]

    rule = {"values": {"age": POLICY["values"]["age"]}, "rule": "it is rude AND age >= 18"}
    with pytest.raises(RunError, match="ruled out by a value"):
        Reasoner(judge=reader).fit_rule(rows(True), rule, text="text", min_recall=0.9)
    profile = Reasoner(judge=reader).fit_rule(rows(False), rule, text="text", min_recall=0.9)
    fitted = Reasoner(judge=reader, profile=Profile.model_validate_json(profile.to_json()))
    assert fitted.screen(rows(False)[1:2], rule, text="text")[0]["decision"] == "yes"
    rule["values"] = {"age": {"ask": "How old is the dog?", "type": "number"}}
    with pytest.raises(RunError, match="does not hold for the value 'age'"):
        fitted.screen(rows(False), rule, text="text")


def test_a_tied_column_is_text_enough_to_fit_and_evaluate_on():
    rows = [{"text": "", "reply": f"{'fool' * (n % 2)} {n}", "label": n % 2} for n in range(10)]
    rule = {"atoms": POLICY["atoms"], "rule": "rude"}
    assert "10 rows" in Reasoner(judge=reader).fit_rule(rows, rule, text="text").fitted_on
    found = Reasoner(judge=reader).evaluate_rule(rows, rule, text="text", compare="direct")
    assert (found.skipped, found.mean_auc) == (0, {"structured": 1, "direct": 1})
