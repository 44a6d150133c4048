import csv
import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from neithernor.errors import RunError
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
    assert list(found)[-1].origin == f"t.json, line {4 * len(objects) - 2}, item {len(objects)}"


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
