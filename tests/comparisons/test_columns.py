import datetime
import pickle
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neithernor import RunError
from neithernor.comparisons.binding import bind_comparisons, possible_columns
from neithernor.errors import NeitherNorWarning
from neithernor.files.cells import Repeated
from neithernor.tables.frames import as_table

LETTERS = {True: "y", False: "n", None: "?"}


def bind(wording, rows, **more):
    return bind_comparisons({"atom": wording}, as_table(rows), {}, **more).get("atom")


def decided(wording, rows):
    comparison = pickle.loads(pickle.dumps(bind(wording, rows)))
    for row in rows:
        assert bool(comparison.unknown(row, {})) == (comparison(row, {}) is None)
    return "".join(LETTERS[comparison(row, {})] for row in rows)


@pytest.mark.parametrize(
    ("wording", "cells", "expected"),
    [
        ("x >= 2010", [2010, "2011", " 2012.0", "2013-05-01", "2014 Mar", 2009.5], "yyyyyn"),
        ("x >= 2010", ["", None, "n.d.", "nan", "inf", [2011], "12 apples", "1,2,3"], "????????"),
        ("x>1000", ["1,200", "$1,200.50", "1 200", "2e3", "-5000", "1000", "(2,000)"], "yyyynnn"),
        ("x > $1,000", ["1.2k", "USD 999", "1,20,000", "2 million"], "ynyy"),
        ("x == 0.3", [0.3, "0.30", Decimal("0.3"), "30%", 0.31, float("nan")], "yyyyn?"),
        ("x > 12345678901234567", ["12345678901234568", 12345678901234567], "yn"),
        ("2010 <= x < 2020", [2010, 2019, 2009, 2020, ""], "yynn?"),
        ("5 < X", [6, 5], "yn"),
        ("(x > -1.5)", [-1, -2], "yn"),
        # Another currency is never taken at par.
        ("x > $500", ["$600", "600", "US$600", "600 dollars", "€600", "¥600"], "yyyy??"),
        ("x > 500 EUR", ["€600", "400 euros", "600", "£600", "600 USD"], "yny??"),
        ("x * 2 + 1 > USD 500", ["$600", "C$600", "600 CHF"], "y??"),
        # The decimal sign
        ("x >= 1000", ["2.500,00", "12.000", "1.200 €", "950,50"], "yyyn"),
        ("x < 5", ["3,5", "1,250", "0,750", "2,125"], "yyyy"),
        ("x < 5", ["1,250", "2,125", "7,500"], "??n"),
        ("x < 5", ["1,250", "950"], "nn"),
        ("x < 5", ["1,250", "0.5", "0,5"], "?yy"),
        ("x < 5", [1.125, 2.125], "yy"),
        # Percentages
        ("x > 20%", ["5", "15", "35"], "??y"),
        ("x > 20%", ["0.05", "0.35", "1"], "nyy"),
        ("x > 20%", ["5%", "35 %"], "ny"),
        ("x >= 1", ["0.5%", "2%", "25%"], "n??"),
        ("x * 200 > 20", ["5%", "25%"], "ny"),
        # Dates
        ("x >= 2010", ["20090315", "20150101"], "ny"),
        ("x >= 2010", ["03.2009", "12.2011"], "ny"),
        ("x >= 2010", ["20090315"], "?"),
        ("x >= 2010", ["20090315", "20090316", "77"], "yyn"),
        ("x > 2020-03-15", ["2020-03-16", "April 2020", 2021, datetime.date(2021, 1, 1)], "yyyy"),
        ("x > 2020-03-15", ["2020-03-15T18:00", datetime.datetime(2020, 3, 15, 9)], "nn"),
        ("x > 2020-03-15", ["2020", "March 2020", "16/03/20", "43906", "2020-13-45"], "?????"),
        ("x > 15 March 2020", ["02/04/2020", "05/06/2020"], "?y"),
        ("x > 2020-03-15", ["02/04/2020", "16/03/2020"], "yy"),
        ("x > 2020-03-15", ["02/04/2020", "3/16/2020"], "ny"),
        ("x > 2020-03-15", ["02/04/2020", "3/16/2020", "16/03/2020"], "?yy"),
        ("x BETWEEN 2020-03-10 AND 2020-03-20", ["03/04/2020", "March 2020"], "n?"),
        ("x == 2020-03", ["2020-03-31T23:00", "2020-04-01"], "yn"),
        # Zones
        ('x <= "2020-03-15T12:00+00:00"', ["2020-03-15T13:00+02:00", "2020-03-15 11:00-02"], "yn"),
        (
            "x >= 2024-03-15T12:00:00Z",
            ["Fri Mar 15 2024 13:00:00 GMT+0500 (Pakistan Time)", "2024-03-15 11:00 PST"],
            "ny",
        ),
        (
            "x >= 2024-03-15T12:00Z",
            ["2024-03-15 13:00 IST", "2024-03-17 13:00", "2024-03-15"],
            "?y?",
        ),
        ("x >= 2024-03-15T12:00Z", ["2024-03-15 13:00+02:00", "2024-03-15 13:30"], "nn"),
        # Times, spans and versions
        ('x < "12:00"', ["9:15", "09:30", "18:45", "1:05 pm", datetime.time(8)], "yynny"),
        ("x BETWEEN 9am AND 17:30", ["9:15", "18:45"], "yn"),
        ("x <= 30 days", ["two weeks", "5 weeks", "a month", "2 months", "12"], "yn?n?"),
        ('x >= "v2.10"', ["v2.9", "v2.10", "v10.0", "latest"], "nyy?"),
        ("x >= 2.10.0", ["2.9.4", "2.10", "10.0.0", "2.10.0-rc1"], "nyyn"),
        ("x >= 2.10", ["2.9", "2.10.1"], "ny"),
        ("x >= 2.10", ["latest", "2.10.1", "2.9"], "?yn"),
        ("x >= 2.10", ["2.10.1", "latest", "2.9"], "y?n"),
        # A few versions among numbers: a cell is decided where both readings agree.
        ("x > 1.5", ["1.25", "1.75", "1.2", "-3", "$2", "1.2.3"], "?ynnyn"),
        ("x >= 3.10", ["2.7", "3.9", "3.10", "3.11.2"], "n?yy"),
        ("x >= v3.10", ["2.7", "3.9", "3.10", "3.11.2"], "nnyy"),
        # Text
        ('x == "English"', [" english ", "French", "English, French", "", "N/A"], "ynn??"),
        ('"x" != "NOT done"', ["done", "not done", None], "yn?"),
        ("x = in progress", ["In Progress", "closed"], "yn"),
        ("x == 'NA'", ["NA", "EU", ""], "yn?"),
        ('x == "01234"', ["01234", "1234"], "yn"),
        ('x == "1.50"', [1.5, 2.5], "yn"),
        ('x == "2019/20"', ["2019/20", "2019"], "yn"),
        ('x < "item 10"', ["Apple", "item 9", "zebra"], "yyn"),
        ("x == \"__import__('os').getcwd()\"", ["home"], "n"),
        ('x IN ("English", "a, b")', ["english", "A, b", "German", ""], "yyn?"),
        ("x not in (100,200)", [100, 100200], "ny"),
        ("x IN (1,000, 2,000)", [1000, 2], "yn"),
        ("x NOT BETWEEN 1 AND 3", [2, 4, None], "ny?"),
        ("x between 1 and 3", [2, 4], "yn"),
        ('x contains "Eng"', ["english", "French", ["Dutch", "English"], []], "ynyn"),
        ('x does not contain "a > b"', ["so a > b", "b"], "ny"),
        # Several values, and none
        ('x != "Review"', [Repeated.of(["Article", "Review"]), Repeated.of(["A", "B"])], "ny"),
        ("x BETWEEN 3 AND 5", [Repeated.of(["1", "9"]), Repeated.of(["1", "4"])], "ny"),
        ("sum(x) == 0.3", [[0.1, 0.2], "[0.1, 0.1]", 0.3, [], ["a"]], "ynyn?"),
        ("count(x) >= 2", [Repeated.of(["A", "B"]), "A", ["N/A", "b"]], "yny"),
        ('x != ""', ["a", "", None, "N/A"], "ynny"),
        ("x == null", [None, "desk 2", "NULL"], "yny"),
        ("x IS NOT NULL", [None, "desk 2", 0], "nyy"),
        # Truth
        ("x == true", [True, "yes", 1, False, "0", "perhaps"], "yyynn?"),
        ("x == yes", ["TRUE", "FALSE"], "yn"),
        ("x == 1", ["TRUE", "FALSE"], "yn"),
        ("x == yes", ["yes", "no", "in part"], "ynn"),
        ("x", ["true", "No", ""], "yn?"),
    ],
)
def test_a_cell_is_compared_as_people_write_it(wording, cells, expected):
    assert decided(wording, [{"x": cell} for cell in cells]) == expected


