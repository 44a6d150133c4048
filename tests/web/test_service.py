import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import fields

import pandas as pd
import pytest
import urllib3
from hosted import hosted
from mock_server import MockServer, default_score, failure
from models import T5

from neithernor import Reasoner
from neithernor.api.sharing import SharedReasoner
from neithernor.errors import NeitherNorWarning, RunError
from neithernor.tables.settings import ScreenSettings
from neithernor.web.service import MAX_CLAIMS, MAX_ROWS, Screen, service

ASK = {"question": "What is cold?", "options": ["ice AND snow", "NEITHER ice NOR fire"]}
ROWS = [{"id": 1, "note": "It came late."}, {"id": "b", "note": None, "more": {"deep": [1]}}]
SCREEN = {"rows": ROWS, "rule": "it is late AND NOT it is broken", "text": "note"}


def judge(claims):
    return [default_score(claim.atom + claim.question + claim.passage) for claim in claims]


@contextmanager
def serving(judge=judge, queue=32, rules=None, parse_float=float, **more):
    pool = urllib3.PoolManager(retries=False, maxsize=32)

    def post(route, body):
        data = body if isinstance(body, bytes) else json.dumps(body)
        reply = pool.request("POST" if body else "GET", url + route, body=body and data)
        return reply.status, json.loads(reply.data, parse_float=parse_float)

    shared = SharedReasoner(rules, judge=judge, **more)
    shared.load()
    with hosted(service(shared, queue)) as url:
        yield post


@pytest.fixture(scope="module")
def post():
    with serving() as post:
        yield post


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.mark.parametrize(
    "more", [{}, {"context": "Winter.", "constraints": ["NOT fire"], "scores": {"ice": 1}}]
)
def test_an_answer_is_the_python_apis(post, more):
    expected = Reasoner(judge=judge).ask(**ASK, **more)
    assert post("/v1/ask", ASK | more) == (200, expected.model_dump(mode="json"))


def test_requests_sent_together_get_what_the_api_streams(post):
    asks = [ASK | {"question": f"Question {n}?"} for n in range(12)]
    with ThreadPoolExecutor(6) as clients:
        replies = [reply for _, reply in clients.map(post, ["/v1/ask"] * 12, asks)]
    streamed = Reasoner(judge=judge).stream(ask | {"id": 0} for ask in asks)
    assert replies == [result.model_dump(mode="json") for result in streamed]


@pytest.mark.parametrize(
    "more",
    [
        {},
        {"budget": 5, "decide": "cautious"},
        {"prefix": "our_", "lazy": True, "chunk_size": 100, "text": ["note"]},
        {"rule": {"atoms": {"late": "it is late"}, "rules": {"slow": "late", "quick": "NOT late"}}},
    ],
)
def test_rows_come_back_whole_with_the_python_apis_decisions(post, more):
    keywords = SCREEN | more
    status, reply = post("/v1/screen", keywords)
    frame = pd.DataFrame(keywords.pop("rows"))
    with pytest.warns(NeitherNorWarning) as warned:
        added = Reasoner(judge=judge).screen(frame, **keywords).drop(columns=frame.columns)
    cells = added.astype(object).where(added.notna(), None).to_dict("records")
    assert (status, reply["warnings"]) == (200, [*{str(one.message): 0 for one in warned}])
    assert reply["rows"] == [row | own for row, own in zip(ROWS, cells, strict=True)]


def test_a_request_has_every_setting_that_names_no_file():
    settings = {one.name for one in fields(ScreenSettings)}
    assert settings - Screen.model_fields.keys() == {"student", "save_student"}


def test_no_rows_are_no_fault_and_nan_is_an_empty_cell(post):
    status, reply = post("/v1/screen", SCREEN | {"rows": []})
    assert (status, reply["rows"], reply["warnings"]) == (200, [], [])
    (row,) = post("/v1/screen", SCREEN | {"rows": [{"note": float("nan")}]})[1]["rows"]
    assert (row["note"], row["decision"]) == (None, "unsure")


