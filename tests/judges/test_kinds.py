"""Averages, own wordings, judges for one atom, entailment models and models in memory."""

import random

import invented
import pandas as pd
import pytest
from models import T5

from neithernor import Reasoner, RunError

ENTAILMENT = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
TEXTS = pd.DataFrame({"text": ["I adore this phone.", "The parcel never came, I want a refund."]})


def informed(claims):
    return [0.8 if claim.atom[-1] in "012" else 0.2 for claim in claims]


def noise(claims):
    return [random.Random(claim.atom).uniform(0.01, 0.99) for claim in claims]


def test_judges_are_averaged_in_their_logits(server):
    server.score = lambda text: 0.9
    reasoner = Reasoner(base_url=server.url, judge=lambda claims: [0.5] * len(claims))
    assert reasoner.ask("?", ["a"]).atoms[0].score == pytest.approx(0.75)


def test_a_fit_weights_judges_by_what_they_know(tmp_path):
    judges, new = [noise, informed], invented.questions(20, seed=1, scores=False)
    Reasoner(judge=judges).fit(invented.questions(20, scores=False)).save(tmp_path / "p.json")
    weighted = Reasoner(judge=judges, profile=tmp_path / "p.json")
    methods = weighted.evaluate(new, compare=["calibrator=none", noise]).methods
    fitted, even, guessing = (method.overall.accuracy.value for method in methods[:3])
    assert fitted == 1 > even > guessing
    with pytest.raises(RunError, match="no other judge"):
        Reasoner(judge=judges[::-1], profile=tmp_path / "p.json")


def test_a_rules_fit_weights_them_too():
    def knows(claims):
        return [0.7 if int(claim.passage) % 2 else 0.3 for claim in claims]

    def guesses(claims):
        return [random.Random(claim.passage).random() for claim in claims]

    table = pd.DataFrame({"text": map(str, range(1, 81)), "label": [1, 0] * 40})
    profile = Reasoner(judge=[knows, guesses]).fit_rule(table[:40], "it is odd", text="text")
    fitted = Reasoner(judge=[knows, guesses], profile=profile)
    assert (
        fitted.evaluate_rule(table[40:], "it is odd", text="text").rules[0].structured.accuracy == 1
    )


def test_own_wording_is_the_prompt_and_stays_in_a_profile(server, tmp_path):
    file = tmp_path / "wording.yaml"
    file.write_text("text: |\n  Ticket: $passage\n  Is it so that $atom, for 5$$?\n")
    own = Reasoner(base_url=server.url, wording=file, cache=False)
    profile = own.fit_rule(TEXTS[:1], "it is late", text="text")
    Reasoner(base_url=server.url, profile=profile, cache=False).screen(
        TEXTS[:1], "it is late", text="text"
    )
    prompt = "Ticket: I adore this phone.\nIs it so that it is late, for 5$?"
    assert [call.text for call in server.calls] == [prompt] * 2
    with pytest.raises(RunError, match="contradicts --wording"):
        Reasoner(base_url=server.url, profile=profile, wording={"text": "$passage $atom?"})


@pytest.mark.parametrize(
    ("wording", "message"),
    [
        ({"text": "Is it {atom}?"}, r"must hold \$atom"),
        ({"txt": "$atom"}, "unknown key 'txt'"),
        ({"answer": "$atom $context"}, r"cannot hold \$context"),
        ({"answer": "$atom for 5$"}, r"written \$\$"),
        ("absent.yaml", "cannot read"),
    ],
)
def test_a_wrong_wording_is_refused(wording, message):
    with pytest.raises(RunError, match=message):
        Reasoner(wording=wording)


def test_a_wording_that_leaves_out_the_passage_is_pointed_out(server):
    with pytest.warns(UserWarning, match=r"no \$passage"):
        Reasoner(base_url=server.url, wording={"answer": "$question $atom"}).ask(
            "?", ["a"], context="x"
        )


def screened(atom, texts):
    rule = {"atoms": {"it": atom}, "rule": "it"}
    return Reasoner().screen(pd.DataFrame({"text": texts}), rule, text="text")


def test_keywords_are_whole_words_in_any_case_and_need_no_model():
    texts = ["A CAT.", "category", "randomised", "double-blind", "C++ code", "这是退款申请"]
    found = screened({"keywords": ["cat", "random*", "double blind", "c++", "退款"]}, texts)
    assert found.it.tolist() == [1, 0, 1, 1, 1, 1]


def test_a_slow_regular_expression_fails_its_row_alone(monkeypatch):
    monkeypatch.setattr("neithernor.judges.pattern.SECONDS_A_TEXT", 0.05)
    with pytest.warns(UserWarning, match="1 row failed"):
        found = screened({"regex": r"^(a|aa|aaa)+$"}, ["a" * 200 + "!", "aa"])
    assert ("took over" in found.error[0], found.decision[1]) == (True, "yes")


def test_an_atoms_calibration_belongs_to_its_own_judge():
    rule = {"atoms": {"it": {"text": "it is late", "model": T5}}, "rule": "it"}
    profile = Reasoner(judge=noise).fit_rule(TEXTS, "it is late", text="text")
    with pytest.raises(RunError, match="Give 'it is late' that judge"):
        Reasoner(judge=noise, profile=profile).screen(TEXTS, rule, text="text")


def test_a_real_entailment_model_judges_tables_questions_and_single_atoms():
    reasoner = Reasoner(ENTAILMENT)
    rule = "the writer asks for a refund AND NOT the writer is happy"
    profile = reasoner.fit_rule(TEXTS, rule, text="text")
    assert profile.setup.kind == "entailment"
    assert reasoner.screen(TEXTS, rule, text="text").decision.tolist() == ["no", "yes"]
    asked = {"question": "What came?", "choices": ["a dog", "a parcel"], "label": 1}
    methods = reasoner.evaluate([asked | {"context": "A parcel came."}], compare="direct").methods
    assert [method.overall.accuracy.value for method in methods[:2]] == [1, 1]
    own = screened({"text": "the writer is happy", "model": ENTAILMENT}, TEXTS.text)
    assert own.decision.tolist() == ["yes", "no"]
    long = reasoner.screen("Fine. " * 300 + "Please refund me.", "the writer asks for a refund")
    assert (long["decision"], long["error"]) == ("yes", None)


def test_a_model_in_memory_judges_until_its_weights_change():
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    model, tokenizer = AutoModelForSeq2SeqLM.from_pretrained(T5), AutoTokenizer.from_pretrained(T5)
    rows = [{"question": "Which can fly?", "choices": ["owls", "cows"], "label": 0}]
    held = Reasoner(model, tokenizer=tokenizer)
    profile = held.fit(rows)
    (before,) = Reasoner(judge=(model, tokenizer), profile=profile).solve(rows)
    (named,) = Reasoner(T5, precision="float32").solve(rows)
    assert before.atoms[0].score == pytest.approx(named.atoms[0].score, abs=1e-4)
    model.decoder.final_layer_norm.weight.data *= 1.5
    assert held.solve(rows)[0].atoms[0].score != pytest.approx(before.atoms[0].score, abs=1e-4)
    with pytest.raises(RunError, match="weights are others"):
        Reasoner(model, tokenizer=tokenizer, profile=profile).solve(rows)
    with pytest.raises(RunError, match="needs its tokenizer"):
        Reasoner(model)