@pytest.mark.parametrize(
    ("wording", "pairs", "expected"),
    [
        ("a > b", [(11, "10"), ("$12", "13"), ("many", "1"), ("x", "y")], "yn??"),
        ("a == b", [("Oslo", "oslo"), ("5", "5.0"), ("2020-01-05", "5 Jan 2020 9:00")], "yyy"),
        ("a + b == 0.3", [(0.1, 0.2), ("$0.10", "$0.20"), (0.1, 0.21)], "yyn"),
        ("(a + b) * 2 > 3", [(1, 1), (1, 0.5)], "yn"),
        ("a-b > -a", [(1, 1), (1, 2)], "yn"),
        ("a / b < 40%", [(1, 3), (1, 2), (1, 0)], "yn?"),
        ("a >= 20% * b", [(20, 100), (19, 100)], "yn"),
        ("max(a, b) < 5", [(1, 4), (5, 4), (1, None)], "yn?"),
        ("coalesce(a, b) < 5", [(1, 9), (None, 9), (None, None)], "yn?"),
        ("1 < a <= b", [(2, 2), (1, None), (2, None)], "yn?"),
        ("b - a <= 30", [("2025-03-01", "2025-03-31"), ("2025-03-01", "2025-04-01")], "yn"),
        ("b - a <= 30 days", [("20250301", "20250331"), ("20250301", "20250401")], "yn"),
        ("b - a <= 1 month", [("2025-02-01", "2025-03-01"), ("2025-02-01", "2025-03-02")], "yn"),
        ("b - a >= 18 years", [("2007-06-15", "2025-06-15"), ("2007-06-15", "2025-06-14")], "yn"),
        ("b <= a + 6 months", [("2024-08-31", "2025-02-28"), ("2024-08-31", "2025-03-01")], "yn"),
        ("b - a < 2 hours", [("2025-01-01 23:00", "2025-01-02 00:30"), ("9:00", "11:30")], "yn"),
        ("b - a <= 30 days", [("03/04/2025", "05/04/2025"), ("01/01/2025", "05/06/2025")], "?n"),
        ("b - a <= 90 days", [("03/04/2025", "05/04/2025"), ("March 2025", "June 2025")], "y?"),
        ("a + b > 2020-01-01", [("2020-01-01", "1e99"), ("2020-01-01", "2020-01-01")], "??"),
    ],
)
def test_arithmetic_on_two_columns_is_exact(wording, pairs, expected):
    assert decided(wording, [{"a": a, "b": b} for a, b in pairs]) == expected


