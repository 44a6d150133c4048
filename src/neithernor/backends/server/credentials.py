"""Chooses the key that goes to a server, and its header."""

import os
import re
from base64 import b64encode
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import SplitResult, parse_qsl, unquote

from neithernor.errors import RunError, warn

OWN_VARIABLE = "NEITHERNOR_API_KEY"
_AZURE_VARIABLE = "AZURE_OPENAI_API_KEY"
# Not all of azure.com: anyone can rent a machine there.
_PROVIDER_HOSTS = {
    "OPENAI_API_KEY": r"([\w-]+\.)?api\.openai\.com",
    _AZURE_VARIABLE: r"[\w-]+\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)",
    "OPENROUTER_API_KEY": r"([\w-]+\.)?openrouter\.ai",
    "TYPESAFE_API_KEY": r"api\.typesafe\.ai",
}
_AZURE_DOMAIN = re.compile(r"\.(azure\.(com|us|cn)|azure-api\.net)$")
_ENTRA_TOKEN = re.compile(r"eyJ[\w-]*\.[\w-]+\.[\w-]+")


class Credentials:
    """Picks the key: from the variable that the user named, the provider's, or our own."""

    def __init__(self, url: SplitResult, named_variable: str | None) -> None:
        self._url = url
        self._is_named = bool(named_variable)
        self._provider = _provider_variable(url)
        candidates = [self._provider, OWN_VARIABLE] if self._provider else [OWN_VARIABLE]
        self._variable = named_variable or next(filter(_read, candidates), candidates[0])
        self._key = _read(self._variable)

    @property
    def secrets(self) -> list[str]:
        query = self._url.query
        values = [value for _, value in parse_qsl(query)]
        return [self._key, *login_secrets(self._url), query, *values]

    @property
    def remedy(self) -> str:
        """What to do when the server denies access."""
        if _basic_login(self._url):
            return "Check the login in --base-url"
        if self._key:
            return f"Check the key in {self._variable}"
        remedy = f"It needs a key: set {self._variable}, or name a variable with --api-key-env"
        withheld = next(filter(_read, _PROVIDER_HOSTS), None)
        if withheld and self._variable == OWN_VARIABLE:
            remedy += (
                f". {withheld} goes only to its own provider, over HTTPS. "
                f"To send it to this server, add --api-key-env {withheld}"
            )
        return remedy

    def headers(self) -> dict[str, str]:
        """The headers that carry the login or the key."""
        if login := _basic_login(self._url):
            return {"Authorization": f"Basic {login}"}
        if self._is_named and not self._key:
            # The name is not quoted: the user may have given the key in its place.
            raise RunError(
                "the environment variable that --api-key-env names is not set. "
                "Give the name of the variable that holds the key, and not the key"
            )
        if not self._key:
            return {}
        if not re.fullmatch("[ -~]*", self._key):
            raise RunError(f"{self._variable} holds a character that no key has. Set it again")
        if self._url.scheme == "http" and not is_loopback(self._url.hostname or ""):
            warn(
                f"the key in {self._variable} goes to {self._url.hostname} over plain HTTP, where "
                "others can read it. Use an https:// address, or unset it if the server needs none"
            )
        bearer = {"Authorization": f"Bearer {self._key}"}
        if not _looks_like_azure(self._url) or _ENTRA_TOKEN.fullmatch(self._key):
            return bearer
        if self._provider == _AZURE_VARIABLE:
            return {"api-key": self._key}
        # A gateway in front of Azure may read either header.
        return {"api-key": self._key} | bearer


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        address = ip_address(host.removeprefix("::ffff:"))
        return address.is_loopback or address.is_unspecified
    return host.rstrip(".") == "localhost"


def login_secrets(url: SplitResult) -> list[str]:
    """The password in a URL, as typed and as sent."""
    return [unquote(url.password or ""), _basic_login(url)]


def _basic_login(url: SplitResult) -> str:
    if not (url.username or url.password):
        return ""
    login = f"{unquote(url.username or '')}:{unquote(url.password or '')}"
    return b64encode(login.encode()).decode()


def _provider_variable(url: SplitResult) -> str | None:
    for variable, hosts in _PROVIDER_HOSTS.items():
        if url.scheme == "https" and re.fullmatch(hosts, url.hostname or "", re.ASCII):
            return variable
    return None


def _looks_like_azure(url: SplitResult) -> bool:
    return bool(
        _AZURE_DOMAIN.search(url.hostname or "")
        or "/openai/deployments/" in url.path
        or "api-version" in dict(parse_qsl(url.query))
    )


def _read(variable: str) -> str:
    return os.environ.get(variable, "").strip()
