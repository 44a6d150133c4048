import json
import random
import re
from itertools import product

import pytest

from neithernor import Reasoner
from neithernor.logic.formula import Atom, all_of, at_least, either

AGE = {"ask": "How old is the applicant?", "type": "number"}


def check(rule, against=None):
    """With a model that does not exist, so that opening a judge would fail."""
    return Reasoner("/no/such/model").check_rule(rule, against=against)


def messages(rule, against=None):
    return [finding.message for finding in check(rule, against).findings]


def reader(claims):
    def answer(claim):
        if claim.kind == "value":
            return re.findall(r"I am (\d+)", claim.passage)
        return 0.9 if "fool" in claim.passage else 0.1

    return list(map(answer, claims))


reader.reads_values = True


def test_examples_give_only_some_columns_and_a_failure_shows_its_atoms_and_values():
    rule = {
        "values": {"age": AGE},
        "atoms": {"rude": {"text": "it is rude", "column": "Reply"}},
        "outcomes": {"deny": "age < 18 OR wage > 90", "escalate": "rude", "close": "otherwise"},
        "examples": [
            {"text": "I am 12.", "expect": "deny"},
            {"text": "I am 40.", "columns": {"reply": "A fool.", "wage": 5}, "expect": "escalate"},
            {"text": "I am 40, fool.", "columns": {"reply": "Fine."}, "expect": "close"},
            {"columns": {"Wage": 91}, "expect": "deny"},
        ],
    }
    found = Reasoner(judge=reader).check_rule(rule)
    (failure,) = found.failures
    assert (found.passed, found.examples, found.findings) == (False, 4, [])
    assert (failure.number, failure.decision, failure.values) == (3, "unsure", {"age": 40})
    assert failure.atoms == {"age < 18": 0, "wage > 90": None, "rude": pytest.approx(0.1)}


@pytest.mark.parametrize(
    ("rule", "fault"),
    [
        ("it is red OR NOT it is red", "The rule is always true"),
        ("age < 18 OR age >= 18", "The rule is always true"),
        ("age < 18 AND age > 65 AND it is red", "The rule is never true"),
        ("n IN (1, 2) AND n IN (2, 3) AND n IN (1, 3)", "The rule is never true"),
        ({"outcomes": {"a": "n > 1", "b": "n > 5", "c": "else"}}, "The outcome 'b' can never win"),
        ({"outcomes": {"a": "n > 1", "b": "n <= 1", "c": "else"}}, "The outcome 'c' can never win"),
    ],
)
def test_a_fault_of_logic_is_found_with_no_judge(rule, fault):
    assert (check(rule).passed, messages(rule)) == (False, [fault])


def test_a_case_with_no_outcome_is_only_mentioned():
    found = check({"outcomes": {"child": "age < 18", "adult": "age > 18"}})
    assert (found.passed, [one.values for one in found.findings]) == (True, [{"age": 18}])


@pytest.mark.parametrize(
    ("new", "old"),
    [
        ({"atoms": {"a": "It is red."}, "rule": "NOT a"}, "NOT it is red"),
        ("NOT (Age < 18 OR it is red)", "age >= 18 AND NOT it is red"),
        (
            {"values": {"age": AGE}, "rule": "18 <= age <= 65"},
            {"values": {"old": AGE}, "rule": "old >= 18 AND NOT old > 65"},
        ),
        (
            {"outcomes": {"a": "n < 1", "b": "otherwise"}},
            {"outcomes": {"b": "n >= 1", "a": "n < 1"}},
        ),
    ],
)
def test_rules_that_mean_the_same_pass(new, old):
    assert messages(new, old) == []


@pytest.mark.parametrize(
    ("new", "old"),
    [
        ({"atoms": {"a": "it is red"}, "rule": "a"}, {"atoms": {"a": "it is big"}, "rule": "a"}),
        (
            {"values": {"age": AGE}, "rule": "age < 18"},
            {"values": {"age": AGE | {"ask": "How old is the car?"}}, "rule": "age < 18"},
        ),
        ({"rule": "it is red", "if_unstated": "unknown"}, "it is red"),
        ({"rule": "it is red", "decide": "cautious"}, "it is red"),
        ({"rules": {"a": "it is red", "b": "it is big"}}, {"rules": {"a": "it is red"}}),
    ],
)
def test_rules_that_only_look_alike_differ(new, old):
    assert {finding.kind for finding in check(new, old).findings} == {"difference"}


def test_the_command_gives_a_case_where_two_rules_differ(run):
    call = ("check-rule", "age > 18 AND it is red", "--against", "age >= 18 AND it is red")
    done = run(*call)
    assert done.status == 1
    assert "gives no where the old one gave yes" in done.out
    assert {"  age: 18", "  it is red: true"} <= set(done.out.splitlines())
    assert json.loads(run(*call, "--json").out)["findings"][0]["values"] == {"age": 18}
    assert run("check-rule", "age > 18", "--against", "NOT age <= 18").status == 0


def test_differences_agree_with_trying_every_row():
    draw = random.Random(0)
    tests = [f"{n} {sign} {k}" for n in "xy" for sign in ("<", ">=", "==") for k in (1, 2)]
    rows = [{"x": x / 2, "y": y / 2} for x, y in product(range(1, 6), repeat=2)]

    def formula(depth=2):
        if not depth:
            return Atom(draw.choice(tests))
        join = draw.choice([all_of, either, lambda *parts: ~at_least(2, *parts)])
        return join(formula(depth - 1), formula(depth - 1))

    def holds(rule, row):
        return rule.evaluate({test: eval(test, {}, row) for test in tests})

    for _ in range(40):
        new, old = formula(), formula()
        found = [one for one in check(new, old).findings if one.kind == "difference"]
        assert len(found) == len({holds(new, r) for r in rows if holds(new, r) != holds(old, r)})
        for one in found:
            assert all(holds(new, r | one.values) != holds(old, r | one.values) for r in rows)


def test_rules_of_many_comparisons_are_compared_exactly():
    new = " AND ".join(f"(x{n} < 18 OR y{n} < 5)" for n in range(40))
    old = " OR ".join(f"(x{n} >= 18 AND y{n} >= 5)" for n in range(40))
    assert messages(new, f"NOT ({old})") == []
    bands = [f"(age > {n} AND income < {n})" for n in range(30)]
    assert messages(" OR ".join(bands), " OR ".join(bands[::-1])) == []
    assert len(messages(" OR ".join(bands), " OR ".join(bands[1:]))) == 1