def test_each_caller_gets_its_own_warnings_every_time(post):
    for _ in range(2):
        body = SCREEN | {"rule": "it is late unless lost", "rows": ROWS[:1]}
        (warning,) = post("/v1/screen", body)[1]["warnings"]
        assert "capitals" in warning


@pytest.mark.parametrize(
    ("route", "body", "cause"),
    [
        ("ask", b"{", "Invalid JSON"),
        ("ask", b"\xff\xfe", "Invalid JSON"),
        ("ask", b"[" * 10_000, "Invalid JSON"),
        ("ask", ASK | {"question": "\ud83d"}, "Invalid JSON"),
        ("ask", {"question": "Why?"}, "options: Field required"),
        ("ask", ASK | {"scores": {"ice": 2}}, "scores.ice"),
        ("ask", ASK | {"constraints": ["ice AND NOT ice"]}, "ice"),
        ("ask", ASK | {"model": "owner/name"}, "model: Extra inputs"),
        ("ask", ASK | {"judge": "evil.py:run"}, "judge: Extra inputs"),
        ("screen", SCREEN | {"profile": "profile.json"}, "profile: Extra inputs"),
        ("screen", SCREEN | {"budget": 1, "save_student": "s.json"}, "save_student: Extra inputs"),
        ("screen", SCREEN | {"rows": "tickets.csv"}, "rows"),
        ("screen", SCREEN | {"text": "body"}, "no column 'body'"),
        ("screen", SCREEN | {"rule": "it is late AND"}, "AND"),
        ("screen", SCREEN | {"rows": [{"note": "Late.", "decision": 1}]}, "prefix"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_a_422_that_names_the_cause(post, route, body, cause):
    status, reply = post(f"/v1/{route}", body)
    assert status == 422 and cause in reply["detail"], reply


@pytest.mark.parametrize(
    "own", [{"model": "a/b"}, {"judge": "evil.py:run"}, {"regex": "(a+)+$"}, {"keywords": ["a"]}]
)
def test_a_requests_rule_gives_no_atom_a_judge(post, own):
    rule = {"atoms": {"late": {"text": "it is late", **own}}, "rule": "late"}
    assert post("/v1/screen", SCREEN | {"rule": rule})[0] == 422


def test_only_the_owner_can_name_a_file(tmp_path):
    file = tmp_path / "slow.yaml"
    file.write_text("atoms:\n  late: {keywords: [late]}\nrule: late")
    with serving(rules={"slow": str(file)}) as post:
        assert post("/v1/screen", SCREEN | {"rule": "slow"})[1]["rows"][0]["decision"] == "yes"
        for rule in (str(file), "slwo"):
            status, reply = post("/v1/screen", SCREEN | {"rule": rule})
            assert status == 422 and "'slow'" in reply["detail"]
        (row, _) = post("/v1/screen", SCREEN | {"rule": {"rule": str(file)}})[1]["rows"]
        assert str(file) in row and "late" not in row


def test_too_many_rows_or_claims_get_a_413(post):
    assert post("/v1/screen", SCREEN | {"rows": ROWS[:1] * (MAX_ROWS + 1)})[0] == 413
    rule = " AND ".join(f"part {n}" for n in range(MAX_CLAIMS // MAX_ROWS + 1))
    assert post("/v1/screen", SCREEN | {"rows": ROWS[:1] * MAX_ROWS, "rule": rule})[0] == 413


@pytest.mark.parametrize("more", [{"quotes": True}, {"chunk_size": 100}])
def test_quotes_and_parts_of_texts_count_toward_the_limit(post, more):
    rows = [{"note": " ".join(f"Item {n} came." for n in range(150))}] * 200
    rule = " AND ".join(f"item {n} came" for n in range(5))
    assert post("/v1/screen", SCREEN | {"rows": rows, "rule": rule} | more)[0] == 413


def test_every_digit_comes_back_and_counts():
    row = '{"note": "Late.", "sum": 12345678901234567.89, "more": [1.50, 1e999]}'
    body = f'{{"rows": [{row}], "text": "note", "rule": "sum > 12345678901234567.88"}}'
    with serving(parse_float=str) as post:
        (row,) = post("/v1/screen", body.encode())[1]["rows"]
    assert (row["sum"], row["more"]) == ("12345678901234567.89", ["1.50", "1e999"])
    assert row["decision"] == "yes"


POLICY = {
    "values": {"age": {"ask": "How old is the applicant?", "type": "number"}},
    "atoms": {"rude": {"text": "it is rude", "column": "reply"}},
    "outcomes": {"deny": "age < 18 OR wage > 90", "escalate": "rude", "close": "otherwise"},
}


def test_outcomes_values_and_missing_come_back_and_a_failed_reading_is_a_503():
    def reader(claims):
        assert not any("crash" in claim.passage for claim in claims)
        return [re.findall(r"\d+", c.passage) if c.kind == "value" else 0.1 for c in claims]

    def ask(*notes):
        rows = [{"note": note, "wage": 1} for note in notes]
        return post("/v1/screen", {"rows": rows, "text": "note", "rule": "policy"})

    reader.reads_values = True
    with serving(reader, rules={"policy": POLICY}) as post:
        reply = ask("I am 12.", "I am 40.")[1]
        assert ask("I crash.")[0] == 503
    found = [(row["outcome"], row["age"], row["missing"]) for row in reply["rows"]]
    assert found == [("deny", 12, None), ("unsure", 40, "rude")]
    assert reply["record"]["rule"] == POLICY


def test_a_model_that_fails_while_it_tells_kinds_is_a_503(monkeypatch):
    def broken(*_, **__):
        raise RunError("out of memory")

    monkeypatch.setattr("neithernor.backends.local.model.LanguageModel.score", broken)
    monkeypatch.setattr(SharedReasoner, "load", lambda self: None)
    monkeypatch.setattr("neithernor.tables.planning.is_default_model", lambda setup: True)
    with serving(None, model=T5, cache=False) as post:
        assert post("/v1/screen", SCREEN) == (503, {"detail": "out of memory"})


def test_a_prompt_that_hangs_on_a_server_holds_up_no_other_request():
    hangs, go_on = threading.Event(), threading.Event()

    def score(prompt):
        if "Slow" in prompt:
            hangs.set()
            assert go_on.wait(60)
        return 0.9

    with (
        MockServer(score=score) as server,
        serving(None, base_url=server.url, model="mock", cache=False) as post,
        ThreadPoolExecutor(1) as clients,
    ):
        try:
            slow = clients.submit(post, "/v1/ask", ASK | {"question": "Slow?"})
            assert hangs.wait(60)
            assert post("/v1/ask", ASK)[0] == 200 and not slow.done()
        finally:
            go_on.set()
        assert slow.result()[0] == 200


def test_a_server_that_cannot_be_opened_is_a_503():
    with MockServer() as server, serving(None, base_url=server.url + "/wrong") as post:
        server.fault = lambda call: failure(404)
        assert post("/v1/screen", SCREEN)[0] == 503


def test_waiting_requests_share_one_batch_and_a_full_queue_gets_a_429():
    batches, go_on = [], threading.Event()

    def held(claims):
        batches.append(len(claims))
        assert go_on.wait(60)
        return judge(claims)

    asks = [("/v1/ask", ASK | {"question": f"Question {n}?"}) for n in range(4)]
    screens = [("/v1/screen", SCREEN | {"rule": f"it is part {n}"}) for n in range(3)]
    with serving(held, queue=7) as post, ThreadPoolExecutor(8) as clients:
        try:
            first = clients.submit(post, "/v1/ask", ASK)
            wait_until(lambda: batches)
            others = [clients.submit(post, *request) for request in asks + screens]
            wait_until(lambda: any(other.done() for other in others))
            assert post("/health", None) == (200, {"status": "ok"})
        finally:
            go_on.set()
        replies = [other.result() for other in others]
        assert first.result()[0] == 200 and len(batches) == 2
        assert sorted(status for status, _ in replies) == [200] * 6 + [429]
        for request, reply in zip(asks + screens, replies, strict=True):
            assert reply[0] == 429 or reply == post(*request)


def test_a_claim_that_breaks_the_judge_fails_its_own_request_alone():
    def fussy(claims):
        time.sleep(0.02)
        return [1 / ("3" not in claim.question) for claim in claims]

    asks = [ASK | {"question": f"Question {n}?", "options": ["a", "NOT a"]} for n in range(8)]
    with serving(fussy) as post, ThreadPoolExecutor(8) as clients:
        replies = list(clients.map(post, ["/v1/ask"] * 8, asks))
    assert [status for status, _ in replies] == [200] * 3 + [503] + [200] * 4
    assert "ZeroDivisionError" in replies[3][1]["detail"]


def test_schemathesis_finds_no_fault(tmp_path):
    pytest.importorskip("schemathesis")
    app = service(SharedReasoner(judge=judge), 8, has_token=True)
    # No schema can say which texts are well-formed rules, so valid bodies may get a 422.
    flags = ["--exclude-checks", "positive_data_acceptance", "--max-examples", "20", "--seed", "0"]
    with hosted(app, "secret", open_paths=["/health"]) as url:
        command = ["-m", "schemathesis.cli", "run", f"{url}/openapi.json", *flags]
        run = subprocess.run(
            [sys.executable, *command, "--header", "Authorization: Bearer secret"],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
    assert run.returncode == 0 and "Tested: 3" in run.stdout, run.stdout + run.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--host", "0.0.0.0"], "NEITHERNOR_TOKEN"),
        (["--queue", "0"], "--queue"),
        (["--rule", "it is late"], "NAME=RULE"),
        (["--rule", "absent.yaml"], "absent.yaml"),
        (["--rule", "a=it is late", "--rule", "a=it is lost"], "two rules"),
    ],
)
def test_a_wrong_start_is_refused(run, monkeypatch, flags, message):
    monkeypatch.delenv("NEITHERNOR_TOKEN", raising=False)
    done = run("serve", "--port", 0, *flags)
    assert done.status == 2 and message in done.err


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_the_command_serves_a_real_model_and_finishes_its_requests_on_sigterm():
    model = ["--model", "google/flan-t5-small", "--rule", "slow=it is late"]
    command = [sys.executable, "-m", "neithernor", "serve", "--port", "0", *model]
    variables = os.environ | {"NEITHERNOR_TOKEN": "secret"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=variables) as process:
        try:
            line = next(line for line in process.stderr if line.startswith("Serving on"))
            url = line.split()[2].rstrip(".")
            assert urllib3.request("POST", f"{url}/v1/ask", json=ASK).status == 401
            assert urllib3.request("GET", f"{url}/health").status == 200
            body = SCREEN | {"rule": "slow", "rows": [{"note": f"Day {n}."} for n in range(25)]}
            client = urllib3.connection.HTTPConnection(url.removeprefix("http://"))
            client.request(
                "POST", "/v1/screen", json.dumps(body), {"Authorization": "Bearer secret"}
            )
            urllib3.request("GET", f"{url}/health")  # by now, it has read the request before
            process.send_signal(signal.SIGTERM)
            rows = client.getresponse().json()["rows"]
            assert process.wait(60) == 0
        finally:
            process.kill()
    expected = Reasoner("google/flan-t5-small").screen(body["rows"], "it is late", text="note")
    assert rows == expected
