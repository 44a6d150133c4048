import pytest
from readings import read, sole_answers

FACTS = ["Owls hunt at night.", "Pi is about 3.14.", "A leap year has 366 days."]
THREE = "Consider these statements:\n1. {}\n2. {}\n3. {}\nWhich are correct?".format(*FACTS)
ROMAN = "Which are true?\nI. {}\nII. {}\nIII. {}".format(*FACTS)
TWO = "Statement I: {}\nStatement II: {}".format(*FACTS)
COUNT = "1. {}\n2. {}\n3. {}\nHow many of the above statements are correct?".format(*FACTS)
LABELS = {
    "1 2 3": ["{}.", "{})", "({})", "[{}]", "{}:", "{} -", "S{}:", "Statement {} |", "**{}.**"],
    "I II III": ["{}.", "({})", "Statement-{}:", "STATEMENT {} :", "Statement ({}):", "{}:"],
    "i ii iii": ["({})", "{})", "{}."],
    "a b c": ["({})", "{})", "{}."],
    "A B C": ["{}.", "({})", "Statement {}:"],
    "P Q R": ["{}:", "({})", "{}."],
}


@pytest.mark.parametrize("gap", ["\n", " ", "\r\n\r\n", "\t"])
@pytest.mark.parametrize(
    ("labels", "style"), [(labels, style) for labels in LABELS for style in LABELS[labels]]
)
def test_every_label_style_gives_the_same_reading(labels, style, gap):
    one, two, three = labels.split()
    lines = [f"{style.format(n)} {fact}" for n, fact in zip(labels.split(), FACTS, strict=True)]
    text = gap.join(["Think of 2 or 3 things:", *lines, "Which of the above is/are correct?"])
    reading = read(text, f"{one} only", f"{two} and {three}", f"{one}, {two} and {three}")
    assert sole_answers(reading, FACTS) == ["TFF", "FTT", "TTT"]
    assert (reading.stem, reading.atoms_are) == ("Think of 2 or 3 things:", "statement")


@pytest.mark.parametrize(
    ("option", "meaning"),
    [
        ("Only 1", "TFF"),
        ("1 alone", "TFF"),
        ("1", "TFF"),
        ("1,2 & 3", "TTT"),
        ("1 AND 3 ONLY", "TFT"),
        ("(1) and (3) only.", "TFT"),
        ("I, II, and III", "TTT"),
        ("I and III, only", "TFT"),
        ("1 to 3", "TTT"),
        ("Both 1 & 3 are true", "TFT"),
        ("1 and 3 both", "TFT"),
        ("Statements 1 and 3 are correct", "TFT"),
        ("Only statement 3 is incorrect", "TTF"),
        ("Only the first statement is true", "TFF"),
        ("1 and 3 are correct, while 2 isn't", "TFT"),
        ("1 and 2 but not 3", "TTF"),
        ("1 - True, 2 - False, 3 - True", "TFT"),
        ("T, F, T", "TFT"),
        ("TFT", "TFT"),
        ("True; False; False", "TFF"),
        ("Yes No Yes", "TFT"),
        ("All except 3", "TTF"),
        ("All of the above except 1", "FTT"),
        ("All but 3", "TTF"),
        ("All of the above", "TTT"),
        ("All 1, 2 and 3", "TTT"),
        ("All the three statements are correct", "TTT"),
        ("All are false", "FFF"),
        ("None", "FFF"),
        ("None of the statements is true", "FFF"),
        ("No statement is correct", "FFF"),
        ("Neither 1 nor 2 nor 3", "FFF"),
        ("Neither 1 nor 2", "FFT FFF"),
        ("Either 1 or 3", "TFT TFF FFT"),
        ("1 or 3, but not both", "TFF FFT"),
        ("Only one of them", "TFF FFT"),
        ("Exactly 2 of the statements are true", "TTF TFT FTT"),
        ("More than one of the above", "TTT TTF TFT FTT"),
    ],
)
def test_an_option_means_its_exact_set(option, meaning):
    assert sole_answers(read(THREE, option, "2 only"), FACTS) == [meaning, "FTF"]


