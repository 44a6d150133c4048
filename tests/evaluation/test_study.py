import json
from pathlib import Path

import invented
import pytest
from models import CHAT, T5

from neithernor import Reasoner, RunError
from neithernor.evaluation.summary import Evaluation


def always_a(text):
    return [1, 0, 0, 0] if "Options:" in text else invented.oracle(text)


def test_direct_misses_with_every_atom_right_are_the_gap(server):
    server.score = always_a
    rows = invented.questions(10, scores=False)
    ours, direct, control = Reasoner(base_url=server.url).evaluate(rows, compare="direct").methods
    missed = [row["id"] for row in rows if row["label"] != 0]
    assert (ours.overall.macro_f1.value, ours.atoms.accuracy) == (1, 1)
    assert (ours.atoms.brier, ours.atoms.log_loss) == pytest.approx((0.01, 0.10536), abs=1e-4)
    assert [miss.id for miss in direct.attribution.misses] == missed
    assert direct.attribution.composition_share == 1
    assert direct.attribution.gap == pytest.approx(len(missed) / len(rows))
    assert direct.attribution.gap_low < direct.attribution.gap < direct.attribution.gap_high
    assert direct.overall.accuracy_difference.value == pytest.approx(-len(missed) / len(rows))
    assert (control.name, list(control.by_operator)) == (
        "no model",
        ["AND", "OR", "NEITHER", "Mixed"],
    )


def test_the_gap_is_the_share_missed_of_the_items_with_every_atom_right(server):
    server.score = lambda text: (
        [1, 0] if "Options:" in text else 0.9 if "yes" in text.split('"')[-2] else 0.1
    )
    right, wrong = {"yes": True, "no": False}, {"yes": False, "no": True}
    cases = [(right, "yes")] * 3 + [(right, "no")] + [(wrong, "yes")] * 2
    rows = [
        {
            "question": f"Q{n}",
            "atom_labels": labels,
            "choices": [first, f"NOT {first}"],
            "label": int(not labels[first]),
        }
        for n, (labels, first) in enumerate(cases)
    ]
    found = Reasoner(base_url=server.url).evaluate(rows, compare="direct").methods[1].attribution
    assert (found.atoms_right, found.composition, found.evidence) == (4, 1, 2)
    assert (found.gap, found.composition_share) == pytest.approx((1 / 4, 1 / 3))


def test_an_evaluation_of_version_1_opens_whole_with_its_gap_under_the_new_name():
    stored = (Path(__file__).parent / "version-1.json").read_text()
    opened, old = Evaluation.model_validate_json(stored), json.loads(stored)
    for method, saved in zip(
        opened.model_dump(mode="json")["methods"], old["methods"], strict=True
    ):
        if before := saved.pop("attribution"):
            before["composition_share"] = before.pop("gap")
            assert {k: v for k, v in method["attribution"].items() if v is not None} == before
        assert method.items() >= saved.items()
    assert (opened.version, opened.methods[0].attribution.evidence) == (2, 1)
    assert Evaluation.model_validate_json(opened.model_dump_json()) == opened


def test_two_judges_of_one_name_stay_two_methods():
    row = {"question": "?", "choices": ["a", "b"], "label": 0}
    knows, errs = (lambda claims, r=r: [0.1 + 0.8 * (c.atom == r) for c in claims] for r in "ab")
    methods = Reasoner(judge=knows).evaluate([row], compare=[knows, errs]).methods
    found = [(one.name, one.overall.accuracy.value) for one in methods[1:3]]
    assert found == [("<lambda>", 1), ("<lambda> (2)", 0)]


def test_supplied_scores_are_credited_to_no_model(server):
    rows, reasoner = invented.questions(2), Reasoner(base_url=server.url, model="mock")
    server.score = always_a
    ours, direct, _ = reasoner.evaluate(rows, compare="direct").methods
    assert (ours.model, direct.model, direct.attribution) == ("Supplied scores", "mock", None)
    del rows[0]["scores"]
    assert reasoner.evaluate(rows).methods[0].model == "mock"


def test_an_item_that_fails_in_every_run_counts_once(server):
    server.write = lambda call: "No idea"
    rows = [{"question": f"Q{n}", "choices": ["a", "b"], "label": 1} for n in range(2)]
    with pytest.warns(UserWarning, match="names no option"):
        evaluation = Reasoner(base_url=server.url).evaluate(
            rows, compare="chain-of-thought", runs=2
        )
    assert (evaluation.methods[1].failed, evaluation.methods[1].unreadable) == (2, 2)


