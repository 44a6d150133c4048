import re

import pytest

from neithernor import Atom, RunError, parse_formula
from neithernor.parsing.rule_sections import AtomJudge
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
    assert [line.lstrip("│├└─ ") for line in rules.formulas[""].tree().splitlines()] == [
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
        ("[" * 5000, "nest"),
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


NAMED = {"red": "it is red", "big": "it is big", "old": "it is old"}


def rule_over_names(rule, **more):
    return read_rules({"atoms": NAMED, "rule": rule, **more})


@pytest.mark.parametrize(
    "rule",
    [
        *(f"red{join}big" for join in (", ", ",", "; ", " & ", " + ", "/", " ", " without ")),
        *("red but not big", "red unless big", "red, bgi", "red && !big", "[red, big]"),
        "red, big, it is shiny",
    ],
)
def test_names_joined_by_anything_but_an_operator_are_refused(rule):
    with pytest.raises(RunError, match="write a list"):
        rule_over_names(rule)


@pytest.mark.parametrize(
    ("rule", "meaning"),
    [
        ("red UNLESS big", "red AND NOT big"),
        ("red, EXCEPT big", "red AND NOT big"),
        ("red EXCEPT IF big", "red AND NOT big"),
        ("red BUT NOT big", "red AND NOT big"),
        ("red OR old BUT NOT big", "(red OR old) AND NOT big"),
        ("red, BUT NOT big OR old", "red AND NOT (big OR old)"),
        ("red BUT NOT (big AND old)", "red AND NOT (big AND old)"),
        ("red BUT NOT NOT big", "red AND NOT NOT big"),
        ("red BUT NOT big BUT NOT old", "red AND NOT big AND NOT old"),
        ("red OR old UNLESS big", "(red OR old) AND NOT big"),
        ("red UNLESS big OR old", "red AND NOT (big OR old)"),
        ("old OR (red UNLESS NOT big)", "old OR red AND NOT NOT big"),
        ("the query uses EXCEPT AND red", "the query uses EXCEPT AND red"),
        ('"all EXCEPT one"', "all EXCEPT one"),
        ("it is red AND year>=2010", "red AND year>=2010"),
    ],
)
def test_an_exception_is_logic(rule, meaning):
    assert rule_over_names(rule).formulas[""] == parse_formula(meaning)


def test_two_exceptions_need_brackets_and_questions_have_none():
    with pytest.raises(RunError, match="Add brackets"):
        rule_over_names("red UNLESS big UNLESS old")
    with pytest.raises(RunError, match="Add brackets"):
        rule_over_names("red BUT NOT big AND old")
    assert parse_formula("all EXCEPT owls") == Atom("all EXCEPT owls")


@pytest.mark.parametrize(
    "text",
    [
        'include = ["a"]\n[atoms]\na = "x y"\nb = "z w"\nexclude = "b"',
        '[atoms]\na = "x y"\nexclude = ["a"]',
        '[rules]\nkeep = "x y"\nExclude = "z w"',
        'rule = "a"\n[atoms.a]\nkeywords = ["x"]\nexclude = "z w"',
        'rule = "a"\n[subrules]\na = "x y"\nexclude = "z w"',
    ],
)
def test_a_key_below_a_toml_table_is_refused(tmp_path, text):
    (tmp_path / "r.toml").write_text(text)
    with pytest.raises(RunError, match=r"(?i)exclude.*Move it above"):
        read_rules(tmp_path / "r.toml")


def test_a_key_or_name_that_could_mean_two_things_is_refused():
    with pytest.raises(RunError, match="'include' is given twice"):
        read_rules({"include": ["it is red"], "Include": ["it is big"]})
    atoms = {"CO": "it is about a gas", "Co": "it is about a metal"}
    assert read_rules({"atoms": atoms, "rule": "CO OR Co"}).atoms == atoms
    with pytest.raises(RunError, match="could mean 'CO' or 'Co'"):
        read_rules({"atoms": atoms, "rule": "co"})


def test_texts_that_look_the_same_are_one_atom():
    alike = ["a café", "a cafe\u0301", "a\xa0café", "a  ca\xadfé\u200b"]
    rules = read_rules({"rules": {f"r{at}": text for at, text in enumerate(alike)}})
    assert list(rules.atoms) == ["a café"]
    assert read_rules(Atom(alike[1]) | Atom(alike[2])).atoms == rules.atoms
    by_name = read_rules({"atoms": {"the\u0301": alike[2]}, "rule": "thé"})
    assert by_name.atoms == {"thé": "a café"}


def test_sub_rules_are_written_out_and_only_rules_have_results():
    rules = read_rules(
        {
            "atoms": NAMED,
            "subrules": {"worn": "loud AND old", "loud": {"include": "red", "exclude": "big"}},
            "rules": {"sell": "Worn OR big", "keep": "NOT sell", "red": "red"},
        }
    )
    assert {name: str(formula) for name, formula in rules.formulas.items()} == {
        "sell": "(red AND NOT big) AND old OR big",
        "keep": "NOT ((red AND NOT big) AND old OR big)",
        "red": "red",
    }
    assert read_rules({"rules": {"spam": "spam"}}).atoms == {"spam": "spam"}


@pytest.mark.parametrize("key", ["rules", "subrules"])
def test_a_cycle_is_named(key):
    with pytest.raises(RunError, match=r"cycle: a -> b -> c -> a"):
        rule_over_names("a", **{key: {"a": "red AND b", "b": "NOT c", "c": "a OR big"}})
    with pytest.raises(RunError, match=r"cycle: a -> a"):
        rule_over_names("a", **{key: {"a": "red AND a"}})


def test_sub_rules_cannot_grow_without_bound():
    doubling = {f"r{n}": f"r{n + 1} AND NOT r{n + 1}" for n in range(40)} | {"r40": "red"}
    with pytest.raises(RunError, match="Repeat fewer"):
        rule_over_names("r0", subrules=doubling)


def test_an_atom_may_have_its_own_judge():
    atoms = {
        "a": {"text": "it is red", "model": "some/model"},
        "b": {"keywords": ["refund", "money back"]},
        "c": {"Text": "it cites an order", "regex": r"#\d{4}"},
        "d": {"text": "it is big"},
    }
    rules = read_rules({"atoms": atoms, "include": list(atoms), "decide": "Cautious"})
    assert rules.judges == {
        "a": AtomJudge(model="some/model"),
        "b": AtomJudge(keywords=("refund", "money back")),
        "c": AtomJudge(regex=r"#\d{4}"),
    }
    assert rules.atoms["b"] == 'the text contains "refund" or "money back"'
    assert rules.atoms["c"] == r"it cites an order (matches /#\d{4}/)"
    assert (rules.decide, rules.cautions()) == ("cautious", [])


@pytest.mark.parametrize(
    ("atom", "message"),
    [
        ({"text": "x y", "judge": "f.py:f"}, "never imports code"),
        ({"text": "x y", "base_url": "http://127.0.0.1:1"}, "names a server"),
        ({"model": "m"}, "`text` must be text"),
        ({"keywords": "a, b"}, "must be a list"),
        ({"keywords": []}, "must be a list"),
        ({"keywords": ["a"], "regex": "a"}, "two judges"),
        ({"regex": "(a"}, "no regular expression"),
        ({"regex": "\bcat"}, "single quotes"),
        ({"regex": "((a{999}){999}){999}"}, "repeats"),
    ],
)
def test_a_slip_in_an_atoms_judge_is_named(atom, message):
    with pytest.raises(RunError, match=f"atom 'a'.*{message}"):
        read_rules({"atoms": {"a": atom}, "rule": "a"})


def test_a_strangers_rule_names_no_file_and_no_model(tmp_path):
    (tmp_path / "r.yaml").write_text("rule: it is secret")
    path = str(tmp_path / "r.yaml")
    assert list(read_rules(path, files=False).atoms) == [path]
    with pytest.raises(RunError, match="cannot name a `model`"):
        read_rules({"atoms": {"a": {"text": "x y", "model": "m"}}, "rule": "a"}, files=False)


@pytest.mark.parametrize(
    ("source", "caution"),
    [
        ("it is red or blue", "'or' is left to the model"),
        ("it is red unless it is big", "'unless' is left"),
        ("it is any colour except red", "'except' is left"),
        ("it is red, it is big", "',' is left"),
        ({"atoms": NAMED, "rule": "red AND big"}, "no rule uses 'old'"),
        ({"atoms": {"red": "it is red"}, "include": ["red", "red, it is big"]}, "not the name"),
        ({"rules": {"exclude": "it is big"}}, "it is a rule's name"),
    ],
)
def test_what_may_be_a_slip_gets_a_caution(source, caution):
    (given,) = read_rules(source).cautions()
    assert re.search(caution, given)


def test_the_first_outcome_that_holds_wins():
    listed = [{"deny": "a b"}, {"ask": "c d"}, {"close": "Otherwise"}]
    rules = read_rules({"outcomes": listed})
    assert rules == read_rules({"outcomes": {"deny": "a b", "ask": "c d", "close": "otherwise"}})
    for first, second, winner in [(1, 1, "deny"), (1, 0, "deny"), (0, 1, "ask"), (0, 0, "close")]:
        holds = {"a b": bool(first), "c d": bool(second)}
        assert [name for name, one in rules.formulas.items() if one.evaluate(holds)] == [winner]


def test_an_atom_has_a_kind_and_a_column_and_the_file_a_default_kind():
    atoms = {
        "asked": {"text": "it is rude", "column": "prompt"},
        "answered": {"text": "it is rude", "column": "reply", "if_unstated": False},
    }
    specs = read_rules(
        {"if_unstated": "Unknown", "atoms": atoms, "rule": "asked OR answered"}
    ).specs
    assert [(one.kind, one.column) for one in specs.values()] == [
        ("fact", "prompt"),
        ("sign", "reply"),
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"outcomes": {"a": "otherwise", "b": "it is b"}}, "for the last"),
        ({"outcomes": {"unsure": "it is b"}}, "undecided"),
        ({"outcomes": {"a": "it is a"}, "rule": "it is b"}, "in place of"),
        ({"rule": "it is a", "if_unstated": "true"}, "unknown or false"),
        ({"rule": "age > 1", "values": {"age": {"ask": "How old?"}}}, "give a `type`"),
        ({"rule": "it is a", "examples": [{"text": "x", "expect": "deny"}]}, "yes, no, unsure"),
        ({"rules": {"a": "x y", "b": "z w"}, "examples": [{"expect": "no"}]}, "rule's name"),
    ],
)
def test_slips_in_outcomes_values_and_examples_are_refused(data, message):
    with pytest.raises(RunError, match=message):
        read_rules(data)


def test_a_hashtag_is_never_dropped_as_a_comment(tmp_path):
    (file := tmp_path / "r.yaml").write_text("rule: the post carries the tag #ad\n")
    with pytest.raises(RunError, match="line 1, YAML takes '#ad' as a comment"):
        read_rules(file)
    file.write_text("rule: 'the post carries the tag #ad' #remark\ninclude: it is new  # remark\n")
    assert list(read_rules(file).atoms) == ["the post carries the tag #ad", "it is new"]
