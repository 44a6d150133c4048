import contextlib
import io
import json
import random
import re
import subprocess
import sys
from pathlib import Path

import invented
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mock_server import failure
from saved import HOSTILE, OPTIONS, items_of, marked, question, save, section_of, solved

from neithernor import Failure, Reasoner, Result, write_report
from neithernor.cli import main
from neithernor.cli.display import show_result
from neithernor.report import page
from neithernor.report.content import Forecast, error_by_share, reliability

CHARTS = ("accuracy", "reliability", "coverage", "misses")


@pytest.fixture
def report(tmp_path):
    def run(path, *flags, status=0):
        output = tmp_path / "page.html"
        assert main(["report", str(path), "-o", str(output), *flags]) == status
        return output.read_text("utf-8") if output.exists() else None

    return run


@pytest.fixture
def results(tmp_path):
    return save(tmp_path / "results.jsonl", solved(marked()))


def test_saved_results_give_every_chart_and_the_items_that_eval_gives(tmp_path, report, results):
    questions = tmp_path / "questions.jsonl"
    questions.write_text("\n".join(map(json.dumps, marked())))
    assert main(["eval", str(questions), "--report", str(tmp_path / "eval.html")]) == 0
    saved, direct = report(results), (tmp_path / "eval.html").read_text("utf-8")
    assert items_of(saved) == items_of(direct)
    for name in CHARTS:
        assert "<svg" in section_of(saved, name)
        assert section_of(saved, name) == section_of(direct, name)
    assert "<dd>75.0%</dd>" in saved
    assert "1 evidence" in section_of(saved, "misses")


def test_items_are_marked_wrong_unsure_and_overruled(report, results):
    flags = [item["flags"] for item in items_of(report(results))]
    assert flags == [[], ["overruled"], ["wrong"], ["unsure"]]


def test_an_evaluation_writes_its_own_page(tmp_path):
    Reasoner(cache=False).evaluate(marked()).report(tmp_path / "page.html")
    assert len(items_of((tmp_path / "page.html").read_text("utf-8"))) == 4


def test_without_right_answers_each_chart_says_what_would_fill_it(tmp_path, report):
    html = report(save(tmp_path / "r.jsonl", solved([question("Which?", 0.9, 0.1, 0.8)])))
    for name in CHARTS:
        assert "This needs" in section_of(html, name)
    assert "<svg" in section_of(html, "spread")
    assert items_of(html)[0]["answer"] == "B"


def test_without_atom_labels_only_the_misses_are_left_out(tmp_path, report):
    rows = solved([question("Which?", 0.9, 0.1, 0.8, label=1)])
    html = report(save(tmp_path / "r.jsonl", rows))
    assert [name for name in CHARTS if "<svg" not in section_of(html, name)] == ["misses"]
    assert "atom_labels" in section_of(html, "misses")


def test_failures_and_abstentions_are_listed(tmp_path, report):
    held = solved(marked())[0].model_copy(update={"abstained": True, "choice": None})
    html = report(save(tmp_path / "r.jsonl", [held, Failure(id="x", error="too long")]))
    abstained, failed = items_of(html)
    assert abstained["flags"] == ["unsure"]
    assert "held back" in abstained["notes"][0]
    assert failed == {"id": "x", "text": "too long", "group": None, "flags": ["failed"]}
    assert "1 unusable or unlabelled item is left out" in html


def test_results_that_all_failed_still_give_a_page(tmp_path, report):
    html = report(save(tmp_path / "r.jsonl", [Failure(id=0, error="too long")]))
    assert items_of(html)[0]["text"] == "too long"


