import csv
import re

import pytest

from neithernor import Reasoner, RunError
from neithernor.comparisons.binding import bind_comparisons
from neithernor.comparisons.plain_words import as_comparison
from neithernor.errors import NeitherNorWarning
from neithernor.records.value_types import parse_value

RETURN = "the customer returns the item within 30 days of delivery"


def decided(wording, *quotes):
    """The quotes are those of the values, in order. None is for one that is not stated."""
    questions, text = as_comparison("atom", wording)
    comparison = bind_comparisons({"atom": text}, None, questions)["atom"]
    assert not comparison.columns
    values = {
        name: words and parse_value(question, words.split("; "), words)
        for (name, question), words in zip(questions.items(), quotes, strict=False)
    }
    return comparison({}, values)


@pytest.mark.parametrize(
    ("wording", "yes", "no"),
    [
        ("the applicant is aged 18 to 65", ["18", "65 years old"], ["17", "66", "20 months"]),
        ("Is the patient between 18 and 65 years old?", ["18"], ["66"]),
        ("the patient's age is between eighteen and sixty-five", ["18"], ["66"]),
        ("Ages 18-24 years (inclusive).", ["24"], ["25"]),
        ("the child is aged 6 to 18 months", ["1"], ["7", "5 months"]),
        ("the applicant is under 65 and over 18", ["19", "64"], ["18", "65"]),
        ("the patient has a BMI of 19-35", ["19"], ["35.1"]),
        ("the item costs $10 to $20", ["$20"], ["$20.01"]),
        ("the loan is between $2 and $3 million", ["$2.5m"], ["$500"]),
        ("the discount is between 10 and 20%", ["15%"], ["5%"]),
        ("the refund is over $500", ["$500.01"], ["$500"]),
        ("the refund is $2000 or more", ["$2,000"], ["$1,999"]),
        ("the claims add up to more than $75,000", ["$40,000; $36,000"], ["$74,000; $1,000"]),
        ("the total amount claimed exceeds $75,000", ["$40,000; $36,000"], ["$75,000"]),
        ("the seller replies within two days", ["48 hours"], ["a week"]),
        ("the study was published between 2010 and 2020", ["May 2020"], ["2009"]),
    ],
)
def test_a_range_or_a_sum_is_read_and_compared(wording, yes, no):
    assert [decided(wording, words) for words in yes + no] == [True] * len(yes) + [False] * len(no)


def test_several_amounts_are_added_only_where_the_atom_asks_for_their_total():
    assert decided("the salary is over $50,000", "$40,000; $45,000") is None
    assert decided("the total salary is over $50,000", "$40,000; $45,000") is True


def test_a_run_reads_every_amount_for_one_threshold_of_money():
    def amounts(claims):
        return [re.findall(r"\$\d+", claim.passage) for claim in claims]

    amounts.reads_values = True
    rows = [{"text": text} for text in ("I paid $501.", "I paid $500.", "I paid $300 and $350.")]
    with pytest.warns(NeitherNorWarning, match="gives several"):
        rows = Reasoner(judge=amounts).screen(rows, "the refund is over $500", text="text")
    assert [row["decision"] for row in rows] == ["yes", "no", "unsure"]


def test_a_span_is_read_from_two_dates_or_from_the_time_between_them():
    assert decided(RETURN, None, "1 March 2025", "31 March 2025") is True
    assert decided(RETURN, "3 days", "1 March 2025", "1 April 2025") is False
    assert decided(RETURN, "two weeks ago", None, None) is True
    assert decided(RETURN, "45 days", "1 March 2025", "1 March 2025") is False
    assert decided(RETURN, None, "1 March 2025", "1 March 2025") is None
    notice = "the guest cancels at least 2 weeks before arrival"
    assert decided(notice, None, "20 May 2025", "1 May 2025") is True
    assert decided(notice, None, "1 May 2025", "20 May 2025") is False


@pytest.mark.parametrize(
    "wording",
    [
        "the writer is angry",
        "the patient is older than 50",
        "the applicant is over 18 years of age",
        "the patient has type 2 diabetes",
        "the study is about COVID-19",
        "the study uses one to one coaching",
        "the writer has a 9 to 5 job",
        "the total cholesterol is over 200",
        "the writer lives within 5 miles of the school",
        "the writer complains about a fee over $50",
        "the plants are sold within the EU",
    ],
)
def test_a_statement_that_merely_holds_a_number_stays_one(wording):
    assert as_comparison("atom", wording) is None


@pytest.mark.parametrize(
    "wording",
    [
        "the applicant is not aged 18 to 65",
        "the writer is aged 18-39 with symptoms",
        "the customer does not return it within 30 days of delivery",
        "the customer paid more than $500 in total",
    ],
)
def test_what_cannot_be_read_safely_is_refused_with_the_values_to_write(wording):
    with pytest.raises(RunError, match=r"the atom 'atom' holds .*`values: \{"):
        as_comparison("atom", wording)


def test_a_long_criterion_with_a_range_in_it_gets_a_warning():
    wording = (
        "the patient bled from an ulcer while taking aspirin at a daily dose of 80 mg to 320 mg"
    )
    with pytest.warns(NeitherNorWarning, match="holds a range"):
        assert as_comparison("atom", wording) is None


@pytest.mark.filterwarnings("ignore::neithernor.errors.NeitherNorWarning")
def test_real_trial_criteria_are_seldom_refused(data):
    with (data / "rules/trials.csv").open(encoding="utf-8") as file:
        criteria = {row["criterion"] for row in csv.DictReader(file)}
    refused = 0
    for criterion in criteria:
        try:
            as_comparison("atom", criterion)
        except RunError:
            refused += 1
    assert refused <= 0.02 * len(criteria)
