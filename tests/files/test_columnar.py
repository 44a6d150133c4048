import json
import sys

import pytest

from neithernor.errors import RunError
from neithernor.files.layout import Layout
from neithernor.files.questions import read_questions


@pytest.fixture
def data_set(tmp_path, monkeypatch):
    """A local folder laid out as a data set on the hub is."""
    datasets = pytest.importorskip("datasets", reason="the datasets extra is not installed")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "owner" / "trees").mkdir(parents=True)
    for split in ("train", "test"):
        rows = [
            {"idx": 10 + n, "paragraph": split, "question": "?", "choices": ["a", "b"], "label": n}
            for n in range(2)
        ]
        (folder / f"{split}.jsonl").write_text("\n".join(map(json.dumps, rows)))


@pytest.mark.parametrize("name", ["hf:owner/trees", "owner/trees"])
def test_a_data_set_is_read_by_name_and_split(data_set, name):
    questions = list(read_questions(name, Layout(split="test")))
    assert [(q.id, q.paragraph, q.label) for q in questions] == [(10, "test", 0), (11, "test", 1)]
    assert questions[1].origin == "owner/trees (test), row 2"


def test_a_split_may_be_sliced(data_set):
    assert [q.id for q in read_questions("hf:owner/trees", Layout(split="train[1:]"))] == [11]


@pytest.mark.parametrize("split", [None, "dev"])
def test_a_missing_or_wrong_split_lists_the_real_ones(data_set, split):
    with pytest.raises(RunError, match="'train', 'test'"):
        read_questions("hf:owner/trees", Layout(split=split))


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "datasets", None)
    with pytest.raises(RunError, match=r"install .*\[datasets\]"):
        read_questions("hf:owner/trees")