@pytest.mark.parametrize(
    "spoil",
    [
        lambda line: line[:40],
        lambda line: json.dumps(json.loads(line) | {"confidence": "high"}),
        lambda line: json.dumps(json.loads(line) | {"confidence": 7}),
        lambda line: json.dumps(json.loads(line) | {"valid": [9]}),
    ],
)
def test_a_spoilt_line_fails_alone(report, results, capsys, spoil):
    lines = results.read_text("utf-8").splitlines()
    results.write_text("\n".join([*lines, spoil(lines[0])]), "utf-8")
    *good, bad = items_of(report(results, status=1))
    assert len(good) == 4
    assert "results.jsonl, line 5" in bad["text"]
    assert bad["text"] in capsys.readouterr().err


def test_version_1_results_still_open_whole(report):
    stored = Path(__file__).parent / "version-1.jsonl"
    answered, failed = items_of(report(stored))
    assert (answered["text"], answered["flags"]) == ("Which grow on trees?", ["overruled"])
    assert failed["text"] == "too long"
    saved = json.loads(stored.read_text("utf-8").splitlines()[0])
    assert Result.model_validate(saved).model_dump(mode="json", include=set(saved)) == saved


def test_an_unknown_version_is_refused(report, results, capsys):
    results.write_text(results.read_text("utf-8").replace('"version":1', '"version":2'), "utf-8")
    assert report(results, status=2) is None
    assert "line 1: the results are of version '2'" in capsys.readouterr().err


def test_questions_in_place_of_results_are_refused(tmp_path, report, capsys):
    path = tmp_path / "questions.jsonl"
    path.write_text(json.dumps(marked()[0]))
    assert report(path, status=2) is None
    assert "Give what `solve` or `screen` wrote" in capsys.readouterr().err


def test_flags_for_screened_tables_are_refused_for_questions(report, results, capsys):
    assert report(results, "--rule", "a AND b", status=2) is None
    assert "for a table that `screen` wrote" in capsys.readouterr().err


def test_the_page_never_replaces_the_results(results):
    before = results.read_bytes()
    assert main(["report", str(results), "-o", str(results)]) == 2
    assert results.read_bytes() == before


def test_users_text_is_never_markup(tmp_path):
    questions = [one | {"qa_type": HOSTILE + one["qa_type"]} for one in marked()]
    evaluation = Reasoner(cache=False).evaluate(questions)
    named = evaluation.methods[0].model_copy(update={"name": "<img>$^$問", "model": HOSTILE})
    evaluation.model_copy(update={"methods": (named,)}).report(tmp_path / "page.html")
    html = (tmp_path / "page.html").read_text("utf-8")
    assert "<img" not in html
    assert html.count("</script>") == 2
    assert "&lt;img&gt;$^$問</text>" in html
    assert items_of(html)[3]["text"] == HOSTILE


def test_past_the_limit_the_page_says_that_it_lists_only_some(report, results, monkeypatch):
    monkeypatch.setattr(page, "MAX_LISTED", 2)
    html = report(results)
    assert len(items_of(html)) == 2
    assert "Only the first 2 of 4 are listed" in html
    assert "<dd>75.0%</dd>" in html


def test_a_report_imports_no_model_library(tmp_path, results):
    program = (
        "import sys; from neithernor.cli import main; status = main(sys.argv[1:]); "
        "print(status, {'torch', 'transformers', 'openai'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", program, "report", results, "-o", tmp_path / "page.html"]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "0 set()\n"


@pytest.fixture
def mixed(jsonl, server):
    """Questions of which the server refuses one and another cannot be read, and its flags."""
    server.fault = lambda call: failure(400) if "refused" in call.text else None
    rows = [{"question": f"Which {n}?", "choices": OPTIONS, "label": n % 3} for n in range(5)]
    rows[2:2] = [rows[0] | {"question": "Which are refused?"}, rows[0] | {"choices": []}]
    return jsonl(rows), "--base-url", server.url, "--model", "mock"


