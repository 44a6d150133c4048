"""HTTPS, proxies and keys on the way. Other hosts are only named: a mock answers for them."""

import os
import socket
import ssl
from urllib.parse import urlsplit

import pytest
import trustme
from mock_server import MockServer, Reply

from neithernor.backends.base import Judgement, Prompt
from neithernor.backends.server.chat_server import ChatServer
from neithernor.errors import NeitherNorWarning, RunError

pytestmark = pytest.mark.filterwarnings("error::neithernor.errors.NeitherNorWarning")

HOST = "models.invalid"
BUNDLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


@pytest.fixture(autouse=True)
def bare_network(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith(("_proxy", "_api_key")) or name in BUNDLES:
            monkeypatch.delenv(name)

    def look_up(host, *rest, usual=socket.getaddrinfo):
        """Every name leads to loopback, so nothing can leave this machine."""
        return usual("127.0.0.1", *rest)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture
def bundle(authority, tmp_path):
    authority.cert_pem.write_to_path(tmp_path / "company.pem")
    return str(tmp_path / "company.pem")


def certified(authority, host):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(host).configure_cert(context)
    return context


def works(url):
    ((_, outcome),) = ChatServer(url, "mock").score([Prompt("", "Which?", ("A", "B"))])
    return isinstance(outcome, Judgement)


@pytest.mark.parametrize("variable", BUNDLES)
def test_https_trusts_a_companys_authority_only_once_it_is_named(
    authority, bundle, monkeypatch, variable
):
    with MockServer(tls=certified(authority, "127.0.0.1")) as server:
        with pytest.raises(RunError, match="SSL_CERT_FILE"):
            works(server.url)
        assert not server.requests
        monkeypatch.setenv(variable, bundle)
        assert works(server.url)


def test_a_certificate_for_another_host_is_refused(authority, bundle, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", bundle)
    with MockServer(tls=certified(authority, HOST)) as server:
        with pytest.raises(RunError, match="mismatch"):
            works(server.url)
        assert not server.requests


def test_a_missing_bundle_is_named(authority, bundle, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", bundle)
    monkeypatch.setenv("CURL_CA_BUNDLE", bundle + ".gone")
    with MockServer(tls=certified(authority, "127.0.0.1")) as server:
        with pytest.warns(NeitherNorWarning, match="CURL_CA_BUNDLE"):
            assert works(server.url)
        monkeypatch.setenv("SSL_CERT_FILE", bundle + ".gone")
        with pytest.raises(RunError, match="SSL_CERT_FILE must name"):
            works(server.url)


@pytest.mark.parametrize("variable", ["HTTPS_PROXY", "https_proxy", "ALL_PROXY"])
def test_https_is_tunnelled_and_each_login_goes_to_its_own_server(
    authority, bundle, monkeypatch, variable
):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", bundle)
    monkeypatch.setenv("NEITHERNOR_API_KEY", "key")
    with MockServer(tls=certified(authority, HOST), proxy=True, key="key") as proxy:
        monkeypatch.setenv(variable, f"ann:p%40ss@127.0.0.1:{proxy.port}")
        assert works(f"https://{HOST}/v1")
    tunnel = proxy.tunnels[0]
    assert tunnel.path == f"{HOST}:443" and "authorization" not in tunnel.headers
    assert tunnel.headers["proxy-authorization"] == "Basic YW5uOnBAc3M="
    assert "proxy-authorization" not in proxy.calls[0].headers


def test_a_key_over_plain_http_earns_a_warning_unless_it_stays_on_this_machine(server, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{server.port}")
    assert works(f"http://{HOST}/v1")
    server.key = "secret-key"
    monkeypatch.setenv("NEITHERNOR_API_KEY", server.key)
    assert works(server.url)
    with pytest.warns(NeitherNorWarning, match=f"NEITHERNOR_API_KEY goes to {HOST}") as caught:
        assert works(f"http://{HOST}/v1")
    assert len(caught) == 1 and server.key not in str(caught[0].message)
    hosts = [urlsplit(call.path).hostname for call in server.calls]
    assert hosts == [HOST, None, HOST]


def test_openrouter_is_known_by_its_name(server, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{server.port}")
    server.setup_fault = lambda call: setattr(call, "path", "/v1/chat/completions")
    assert works("http://openrouter.ai/api/v1")
    assert all(call.body["provider"] == {"require_parameters": True} for call in server.requests)


def test_a_proxy_that_refuses_or_is_gone_is_named_without_its_password(server, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"http://ann:hush-hush@127.0.0.1:{server.port}")
    server.setup_fault = lambda call: Reply(b"Who is ann:hush-hush?", 407)
    for _ in range(2):
        with pytest.raises(
            RunError, match=f"proxy http://127.0.0.1:{server.port}.*NO_PROXY"
        ) as bad:
            works(f"http://{HOST}/v1")
        assert "hush" not in str(bad.value)
        server.close()


@pytest.mark.parametrize(
    ("host", "is_proxied"),
    [
        *[(host, False) for host in ("localhost", "127.0.0.2", "[::1]", "0.0.0.0")],
        *[(host, False) for host in ("gpu.corp.invalid", "192.0.2.1")],
        *[(host, True) for host in ("corp.invalid.other.invalid", "198.51.100.1")],
    ],
)
def test_loopback_and_no_proxy_go_direct(server, monkeypatch, host, is_proxied):
    monkeypatch.setenv("NO_PROXY", ".corp.invalid, 192.0.2.0/24")
    with MockServer() as proxy:
        monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{proxy.port}")
        assert works(f"http://{host}:{server.port}/v1")
    assert (len(proxy.calls), len(server.calls)) == (is_proxied, not is_proxied)


@pytest.mark.parametrize("proxy", ["ftp://ann:hush@127.0.0.1:1", "http://ann:hush@127.0.0.1:x"])
def test_a_proxy_that_cannot_be_used_is_refused_unseen(monkeypatch, proxy):
    monkeypatch.setenv("ALL_PROXY", proxy)
    with pytest.raises(RunError, match="ALL_PROXY must each be unset or name a proxy") as caught:
        works(f"https://{HOST}/v1")
    assert "hush" not in str(caught.value)