def test_counts_may_be_words_or_digits():
    expected = ["TFF FTF FFT", "TTF TFT FTT", "TTT", "FFF"]
    for choices in (
        ["Only one", "Only two", "All three", "None"],
        ["One", "Two", "Three", "Zero"],
        ["1", "2", "3", "0"],
        ["Only 1", "Only 2 statements", "All 3", "None of the above"],
    ):
        reading = read(COUNT, *choices)
        assert (reading.form, sole_answers(reading, FACTS)) == ("count", expected)


def test_none_of_these_means_that_no_other_option_is_true():
    reading = read(ROMAN, "I only", "I and II", "I, II and III", "None of these")
    assert sole_answers(reading, FACTS)[3] == "TFT FTT FTF FFT FFF"


def test_options_may_carry_their_own_labels():
    reading = read(ROMAN, "(a) I only", "(b) II only", "(c) Both (a) and (b)", "(d) III only")
    assert sole_answers(reading, FACTS) == ["TFF", "FTF", "TTF", "FFT"]


def test_a_label_that_opens_every_option_is_not_taken_for_the_options_own():
    text = "Which are true? (a) {} (b) {} (c) {}".format(*FACTS)
    reading = read(text, "(a) only", "(b) and (c)", "(c) only")
    assert sole_answers(reading, FACTS) == ["TFF", "FTT", "FFT"]


@pytest.mark.parametrize(
    "choices",
    [
        (
            "Both Statement I and Statement II are true",
            "Both Statement I and Statement II are false",
            "Statement I is true but II is false",
            "Statement I is incorrect but Statement II is correct.",
        ),
        ("Both are correct", "Neither is correct", "Only I", "Only II"),
        ("Both 1 and 2", "Neither 1 nor 2", "1 is right, 2 is wrong", "1 is false, but 2 is not"),
        ("Both statements are true.", "Both false", "First true, second false", "The second only"),
        ("true, true", "FALSE, FALSE", "True and False", "False / True"),
        ("Both follow", "Neither follows", "Only conclusion I follows", "Only II follows"),
    ],
)
def test_two_statements_give_four_cases(choices):
    assert sole_answers(read(TWO, *choices), FACTS[:2]) == ["TT", "FF", "TF", "FT"]


CLAIM, REASON = "Bread rises.", "The yeast gives off gas."
BECAUSE = "Bread rises because the yeast gives off gas."


@pytest.mark.parametrize(
    "text",
    [
        "Assertion (A): {}\nReason (R): {}",
        "Assertion: {} Reason: {}",
        "ASSERTION A : {}\nREASON R : {}",
        "A: {}\nR: {}",
        "Statement I (Assertion): {} Statement II (Reason): {}",
        "Statement-1: {} because Statement-2: {}",
        "Given below are two statements: one is labelled as Assertion (A) and the other is labelled"
        " as Reason (R).\nAssertion (A): {}\nReason (R): {}\nIn the light of the above statements,"
        " choose the most appropriate answer from the options given below:",
        "Given below are two statements, one labelled Assertion A and the other labelled Reason R."
        " Assertion A: {} Reason R: {} In the light of the above, choose the correct answer.",
    ],
)
@pytest.mark.parametrize(
    "choices",
    [
        (
            "Both (A) and (R) are true and (R) is the correct explanation of (A)",
            "Both (A) and (R) are true but (R) is NOT the correct explanation of (A)",
            "(A) is true but (R) is false",
            "(A) is not correct but (R) is correct",
        ),
        (
            "If both assertion and reason are true and the reason is a correct explanation",
            "If both assertion and reason are true, but reason does not explain the assertion.",
            "Assertion is correct, reason is incorrect",
            "Assertion (A) is false but Reason (R) is true.",
        ),
        (
            "Statement-1 is True, Statement-2 is True; Statement-2 is a correct explanation for"
            " Statement-1",
            "Both are individually true, but II is not the correct reason for I",
            "Statement-1 is True, Statement-2 is False",
            "A is false, R is true",
        ),
    ],
)
def test_an_explanation_is_a_third_atom_that_needs_both(text, choices):
    reading = read(text.format(CLAIM, REASON), *choices)
    assert sole_answers(reading, [CLAIM, REASON, BECAUSE]) == ["TTT", "TTF", "TFF", "FTF"]
    assert (reading.form, reading.stem, reading.atoms_are) == ("assertion", "", "statement")


