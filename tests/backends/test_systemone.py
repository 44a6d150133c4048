import math

import pytest
from mock_server import MockServer, Reply, default_score, failure

from neithernor.backends.base import Judgement, Prompt, Request
from neithernor.backends.server.systemone import SystemOne
from neithernor.errors import RowError, RunError

YES_NO = ("yes", "no")


@pytest.fixture
def server():
    with MockServer() as server:
        yield server


def test_a_context_is_sent_once_with_up_to_64_queries(server):
    prompts = [Prompt("Long. ", f"Query {n}", YES_NO) for n in range(70)]
    prompts[3:3] = [Prompt("", "Alone", YES_NO), Prompt("Short. ", "Query", YES_NO)]
    backend = SystemOne(server.url, "mock")
    outcomes = dict(backend.score(prompts))
    sent = sorted((call.body["state"], len(call.body["questions"])) for call in server.calls)
    assert sent == [("", 1), ("Long. ", 6), ("Long. ", 64), ("Short. ", 1)]
    assert backend.usage.calls == backend.estimate(prompts).calls == 4
    for index, prompt in enumerate(prompts):
        assert outcomes[index].probabilities[0] == pytest.approx(default_score(prompt.text))


@pytest.mark.parametrize(
    ("labels", "kind", "shares"),
    [
        (YES_NO, "noul", [0.8, 0.2]),
        (("True", "False"), "noul", [0.8, 0.2]),
        (("yes", "unknown", "no"), "choice", [0.2, 0.7, 0.1]),
        (("A", "B"), "choice", [0.8, 0.2]),
        (("A", "B", "C", "D"), "choice", [0.1, 0.2, 0.3, 0.4]),
    ],
)
def test_labels_choose_the_type_of_question(server, labels, kind, shares):
    server.score = lambda text: shares
    ((_, outcome),) = SystemOne(server.url, "mock").score([Prompt("Text. ", "Which?", labels)])
    assert outcome.probabilities == pytest.approx(shares)
    assert server.calls[0].body["questions"]["q0"]["type"] == kind


@pytest.mark.parametrize("status", [422, 500])
def test_one_bad_question_does_not_fail_the_rest_of_its_request(server, status):
    server.fault = lambda call: failure(status) if "poison" in call.text else None
    prompts = [Prompt("", "poison" if n == 20 else f"Query {n}", YES_NO) for n in range(64)]
    outcomes = dict(SystemOne(server.url, "mock").score(prompts))
    assert isinstance(outcomes.pop(20), RowError)
    assert [outcomes[n].probabilities[0] for n in sorted(outcomes)] == pytest.approx(
        [default_score(f"Query {n}") for n in range(64) if n != 20]
    )
    assert len(server.calls) < 24


def test_a_bad_context_is_not_sent_again_for_each_question(server):
    server.fault = lambda call: failure(400, "too long")
    prompts = [Prompt("Long. ", f"Query {n}", YES_NO) for n in range(64)]
    outcomes = dict(SystemOne(server.url, "mock").score(prompts))
    assert ["too long" in str(outcome) for outcome in outcomes.values()] == [True] * 64
    assert len(server.calls) == 2


def test_a_truncated_context_is_an_error(server):
    server.window = 4096
    prompts = [Prompt("Many words here. " * 2000, query, YES_NO) for query in ("One?", "Two?")]
    outcomes = dict(SystemOne(server.url, "mock").score(prompts))
    assert ["truncated" in str(outcome) for outcome in outcomes.values()] == [True, True]


@pytest.mark.parametrize("answer", [None, {}, *({"noul": p} for p in (math.nan, None, 1.5, "0.5"))])
def test_an_answer_that_is_no_probability_fails_alone(server, answer):
    server.fault = lambda call: Reply({"answers": {"q0": answer, "q1": {"noul": 0.25}}})
    outcomes = dict(SystemOne(server.url, "mock").score([Prompt("", q, YES_NO) for q in "ab"]))
    assert isinstance(outcomes[0], RowError)
    assert outcomes[1] == Judgement((0.25, 0.75))


def test_a_label_may_be_left_out_only_if_the_others_hold_everything(server):
    given = [{"no": 0.25, "yes": 0.75}, {"no": 0.25, "yes": 0.25}]
    answers = {f"q{n}": {"probabilities": shares} for n, shares in enumerate(given)}
    server.fault = lambda call: Reply({"answers": answers})
    prompts = [Prompt("", query, ("yes", "unknown", "no")) for query in "ab"]
    outcomes = dict(SystemOne(server.url, "mock").score(prompts))
    assert outcomes[0] == Judgement((0.75, 0, 0.25))
    assert isinstance(outcomes[1], RowError)


def test_the_trial_finds_a_server_of_another_kind(server):
    server.setup_fault = lambda call: Reply({"choices": []})
    with pytest.raises(RunError, match="--api"):
        SystemOne(server.url, "mock").score([Prompt("", "?", YES_NO)])


@pytest.mark.parametrize("ending", ["", "/", "/v1/", "/v1/systemone"])
def test_the_url_is_taken_with_or_without_its_version(server, ending):
    backend = SystemOne(server.url.removesuffix("/v1") + ending, None)
    assert backend.identity == ("systemone", server.url, "mock")


def test_it_cannot_generate(server):
    with pytest.raises(RunError, match="--elicit"):
        SystemOne(server.url, "mock").generate([Request("Well?", 5)])
    assert not server.requests
