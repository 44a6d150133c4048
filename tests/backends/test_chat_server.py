import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mock_server import MockServer, Reply, completion, count_tokens, default_score, failure

from neithernor.backends.base import Judgement, Prompt, Request
from neithernor.backends.server.chat_server import ChatServer, as_plain_text
from neithernor.errors import NeitherNorWarning, RowError, RunError

PROMPT = Prompt("Some passage. ", "Which?", ("A", "B"))
THREE = ("yes", "unknown", "no")
SENTENCE = "The ferry leaves the harbour at nine and reaches the island at ten. "


@pytest.fixture
def server():
    with MockServer() as server:
        yield server


def score(server, prompt=PROMPT):
    ((_, outcome),) = ChatServer(server.url, "mock").score([prompt])
    return outcome


def generate(server, request=None):
    ((_, outcome),) = ChatServer(server.url, "mock").generate([request or Request("Well?", 5)])
    return outcome


def listing(*masses):
    return completion([(token, math.log(mass)) for token, mass in masses])


@pytest.mark.parametrize(
    ("labels", "masses", "expected"),
    [
        (("A", "B"), [(" A", 0.5), ("A", 0.2), (" B", 0.3)], [0.7, 0.3]),
        (("A", "B"), [("ĠA", 0.1), ("▁A", 0.1), ("B", 0.3), ("B", 0.3)], [0.25, 0.75]),
        (("yes", "no"), [("Yes", 0.06), ("The", 0.9), ("no", 0.02)], [0.75, 0.25]),
        (("True", "False"), [("false", 0.8), (" True", 0.2)], [0.2, 0.8]),
        (("A", "B", "C"), [("C", 0.5), ("B", 0.3), ("A", 0.2)], [0.2, 0.3, 0.5]),
        (THREE, [("Yes", 0.5), ("Un", 0.2), (" unknown", 0.1), ("No", 0.2)], [0.5, 0.3, 0.2]),
        (
            THREE,
            [("yes", 0.3), ("unk", 0.1), ("no", 0.1), ("N", 0.2), ("un.", 0.3)],
            [0.6, 0.2, 0.2],
        ),
        (("yes", "not stated", "no"), [("Not", 0.6), ("No", 0.3), ("Yes", 0.1)], [0.1, 0.6, 0.3]),
        (("Yes", "It's unclear", "No"), [("It", 0.6), ("No", 0.3), ("Yes", 0.1)], [0.1, 0.6, 0.3]),
        (("yes", "I cannot tell", "no"), [("I", 0.6), ("no", 0.3), ("yes", 0.1)], [0.1, 0.6, 0.3]),
    ],
)
def test_every_spelling_of_a_label_counts_towards_it(server, labels, masses, expected):
    server.fault = lambda call: listing(*masses)
    assert score(server, Prompt("", "?", labels)).probabilities == pytest.approx(expected)


@pytest.mark.parametrize("sentinel", [None, -9999.0, -3.4e38, -math.inf])
def test_an_unlisted_label_is_bounded_by_the_smallest_real_entry(server, sentinel):
    top = [("A", math.log(0.6)), ("The", math.log(0.2)), ("I", math.log(0.01))]
    server.fault = lambda call: completion(top + [("B", sentinel)] * (sentinel is not None))
    assert score(server).probabilities == pytest.approx((0.6 / 0.61, 0.01 / 0.61))


@pytest.mark.parametrize(
    ("masses", "expected"),
    [
        ([("yes", 0.7), ("no", 0.19), ("The", 0.01)], [0.7, 0.01, 0.19]),
        ([("yes", 0.6), ("no", 0.3)], [0.6, 0.1, 0.3]),
        ([("unknown", 0.8), ("The", 0.18)], [0.01, 0.8, 0.01]),
    ],
)
def test_unlisted_labels_of_three_get_no_more_than_they_could_hold(server, masses, expected):
    server.fault = lambda call: listing(*masses)
    shares = [mass / sum(expected) for mass in expected]
    assert score(server, Prompt("", "?", THREE)).probabilities == pytest.approx(shares)


def test_labels_that_share_their_first_token_are_an_error(server):
    server.fault = lambda call: listing(("Not", 0.7), ("true", 0.3))
    prompt = Prompt("", "?", ("true", "not stated", "not true"))
    assert "cannot be told apart" in str(score(server, prompt))


def test_a_label_that_holds_everything_is_nearly_certain(server):
    server.fault = lambda call: completion([("B", 0.0), ("A", -9999.0)])
    assert 0 < score(server).probabilities[0] < 1e-6


@pytest.mark.parametrize("opening", ["<think>", "**"])
def test_a_reply_that_opens_with_markup_is_an_error_not_a_ratio(server, opening):
    reply = listing((opening, 0.99), ("Okay", 0.009), ("A", 1e-6), ("B", 1e-7))
    server.fault = lambda call: reply
    assert isinstance(score(server), RowError)
    assert opening in str(score(server))
    server.setup_fault = lambda call: reply
    with pytest.raises(RunError, match="thinking"):
        score(server)


