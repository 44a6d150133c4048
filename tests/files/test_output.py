import csv
import datetime
import decimal
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from neithernor.errors import RunError
from neithernor.files import staging, workbook_writer
from neithernor.files.cells import text_of
from neithernor.files.output import json_line, open_output, write_table
from neithernor.files.tables import open_table
from neithernor.records.result import Failure

FORMATS = ["csv", "tsv", "jsonl", "json", "parquet", "xlsx"]
ADDED = {"decision": str, "probability": float}

# Writes 5,000 rows, but first says so and waits for a line.
WRITER = """
import random, resource, sys
from pathlib import Path
from neithernor.errors import RunError
from neithernor.files.output import write_table
from neithernor.files.tables import open_table

source, output, room = sys.argv[1:]
def rows():
    for number in range(5000):
        if number == 4500 and not room:
            print("writing", file=sys.stderr, flush=True)
            input()
        yield {"text": str(random.random())}
if room:
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(room), int(room)))
try:
    write_table(Path(output), open_table(source), {}, rows(), [source])
except RunError as error:
    sys.exit(str(error))
"""


@pytest.fixture
def source(tmp_path):
    (path := tmp_path / "in.csv").write_text("text\nhello\n")
    return path


@pytest.fixture
def out(tmp_path):
    (folder := tmp_path / "out").mkdir()
    return folder


def start(source, output, room="", **options):
    command = [sys.executable, "-B", "-c", WRITER, source, output, str(room)]
    process = subprocess.Popen(
        command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )
    if not room:
        assert process.stderr.readline() == "writing\n"
    return process


def finish(process):
    errors = process.communicate("\n")[1]
    return process.returncode, errors


def copy(source, output, **options):
    table = open_table(source)
    rows = (row.cells | {"decision": "yes", "probability": None} for row in table)
    return write_table(output, table, ADDED, rows, [source], **options)


def never():
    raise AssertionError("a row was taken before the checks")
    yield


@pytest.mark.parametrize("format", ["csv", "parquet", "xlsx"])
def test_killed_runs_leave_the_old_output_and_no_pile(source, out, format):
    (output := out / f"a.{format}").write_text("old")
    for _ in range(2):
        process = start(source, output)
        process.kill()
        finish(process)
        assert output.read_text() == "old"
        assert len(list(out.iterdir())) == 2
    copy(source, output)
    assert list(out.iterdir()) == [output]


@pytest.mark.parametrize("refused", ["open", "replace"])
def test_an_output_that_another_program_holds_open_is_named(source, out, monkeypatch, refused):
    """Windows refuses to open it or, if it was opened later, to replace it."""

    def refuse(path, *arguments, usual=getattr(Path, refused), **options):  # noqa: B008
        if output in (path, *arguments):
            raise PermissionError(13, "Access is denied")
        return usual(path, *arguments, **options)

    (output := out / "a.csv").write_text("old")
    with monkeypatch.context() as patch, pytest.raises(RunError, match="open in another program"):
        patch.setattr(Path, refused, refuse)
        write_table(output, open_table(source), {}, never() if refused == "open" else [], [])
    assert [path.read_text() for path in out.iterdir()] == ["old"]


@pytest.mark.skipif(os.name != "posix", reason="needs permission bits")
def test_a_partial_output_is_private(out):
    with staging.open_binary(out / "a.csv", []) as (_, folder):
        assert folder.stat().st_mode & 0o077 == 0


