import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from readings import read, sole_answers

from neithernor.errors import RowError
from neithernor.limits import MAX_ATOMS, MAX_OPTIONS, MAX_ROW_CHARACTERS
from neithernor.parsing.operators import parse_formula
from neithernor.parsing.question import read_question
from neithernor.records.question import Question

LISTED = "Which are true? I. Ants dig. II. Cats (and lions) do NOT bark."


def spelled(reading):
    return [str(option) for option in reading.options]


def test_given_formulas_win_over_any_syntax():
    reading = read("Q", "x", "y", formulas=["a AND b", "NOT a"], syntax="plain")
    assert (reading.form, spelled(reading)) == ("formulas", ["a AND b", "NOT a"])


def test_a_syntax_can_be_forced():
    assert read(LISTED, "I only", "II only", syntax="plain").atoms == ("I only", "II only")
    assert read("Q", "NOT gate", "diode", syntax="operators").atoms == ("gate", "diode")
    assert read("Q", "a AND b", "a OR c", syntax="exam").form != "operators"


def test_a_syntax_error_names_its_option():
    with pytest.raises(RowError, match="Option 2"):
        read("Q", "a", "b AND", syntax="operators")


def test_a_constraint_names_atoms_as_they_are_printed():
    first = read(LISTED, "I only", "II only")
    rule = str(~(parse_formula(first.atoms[0]) & first.options[1].operands[1]))
    reading = read(LISTED, "I only", "II only", "Both", constraints=[rule])
    assert (sole_answers(reading), reading.notes) == (["TF", "FT", ""], ())


def test_a_constraint_on_an_unknown_atom_is_noted():
    assert "'cta'" in read("Q", "cat", "dog", constraints=["NOT cta"]).notes[0]


@pytest.mark.parametrize(
    ("text", "choices"),
    [
        ("Q", ["a AND b", "c", "NOT a"]),
        ("Q", ["NOT red", "NOT blue"]),
        ("Which logic gate expression?", ["front gate AND side door", "fence OR gate"]),
        ("Which is not true?", ["NEITHER Salt and pepper NOR Paris (France)", "x OR y"]),
        ("Q", ["It rose; then it fell. AND Prices are 5% > wages.", "It rose. OR It fell."]),
        ("Q", ["DNA AND RNA", "DNA XOR ATP"]),
    ],
)
def test_operator_options_keep_their_spelling(text, choices):
    reading = read(text, *choices)
    assert (reading.form, reading.stem) == ("operators", text)
    assert reading.options == tuple(map(parse_formula, choices))


@pytest.mark.parametrize(
    ("text", "choices"),
    [
        ("Which inverts?", ["AND gate", "OR gate", "NOT gate"]),
        ("Which inverts?", ["NOT gate", "buffer"]),
        ("Which adds?", ["an AND gate", "an XOR gate"]),
        ("Which inverts?", ["AND", "OR", "NOT"]),
        ("Which runs?", ["SELECT a FROM t WHERE b AND c", "SELECT a FROM t WHERE b OR c"]),
        ("Which tests the range?", ["x > 1 AND x < 5", "x > 1 OR x < 5"]),
        ("Simplify NOT (A OR B).", ["NOT A AND NOT B", "NOT A OR NOT B", "A AND B"]),
        ("Which expression is the carry?", ["A AND B", "A XOR B"]),
        ("Does the text agree?", ["TRUE", "FALSE", "NOT GIVEN"]),
        ("The mass", ["does NOT change", "doubles"]),
        ("Season with", ["SALT AND PEPPER", "OIL OR BUTTER"]),
        ("Q", ["cat AND dog", "dog AND cat"]),
    ],
)
def test_capital_words_in_ordinary_options_are_not_operators(text, choices):
    reading = read(text, *choices)
    assert (reading.form, reading.atoms) == ("plain", tuple(choices))
    assert "--syntax operators" in reading.notes[-1]


def test_a_declared_operator_item_survives_stray_capitals_in_its_atoms():
    choices = ["it is NOT wet AND (see map", "NEITHER sun NOR rain"]
    assert read("Q", *choices, qa_type="Mixed").atoms == (
        "it is NOT wet",
        "(see map",
        "sun",
        "rain",
    )


