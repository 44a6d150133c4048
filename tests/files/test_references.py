import json

import pytest
import rispy

from neithernor.errors import RunError
from neithernor.files.output import write_table
from neithernor.files.tables import open_table

FIRST = """TY  - JOUR
T1  - Tea at dusk
A1  - Roe, J.
A1  - Poe, K.
N2  - Adults drank tea
and then lay awake.
AD  - First Street
AD  - Second Street
ZZ  - a tag of its own
Y1  - 2018/03//
"""
SECOND = "TY  -  BOOK\nTI  -  Moss\nAB  -  Aims.\nAB  -  Results.\nPY  -  1999\n"
RIS = f'1. \nContent: charset="UTF-8"\n\n{FIRST}ER  - \n\nLink: none\n\n2. \n{SECOND}ER  -\n'
NBIB = """
PMID- 7
DP  - 2018 Mar
TI  - Tea at
      dusk
AB  - Adults drank tea
      and then lay awake.
FAU - Roe, J.
FAU - Poe, K.

PMID- 8
DP  - 1999
TI  - Moss
AB  - Aims. Results.
"""
EXPECTED = [
    ("Tea at dusk", "Adults drank tea and then lay awake.", "2018"),
    ("Moss", "Aims. Results.", "1999"),
]


@pytest.fixture
def table(tmp_path):
    def table(text, name="in.ris"):
        (tmp_path / name).write_bytes(text.encode())
        return open_table(tmp_path / name)

    return table


def brief(table):
    return [(row.cells["title"], row.cells["abstract"], row.cells["year"]) for row in table]


def decided(table, path):
    rows = (row.cells | {"decision": "yes", "reason": "a\nER  - b", "error": None} for row in table)
    write_table(path, table, {"decision": str, "reason": str, "error": str}, rows, [])
    return path.read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["a.ris", "a.nbib", "a.txt", "a.csv"])
@pytest.mark.parametrize(
    "text",
    [
        RIS,
        NBIB,
        "\ufeff" + RIS.replace("\n", "\r\n"),
        f"{FIRST}\ufeff{SECOND}ER  - ",
        RIS.replace("  -", " -"),
        RIS.replace("N2  - ", "N2\xa0 – "),
    ],
    ids=["ris", "nbib", "windows", "joined", "pasted", "typeset"],
)
def test_references_are_read_whatever_the_extension(table, text, name):
    found = table(text, name)
    assert brief(found) == EXPECTED
    assert not any(row.error for row in found)


def test_repeated_and_unknown_tags_are_kept(table):
    first, _ = table(RIS)
    assert first.origin == "in.ris, line 4"
    assert first.cells["author_address"] == "First Street; Second Street"
    assert (first.cells["type_of_reference"], first.cells["ZZ"]) == ("JOUR", "a tag of its own")


def test_a_record_that_the_file_cuts_short_fails_alone(table):
    whole, cut = table(RIS.removesuffix("ER  -\n"))
    assert (whole.error, cut.cells["title"]) == (None, "Moss")
    assert "no ER line" in cut.error


def test_a_file_with_no_records_is_refused(table):
    with pytest.raises(RunError, match="no ris records"):
        table("title,abstract\na,b\n")


def test_tags_in_a_csv_cell_are_its_text(table):
    assert table(f'id,text\n1,"Pasted:\n{FIRST}ER  - "\n', "a.csv").columns == ("id", "text")


def test_ris_comes_back_whole_with_the_decision_as_a_note(table, tmp_path):
    end = "N1  - neithernor: decision: yes; reason: a ER - b\nER  - \n\n"
    assert decided(table(RIS), tmp_path / "out.ris") == FIRST + end + SECOND + end


def test_other_tables_become_ris(table, tmp_path):
    first, _ = rispy.loads(decided(table(NBIB, "a.nbib"), tmp_path / "out.ris"))
    assert (first["authors"], first["accession_number"]) == (["Roe, J.", "Poe, K."], "7")
    assert brief(open_table(tmp_path / "out.ris")) == EXPECTED


def test_an_empty_tag_erases_no_text(table):
    text = "TY  - JOUR\nTI  - \nT1  - Naps\nAB  - \nN2  - On sleep.\nER  - \n"
    assert brief(table(text)) == [("Naps", "On sleep.", "")]


