import csv
import io
from itertools import pairwise

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from mock_server import failure
from models import T5

from neithernor import Atom, Reasoner, RunError

RULE = "it is red AND NOT it is big"


def colours(text):
    """Says yes where the row holds the last word of the atom."""
    row, _, query = text.rpartition("\n")
    return 0.9 if query.rstrip("?").split()[-1] in row else 0.2


@pytest.fixture
def screen(run, server, tmp_path):
    server.score = colours

    def command(content, *flags, rule=RULE):
        (tmp_path / "t.csv").write_text(content)
        shared = ("--text", "text", "--rule", rule, "--base-url", server.url)
        done = run("screen", tmp_path / "t.csv", *shared, *flags)
        return done, list(csv.DictReader(io.StringIO(done.out)))

    return command


def test_rows_come_back_in_order_with_decisions_and_reasons(screen, server):
    server.fault = lambda call: failure(400, "cursed") if "owl" in call.text else None
    done, rows = screen("id,Text\n007,a red ant\nNA,a big red bus\n3,\n4,an owl\n5,a cat\n")
    assert [(row["id"], row["decision"], row["decided_by"]) for row in rows] == [
        ("007", "yes", "it is red; NOT it is big"),
        ("NA", "no", "it is big"),
        ("3", "unsure", ""),
        ("4", "", ""),
        ("5", "no", "NOT it is red"),
    ]
    numbers = [float(rows[0][name]) for name in ("probability", "it is red", "it is big")]
    assert numbers == pytest.approx([0.72, 0.9, 0.2])
    assert (done.status, "line 5" in rows[3]["error"], rows[3]["probability"]) == (1, True, "")
    assert "1 yes, 1 unsure, 2 no" in done.err


def test_new_logic_costs_nothing_and_a_new_atom_only_itself(screen, server):
    counts = []
    for rule in (RULE, "NEITHER it is red NOR it is big", RULE + " AND it is old"):
        screen("text\nred ant\nbig bus\ncat\n", rule=rule)
        counts.append(len(server.calls))
    assert counts == [6, 6, 9]


def test_named_rules_share_atoms_and_a_clash_names_the_prefix(screen, server, tmp_path):
    rule = tmp_path / "r.yaml"
    rule.write_text(
        "atoms: {red: it is red, big: it is big}\nrules: {a: red OR big, b: red XOR big}"
    )
    done, _ = screen("text,red\nbig red bus,1\n", rule=rule)
    assert (done.status, "--prefix" in done.err, server.calls) == (2, True, [])
    _, (row,) = screen("text,red\nbig red bus,1\n", "--prefix", "x_", rule=rule)
    assert (row["red"], row["x_a.decision"], row["x_b.decision"], len(server.calls)) == (
        "1",
        "yes",
        "no",
        2,
    )


def test_cells_that_would_run_are_escaped_and_counted(screen):
    done, rows = screen("text\n=1+red\n")
    assert (rows[0]["text"], "before 1 cells" in done.err) == ("'=1+red", True)
    assert screen("text\n=1+red\n", "--no-escape")[1][0]["text"] == "=1+red"


def test_several_columns_are_judged_together(screen):
    assert (
        screen("title,text\nBig news: big,a red ant\n", "--text", "title")[1][0]["decision"] == "no"
    )


def test_an_atom_that_always_says_the_same_is_pointed_out(screen):
    done, _ = screen("text\n" + "".join(f"red {n} {'big' * (n % 2)}\n" for n in range(40)))
    assert done.err.count("warning") == 1
    assert "says yes to 'it is red' on 40 of 40" in done.err


def test_lazy_mode_asks_less_and_decides_the_same(screen, server):
    table = "text\n" + "".join(f"{n} {'red ' * (n % 2)}{'big ' * (n % 3)}old\n" for n in range(30))
    rule = "it is red AND it is big AND it is old"
    lazy = screen(table, "--lazy", rule=rule)[1]
    asked = len(server.calls)
    assert asked == sum(row[atom] != "" for row in lazy for atom in rule.split(" AND ")) < 70
    assert [row["decision"] for row in lazy] == [
        row["decision"] for row in screen(table, rule=rule)[1]
    ]


