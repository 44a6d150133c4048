import pytest

from neithernor import parse_formula
from neithernor.evaluation.rule_wordings import in_english


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("a AND NOT (b OR c)", "a and (it is not true that (b or c))"),
        ("a XOR b", "exactly one of these is true: a, or b"),
        ("a XOR b XOR c", "an odd number of these is true: a; b; c"),
        ("a IFF b", "a if and only if b"),
        ("a IFF b IFF c", "an even number of these is false: a; b; c"),
    ],
)
def test_the_direct_baseline_is_asked_what_the_rule_means(rule, words):
    assert in_english(parse_formula(rule)) == words