def test_tags_between_records_are_dropped_and_those_before_a_type_are_kept(table):
    search = "C1  - Database: Embase\nSearch Strategy:\n1 nap.mp. (2)\n\n"
    text = f"{search}1.\n{FIRST}ER  - \n{search}ID  - 9\n{SECOND}ER  - \n\nC1  - Database"
    first, second = found = table(text)
    assert brief(found) == EXPECTED and not (first.error or second.error)
    assert "custom1" not in found.columns and second.cells["id"] == "9"


PUBMED = """PMID- 7
IS  - 1234-5678 (Print)
VI  - 12
IP  - 3
DP  - 2018 Mar
TI  - Tea
PG  - 11-9
LID - S01 [pii]
LID - 10.5555/tea.1 [doi]
FAU - Roe, Jo
AU  - Roe J
PT  - Journal Article
PT  - Research Support, Non-U.S.
      Gov't
JT  - Rest
SO  - Rest. 2018
"""


def test_a_pubmed_record_keeps_its_fields_and_each_repeated_value(table, tmp_path):
    (row,) = found = table(PUBMED, "a.nbib")
    assert row.cells["doi"] == "10.5555/tea.1"
    assert row.cells["PT"].values == ("Journal Article", "Research Support, Non-U.S. Gov't")
    decided(found, tmp_path / "between.csv")
    through_csv = table(
        (tmp_path / "between.csv").read_text().replace("decision,reason,error", "a,b,c"), "b.csv"
    )
    for source in (found, through_csv):
        (record,) = rispy.loads(decided(source, tmp_path / "out.ris"))
        expected = {"doi": "10.5555/tea.1", "volume": "12", "number": "3", "start_page": "11"}
        expected |= {"authors": ["Roe, Jo"], "journal_name": "Rest", "issn": "1234-5678 (Print)"}
        assert record.items() >= expected.items() and len(record["notes"]) == 2


@pytest.mark.parametrize(
    "header",
    [
        "Title,Abstract Note,Author,Publication Title,Publication Year,Issue,DOI",
        "Title,Abstract,Authors,Journal,Published Year,Issue,DOI",
        "Article Title,Abstract,Author,Journal Title,Year,Issue,DOI",
        "TI,AB,AU,SO,PY,IS,DI",
    ],
)
def test_the_columns_of_the_usual_exports_become_tags(table, tmp_path, header):
    found = table(f'{header}\nTea,On sleep.,"Roe, J.; Poe, K.",Rest,2018,3,10.5555/t\n', "a.csv")
    lines = decided(found, tmp_path / "out.ris").splitlines()
    tagged = "TY JOUR|TI Tea|AB On sleep.|AU Roe, J.|AU Poe, K.|T2 Rest|PY 2018|IS 3|DO 10.5555/t"
    assert lines[:-3] == [line.replace(" ", "  - ", 1) for line in tagged.split("|")]


def test_the_judged_columns_become_title_and_abstract_whatever_their_names(tmp_path):
    (tmp_path / "a.csv").write_text("Nr,Titel,Inhalt\n1,Tee,Schlaf.\n")
    found = open_table(tmp_path / "a.csv", wanted=["titel", "Inhalt"])
    (record,) = rispy.loads(decided(found, tmp_path / "out.ris"))
    assert (record["title"], record["abstract"], record["notes"][0]) == ("Tee", "Schlaf.", "Nr: 1")


@pytest.mark.parametrize("column", ["authors", "first_authors"])
@pytest.mark.parametrize(
    ("cell", "names"),
    [
        (["Roe, J.", "Poe, K."], ["Roe, J.", "Poe, K."]),
        ("['Roe, J.', 'Poe, K.']", ["Roe, J.", "Poe, K."]),
        ([{"family": "Roe", "given": "J."}, {"name": "A Group"}], ["Roe, J.", "A Group"]),
        ("Roe, J. and Poe, K.", ["Roe, J.", "Poe, K."]),
        ("Roe J., de Poe K.L.", ["Roe J.", "de Poe K.L."]),
        ("Roe, J.;Poe, K.", ["Roe, J.", "Poe, K."]),
        ("Van Roe, Jo A.", ["Van Roe, Jo A."]),
        ("Food, Sleep and Rest Group", ["Food, Sleep and Rest Group"]),
    ],
)
def test_each_author_gets_a_line(table, tmp_path, column, cell, names):
    found = table(json.dumps({"title": "Tea", column: cell}), "a.jsonl")
    assert rispy.loads(decided(found, tmp_path / "out.ris"))[0][column] == names


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("% saved\n@article{tea,\n  title = {Tea}\n}\n", "BibTeX"),
        ("\ufeffFN Clarivate Analytics Web of Science\r\nVR 1.0\r\nPT J\r\n", "Web of Science"),
        ("%0 Journal Article\n%T Tea\n", "EndNote"),
    ],
)
def test_other_formats_of_references_are_named(table, text, name):
    with pytest.raises(RunError, match=f"{name}.*export it as RIS"):
        table(text, "saved.txt")