def test_two_reasons_may_each_explain_the_claim():
    reading = read(
        f"Statement-I: {CLAIM}\nStatement-II: {REASON}\nStatement-III: It is salted.",
        "Both Statement-II and Statement-III are correct and both of them explain Statement-I",
        "Both Statement-II and Statement-III are correct, but only one of them explains"
        " Statement-I",
        "Only one of the Statements II and III is correct and that explains Statement-I",
        "Neither Statement-II nor Statement-III is correct",
    )
    atoms = [CLAIM, REASON, "It is salted.", BECAUSE, "Bread rises because it is salted."]
    assert sole_answers(reading, atoms) == ["TTTTT", "TTTTF TTTFT", "TTFTF TFTFT", "TFFFF FFFFF"]


@pytest.mark.parametrize(
    ("lead", "closing", "stem", "meaning"),
    [
        ("Which of these is NOT a bird?", "", "Which of these is a bird?", "FT"),
        ("Which of the following don't fly?", "", "Which of the following do fly?", "FT"),
        ("All of the following fly EXCEPT:", "", "Which of the following fly?", "FT"),
        ("On birds:", "Which of the above statements is/are incorrect?", "On birds:", "FT"),
        ("On birds:", "Select the false statement(s).", "On birds:", "FT"),
        ("Identify the incorrect statements.", "Choose the correct option:", "", "FT"),
        (
            "Which are not birds?",
            "Select the answer using the code below.",
            "Which are birds?",
            "FT",
        ),
        ("", "Which of the above are birds?", "Which of the following are birds?", "TF"),
        ("", "which of the above can sing ?", "Which of the following can sing ?", "TF"),
        ("Which are birds?", "Codes:", "Which are birds?", "TF"),
        ("Which is true of birds that do not fly?", "", None, "TF"),
        ("Which explains why emus cannot fly?", "", None, "TF"),
        ("A bat is not a bird. Which are birds?", "", None, "TF"),
        ("Which has the largest number of feathers?", "", None, "TF"),
    ],
)
@pytest.mark.parametrize("gap", ["\n", " "])
def test_the_stem_is_positive_and_has_no_list_or_instruction(lead, closing, stem, meaning, gap):
    reading = read(gap.join([lead, "1. Wren", "2. Moth", closing]), "1 only", "Both 1 and 2")
    assert reading.stem == (lead if stem is None else stem)
    assert sole_answers(reading, ["Wren", "Moth"])[0] == meaning


def test_a_count_of_what_is_not_so_counts_false_statements():
    reading = read(
        "1. Wren\n2. Moth\n3. Emu\nHow many of the above are not birds?", "Only one", "All three"
    )
    assert reading.stem == "Which of the following are birds?"
    assert sole_answers(reading, ["Wren", "Moth", "Emu"]) == ["TTF TFT FTT", "FFF"]


def test_an_options_own_verdict_is_not_negated_twice():
    reading = read(f"{TWO}\nWhich is incorrect?", "Only I is incorrect", "Both are incorrect")
    assert sole_answers(reading, FACTS[:2]) == ["FT", "FF"]


def test_scenarios_are_asked_about_one_at_a_time():
    reading = read(
        "In which of these two scenarios is the act wrong?"
        " Scenario 1 | I lied. Scenario 2 | I ate.",
        *["Wrong, Wrong", "Wrong, Not wrong", "Not wrong, Wrong", "Not wrong, Not wrong"],
    )
    assert reading.stem == "In which scenario is the act wrong?"
    assert sole_answers(reading, ["I lied.", "I ate."]) == ["TT", "TF", "FT", "FF"]


@pytest.mark.parametrize(
    ("text", "statements"),
    [
        ("1. It is 1.5 m long. 2. It weighs 2.25 kg.", ["It is 1.5 m long.", "It weighs 2.25 kg."]),
        ("1. One and one is 2. 2. Two is even.", ["One and one is 2.", "Two is even."]),
        ("1. Two is even. 2. Its successor is 3. It is odd.", None),
        ("After World War I. I. Maps changed. II. Prices rose.", ["Maps changed.", "Prices rose."]),
        (
            "I. It followed World War II. II. It failed.",
            ["It followed World War II.", "It failed."],
        ),
        ("(1) f(2) = 4, and (2) f(1) = 1", ["f(2) = 4", "f(1) = 1"]),
        ("Pick:\n1 Salt dissolves\n2 Sand floats", ["Salt dissolves", "Sand floats"]),
        ("1.Salt dissolves\n2) Sand\nfloats", ["Salt dissolves", "Sand floats"]),
        (
            "1. Salt dissolves\n2. Sand floats\nAssume pure water.",
            ["Salt dissolves", "Sand floats"],
        ),
        ("Steps: (a) stir (b) wait. Then: I. It sets. II. It cracks.", ["It sets.", "It cracks."]),
        ("1. It is red.\n2. It is red.", ["It is red.", "It is red. (2)"]),
        ("1. Vitamin A.\n2. E. coli\n", ["Vitamin A.", "E. coli"]),
    ],
)
def test_numbers_and_letters_inside_statements_are_not_labels(text, statements):
    statements = statements or ["Two is even.", "Its successor is 3. It is odd."]
    assert sole_answers(read(text, "1 only", "Both 1 and 2"), statements) == ["TF", "TT"]


