import json
import os
import shlex
import subprocess
import sys

import invented
import pytest
from mock_server import failure
from models import CHAT, T5

from neithernor.cli.app import app
from neithernor.files.tables import open_table

QUESTION = {"question": "Which are fruit?", "choices": ["pear AND fig", "Neither pear Nor brick"]}


def fruit(text):
    return 0.2 if "brick" in text else 0.9


@pytest.mark.parametrize("model", [T5, CHAT])
def test_ask_runs_on_a_real_model_and_then_from_the_cache(run, model):
    asked = ("ask", QUESTION["question"], *QUESTION["choices"], "--model", model)
    cold, warm = run(*asked), run(*asked)
    assert (cold.status, cold.out) == (0, warm.out)
    assert cold.err.splitlines()[-1].startswith("3 calls")
    assert warm.err == "0 calls, 0 tokens, 3 cache hits\n"


def test_ask_shows_the_reasons_and_leaves_markup_as_text(run, server):
    server.score = lambda text: 0.45 if "fig" in text else fruit(text)
    options = ["pear AND [red]fig[/red]", "NEITHER pear NOR brick"]
    lines = run("ask", "Fruit?", *options, "--base-url", server.url).out.splitlines()
    assert lines[0] == "Answer: A (probability 0.84)"
    assert "A. pear AND [red]fig[/red]" in lines[1]
    assert " ".join(lines[5].split()[1:]) == "0.45 yes [red]fig[/red] overruled"
    assert lines[-1].startswith("It would be B if")


def test_a_shared_atom_is_scored_once_and_the_model_sees_no_operator(run, server, jsonl):
    server.score = fruit
    file = jsonl([QUESTION | {"paragraph": "A market."}] * 2)
    first, second = run("solve", file, "--base-url", server.url).rows
    assert len(server.calls) == 3
    assert all(c.text.startswith("A market.") and "AND" not in c.text for c in server.calls)
    assert (first["id"], second["id"], first["choice"], first["valid"]) == (0, 1, 0, [0])
    assert first["options"][0]["probability"] == pytest.approx(0.81 / (0.81 + 0.08))
    assert first["options"][1]["formula"] == "NEITHER pear NOR brick"


def test_a_models_profile_leaves_supplied_scores_as_they_are(run, server, jsonl, tmp_path):
    server.score = invented.oracle
    model = ("--base-url", server.url)
    run("fit", jsonl(invented.questions(5, scores=False)), *model, "-o", tmp_path / "p.json")
    server.requests.clear()
    file = jsonl([QUESTION | {"scores": {"pear": 0.7, "fig": 1}}])
    (row,) = run("solve", file, *model, "--profile", tmp_path / "p.json").rows
    pear, fig, brick = row["atoms"]
    # The relative calibrator needs the judge's own score for each of the three atoms.
    assert (pear["probability"], fig["probability"], len(server.calls)) == (0.7, 1, 3)
    assert brick["probability"] != brick["score"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ('{"question": ', "JSON"),
        ({"question": "?"}, "choices"),
        (QUESTION | {"label": 2}, "out of range"),
        (QUESTION | {"question": "Always a 500?"}, "500"),
        (QUESTION | {"scores": {"plum": 0.5}}, "Spell them"),
        (QUESTION | {"formulas": ["a OR b", "b OR a"]}, "exactly one"),
        (QUESTION | {"constraints": ["pear", "fig", "NOT pear"]}, "NOT pear"),
    ],
)
def test_a_bad_row_is_reported_and_the_others_are_answered(run, server, jsonl, row, cause):
    server.fault = lambda call: failure(500) if "500" in call.text else None
    done = run("solve", jsonl([QUESTION, row, QUESTION]), "--base-url", server.url)
    assert (done.status, ["choice" in row for row in done.rows]) == (1, [True, False, True])
    assert "line 2" in done.rows[1]["error"]
    assert cause in done.rows[1]["error"]
    assert done.rows[1]["error"] in done.err


@pytest.mark.parametrize(
    "arguments",
    [
        ["solve", "absent.jsonl"],
        ["solve", "FILE", "--expect", "two"],
        ["solve", "FILE", "-o", "FILE"],
        ["solve", "FILE", "--api", "systemone"],
        ["solve", "FILE", "--model", "./absent/folder"],
        ["solve", "FILE", "--profile", "FILE"],
        ["fit", "FILE"],
        ["eval", "FILE"],
        ["ask", "Why?"],
        ["guess"],
    ],
)
def test_a_wrong_call_exits_with_2_and_a_message(run, jsonl, arguments):
    file = jsonl([QUESTION])
    done = run(*(file if word == "FILE" else word for word in arguments))
    assert (done.status, done.out, bool(done.err)) == (2, "", True)
    assert json.loads(file.read_text()) == QUESTION