def test_a_failed_row_counts_as_it_does_in_eval(tmp_path, run, report, mixed):
    assert run("solve", *mixed, "-o", tmp_path / "r.jsonl").status == 1
    run("eval", *mixed, "--report", tmp_path / "eval.html")
    saved, direct = report(tmp_path / "r.jsonl"), (tmp_path / "eval.html").read_text("utf-8")
    assert section_of(saved, "accuracy") == section_of(direct, "accuracy")
    assert "structured: 1 failed and count as wrong" in saved
    assert "1 unusable or unlabelled item is left out" in saved


def test_what_eval_saves_gives_its_own_page_again_with_every_method(tmp_path, run, report, mixed):
    flags = ("--compare", "direct", "--compare", "question-hidden", "--runs", 2)
    run("eval", *mixed, *flags, "-o", tmp_path / "r.jsonl", "--report", tmp_path / "eval.html")
    lines = [json.loads(line) for line in (tmp_path / "r.jsonl").read_text("utf-8").splitlines()]
    assert len(lines) == 4 * 2 * 6 + 1
    html = report(tmp_path / "r.jsonl")
    assert html == (tmp_path / "eval.html").read_text("utf-8")
    assert [name for name, *_ in items_of(html)[0]["others"]] == ["direct", "question-hidden"]


def test_what_eval_saves_as_a_table_gives_the_same_accuracy(tmp_path, run, report, mixed):
    saving = ("-o", tmp_path / "r.csv", "--report", tmp_path / "eval.html")
    run("eval", *mixed, "--compare", "direct", *saving)
    direct = (tmp_path / "eval.html").read_text("utf-8")
    assert section_of(report(tmp_path / "r.csv"), "accuracy") == section_of(direct, "accuracy")


def test_eval_refuses_a_bad_output_before_any_call(tmp_path, run, mixed, server):
    assert run("eval", *mixed, "-o", tmp_path / "none" / "r.jsonl").status == 2
    assert run("eval", *mixed, "-o", mixed[0]).status == 2
    assert not server.calls


def test_an_item_that_one_method_lacks_is_in_no_figure(tmp_path, report, capsys):
    Reasoner(cache=False).evaluate(marked()).save(path := tmp_path / "r.jsonl")
    path.write_text("".join(path.read_text("utf-8").splitlines(True)[:-1]), "utf-8")
    assert "<dd>66.7%</dd>" in report(path)
    assert "leave out 1 item," in capsys.readouterr().err


@pytest.mark.parametrize("suffix", ["xlsx", "csv", "parquet"])
def test_a_table_that_solve_wrote_gives_a_page(tmp_path, run, report, jsonl, suffix):
    run("solve", jsonl(marked()), "-o", path := tmp_path / f"answers.{suffix}")
    html = report(path)
    assert "<dd>75.0%</dd>" in html
    shown = [(one["id"], one["answer"], one["flags"]) for one in items_of(html)]
    assert shown == [("0", "B", []), ("1", "B", []), ("2", "A", ["wrong"]), ("3", "B", ["unsure"])]


def test_the_apostrophe_that_guards_a_csv_cell_is_not_shown(tmp_path, run, report, jsonl):
    texts = ["-5 or 5?", "=SUM(A1)?", "'Tis which?"]
    rows = [question(text, 0.9, 0.1, 0.8, id=f"@{n}") for n, text in enumerate(texts)]
    run("solve", jsonl(rows), "-o", path := tmp_path / "answers.csv")
    assert "'=SUM" in path.read_text("utf-8")
    shown = [(one["id"], one["text"]) for one in items_of(report(path))]
    assert shown == [(row["id"], row["question"]) for row in rows]


def test_a_table_of_the_first_release_gives_a_page_and_a_spoilt_answer_fails_alone(
    tmp_path, report
):
    (path := tmp_path / "answers.csv").write_text(
        "id,question,qa_type,choice,answer,answer_text,confidence,abstained,key,correct,notes,error\n"
        'a,Which?,AND,,"A, C",x,0.6,True,none,False,,\nb,Why?,AND,0,first,x,0.6,False,A,True,,\n'
    )
    html = report(path, status=1)
    held, spoilt = items_of(html)
    assert (held["answer"], held["key"], held["flags"]) == ("A, C", "none", ["wrong", "unsure"])
    assert "'first' is no answer" in spoilt["text"]
    assert "1 of 1 answers were held back, the most confident of them at 0.600" in html


