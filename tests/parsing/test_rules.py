import pytest

from neithernor import Atom, RunError
from neithernor.parsing.rules import read_rules

YAML = """\
Atoms:
  trial: it is a trial
  no: it is in mice   # YAML would make this name False
  unused: it is long
rules:
  keep:
    include: [trial, it is recent]
    exclude:
      - NO
  mice: no
"""
TOML = """\
[atoms]
trial = "it is a trial"
no = "it is in mice"
[rules.keep]
include = ["trial", "it is recent"]
exclude = ["no"]
[rules.mice]
rule = "no"
"""


@pytest.mark.parametrize(
    ("name", "text"), [("r.yaml", YAML), ("r.YML", "\ufeff" + YAML), ("r.toml", TOML)]
)
def test_a_file_names_atoms_and_rules(tmp_path, name, text):
    (tmp_path / name).write_text(text, newline="\r\n")
    rules = read_rules(str(tmp_path / name))
    assert {name: str(rules.worded(name)) for name in rules.formulas} == {
        "keep": "it is a trial AND it is recent AND NOT it is in mice",
        "mice": "it is in mice",
    }
    assert list(rules.atoms) == ["trial", "it is recent", "no"]


def test_text_and_python_give_the_same_rule_which_prints_as_a_tree():
    rules = read_rules("it is red AND NOT it is big")
    assert rules == read_rules(Atom("it is red") & ~Atom("it is big"))
    assert [line.lstrip("│├└─ ") for line in str(rules).splitlines()] == [
        "AND",
        "it is red",
        "NOT",
        "it is big",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("atoms: {trial: it is a trial}\nrule: trail", "Did you mean 'trial'"),
        ("atoms: {a: it is red, b: it is big}\nrule: a and not b", "capitals"),
        ("atoms: {a: x y, a: z w}\nrule: a", "defined twice"),
        ("atoms: {a: x y, b: x y}\nrule: a OR b", "same wording"),
        ("includes: [a]", "unknown key 'includes'"),
        ("include:\n  - topic: cancer", "holds a colon"),
        ("rule: [a", "line 1"),
        ("rule: a AND", "AND"),
        ("", "a rule is empty"),
        ("[" * 5000, "nested"),
        ("#" * 1_000_001, "limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_slip_in_a_file_is_named(tmp_path, text, message):
    (tmp_path / "r.yaml").write_text(text)
    with pytest.raises(RunError, match=f"(?s)r.yaml: .*{message}"):
        read_rules(tmp_path / "r.yaml")


@pytest.mark.parametrize("name", ["absent.yaml", "my rules.toml", "rules.txt", "conf/rules"])
def test_a_missing_file_is_not_taken_for_an_atom(name):
    with pytest.raises(RunError, match=r"cannot read|name ends with"):
        read_rules(name)


@pytest.mark.parametrize("nothing", ["", "~", "null", "[]"])
def test_an_empty_list_is_no_atom(tmp_path, nothing):
    (tmp_path / "r.yaml").write_text(f"include: it is red\nexclude: {nothing}")
    assert list(read_rules(tmp_path / "r.yaml").atoms) == ["it is red"]