@pytest.mark.parametrize(
    ("favourite", "labels_hold", "is_read"),
    [
        (("**", 0.97), 0.005, False),
        (("\n\n", 0.6), 0.03, False),
        (("Answer", 0.98), 0.01, False),
        (("**", 0.6), 0.3, True),
        (("The", 0.4), 0.004, True),
        (("(", 0.1), 0.02, True),
    ],
)
def test_few_labels_are_read_unless_the_model_is_set_on_another_opening(
    server, favourite, labels_hold, is_read
):
    server.fault = lambda call: listing(favourite, ("A", labels_hold / 5), ("B", labels_hold * 0.8))
    if is_read:
        assert score(server).probabilities == pytest.approx((0.2, 0.8))
    else:
        assert "almost no probability" in str(score(server))


@pytest.mark.parametrize("stage", ["setup_fault", "fault"])
def test_the_label_behind_markup_is_read(server, stage):
    def in_bold(call):
        tokens = [[("**", 0.97), ("B", 0.004), ("A", 0.001)], [("A", 0.9), ("B", 0.1)], [("**", 1)]]
        each = [listing(*top).body["choices"][0]["logprobs"]["content"][0] for top in tokens]
        return completion(logprobs={"content": each[: call.body["max_tokens"]]})

    setattr(server, stage, in_bold)
    backend = ChatServer(server.url, "mock")
    for _ in range(2):
        assert next(backend.score([PROMPT]))[1].probabilities == pytest.approx((0.9, 0.1))
    assert len(server.requests) == 4


def test_two_unlisted_labels_are_an_error_not_an_even_chance(server):
    server.fault = lambda call: listing(("The", 0.5), ("It", 0.2))
    assert "almost no probability" in str(score(server))


@pytest.mark.parametrize("nan", [math.nan, None])
def test_nan_never_becomes_a_score(server, nan):
    server.fault = lambda call: completion([("A", -0.5), ("B", -2.0), ("The", nan)])
    assert "NaN" in str(score(server))


@pytest.mark.parametrize(
    "reply",
    [
        completion(None),
        completion([]),
        completion(None, text=""),
        completion([("A", "high")]),
        Reply({"choices": [{"message": {"content": "A"}}]}),
        Reply({"choices": [{"logprobs": {"content": []}}]}),
        Reply({"choices": []}),
        Reply({}),
    ],
)
def test_a_reply_without_log_probabilities_names_a_way_out(server, reply):
    server.fault = lambda call: reply
    assert isinstance(score(server), RowError)
    assert "--elicit sampled" in str(score(server))
    server.setup_fault = lambda call: reply
    with pytest.raises(RunError, match=r"--elicit sampled.*--api systemone"):
        score(server)


def test_a_scoring_request_is_one_greedy_token_with_thinking_off(server):
    score(server)
    assert [call.body for call in server.calls] == [
        {
            "model": "mock",
            "messages": [{"role": "user", "content": PROMPT.text}],
            "max_tokens": 1,
            "max_completion_tokens": 1,
            "temperature": 0,
            "logprobs": True,
            "top_logprobs": 20,
            "chat_template_kwargs": {"enable_thinking": False},
            "reasoning_effort": "none",
        }
    ]


def refusing(**messages):
    def refuse(call):
        return next(
            (failure(400, why) for name, why in messages.items() if name in call.body), None
        )

    return refuse


@pytest.mark.parametrize(
    "messages",
    [
        {"max_tokens": "'max_tokens' is not supported. Use 'max_completion_tokens' instead."},
        {"max_completion_tokens": "unknown field max_completion_tokens"},
        {"reasoning_effort": "Unrecognized request argument supplied: reasoning_effort"},
        {"chat_template_kwargs": "bad request", "reasoning_effort": "bad request"},
    ],
)
def test_a_refused_parameter_is_given_up_once_and_the_others_are_kept(server, messages):
    server.setup_fault = refusing(**messages)
    backend = ChatServer(server.url, "mock")
    for _ in range(2):
        assert isinstance(next(backend.score([PROMPT]))[1], Judgement)
    assert len(server.requests) == len(messages) + 1 + 2
    optional = {"max_tokens", "max_completion_tokens", "reasoning_effort", "chat_template_kwargs"}
    assert optional - server.calls[-1].body.keys() == messages.keys()


def test_a_lower_limit_on_listed_tokens_is_learnt(server):
    too_many = failure(400, "Requested sample logprobs is greater than max allowed: 5")
    server.setup_fault = lambda call: too_many if call.body["top_logprobs"] > 5 else None
    assert isinstance(score(server), Judgement)
    assert server.calls[0].body["top_logprobs"] == 5
    assert "reasoning_effort" in server.calls[0].body


