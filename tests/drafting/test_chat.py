"""A chat model's draft, and the exact checks of it."""

import json
import os
import re

import pytest
import yaml
from mock_server import failure
from models import CHAT, T5

from neithernor import RunError, draft_rule
from neithernor.backends.server.chat_server import ChatServer
from neithernor.drafting.chat import TRIES, model_draft
from neithernor.drafting.prose import read_prose
from neithernor.errors import NeitherNorWarning
from neithernor.parsing.rules import read_rules

POLICY = "You can't join if you:\n* are under 16\n* own a boat\n\nDogs are welcome."
QUESTION = "Can I join?"
YOUNG = ("are under 16", "the writer is under 16")
BOAT = ("own a boat", "the writer has a boat")


def reply(*facts, rules=(("a OR b", "no"),), otherwise="yes"):
    listed = [
        {"id": letter, "quote": quote, "fact": fact}
        for letter, (quote, fact) in zip("abcd", facts, strict=False)
    ]
    branches = [{"if": formula, "then": answer} for formula, answer in rules]
    return json.dumps({"facts": listed, "rules": branches, "else": otherwise})


GOOD = reply(YOUNG, BOAT)


def drafted(server, *replies, policy=POLICY, question=QUESTION):
    """The last reply is given again to every further try."""
    server.write = lambda call: replies[min(len(server.calls), len(replies)) - 1]
    return draft_rule(policy, question, base_url=server.url, model="mock")


def rules_of(text):
    return read_rules(yaml.load(text, yaml.BaseLoader))


@pytest.mark.parametrize("written", [GOOD, f"Sure!\n```json\n{GOOD}\n```"])
def test_a_sound_reply_is_the_draft(server, written):
    text = drafted(server, written)
    meaning = "NEITHER the writer is under 16 NOR the writer has a boat"
    assert str(rules_of(text).worded("")) == meaning
    assert "  # own a boat\n  boat: the writer has a boat\n" in text
    assert "  # Dogs are welcome.\n  # CHECK: the model left it out." in text
    assert "fails a check" not in text
    (call,) = server.calls
    assert call.body["response_format"]["type"] == "json_schema"


@pytest.mark.parametrize(
    ("written", "fault"),
    [
        (reply(YOUNG, BOAT, rules=[("a", "no")]), "does not use b"),
        (reply(YOUNG, rules=[("a", "no")]), 'no fact covers "own a boat"'),
        (reply(YOUNG, ("own a yacht", BOAT[1])), '"own a yacht" is not in the policy'),
        (reply((YOUNG[0], "the writer is a child"), BOAT), "no fact has the number 16"),
        (reply(YOUNG, (BOAT[0], "the writer has 2 boats")), "2 is not in the policy"),
    ],
)
def test_a_failed_check_is_given_back_and_then_marked(server, tmp_path, written, fault):
    assert "fails a check" not in drafted(server, written, GOOD)
    assert fault in server.calls[1].text.partition("Mistakes")[2]
    stubborn = drafted(server, written, question="May I join?")
    assert re.search(f"CHECK: the model's draft fails a check: .*{fault}", stubborn)


@pytest.mark.parametrize(
    ("written", "fault"),
    [
        ("I cannot help.", "not JSON"),
        ('{"facts": 3}', "not JSON"),
        (GOOD[:-20], "not JSON"),
        (reply(YOUNG, BOAT, rules=[("a OR", "no")]), "atom is missing"),
        (reply(YOUNG, BOAT, rules=[("a OR c", "no")]), 'not "c"'),
        (reply(YOUNG, BOAT, rules=[("a OR b OR NOT a", "no")]), "the same answer"),
        (reply(YOUNG, BOAT, rules=[("a OR b", "yes")]), "the same answer"),
        (reply(YOUNG, BOAT, rules=[]), "the same answer"),
        (reply(YOUNG, BOAT, rules=[("a OR b", "maybe")]), "must be one of yes, no"),
        (reply(YOUNG, (BOAT[0], "boat")), "no whole statement"),
    ],
)
def test_a_reply_that_cannot_be_used_leaves_the_draft_from_structure(server, written, fault):
    with pytest.warns(NeitherNorWarning, match=f"was not used: .*{fault}"):
        text = drafted(server, written)
    assert rules_of(text) == rules_of(draft_rule(POLICY, QUESTION))
    assert "CHECK: the model's draft was not used" in text
    assert 1 < len(server.calls) <= TRIES


def test_a_refused_prompt_leaves_the_draft_from_structure(server):
    server.fault = lambda call: failure(400, "the prompt is too long")
    with pytest.warns(NeitherNorWarning, match="too long"):
        assert rules_of(drafted(server, GOOD)) == rules_of(draft_rule(POLICY, QUESTION))


def test_the_first_branch_that_holds_gives_the_answer(server):
    written = reply(YOUNG, BOAT, rules=[("a", "yes"), ("b", "no")])
    rule = rules_of(drafted(server, written)).worded("")
    cases = [(young, boat) for young in (True, False) for boat in (True, False)]
    answers = [rule.evaluate({YOUNG[1]: young, BOAT[1]: boat}) for young, boat in cases]
    assert answers == [True, True, False, True]


def test_a_model_may_reorder_the_outcomes(server):
    policy = "Approve if it is red.\nEscalate if it is big.\nDeny if it is old."
    facts = [(colour, f"the item is {colour}") for colour in ("red", "big", "old")]
    branches = [("c", "deny"), ("b", "escalate"), ("a", "approve")]
    written = reply(*facts, rules=branches, otherwise="other")
    text = drafted(server, written, policy=policy, question=None)
    assert list(rules_of(text).outcomes) == ["deny", "escalate", "approve", "other"]


@pytest.mark.filterwarnings("ignore::neithernor.errors.NeitherNorWarning")
def test_a_real_local_models_draft_is_checked_and_marked():
    text = draft_rule("You can join if you sail.", QUESTION, model=CHAT)
    assert re.search("CHECK: (a model wrote the logic|the model's draft was not used)", text)
    assert rules_of(text).atoms


@pytest.mark.filterwarnings("ignore::neithernor.errors.NeitherNorWarning")
def test_llama_server_holds_a_real_model_to_the_schema():
    url = os.environ.get("NEITHERNOR_TEST_LLAMA_URL") or pytest.skip("no llama-server is running")
    backend, replies = ChatServer(url, None), []

    def generate(request):
        replies.append(dict(backend.generate([request]))[0])
        return replies[-1]

    policy = "You can join if you sail."
    assert model_draft(policy, QUESTION, read_prose(policy, QUESTION), generate).doubts
    assert re.match(r'\{\s*"facts":\s*\[\s*\{\s*"id":', replies[0])


def test_a_model_that_cannot_chat_is_refused():
    with pytest.raises(RunError, match="only a chat model"):
        draft_rule(POLICY, model=T5)
