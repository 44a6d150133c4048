"""Joining a Ray cluster, or starting one that talks to nothing beyond this machine."""

import logging
import os
import secrets
import socket
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest.mock import patch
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
OBJECT_STORE_BYTES = 256 * 2**20
_CONNECT_SECONDS = 10


def check_installed() -> None:
    if not find_spec("ray"):
        raise RunError("--engine ray needs Ray. In a clone, run: pip install '.[ray]'")


@contextmanager
def connected(settings: EngineSettings) -> Iterator[None]:
    address = settings.ray_address or os.environ.get("RAY_ADDRESS") or "local"
    os.environ.update(QUIET)
    # At any other level, Ray's core prints a false alarm about Ray Data's workers on every run.
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")
    if address == "local":
        # Without a token, the machine's other users could run code in the cluster.
        os.environ.update(LOOPBACK_ONLY, RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex())
    elif address != "auto":
        _check_reachable(address)
    with _muted():
        import ray
        import ray.data

    logging.getLogger("ray.data").handlers[:] = [logging.NullHandler()]
    warnings.filterwarnings("ignore", module=r"ray\.")
    # Ray reports a lost worker on standard output, among the results, whatever its settings.
    ray._private.worker._worker_logs_enabled = False
    try:
        try:
            with _muted():
                _start(settings.workers or 1) if address == "local" else _init(address)
        except Exception as error:  # Ray raises built-in kinds, plain Exception among them
            raise RunError(f"cannot use the Ray cluster ({address}): {_last_line(error)}") from None
        yield
    except ray.exceptions.RayError as error:
        raise RunError(
            f"the Ray cluster could not finish: {_last_line(error)}\nCheck that every node has "
            "this version of neithernor and enough memory, or lower --workers. Then run the same "
            "command again: the scores so far are kept"
        ) from None
    finally:
        ray.shutdown()


@contextmanager
def without_dashboard() -> Iterator[None]:
    """Even with the dashboard and usage reports off, Ray starts the dashboard's process, which
    then asks the metadata addresses of three clouds where it is. No setting prevents that."""
    with patch("ray._private.node.Node.start_api_server"):
        yield


def _start(workers: int) -> None:
    from ray._private.utils import get_num_cpus

    with without_dashboard():
        _init(
            "local",
            num_cpus=max(workers, get_num_cpus()),
            resources={"TPU": 0},  # Ray would ask a cloud's metadata about any that it found
            object_store_memory=OBJECT_STORE_BYTES,
            include_dashboard=False,
        )


def _init(address: str, **options: Any) -> None:
    import ray

    ray.init(address, log_to_driver=False, logging_level=logging.ERROR, **options)


@contextmanager
def _muted() -> Iterator[None]:
    """Ray's core announces its log level straight to the descriptor of standard error."""
    with os.fdopen(os.dup(2), "w") as saved, Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(saved.fileno(), 2)


def _check_reachable(address: str) -> None:
    """Ray itself would go on trying for minutes."""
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
