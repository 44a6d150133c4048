import subprocess
import sys

import narwhals.stable.v2 as nw
import pyarrow as pa
import pytest
from mock_server import MockServer
from saved import HOSTILE, marked, question, solved

from neithernor import Failure, Reasoner
from neithernor.records.result_table import Results

backends = pytest.mark.parametrize("backend", ["pandas", "polars", "pyarrow"])


def rows_of(frame, backend):
    assert type(frame).__module__.startswith(backend)
    return nw.from_native(frame).to_arrow().to_pylist()


def test_a_result_shows_its_answer_and_its_evidence():
    result = solved(marked())[1]
    assert repr(result) == "<Result for 'Which grow on trees?': B (probability 0.69)>"
    html = result._repr_html_()
    assert "B. apple AND pear" in html
    assert html.count("overruled") == 1
    assert "abstained from B" in repr(result.model_copy(update={"abstained": True}))


def test_markup_in_a_notebook_is_text():
    questions = [one | {"qa_type": HOSTILE + one["qa_type"]} for one in marked()]
    results = solved(questions)
    for shown in (results[3], results, Reasoner(cache=False).evaluate(questions)):
        assert "<img" not in shown._repr_html_()
        assert "&lt;img" in shown._repr_html_()


def test_many_long_results_make_a_small_display():
    results = Results(solved([question("Long " * 5000, 0.9, 0.1, 0.8)]) * 1000)
    assert len(results._repr_html_()) < 10_000
    assert "and 980 more" in results._repr_html_()
    assert repr(results) == "<Results: 1,000 answered, 0 abstained, 0 failed>"


@backends
def test_results_make_a_frame_with_a_row_for_each_failure_too(backend):
    results = Results([*solved(marked()[1:3]), Failure(id="x", error="too long")])
    rows = rows_of(results.to_frame(backend), backend)
    found = [(row["id"], row["answer"], row["correct"], bool(row["error"])) for row in rows]
    assert found == [
        ("0", "B", True, False),
        ("1", "A", False, False),
        ("x", None, None, True),
    ]


@backends
def test_no_results_make_an_empty_frame_with_columns(backend):
    frame = nw.from_native(Results().to_frame(backend))
    assert len(frame) == 0
    assert "confidence" in frame.columns


def test_a_missing_library_is_named():
    program = (
        "import sys; sys.modules['pandas'] = None; "
        "from neithernor.records.result_table import Results; Results().to_frame()"
    )
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "RunError: pandas is not installed" in run.stderr


@backends
def test_an_evaluation_makes_a_frame_by_method_and_operator(backend):
    evaluation = Reasoner(cache=False).evaluate(marked())
    rows = rows_of(evaluation.to_frame(backend), backend)
    own = {row["operator"]: row["accuracy"] for row in rows if row["method"] == "structured"}
    assert own == {None: 0.75, "AND": 1, "Mixed": 0.5}
    assert "structured 75.0%" in repr(evaluation)


def test_a_rule_evaluation_shows_and_makes_a_frame():
    table = pa.table({"note": ["a warm day", "a cold day"], "label": [1, 0]})
    with MockServer(score=lambda prompt: 0.9 if "warm" in prompt else 0.1) as server:
        reasoner = Reasoner("mock", base_url=server.url, cache=False)
        evaluation = reasoner.evaluate_rule(table, "<b>sunny</b>", text="note")
    (row,) = rows_of(evaluation.to_frame(), "pandas")
    assert (row["rule"], row["auc"], row["positives"]) == ("<b>sunny</b>", 1, 1)
    assert "&lt;b&gt;sunny" in evaluation._repr_html_()
    assert repr(evaluation) == "<RuleEvaluation: mean AUC of structured 1.000>"
