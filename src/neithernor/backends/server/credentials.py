"""Which key goes to a server, and in which header."""

import os
import re
from urllib.parse import SplitResult, parse_qsl, unquote

from neithernor.backends.server.network import basic_login, is_this_machine
from neithernor.errors import RunError, warn

_AZURE_VARIABLES = {"OPENAI_API_KEY": "AZURE_OPENAI_API_KEY"}
_AZURE_HOST = re.compile(r"\.(azure\.(com|us|cn)|azure-api\.net)$")
_ENTRA_TOKEN = re.compile(r"eyJ[\w-]*\.[\w-]+\.[\w-]+")


class Credentials:
    def __init__(self, url: SplitResult, variable: str) -> None:
        self._url = url
        self._azure = _is_azure(url) and variable in _AZURE_VARIABLES
        self._azures_own = self._azure and bool(_read(_AZURE_VARIABLES[variable]))
        self.variable = _AZURE_VARIABLES[variable] if self._azures_own else variable
        self.key = _read(self.variable)

    @property
    def secrets(self) -> list[str]:
        query = self._url.query
        return [self.key, *login_secrets(self._url), query, *(text for _, text in parse_qsl(query))]

    def headers(self) -> dict[str, str]:
        """Called as the first request is about to leave."""
        if login := basic_login(self._url):
            return {"Authorization": login}
        if not self.key:
            return {}
        if not re.fullmatch("[ -~]*", self.key):
            raise RunError(f"{self.variable} holds a character that no key has. Set it again")
        if self._url.scheme == "http" and not is_this_machine(self._url.hostname or ""):
            warn(
                f"the key in {self.variable} goes to {self._url.hostname} over plain HTTP, where "
                "others can read it. Use an https:// address, or unset it if the server needs none"
            )
        bearer = {"Authorization": f"Bearer {self.key}"}
        if not self._azure or _ENTRA_TOKEN.fullmatch(self.key):
            return bearer
        # A gateway that only looks like Azure may read either.
        return {"api-key": self.key} | ({} if self._azures_own else bearer)


def login_secrets(url: SplitResult) -> list[str]:
    return [unquote(url.password or ""), basic_login(url).partition(" ")[2]]


def _is_azure(url: SplitResult) -> bool:
    return bool(
        _AZURE_HOST.search(url.hostname or "")
        or "/openai/deployments/" in url.path
        or "api-version" in dict(parse_qsl(url.query))
    )


def _read(variable: str) -> str:
    return os.environ.get(variable, "").strip()