def test_lazy_mode_finds_a_rare_yes_and_names_only_what_it_asked(screen):
    words = ["red", "big", "old", "wet", "hot"]
    table = f"text\n{' '.join(words)}\ncat\n"
    rule = " AND ".join(f"it is {word}" for word in words)
    rare, plain = screen(table, "--lazy", rule=rule)[1]
    assert (rare["decision"], plain["decision"]) == ("yes", "no")
    assert float(plain[plain["decided_by"].removeprefix("NOT ")]) == pytest.approx(0.2)


def test_logic_in_lower_case_is_pointed_out(screen):
    assert "is one atom" in screen("text\nred\n", rule="it is red and not big")[0].err


def test_columns_named_by_numbers_are_found_by_name(server):
    server.score = colours
    frame = pd.DataFrame({1: ["red"], 0: ["cat"]})
    assert Reasoner(base_url=server.url).screen(frame, "it is red", text="1").decision[0] == "yes"


def test_chunks_cover_the_whole_text(screen, server):
    words = [f"w{n}" for n in range(300)]
    _, (row,) = screen(f"text\n{' '.join(words)} red\n", "--chunk-size", 200)
    assert row["decision"] == "yes"
    assert max(len(call.text) for call in server.calls) < 300
    for pair in pairwise(words):
        assert any(" ".join(pair) in call.text for call in server.calls)


def test_a_real_model_judges_a_text_past_its_window_in_parts():
    filler = "The bus leaves at noon. " * 200
    frame = pd.DataFrame({"text": [filler + "My dog is ill, and my dog barks.", filler]})
    found = Reasoner(T5).screen(frame, "the writer has a dog", text="text")
    assert found.error.isna().all()
    assert found.probability[0] > found.probability[1]


def test_a_dry_run_counts_the_parts_of_a_long_text(run, tmp_path):
    (tmp_path / "t.csv").write_text("text\n" + " ".join(f"Bus {n} is late." for n in range(300)))
    command = (
        "screen",
        tmp_path / "t.csv",
        "--text",
        "text",
        "--rule",
        "it is late",
        "--model",
        T5,
    )
    estimate = run(*command, "--dry-run").out.split("about ")[1].split(", 0 cache")[0]
    assert estimate in run(*command).err
    assert not estimate.startswith(("0 ", "1 "))


def test_a_text_that_a_server_refuses_as_too_long_is_judged_in_parts(screen, server):
    refusal = failure(400, "the request exceeds the available context size")
    server.fault = lambda call: refusal if len(call.text) > 900 else None
    _, (row,) = screen(f"text\n{' '.join(f'w{n}' for n in range(600))} red\n")
    assert (row["decision"], row["error"]) == ("yes", "")


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_comes_back_as_its_own_kind(server, kind):
    server.score = colours
    frame = kind({"n": [1, 2, 3], "text": ["red ant", None, "cat"]})
    reasoner, rule = Reasoner(base_url=server.url), Atom("it is red") & ~Atom("it is big")
    screened = reasoner.screen(frame, rule, text="text")
    assert type(screened) is type(frame)
    assert pa.table(screened)["decision"].to_pylist() == ["yes", "unsure", "no"]
    assert pa.table(screened).select(["n", "text"]).equals(pa.table(frame))
    with pytest.raises(RunError, match="prefix"):
        reasoner.screen(screened, rule, text="text")


@pytest.mark.parametrize("index", [[9, 9, 2], []])
def test_a_pandas_index_survives(server, index):
    server.score = colours
    frame = pd.DataFrame({"text": ["red", "cat", "red"][: len(index)]}, index=index)
    screened = Reasoner(base_url=server.url).screen(frame, "it is red", text="text")
    assert list(screened.decision.items()) == list(zip(index, ["yes", "no", "yes"], strict=False))
