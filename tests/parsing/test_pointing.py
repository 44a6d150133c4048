import pytest
from readings import read, sole_answers

PETS = ["cat", "dog", "eel"]


@pytest.mark.parametrize(
    ("option", "meaning"),
    [
        ("All of the above", "TTT"),
        ("ALL OF THESE.", "TTT"),
        ("All", "TTT"),
        ("All three", "TTT"),
        ("Any of the above", "TTT"),
        ("All of the above make good pets", "TTT"),
        ("All the answers are correct", "TTT"),
        ("A, B, and C", "TTT"),
        ("None of the above", "FFF"),
        ("none of these", "FFF"),
        ("None of the other answers", "FFF"),
        ("All of the above are wrong", "FFF"),
        ("both a and c", "TFT"),
        ("BOTH A AND C", "TFT"),
        ("Both (1) and (3)", "TFT"),
        ("Options 1 and 3", "TFT"),
        ("(A) & (C) only", "TFT"),
        ("a. and c. above", "TFT"),
        ("Either A or C", "TFT"),
        ("A and B but not C", "TTF"),
        ("All of the above except B", "TFT"),
        ("Both cat and eel", "TFT"),
        ("both the dog and the cat.", "TTF"),
        ("neither cat nor dog", "FFF"),
        ("More than one of the above", "TTT TTF TFT FTT"),
    ],
)
def test_a_plain_option_beside_a_pointer_means_that_one_alone(option, meaning):
    reading = read("Which is a pet?", *PETS, option)
    assert sole_answers(reading, PETS) == ["TFF", "FTF", "FFT", meaning]
    assert not reading.notes


@pytest.mark.parametrize(
    "pair",
    [
        ("Both.", "Neither."),
        ("Both of these", "None of these"),
        ("Both A and B are correct", "Neither A nor B"),
        ("BOTH A AND B", "NEITHER A NOR B"),
        ("Both", "None"),
        ("Both cat and dog are correct", "Neither cat nor dog is correct"),
        ("cat and dog", "Neither cat nor dog"),
    ],
)
def test_both_and_neither_cover_two_options(pair):
    reading = read("Which purrs?", "cat only", "dog only", *pair)
    assert sole_answers(reading, PETS[:2]) == ["TF", "FT", "TT", "FF"]


def test_several_pointers_leave_room_for_each_other():
    choices = [
        f"{n}) {text}"
        for n, text in zip(
            "abcdef", [*PETS, "a and c", "All of the above", "None of the above"], strict=True
        )
    ]
    reading = read("Which is a pet?", *choices)
    assert sole_answers(reading, PETS) == ["TFF", "FTF", "FFT", "TFT", "TTT", "FFF"]


def test_a_shuffled_pointer_still_covers_every_option():
    reading = read("Which is a pet?", "All of the above", *PETS)
    assert sole_answers(reading, PETS)[0] == "TTT"


def test_a_shared_word_belongs_to_both_parts():
    reading = read("Which?", "Red wine", "White wine", "Both red and white wine")
    assert sole_answers(reading, ["Red wine", "White wine"]) == ["TF", "FT", "TT"]


@pytest.mark.parametrize(
    ("text", "stem"),
    [
        ("Which of the following is not a pet?", "Which of the following is a pet?"),
        ("Ann has no yard. Which can't she keep?", "Ann has no yard. Which can she keep?"),
        ("Pets include all of the following except", "Pets include which of the following?"),
        ("Which statement about pets is FALSE?", "Which statement about pets is true?"),
    ],
)
def test_a_negative_question_is_asked_in_the_positive(text, stem):
    reading = read(text, *PETS, "None of the above", "Both A and B")
    assert reading.stem == stem
    assert sole_answers(reading, PETS) == ["FTT", "TFT", "TTF", "TTT", "FFT"]


@pytest.mark.parametrize(
    "text",
    [
        "What fraction of the pets is not fed?",
        "What is wrong with keeping a fox?",
        "Which pet suits a flat that is not heated?",
        "Which of these shows the pet is not well?",
        "A pet, which was not fed, ran off. It was a",
        "Which pet swims and does not bite?",
    ],
)
def test_a_negation_that_is_not_the_question_stays_in_the_stem(text):
    reading = read(text, *PETS, "None of the above")
    assert (reading.stem, sole_answers(reading, PETS)[0]) == (text, "TFF")


def test_a_pointer_with_its_own_verdict_is_not_negated():
    reading = read("Which is not a pet?", *PETS, "All of the above are pets")
    assert sole_answers(reading, PETS) == ["FTT", "TFT", "TTF", "TTT"]


def test_letters_that_are_the_options_own_text_are_not_places():
    reading = read("Who won?", "B only", "A only", "C only", "Both A and C")
    assert sole_answers(reading, ["A", "B", "C"])[3] == "TFT"


def test_plain_english_compounds_share_their_atoms():
    reading = read(
        "The fruit is", "Sweet but not ripe", "Ripe but not sweet", "Both sweet and ripe",
        "Neither sweet nor ripe",
    )  # fmt: skip
    assert sole_answers(reading, ["Sweet", "ripe"]) == ["TF", "FT", "TT", "FF"]


def test_short_compounds_are_split_though_no_other_option_repeats_their_parts():
    reading = read("Serve", "either tea or coffee", "neither milk nor juice", "ice but not lemon")
    expected = ["tea OR coffee", "NEITHER milk NOR juice", "ice AND NOT lemon"]
    assert list(map(str, reading.options)) == expected


def test_a_bare_join_is_logic_where_a_marked_one_shares_a_part():
    options = (
        "Lisbon and Madrid",
        "neither Lisbon nor Rome",
        "Rome or Paris",
        "Bosnia and Herzegovina",
    )
    reading = read("Which are in Spain?", *options)
    assert reading.atoms == ("Lisbon", "Madrid", "Rome", "Paris", "Bosnia and Herzegovina")
    assert str(reading.options[1]) == "NEITHER Lisbon NOR Rome"


@pytest.mark.parametrize(
    "choices",
    [
        ["salt and pepper", "oil and vinegar", "salt", "bread or rice"],
        ["1 and 3", "2 and 3", "1", "2"],
        ["K", "D", "B12", "A and C"],
        ["Both wages and prices rise.", "Both wages and prices fall.", "Nothing changes."],
        ["both foxes and wolves are dogs", "cats purr"],
        ["a gift but not a loan under the old rules", "neither a debt nor a fee"],
        ["0", "[]", "An error", "None"],
        ["cat", "dog", "eel", "Both C and D"],
        ["All of the cats", "None of the dogs", "Both eels"],
        ["Yes", "No"],
        ["True", "False"],
    ],
)
def test_what_is_not_logic_stays_whole(choices):
    reading = read("Which?", *choices)
    assert (reading.form, reading.atoms) == ("plain", tuple(choices))


def test_an_uncertain_reading_is_noted():
    assert "Both C and D" in read("Which?", *PETS, "Both C and D").notes[0]
    assert not read("Which?", *PETS).notes


@pytest.mark.parametrize("pointer", ["All of the above", "None of these"])
def test_an_option_that_names_a_pointer_is_one_atom(pointer):
    odd = f"{pointer} but not dog"
    reading = read("Which is a pet?", "cat", "dog", pointer, odd)
    assert (reading.form, reading.atoms) == ("pointing", ("cat", "dog", odd))
    assert all(sole_answers(reading))
    assert odd in reading.notes[0]
