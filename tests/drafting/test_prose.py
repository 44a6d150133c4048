import json
import re
from itertools import product
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from neithernor import RunError, draft_rule, parse_formula
from neithernor.parsing.rules import read_rules

REAL_CRITERIA = Path(__file__).parents[3] / "shared/data/reviews/criteria.jsonl"


def rules_of(text, question=None):
    return read_rules(yaml.load(draft_rule(text, question), yaml.BaseLoader))


def assert_means(text, meaning, question=None):
    """`meaning` stands for each atom by words that only that atom ends with."""
    drafted, expected = rules_of(text, question).worded(""), parse_formula(meaning)
    endings = {
        atom: max((end for end in expected.atoms if atom.endswith(end)), key=len, default=atom)
        for atom in drafted.atoms
    }
    assert sorted(endings.values()) == sorted(expected.atoms), drafted
    for values in product([False, True], repeat=len(expected.atoms)):
        holds = dict(zip(expected.atoms, values, strict=True))
        worded = {atom: holds[end] for atom, end in endings.items()}
        assert drafted.evaluate(worded) == expected.evaluate(holds), drafted


@pytest.mark.parametrize(
    "text",
    [
        "Inclusion criteria:\n- Adults\n- Tests yoga\nExclusion criteria:\n- Reviews\n- Letters",
        "INCLUSION\r\n1. Adults\r\n2. Tests yoga\r\n\r\nEXCLUSION\r\n1. Reviews\r\n2. Letters\r\n",
        "## Include\n* Adults\n* Tests yoga\n## Exclude\n* Reviews or letters",
        "**Criteria for inclusion**\n•\tAdults\n•\tTests yoga\n**Reasons for exclusion**\n"
        "•\tReviews and letters",
        "Include:\nAdults\nTests yoga\nExclude:\nReviews\nLetters",
        "Inclusion criteria: adults; tests yoga. Exclusion criteria: reviews; letters.",
        "- Inclusion:\n  - Adults\n  - Tests yoga\n- Exclusion:\n  - Reviews\n  - Letters",
        "Eligibility criteria\n- Population: adults\n- Intervention: yoga\n- Language: any\n"
        "- Reviews and letters are excluded",
        "We included studies of adults. Studies had to test yoga. We excluded reviews and letters.",
        "Studies were eligible if they (1) included adults and (2) tested yoga. Studies were not "
        "eligible if they were a review or a letter.",
        "To be eligible, a study must:\n a) include adults;\n b) test yoga; and\n"
        " c) not be a review or a letter.",
        "Inclusion criteria:\n- Studies in which the participants are\n  adults\n- Tests yoga\n\n"
        "Exclusion criteria:\nReviews. Letters.",
    ],
)
def test_criteria_mean_the_same_however_they_are_laid_out(text):
    assert_means(text, "adults AND yoga AND NOT (review OR letter)")


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        (
            "Escalate a ticket if the customer is angry or mentions a lawyer, unless it is closed.",
            "(angry OR lawyer) AND NOT the ticket is closed",
        ),
        (
            "Escalate if the site is down.\nEscalate if data was lost.\nDo not escalate tests.",
            "(down OR lost) AND NOT tests",
        ),
        ("If the order is late and the buyer is new, route it to sales.", "late AND new"),
        ("Flag the email if it is rude, if it is long, or if it is late.", "rude OR long OR late"),
        ("Flag posts that sell drugs. Satire is allowed.", "the post sells drugs AND NOT satire"),
        (
            "Remove spam. Criticism is fine as long as it is polite.",
            "spam AND NOT (criticism AND polite)",
        ),
        ("Remove:\n- Spam\n- Threats\nKeep:\n- Jokes", "(spam OR threats) AND NOT jokes"),
        (
            "A post violates the policy if it:\n(a) is rude;\n(b) sells drugs; or\n(c) is spam.",
            "the post is rude OR the post sells drugs OR the post is spam",
        ),
        ("# Rules\n* No spam or ads.\n* Posts must not be rude.", "NOT (spam OR ads OR rude)"),
        ("Posts must be in English unless they are translated.", "English OR translated"),
        ("If a post gives advice, it must cite a source.", "IF advice THEN cites a source"),
        (
            "A claim is covered if the damage was caused by fire or flood. Claims for wear and "
            "tear are not covered.",
            "(fire OR flood) AND NOT wear and tear",
        ),
        (
            "Reject claims that have no receipt, except when they are small.",
            "NOT receipt AND NOT small",
        ),
        ("The text is about cats or dogs, unless it is a joke.", "(cats OR dogs) AND NOT joke"),
        ("Papers about sleep, except reviews.", "sleep AND NOT review"),
        (
            "Escalate when the site is down, when payments fail, or when it is slow.",
            "down OR fail OR slow",
        ),
        ("Any of:\n- it is red\n- it is big", "red OR big"),
        ("None of the following:\n- it is red\n- it is big", "NOT (red OR big)"),
        ("Exactly one of these:\n- it is red\n- it is big", "red XOR big"),
        (
            "Exclusion criteria (all of the following):\n- it is red\n- it is big",
            "NOT (red AND big)",
        ),
        ("Inclusion criteria:\n- it is red, or\n- it is big", "red OR big"),
        (
            "A ticket is urgent if at least two of the following apply:\n1. It is old\n"
            "2. The site is down\n3. Data was lost",
            "AT LEAST 2 OF (old; down; lost)",
        ),
        (
            "Patients must have two or more of the following signs: fever, cough, and rash.",
            "AT LEAST 2 OF (fever; cough; rash)",
        ),
        (
            "Approve the claim when all of the following are true:\n  - it has a receipt\n"
            "  - any of:\n      - the item was lost\n      - the item was stolen\n"
            "  - none of the following apply:\n      - it is late\n      - it is a copy",
            "receipt AND (lost OR stolen) AND NOT (late OR copy)",
        ),
        (
            "Inclusion:\n1. Adults\n2. At least one of:\na) gout\nb) asthma\n3. Written in English",
            "adults AND (gout OR asthma) AND English",
        ),
        (
            "Inclusion:\n1. Any of the following designs:\n1.1 cohort study\n1.2 survey\n2. Adults",
            "(cohort study OR survey) AND adults",
        ),
    ],
)
def test_the_logic_of_prose_is_read(text, meaning):
    assert_means(text, meaning)


