"""Which key an address gets. Nothing is sent."""

from urllib.parse import urlsplit

import pytest

from neithernor.backends.server.credentials import Credentials

ENTRA = "eyJhbGc.eyJhdWQ.c2ln"
AZURE = "https://mine.openai.azure.com/openai/deployments/d?api-version=1"


@pytest.fixture(autouse=True)
def providers_keys(monkeypatch):
    monkeypatch.delenv("NEITHERNOR_API_KEY", raising=False)
    for provider in ("openai", "azure_openai", "openrouter", "typesafe"):
        monkeypatch.setenv(f"{provider.upper()}_API_KEY", provider)


def headers(url, named=None):
    return Credentials(urlsplit(url), named).headers()


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://api.openai.com/v1", {"Authorization": "Bearer openai"}),
        ("https://EU.api.openai.com/v1", {"Authorization": "Bearer openai"}),
        ("https://openrouter.ai/api/v1", {"Authorization": "Bearer openrouter"}),
        ("https://api.typesafe.ai", {"Authorization": "Bearer typesafe"}),
        (AZURE, {"api-key": "azure_openai"}),
    ],
)
def test_a_provider_gets_its_own_key_and_only_over_https(url, expected):
    assert headers(url) == expected
    assert headers(url.replace("https", "http")) == {}


@pytest.mark.parametrize(
    "url",
    [
        "https://localhost/v1",
        "https://api.openai.com.gateway.invalid/v1",
        "https://myapi.openai.com/v1",
        "https://gateway.invalid/api.openai.com",
        "https://gateway.invalid/openai/deployments/d?api-version=1",
        "https://rented.eastus.cloudapp.azure.com/v1",
    ],
)
def test_other_servers_get_no_providers_key(url):
    assert headers(url) == {}


def test_a_named_variable_wins_over_the_providers_and_that_over_ours(monkeypatch):
    url = "https://api.openai.com/v1"
    monkeypatch.setenv("NEITHERNOR_API_KEY", "ours")
    assert headers(url, "TYPESAFE_API_KEY") == {"Authorization": "Bearer typesafe"}
    assert headers(url) == {"Authorization": "Bearer openai"}
    monkeypatch.delenv("OPENAI_API_KEY")
    assert headers(url) == {"Authorization": "Bearer ours"}


def test_azure_and_its_gateways_get_the_header_that_they_read(monkeypatch):
    monkeypatch.setenv("NEITHERNOR_API_KEY", "ours")
    both = {"api-key": "ours", "Authorization": "Bearer ours"}
    assert headers("https://gateway.invalid/v1?api-version=1") == both
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", ENTRA)
    assert headers(AZURE) == {"Authorization": f"Bearer {ENTRA}"}