@pytest.mark.parametrize("command", ["solve", "eval"])
@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_a_runs_warnings_and_threshold_are_shown(tmp_path, run, report, jsonl, command, suffix):
    easy = [one | {"question": f"Which {n}?"} for n, one in enumerate(marked()[:1] * 40)]
    run("fit", jsonl(easy), "--max-error", 0.3, "-o", profile := tmp_path / "profile.json")
    threshold = json.loads(profile.read_text())["abstention"]["min_confidence"]
    slip = marked()[1] | {"atom_labels": {"apple": True, "brik": False, "pear": True}}
    path = tmp_path / f"r.{suffix}"
    done = run(command, jsonl([*marked(), slip]), "--profile", profile, "-o", path)
    assert "names 'brik'" in done.err
    shown = section_of(report(path), "warnings")
    assert shown.count("names &#39;brik&#39;") == 1
    assert f"abstains below a confidence of {threshold:.3f}" in shown


def test_python_makes_the_page_of_what_it_holds(tmp_path, report, results):
    write_report(solved(marked()), path := tmp_path / "python.html")
    assert path.read_text("utf-8") == report(results)
    assert items_of(report(results))[0]["support"] == pytest.approx(0.9 * 0.74 + 0.02)


@pytest.mark.parametrize("inference", ["ilp", "marginal"])
def test_each_change_as_printed_gives_its_answer_when_typed_in(tmp_path, inference):
    rng, reasoner = random.Random(0), Reasoner(inference=inference, cache=False)
    asked = [question("Which?", *rng.choices(range(1, 1000), k=3), label=n % 3) for n in range(60)]
    for one in asked:
        one["scores"] = {atom: n / 1000 for atom, n in one["scores"].items()}
    write_report(results := reasoner.solve(asked), tmp_path / "page.html")
    for one, result, item in zip(
        asked, results, items_of((tmp_path / "page.html").read_text("utf-8")), strict=True
    ):
        change = item["fix"] if "wrong" in item["flags"] else item["flip"]
        assert (change["answer"] == item["key"]) == ("wrong" in item["flags"])
        typed = {item["atoms"][atom][0]: float(after) for atom, _, after in change["changes"]}
        with contextlib.redirect_stdout(io.StringIO()) as terminal:
            show_result(result)
        said = terminal.getvalue().partition("It would be ")[2]
        printed = {a: float(p) for a, p in re.findall(r'"(\w+)" went from \S+ to (\d\.\d+)', said)}
        for scores, answer in ((typed, change["answer"]), (printed, said[0])):
            (again,) = reasoner.solve([one | {"scores": one["scores"] | scores}])
            assert "ABC"[again.choice] == answer


def suggestions(tmp_path, reasoner, asked):
    """Each wrong question, with the scores that its page suggests."""
    write_report(save(tmp_path / "r.jsonl", reasoner.solve(asked)), tmp_path / "page.html")
    for one, item in zip(asked, items_of((tmp_path / "page.html").read_text("utf-8")), strict=True):
        if "wrong" in item["flags"]:
            changes = item["fix"]["changes"]
            yield one, {item["atoms"][atom][0]: float(after) for atom, _, after in changes}


