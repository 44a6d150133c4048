"""The ways of hosted APIs, played by a mock in their own words."""

import pytest
from mock_server import Reply, completion, default_score, failure

from neithernor import Reasoner
from neithernor.backends.base import Judgement, Prompt, Request
from neithernor.backends.server.chat_server import ChatServer
from neithernor.errors import RunError

PROMPT = Prompt("Some passage. ", "Which?", ("A", "B"))
CUT = (
    "Could not finish the message because max_tokens or model output limit was reached. "
    "Please try again with higher max_tokens."
)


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


def test_errors_in_a_list_are_read_as_gemini_sends_them(server):
    def gemini(message):
        return lambda call: Reply([{"error": {"code": 400, "message": message}}], 400)

    server.setup_fault = gemini('Unknown name "logprobs": Cannot find field.')
    with pytest.raises(RunError, match=r'400: Unknown name "logprobs".*--elicit sampled'):
        score(server.url)
    server.setup_fault = gemini("Missing or invalid Authorization header.")
    with pytest.raises(RunError, match="NEITHERNOR_API_KEY"):
        score(server.url)


def test_a_reply_in_parts_is_read_without_its_thinking(server):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "A?"}]}
    server.write = lambda call: [thinking, {"type": "text", "text": "B"}]
    assert next(ChatServer(server.url, "mock").generate([Request("Well?", 5)]))[1] == "B"


ONLY_THE_WRITTEN = [
    [("A", 0.0), ("B", -9999.0), ("The", -9999.0)],
    [("A", 0)],
    [("B", 0), ("A", -800)],
]


@pytest.mark.parametrize("top", ONLY_THE_WRITTEN)
def test_log_probabilities_that_only_mark_the_written_token_are_refused(server, top):
    server.setup_fault = lambda call: completion(top) if call.body else None
    with pytest.raises(RunError, match=r"not the model's.*--elicit sampled"):
        score(server.url)


def test_a_server_that_applies_a_temperature_of_zero_is_asked_at_one(server):
    greedy = completion(ONLY_THE_WRITTEN[0])
    server.setup_fault = lambda call: greedy if call.body["temperature"] == 0 else None
    assert score(server.url).probabilities[0] == pytest.approx(default_score(PROMPT.text))


def cut_at_the_limit(text):
    def reply(call):
        words, limit = text.split(" "), call.body["max_tokens"]
        reason = "length" if len(words) > limit else "stop"
        return completion(text=" ".join(words[:limit]), finish_reason=reason)

    return reply


def probability(server, elicit):
    reasoner = Reasoner("mock", base_url=server.url, elicit=elicit)
    (row,) = reasoner.screen([{"text": "It came late."}], "it is late", text="text")
    return row["error"] or row["probability"]


@pytest.mark.parametrize(
    ("elicit", "stray", "answer"),
    [("sampled", "Take option B.", "The answer is A"), ("verbalized", "It took 2.", "\n10/10")],
)
@pytest.mark.parametrize("tags", [("<reasoning>", "</reasoning>"), ("", "</think>")])
def test_thinking_that_is_cut_off_gets_room_and_never_becomes_a_score(
    server, elicit, stray, answer, tags
):
    server.setup_fault = cut_at_the_limit(f"{tags[0]}{stray}{' hmm' * 40}{tags[1]}{answer}")
    assert probability(server, elicit) > 0.99


@pytest.mark.parametrize(("elicit", "stray"), [("sampled", "Option B."), ("verbalized", "1. So")])
def test_a_reply_that_never_comes_to_its_answer_fails_its_row(server, elicit, stray):
    server.fault = cut_at_the_limit(stray + " hmm" * 3000)
    assert "cut off" in probability(server, elicit)


@pytest.mark.parametrize(("elicit", "opening"), [("sampled", "A."), ("verbalized", "10/10")])
def test_a_reply_that_opens_with_its_answer_needs_no_room(server, elicit, opening):
    server.fault = cut_at_the_limit(opening + " hmm" * 3000)
    assert probability(server, elicit) > 0.99
    assert {call.body["max_tokens"] for call in server.calls} == {16}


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
