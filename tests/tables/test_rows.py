import pytest

from neithernor.errors import NeitherNorWarning
from neithernor.files.tables import open_table
from neithernor.parsing.rules import read_rules
from neithernor.tables.frames import as_table
from neithernor.tables.rows import labelled_rows, text_rows


@pytest.fixture
def table(tmp_path):
    def table(text):
        (tmp_path / "t.csv").write_text(text)
        return open_table(tmp_path / "t.csv")

    return table


def test_stand_ins_are_no_text_and_are_counted_by_column(table):
    found = table("title,abstract\nMoss,[No abstract available]\nNA,...\nTea,It was hot.\n")
    with pytest.warns(NeitherNorWarning) as warned:
        rows = list(text_rows(found, ["title", "abstract"]))
    assert [row.text for row in rows] == ["Moss", "", "Tea\nIt was hot."]
    assert rows[0].row.cells["abstract"] == "[No abstract available]"
    assert [str(one.message).split(".")[0] for one in warned] == [
        "'abstract' is empty in 2 of 3 rows",
        "'title' is empty in 1 of 3 rows",
    ]


@pytest.mark.parametrize("label", ["ok (1=yes)", "it is red=ok (1=yes)"])
def test_a_label_column_may_have_an_equals_sign_and_a_reviewers_words(table, label):
    found = table("text,ok (1=yes)\na,INCLUDE\nb,Excluded\nc,maybe\n")
    rows = labelled_rows(found, ["text"], read_rules("it is red"), [label])
    assert [(row.rule_labels.get(""), row.error) for row in rows] == [
        (True, None),
        (False, None),
        (None, None),
    ]


def test_an_atom_that_is_named_like_its_rule_has_labels_of_its_own():
    rules = read_rules(
        {"atoms": {"spam": "it is spam", "rude": "it is rude"}, "rules": {"spam": "spam OR rude"}}
    )
    (row,) = labelled_rows(
        as_table([{"text": "Hi", "spam": 1, "spam.atom": 0}]), ["text"], rules, ()
    )
    assert (row.rule_labels, row.atom_labels) == ({"spam": True}, {"spam": False})