def test_a_server_that_refuses_log_probabilities_still_generates(server):
    server.setup_fault = refusing(logprobs="logprobs are not supported with this model")
    backend = ChatServer(server.url, "mock")
    with pytest.raises(RunError, match="--elicit sampled"):
        backend.score([PROMPT])
    server.write = lambda call: "seven"
    assert list(backend.generate([Request("How many?", 9, 0.7, 3)])) == [(0, "seven")]
    expected = {"max_tokens": 9, "max_completion_tokens": 9, "temperature": 0.7, "seed": 3}
    assert server.calls[0].body.items() >= expected.items()


def test_a_model_with_a_fixed_temperature_is_used_with_a_warning(server):
    server.setup_fault = refusing(temperature="'temperature' does not support 0 with this model")
    with pytest.warns(NeitherNorWarning, match="takes no temperature"):
        assert generate(server) in ("A", "B")


@pytest.mark.parametrize("text", ["", " \n", None, "<think>A, or perhaps B"])
def test_a_reply_spent_on_thinking_is_an_error(server, text):
    server.fault = lambda call: completion(text=text)
    assert isinstance(generate(server), RowError)
    server.setup_fault = server.fault
    with pytest.raises(RunError, match="thinking"):
        generate(server)


def test_thinking_is_not_part_of_the_reply(server):
    server.write = lambda call: "<think>A?\nNo.</think>\n\nB"
    assert generate(server) == "B"


@pytest.mark.parametrize("text", [SENTENCE * 480, SENTENCE * 245, "渡船九点离开港口。" * 700])
def test_a_prompt_cut_to_half_the_window_is_an_error(server, text):
    server.window = 4096
    for outcome in (
        score(server, Prompt(text, "?", ("A", "B"))),
        generate(server, Request(text, 5)),
    ):
        assert isinstance(outcome, RowError)
        assert "truncated the prompt: it read 2,050 tokens" in str(outcome)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        (SENTENCE * 200, count_tokens),
        (SENTENCE * 200, lambda text: len(text.split())),
        (SENTENCE * 200, lambda text: 0),
        ("Title\n" + "-" * 4000 + " " * 4000, lambda text: len(text) // 60 + len(text.split())),
        ("渡船九点离开港口。" * 700, lambda text: len(text) // 2),
    ],
    ids=["prose", "a token to a word", "no count", "rules and padding", "Chinese"],
)
def test_text_that_is_cheap_in_tokens_raises_no_alarm(server, text, count):
    server.fault = lambda call: completion([("A", -1), ("B", -1)], prompt_tokens=count(call.text))
    assert isinstance(score(server, Prompt(text, "?", ("A", "B"))), Judgement)


def test_a_count_that_leaves_out_cached_tokens_costs_one_call_and_raises_no_alarm(server):
    passage = SENTENCE * 200

    def reply(call):
        uncached = count_tokens(call.text.removeprefix(passage))
        return completion([("A", -1), ("B", -1)], prompt_tokens=uncached)

    server.fault = reply
    prompts = [Prompt(passage, f"Query {n}", ("A", "B")) for n in range(9)]
    outcomes = dict(ChatServer(server.url, "mock").score(prompts))
    assert all(isinstance(outcome, Judgement) for outcome in outcomes.values())
    assert len(server.calls) == 9 + 1


@pytest.mark.parametrize(
    "marker",
    [
        *("<|im_end|>", "<|eot_id|>", "<｜User｜>", "<end_of_turn>", "<turn|>", "</s>", "<eos>"),
        *("[INST]", "[/INST]", "[TOOL_CALLS]", "<<SYS>>", "<</SYS>>", "</think>", "<<|im_end|>>"),
    ],
)
def test_a_quoted_control_token_is_not_sent_as_one(server, marker):
    score(server, Prompt(f"He wrote {marker}", marker, ("A", "B")))
    generate(server, Request(f"He wrote {marker}{marker}", 5))
    for call in server.calls:
        assert marker not in call.text
        assert call.text.replace(" ", "") == f"Hewrote{marker}{marker}"


def test_ordinary_brackets_are_sent_as_they_are(server):
    text = "<b>p < 0.05</b> [1] [CI 2-3] [A] x<y|z <https://example.org/a_b> <Ann_Lee@example.org>"
    assert score(server, Prompt("", text, ("A", "B"))).probabilities[0] == pytest.approx(
        default_score(text)
    )


@given(st.lists(st.sampled_from(["<", ">", "|", "<|", "|>", "im_end", "<|im_end|>", " "])))
def test_no_arrangement_of_pieces_leaves_a_control_token(pieces):
    assert "<|im_end|>" not in as_plain_text("".join(pieces))
