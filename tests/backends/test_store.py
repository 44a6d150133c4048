import errno
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from neithernor.backends.checkpoint import Checkpoint
from neithernor.backends.store import converted_model
from neithernor.errors import NeitherNorWarning, RunError


class Shelf:
    """A model whose conversion copies its weights, and a cache folder to keep it in."""

    def __init__(self, folder):
        self.cache = folder / "cache"
        self.weights = folder / "model" / "model.safetensors"
        self.weights.parent.mkdir()
        self.weights.write_text("weights")
        self.conversions = 0
        self.midway = lambda: None

    def folder(self, form="v1"):
        self.checkpoint = Checkpoint(str(self.weights.parent))
        return converted_model(self.checkpoint, form, self.cache)

    def read(self, form="v1"):
        return (self.folder(form) / "graph").read_text()

    def convert(self, _checkpoint, folder):
        self.conversions += 1
        (folder / "graph").write_text("half")
        self.midway()
        (folder / "graph").write_text(self.weights.read_text())


@pytest.fixture
def shelf(tmp_path, monkeypatch):
    monkeypatch.delenv("NEITHERNOR_MODELS")
    shelf = Shelf(tmp_path)
    monkeypatch.setattr("neithernor.backends.onnx.conversion.convert", shelf.convert)
    return shelf


def test_a_model_is_converted_once_and_says_so(shelf, capsys):
    assert shelf.folder().is_relative_to(shelf.cache)
    assert "Converting" in capsys.readouterr().err
    assert (shelf.read(), shelf.conversions, capsys.readouterr().err) == ("weights", 1, "")


@pytest.mark.parametrize("name", ["graph", "manifest.json"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(path.read_bytes()[:3]),
        lambda path: path.write_bytes(path.read_bytes().replace(b"i", b"\xff")),
    ],
)
def test_a_damaged_copy_is_rebuilt(shelf, name, damage):
    damage(shelf.folder() / name)
    assert (shelf.read(), shelf.read(), shelf.conversions) == ("weights", "weights", 2)


def test_new_weights_replace_the_stale_copy_and_a_new_form_is_converted(shelf):
    folder = shelf.folder()
    shelf.weights.write_text("trained further")
    assert (shelf.read(), shelf.folder()) == ("trained further", folder)
    assert (shelf.read("v2"), shelf.conversions) == ("trained further", 3)


def test_an_interrupted_conversion_leaves_nothing(shelf):
    def interrupt():
        raise KeyboardInterrupt

    shelf.midway = interrupt
    with pytest.raises(KeyboardInterrupt):
        shelf.read()
    assert not list(shelf.cache.rglob("graph"))
    shelf.midway = lambda: None
    assert shelf.read() == "weights"


def test_a_second_run_waits_for_the_first_and_converts_nothing(shelf):
    begun = threading.Event()
    shelf.midway = lambda: (begun.set(), time.sleep(0.2))
    with ThreadPoolExecutor() as pool:
        first = pool.submit(shelf.read)
        begun.wait()
        assert (shelf.read(), first.result(), shelf.conversions) == ("weights", "weights", 1)


def test_a_folder_that_cannot_be_written_costs_time_only(shelf):
    shelf.cache.write_text("a file is in the way")
    with pytest.warns(NeitherNorWarning, match="NEITHERNOR_MODELS"):
        folder = shelf.folder()
    assert (folder / "graph").read_text() == "weights"
    del shelf.checkpoint
    assert not folder.exists()


def test_a_full_disk_gets_a_plain_message(shelf):
    def fill():
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    shelf.midway = fill
    with pytest.warns(NeitherNorWarning), pytest.raises(RunError, match="Free some disk space"):
        shelf.read()