def test_a_failed_download_gets_a_plain_message(server, tmp_path):
    server.setup_fault = lambda call: failure(404)
    hub = {"HF_ENDPOINT": server.url, "HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    command = [sys.executable, "-m", "neithernor", "ask", "Why?", "a", "b"]
    done = subprocess.run(command, env=os.environ | hub, capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.startswith("error: could not download the model google/flan-t5-large")


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.parquet"])
def test_answers_come_as_a_table_where_the_name_asks_for_one(run, server, jsonl, tmp_path, name):
    server.score = fruit
    file = jsonl([QUESTION | {"label": 1}, {"question": "?"}])
    assert run("solve", file, "--base-url", server.url, "-o", tmp_path / name).status == 1
    answered, failed = (row.cells for row in open_table(tmp_path / name))
    assert [answered[column] for column in ("answer", "answer_text", "key")] == [
        "A",
        "pear AND fig",
        "B",
    ]
    assert "line 2" in failed["error"]


def test_output_is_utf_8_whatever_the_pipes_encoding(server):
    command = [sys.executable, "-m", "neithernor", "ask", "?", "x ≥ 3", "--base-url", server.url]
    done = subprocess.run(
        command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True
    )
    assert "x ≥ 3" in done.stdout.decode()


def test_a_dry_run_counts_what_the_run_then_does(run, server, jsonl, tmp_path):
    file, output = jsonl(invented.questions(3, scores=False)), tmp_path / "out.jsonl"
    command = ("solve", file, "-o", output, "--base-url", server.url, "--model", "mock")
    dry = run(*command, "--dry-run")
    assert (dry.status, server.requests, output.exists()) == (0, [], False)
    run(*command)
    assert f"about {len(server.calls)} calls" in dry.out
    sent = len(server.requests)
    assert "about 0 calls" in run(*command, "--dry-run").out
    assert (run(*command).status, len(server.requests)) == (0, sent)


def test_parse_prints_formulas_that_solve_takes_back(run, jsonl):
    exam = {
        "question": "I. Ice is cold.\nII. Fire is cold.\nWhich are true?",
        "choices": ["I only", "Both"],
    }
    (parsed,) = run("parse", jsonl([exam])).rows
    assert parsed["atoms"] == ["Ice is cold.", "Fire is cold."]
    given = {
        "formulas": parsed["options"],
        "scores": dict(zip(parsed["atoms"], (1, 0), strict=True)),
    }
    assert run("solve", jsonl([exam | given])).rows[0]["choice"] == 0


def loaded_by(*arguments):
    code = "import sys; from neithernor.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code, *arguments], capture_output=True, text=True, check=True
    )
    return set(done.stdout.splitlines()[-1].split())


def test_help_and_parse_load_nothing_heavy(jsonl):
    for arguments in (["--help"], ["parse", jsonl([QUESTION])]):
        assert not loaded_by(*arguments) & {"torch", "transformers", "numpy", "scipy", "pyarrow"}


def test_a_fully_cached_run_never_loads_the_model(run, jsonl):
    command = ("solve", jsonl([QUESTION]), "--model", T5, "--device", "cpu")
    run(*command)
    assert not loaded_by(*command) & {"torch", "transformers", "onnxruntime"}


def test_fit_and_eval_take_gold_atoms_from_a_table(run, server, jsonl, tmp_path):
    server.score = lambda text: (invented.oracle(text) + 1.5) / 2.5
    rows = invented.questions(6, scores=False)
    gold = {f"{r['question']},{a},{int(h)}" for r in rows for a, h in r.pop("atom_labels").items()}
    (tmp_path / "atoms.csv").write_text("\n".join(["question,atom,holds", *gold]))
    shared = (jsonl(rows), "--atoms", tmp_path / "atoms.csv", "--base-url", server.url)
    assert run("fit", *shared, "-o", tmp_path / "p.json").status == 0
    shown = run("eval", *shared, "--profile", tmp_path / "p.json").out
    assert all(
        part in shown for part in ("NEITHER", "no model", "100.0 [100, 100]", "Brier score 0.000")
    )
    assert server.url not in (tmp_path / "p.json").read_text()


def test_the_probe_is_fitted_and_used_on_a_real_model(run, jsonl, tmp_path):
    file, profile = jsonl(invented.questions(12, scores=False)), tmp_path / "p.json"
    assert run("fit", file, "--calibrator", "probe", "--model", T5, "-o", profile).status == 0
    done = run("eval", file, "--profile", profile, "--compare", "calibrator=none", "--json")
    probe, raw, _ = json.loads(done.out)["methods"]
    warning, cost = done.err.splitlines()
    assert "was fitted on these rows" in warning
    assert cost.startswith("0 calls")
    assert probe["atoms"]["brier"] < raw["atoms"]["brier"] / 2


def test_max_error_abstains_or_says_how_many_labels_it_needs(run, jsonl, tmp_path):
    few = run("fit", jsonl(invented.questions(10)), "--max-error", 0.1)
    assert (few.status, "at least 38 independent" in few.err) == (2, True)
    profile = tmp_path / "p.json"
    train, new = invented.questions(300, noise=2), invented.questions(100, seed=1, noise=2)
    assert run("fit", jsonl(train), "--max-error", 0.1, "-o", profile).status == 0
    done = run("eval", jsonl(new), "--profile", profile, "--json")
    method = json.loads(done.out)["methods"][0]
    assert (
        method["selective"]["error_when_answered"]
        <= 0.1
        < 1 - method["overall"]["accuracy"]["value"]
    )
    assert 0.5 < json.loads(profile.read_text())["abstention"]["min_confidence"] < 1
    close = QUESTION | {"scores": {"pear": 0.88, "fig": 0.88, "brick": 0.85}}
    clear = QUESTION | {"scores": {"pear": 1, "fig": 1, "brick": 0}}
    rows = run("solve", jsonl([close, clear]), "--profile", profile).rows
    assert [(row["abstained"], row["choice"]) for row in rows] == [(True, None), (False, 0)]


@pytest.mark.parametrize("name", [name for name in app if not name.startswith("-")])
def test_help_starts_with_an_example_that_the_command_takes(name, capsys):
    app.help_print([name])
    label, program, *arguments = shlex.split(capsys.readouterr().out.partition("Usage:")[0])
    assert (label, program, arguments[0]) == ("Example:", "neithernor", name)
    assert app.parse_args(arguments, exit_on_error=False)[0].__name__ == name.replace("-", "_")