@pytest.mark.parametrize(
    ("criterion", "statements"),
    [
        ("Randomised trials", ["the study is a randomised trial"]),
        ("Studies comparing two diets", ["the study compares two diets"]),
        ("Studies that use mice", ["the study uses mice"]),
        ("Studies must report costs", ["the study reports costs"]),
        ("Published after 2010", ["the study was published after 2010"]),
        ("Studies that did not use yoga", ["the study did use yoga"]),
    ],
)
def test_a_criterion_becomes_plain_statements(criterion, statements):
    assert list(rules_of(f"Inclusion criteria:\n- {criterion}").atoms.values()) == statements


def test_each_atom_stands_under_its_sentence():
    drafted = draft_rule("Remove posts that sell drugs or guns. Remove spam.")
    assert (
        "  # Remove posts that sell drugs or guns.\n"
        "  drugs: the post sells drugs\n  guns: the post sells guns\n\n"
        "  # Remove spam.\n  spam: the post contains spam\n"
    ) in drafted


@pytest.mark.parametrize(
    "text",
    [
        "Diese Studie ist randomisiert und wurde mit Kindern oder Erwachsenen durchgeführt",
        "研究对象为成年人",
        " ".join(["very"] * 300),
    ],
)
def test_what_cannot_be_read_stays_one_marked_atom(text):
    (atom,) = rules_of(text).atoms.values()
    assert atom.lower().endswith(text.lower())
    assert "# CHECK: " in draft_rule(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Inclusion criteria:\n- None\n", "states no criterion"),
        ("a b\n" * 20_000, "Give only the criteria"),
        ("".join(" " * 2 * n + "- any of:\n" for n in range(40)), "nested"),
        ("If " + "a, " * 2_000, "a sentence is over"),
        ("absent.txt", "absent.txt: cannot read it"),
    ],
    ids=["empty", "long", "deep", "sentence", "absent"],
)
def test_bad_criteria_are_refused(text, message):
    with pytest.raises(RunError, match=message):
        draft_rule(text)


