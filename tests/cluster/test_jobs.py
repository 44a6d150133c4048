"""What is settled before Ray would start."""

import socket
import sys

import pytest
from mock_server import MockServer

from neithernor.cli import main
from neithernor.cluster import session
from neithernor.pipeline.steps import CHUNK_ROWS

RAY = ["--engine", "ray"]


@pytest.fixture(autouse=True)
def screen(tmp_path, monkeypatch):
    """The command, with Ray made impossible to import."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.setattr("neithernor.extras.find_spec", lambda name: True)
    monkeypatch.setattr(session.os, "environ", dict(session.os.environ))

    def run(*flags, rows=1):
        (tmp_path / "in.csv").write_text("text\n" + "It is late.\n" * rows)
        return main(["screen", "in.csv", "--text", "text", "--rule", "it is late", *flags])

    return run


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--workers", "2"], "Add --engine ray"),
        (["--ray-address", "auto"], "Add --engine ray"),
        ([*RAY, "--workers", "0"], "at least 1"),
        ([*RAY, "--device", "cuda:1"], "Use --device cuda"),
        ([*RAY, "--ray-address", "127.0.0.1"], "HOST:PORT"),
        ([*RAY, "--ray-address", "ray://127.0.0.1:10001"], "HOST:PORT"),
        ([*RAY, "--base-url", "http://me:secret@127.0.0.1:1/v1"], "cannot hold a login"),
        ([*RAY, "--base-url", "http://127.0.0.1:1/v1?key=secret"], "cannot hold a login"),
    ],
)
def test_a_wrong_call_is_refused(screen, capsys, flags, message):
    assert screen(*flags) == 2
    said = capsys.readouterr().err
    assert message in said and "secret" not in said


def test_without_ray_the_message_names_the_extra(screen, capsys, monkeypatch):
    monkeypatch.setattr("neithernor.extras.find_spec", lambda name: None)
    assert screen(*RAY) == 2
    assert "neithernor[ray]" in capsys.readouterr().err


def test_an_address_with_no_cluster_is_refused_and_nothing_is_written(screen, capsys, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        assert screen(*RAY, "--ray-address", address, "-o", "out.csv") == 2
    assert f"no Ray cluster answers at {address}" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_a_dry_run_needs_no_cluster_and_counts_a_repeated_row_once(screen, capsys):
    with MockServer() as server:
        assert screen(*RAY, "--dry-run", "--base-url", server.url, rows=CHUNK_ROWS + 1) == 0
    assert "about 1 call" in capsys.readouterr().out
