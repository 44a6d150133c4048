"""The way to a server from inside a company: its proxy, and its certificate authority."""

from __future__ import annotations

import os
from base64 import b64encode
from contextlib import suppress
from ipaddress import ip_address, ip_network
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import SplitResult, unquote, urlsplit

from neithernor.errors import RunError, warn

if TYPE_CHECKING:
    import ssl

    import urllib3

# OpenSSL itself reads SSL_CERT_FILE and SSL_CERT_DIR.
_BUNDLE_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


def is_this_machine(host: str) -> bool:
    with suppress(ValueError):
        address = ip_address(host.removeprefix("::ffff:"))
        return address.is_loopback or address.is_unspecified
    return host.rstrip(".") == "localhost"


def basic_login(url: SplitResult) -> str:
    """The header's value for the login in a URL, or nothing."""
    if not (url.username or url.password):
        return ""
    login = f"{unquote(url.username or '')}:{unquote(url.password or '')}"
    return f"Basic {b64encode(login.encode()).decode()}"


def proxy_for(server: SplitResult) -> SplitResult | None:
    """A proxy could not reach this machine's loopback, so that never goes through one."""
    if is_this_machine(host := server.hostname or ""):
        return None
    from urllib.request import getproxies, proxy_bypass

    proxies = getproxies()
    url = proxies.get(server.scheme) or proxies.get("all")
    if not url or proxy_bypass(server.netloc) or _in_range(host, proxies.get("no", "")):
        return None
    with suppress(ValueError):
        proxy = urlsplit(url if "://" in url else f"http://{url}")
        if proxy.scheme in ("http", "https") and proxy.hostname and proxy.port != 0:
            return proxy
    # The URL is not quoted: it may hold a password.
    variable = f"{server.scheme if server.scheme in proxies else 'all'}_proxy".upper()
    raise RunError(
        f"{variable} must name an HTTP proxy, such as http://proxy:3128. "
        f"To go without it, add {host} to NO_PROXY"
    )


def open_pool(
    server: SplitResult, proxy: SplitResult | None, **options: Any
) -> urllib3.PoolManager:
    import urllib3

    if server.scheme == "https":
        options["ssl_context"] = _trust()
    if not proxy:
        return urllib3.PoolManager(**options)
    login = basic_login(proxy)
    return urllib3.ProxyManager(
        without_login(proxy),
        proxy_headers={"Proxy-Authorization": login} if login else None,
        proxy_ssl_context=_trust() if proxy.scheme == "https" else None,
        **options,
    )


def without_login(url: SplitResult) -> str:
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}"


def _in_range(host: str, no_proxy: str) -> bool:
    """The standard library knows names in NO_PROXY, but no ranges such as 10.0.0.0/8."""
    for entry in no_proxy.split(","):
        with suppress(ValueError):
            if ip_address(host) in ip_network(entry.strip(), strict=False):
                return True
    return False


def _trust() -> ssl.SSLContext:
    from urllib3.util import create_urllib3_context

    context = create_urllib3_context()
    context.load_default_certs()
    for variable in _BUNDLE_VARIABLES:
        if bundle := os.environ.get(variable):
            try:
                is_folder = Path(bundle).is_dir()
                context.load_verify_locations(**{"capath" if is_folder else "cafile": bundle})
            except OSError:
                warn(f"{variable} is not used: {bundle} is no readable file of PEM certificates")
    return context