GRAMMAR = """and or not nor but unless except if when , ; : . ( ) " either both neither no without
    the a it they that with of in is are has must studies patients reports exclude excluded AND NOT
    \x1b # & {a} *b"""
PIECES = [*GRAMMAR.split(), "\n", "\n- ", "\n  1. ", "any of:", "two of the following", "such as"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, *["?"] * 15]), max_size=25))
def test_any_text_gives_a_valid_rule_that_shows_every_word(pieces):
    rare = [f"zorb{'abcdefghijklmnopqrstuvwxyz'[at]}x" for at in range(len(pieces))]
    words = [rare[at] if piece == "?" else piece for at, piece in enumerate(pieces)]
    text = " ".join(["The text is red.\n", *words])
    drafted = draft_rule(text)
    assert read_rules(yaml.load(drafted, yaml.BaseLoader)).atoms
    assert all(word in drafted for word in words if word in rare)
    assert "\x1b" not in drafted


@pytest.mark.skipif(not REAL_CRITERIA.exists(), reason="the reviews' criteria are not here")
def test_real_criteria_give_valid_rules():
    for line in REAL_CRITERIA.read_text().splitlines():
        review = json.loads(line)
        text = (
            f"Inclusion criteria:\n{review['inclusion']}\nExclusion "
            f"criteria:\n{review['exclusion']}"
        )
        assert rules_of(text).atoms


def checks_of(text, question=None):
    return re.findall("# CHECK: (.*)", draft_rule(text, question))


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("You can get a refund if the item is damaged.", "damaged"),
        ("Approve the refund if the item is damaged.", "damaged"),
        ("To qualify, you must be a resident unless a waiver is granted.", "resident OR granted"),
        (
            "You're eligible if you're over 18 and live in Wales.",
            "is over 18 AND lives in Wales",
        ),
        ("If you get a pension you are eligible for the pass.", "the writer gets a pension"),
        ("You can't join unless you own a boat.", "the writer owns a boat"),
        (
            "The reply must:\n- apologise\n- offer a next step\nIt must not:\n- promise cash",
            "the reply apologises AND offers a next step AND NOT promises cash",
        ),
        ("Inclusion:\n- Adults\n\nContraindications:\n- Pregnancy", "adults AND NOT pregnancy"),
        (
            "Inclusion criteria:\n- Adults\n\nExlusion criteria:\n- Smokers",
            "adults AND NOT smokers",
        ),
        ("Inclusion criteria (at least one):\n- Has asthma\n- Has eczema", "asthma OR eczema"),
        ("Inclusion criteria (either):\n- Has asthma\n- Has eczema", "asthma OR eczema"),
        ("Exclusion criteria (both):\n- Has asthma\n- Has eczema", "NOT (asthma AND eczema)"),
        ("Flag a ticket if it mentions a bill or a fee, but not both.", "bill XOR fee"),
        (
            "| Inclusion | Exclusion |\n|---|---|\n| Adults | Children |\n| Trials | |\n| | Rats |",
            "adults AND trial AND NOT (children OR rats)",
        ),
        ("Inclusion\tExclusion\nAdults\tChildren\n\tRats", "adults AND NOT (children OR rats)"),
    ],
)
def test_a_plain_structure_needs_no_check(text, meaning):
    assert_means(text, meaning)
    assert checks_of(text) == []


