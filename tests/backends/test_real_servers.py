"""Against a real llama-server and a real `transformers serve`, which .ci/servers starts."""

import os

import httpx2
import pytest
from models import local_model

from neithernor.backends.base import Judgement, Prompt, Request
from neithernor.backends.server.chat_server import ChatServer, as_plain_text
from neithernor.backends.server.systemone import SystemOne
from neithernor.errors import RowError, RunError

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PASSAGE = "The ferry leaves the harbour at nine and reaches the island an hour later.\n\n"
YES_NO = ("yes", "no")
FORMS = {
    YES_NO: "Is it true that {}? Answer yes or no.",
    ("True", "False"): "True or False: {}. Answer True or False.",
    ("A", "B"): "Which is right?\nA. {0}\nB. it is false that {0}\nAnswer with A or B only.",
    ("A", "B", "C"): "Which is right?\nA. it rains\nB. {}\nC. it snows\nAnswer A, B or C only.",
    ("yes", "unknown", "no"): "Is it true that {}? Answer yes, no or unknown.",
}
CLAIMS = ["the ferry reaches the island at ten", "the ferry is a kind of bird"]
PROMPTS = [
    Prompt(context, form.format(claim), labels)
    for context in (PASSAGE, "")
    for labels, form in FORMS.items()
    for claim in CLAIMS
]


def url_in(variable, server):
    return os.environ.get(variable) or pytest.skip(f"no {server} is running: {variable} is unset")


@pytest.fixture
def llama():
    return url_in("NEITHERNOR_TEST_LLAMA_URL", "llama-server")


@pytest.fixture
def serve():
    return url_in("NEITHERNOR_TEST_SYSTEMONE_URL", "transformers serve")


def test_llama_server_scores_as_the_local_model_does(llama):
    served = dict(ChatServer(llama, None).score(PROMPTS))
    local = dict(local_model(MODEL, device="cpu", precision="float32").score(PROMPTS))
    for index, prompt in enumerate(PROMPTS):
        assert isinstance(served[index], Judgement), (prompt, served[index])
        shares, expected = served[index].probabilities, local[index].probabilities
        if "unknown" in prompt.labels:
            # This model's top 20 lack that label, so the server's list gives only a bound on it.
            assert expected[1] - 0.02 <= shares[1] <= min(shares[0], shares[2]), prompt
            shares, expected = (yes / (yes + no) for yes, _, no in (shares, expected))
        assert shares == pytest.approx(expected, abs=0.02), prompt


def test_llama_server_reads_a_quoted_end_of_turn_marker_as_text(llama):
    def tokens(text):
        url = llama.removesuffix("/v1") + "/tokenize"
        return httpx2.post(url, json={"content": text}, trust_env=False).json()["tokens"]

    def counted(text):
        before = backend.usage.tokens
        list(backend.score([Prompt("", text, ("A", "B"))]))
        return backend.usage.tokens - before

    backend = ChatServer(llama, None)
    template = counted("a") - 1
    for marker in ("<|im_end|>", "<|im_start|>", "<|endoftext|>", "<repo_name>"):
        (control,) = tokens(marker)
        assert control not in tokens(as_plain_text(marker))
        assert counted(marker) - template == len(tokens(as_plain_text(marker))) > 1


def test_llama_server_fails_only_the_prompt_that_exceeds_its_window(llama):
    too_long = Prompt(PASSAGE * 200, PROMPTS[0].query, PROMPTS[0].labels)
    outcomes = dict(ChatServer(llama, None).score([too_long, PROMPTS[0]]))
    assert isinstance(outcomes[0], RowError)
    assert "context size" in str(outcomes[0])
    assert isinstance(outcomes[1], Judgement)


def test_llama_servers_prefix_cache_raises_no_truncation_alarm(llama):
    backend = ChatServer(llama, None)
    prompts = [Prompt(PASSAGE * 25, p.query, p.labels) for p in PROMPTS[:2]]
    assert all(isinstance(outcome, Judgement) for _, outcome in backend.score(prompts))
    assert backend.usage.calls == 2
    assert backend.estimate(prompts).tokens == pytest.approx(backend.usage.tokens, rel=0.3)


def test_llama_server_honours_the_seed_and_the_token_limit(llama):
    backend = ChatServer(llama, None, concurrency=1)
    requests = [Request("Tell me a long story.", 8, 1.5, seed) for seed in (1, 1, 2)]
    texts = dict(backend.generate(requests))
    assert texts[0] == texts[1] != texts[2]
    assert len(texts[0].split()) <= 8


def test_llama_server_is_not_taken_for_a_system_one_server(llama):
    with pytest.raises(RunError, match="--api"):
        list(SystemOne(llama, None).score(PROMPTS))


def test_transformers_serve_scores_a_question_the_same_alone_as_in_a_batch(serve):
    backend = SystemOne(serve, None)
    together = dict(backend.score(PROMPTS))
    assert backend.identity == ("systemone", serve, MODEL)
    assert backend.usage.calls == 2
    assert len({outcome.probabilities for outcome in together.values()}) == len(PROMPTS)
    for index in (0, 5, 7, 9, 11):
        ((_, alone),) = backend.score([PROMPTS[index]])
        assert len(alone.probabilities) == len(PROMPTS[index].labels)
        assert alone.probabilities == pytest.approx(together[index].probabilities, abs=1e-3)


def test_transformers_serve_gives_the_probability_of_yes_first(serve):
    queries = ["Is the ferry a boat?", "Does it leave at nine?", "Is the island on the moon?"]
    served = dict(SystemOne(serve, MODEL).score([Prompt(PASSAGE, q, YES_NO) for q in queries]))
    as_rendered = [Prompt(PASSAGE, f"\n\n{q}\nAnswer Yes or No only.", YES_NO) for q in queries]
    local = dict(local_model(MODEL, device="cpu", precision="float32").score(as_rendered))
    assert max(abs(judgement.probabilities[0] - 0.5) for judgement in local.values()) > 0.1
    for index, judgement in local.items():
        # The server reads one spelling of each label, where the local model sums them all.
        assert served[index].probabilities == pytest.approx(judgement.probabilities, abs=0.05)


def test_transformers_serve_names_its_model_when_given_another(serve):
    with pytest.raises(RunError, match=f"--model.*{MODEL}"):
        list(SystemOne(serve, "another").score(PROMPTS))


def test_transformers_serve_writes_text_though_it_has_no_log_probabilities(serve):
    backend = ChatServer(serve, None)
    with pytest.raises(RunError, match="--api systemone"):
        list(backend.score(PROMPTS))
    ((_, text),) = backend.generate([Request("Tell me a long story.", 6)])
    assert 0 < len(text.split()) <= 6