@pytest.mark.parametrize("calibrator", ["platt", "isotonic", "relative", "centred", "hedged"])
@pytest.mark.parametrize("atom_labels", [True, False])
def test_a_suggestion_gives_the_right_answer_under_a_profile_of_supplied_scores(
    tmp_path, calibrator, atom_labels
):
    profile = Reasoner().fit(invented.questions(30, noise=2), calibrator=calibrator)
    reasoner = Reasoner(profile=profile)
    asked = invented.questions(12, seed=1, noise=3, atom_labels=atom_labels)
    found = suggestions(tmp_path, reasoner, asked)
    again = reasoner.solve([one | {"scores": one["scores"] | typed} for one, typed in found])
    assert len(again) > 10
    assert [result.valid for result in again] == [result.key for result in again]


@pytest.mark.parametrize("calibrator", ["platt", "isotonic", "relative", "centred", "hedged"])
def test_a_suggestion_gives_the_right_answer_under_a_judges_profile(tmp_path, calibrator):
    train, asked = invented.questions(30, noise=2), invented.questions(12, seed=1, noise=3)
    scores = {atom: score for row in train + asked for atom, score in row.pop("scores").items()}
    judged = []

    def judge(claims):
        judged.extend(claims)
        return [scores[claim.atom] for claim in claims]

    profile = Reasoner(judge=judge).fit(train, calibrator=calibrator)
    reasoner = Reasoner(judge=judge, profile=profile)
    found = list(suggestions(tmp_path, reasoner, asked))
    assert len(found) > 10
    for one, typed in found:
        (before,) = reasoner.solve([one])
        judged.clear()
        (after,) = reasoner.solve([one | {"scores": typed}])
        assert after.valid == after.key
        for old, new in zip(before.atoms, after.atoms, strict=True):
            assert new.probability == typed.get(new.text, old.probability)
            assert new.score == typed.get(new.text, old.score)
        if calibrator == "platt":
            assert typed.keys().isdisjoint(claim.atom for claim in judged)


@pytest.mark.parametrize("inference", ["ilp", "marginal"])
def test_a_suggestion_starts_with_an_atom_that_is_known_to_be_wrong(tmp_path, inference):
    reasoner, asked = Reasoner(inference=inference), invented.questions(30, noise=3)
    checked = 0
    for one, typed in suggestions(tmp_path, reasoner, asked):
        wrong = {a for a, holds in one["atom_labels"].items() if holds != (one["scores"][a] >= 0.5)}
        if wrong:
            checked += 1
            assert next(iter(typed)) in wrong
        (again,) = reasoner.solve([one | {"scores": one["scores"] | typed}])
        assert again.valid == again.key
    assert checked > 30


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_an_unlabelled_question_is_no_failure(tmp_path, run, report, jsonl, suffix):
    rows = [*marked(), question("Which are ripe?", 0.9, 0.1, 0.8)]
    run("eval", jsonl(rows), "-o", path := tmp_path / f"r.{suffix}")
    html = report(path)
    assert (items_of(html)[4]["text"], items_of(html)[4]["flags"]) == (
        "Which are ripe?",
        ["unlabelled"],
    )
    assert "<dt>failed</dt><dd>0</dd>" in html
    assert "<dd>75.0%</dd>" in html


forecasts = st.lists(
    st.builds(Forecast, st.integers(0, 16).map(lambda n: n / 16), st.booleans()), min_size=1
)


@given(forecasts)
def test_each_point_of_the_error_curve_is_what_its_threshold_gives(answers):
    steps = error_by_share(answers)
    assert steps[-1].answered == 1
    for step in steps:
        kept = [right for confidence, right in answers if confidence >= step.least_confidence]
        assert step.answered == pytest.approx(len(kept) / len(answers))
        assert step.error == pytest.approx(kept.count(False) / len(kept))


@given(forecasts)
def test_reliability_bins_hold_every_forecast_once(answers):
    bins = reliability(answers)
    assert sum(one.size for one in bins) == len(answers)
    assert sum(one.size * one.observed for one in bins) == pytest.approx(sum(r for _, r in answers))
    assert sum(one.size * one.stated for one in bins) == pytest.approx(sum(p for p, _ in answers))