@pytest.mark.parametrize(
    ("column", "wording", "expected"),
    [
        ("Cost (USD)", "cost (usd) > 20", "ny"),
        ("Cost (USD)", "`Cost (USD)` * 2 > 40", "ny"),
        ("follow-up", "follow-up + 1 > 21", "ny"),
        ("time between visits", "time between visits > 20", "ny"),
        ("days_open", "days_open > 3 weeks", "ny"),
        ("Age", "age >= 181 months", "ny"),
        ("dropout %", "dropout % > 20%", "ny"),
    ],
)
def test_a_columns_name_may_hold_signs_and_give_its_unit(column, wording, expected):
    assert decided(wording, [{column: "15"}, {column: "35"}]) == expected
    assert column.lower() in [name.lower() for name in possible_columns([wording])]


def test_a_subtraction_is_not_taken_for_a_name():
    assert decided("total - cost == 2", [{"total": 5, "cost": 3, "total_cost": 8}]) == "y"


def test_a_column_of_32_bit_floats_means_the_digits_that_it_shows():
    rows = [{"x": float(np.float32(x))} for x in (0.1, 0.7, 0.5)]
    assert (decided("x <= 0.1", rows), decided("x >= 0.7", rows)) == ("ynn", "nyn")


ROWS = [
    {"text": "a", "Publication Year": "2019", "paid": "5", "total_cost": "9", "language": "Dutch"}
]