@pytest.mark.parametrize(
    ("text", "question", "meaning"),
    [
        ("You pay no fee if you are a student.", "Do I pay a fee?", "NOT student"),
        ("You are exempt if you are a student.", "Do I have to pay?", "NOT student"),
        ("You must register if you sell boats.", "Do I need to register?", "sells boats"),
        ("If you retire, you get a pension, not a grant.", "Do I get a pension?", "retires"),
        ("You must own a boat to qualify.", "Can I join?", "owns a boat"),
        ("Your grant will end unless you study.", "Will my grant end?", "NOT studies"),
        ("You can join if you sail. Call us if you are lost.", "Can I join?", "sails"),
        ("You can't join if you:\n* smoke\n* don't sail", "Can I join?", "NOT smokes AND sails"),
        ("You can join if you're:\n* a pilot\n* a sailor", "Can I join?", "pilot OR sailor"),
        ("You can join if you:\n* own a boat\n* can swim", "Can I join?", "boat AND can swim"),
        (
            "The fund helps farmers with flooded land.",
            "Is it for me?",
            "a farmer with flooded land",
        ),
        ("Those who own a boat may moor it here.", "Can I moor?", "the writer owns a boat"),
        ("# You're from Peru\nYou can't join.", "Can I join?", "NOT from Peru"),
    ],
)
def test_yes_is_the_questions_yes(text, question, meaning):
    assert_means(text, meaning, question)


@pytest.mark.parametrize(
    ("text", "passage"),
    [
        ("Inclusion:\n- Adults\n\nDeal breakers:\n- Smokers", "Deal breakers:"),
        ("Inclusion:\n- Adults\n- Blinding is not required", "Blinding is not required"),
        ("Inclusion:\n- Adults\n- Studies need not be blinded", "Studies need not be blinded"),
        ("You can join if you sail. Dogs bring their own food.", "Dogs bring their own food."),
        ("You can join if:\n- you sail\n- you swim", "You can join if:"),
        ("Posts must not contain links, except to the wiki.", ""),
        ("Claims over $500 must have a receipt.", ""),
        ("Inclusion:\n- Trials\n- Surveys", "Surveys"),
        ("Include studies of sleep, but exclude letters.", ""),
        ("Include trials of yoga. Also include letters.", "Also include letters."),
        ("Escalate tickets about tax, but not tickets from staff.", ""),
        ("Exclude letters. However, keep them if they are long.", "they are long."),
        ("Remove posts that are rude and cruel or that sell guns.", ""),
        ("Inclusion:\n- paid >= 5", "paid >= 5"),
    ],
)
def test_a_guess_is_marked_at_its_passage(text, passage):
    assert f"{passage or text}\n  # CHECK: " in draft_rule(text)


def test_what_is_not_required_is_no_criterion():
    assert_means("Inclusion:\n- Adults\n- Studies do not have to be blinded", "adults")


def test_a_comparison_stays_as_written():
    assert_means("Inclusion criteria:\n- paid >= 5", "paid >= 5")


def test_three_actions_become_outcomes():
    rules = rules_of("Approve if it is red.\nEscalate if it is big.\nDeny if it is old.")
    assert list(rules.outcomes) == ["approve", "escalate", "deny", "other"]
    assert str(rules.worded("escalate")) == "the text is big AND NOT the text is red"


def test_a_persons_own_account_is_read_as_facts():
    kinds = [spec.kind for spec in rules_of("You can join if you sail.").specs.values()]
    assert kinds == ["fact"]
    assert [spec.kind for spec in rules_of("Remove spam.").specs.values()] == [None]


def test_a_draft_says_what_yes_means_and_ends_with_two_cases():
    drafted = draft_rule("You can't join if you smoke or you don't sail.")
    assert '# "yes" means: You can join.\n' in drafted
    assert drafted.endswith(
        '# A case that gets "yes":\n#   false: the writer smokes\n#   true:  the writer sails\n#\n'
        '# A case that gets "no":\n#   false: the writer sails\n'
    )


def test_a_rule_that_nothing_can_meet_is_marked():
    assert checks_of("Include:\n- Adults\nExclude:\n- Adults") == ['no case gets "yes".']


def test_a_range_becomes_a_value_and_one_that_cannot_is_marked():
    rules = rules_of("You can join if you are aged 18 to 65.")
    ((name, question),) = rules.values.items()
    assert (question.ask, question.type) == ("How old is the writer?", "number")
    assert list(rules.atoms.values()) == [f"18 <= `{name}` <= 65"]
    assert "holds a range" in checks_of("You can join if you got 3 to 5 on it.")[0]