def test_scores_for_the_parts_settle_that_options_are_formulas():
    reading = read("Which expression?", "A AND B", "A XOR B", scores={"A": 0.9, "B": 0.1})
    assert reading.atoms == ("A", "B")


def test_overlapping_formulas_are_kept_where_several_may_be_valid():
    question = Question(question="Q", choices=("cat", "dog", "cat OR dog"))
    assert read_question(question, single=False).form == "operators"
    assert read_question(question).form == "plain"


@pytest.mark.parametrize(
    ("text", "choices"),
    [
        ("Q", ["cat", "cat", "Cat", "cat (2)", "", " "]),
        ("Q", ["cat", "cat", "dog", "All of the above"]),
        ("Q", ["cat", "dog", "Both", "All of the above", "Either A or B"]),
        ("Q", ["cat", "None of these", "None of the above"]),
        ("Q", ["None of the above"]),
        ("Q", ["cat AND dog", "cat AND dog", "eel OR ant", "None of the above"]),
        (LISTED, ["I only", "Only I", "Both", "Neither", "II only", "None of these"]),
    ],
)
def test_every_option_can_be_chosen_despite_repeats_and_blanks(text, choices):
    assert all(sole_answers(read(text, *choices)))


def test_the_most_options_allowed_can_be_read():
    choices = [f"answer {n}" for n in range(MAX_OPTIONS - 1)]
    assert read("Q", *choices, "All of the above").atoms == tuple(choices)


def test_rows_past_the_limits_are_refused():
    with pytest.raises(RowError, match="characters"):
        read("Q", "a", paragraph="x" * MAX_ROW_CHARACTERS)
    halves = [" OR ".join(f"{side}{n}" for n in range(MAX_ATOMS // 2 + 1)) for side in "xy"]
    with pytest.raises(RowError, match="atoms"):
        read("Q", *halves, syntax="operators")


WORDS = (
    "1 2 3 0 I II III a b c A B R (a) (1) 1. 2. 3. I. II. , ; ( ) . ? \n and or nor not but only"
    " both either neither all none of the above these except one two true false explains is to"
    " Statement Assertion: Reason: Which many How AND OR NOT cat dog ² İ ٣"
)
phrases = st.lists(st.sampled_from(WORDS.split(" ")), max_size=6).map(" ".join)
texts = st.one_of(phrases, phrases, st.text(max_size=20))
leads = st.sampled_from(["", LISTED, "1. x\n2. y\n3. z\nHow many of these are not true?"])
stock = st.sampled_from(["1 only", "Both", "None of these", "Only two", "cat", "dog", "a and b"])


@settings(max_examples=400)
@given(leads, texts, st.lists(st.one_of(texts, stock), min_size=1, max_size=5))
def test_any_text_gives_a_reading_that_can_be_answered(lead, text, choices):
    reading = read(f"{lead} {text}", *choices)
    assert len(reading.options) == len(choices)
    assert tuple(map(parse_formula, spelled(reading))) == reading.options
    if len(reading.atoms) <= 8:
        assert (any if reading.form == "operators" else all)(sole_answers(reading))


def rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def test_every_option_of_the_real_exams_can_be_the_answer(data):
    for row in rows(data / "exams" / "mmlu-compound.jsonl"):
        assert all(sole_answers(read(row["question"], *row["choices"]))), row["id"]


def test_each_further_form_is_read_as_its_family(data):
    forms = {"digit_ref": "statements", "assertion_reason": "assertion"}
    for row in rows(data / "exams" / "more-forms.jsonl"):
        reading = read(row["question"], *row["choices"])
        assert reading.form == forms.get(row["family"], row["family"])
        assert all(sole_answers(reading))


def test_the_benchmark_is_read_as_operators_from_its_options_alone(data):
    for row in rows(data / "logical-csqa" / "dev-600.jsonl"):
        reading = read(row["question"], *row["choices"])
        assert reading.options == tuple(map(parse_formula, row["choices"]))
