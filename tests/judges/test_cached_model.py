import gc
import sqlite3
from dataclasses import dataclass, field
from types import SimpleNamespace

import numpy as np
import pytest

from neithernor.backends.base import Judgement, Prompt, Usage
from neithernor.errors import RowError, RunError
from neithernor.judges.cache import Cache
from neithernor.judges.cached_model import CachedModel
from neithernor.judges.meter import Meter

PROMPT = Prompt("Context. ", "Query?", ("yes", "no"))


@dataclass
class Recorder:
    identity: tuple = ("local", "revision", "float32")
    outcome: object = None
    asked: list = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)

    def score(self, prompts, *, hidden=False):
        self.asked += prompts
        state = np.float32([1.5, -2]) if hidden else None
        return enumerate([self.outcome or Judgement((0.25, 0.75), state)] * len(prompts))


def asked(folder, prompts, hidden=False, **settings):
    backend = Recorder(**settings)
    CachedModel(backend, Cache(folder), Meter()).score(prompts, hidden=hidden)
    return len(backend.asked)


def test_a_prompt_is_asked_once_within_and_across_runs(tmp_path):
    assert [asked(tmp_path, [PROMPT, PROMPT]), asked(tmp_path, [PROMPT])] == [1, 0]


def test_without_a_folder_nothing_outlasts_the_run():
    assert [asked(None, [PROMPT, PROMPT]), asked(None, [PROMPT])] == [1, 1]


@pytest.mark.parametrize(
    ("prompt", "identity"),
    [
        (PROMPT, ("local", "another revision", "float32")),
        (PROMPT, ("local", "revision", "int8")),
        (Prompt("Context. ", "Query!", ("yes", "no")), Recorder.identity),
        (Prompt("Another. ", "Query?", ("yes", "no")), Recorder.identity),
        (Prompt("Context. ", "Query?", ("A", "B")), Recorder.identity),
    ],
)
def test_there_is_no_hit_across_models_precisions_or_prompts(tmp_path, prompt, identity):
    asked(tmp_path, [PROMPT])
    assert asked(tmp_path, [prompt], identity=identity) == 1


def test_a_failure_is_not_cached(tmp_path):
    asked(tmp_path, [PROMPT], outcome=RowError("NaN"))
    assert asked(tmp_path, [PROMPT]) == 1


def test_hidden_states_are_added_once_and_come_back_whole(tmp_path):
    assert [asked(tmp_path, [PROMPT], hidden) for hidden in (False, True, True, False)] == [
        1,
        1,
        0,
        0,
    ]
    (found,) = CachedModel(Recorder(), Cache(tmp_path), Meter()).score([PROMPT], hidden=True)
    assert (found.probabilities, found.hidden.tolist()) == ((0.25, 0.75), [1.5, -2])


def test_a_version_1_cache_is_still_read(tmp_path):
    database = sqlite3.connect(tmp_path / "scores.sqlite")
    database.executescript(
        """PRAGMA user_version = 1;
        CREATE TABLE outputs (key BLOB PRIMARY KEY, output TEXT NOT NULL, hidden BLOB);
        INSERT INTO outputs VALUES
        (x'cc631639cd0ac5e6f9ccafa98048d715569b9ad0a9acea4a73bd7fc2748e178d',
         '[0.125, 0.875]', x'0000803f');"""
    )
    (found,) = CachedModel(Recorder(), Cache(tmp_path), Meter()).score([PROMPT], hidden=True)
    assert (found.probabilities, found.hidden.tolist()) == ((0.125, 0.875), [1])


def test_a_newer_or_damaged_cache_is_refused_and_left_alone(tmp_path):
    sqlite3.connect(tmp_path / "scores.sqlite").execute("PRAGMA user_version = 2")
    with pytest.raises(RunError, match="newer"):
        asked(tmp_path, [PROMPT])
    (tmp_path / "scores.sqlite").write_text("not a database" * 100)
    with pytest.raises(RunError, match="--cache"):
        asked(tmp_path, [PROMPT])
    assert (tmp_path / "scores.sqlite").read_text().startswith("not a database")


@pytest.mark.parametrize("damage", ["[0.3, 0.", "null", "[7, -6]", "[NaN, 1]", '"ab"', "[1]"])
def test_a_damaged_entry_is_scored_afresh_and_mended(tmp_path, damage):
    asked(tmp_path, [PROMPT])
    with sqlite3.connect(tmp_path / "scores.sqlite") as database:
        database.execute("UPDATE outputs SET output = ?", (damage,))
    assert [asked(tmp_path, [PROMPT]), asked(tmp_path, [PROMPT])] == [1, 0]


def test_a_read_only_cache_still_answers_and_is_left_alone(tmp_path, monkeypatch):
    asked(tmp_path, [PROMPT])
    other = Prompt("Other. ", "Query?", ("yes", "no"))
    with monkeypatch.context() as patch, pytest.warns(UserWarning, match="read-only"):
        patch.setattr("os.access", lambda *_: False)  # root may write anywhere
        assert asked(tmp_path, [PROMPT, other]) == 1
    assert asked(tmp_path, [PROMPT, other]) == 1


@pytest.mark.parametrize(
    ("kind", "options", "journal", "shared"),
    [
        ("ext4", "rw", "wal", True),
        ("nfs4", "rw,local_lock=none", "delete", True),
        ("nfs", "rw,nolock", "delete", False),
        ("lustre", "rw,localflock", "delete", False),
    ],
)
def test_machines_share_a_cache_only_in_a_safe_way(
    tmp_path, monkeypatch, kind, options, journal, shared
):
    asked(tmp_path, [PROMPT])
    gc.collect()  # closes that run's connection
    mounts = [("/", "ext4", "rw"), (str(tmp_path), "autofs", "rw"), (str(tmp_path), kind, options)]
    mounts = [SimpleNamespace(mountpoint=at, fstype=fs, opts=opts) for at, fs, opts in mounts]
    monkeypatch.setattr("psutil.disk_partitions", lambda **_: mounts)
    other = Prompt("Other. ", "Query?", ("yes", "no"))
    counts = []
    for host in ("one", "one", "two"):
        monkeypatch.setattr("socket.gethostname", lambda host=host: host)
        counts.append(asked(tmp_path, [PROMPT, other]))
    assert counts == [1, 0, 0 if shared else 1]
    written = tmp_path / ("scores.sqlite" if shared else "scores-one.sqlite")
    assert sqlite3.connect(written).execute("PRAGMA journal_mode").fetchone() == (journal,)
