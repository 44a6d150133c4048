"""Putting a web application on a port, behind the checks that every request must pass.

with Site(port=8000) as site:  # before the slow work, so that a taken port costs nothing
    site.serve(app, on_ready=lambda: print(site.url))
"""

import signal
import socket
import threading
from collections.abc import Callable, Collection
from ipaddress import ip_address
from typing import Self

import uvicorn
from starlette.types import ASGIApp

from neithernor.errors import RunError
from neithernor.web.guard import Guard

TOKEN_VARIABLE = "NEITHERNOR_TOKEN"


class Site:
    """A bound port, and the server for it. Port 0 takes any free one."""

    def __init__(self, host: str = "127.0.0.1", port: int = 0, token: str | None = None) -> None:
        self._token = (token or "").strip() or None
        self.has_token = bool(self._token)
        if not 0 <= port < 2**16:
            raise RunError(f"--port must be from 0 to 65535, not {port}")
        try:
            found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
            family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
            if not (self._token or ip_address(address[0]).is_loopback):
                raise RunError(
                    f"--host {host} would let other machines in, so it needs a token. "
                    f"Set {TOKEN_VARIABLE} to a long secret"
                )
            self._socket = socket.create_server(address, family=family, backlog=2_048)
        except (OSError, UnicodeError) as error:
            raise RunError(
                f"cannot listen on {host}, port {port} ({error}). "
                "Check --host, or try another --port"
            ) from None
        # Or else a reply's body waits 40 ms behind its headers.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        bound, port = self._socket.getsockname()[:2]
        self.url = f"http://[{bound}]:{port}" if ":" in bound else f"http://{bound}:{port}"
        config = uvicorn.Config("", log_level="error", access_log=False, ws="none", lifespan="off")
        self._server = uvicorn.Server(config)  # which gets its app in `serve`

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()

    def serve(
        self,
        app: ASGIApp,
        *,
        on_ready: Callable[[], object] = lambda: None,
        open_paths: Collection[str] = (),
    ) -> None:
        """Returns after SIGTERM, Ctrl-C or `stop`, once the requests under way are answered.

        `open_paths` need no token.
        """
        self._server.config.app = Guard(app, self._token, open_paths)
        # Having shut down, uvicorn raises the signal again, which by default kills the process.
        in_charge = threading.current_thread() is threading.main_thread()
        stops = (signal.SIGINT, signal.SIGTERM) if in_charge else ()
        usual = {number: signal.signal(number, lambda *_: self.stop()) for number in stops}
        try:
            on_ready()
            self._server.run([self._socket])
        finally:
            for number, handler in usual.items():
                signal.signal(number, handler)

    def stop(self) -> None:
        """Stops the server. Any thread may call it, also before `serve` has started."""
        self._server.should_exit = True