@pytest.mark.parametrize(
    "spec",
    [
        "chain-of-thought,max-tokens=700,instruction=First, list the facts.",
        "instruction=First, list the facts.,chain-of-thought, max-tokens=700",
    ],
)
def test_chain_of_thought_takes_a_length_and_an_instruction(server, spec):
    server.write = lambda call: "B"
    row = {"question": "?", "choices": ["a", "b"], "label": 1, "scores": {"a": 0.1, "b": 0.9}}
    Reasoner(base_url=server.url).evaluate([row], compare=spec)
    (asked,) = (call for call in server.calls if call.text.endswith("b\nFirst, list the facts."))
    assert asked.body["max_tokens"] == 700


def test_a_miss_names_its_wrong_atoms():
    row = {"question": "?", "choices": ["a AND b", "NEITHER a NOR c"], "label": 0}
    row |= {"scores": {"a": 0.0, "b": 0.6, "c": 0.1}, "atom_labels": {"a": 1, "b": 1, "c": 0}}
    attribution = Reasoner().evaluate([row]).methods[0].attribution
    assert (attribution.evidence, attribution.misses[0].wrong_atoms) == (1, ("a",))


def test_the_control_picks_the_option_that_most_assignments_allow():
    row = {"question": "?", "choices": ["a AND b", "c OR d"], "label": 1}
    row["scores"] = {"a": 0.9, "b": 0.9, "c": 0.1, "d": 0.1}
    ours, control = Reasoner().evaluate([row]).methods
    assert (ours.overall.accuracy.value, control.overall.accuracy.value) == (0, 1)


def test_the_hidden_control_never_shows_the_question(server):
    rows = [row | {"paragraph": "A passage."} for row in invented.questions(2)]
    Reasoner(base_url=server.url).evaluate(rows, compare="question-hidden")
    assert server.calls
    assert not any("Question 0" in call.text or "passage" in call.text for call in server.calls)


def test_examples_come_from_train_and_differ_by_run(server):
    rows, train = invented.questions(1), invented.questions(9, seed=1)
    reasoner = Reasoner(base_url=server.url)
    evaluation = reasoner.evaluate(rows, compare="direct,shots=2", train=rows + train, runs=3)
    shown = {call.text.rpartition("Q: ")[0] for call in server.calls}
    assert len(shown) == 3
    assert all(text.count("Question 1.") == 2 and "Question 0." not in text for text in shown)
    assert evaluation.methods[1].overall.accuracy.deviation is not None


def test_a_calibrator_is_fitted_in_each_run_on_its_own_sample(server):
    server.score = lambda text: (invented.oracle(text) + 1.5) / 2.5
    rows, train = (invented.questions(8, seed, scores=False) for seed in (0, 1))
    fitted, raw, _ = (
        Reasoner(base_url=server.url)
        .evaluate(rows, calibrator="platt", compare="calibrator=none", train=train, train_size=8)
        .methods
    )
    assert fitted.atoms.brier < 0.01 < 0.1 < raw.atoms.brier
    assert (
        len({call.text.split("?")[0] for call in server.calls if "Question 1." in call.text}) == 2
    )


def test_chain_of_thought_reads_its_reasoning_and_counts_unreadable_replies(server, run, jsonl):
    def write(call):
        if call.is_trial or "step by step" in call.text:
            return "Because."
        assert "Reasoning: Because." in call.text
        return "No idea" if "NEITHER" in call.text else "The answer is (B)."

    server.write = write
    rows = [
        {"question": "?", "choices": options, "label": 1}
        for options in (["a", "b"], ["a", "NEITHER a NOR b"])
    ]
    done = run(
        "eval", jsonl(rows), "--compare", "chain-of-thought", "--json", "--base-url", server.url
    )
    method = json.loads(done.out)["methods"][1]
    assert (method["overall"]["accuracy"]["value"], method["failed"], method["unreadable"]) == (
        0.5,
        1,
        1,
    )
    assert (done.status, "line 2" in done.err) == (1, True)


def test_with_several_valid_options_direct_judges_each_one(server):
    server.score = lambda text: 0.1 if "brick" in text else 0.9
    row = {"question": "?", "choices": ["pear", "brick", "fig"], "valid": [0, 2]}
    evaluation = Reasoner(base_url=server.url, expect="any").evaluate([row], compare="direct")
    assert [method.overall.accuracy.value for method in evaluation.methods[:2]] == [1, 1]


