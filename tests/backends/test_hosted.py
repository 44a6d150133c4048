"""The ways of OpenAI, OpenRouter and Azure, played by a mock in their own words."""

import pytest
from mock_server import Reply, completion, default_score, failure

from neithernor.backends.base import Judgement, Prompt, Request
from neithernor.backends.server.chat_server import ChatServer
from neithernor.errors import RunError

PROMPT = Prompt("Some passage. ", "Which?", ("A", "B"))
CUT = (
    "Could not finish the message because max_tokens or model output limit was reached. "
    "Please try again with higher max_tokens."
)


@pytest.fixture(autouse=True)
def no_keys(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("AZURE_OPENAI_API_KEY", raising=False)


def score(url, prompt=PROMPT):
    ((_, outcome),) = ChatServer(url, "mock").score([prompt])
    return outcome


def gpt5(efforts, too_short):
    def refuse(call):
        body = call.body
        if not body:
            return None
        if "chat_template_kwargs" in body:
            return failure(400, "Unknown parameter: 'chat_template_kwargs'.")
        if "max_tokens" in body:
            return failure(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
        if (effort := body.get("reasoning_effort", "medium")) not in efforts:
            return failure(
                400,
                f"Unsupported value: 'reasoning_effort' does not support '{effort}' with this "
                f"model. Supported values are: {efforts}.",
            )
        if effort != "none" and body.get("logprobs"):
            return failure(403, "You are not allowed to request logprobs from this model")
        if effort != "none" and "temperature" in body:
            return failure(400, "Unsupported value: 'temperature' does not support 0.")
        if body.get("top_logprobs", 0) > 5:
            return failure(400, "Invalid value for 'top_logprobs': must be less than or equal to 5")
        return (
            too_short if body["max_completion_tokens"] < (4 if effort == "none" else 300) else None
        )

    return refuse


TOO_SHORT = [
    failure(400, CUT),
    failure(400, "Invalid 'max_output_tokens': integer below minimum value. Expected >= 16"),
    completion(text="", finish_reason="length"),
]


@pytest.mark.parametrize("too_short", TOO_SHORT)
def test_a_model_that_refuses_one_token_is_scored_with_reasoning_off(server, too_short):
    server.setup_fault = gpt5(["none", "low", "medium"], too_short)
    assert score(server.url).probabilities[0] == pytest.approx(default_score(PROMPT.text))
    (call,) = server.calls
    assert call.body.items() >= {"reasoning_effort": "none", "top_logprobs": 5}.items()


@pytest.mark.filterwarnings("ignore:mock takes no temperature")
@pytest.mark.parametrize("too_short", TOO_SHORT)
@pytest.mark.parametrize("efforts", [["minimal", "low", "medium"], ["low", "medium"]])
def test_a_model_that_must_reason_does_the_least_and_only_writes(server, efforts, too_short):
    server.setup_fault = gpt5(efforts, too_short)
    backend = ChatServer(server.url, "mock")
    with pytest.raises(RunError, match=r"403.*logprobs.*--elicit sampled") as caught:
        backend.score([PROMPT])
    assert "key" not in str(caught.value).lower()
    assert next(backend.generate([Request("Well?", 5)]))[1] in ("A", "B")
    assert [call.body["reasoning_effort"] for call in server.calls] == efforts[:1]


def test_a_row_that_takes_more_thought_than_the_trial_gets_room_for_it(server):
    server.fault = lambda call: failure(400, CUT) if call.body["max_tokens"] < 300 else None
    assert next(ChatServer(server.url, "mock").generate([Request("Well?", 5)]))[1] in ("A", "B")


def openrouter(server, takes, trial_is_lucky):
    def route(call):
        if not call.body:
            return None
        if call.body.get("provider") == {"require_parameters": True}:
            if call.body.keys() - {"model", "messages", "provider", *takes}:
                return failure(404, "No endpoints found that can handle the requested parameters.")
        elif not (call.is_trial and trial_is_lucky):
            return Reply(completion().body | {"provider": "Cheapest"})
        return Reply(server.answer(call).body | {"provider": "Thorough"})

    return route


@pytest.mark.parametrize("trial_is_lucky", [True, False])
def test_a_router_is_told_to_pick_a_provider_with_log_probabilities(server, trial_is_lucky):
    takes = {"max_tokens", "temperature", "reasoning_effort", "logprobs", "top_logprobs"}
    server.setup_fault = openrouter(server, takes, trial_is_lucky)
    assert isinstance(score(server.url), Judgement)
    assert server.calls[0].body.keys() >= takes


def test_a_router_with_no_such_provider_names_a_way_out(server):
    server.setup_fault = openrouter(server, {"max_tokens", "temperature"}, trial_is_lucky=False)
    with pytest.raises(RunError, match="--elicit sampled"):
        score(server.url)


def test_a_gateway_that_names_a_provider_but_takes_no_routing_is_used_as_it_is(server):
    def gateway(call):
        if "provider" in call.body:
            return failure(400, "Unknown parameter")
        return Reply(server.answer(call).body | {"provider": "Ours"})

    server.setup_fault = gateway
    assert isinstance(score(server.url), Judgement)
    assert server.calls[0].body["top_logprobs"] == 20


AZURE = "?api-version=2025-01-01"
ENTRA = "eyJhbGc.eyJhdWQ.c2ln"


@pytest.mark.parametrize(
    ("query", "variables", "api_key", "authorization"),
    [
        (AZURE, {"OPENAI_API_KEY": "one"}, "one", "Bearer one"),
        (AZURE, {"OPENAI_API_KEY": "one", "AZURE_OPENAI_API_KEY": "two"}, "two", None),
        (AZURE, {"OPENAI_API_KEY": ENTRA}, None, f"Bearer {ENTRA}"),
        ("", {"OPENAI_API_KEY": "one", "AZURE_OPENAI_API_KEY": "two"}, None, "Bearer one"),
    ],
)
def test_only_azure_gets_its_key_and_its_header(
    server, monkeypatch, query, variables, api_key, authorization
):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    score(server.url + query)
    headers = server.calls[0].headers
    assert (headers.get("api-key"), headers.get("authorization")) == (api_key, authorization)


@pytest.mark.parametrize(
    "blocked",
    [
        failure(400, "The response was filtered due to the prompt", code="content_filter"),
        completion(text=None, finish_reason="content_filter"),
    ],
)
def test_a_content_filter_fails_its_row_alone_and_is_named(server, blocked):
    server.fault = lambda call: blocked if "knife" in call.text else None
    backend, texts = ChatServer(server.url, "mock"), ["a knife", "a spoon"]
    scored = dict(backend.score([Prompt("", text, ("A", "B")) for text in texts]))
    written = dict(backend.generate([Request(text, 5) for text in texts]))
    assert "content filter" in str(scored[0]) and "content filter" in str(written[0])
    assert isinstance(scored[1], Judgement) and written[1] in ("A", "B")
    assert len(server.calls) == 4
