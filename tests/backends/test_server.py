"""What both kinds of server back end do: the trial, keys, retries, threads."""

import asyncio
import itertools
import os
import signal
import subprocess
import sys
import threading
import time
from email.utils import formatdate
from types import SimpleNamespace

import httpx2
import pytest
from hosted import hosted
from mock_server import DROP, HANG, MockServer, Reply, count_tokens, default_score, failure

from neithernor.api.sharing import SharedReasoner
from neithernor.backends.base import Judgement, Prompt
from neithernor.backends.server import retries
from neithernor.backends.server.chat_server import ChatServer
from neithernor.backends.server.credentials import OWN_VARIABLE
from neithernor.backends.server.dispatch import dispatch
from neithernor.backends.server.endpoint import AccessDenied, Endpoint, RequestError
from neithernor.backends.server.retries import Throttle
from neithernor.backends.server.systemone import SystemOne
from neithernor.errors import NeitherNorWarning, OutageError, RowError, RunError
from neithernor.web.service import service

KEY = "sk-test-0123456789abcdef"


@pytest.fixture(params=[ChatServer, SystemOne])
def kind(request, monkeypatch):
    monkeypatch.delenv(OWN_VARIABLE, raising=False)
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.001)
    return request.param


@pytest.fixture
def server():
    with MockServer() as server:
        yield server


def rows(count):
    return [Prompt(f"Row {n}. ", "Which?", ("A", "B")) for n in range(count)]


def failed(backend, prompts):
    outcomes = dict(backend.score(prompts))
    assert len(outcomes) == len(prompts)
    return {n: str(outcome) for n, outcome in outcomes.items() if isinstance(outcome, RowError)}


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_each_prompt_gets_its_own_score_and_is_counted(kind, server):
    backend, prompts = kind(server.url, "mock"), rows(50)
    scores = {n: outcome.probabilities[0] for n, outcome in backend.score(prompts)}
    assert scores == pytest.approx({n: default_score(p.text) for n, p in enumerate(prompts)})
    assert backend.usage.calls == backend.estimate(prompts).calls == 50
    written = 50 * (kind is ChatServer)
    assert backend.usage.tokens == sum(count_tokens(prompt.text) for prompt in prompts) + written


def test_nothing_is_sent_until_there_is_something_to_score(kind, server):
    backend = kind(server.url, "mock")
    assert backend.identity == (kind.api, server.url, "mock")
    assert backend.estimate(rows(3)).tokens > 0
    assert list(backend.score([])) == []
    with pytest.raises(RunError, match="local model"):
        backend.score(rows(1), hidden=True)
    assert not server.requests


def test_the_trial_is_sent_once_and_first(kind, server):
    backend = kind(server.url, "mock")
    assert not failed(backend, rows(2))
    assert not failed(backend, rows(2))
    assert [call.is_trial for call in server.requests] == [True, False, False, False, False]


def test_identity_holds_no_secret_and_ignores_spelling(kind, monkeypatch):
    monkeypatch.setenv(OWN_VARIABLE, KEY)
    backend = kind(" HTTP://ann:secret@LocalHost:80/v1/ ", "m")
    assert backend.identity == (kind.api, "http://localhost/v1", "m")


def test_a_query_tells_identities_apart_unseen(kind):
    queries = ["", "?deployment=hush&v=1", "?v=1&deployment=hush", "?deployment=other&v=1"]
    plain, first, reordered, other = (
        kind(f"http://localhost/v1{q}", "m").identity for q in queries
    )
    assert first == reordered and len({plain, first, other}) == 3
    assert "hush" not in str(first)


@pytest.mark.parametrize("url", ["", "localhost:8000", "file:///v1", "http://a:secret@h:port/v1"])
def test_a_malformed_url_is_refused_without_being_shown(kind, url):
    with pytest.raises(RunError, match="--base-url") as caught:
        kind(url, "mock")
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("setting", [{"concurrency": 0}, {"timeout": 0}, {"timeout": float("nan")}])
def test_impossible_settings_are_refused(kind, server, setting):
    with pytest.raises(RunError, match=f"--{next(iter(setting))}"):
        kind(server.url, "mock", **setting)


