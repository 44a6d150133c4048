import csv
import json
import tracemalloc
from contextlib import suppress

import openpyxl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from neithernor.errors import NeitherNorWarning, RunError
from neithernor.files import json_rows
from neithernor.files.layout import Source
from neithernor.files.tables import open_table


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


@pytest.fixture
def table(folder):
    def table(text, name="t.csv", wanted=("text",), **options):
        (folder / name).write_bytes(text.encode())
        return open_table(folder / name, Source(**options), wanted)

    return table


def values(table):
    return [list(row.cells.values()) for row in table]


@pytest.mark.parametrize("wanted", [(), ["text"]])
def test_one_column_keeps_commas_semicolons_quotes_and_empty_rows(table, wanted):
    found = table('text\nred, text\na; b\n\n"Hi" she said\n"x, ""y"""\n""\n\n', wanted=wanted)
    assert found.columns == ("text",)
    assert values(found) == [["red, text"], ["a; b"], [""], ['"Hi" she said'], ['x, "y"'], [""]]
    assert not any(row.error for row in found)


@pytest.mark.parametrize("wanted", [(), ["text"]])
@pytest.mark.parametrize("title", ["", "Export\n\n", "Export;;\n", "sep=;\n"])
def test_the_header_is_found_below_titles(table, title, wanted):
    found = table(f"{title}id;Text;n\n007;a, b;1,5\n;;\n8;;2\n", wanted=wanted)
    assert found.columns == ("id", "Text", "n")
    assert values(found) == [["007", "a, b", "1,5"], ["8", "", "2"]]


def test_a_cell_that_spells_the_wanted_name_is_no_header(table):
    with pytest.raises(RunError, match="no column 'text'; it has 'id', 'body'"):
        table("id,body\n1,hello\n2,text\n3,bye\n").find("text")


def test_repeated_and_empty_names_keep_their_cells(table):
    found = table(",text,n,n\n0,a,1,2\n")
    assert found.header == ("", "text", "n", "n")
    assert values(found) == [["0", "a", "1", "2"]]
    assert found.find(" TEXT") == "text"
    with pytest.raises(RunError, match=r"'n \(column 3\)', 'n \(column 4\)'"):
        found.find("n")


def test_typed_spaces_around_quotes_are_no_content(table):
    assert values(table('id, text\n1, "a, b" \n2, c\n')) == [["1", "a, b"], ["2", "c"]]
    assert values(table("id,text\n1, c \n")) == [["1", " c "]]


def test_tab_separated_text_may_start_with_a_quote(table):
    [row] = table('id\ttext\n1\t"Hi" she said\n', "t.tsv")
    assert (row.cells["text"], row.error) == ('"Hi" she said', None)


def test_a_flag_names_an_unusual_delimiter(table):
    assert values(table("id:text\n1:a, b\n", delimiter=":")) == [["1", "a, b"]]


def test_malformed_rows_keep_their_content(table):
    found = table('id,text\n1,a, b\n2\n3,"open\n4,fine\n')
    assert values(found) == [["1", "a, b"], ["2", ""], ["3", '"open'], ["4", "fine"]]
    assert [bool(row.error) for row in found] == [True, True, True, False]


def test_many_stray_quotes_lose_no_line(table):
    assert len(values(table("id,text\n" + 'x","y\n' * 20_000))) == 20_000


def test_json_rows_keep_their_own_keys_and_types(table):
    found = table('{"text": "a", "n": 1}\n{"text": "b", "tags": [true]}\n{oops\n', "t.jsonl")
    assert found.columns == ("text", "n", "tags", "unread")
    expected = [{"text": "a", "n": 1}, {"text": "b", "tags": [True]}, {"unread": "{oops"}]
    assert [row.cells for row in found] == expected


def test_a_long_json_document_is_read_as_in_one_piece(table):
    objects = [{"text": "é]}" * (number % 3000), "n": number} for number in range(0, 9000, 11)]
    found = table(json.dumps(objects, indent=1), "t.json")
    assert [row.cells for row in found] == objects
    assert list(found)[-1].origin == f"t.json, item {len(objects)}"


@pytest.mark.parametrize("odd", ["1.5", "NaN"])
def test_a_large_json_list_gives_the_rows_of_a_small_one(table, monkeypatch, odd):
    text = f'[{{"text": "é", "n": [1.50, 7, 0.12345678901234567890123]}}, 3, {{"n": {odd}}}]'
    small = table(text, "t.json")
    monkeypatch.setattr(json_rows, "STREAMED_FROM_BYTES", 0)
    assert repr(list(table(text, "t.json"))) == repr(list(small))


def test_a_large_json_list_is_never_held_whole(folder, monkeypatch):
    monkeypatch.setattr(json_rows, "STREAMED_FROM_BYTES", 1_000_000)
    (folder / "large.json").write_text(json.dumps([{"text": "x" * 10_000}] * 1000, indent=1))
    tracemalloc.start()
    try:
        assert sum(1 for _ in open_table(folder / "large.json")) == 1000
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()


def test_one_json_row_with_a_list_of_items_is_no_wrapper(table):
    assert values(table('{"text": "a", "items": [{"n": 1}]}', "t.jsonl")) == [["a", [{"n": 1}]]]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("delimiter", ",;\t|")
