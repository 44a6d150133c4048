import re

import pytest
from mock_server import failure
from models import CHAT, T5, local_model

from neithernor.backends.base import Judgement, Usage
from neithernor.backends.server.chat_server import ChatServer
from neithernor.errors import RowError
from neithernor.judges.cache import Cache
from neithernor.judges.cached_model import CachedModel
from neithernor.judges.meter import Meter
from neithernor.judges.value_reading import find_in_text, read_values
from neithernor.records.claim import ValueQuestion

AGE = ValueQuestion("How old is the patient?", "number")
DAY = ValueQuestion("When was it delivered?", "date")
TOWN = ValueQuestion("Where does the writer live?", "text")
CLAIMS = ValueQuestion("What amount is claimed?", "number", several=True)


def cached(backend, folder=None, dry=False):
    meter = Meter()
    meter.dry = dry
    return CachedModel(backend, Cache(folder), meter)


@pytest.mark.parametrize(
    ("question", "reply", "text", "expected"),
    [
        (AGE, "18", "She is 18 months old.", "18 months old"),
        (AGE, "18 years", "She is 18 months old.", None),
        (AGE, "1.5", "She is 18 months old.", None),
        (AGE, "25", "A twenty-five-year-old man", "twenty-five-year-old"),
        (AGE, "<think>5 or 6?</think>He is **64** years old.", "64yo man, 5 kg up", "64yo"),
        (AGE, "65", "I am over 65.", "over 65"),
        (AGE, "30", "between 30 and 40 years old", "between 30 and 40 years old"),
        (AGE, "200", "I paid $1,200.", None),
        (AGE, "1200.0", "I paid $1,200.", "$1,200"),
        (AGE, "$9,001,000,000", "for $9,001,000.", None),
        (AGE, "3", "3 years old, ill for 3 days", None),
        (AGE, "3 years", "3 years old, ill for 3 days", "3 years old"),
        (AGE, "4 or 9", "One is 4, and one is 9.", None),
        (AGE, "10 March 2025", "It came on 10 March 2025.", None),
        (AGE, "2025", "It came on 10 March 2025.", "2025"),
        (AGE, "The text does not say, only that she has 2 sons", "She has 2 sons.", None),
        (DAY, "2025-03-01", "It came on 1 March 2025.", "1 March 2025"),
        (DAY, "March 1", "It came on March 1, 2025 at 9:30 pm.", "March 1, 2025 at 9:30 pm"),
        (DAY, "1 March 2025", "It came on 21 March 2025.", None),
        (DAY, "3 days ago", "It came 3 days ago, in 2025.", None),
        (TOWN, '"new  york".', "I live in New York.", "New York"),
        (TOWN, "York", "I live in Yorkshire.", None),
        (TOWN, "None", "None of your business.", None),
    ],
)
def test_a_reply_counts_only_as_the_texts_own_words(question, reply, text, expected):
    assert find_in_text(reply, text, question) == expected


def test_a_server_is_asked_once_and_only_where_a_value_can_be(server, tmp_path):
    replies = {
        "Ann": "She is 30.",
        "Bob": "41",
        "Cy": "1. $300\n2. $300\n3. $45.50",
        "Di": "$5; $6",
    }
    server.write = lambda call: next((replies[n] for n in replies if n in call.text), "A")
    server.fault = lambda call: failure(400) if "Eve" in call.text else None
    asked = [
        (AGE, "Ann is thirty."),
        (AGE, "Bob is 14."),
        (AGE, "No figure here."),
        (CLAIMS, "Cy, 52, claims $300, $300 and $45.50."),
        (CLAIMS, "Di claims $5 and $7."),
    ]
    for _ in range(2):
        model = cached(ChatServer(server.url, "mock"), tmp_path)
        assert read_values(model, asked) == [("thirty",), (), (), ("$300", "$300", "$45.50"), ()]
        assert len(server.calls) == 4
    failed, read = read_values(model, [(AGE, "Eve is 9."), asked[0]])
    assert isinstance(failed, RowError)
    assert read == ("thirty",)


@pytest.mark.parametrize("refuses", [False, True])
def test_a_text_past_a_servers_window_is_read_in_parts(server, refuses):
    if refuses:
        too_long = failure(400, "This model's maximum context length is 600 tokens")
        server.fault = lambda call: too_long if len(call.text) > 2400 else None
    else:
        server.window = 600
    server.write = lambda call: "\n".join(re.findall(r"\$\d+|\d+ years", call.text)) or "A"
    filler = "The weather was mild that week. " * 100
    model = cached(ChatServer(server.url, "mock"))
    asked = [
        (CLAIMS, f"I claim $10. {filler} I claim $20. {filler} I claim $30."),
        (AGE, f"{filler} She is 7 years old."),
        (AGE, f"He is 9 years old. {filler} She is 7 years old."),
    ]
    assert read_values(model, asked) == [("$10", "$20", "$30"), ("7 years old",), ()]


class AlwaysYes:
    identity, chats, usage = ("yes",), False, Usage()

    def score(self, prompts, *, hidden=False):
        shares = [0.9 if '"$' in prompt.query else 0.6 for prompt in prompts]
        return enumerate(Judgement((share, 1 - share)) for share in shares)


@pytest.mark.parametrize(
    "text",
    [
        "I am 45, and on 3 May 2024 I paid $300 and $350.",
        "I claim $300 and $350, so $650 in total.",
        "I claim $300 and $350. The $300 is for the chair.",
    ],
)
def test_nothing_is_summed_twice_or_with_a_number_of_another_kind(text):
    assert read_values(cached(AlwaysYes()), [(CLAIMS, text)]) == [("$300", "$350")]


def test_t5_reads_a_long_text_in_parts_and_a_dry_run_counts_the_same_calls():
    backend = local_model(T5)
    long = "The weather was mild that week. " * 700 + "The patient is 52 years old."
    asked = [(AGE, "The patient is 34 years old."), (AGE, long), (CLAIMS, "I claim $5 and $7.")]
    dry = cached(backend, dry=True)
    assert all(isinstance(one, RowError) for one in read_values(dry, asked))
    model = cached(backend)
    assert read_values(model, asked)[0] == ("34 years old",)
    assert dry.meter.usage.calls == model.meter.usage.calls == 4


def test_a_chat_model_reads_values():
    asked = [(AGE, "The patient is 34 years old."), (DAY, "It was delivered on 3 May 2024.")]
    assert read_values(cached(local_model(CHAT)), asked) == [("34 years old",), ("3 May 2024",)]