def test_ctrl_c_leaves_nothing(source, out):
    process = start(
        source, out / "a.csv", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    process.send_signal(signal.SIGINT)
    assert "KeyboardInterrupt" in finish(process)[1]
    assert not list(out.iterdir())


def test_two_processes_writing_one_output_both_end_well(source, out):
    processes = [start(source, out / "a.csv") for _ in range(2)]
    for process in processes:
        assert finish(process) == (0, "")
        assert len((out / "a.csv").read_text().splitlines()) == 5001
    assert len(list(out.iterdir())) == 1


@pytest.mark.parametrize("format", ["csv", "json", "parquet", "xlsx"])
def test_a_full_disk_is_one_line_and_keeps_the_old_output(source, out, format):
    (output := out / f"a.{format}").write_text("old")
    status, errors = finish(start(source, output, room=20_000))
    assert (status, errors.count("\n")) == (1, 1), errors
    assert "free some space" in errors
    assert [path.read_text() for path in out.iterdir()] == ["old"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
@pytest.mark.parametrize("name", ["-", "full.parquet", "full.xlsx"])
def test_a_full_device_is_one_line(source, out, name):
    (out / name).symlink_to("/dev/full")
    with Path("/dev/full").open("w") as full:
        status, errors = finish(start(source, name, room=10**9, stdout=full, cwd=out))
    assert (status, errors.count("\n")) == (1, 1), errors
    assert "No space left" in errors


@pytest.mark.parametrize("link", [None, Path.symlink_to, Path.hardlink_to])
def test_the_input_is_never_overwritten(source, out, link):
    if link:
        link(out / "link.csv", source)
    with pytest.raises(RunError, match="overwrite the input"):
        copy(source, out / "link.csv" if link else source)
    assert source.read_text() == "text\nhello\n"


def test_redirections_do_not_hide_the_input(source, monkeypatch):
    with source.open("r+") as file, monkeypatch.context() as patch:
        patch.setattr(sys, "stdin", file)
        patch.setattr(sys, "stdout", file)
        for output, inputs in ((source, ["-"]), (None, [source])):
            with pytest.raises(RunError, match="overwrite the input"), open_output(output, inputs):
                pass


@pytest.mark.parametrize(
    ("name", "added", "message"),
    [
        *((f"absent/a.{format}", ADDED, "no folder") for format in FORMATS),
        ("", ADDED, "Is a directory"),
        ("a.doc", ADDED, r"\.parquet"),
        ("a.csv", {"text": str}, "--prefix"),
    ],
)
def test_a_wrong_output_is_refused_before_any_row_is_taken(source, out, name, added, message):
    with pytest.raises(RunError, match=message):
        write_table(out / name, open_table(source), added, never(), [source])


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
def test_an_unwritable_folder_is_found_at_the_start(source, out):
    out.chmod(0o500)
    with pytest.raises(RunError, match="Permission denied"):
        write_table(out / "a.csv", open_table(source), ADDED, never(), [source])


def test_a_link_and_the_permissions_of_an_old_output_stay(out):
    (out / "real").touch(0o600)
    (out / "link").symlink_to("real")
    with open_output(out / "link", []) as text:
        text.write("é\n")
    assert (out / "real").read_bytes() == "é\n".encode()
    assert (out / "real").stat().st_mode & 0o777 == 0o600


def test_devices_and_pipes_are_written_in_place(out, capfd):
    os.mkfifo(out / "pipe")
    pipe = os.open(out / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    for path in (None, Path("-"), Path("/dev/stdout"), Path("/dev/null"), out / "pipe"):
        with open_output(path, ["-"]) as text:
            text.write("x\n")
    assert (capfd.readouterr().out, os.read(pipe, 9)) == ("x\n" * 3, b"x\n")
    os.close(pipe)


def test_standard_output_is_csv_unless_the_input_was_json(source, out, capsys):
    copy(source, None)
    (out / "in.jsonl").write_text('{"a": NaN}\n{"b": [1]}\n')
    copy(out / "in.jsonl", None)
    assert capsys.readouterr().out.splitlines() == [
        "text,decision,probability",
        "hello,yes,",
        '{"a": null, "decision": "yes", "probability": null}',
        '{"b": [1], "decision": "yes", "probability": null}',
    ]


TEXTS = ["007", " é😀 ", 'a,"b"\tc', "l\nm\r\nn\ro", "=1+1", "x\x0by", "<r>&</r>", "_x0009_", "NA"]


@pytest.mark.parametrize("format", FORMATS)
def test_text_comes_back_unchanged_from_every_format(out, format):
    (out / "in.json").write_text(json.dumps([{"text": text} for text in TEXTS]))
    copy(out / "in.json", out / f"a.{format}", escape=False)
    table = open_table(out / f"a.{format}")
    assert table.columns == ("text", *ADDED)
    assert [row.cells["text"] for row in table] == TEXTS


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_repeated_and_empty_names_are_written_as_they_were(source, out, format):
    source.write_text(",n,n\n0,1,2\n")
    copy(source, out / f"a.{format}")
    table = open_table(out / f"a.{format}")
    assert table.header == ("", "n", "n", *ADDED)
    assert [list(row.cells.values())[:3] for row in table] == [["0", "1", "2"]]


def test_csv_cells_that_would_run_are_escaped_and_counted(source, out):
    risky, safe = ["=A1", "+x", "-2+3", "@f", "\t=1", " =1"], ["-5", "-1.5e3", "+2", "-", "a=b"]
    source.write_text("\n".join(["=head", *risky, *safe]))
    assert copy(source, out / "a.csv") == 1 + len(risky)
    with (out / "a.csv").open(newline="") as file:
        assert [row[0] for row in csv.reader(file)] == ["'" + c for c in ["=head", *risky]] + safe


def test_xlsx_keeps_types_and_holds_no_formula(out):
    row = {"=h": "=1+1", "n": 2.5, "b": True, "d": datetime.datetime(2020, 1, 2), "id": 2**60}
    pq.write_table(pa.Table.from_pylist([row]), out / "in.parquet")
    copy(out / "in.parquet", out / "a.xlsx")
    header, cells = openpyxl.load_workbook(out / "a.xlsx").active.rows
    assert [cell.value for cell in cells[:5]] == list((row | {"id": str(2**60)}).values())
    assert header[0].data_type == cells[0].data_type == "s"


def test_what_a_sheet_cannot_hold_is_refused_before_any_row_is_taken(source, out, monkeypatch):
    source.write_text("text\nshort\n" + "x" * 32_768)
    with pytest.raises(RunError, match=r"line 3: 'text' is longer than the 32,767"):
        write_table(out / "a.xlsx", open_table(source), ADDED, never(), [])
    monkeypatch.setattr(workbook_writer, "MAX_ROWS", 2)
    with pytest.raises(RunError, match="at most 2 rows"):
        write_table(out / "a.xlsx", open_table(source), ADDED, never(), [])
    assert not list(out.iterdir())


def test_parquet_keeps_its_types(out):
    table = pa.table(
        {
            "small": pa.array([1, None], pa.int8()),
            "single": pa.array([0.1, 2], pa.float32()),
            "money": [decimal.Decimal("1.50"), None],
            "when": pa.array([1, 2], pa.timestamp("ns", "Europe/Oslo")),
            "clock": pa.array([1, 2], pa.time64("ns")),
            "kind": pa.array(["a", "b"]).dictionary_encode(),
            "nested": [{"tags": ["x"]}, None],
            "pairs": pa.array([[("k", 1)], []], pa.map_(pa.string(), pa.int32())),
            "raw": [b"\xff", b""],
            "nothing": [None, None],
        }
    )
    pq.write_table(table, out / "in.parquet")
    copy(out / "in.parquet", out / "a.parquet")
    written = pq.read_table(out / "a.parquet")
    assert written.drop_columns(list(ADDED)).equals(pq.read_table(out / "in.parquet"))
    assert written.schema.types[-2:] == [pa.string(), pa.float64()]


def test_ordered_categories_keep_their_order_and_the_unused_ones(out):
    levels = pd.Categorical(["high", None, "low"] * 2000, ["low", "medium", "high"], ordered=True)
    (frame := pd.DataFrame({"level": levels})).to_parquet(out / "in.parquet", row_group_size=2500)
    copy(out / "in.parquet", out / "a.parquet")
    pd.testing.assert_series_equal(pd.read_parquet(out / "a.parquet")["level"], frame["level"])


@pytest.mark.parametrize("format", FORMATS)
def test_every_digit_of_a_json_number_comes_back(out, format):
    digits = ["98765432109876543.21", "0.10000000000000000000001", "1e-400", "0.5"]
    (out / "in.jsonl").write_text("".join(f'{{"n": {n}, "list": [{n}]}}\n' for n in digits))
    copy(out / "in.jsonl", out / f"a.{format}")
    for row, number in zip(open_table(out / f"a.{format}"), digits, strict=True):
        assert text_of(row.cells["n"]) == number
        assert number in text_of(row.cells["list"])


def test_json_holds_no_raw_line_separator_or_terminal_control():
    text = "a\u2028b\u2029c\x85d\x9be\x7f\x1b"
    for value in ({"error": text}, Failure(id=1, error=text)):
        assert json_line(value)[:-1].isprintable()
        assert json.loads(json_line(value))["error"] == text


def test_json_columns_of_one_type_keep_it_in_parquet(out):
    (out / "in.jsonl").write_text('{"i": 1, "f": 1, "mixed": 1}\n{"f": 2.5, "mixed": ["x"]}\n')
    copy(out / "in.jsonl", out / "a.parquet")
    assert pq.read_table(out / "a.parquet", columns=["i", "f", "mixed"]).to_pydict() == {
        "i": [1, None],
        "f": [1.0, 2.5],
        "mixed": ["1", '["x"]'],
    }


@pytest.mark.parametrize("command", ["solve", "parse"])
def test_no_command_cuts_a_json_line(run, jsonl, command):
    scores = {"oak\x9b": 0.9, "elm": 0.1}
    done = run(
        command, jsonl([{"question": "a\u2028b", "choices": list(scores), "scores": scores}])
    )
    assert len(done.rows) == 1
    assert done.out.isascii()
