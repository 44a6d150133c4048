import csv
import json
from functools import partial

import pyarrow as pa
import pytest
from mock_server import MockServer, failure
from saved import items_of, section_of

from neithernor import Reasoner, write_report
from neithernor.cli import main
from neithernor.errors import NeitherNorWarning

RULE = "sunny AND NOT windy"
# The text, what the model says to each atom, then the labels of each atom and of the rule.
ROWS = [
    ("first day out", 0.9, 0.1, 1, 0, 1),
    ("second day out", 0.9, 0.8, 1, 1, 0),
    ("third day out", 0.2, 0.1, 1, 0, 1),
    ("fourth day out", 0.6, 0.4, 1, 0, 1),
]
LABELS = ("--label", "good", "--label", "sunny=sun", "--label", "windy=wind")


def score(prompt):
    return next((row[1 + ("windy" in prompt)] for row in ROWS if row[0] in prompt), 0.5)


@pytest.fixture
def screen(tmp_path):
    table = tmp_path / "days.csv"
    with table.open("w", newline="") as file:
        rows = [(row[0], *row[3:]) for row in ROWS] + [("", 0, 0, 0), ("refused", 0, 0, 0)]
        csv.writer(file).writerows([("note", "sun", "wind", "good"), *rows])

    def run(name="out.csv", *flags, rule=RULE, table=table):
        with MockServer(score=score) as server:
            server.fault = lambda call: failure(400) if "refused" in call.text else None
            model = ["--base-url", server.url, "--model", "mock", "--elicit", "yes-no"]
            call = ["screen", str(table), "--text", "note", "--rule", rule, *model, *flags]
            call += ["--decide", "likelier"]
            assert main([*call, "-o", str(tmp_path / name)]) == 1
        return tmp_path / name

    return run


@pytest.fixture
def report(tmp_path):
    def run(path, *flags, status=0):
        output = tmp_path / "page.html"
        assert main(["report", str(path), "-o", str(output), *flags]) == status
        return output.read_text("utf-8") if output.exists() else None

    return run


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "json", "parquet", "xlsx"])
def test_every_format_gives_the_decisions_with_no_flags(screen, report, suffix):
    html = report(screen(f"out.{suffix}"))
    items = items_of(html)
    assert [one["flags"] for one in items] == [["yes"], *[["no"]] * 3, ["unsure"], ["failed"]]
    assert items[0]["text"] == "first day out"
    assert [atom[:2] for atom in items[0]["atoms"]] == [["sunny", 0.9], ["windy", 0.1]]
    assert "<svg" in section_of(html, "spread")
    assert "--label" in section_of(html, "accuracy")


def test_the_rule_gives_the_tree_and_the_smallest_change(screen, report):
    first = items_of(report(screen(), "--rule", RULE))[0]
    assert first["options"][0][-1] == ["AND", True, [0, ["NOT", True, [1]]]]
    ((atom, *change),) = first["flip"]["changes"]
    # The boundary is at 0.5556 for the one atom, and 0.4444 for the other.
    assert change == [["0.90", "0.55"], ["0.10", "0.45"]][atom]


def test_labels_give_the_accuracy_and_the_causes_of_misses(screen, report):
    html = report(screen(), "--rule", RULE, *LABELS)
    assert [one["id"] for one in items_of(html) if "wrong" in one["flags"]] == ["3", "4"]
    assert "<dd>50.0%</dd>" in html
    assert "1 evidence" in section_of(html, "misses")
    assert "1 composition" in section_of(html, "misses")


def test_labels_need_no_rule(screen, report):
    html = report(screen(), "--label", "good")
    assert "<dd>50.0%</dd>" in html
    assert "--rule" in section_of(html, "misses")


@pytest.mark.parametrize("rule", ["sunny OR windy", "sunny AND NOT rainy"])
def test_another_rule_is_refused(screen, report, capsys, rule):
    assert report(screen(), "--rule", rule, status=2) is None
    assert "was screened with" in capsys.readouterr().err


