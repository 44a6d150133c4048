import pytest

from neithernor.comparisons.binding import bind_comparisons
from neithernor.records.claim import ValueQuestion
from neithernor.records.value_types import parse_value
from neithernor.tables.frames import as_table

QUESTIONS = {
    "age": ValueQuestion("How old is the applicant?", "number"),
    "price": ValueQuestion("What did it cost?", "number"),
    "wait": ValueQuestion("How long ago was it delivered?", "number"),
    "late": ValueQuestion("How many days late was it?", "number"),
    "weight": ValueQuestion("What does it weigh, in kg?", "number"),
    "claims": ValueQuestion("What amount is claimed?", "number", several=True),
    "bought": ValueQuestion("When was it bought?", "date"),
    "returned": ValueQuestion("When was it returned?", "date"),
    "country": ValueQuestion("Where does the writer live?", "text"),
}


def bound(wording):
    return bind_comparisons({"atom": wording}, as_table([{"limit": 500}]), QUESTIONS)["atom"]


def parsed(name, words, text=""):
    quotes = words.split("; ")
    return parse_value(QUESTIONS[name], quotes, text or words)


@pytest.mark.parametrize(
    ("name", "words", "cell"),
    [
        ("age", "45", 45),
        ("age", "forty-five-year-old", 45),
        ("age", "18 months old", 1.5),
        ("age", "2 years and 3 months", 2.25),
        ("age", "two and a half years old", 2.5),
        ("age", "over 65", None),
        ("price", "$1,200.50", 1200.5),
        ("price", "1.200 €", 1200),
        ("price", "£1.5m", 1_500_000),
        ("price", "a hundred and five dollars", 105),
        ("price", "99 cents", 0.99),
        ("wait", "two weeks ago", 14),
        ("late", "48 hours", 2),
        ("weight", "500 g", 0.5),
        ("claims", "$48,000; $0.10", "48000; 0.1"),
        ("claims", "$5", "5"),
        ("bought", "first of March, 2025", "2025-03-01"),
        ("bought", "Sept. 3rd 2024", "2024-09-03"),
        ("bought", "3/25/24", "2024-03-25"),
        ("bought", "March 2025", "2025-03"),
        ("bought", "03/04/2025", "2025-04-03 or 2025-03-04"),
        ("country", "Scotland", "Scotland"),
    ],
)
def test_a_value_is_parsed_from_its_quotes(name, words, cell):
    value = parsed(name, words)
    assert (value.cell, "; ".join(value.quotes)) == (cell, words)


@pytest.mark.parametrize(
    ("name", "words"),
    [("age", "young"), ("age", "5 kg"), ("bought", "1 March"), ("bought", "31 June 2025")],
)
def test_what_cannot_be_parsed_is_no_value(name, words):
    assert parsed(name, words) is None


def test_the_rest_of_the_text_shows_its_conventions():
    assert parsed("bought", "03/04/2025", "On 03/04/2025 and 25/04/2025").cell == "2025-04-03"
    assert parsed("price", "1.250", "It cost 1.250 and not 999,50").cell == 1250


@pytest.mark.parametrize(
    ("wording", "quotes", "expected"),
    [
        ("age >= 18", {"age": "18 months old"}, False),
        ("age >= 18 months", {"age": "2"}, True),
        ("age < 1", {"age": "six weeks old"}, True),
        ("18 <= age <= 65", {"age": "65"}, True),
        ("age >= 18", {"age": "over 18"}, True),
        ("age >= 18", {"age": "almost 18"}, False),
        ("age > 70", {"age": "over 65"}, None),
        ("age BETWEEN 18 AND 65", {"age": "40s"}, True),
        ("age > 35", {"age": "30 to 40"}, None),
        ("price > 500", {"price": "no more than $500"}, False),
        ("price > limit", {"price": "$501"}, True),
        ("wait <= 30 days", {"wait": "five weeks ago"}, False),
        ("wait <= 30 days", {"wait": "a month ago"}, None),
        ("wait <= 1 month", {"wait": "a month ago"}, True),
        ("wait <= 30", {"wait": "two months"}, None),
        ("late <= 30", {"late": "two months"}, False),
        ("sum(claims) == 0.3", {"claims": "$0.10; $0.20"}, True),
        ("max(claims) - min(claims) > count(claims)", {"claims": "$5; $7"}, False),
        (
            "returned - bought <= 30 days",
            {"bought": "1 May 2025", "returned": "May 31, 2025"},
            True,
        ),
        ("returned - bought <= 30 days", {"bought": "01/03/2025", "returned": "10/03/2025"}, None),
        ("returned - bought <= 1 year", {"bought": "01/03/2025", "returned": "10/03/2025"}, True),
        ("returned - bought <= 30 days", {"bought": "1 May 2025", "returned": "1 May 2025"}, None),
        ('country IN ("Wales", "Scotland")', {"country": "scotland"}, True),
        ("age IS NULL", {"age": "young"}, True),
        ("age IS NULL", {}, None),
        ('country == "Scotland"', {"country": "Perth, Scotland"}, None),
        ('country contains "Scotland"', {"country": "Perth, Scotland"}, True),
    ],
)
def test_values_are_compared_exactly(wording, quotes, expected):
    values = {name: parsed(name, words) for name, words in quotes.items()}
    assert bound(wording)({"limit": 500}, values) is expected


def test_a_price_for_each_of_several_things_only_bounds_their_sum():
    values = {"claims": parsed("claims", "$200", "I paid $200 each for three chairs")}
    assert [bound(f"sum(claims) > {limit}")({}, values) for limit in (100, 500)] == [True, None]


def test_a_comparison_names_its_values_and_those_that_it_lacks():
    comparison = bound("sum(claims) + price + age > limit")
    assert (comparison.columns, comparison.several) == (["limit"], ["claims"])
    assert comparison.values == ["claims", "price", "age"]
    values = {"claims": parsed("claims", "$5"), "price": None}
    assert list(comparison.unknown({"limit": 1}, values)) == ["price", "age"]