def test_a_cell_whose_lines_have_the_delimiters_of_a_row_stays_whole(table, delimiter):
    cell = "Lost,\nlid, cord, box, key\ncup, jar, pot, pan".replace(",", delimiter)
    text = 'id,day,text,from\n1,5,"{}",web\n2,6,Fine,mail\n'.replace(",", delimiter).format(cell)
    assert values(table(text)) == [["1", "5", cell, "web"], ["2", "6", "Fine", "mail"]]


STRAY = [
    ["J", '"Open', "2001", "W:1"],
    ["B", "Plain", "", "W:2"],
    ["J", 'Pipes of 2"', "2003", "W:3"],
]


@pytest.mark.parametrize("end", ["\n", "\t\r\n"])
def test_stray_quotes_in_a_tab_export_join_no_rows(table, end):
    found = table("PT\ttext\tPY\tUT\n" + "".join("\t".join(row) + end for row in STRAY), "t.txt")
    assert values(found) == STRAY
    assert not any(row.error for row in found)


def test_stray_quotes_join_no_rows_whose_cells_are_all_unlike(table):
    rows = [
        ["ann", '"Open', "oak", "red"],
        ["bo", "Plain", "elm", "tan"],
        ["cy", 'Shut"', "ash", "jet"],
    ]
    assert values(table("who\ttext\ttree\thue\n" + "\n".join(map("\t".join, rows)))) == rows


@pytest.mark.parametrize(
    "text",
    [
        "PT,text,PY,UT\n" + "".join(",".join(row) + "\n" for row in STRAY),
        'id,text\n1,"Open\n2,Pipes of 2"\n',
        'id\ttext\n1\t"Open\n2\tPlain, simple\n3\tPipes of 2"\n',
        'text,mood\n"Great,glad\nAwful,sad\n\nSize 12",glad\n',
        'id,text\n1,"Open\n2,a\n3,b, c\n4,d\n5,Shut"\n',
    ],
)
def test_rows_that_two_stray_quotes_join_are_refused(table, text):
    [row] = found = table(text)
    assert row.origin == f"t.csv, line 2 to {len(text.splitlines())}"
    assert "joins their rows" in row.error
    assert text.split('"')[1] == row.cells[found.find("text")]


@pytest.mark.filterwarnings("ignore:.*quotes make these one row")
@pytest.mark.parametrize(
    "cell",
    [
        "Dear Ann\nthanks, all\nbye, Bo",
        "My data:\nname,age\nbo,3",
        "Paid:\n1,000 in rent\n2,500 for the car",
        "Steps:\n1, open\n2, close",
    ],
)
def test_a_real_cell_with_as_many_commas_as_rows_have_stays_whole(table, cell):
    found = table(f'id,text\n7,"{cell}"\n8,Fine\n')
    assert values(found) == [["7", cell], ["8", "Fine"]]
    assert not any(row.error for row in found)


def test_a_cell_that_may_be_rows_stands_with_a_warning(table):
    found = table('id,text\n1,"Steps:\n2, close"\n')
    with pytest.warns(NeitherNorWarning, match="line 2 to 3: quotes make these one row"):
        assert values(found) == [["1", "Steps:\n2, close"]]


def test_a_cell_of_several_lines_survives_a_stray_quote_above_it(table):
    found = table('id,text\n1,"open\n2,b\n3,"two\nlines"\n')
    assert values(found) == [["1", '"open'], ["2", "b"], ["3", "two\nlines"]]


def test_a_formula_with_no_saved_value_fails_its_row(folder):
    book = openpyxl.Workbook()
    for row in (["text", "copy"], ["a", "=A2"], ["b", None], ["c", 0], ["=A2", "=A3"]):
        book.active.append(row)
    book.active["B3"].number_format = "0.0"
    book.save(folder / "a.xlsx")
    errors = [row.error and row.error.split(";")[0] for row in open_table(folder / "a.xlsx")]
    message = "the formula in {} has no saved value"
    assert errors == [message.format("B2"), None, None, message.format("A5, B5")]


def test_a_formula_gives_its_saved_value_but_not_the_zero_of_a_script(folder):
    with xlsxwriter.Workbook(folder / "b.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "text")
        sheet.write_formula(1, 0, '="a"', value="a")
        sheet.write_formula(2, 0, '="b"')
    saved, unsaved = open_table(folder / "b.xlsx")
    assert (saved.cells, saved.error) == ({"text": "a"}, None)
    assert "A3 has no saved value" in unsaved.error


CELLS = st.text(' a,;"\t\r\n|é', max_size=6)


@given(
    rows=st.lists(st.tuples(CELLS, CELLS), max_size=5),
    delimiter=st.sampled_from(",;\t|"),
)
def test_whatever_the_csv_module_writes_comes_back(folder, rows, delimiter):
    expected = [[str(number), *row] for number, row in enumerate(rows)]
    with (folder / "any.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows([["id", "text", "note"], *expected])
    assert values(open_table(folder / "any.csv", wanted=["text"])) == expected


PIECES = st.sampled_from([*(bytes([byte]) for byte in b'{}[]",:;\n\r\\ a1\0\xff'), b"text"])


@pytest.mark.parametrize("name", ["any.csv", "any.json", "any.jsonl"])
@given(content=st.lists(PIECES, max_size=25).map(b"".join))
def test_any_bytes_give_rows_that_can_be_written_or_a_run_error(folder, name, content):
    (folder / name).write_bytes(content)
    with suppress(RunError):
        found = open_table(folder / name, wanted=["text"])
        for row in found:
            assert set(row.cells) <= set(found.columns)
            assert json.dumps(row.cells, ensure_ascii=False).encode()
