"""The command on real Ray clusters. test_on_ray.py runs these in their own network namespace."""

import ipaddress
import json
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import loopback
import psutil
import pytest
from mock_server import MockServer, failure
from models import T5

from neithernor.cluster.session import LOOPBACK_ONLY, NO_CLOUD_QUERIES, QUIET
from neithernor.pipeline import steps

pytestmark = pytest.mark.skipif(not loopback.is_inside(), reason="run through test_on_ray.py")

KEY = "key-" + secrets.token_hex()
SCREEN = ["screen", "in.csv", "--text", "text", "--rule", "it is late AND NOT it is broken"]
FUNCTION = """
from neithernor.errors import warn

def judge(claims):
    warn("mind this")
    assert claims[0].passage != "z b", "the last row"
    return [ord(claim.passage[0]) % 10 / 10 for claim in claims]
"""
READER = """
def weak(claims):
    return [c.passage.strip("Ticket .") if c.value else (0.1, 0.1, 0.8) for c in claims]

weak.reads_values = True

def strong(claims):
    return [(0.9, 0.05, 0.05)] * len(claims)
"""
POLICY = """
values:
  number: {ask: Which ticket is it?, type: number}
outcomes: {small: number < 2, late: Is it late?, fine: otherwise}
"""
RULE = """
atoms:
  shared: a c
  word: {keywords: [b]}
  pattern: {regex: '^[cd]'}
  entailed: {text: b d, model: entails}
rule: (shared AND word) OR (pattern AND entailed)
"""


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(steps, "CHUNK_ROWS", 4)
    return steps.CHUNK_ROWS


def write_tickets(count):
    rows = "".join(f"{n},{'' if n == 3 else f'Ticket {n}.'}\n" for n in range(count))
    Path("in.csv").write_text("id,text\n" + rows)


def asking(server):
    return ["--base-url", server.url, "--api", "systemone", "--model", "mock"]


def sender(server):
    """The id of the process, started by these tests, that waits for the present reply."""
    return next(
        child.pid
        for child in psutil.Process().children(recursive=True)
        if any(one.laddr.port == server.present.port for one in connections(child))
    )


class TracingServer(MockServer):
    """Knows the client's port in each of its threads."""

    def __init__(self, **settings):
        super().__init__(**settings)
        self.present = threading.local()
        handle = self._listener.finish_request

        def traced(request, client):
            self.present.port = client[1]
            handle(request, client)

        self._listener.finish_request = traced


def connections(process):
    with suppress(psutil.Error):
        return process.net_connections("tcp")
    return []