def test_named_rules_under_a_prefix_are_told_apart(tmp_path, screen, report):
    rules = tmp_path / "rules.yaml"
    rules.write_text(f"rules:\n  picnic: {RULE}\n  kite: windy\n")
    path = screen("out.csv", "--prefix", "v2.", rule=str(rules))
    html = report(path, "--rule", str(rules), *LABELS[2:])
    second = [(one["group"], one["answer"], one["key"]) for one in items_of(html)[2:4]]
    assert second == [("picnic", "no", "no"), ("kite", "yes", "yes")]
    assert "<h3>kite</h3>" in section_of(html, "accuracy")


def test_a_table_screened_twice_needs_a_prefix(screen, report, capsys):
    twice = screen("twice.csv", "--prefix", "b_", rule="windy", table=screen())
    assert report(twice, status=2) is None
    assert "--prefix" in capsys.readouterr().err
    for prefix, answer in (("b_", "no"), ("", "yes")):
        assert items_of(report(twice, f"--prefix={prefix}"))[0]["answer"] == answer


def test_atoms_that_were_not_asked_get_no_probability(screen, report):
    third = items_of(report(screen("out.csv", "--lazy"), "--rule", RULE))[2]
    assert [atom[1] for atom in third["atoms"]] == [0.2, None]
    assert "flip" not in third


def test_columns_added_afterwards_may_hold_labels_and_a_spoilt_cell_fails_alone(tmp_path, report):
    path = tmp_path / "out.csv"
    path.write_text(
        "note;decision;probability;decided_by;an error;error;label;my error\n"
        "a long note;Yes;0,9;an error;0,9;;1;\n"
        "another note;yes;high;an error;0,9;;1;\n"
    )
    good, bad = items_of(report(path, status=1))
    assert (good["probability"], good["key"], good["atoms"][0][0]) == (0.9, "yes", "an error")
    assert "'high' is no probability" in bad["notes"][0]