@pytest.mark.parametrize(
    ("wording", "message"),
    [
        ("piad >= 5", "Did you mean 'paid'"),
        ("year of publication >= 2010", "Did you mean 'Publication Year'"),
        ("the year of publication >= 2010", "Did you mean 'Publication Year'"),
        ("returned - ordered <= 30", "no column 'returned'.*write it in words"),
        ("paid + tax > 30", "no column 'tax'"),
        ("p < 0.05", "no column 'p'.*write it in words"),
        ('colour == "red"', "no column 'colour'"),
        ('langauge contains "Eng"', "Did you mean 'language'"),
        ('colour in ("red", "blue")', "no column 'colour'"),
        ("size BETWEEN 1 AND 2", "no column 'size'"),
        ("owner IS NULL", "no column 'owner'"),
        ("total_cots", "Did you mean 'total_cost'"),
        ("paid == total_cst", "Did you mean 'total_cost'"),
        ("paid > limit", "no column 'limit'"),
        ("paid == much", "'much' is no number"),
        ("Publication Year = 2019, 2020", "more than one value"),
        ("Publication Year == 2010-2020", "is a range"),
        ("paid >= 20l0", "no number and no date"),
        ("paid >= 01/02/2020", "either of two dates"),
        ("paid >= 2020-13-45", "no date"),
        ('language == "a" or "b"', "more than one value"),
        ("paid > 1 and paid < 3", "two comparisons"),
        ("paid === 5", "write it as"),
        ('language LIKE "Eng%"', "write it as"),
        ("paid BETWEEN 5", "write it as"),
        ("1 < 2", "names no column"),
        ("paid NOT IN ()", "names no column"),
        ("paid" + " + 1" * 200 + " > 1", "over 100 operators"),
        ("(" * 3000 + "paid + 1" + ")" * 3000 + " > 1", "nested over"),
        ("paid IN (" + "1, " * 10_000 + "2)", "over 20,000 characters"),
    ],
    ids=lambda text: text[:30],
)
def test_a_slip_is_refused(wording, message):
    with pytest.raises(RunError, match=message):
        bind(wording, ROWS)


@pytest.mark.parametrize(
    "wording",
    [
        "the text contains a threat",
        "text contains profanity",
        'the reply contains "sorry"',
        "the language is between formal and casual",
        "the writer lives in (or near) Leeds",
        "the box is empty",
        "text in (brackets)",
        "it compares low-paid work in (rural) areas",
        "language",
        "spam",
    ],
)
def test_prose_stays_a_statement(wording):
    assert bind(wording, ROWS) is None


@pytest.mark.parametrize(
    "wording", ["the study reports p < 0.05", "is_vip", "the post has a <text> tag"]
)
def test_a_sentence_with_a_sign_goes_to_the_model_with_a_warning(wording):
    with pytest.warns(NeitherNorWarning, match="judges it as a statement"):
        assert bind(wording, ROWS) is None


def test_a_key_that_no_row_of_a_request_has_is_unknown():
    comparison = bind("amount > 5", ROWS, rows_may_lack_columns=True)
    assert comparison.unknown(ROWS[0], {}) == {"amount": "it is empty"}
    assert bind_comparisons({"a": "x - y > 5", "b": "it rains"}, None, {})["a"].columns == [
        "x",
        "y",
    ]


def test_the_cause_names_only_the_columns_at_fault():
    row = {"a": "1,250", "b": "soon", "c": "3", "d": ""}
    assert "decimal sign" in bind("a + c > 5", [row]).unknown(row, {})["a"]
    assert list(bind("a + c > 5", [row]).unknown(row, {})) == ["a"]
    assert bind("c + d > 5", [row]).unknown(row, {}) == {"d": "it is empty"}
    assert bind("b + c > 5", [row]).unknown(row, {}) == {"b": "'soon' is no number and no date"}


PIECES = ["a", "b", "1", "2020-01-31", "3 days", "1 month", "5%", '"x"', "sum(", "(", ")", " ", ","]
PIECES += [" + ", "-", "*", "/", " < ", "==", " IN ", " BETWEEN ", " AND ", " IS NULL", "v1.2"]
CELLS = st.sampled_from(["", "1", "1,200", "9999-12-31", "03/04/2020", "x", [1], {}, 1e308, "9:15"])


@pytest.mark.filterwarnings("ignore::neithernor.errors.NeitherNorWarning")
@given(
    st.lists(st.sampled_from(PIECES), max_size=4),
    st.lists(st.sampled_from(PIECES), max_size=4),
    CELLS,
    CELLS,
)
def test_any_wording_is_bound_refused_or_left_and_any_cell_is_decided_or_unknown(left, right, a, b):
    row = {"a": a, "b": b}
    try:
        comparison = bind("".join(["a", *left, " <= ", *right, "b"]), [row])
    except RunError:
        return
    assert comparison is None or (comparison(row, {}) is None) == bool(comparison.unknown(row, {}))