@pytest.mark.parametrize(
    ("text", "choices"),
    [
        ("Which fly? a) Wren b) Moth c) Eel", ["ab", "abc"]),
        ("Which fly? ① Wren ② Moth ③ Eel", ["①②", "①②③"]),
        ("Which fly? Ⅰ. Wren Ⅱ. Moth Ⅲ. Eel", ["Ⅰ and Ⅱ", "Ⅰ, Ⅱ and Ⅲ"]),
        ("1. Wren 2. Moth 3. Eel To flee, which of the above fly?", ["1 and 2", "All"]),
        ("Among (i) Wren (ii) Moth (iii) Eel, the number of fliers is", ["2", "3"]),
        ("1. Wren\n2. Moth\n3. Eel\nHow many can fly?", ["Two", "Three"]),
    ],
)
def test_terse_lists_are_read_too(text, choices):
    reading = read(text, *choices)
    two, three = sole_answers(reading, ["Wren", "Moth", "Eel"])
    assert (two.split()[0], three) == ("TTF", "TTT")
    assert "fl" in reading.stem and "many" not in reading.stem and "number" not in reading.stem


def test_code_before_the_list_stays_as_written():
    lead = "Read this:\n\nfor i in range(3):\n    total += i\n\nWhich hold afterwards?"
    assert read(f"{lead}\nI. total == 3\nII. i == 3", "I only", "II only").stem == lead


def test_an_ordinary_option_beside_labels_can_be_chosen():
    reading = read(TWO, "I only", "II only", "Both", "Neither", "It depends on the year")
    assert all(sole_answers(reading))
    assert "It depends on the year" in reading.notes[0]


@pytest.mark.parametrize(
    ("text", "choices"),
    [
        ("Arrange by size: 1. Ant 2. Cat 3. Ox", ["1, 2, 3", "3, 2, 1", "2, 1, 3"]),
        ("Oldest first: I. Ant II. Cat III. Ox", ["I-II-III", "III-I-II", "II-I-III"]),
        ("Rank them: (a) Ant (b) Cat (c) Ox", ["a > b > c", "c > b > a"]),
        ("Which sequence? 1. Dig 2. Sow 3. Mow 4. Eat", ["1, 2, 4", "3, 1, 4"]),
        ("Match: A. Ant B. Cat 1. Purrs 2. Digs", ["A-1, B-2", "A-2, B-1"]),
        ("Match: A. Ant B. Cat 1. Purrs 2. Digs", ["(A) (2), (B) (1)", "(A) (1), (B) (2)"]),
        ("Match: A. Ant B. Cat 1. Purrs 2. Digs", ["1 2", "2 1"]),
        ("Steps: 1. Set x to 1. 2. Double x. What is x?", ["1", "2", "3", "4"]),
        ("Given (1) x + y = 3 and (2) xy = 2, find x and y.", ["1 and 2", "2 only", "1 only"]),
        ("1. Set x to 1.\n2. Double x.\nWhat is printed?", ["One", "Two"]),
        ("Which are true? 1. Ants dig. 2. Cats purr.", ["1 and 3", "2 and 3", "1 and 2", "1 only"]),
        (
            "Is x even? (1) x > 2 (2) x < 4",
            ["Statement (1) alone is sufficient", "Statement (2) alone is sufficient"],
        ),
    ],
)
def test_orders_matches_and_values_stay_plain(text, choices):
    reading = read(text, *choices)
    assert (reading.form, reading.atoms, reading.stem) == ("plain", tuple(choices), text)