def test_a_model_need_be_named_only_if_there_are_several(kind, server):
    assert kind(server.url, None).identity[-1] == "mock"
    server.models = ["small", "large"]
    with pytest.raises(RunError, match=r"--model.*small, large"):
        kind(server.url, None).score(rows(1))


def test_a_wrong_model_is_answered_with_the_right_ones(kind, server):
    with pytest.raises(RunError, match=r"--model.*lists mock"):
        kind(server.url, "moc").score(rows(5))
    assert not server.calls


def test_a_server_that_ignores_the_name_of_the_model_earns_a_warning(kind, server):
    def answer_as_mock(call):
        if call.body:
            call.body["model"] = "mock"
            return Reply(server.answer(call).body | {"model": "mock"})
        return None

    server.setup_fault = answer_as_mock
    with pytest.warns(NeitherNorWarning, match="its only model, mock"):
        assert not failed(kind(server.url, "other"), rows(1))


@pytest.mark.parametrize("model", ["mock", None])
def test_a_missing_v1_is_pointed_out(server, model):
    with pytest.raises(RunError, match=f"as in {server.url}"):
        ChatServer(server.url.removesuffix("/v1"), model).score(rows(1))


def test_a_web_page_or_a_closed_port_is_a_wrong_url(kind, server):
    server.setup_fault = lambda call: Reply(b"<html>Welcome</html>")
    with pytest.raises(RunError, match=r"not in JSON.*--base-url"):
        kind(server.url, "mock").score(rows(1))
    server.close()
    with pytest.raises(RunError, match=r"cannot reach.*--base-url"):
        kind(server.url, "mock").score(rows(1))


@pytest.mark.parametrize("variable", ["OPENAI_API_KEY", "TYPESAFE_API_KEY"])
def test_a_providers_key_goes_to_another_server_only_if_it_is_named(
    kind, server, monkeypatch, variable
):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setenv(variable, KEY)
    server.key = KEY
    with pytest.raises(RunError, match=f"401.*set {OWN_VARIABLE}.*--api-key-env {variable}"):
        kind(server.url, "mock").score(rows(1))
    assert KEY not in str(server.requests)
    assert not failed(kind(server.url, "mock", key_variable=variable), rows(1))


def test_our_own_variable_goes_to_any_server(kind, server, monkeypatch):
    server.key = KEY
    monkeypatch.setenv(OWN_VARIABLE, f"{KEY}\n")
    assert not failed(kind(server.url, "mock"), rows(1))


def test_a_key_given_in_place_of_its_variable_is_refused_unseen(kind, server):
    with pytest.raises(RunError, match="--api-key-env names is not set") as caught:
        kind(server.url, "mock", key_variable=KEY).score(rows(1))
    assert KEY not in str(caught.value) and not server.requests


def test_the_flag_names_the_keys_variable(server, run, monkeypatch):
    server.key = KEY
    monkeypatch.setenv("GATEWAY_KEY", KEY)
    call = ["ask", "What flies?", "owls AND bats", "moles", "--base-url", server.url]
    assert run(*call).status == 2
    assert run(*call, "--api-key-env", "GATEWAY_KEY").status == 0


def test_a_key_in_the_query_is_not_logged(kind, server, caplog):
    caplog.set_level("DEBUG")
    assert not failed(kind(f"{server.url}?key=hush é", "mock"), rows(1))
    assert caplog.text and "hush" not in caplog.text