@pytest.mark.parametrize(
    "spec",
    [
        "straight",
        "shots=1",
        "direct,shots=4",
        "direct,shots=1",
        "elicit=x",
        "calibrator=platt",
        "max-tokens=9",
        "direct,instruction=Go",
        "chain-of-thought,max-tokens=0",
        "chain-of-thought,instruction=Go,tokns=9",
    ],
)
def test_a_wrong_comparison_is_refused_before_any_call(server, spec):
    with pytest.raises(RunError):
        Reasoner(base_url=server.url).evaluate(invented.questions(1, scores=False), compare=spec)
    assert not server.calls


def test_training_questions_must_be_used_and_usable(server):
    rows, reasoner = invented.questions(1), Reasoner(base_url=server.url)
    with pytest.raises(RunError, match="no method here learns"):
        reasoner.evaluate(rows, train=invented.questions(1, seed=1))
    with pytest.raises(RunError, match="learns from labelled"):
        reasoner.evaluate(
            rows, compare="direct,shots=1", train=[{"question": "?", "choices": ["a"]}]
        )


def test_a_local_model_beside_a_servers(server):
    row = {"question": "Fruit?", "choices": ["pear", "brick"], "label": 0}
    compare = f"base-url=none,model={T5}"
    local = Reasoner(base_url=server.url).evaluate([row], compare=compare).methods[1]
    assert (local.model, local.failed, len(server.calls)) == (T5, 0, 2)


def test_two_real_models_and_their_baselines_in_one_call():
    row = {"question": "What is the capital of France?", "choices": ["Paris", "Oslo"], "label": 0}
    compare = ["direct", "chain-of-thought", f"model={CHAT}", f"direct,model={CHAT}"]
    methods = Reasoner(T5).evaluate([row], compare=compare).methods
    assert [(m.model, m.failed) for m in methods[:-1]] == [(T5, 0)] * 3 + [(CHAT, 0)] * 2


def test_gold_atoms_as_scores_answer_all_of_dev(data, run, tmp_path):
    from neithernor.files.atoms import read_atom_labels

    gold = read_atom_labels(data / "logical-csqa" / "atoms.csv")
    dev = data / "logical-csqa" / "dev.jsonl"
    rows = [json.loads(line) for line in dev.read_text().splitlines()]
    for row, parsed in zip(rows, run("parse", dev).rows, strict=True):
        row["scores"] = {atom: int(gold.get(row["question"], atom)) for atom in parsed["atoms"]}
    assert [result.choice for result in Reasoner().solve(rows)] == [row["label"] for row in rows]


def test_a_limit_draws_whole_groups_by_the_seed():
    row = {"choices": ["a", "b"], "label": 0, "scores": {"a": 0.9, "b": 0.1}}
    rows = [row | {"question": f"Q{n % 20}"} for n in range(60)]

    def drawn(limit, seed=0):
        return [result.id for result in Reasoner(seed=seed).evaluate(rows, limit=limit).results]

    ids = drawn(14)
    assert (len(ids), len({n % 20 for n in ids})) == (12, 4)
    assert sorted(ids) == ids == drawn(14) != drawn(14, seed=1)
    assert (len(drawn(1)), len(drawn(99))) == (3, 60)
    with pytest.raises(RunError, match="--limit"):
        drawn(0)


@pytest.mark.parametrize("key", ["A", "C"])
def test_either_copy_of_a_repeated_right_option_is_right(run, server, jsonl, key):
    server.score = lambda text: [0, 0, 1] if "Options:" in text else 0.1 + 0.8 * ("ten" in text)
    file = jsonl([{"question": "How many toes?", "choices": ["ten", "two", "ten"], "answer": key}])
    flags = ("--base-url", server.url, "--compare", "direct", "--limit", 5, "--json")
    done = run("eval", file, *flags)
    methods = json.loads(done.out)["methods"][:2]
    assert [method["overall"]["accuracy"]["value"] for method in methods] == [1, 1]
    assert "faulty" in done.err
    assert not any("(2)" in call.text for call in server.calls)
    assert done.err.count("faulty") == 1

    with pytest.warns(UserWarning, match="faulty"):
        (solved,) = Reasoner(base_url=server.url).solve(file)
    assert solved.valid == solved.key
