"""The solver, run by the real Inspect."""

import subprocess
import sys

import pytest

inspect_ai = pytest.importorskip("inspect_ai")

from inspect_ai.dataset import Sample  # noqa: E402
from inspect_ai.log import read_eval_log  # noqa: E402
from inspect_ai.model import ChatMessageSystem, ChatMessageUser, ContentImage  # noqa: E402
from inspect_ai.scorer import choice  # noqa: E402

from neithernor.inspect_solver import solve  # noqa: E402

TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import choice
from inspect_ai.solver import multiple_choice

@task
def flying():
    options = ["owls AND moles", "NEITHER moles NOR cows", "cows"]
    return Task([Sample("Which fly?", options, "B")], solver=multiple_choice(), scorer=choice())
"""


@pytest.fixture(autouse=True)
def private_folders(tmp_path, monkeypatch):
    for folder in ("XDG_DATA_HOME", "INSPECT_LOG_DIR"):
        monkeypatch.setenv(folder, str(tmp_path / folder))


def owls_and_bats_fly(claims):
    return [0.9 if claim.atom in ("owls", "bats") else 0.1 for claim in claims]


def evaluated(samples, judge=owls_and_bats_fly, at_once=None, **settings):
    solver = solve(judge=judge, **settings)
    task = inspect_ai.Task(samples, solver=solver, scorer=choice())
    (log,) = inspect_ai.eval(
        task, model="none", display="none", fail_on_error=False, max_samples=at_once
    )
    return log.samples


def test_each_sample_gets_its_own_answer_and_a_bad_one_fails_alone():
    samples = [
        Sample(
            f"Which fly in year {n}?",
            [*["moles", "cows", "eels"][: n % 3 + 1], "owls"],
            "BCD"[n % 3],
        )
        for n in range(9)
    ]
    wrong = Sample("Which fly?", ["owls", "bats", "Both"], "A")
    *right, missed, failed = evaluated([*samples, wrong, Sample("Why?", target="A")])
    assert [sample.scores["choice"].value for sample in right] == ["C"] * 9
    assert (missed.scores["choice"].value, missed.output.completion) == ("I", "ANSWER: C")
    assert [atom["text"] for atom in missed.metadata["neithernor"]["atoms"]] == ["owls", "bats"]
    assert "`choices`" in failed.error.message


def test_every_message_of_a_sample_reaches_the_judge():
    def named_in_the_passage(claims):
        return [0.9 if claim.atom in claim.passage else 0.1 for claim in claims]

    told = [ChatMessageSystem(content="We saw moles."), ChatMessageUser(content="And eels.")]
    asked = ChatMessageUser(content="What was seen?")
    picture = ChatMessageUser(content=[ContentImage(image="data:image/png;base64,AAAA")])
    options = ["owls AND moles", "moles AND eels", "eels AND cows"]
    samples = [Sample([*told, asked], options, "B"), Sample([picture, asked], options, "B")]
    whole, pictured = evaluated(samples, judge=named_in_the_passage)
    assert whole.scores["choice"].value == "C"
    assert "image" in pictured.error.message and "--no-fail-on-error" in pictured.error.message


def test_several_options_may_be_right():
    sample = Sample("Which fly?", ["owls", "moles", "bats"], ["A", "C"])
    assert evaluated([sample], expect="any")[0].scores["choice"].value == "C"


def test_the_cap_on_escalations_holds_for_the_whole_run():
    escalated = []

    def stronger(claims):
        escalated.extend(claims)
        return owls_and_bats_fly(claims)

    samples = [Sample(f"Which fly in year {n}?", ["owls", "moles"], "A") for n in range(4)]
    with pytest.warns(UserWarning, match="--max-escalations was reached"):
        evaluated(
            samples, lambda claims: [0.5] * len(claims), 1, escalate=stronger, max_escalations=2
        )
    assert len(escalated) == 2


def test_the_command_finds_the_installed_solver_by_name(server, tmp_path):
    server.score = lambda text: 0.9 if "owls" in text else 0.1
    (tmp_path / "flying.py").write_text(TASK)
    command = "-m inspect_ai eval flying.py --solver neithernor/solve --model none --display none"
    settings = ["-S", f"base_url={server.url}", "-S", f"model={server.models[0]}"]
    subprocess.run([sys.executable, *command.split(), *settings], cwd=tmp_path, check=True)
    (log,) = (tmp_path / "INSPECT_LOG_DIR").iterdir()
    assert read_eval_log(log).results.scores[0].metrics["accuracy"].value == 1