@pytest.mark.parametrize("status", [200, 307, 400, 401, 403, 500])
def test_an_echoed_key_never_reaches_a_message(kind, server, monkeypatch, status):
    monkeypatch.setenv(OWN_VARIABLE, KEY)
    server.fault = lambda call: failure(
        status, f"{call.path} {'.' * 240} {KEY}", {"location": f"{server.url}/{KEY}"}
    )
    backend = kind(f"{server.url}?token=hush-hush", "mock")
    message = failed(backend, rows(1))[0]
    server.setup_fault = server.fault
    with pytest.raises(RunError) as caught:
        kind(f"{server.url}?token=hush-hush", "mock").score(rows(1))
    assert server.calls[0].path.endswith("?token=hush-hush")
    for text in (message, str(caught.value)):
        assert str(status) in text
        assert "sk-" not in text
        assert "hush" not in text


def test_a_key_that_would_break_the_header_is_refused_unseen(kind, server, monkeypatch):
    monkeypatch.setenv(OWN_VARIABLE, f"{KEY}\nX-Other: 1")
    with pytest.raises(RunError, match=OWN_VARIABLE) as caught:
        kind(server.url, "mock").score(rows(1))
    assert KEY not in str(caught.value)
    assert not server.requests


def test_a_login_in_the_url_is_sent_as_a_header(kind, server):
    assert not failed(kind(server.url.replace("//", "//ann:p%40ss@"), "mock"), rows(1))
    assert server.calls[0].headers["authorization"] == "Basic YW5uOnBAc3M="


def test_no_redirect_or_variable_sends_a_request_elsewhere(kind, server, monkeypatch):
    with MockServer() as elsewhere:
        for variable in ("OPENAI_BASE_URL", "TYPESAFE_BASE_URL", "http_proxy"):
            monkeypatch.setenv(variable, elsewhere.url)
        server.setup_fault = lambda call: Reply({}, 307, {"location": elsewhere.url})
        with pytest.raises(RunError, match=f"redirect to {elsewhere.url}"):
            kind(server.url, "mock").score(rows(1))
        assert not elsewhere.requests


@pytest.mark.parametrize("fault", [failure(429), failure(503), failure(500), DROP, Reply(b"{")])
def test_a_passing_fault_is_retried(kind, server, fault):
    server.fault = lambda call: fault if len(server.calls) <= 2 else None
    assert not failed(kind(server.url, "mock"), rows(1))
    assert len(server.calls) == 3


def test_the_trial_waits_for_a_model_that_is_loading(kind, server):
    server.setup_fault = lambda call: failure(503, "Loading") if len(server.requests) < 7 else None
    assert not failed(kind(server.url, "mock"), rows(1))


@pytest.mark.parametrize("concurrency", [1, 8])
@pytest.mark.parametrize(("fault", "attempts"), [(failure(500), 4), (failure(400), 1), (DROP, 4)])
def test_rows_that_always_fail_fail_alone(kind, server, concurrency, fault, attempts):
    server.fault = lambda call: fault if call.text.startswith("Row 1") else None
    assert failed(kind(server.url, "mock", concurrency), rows(30)).keys() == {1, *range(10, 20)}
    assert len(server.calls) == 19 + 11 * attempts


@pytest.mark.parametrize("status", [500, 400])
def test_requests_that_together_overfill_the_server_are_sent_fewer_at_once(kind, server, status):
    """As llama-server does, it fails all that are under way once they are more than two."""
    lock, under_way, doomed, crowds = threading.Lock(), set(), set(), []

    def share_a_window(call):
        with lock:
            under_way.add(id(call))
            crowds.append(len(under_way))
            if len(under_way) > 2:
                doomed.update(under_way)
        time.sleep(0.03)
        with lock:
            under_way.remove(id(call))
        return failure(status, "Context size has been exceeded.") if id(call) in doomed else None

    server.fault = share_a_window
    assert not failed(kind(server.url, "mock", concurrency=4), rows(20))
    assert max(crowds) > 2 >= max(crowds[-4:])