def files_holding(secret, folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert any(path.name == "raylet.out" for path in files)
    return [path for path in files if secret.encode() in path.read_bytes()]


@pytest.fixture(scope="module")
def ray_folder():
    # Ray's sockets need a shorter path than pytest's folders have.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        yield Path(name)


class TestLocalCluster:
    def test_it_answers_alike_and_keeps_to_loopback(self, run, tmp_path, monkeypatch, ray_folder):
        questions = [
            {"question": f"Job {n}?", "choices": ["a AND b", "NEITHER a NOR c"]}
            for n in range(steps.CHUNK_ROWS + 20)
        ]
        questions[7]["choices"] = []
        (tmp_path / "in.jsonl").write_text("".join(json.dumps(q) + "\n" for q in questions))
        listening = set()

        def fault(call):
            if "Job 100?" in call.text:
                sockets = psutil.net_connections("tcp")
                listening.update(one.laddr for one in sockets if one.status == "LISTEN")
            return failure(400, f"no, {KEY}") if "Job 520?" in call.text else None

        with MockServer(key=KEY, fault=fault) as server:
            call = ["solve", "in.jsonl", *asking(server), "--no-cache"]
            monkeypatch.setenv("NEITHERNOR_API_KEY", KEY)
            alone = run(*call)
            before = loopback.attempts_to_leave()
            # In a process of its own, to catch whatever Ray's core writes to its descriptors.
            spread = subprocess.run(
                [sys.executable, "-m", "neithernor", *call, "--engine", "ray"],
                env=os.environ | {"RAY_TMPDIR": str(ray_folder), "RAY_ADDRESS": ""},
                capture_output=True,
                text=True,
                timeout=600,
            )
        assert alone.status == 1 and "2 rows failed" in alone.err
        assert (spread.returncode, spread.stdout, spread.stderr) == alone
        assert loopback.attempts_to_leave() == before
        addresses = [ipaddress.ip_address(ip.removeprefix("::ffff:")) for ip, _ in listening]
        assert len(addresses) > 3 and all(address.is_loopback for address in addresses), listening
        assert not files_holding(KEY, ray_folder)
        left = [one for one in psutil.net_connections("tcp") if one.status == "LISTEN"]
        assert not left


class TestTwoNodes:
    @pytest.fixture(scope="class")
    @staticmethod
    def on_cluster(ray_folder):
        """Flags for two raylets. Each has its own score cache, and the key that commands lack."""
        with pytest.MonkeyPatch.context() as patch:
            token = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
            for name, value in (QUIET | LOOPBACK_ONLY | token).items():
                patch.setenv(name, value)
            patch.setenv("RAY_TMPDIR", str(ray_folder))
            patch.setenv("OMP_NUM_THREADS", "1")
            from ray.cluster_utils import Cluster

            cluster = Cluster()
            try:
                for node in ("first", "second"):
                    with pytest.MonkeyPatch.context() as own:
                        own.setenv("NEITHERNOR_CACHE", str(ray_folder / node))
                        own.setenv("NEITHERNOR_API_KEY", KEY)
                        cluster.add_node(num_cpus=1, **NO_CLOUD_QUERIES)
                yield ["--engine", "ray", "--ray-address", cluster.address]
            finally:
                cluster.shutdown()

    def test_screening_is_alike_when_a_worker_is_killed_midway(
        self, on_cluster, run, small_chunks, monkeypatch, ray_folder
    ):
        from neithernor.cluster.pipeline import CHUNKS_PER_WORKER

        # More chunks than are ever under way at once.
        count = (2 * CHUNKS_PER_WORKER + 1) * small_chunks + 1
        write_tickets(count)
        once, killed = threading.Lock(), []

        def refuse(call):
            return failure(400) if "Ticket 7." in call.text else None

        def kill(call):
            if f"Ticket {count - 3}." in call.text and once.acquire(blocking=False):
                worker = sender(server)
                os.kill(worker, signal.SIGKILL)
                killed.append(worker)
            return refuse(call)

        with TracingServer(key=KEY, fault=refuse) as server:
            with monkeypatch.context() as own:
                own.setenv("NEITHERNOR_API_KEY", KEY)
                alone = run(*SCREEN, *asking(server))
            server.fault = kill
            spread = run(*SCREEN, *asking(server), *on_cluster)
        assert killed  # Its id may linger, until Ray reaps it.
        assert alone.status == 1 and len(alone.out.splitlines()) == count + 1
        assert spread[:2] == alone[:2], spread.err
        # The last line is the cost, in which a lost worker's scores count as cache hits.
        # On Ray, the input is read further ahead, so what is said about it comes sooner.
        assert sorted(spread.err.splitlines()[:-1]) == sorted(alone.err.splitlines()[:-1])
        assert all((ray_folder / node / "scores.sqlite").exists() for node in ("first", "second"))
        assert not files_holding(KEY, ray_folder)

    def test_every_kind_of_judge_gives_the_same_scores_warnings_and_error(
        self, on_cluster, run, small_chunks, monkeypatch, capsys
    ):
        """Each file is named from this folder, in which no worker runs."""
        from tiny_models import classifier, saved

        saved(Path("entails"), classifier("bert"))
        capsys.readouterr()
        Path("mine.py").write_text(FUNCTION)
        Path("wording.yaml").write_text("text.yes-no: Is it true that $atom?")
        Path("rule.yaml").write_text(RULE)
        Path("in.csv").write_text("text\na b\nb c\nc d\nd e\nz b\n")
        call = ["screen", "in.csv", "--text", "text", "--rule", "rule.yaml", "--no-cache"]
        call += ["--model", T5, "--precision", "float32", "--device", "cpu"]
        call += ["--judge", "entails", "--judge", "mine.py:judge", "--wording", "wording.yaml"]
        alone = run(*call)
        assert len(alone.out.splitlines()) == 1 + small_chunks, alone.err
        warning, error = alone.err.splitlines()
        assert alone.status == 2 and warning == "warning: mind this" and "last row" in error
        monkeypatch.setenv("RAY_ADDRESS", on_cluster[-1])
        assert run(*call, *on_cluster[:2], "--workers", "1") == alone

    def test_facts_values_outcomes_and_a_capped_stronger_judge_are_alike(
        self, on_cluster, run, small_chunks
    ):
        Path("mine.py").write_text(READER)
        Path("rule.yaml").write_text(POLICY)
        write_tickets(3 * small_chunks)
        call = [
            "screen",
            "in.csv",
            "--text",
            "text",
            "--rule",
            "rule.yaml",
            "--judge",
            "mine.py:weak",
        ]
        call += ["--escalate", "mine.py:strong", "--max-escalations", "5"]
        alone = run(*call)
        assert alone.out.count("stronger judge") == 5
        assert all(word in alone.out for word in (",small,", ",late,", ",unsure,"))
        assert run(*call, *on_cluster, "--workers", "1")[:2] == alone[:2]
