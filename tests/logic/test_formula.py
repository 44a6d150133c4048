from itertools import product

import pytest
from hypothesis import given
from strategies import formulas

from neithernor.errors import RowError
from neithernor.limits import MAX_ATOMS, MAX_DEPTH
from neithernor.logic.formula import (
    And,
    Atom,
    Implies,
    Not,
    all_of,
    at_least,
    at_most,
    either,
    exactly,
    iff,
    implies,
    neither,
)

a, b, c = map(Atom, "abc")


@pytest.mark.parametrize(
    ("formula", "meaning"),
    [
        (a & b & ~c, lambda a, b, c: a and b and not c),
        (a | b | c, lambda a, b, c: a or b or c),
        (a ^ b ^ c, lambda a, b, c: a ^ b ^ c),
        (neither(a, b, c), lambda a, b, c: not (a or b or c)),
        (iff(implies(a, b), c), lambda a, b, c: (b or not a) == c),
        (at_least(2, a, b, c), lambda *statuses: sum(statuses) >= 2),
        (at_most(1, a, b, c), lambda *statuses: sum(statuses) <= 1),
        (exactly(2, a, a, b), lambda a, b, c: a and not b),
    ],
)
def test_operators_mean_what_they_say(formula, meaning):
    for statuses in product((True, False), repeat=3):
        assert formula.evaluate(dict(zip("abc", statuses, strict=True))) == meaning(*statuses)


@given(formulas(), formulas())
def test_substituting_an_atom_gives_it_the_replacements_value(formula, replacement):
    holds = dict(zip("abcdef", [True, False] * 3, strict=True))
    expected = formula.evaluate(holds | {"a": replacement.evaluate(holds)})
    assert formula.substitute({"a": replacement}).evaluate(holds) == expected


def test_formulas_show_themselves():
    formula = at_least(1, a, ~b) & c
    assert repr(formula) == "<And: AT LEAST 1 OF (a; NOT b) AND c>"
    assert formula.tree().splitlines() == [
        "AND",
        "├── AT LEAST 1 OF",
        "│   ├── a",
        "│   └── NOT",
        "│       └── b",
        "└── c",
    ]


@pytest.mark.parametrize(
    "build",
    [all_of, lambda: And((a,)), lambda: Not((a, b)), lambda: Implies((a, b, c))],
)
def test_a_wrong_number_of_operands_is_refused(build):
    with pytest.raises(RowError, match="operands"):
        build()


def test_python_slips_are_named():
    with pytest.raises(TypeError, match="no truth value"):
        bool(a)
    with pytest.raises(TypeError, match="Atom"):
        a & "b"
    with pytest.raises(RowError, match="whole number"):
        at_least(-1, a, b)


def test_formulas_built_in_python_keep_to_the_limits():
    with pytest.raises(RowError, match="atoms"):
        either(*(Atom(str(number)) for number in range(MAX_ATOMS + 1)))
    for grow, cause in [(lambda f: ~f, "nested"), (lambda f: iff(f, f), "mentions")]:
        formula = a
        with pytest.raises(RowError, match=cause):
            for _ in range(MAX_DEPTH + 1):
                formula = grow(formula)
