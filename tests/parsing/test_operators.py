import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import formulas, syntax_like_text

from neithernor.errors import RowError
from neithernor.limits import MAX_ATOMS, MAX_DEPTH
from neithernor.logic.formula import And, Atom, at_least, at_most, exactly, iff, implies, neither
from neithernor.parsing.operators import has_operator, parse_formula, parse_rule

a, b, c, d = map(Atom, "abcd")


@pytest.mark.parametrize(
    ("text", "formula"),
    [
        ("NOT a AND b XOR c OR d", ((~a & b) ^ c) | d),
        ("a OR b XOR c AND NOT d", a | (b ^ (c & ~d))),
        ("IF a OR b THEN c IFF d", iff(implies(a | b, c), d)),
        ("IF a THEN IF b THEN c", implies(a, implies(b, c))),
        ("IF a, THEN b", implies(a, b)),
        ("NEITHER a NOR b NOR c", neither(a, b, c)),
        ("Neither a Nor b", neither(a, b)),
        ("NEITHER a NOR b AND c", neither(a, b) & c),
        ("NOT(a OR b)AND\n((c))", ~(a | b) & c),
        ("(a AND b) AND c", And((a & b, c))),
        ("AT LEAST 2 OF (a; b OR c; (d))", at_least(2, a, b | c, d)),
        ("AT MOST 1 OF (a; EXACTLY 1 OF (b; c))", at_most(1, a, exactly(1, b, c))),
    ],
)
def test_operators_bind_as_documented(text, formula):
    assert parse_formula(text) == formula


@pytest.mark.parametrize(
    ("text", "atoms"),
    [
        ("salt and pepper AND Paris (France)", ["salt and pepper", "Paris (France)"]),
        ("(a) foo AND f(x) > 2", ["(a) foo", "f(x) > 2"]),
        ("smile :) OR x", ["smile :)", "x"]),
        ("(frown :( OR smile :)) AND x", ["frown :(", "smile :)", "x"]),
        ("(0, 1] OR [2, 3)", ["(0, 1]", "[2, 3)"]),
        ("(x+1)(x-1) AND y", ["(x+1)(x-1)", "y"]),
        ("tea; milk OR x", ["tea; milk", "x"]),
        ("EXACTLY 1 OF (f(x; y); z)", ["f(x; y)", "z"]),
        ('12" ruler AND 6" nail', ['12" ruler', '6" nail']),
        ('"AND gate" OR the word "NOT" alone', ["AND gate", 'the word "NOT" alone']),
        ("Neither is right OR NOR-gate", ["Neither is right", "NOR-gate"]),
    ],
)
def test_ordinary_punctuation_belongs_to_the_atom(text, atoms):
    assert list(parse_formula(text).atoms) == atoms


@pytest.mark.parametrize(
    "text", ["Neither of them came", "Nor did I", "(a)", "(a  b", "ANDROID", "neither x nor y"]
)
def test_text_without_a_keyword_is_one_atom(text):
    assert not has_operator(text)
    assert parse_formula(f" {text}\n") == Atom(text)
    assert str(Atom(text)) == text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" ", "empty"),
        ("a AND", "missing at character 6"),
        ("AND gate", "missing at character 1.*double quotes"),
        ("a AND (b OR c", "never closed at character 7"),
        ("IF a", "no THEN"),
        ("NEITHER a", "no NOR"),
        ("a NOR b", "NOR is out of place at character 3"),
        ("a NOT b", "NOT is out of place"),
        ("(a OR b) c", "c is out of place"),
        ("Paris (France OR Texas)", "hold a keyword at character 7"),
        ("AT LEAST two OF (a; b)", "AT LEAST 2 OF"),
        ("AT LEAST 2 OF (a, b, c)", "semicolons"),
        ("EXACTLY", "count"),
    ],
)
def test_errors_give_the_place_and_a_remedy(text, message):
    with pytest.raises(RowError, match=message):
        parse_formula(text)


@pytest.mark.parametrize(
    "text",
    [
        "NOT a AND b OR Paris (France)",
        '(a OR b) AND NOT (c XOR 12" ruler)',
        'IF "NOT gate" THEN AT MOST 1 OF (a; b AND c)',
        'NEITHER the "big" one NOR tea; milk',
    ],
)
def test_printing_adds_no_needless_brackets_or_quotes(text):
    assert str(parse_formula(text)) == text


@settings(max_examples=300)
@given(formulas(syntax_like_text | st.text(max_size=5), max_leaves=5))
def test_a_printed_formula_parses_back(formula):
    assert parse_formula(str(formula)) == formula


@settings(max_examples=300)
@given(st.lists(syntax_like_text | st.text(max_size=3), max_size=5).map(" ".join))
def test_any_text_gives_a_formula_or_a_row_error(text):
    try:
        formula = parse_formula(text)
    except RowError as error:
        assert str(error).endswith(".")
    else:
        assert parse_formula(str(formula)) == formula


@pytest.mark.parametrize(
    "level",
    [
        "NOT {}",
        "a AND ({})",
        "IF ({}) THEN a",
        "NEITHER a NOR ({})",
        "EXACTLY 1 OF ((x; y); ({}))",
    ],
)
def test_nesting_works_up_to_the_limit_and_is_refused_past_it(level):
    text = "b"
    for _ in range(MAX_DEPTH):
        text = level.format(text)
    formula = parse_formula(text)
    assert formula.depth == MAX_DEPTH
    assert {parse_formula(str(formula))} == {formula.substitute({})}
    assert formula.tree().count("\n") >= MAX_DEPTH
    with pytest.raises(RowError, match="nested"):
        parse_formula(level.format(text))


def test_huge_text_is_refused_with_its_cause():
    for text in ["NOT " * 5000 + "a", "(" * 5000 + "a OR b" + ")" * 5000]:
        with pytest.raises(RowError, match="nested"):
            parse_formula(text)
    with pytest.raises(RowError, match="atoms"):
        parse_formula(" OR ".join(map(str, range(MAX_ATOMS + 1))))


def test_parsing_does_not_load_numpy():
    code = "import sys, neithernor.parsing.operators; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    "atom",
    [
        "year BETWEEN 2010 AND 2020",
        "year NOT BETWEEN low AND high",
        "year between 2010 AND 2020",
        'language IN ("a", "b")',
        'x NOT IN ("a AND b","NOT c")',
        "x == 'NOT done'",
        'x=="NOT done"',
        "x IS NOT NULL",
        'x NOT CONTAINS "a"',
        "sum(claims) > 1000",
        "(a + b) * 2 > 3",
        "3 < (a + b)",
    ],
)
def test_a_rule_keeps_a_comparison_as_one_atom(atom):
    assert parse_rule(atom) == Atom(atom)
    formula = parse_rule(f"NOT {atom} AND (p OR {atom}) AND AT LEAST 1 OF ({atom}; q)")
    assert formula.atoms == (atom, "p", "q")
    assert parse_rule(str(formula)) == parse_formula(str(formula)) == formula


def test_not_before_a_statement_stays_an_operator():
    assert parse_rule("a AND NOT between two ferns") == Atom("a") & ~Atom("between two ferns")


def test_a_new_operator_needs_only_its_class():
    code = """
from neithernor.logic.formula import Atom, Infix

class Nand(Infix):
    keyword, binding = "NAND", 4

    def accepts(self, true_inputs):
        return true_inputs < len(self.operands)

from neithernor.parsing.operators import parse_formula

formula = parse_formula('a NAND "NAND gate" OR c')
assert formula == Nand((Atom("a"), Atom("NAND gate"))) | Atom("c")
assert parse_formula(str(formula)) == formula
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
