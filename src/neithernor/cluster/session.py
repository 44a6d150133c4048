"""Joining a Ray cluster, or starting one that talks to nothing beyond this machine."""

import logging
import os
import secrets
import socket
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from neithernor.cluster.settings import EngineSettings
from neithernor.errors import RunError

# Ray reads these as it is imported, and the processes that it starts inherit them.
QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Under `uv run`, Ray would upload the working folder, with any keys in it.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}
# Despite its name, this holds on Linux too: Ray listens on loopback alone, and does not look for
# the machine's address by a route to 8.8.8.8.
LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
NO_CLOUD_QUERIES = {
    # Even with the dashboard and usage reports off, Ray starts the dashboard's process, which asks
    # the metadata addresses of three clouds where it is. Given a port that cannot exist, Ray goes
    # on without that process.
    "include_dashboard": False,
    "dashboard_port": 2**16,
    "resources": {"TPU": 0},  # Ray would ask a cloud's metadata about any that it found
}
OBJECT_STORE_BYTES = 256 * 2**20
_CONNECT_SECONDS = 10
# One for all the clusters that this process starts, since Ray reads it only once.
_TOKEN = secrets.token_hex()


@contextmanager
def connected(settings: EngineSettings) -> Iterator[None]:
    address = _address(settings)
    os.environ.update(QUIET)
    # At any other level, Ray's core prints a false alarm about Ray Data's workers on every run.
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")
    if address == "local":
        # Without a token, the machine's other users could run code in the cluster.
        os.environ.update(LOOPBACK_ONLY, RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=_TOKEN)
    with _muted():
        import ray.data

    logging.getLogger("ray.data").handlers[:] = [logging.NullHandler()]
    warnings.filterwarnings("ignore", module=r"ray\.")
    with redirect_stdout(_ThisThreadsOutput()):
        try:
            _start(address, settings.workers or 1)
            yield
        except ray.exceptions.RayError as error:
            raise RunError(
                f"the Ray cluster could not finish: {_last_line(error)}\nCheck that every node has "
                "this version of neithernor and enough memory, or lower --workers. Then run the "
                "same command again: the scores so far are kept"
            ) from None
        finally:
            ray.shutdown()


def _start(address: str, workers: int) -> None:
    import ray

    options: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.ERROR}
    if address == "local":
        options |= NO_CLOUD_QUERIES | {"object_store_memory": OBJECT_STORE_BYTES}
    try:
        with _muted():
            ray.init(address, **options)
            # Only a running Ray tells its count of CPUs, which in a container is not Python's.
            if address == "local" and ray.cluster_resources().get("CPU", 0) < workers:
                ray.shutdown()
                ray.init(address, num_cpus=workers, **options)
    except Exception as error:  # Ray raises built-in kinds, plain Exception among them
        raise RunError(f"cannot use the Ray cluster ({address}): {_last_line(error)}") from None


class _ThisThreadsOutput:
    """Drops what other threads print: one of Ray's reports a lost worker among the results."""

    def __init__(self) -> None:
        self._stream, self._owner = sys.stdout, threading.current_thread()

    def write(self, text: str) -> int:
        return self._stream.write(text) if threading.current_thread() is self._owner else len(text)

    def flush(self) -> None:
        self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def _muted() -> Iterator[None]:
    """Silences the descriptor of standard error, to which Ray's core announces its log level."""
    with os.fdopen(os.dup(2), "w") as saved, Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(saved.fileno(), 2)


def _address(settings: EngineSettings) -> str:
    return settings.ray_address or os.environ.get("RAY_ADDRESS") or "local"


def check_reachable(settings: EngineSettings) -> None:
    """Refuses an address that does not answer, which Ray would go on trying for minutes."""
    if (address := _address(settings)) in ("local", "auto"):
        return
    try:
        parts = urlsplit(f"//{address}")
        if not (parts.hostname and parts.port) or parts.path:
            raise ValueError
        socket.create_connection((parts.hostname, parts.port), _CONNECT_SECONDS).close()
    except ValueError:
        raise RunError(
            "give the Ray cluster's address as HOST:PORT or auto, on one of its nodes. "
            "Ray Data does not work through a ray:// address"
        ) from None
    except OSError as error:
        raise RunError(
            f"no Ray cluster answers at {address} ({error}). Check --ray-address or RAY_ADDRESS"
        ) from None


def _last_line(error: Exception) -> str:
    return str(error).strip().rpartition("\n")[2] or type(error).__name__
