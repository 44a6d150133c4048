import os
import signal
import socket
import threading
import urllib.error
import urllib.request

import pytest
import urllib3
from fastapi import FastAPI, Request
from hosted import hosted

from neithernor.errors import RunError
from neithernor.web.hosting import Site

app = FastAPI()


@app.post("/{path}")
async def size(request: Request):
    return len(await request.body())


@pytest.fixture(scope="module")
def url():
    with pytest.MonkeyPatch.context() as patch, hosted(app) as url:
        patch.setattr("neithernor.web.guard.MAX_BODY_BYTES", 100)
        yield url + "/size"


def post(url, body=b"", **headers):
    return urllib3.request("POST", url, body=body, headers=headers, retries=False)


def test_only_this_machines_own_names_and_pages_are_answered(url):
    own = url.removesuffix("/size")
    assert post(url, b"abc").json() == 3
    assert post(url, Origin=own).status == post(url, Host="localhost:9").status == 200
    for host in ("rebound.invalid", "127.0.0.1.rebound.invalid", "[", ""):
        assert post(url, Host=host).status == 403
    for origin in ("http://other.invalid", "null", "http://127.0.0.1:1"):
        assert post(url, Origin=origin).status == 403


def test_a_token_is_needed_on_all_but_the_open_paths():
    with hosted(app, "secret", open_paths=["/open"]) as url:
        for wrong in ("", "Bearer", "Bearer secre", "Basic secret", "Bearer sécret"):
            assert post(f"{url}/size", Authorization=wrong).status == 401
        assert post(f"{url}/size", Authorization="Bearer secret", Host="gpu.invalid").status == 200
        assert post(f"{url}/open").status == 200


def test_a_large_body_is_refused_however_it_is_sent(url):
    assert post(url, b"x" * 100).json() == post(url, iter([b"x" * 50] * 2)).json() == 100
    assert post(url, b"x" * 101).status == post(url, iter([b"x" * 60] * 3)).status == 413
    assert post(url, **{"Content-Length": str(10**12), "Connection": "close"}).status == 413
    # This client closes after each request, and reads only once it has sent everything.
    with pytest.raises(urllib.error.HTTPError, match="413"):
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, b"x" * 2**23)


@pytest.mark.parametrize("host", ["0.0.0.0", "::"])
@pytest.mark.parametrize("token", [None, " "])
def test_another_address_needs_a_token(host, token):
    with pytest.raises(RunError, match="NEITHERNOR_TOKEN"):
        Site(host, token=token)


def test_a_taken_or_impossible_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for port in (taken.getsockname()[1], 70_000):
            with pytest.raises(RunError, match="--port"):
                Site(port=port)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_sigterm_lets_a_request_finish():
    slow, replies = FastAPI(), []

    @slow.post("/")
    def finish_after_the_signal():
        os.kill(os.getpid(), signal.SIGTERM)
        threading.Event().wait(0.4)
        return "finished"

    with Site() as site:
        client = threading.Thread(target=lambda: replies.append(post(site.url).json()))
        site.serve(slow, on_ready=client.start)
    client.join()
    assert replies == ["finished"]
