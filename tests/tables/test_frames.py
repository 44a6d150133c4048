"""What `screen` takes in place of a table, and what its outputs record."""

import json

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from mock_server import MockServer
from models import T5

from neithernor import Atom, Reasoner, RunError
from neithernor.backends.local.saved import SavedSpec
from neithernor.files.tables import open_table
from neithernor.parsing.rules import read_rules
from neithernor.tables.frames import as_table

TEXTS = ["It is late.", "It is here."]
RULE = "the parcel is late"


def judge(claims):
    return [0.9 if "late" in claim.passage else 0.1 for claim in claims]


def screen(given, rule=RULE, **more):
    return Reasoner(judge=judge).screen(given, rule, **more)


def test_one_text_gives_one_row_and_a_list_a_list():
    assert screen(TEXTS[0])["decision"] == "yes"
    found = [(row["text"], row["decision"]) for row in screen(TEXTS)]
    assert found == list(zip(TEXTS, ["yes", "no"], strict=True))


@pytest.mark.parametrize(
    ("series", "name"),
    [
        (pd.Series(TEXTS, index=[7, 3]), "text"),
        (pd.Series(TEXTS, name="note"), "note"),
        (pl.Series(TEXTS), "text"),
    ],
)
def test_a_series_gives_a_frame(series, name):
    found = screen(series)
    assert (list(found[name]), list(found["decision"])) == (TEXTS, ["yes", "no"])
    assert not isinstance(series, pd.Series) or found.index.equals(series.index)


def test_a_relation_gives_a_relation_that_joins_with_its_connections():
    with duckdb.connect() as connection:
        given = connection.sql("FROM (VALUES (1, 'It is late.'), (2, 'It is here.')) t(id, note)")
        first, second = screen(given, text="note"), screen(given.select("note").limit(1))
        assert first.join(given, "id").order("id").select("decision").fetchall() == [
            ("yes",),
            ("no",),
        ]
        assert second.select("decision").fetchall() == [("yes",)]


@pytest.mark.parametrize(
    ("given", "cause"), [("papers.csv", "screen_file"), ([{"a": "x", "b": "y"}], "--text")]
)
def test_what_is_no_text_is_refused(given, cause):
    with pytest.raises(RunError, match=cause):
        screen(given)


@pytest.mark.parametrize("make", [list, pd.DataFrame, pa.Table.from_pylist])
def test_a_frame_records_each_screening(make):
    given, rule = (
        make([{"note": text} for text in TEXTS]),
        Atom('it is "A"; (B)') & ~Atom("it is C"),
    )
    twice = screen(screen(given, rule, text="note"), text="note", prefix="b_", lazy=True)
    records = as_table(twice).records
    assert read_rules(records[""]["rule"]).formulas == {"": rule}
    assert (records["b_"]["judge"]["name"], records["b_"]["settings"]["lazy"]) == ("judge", True)
    assert as_table(given).records == {}


@pytest.mark.parametrize("suffix", ["parquet", "xlsx"])
def test_a_file_records_each_screening_with_no_address_or_path(tmp_path, jsonl, suffix):
    folder = SavedSpec(T5).checkpoint.fetch(weights=True)
    long = {"keywords": [f"_x000D_ word number {n}" for n in range(800)]}
    atoms = {"late": {"text": RULE, "model": str(folder)}, "big": "it is big", "long": long}
    rule = {"atoms": atoms, "rule": "late AND big OR long"}
    first, second = tmp_path / f"first.{suffix}", tmp_path / f"second.{suffix}"
    with MockServer(models=["/srv/secret/mock"]) as server:
        reasoner = Reasoner("/srv/secret/mock", base_url=server.url)
        reasoner.screen_file(jsonl([{"note": TEXTS[0]}]), rule, text="note", output=first)
    # No judge is needed here, so the one that does not exist is not opened.
    unneeded = Reasoner("/no/such/model")
    unneeded.screen_file(first, "late > 0", text="note", output=second, prefix="b_")
    records = open_table(second).records
    assert (records[""]["judge"]["model"], records["b_"]["judge"]) == ("mock", None)
    assert (records[""]["rule"]["atoms"]["long"], records[""]["text"]) == (long, ["note"])
    assert list(records[""]["atom_judges"]) == ["late"]
    for secret in ("127.0.0.1", "secret", str(folder.parent)):
        assert secret not in json.dumps(records)
    assert len(getattr(pd, "read_excel" if suffix == "xlsx" else "read_parquet")(second)) == 1