def test_our_note_is_read_back_as_columns_so_a_second_one_needs_a_prefix(table, tmp_path):
    added = {"label": "1", "quotes": "a; NOT b; label: 0"}
    found = table(RIS)
    rows = (row.cells | added for row in found)
    write_table(tmp_path / "out.ris", found, dict.fromkeys(added, str), rows, [])
    first, _ = again = open_table(tmp_path / "out.ris")
    assert (first.cells["label"], first.cells["quotes"]) == ("1", "a, NOT b, label: 0")
    with pytest.raises(RunError, match=r"already has 'label'.*--prefix"):
        write_table(tmp_path / "twice.ris", again, {"label": str}, [], [])


@pytest.fixture
def labelled(run, tmp_path):
    """Runs a command on two references, each with one more line."""

    def command(name, lines, *flags):
        records = zip(("Naps", "Desks"), lines, strict=True)
        text = "".join(f"TY  - JOUR\nTI  - {title}\n{line}\nER  - \n" for title, line in records)
        (tmp_path / "a.ris").write_text(text)
        (tmp_path / "j.py").write_text(
            "f = lambda claims: [0.9 - len(c.passage) / 9 for c in claims]"
        )
        judged = ("--text", "title", "--rule", "it is short", "--judge", f"{tmp_path}/j.py:f")
        output = ("-o", tmp_path / "p.json") if name == "fit-rule" else ()
        return run(name, tmp_path / "a.ris", *judged, *output, *flags)

    return command


@pytest.mark.parametrize(
    ("lines", "flags", "count"),
    [
        ([f"N1  - neithernor: label: {n}; drawn_at_random: 1" for n in (1, 0)], (), 2),
        (["N1  - ASReview_relevant", "N1  - ASReview_irrelevant"], ("--label", "notes"), 2),
        (["LB  - 4411", "LB  - 4412"], (), 0),
        (["LB  - include", "LB  - exclude"], ("--label", "LB"), 2),
    ],
)
def test_labels_come_from_notes_and_from_lb_only_if_it_is_named(labelled, lines, flags, count):
    done = labelled("fit-rule", lines, *flags)
    assert done.status == 0 and f"{count} of them with labels" in done.err


@pytest.mark.parametrize("command", ["fit-rule", "eval-rule"])
def test_labels_that_cannot_be_read_are_shown_with_the_spellings_that_can(labelled, command):
    done = labelled(command, ["N1  - keep", "N1  - drop"], "--label", "notes")
    assert done.status == 2
    assert all(part in done.err for part in ("'notes'", "'keep'", "'drop'", "include/exclude"))


def test_real_tables_keep_their_fields_as_ris(data, tmp_path):
    paths = sorted((data / "exports").glob("*.csv"))
    assert paths
    for path in paths:
        first, *_ = rispy.loads(decided(open_table(path, wanted=["title"]), tmp_path / "out.ris"))
        assert first.keys() >= {"title", "abstract", "year", "secondary_title", "volume", "number"}
        assert len(first["authors"]) == 4 and first["doi"].startswith("10.1038/")


def test_the_exports_of_real_databases_are_read_and_written_back(data, tmp_path):
    paths = sorted((data / "exports").iterdir())
    assert paths
    for path in paths:
        table = open_table(path, wanted=["title"])
        assert all(row.cells[table.find("title")] and not row.error for row in table)
        if path.suffix == ".ris":
            before = rispy.loads(path.read_text(encoding="utf-8-sig"))
            after = rispy.loads(decided(table, tmp_path / "out.ris"))
            assert all(record["notes"].pop().startswith("neithernor") for record in after)
            assert after == [{"notes": []} | record for record in before]
            assert all(len(year) == 4 for _, _, year in brief(table))
            abstracts = [r.get("abstract", r.get("notes_abstract", "")) for r in before]
            assert [abstract for _, abstract, _ in brief(table)] == abstracts