def test_after_a_crowd_the_number_at_once_grows_back():
    def fail_twice():
        if next(attempts) < 2:
            raise RequestError("full", 500)

    def beside_another(send):
        def other():
            with pytest.raises(RequestError):
                send()

        thread = threading.Thread(target=other)
        return throttle.paced(lambda: thread.start() or thread.join(), stop)()

    throttle, stop, attempts = Throttle(2), threading.Event(), itertools.count()
    crowded = throttle.paced(fail_twice, stop)
    beside_another(crowded), beside_another(crowded), crowded()
    assert throttle.allowed == 1
    for _ in range(32):
        throttle.paced(dict, stop)()
    assert throttle.allowed == 2


def test_a_request_that_hangs_times_out(kind, server):
    server.fault = lambda call: HANG
    assert "--timeout" in failed(kind(server.url, "mock", timeout=0.4), rows(1))[0]


def waits_after(server, reply):
    class Stop:
        def wait(self, seconds):
            waits.append(seconds)

    waits = []
    server.setup_fault = lambda call: reply
    endpoint = Endpoint(server.url, None, 60, 1, "")
    with pytest.raises(RowError):
        retries.with_retries(lambda: endpoint.exchange("/models"), Stop())
    return waits


def test_waits_follow_the_servers_headers(server):
    def first_wait(headers):
        return waits_after(server, failure(429, headers=headers))[0]

    assert first_wait({"Retry-After": "7"}) == 7
    assert first_wait({"Retry-After": "7", "retry-after-ms": "250"}) == 0.25
    assert 50 < first_wait({"Retry-After": formatdate(time.time() + 100, usegmt=True)}) <= 100
    assert first_wait({"Retry-After": formatdate(0, usegmt=True)}) == 0
    for nonsense in ("soon", "nan", "Fri, 25 Dec 99999999 00:00:00 GMT"):
        assert first_wait({"Retry-After": nonsense}) == pytest.approx(0.5, rel=0.2)
    assert waits_after(server, failure(500, headers={})) == pytest.approx([0.5, 1, 2], rel=0.2)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (failure(429, code="insufficient_quota"), "quota is spent"),
        (failure(429, headers={"Retry-After": "86400"}), "86400 seconds"),
        (failure(401), "_API_KEY"),
    ],
)
def test_a_lasting_denial_is_not_retried(kind, server, fault, cause):
    server.setup_fault = lambda call: fault if len(server.requests) > 3 else None
    errors = failed(kind(server.url, "mock", concurrency=1), rows(200))
    assert len(errors) == 198
    assert all(cause in error for error in errors.values())
    assert len(server.calls) == 3


@pytest.mark.parametrize("fault", [failure(500), failure(429), DROP])
def test_rows_do_not_each_wait_for_a_server_that_has_gone(kind, server, fault):
    server.setup_fault = lambda call: fault if len(server.requests) > 20 else None
    errors = failed(kind(server.url, "mock"), rows(3000))
    assert len(errors) >= 2980
    assert "Try again when it is back" in errors[999]
    assert len(server.requests) < 250


def test_a_server_that_comes_back_is_used_again(kind, server, monkeypatch):
    monkeypatch.setattr(retries, "FIRST_PAUSE", 0.01)
    backend = kind(server.url, "mock")
    assert not failed(backend, rows(1))
    server.close()
    assert "stopped working" in failed(backend, rows(50))[9]
    with MockServer(port=server.port):
        wait_until(lambda: not failed(backend, rows(50)))


