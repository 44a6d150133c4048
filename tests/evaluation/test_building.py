import pandas as pd
import pytest

from neithernor import RunError, build_questions, parse_formula

TOPICS = ["rain", "sun", "wind", "snow", "fog AND mist", "hail"]


@pytest.fixture
def table(tmp_path):
    rows = [
        f"{n},Forecast number {n} in words," + ",".join(str(n >> bit & 1) for bit in range(6))
        for n in range(64)
    ]
    (tmp_path / "weather.csv").write_text("\n".join(["id,text," + ",".join(TOPICS), *rows]))
    return tmp_path / "weather.csv"


def valid(row):
    return [
        n for n, o in enumerate(row["choices"]) if parse_formula(o).evaluate(row["atom_labels"])
    ]


@pytest.mark.parametrize("depth", [1, 2, 4])
def test_each_item_has_one_valid_option_by_its_rows_labels(run, table, depth):
    done = run("build", table, "--depth", depth)
    assert len(done.rows) == 4 * 35
    assert "29 rows lack" in done.err
    assert {row["label"] for row in done.rows} == {0, 1, 2, 3}
    for row in done.rows:
        number = int(row["paragraph"].split()[2])
        assert all(
            holds == bool(number >> TOPICS.index(a) & 1) for a, holds in row["atom_labels"].items()
        )
        assert valid(row) == [row["label"]]
        formulas = [parse_formula(option) for option in row["choices"]]
        assert {formula.depth for formula in formulas} == {depth}
        operators = {formula.keyword for formula in formulas}
        assert len(operators) > 1 if row["qa_type"] == "Mixed" else operators == {row["qa_type"]}


def test_several_options_or_none_may_be_valid(run, table):
    rows = run("build", table, "--several").rows
    assert all(valid(row) == row["valid"] for row in rows)
    assert {len(row["valid"]) for row in rows} == {0, 1, 2, 3}


def test_the_seed_settles_everything_and_splits_share_no_row(run, table):
    assert (
        run("build", table).out == run("build", table).out != run("build", table, "--seed", 1).out
    )
    train, dev = (
        {
            row["paragraph"]
            for row in run("build", table, "--shares", "a=1,b=1", "--split", part).rows
        }
        for part in "ab"
    )
    assert train and dev and not train & dev and len(train | dev) == 35


def test_questions_with_several_answers_and_lists_of_labels_are_sources_too(run, jsonl):
    asked = jsonl([{"question": "Which are wet?", "choices": TOPICS, "answer": "A, D"}])
    listed = jsonl(
        [{"text": "One", "tags": TOPICS[:2]}, {"text": "Two", "tags": TOPICS[2:]}], "t.jsonl"
    )
    for rows, true in (
        (run("build", asked).rows, {"rain", "snow"}),
        (run("build", listed, "--text", "text", "--label", "tags").rows, {"rain", "sun"}),
    ):
        assert len(rows) == 4
        assert {a for row in rows for a, holds in row["atom_labels"].items() if holds} == true


def test_a_stray_cell_fails_its_row_and_keeps_its_column(run, table):
    table.write_text(table.read_text().replace("number 3 in words,1", "number 3 in words,often"))
    done = run("build", table)
    assert (done.status, len(done.rows), "line 5" in done.err) == (1, 4 * 34, True)


def test_python_builds_the_same_questions_from_a_data_frame(run, table):
    with pytest.warns(UserWarning, match="29 rows lack"):
        built = list(build_questions(pd.read_csv(table), depth=2, seed=3))
    assert built == run("build", table, "--depth", 2, "--seed", 3).rows


@pytest.mark.parametrize(
    "settings", [{"depth": 6}, {"split": "dev"}, {"shares": "a=1"}, {"shares": "a=0", "split": "a"}]
)
def test_a_wrong_setting_is_refused(table, settings):
    with pytest.raises(RunError, match=r"--depth|--shares"):
        next(build_questions(table, **settings))
