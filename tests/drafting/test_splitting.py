"""Given a rule file, `draft_rule` splits the lists in its atoms."""

import yaml

from neithernor import draft_rule
from neithernor.parsing.rule_sections import AtomJudge
from neithernor.parsing.rules import read_rules


def redrafted(tmp_path, text, name="rule.yaml"):
    (tmp_path / name).write_text(text)
    (tmp_path / "draft.yaml").write_text(draft_rule(tmp_path / name))
    return read_rules(tmp_path / "draft.yaml")


def test_the_rest_of_a_rule_file_stays(tmp_path):
    text = """\
# Ours, for the shop
decide = "likelier"
if_unstated = false
examples = [{text = "It broke.", expect = {faulty = "yes"}}]
[atoms]
fault = {text = "the item is lost or broken", model = "some/model"}
word = {keywords = ["tea or milk"]}
lost = "the item is lost"
spare = "the item is red or blue"
[rules]
faulty = "Fault AND word"
other = {include = ["cost > 5"], exclude = ["lost"]}
"""
    rules = redrafted(tmp_path, text, "rule.toml")
    word = 'the text contains "tea or milk"'
    assert {name: str(rules.worded(name)) for name in rules.formulas} == {
        "faulty": f"(the item is lost OR the item is broken) AND {word}",
        "other": "cost > 5 AND NOT the item is lost",
    }
    assert rules.judges["item_broken"] == AtomJudge(model="some/model")
    assert rules.specs["item_broken"].kind == "sign"
    assert (rules.decide, len(rules.examples)) == ("likelier", 1)
    drafted = (tmp_path / "draft.yaml").read_text()
    assert "# Ours, for the shop" in drafted
    assert "spare: the item is red or blue" in drafted
    assert redrafted(tmp_path, drafted) == rules


def test_the_parts_of_an_atom_keep_its_column(tmp_path):
    atoms = {name: {"text": "it is rude or cruel", "column": name} for name in ("ask", "reply")}
    rules = redrafted(tmp_path, yaml.safe_dump({"atoms": atoms, "rule": "ask AND reply"}))
    assert [(spec.statement[6:], spec.column) for spec in rules.specs.values()] == [
        ("rude", "ask"),
        ("cruel", "ask"),
        ("rude", "reply"),
        ("cruel", "reply"),
    ]


def test_a_list_with_two_readings_stays_whole_and_is_marked(tmp_path):
    rules = redrafted(tmp_path, "atoms: {pain: they have chest or back pain}\nrule: pain")
    assert rules.atoms == {"pain": "they have chest or back pain"}
    assert 'CHECK: an atom holds "or"' in (tmp_path / "draft.yaml").read_text()