def test_the_pause_between_checks_has_a_ceiling(monkeypatch):
    def down():
        checked.append(now)
        raise AccessDenied("down")

    checked = []
    monkeypatch.setattr(retries, "time", SimpleNamespace(monotonic=lambda: now))
    breaker = retries.CircuitBreaker(down)
    for now in range(3600):  # noqa: B007
        with pytest.raises(OutageError):
            breaker.call(down, threading.Event())
    assert max(b - a for a, b in itertools.pairwise(checked)) == retries.LONGEST_PAUSE <= 60


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("ask", lambda text: {"question": text, "options": ["owls AND bats", "moles"]}),
        ("screen", lambda text: {"rows": [{"t": text}], "text": "t", "rule": "it is late"}),
    ],
)
def test_the_service_answers_503_while_the_server_is_down(kind, server, monkeypatch, route, body):
    def status(text):
        return httpx2.post(f"{url}/v1/{route}", json=body(text), trust_env=False).status_code

    monkeypatch.setattr(retries, "FIRST_PAUSE", 0)
    shared = SharedReasoner(model="mock", base_url=server.url, api=kind.api)
    with hosted(service(shared, queue=4)) as url:
        assert status("The first?") == 200
        server.fault = lambda call: failure(500)
        assert status("One that alone fails?") == (200 if route == "screen" else 422)
        server.setup_fault = server.fault
        assert [status("The second?"), status("The third?")] == [503, 503]
        server.setup_fault = server.fault = lambda call: None
        assert status("The second?") == 200


def test_requests_run_side_by_side_up_to_the_limit(kind, server):
    together = threading.Barrier(4, timeout=60)
    server.fault = lambda call: together.wait() and None
    assert not failed(kind(server.url, "mock", concurrency=4), rows(24))
    assert server.most_at_once == 4


def test_it_works_inside_a_running_event_loop(kind, server):
    async def cell():
        return dict(kind(server.url, "mock").score(rows(3)))

    assert [type(outcome) for outcome in asyncio.run(cell()).values()] == [Judgement] * 3


@pytest.mark.parametrize("contexts", [1, 3, 20])
def test_each_context_misses_the_prefix_cache_once(server, contexts):
    cached, misses = set(), []

    def read(call):
        context = call.text.partition(".")[0]
        if context not in cached:
            misses.append(context)
        time.sleep(0.002)
        cached.add(context)

    server.fault = read
    prompts = [Prompt(f"Row {c}. ", f"{q}?", ("A", "B")) for q in range(9) for c in range(contexts)]
    assert not failed(ChatServer(server.url, "mock"), prompts)
    assert len(misses) == contexts


def test_one_large_group_still_uses_every_thread():
    together = threading.Barrier(4, timeout=60)
    outcomes = dict(dispatch([range(13)], lambda job, _: job and together.wait(), 4))
    assert sorted(outcomes) == list(range(13))


def test_a_bug_in_a_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(dispatch([[1], [0]], lambda job, _: 1 / job, 2))


def test_closing_ends_a_wait_and_sends_no_more(kind, server):
    wait = failure(429, headers={"Retry-After": "100"})
    server.fault = lambda call: None if call.text.startswith("Row 1.") else wait
    before = set(threading.enumerate())
    outcomes = kind(server.url, "mock", concurrency=2).score(rows(100))
    assert next(outcomes)[0] == 1
    workers = [t for t in set(threading.enumerate()) - before if t.name.endswith("(serve)")]
    outcomes.close()
    assert len(workers) == 2
    wait_until(lambda: not any(worker.is_alive() for worker in workers))
    assert len(server.calls) <= 3


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("stage", ["setup_fault", "fault"])
@pytest.mark.parametrize("fault", [HANG, failure(429, headers={"Retry-After": "100"})])
def test_ctrl_c_ends_the_process_whatever_it_waits_for(server, stage, fault):
    setattr(server, stage, lambda call: fault)
    script = f"""
import signal, sys
from neithernor.backends.server.chat_server import ChatServer, Prompt
assert not {{"httpx2", "torch"}} & sys.modules.keys()
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    list(ChatServer("{server.url}", "mock").score([Prompt("", "?", ("A", "B"))]))
except KeyboardInterrupt:
    sys.exit(130)
"""
    process = subprocess.Popen([sys.executable, "-c", script])
    try:
        wait_until(lambda: server.calls if stage == "fault" else server.requests)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == 130
    finally:
        process.kill()
