import json
import math
import random
import re

import pandas as pd
import pytest

from neithernor import Reasoner, RunError

RULE = {"atoms": {"red": "it is red", "big": "it is big"}, "rule": "red AND NOT big"}


def things(count, seed=0, noise=1.0):
    """Each text holds the logits that the mock gives it. `big` says yes to nearly everything."""
    draw = random.Random(seed)
    rows = []
    for _ in range(count):
        red, big = draw.random() < 0.5, draw.random() < 0.3
        logits = (4 * red - 2 + draw.gauss(0, noise), 4 * big + 2 + draw.gauss(0, noise))
        rows.append(("red={:.2f} big={:.2f}".format(*logits), red, big, red and not big))
    return pd.DataFrame(rows, columns=["text", "red", "big", "label"])


def score(text):
    atom = re.findall(r"it is (\w+)", text)[-1]
    found = re.search(rf"{atom}=(\S+\d)", text)
    return 1 / (1 + math.exp(-float(found[1]))) if found else 0.5


def judge(claims):
    return [score(f"{claim.passage} {claim.atom}") for claim in claims]


@pytest.fixture
def reasoner():
    return lambda profile=None: Reasoner(judge=judge, profile=profile)


def measure(reasoner, noise=1.0):
    return reasoner.evaluate_rule(things(400, 99, noise), RULE, text="text").rules[0].structured


@pytest.mark.parametrize(
    ("columns", "base_rate"),
    [(["red", "big"], None), (["label"], None), ([], {"big": 0.3, "red": 0.5})],
    ids=["atom labels", "rule labels", "base rates"],
)
def test_a_hundred_rows_mend_an_atom_that_says_yes_to_everything(reasoner, columns, base_rate):
    with pytest.warns(UserWarning, match="says yes to 'it is big'"):
        profile = reasoner().fit_rule(
            things(100)[["text", *columns]], RULE, text="text", base_rate=base_rate
        )
    assert measure(reasoner()).balanced_accuracy < 0.6
    assert measure(reasoner(profile)).balanced_accuracy > 0.9


@pytest.mark.filterwarnings("ignore:the model says")
class TestWithProfile:
    def test_a_row_does_not_depend_on_its_neighbours(self, reasoner):
        table = things(50)
        fitted = reasoner(reasoner().fit_rule(table, RULE, text="text"))
        for lazy in (False, True):
            whole, one = (
                fitted.screen(t[["text"]], RULE, text="text", lazy=lazy)
                for t in (table, table[7:8])
            )
            pd.testing.assert_frame_equal(whole[7:8], one)

    def test_max_error_sends_doubtful_rows_to_unsure(self, reasoner):
        profile = reasoner().fit_rule(things(600, noise=2.5), RULE, text="text", max_error=0.1)
        scores = measure(reasoner(profile), 2.5)
        assert scores.accuracy >= 0.9
        assert 0.1 < scores.unsure < 0.8

    def test_min_recall_takes_45_positives_and_keeps_them(self, reasoner):
        table = things(300, noise=2.5)
        enough = table[table.label.cumsum() <= 45]
        with pytest.raises(RunError, match=r"needs 45 labelled rows.*has 44"):
            reasoner().fit_rule(
                table[table.label.cumsum() <= 44], RULE, text="text", min_recall=0.95
            )
        profile = reasoner().fit_rule(enough, RULE, text="text", min_recall=0.95)
        assert measure(reasoner(profile), 2.5).recall >= 0.95

    def test_both_guarantees_hold_together(self, reasoner):
        limits = {"max_error": 0.15, "min_recall": 0.95}
        profile = reasoner().fit_rule(things(900, noise=2), RULE, text="text", **limits)
        scores = measure(reasoner(profile), 2)
        assert (scores.accuracy >= 0.85, scores.recall >= 0.95) == (True, True)

    @pytest.mark.parametrize(
        ("rule", "more", "gap"),
        [
            ("it is red OR it is big", {}, "the rule it is red OR it is big"),
            (RULE, {"lazy": True}, "--lazy"),
            (RULE, {"chunk_size": 200}, "this --chunk-size"),
        ],
    )
    def test_a_guarantee_that_would_not_hold_is_refused(self, reasoner, rule, more, gap):
        table = things(200)
        fitted = reasoner(reasoner().fit_rule(table, RULE, text="text", min_recall=0.9))
        with pytest.raises(RunError, match=f"guarantee does not hold for {gap}"):
            fitted.screen(table[["text"]][:3], rule, text="text", **more)


def test_rows_tied_at_the_certified_confidence_are_decided():
    def judge(claims):
        return [float(claim.passage.split()[0]) for claim in claims]

    rows = [{"text": f"0.1 row {n}", "label": False} for n in range(190)]
    rows += [{"text": f"0.6 row {n}", "label": n % 2 == 0} for n in range(110)]
    profile = Reasoner(judge=judge).fit_rule(rows, "it is red", text="text", max_error=0.1)
    (found,) = Reasoner(judge=judge, profile=profile).screen(rows[:1], "it is red", text="text")
    assert found["decision"] == "no"


def test_a_screened_tables_probabilities_are_not_taken_for_labels(reasoner):
    screened = reasoner().screen(things(20)[["text", "label"]], RULE, text="text")
    assert "20 of them" in reasoner().fit_rule(screened, RULE, text="text").fitted_on


def test_too_few_labels_are_refused_before_any_call(server):
    with pytest.raises(RunError, match="at least 33 rows"):
        Reasoner(base_url=server.url).fit_rule(things(20), RULE, text="text", max_error=0.1)
    assert not server.calls


def test_the_commands_fit_suggest_and_evaluate(server, run, tmp_path):
    server.score = score
    table, rule, profile = (tmp_path / name for name in ("t.csv", "r.yaml", "p.json"))
    rule.write_text(json.dumps(RULE))
    labelled = things(80)[["text", "label"]].rename(columns={"label": "Keep"})
    spare = pd.DataFrame({"text": ["red=-9.0 big=9.0", "red=0.1 big=0.1"]})
    pd.concat([labelled, spare]).to_csv(table, index=False)
    shared = (table, "--text", "text", "--rule", rule, "--label", "keep", "--base-url", server.url)
    fitted = run("fit-rule", *shared, "-o", profile)
    assert "82 rows, 80 of them with labels" in fitted.err
    assert fitted.err.index("line 83") < fitted.err.index("line 82")
    shared += ("--profile", profile, "--compare", "direct", "--train", table)
    means = json.loads(run("eval-rule", *shared, "--json").out)["mean_auc"]
    assert means["structured"] > 0.95 > means["direct"]
    assert "Mean AUC: structured 0.9" in run("eval-rule", *shared).out
