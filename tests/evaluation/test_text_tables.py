import re

import pytest
from markdown_it import MarkdownIt
from saved import marked

from neithernor import Reasoner

AWKWARD = r"[a](b) *c* _d_ | `e` <i> &amp; ~~f~~ $g$ \input{h} 50% #1 ^ --"


@pytest.fixture
def evaluation():
    return Reasoner().evaluate([row | {"qa_type": f"{AWKWARD}\nAll"} for row in marked()])


def test_markdown_renders_as_tables_that_hold_the_users_text(evaluation):
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(evaluation.to_markdown())
    cells = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for cell in cells for child in cell} == {"text"}
    texts = [cell[0].content for cell in cells]
    assert texts[:4] == ["Accuracy", f"{AWKWARD} All n=4", "All n=4", "structured"]
    assert texts[5].startswith("75.0 [")
    assert sum(token.type == "table_open" for token in tokens) == 3


def test_latex_has_no_command_or_special_sign_from_the_users_text(evaluation):
    latex = evaluation.to_latex()
    commands = {name for name in re.findall(r"\\([a-z]+)", latex) if not name.startswith("text")}
    assert commands == {"begin", "end", "hline"}
    assert not re.search(r"(?<!\\)[%#$_^~<>|]|--", latex)
    rows = [line for line in latex.splitlines() if line.endswith(r"\\")]
    assert {len(re.split(r"(?<!\\)&", row)) for row in rows} == {3}
    assert r"\textbackslash{}input\{h\} 50\% \#1" in rows[0]


def test_eval_prints_the_markup_that_is_asked_for(run, jsonl):
    file, evaluation = jsonl(marked()), Reasoner().evaluate(marked())
    assert run("eval", file, "--table", "markdown").out == evaluation.to_markdown() + "\n"
    assert run("eval", file, "--table", "latex").out == evaluation.to_latex() + "\n"
    assert run("eval", file, "--table", "latex", "--json").status == 2
