import errno
import os
import subprocess
import sys
import warnings
from contextlib import closing

import pytest

from neithernor.errors import NeitherNorWarning, RunError
from neithernor.review.labels import Labelled, LabelStore

VERSION_1 = """\
{"format": "neithernor-labels", "version": 1}
{"event":"open","table":"t","rule":"a AND b","seed":0}
{"event":"label","row":"one","label":"include","reason":"likeliest"}
{"event":"draw","row":"two"}
{"event":"show","row":"two","reason":"random"}
{"event":"label","row":"two","label":"exclude","reason":"random"}
{"event":"atom","row":"two","atom":"café","holds":false}
{"event":"label","row":"one","label":"skip","reason":"likeliest"}
{"event":"undo"}
""".encode()
VERSION_2 = VERSION_1.replace(b'"version": 1', b'"version": 2')


def included(row):
    return Labelled(row=row, label="include", reason="likeliest")


def labels_in(path):
    with closing(LabelStore(path)) as store:
        return {row: one.label for row, one in store.history.labels.items()}


@pytest.fixture
def path(tmp_path):
    (tmp_path / "labels.jsonl").write_bytes(VERSION_1)
    return tmp_path / "labels.jsonl"


def test_a_version_1_file_opens(path):
    assert labels_in(path) == {"one": "include", "two": "exclude"}
    with closing(LabelStore(path)) as store:
        assert store.history.corrections == {"two": {"café": False}}
        assert store.history.drawn == ["two"]
    assert path.read_bytes() == VERSION_2


def test_a_file_cut_at_any_byte_keeps_its_whole_lines_and_takes_more(path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)
    for end in range(len(VERSION_2)):
        path.write_bytes(VERSION_2[:end])
        with warnings.catch_warnings(action="ignore"), closing(LabelStore(path)) as store:
            store.add(included("new"))
        assert path.read_bytes().startswith(VERSION_2[: VERSION_2.rfind(b"\n", 0, end) + 1])
        assert labels_in(path)["new"] == "include"


def test_half_a_line_is_dropped_with_a_warning(path):
    path.write_bytes(VERSION_1 + b'{"event":"lab')
    with pytest.warns(NeitherNorWarning, match="half a line"):
        assert len(labels_in(path)) == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (VERSION_1.replace(b'"draw"', b"draw"), "line 4, is damaged"),
        (VERSION_1.replace(b'"version": 1', b'"version": 3'), "newer neithernor"),
        (b"title,abstract\nA,B", "not a file of a review's labels"),
        (b'{"text": "a"}\n', "not a file of a review's labels"),
    ],
)
def test_a_file_that_is_not_understood_is_left_as_it_is(path, content, message):
    path.write_bytes(content)
    with pytest.raises(RunError, match=message):
        LabelStore(path)
    assert path.read_bytes() == content


def test_a_label_is_synced_before_the_call_returns(path, monkeypatch):
    synced = []
    with closing(LabelStore(path)) as store:
        monkeypatch.setattr(os, "fsync", lambda _: synced.append(path.read_bytes()))
        store.add(included("new"))
    assert b'"new"' in synced[0]


def test_a_full_disk_changes_nothing(path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with closing(LabelStore(path)) as store:
        monkeypatch.setattr(os, "fsync", full)
        with pytest.raises(RunError, match="No space left"):
            store.add(included("new"))
        assert "new" not in store.history.labels
    assert path.read_bytes() == VERSION_2


@pytest.mark.parametrize("replacement", ["a copy", "an older copy", "nothing"])
def test_no_label_is_lost_when_the_file_is_replaced(path, replacement):
    with closing(LabelStore(path)) as store:
        older = path.read_bytes()
        store.add(included("three"))
        content = path.read_bytes() if replacement == "a copy" else older
        path.unlink()
        if replacement != "nothing":
            path.write_bytes(content)
        store.add(included("four"))
    assert list(labels_in(path)) == ["one", "two", "three", "four"]


def test_a_label_is_refused_once_another_program_has_edited_the_file(path):
    with closing(LabelStore(path)) as store:
        path.write_bytes(edited := VERSION_2.replace(b"exclude", b"include"))
        with pytest.raises(RunError, match="another program has changed"):
            store.add(included("new"))
        assert "new" not in store.history.labels
    assert path.read_bytes() == edited


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(RunError, match="No such file"):
        LabelStore(tmp_path / "typo" / "labels.jsonl")


def test_a_second_process_is_refused_until_the_first_is_killed(path):
    script = (
        "import sys, pathlib; from neithernor.review.labels import *\n"
        "store = LabelStore(pathlib.Path(sys.argv[1]))\n"
        "store.add(Labelled(row='new', label='include', reason='chosen'))\n"
        "print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, path], **pipes) as first:
        first.stdout.readline()
        with pytest.raises(RunError, match="open in another review"):
            LabelStore(path)
        first.kill()
    assert labels_in(path)["new"] == "include"