@pytest.mark.parametrize("flags", [(), ("--rule", RULE)])
def test_reordered_and_added_columns_change_nothing(tmp_path, screen, report, flags):
    path = screen()
    with path.open(newline="") as file:
        rows = [row | {"my score": 0.25, "parse error": ""} for row in csv.DictReader(file)]
    order = ["my score", "error", "windy", "good", "decided_by", "note", "parse error", "decision"]
    order += ["sun", "sunny", "probability", "missing", "wind"]
    with (tmp_path / "moved.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, order)
        writer.writeheader()
        writer.writerows(rows)
    before, after = (
        [item | {"atoms": sorted(item.get("atoms", []))} for item in items_of(html)]
        for html in (report(one, *flags, *LABELS) for one in (path, tmp_path / "moved.csv"))
    )
    assert after == before
    assert [atom[0] for atom in after[0]["atoms"]] == ["sunny", "windy"]


def test_an_atom_that_decided_no_row_is_listed_and_a_users_score_is_not(tmp_path, report):
    path = tmp_path / "out.csv"
    path.write_text(
        "key,note,score,decision,probability,decided_by,wet,cold,judged_by,error\n"
        "k7,a long note,0.3,no,0.05,NOT wet,0.1,0.5,student,\n"
    )
    (item,) = items_of(report(path))
    assert (item["id"], [atom[0] for atom in item["atoms"]]) == ("k7", ["wet", "cold"])
    assert "Judged by: student" in item["notes"]
    assert items_of(report(path, "--id", "score"))[0]["id"] == "0.3"


def test_the_figures_are_those_of_eval_rule(tmp_path, screen, report, run):
    html = section_of(report(screen(), "--label", "good"), "rules")
    with MockServer(score=score) as server:
        server.fault = lambda call: failure(400) if "refused" in call.text else None
        model = ["--base-url", server.url, "--model", "mock", "--elicit", "yes-no", "--json"]
        call = ["eval-rule", tmp_path / "days.csv", "--text", "note", "--rule", RULE, *model]
        (rule,) = json.loads(run(*call, "--label", "good", "--decide", "likelier").out)["rules"]
    found = rule["structured"]
    assert f"<td>{found['recall']:.1%}</td><td>{found['precision']:.1%}</td>" in html
    assert f"<td>{found['auc']['value']:.2f} " in html


def test_a_warning_about_the_rule_is_on_the_page(screen, report):
    html = report(screen(rule="sunny and calm"))
    assert "is one atom" in section_of(html, "warnings")


@pytest.mark.parametrize("with_rule", [False, True])
def test_a_frame_screened_with_conditions_and_quotes_gives_a_page(tmp_path, with_rule):
    def judge(claims):
        return [0.9 if "sun" in claim.passage else 0.2 for claim in claims]

    days = pa.table({"note": ["It was dry. The sun shone."] * 3, "year": [2020, 1990, None]})
    rule = "year >= 2010 AND sunny"
    with pytest.warns(NeitherNorWarning, match="unknown in 1 row."):
        screened = Reasoner(judge=judge).screen(days, rule, text="note", quotes=True)
    write_report(screened, tmp_path / "page.html", rule=rule if with_rule else None)
    new, old, undated = items_of((tmp_path / "page.html").read_text("utf-8"))
    assert [one["answer"] for one in (new, old, undated)] == ["yes", "no", "unsure"]
    assert new["quotes"] == ['sunny: "The sun shone."']
    assert [atom[:2] for atom in old["atoms"]] == [["year >= 2010", 0], ["sunny", None]]


def by_numbers(claims):
    """A text such as `0.9 0.2` gives the scores of the atoms `it is a` and `it is b`."""
    return [float(claim.passage.split()["ab".index(claim.atom[-1])]) for claim in claims]


def items_for(screened, tmp_path, **flags):
    write_report(screened, tmp_path / "page.html", **flags)
    return items_of((tmp_path / "page.html").read_text("utf-8"))


@pytest.mark.parametrize("decide", ["confident", "likelier", "cautious"])
@pytest.mark.parametrize("rule", ["it is a AND it is b", "it is a OR NOT it is b"])
def test_reasons_are_those_of_screen_and_each_change_gives_its_answer(tmp_path, rule, decide):
    chances = (0.02, 0.22, 0.42, 0.62, 0.72, 0.97)
    screen = partial(Reasoner(judge=by_numbers).screen, rule=rule, decide=decide)
    rows = screen([f"{a} {b}" for a in chances for b in chances])
    items = items_for(rows, tmp_path)
    for row, item in zip(rows, items, strict=True):
        reasons = [f"{'' if a[2] else 'NOT '}{a[0]}" for a in item["atoms"] if a[5]]
        assert not reasons or "; ".join(reasons) == row["decided_by"]
        assert item["options"][0][-1][1] in (None, {"yes": True, "no": False}.get(row["decision"]))
        if "flip" in item:
            scores = row["text"].split()
            for place, _, after in item["flip"]["changes"]:
                scores[place] = after
            assert screen(" ".join(scores))["decision"] in item["flip"]["answer"].split(" or ")
    assert sum("flip" in item for item in items) > 12


@pytest.mark.parametrize("suffix", ["parquet", "xlsx"])
def test_the_record_stands_in_for_rule_and_text(tmp_path, jsonl, suffix):
    rows = [{"scores": "0.9 0.1", "other": "A much longer column that was never judged."}]
    path, reasoner = tmp_path / f"out.{suffix}", Reasoner(judge=by_numbers)
    reasoner.screen_file(jsonl(rows), "it is a AND NOT it is b", text="scores", output=path)
    (item,) = items_for(path, tmp_path)
    assert (item["text"], item["options"][0][-1][:2]) == ("0.9 0.1", ["AND", True])


def test_a_label_may_be_unsure(tmp_path):
    labels = {"0.9 0": "yes", "0.4 0": "unsure", "0.8 0": "Unsure", "0.45 0": "no"}
    rows = [{"text": text, "label": label} for text, label in labels.items()]
    items = items_for(Reasoner(judge=by_numbers).screen(rows, "it is a", text="text"), tmp_path)
    assert [one["flags"] for one in items] == [["yes"], ["unsure"], ["yes", "wrong"], ["unsure"]]
    assert "<dd>50.0%</dd>" in (tmp_path / "page.html").read_text("utf-8")
