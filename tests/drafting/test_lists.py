import pytest

from neithernor.drafting.lists import split_list
from neithernor.logic.formula import And, Atom, Or


def spelled_out(shared, items):
    return tuple(Atom(shared.format(item)) for item in items.split("|"))


@pytest.mark.parametrize(
    ("shared", "listed", "items"),
    [
        ("the study tests {}", "aspirin, ibuprofen or naproxen", "aspirin|ibuprofen|naproxen"),
        ("Does the study test {}?", "yoga or pilates", "yoga|pilates"),
        ("Are you in {}?", "Kosovo, Serbia, or Turkey", "Kosovo|Serbia|Turkey"),
        ("the text mentions {}", "Paris, Rome, or New York", "Paris|Rome|New York"),
        ("it tests {}", "zinc and/or iron", "zinc|iron"),
        ("the writer asks for {}", "a refund or exchange", "a refund|an exchange"),
        ("the writer wants {}", "either a refund or a gift card", "a refund|a gift card"),
        ("the patients have {}", "arthritis or back pain", "arthritis|back pain"),
        ("the patients have {}", "allergic rhinitis or urticaria", "allergic rhinitis|urticaria"),
        ("they have {}", "hay fever or an itchy rash", "hay fever|an itchy rash"),
        ("it tests {}", "a statin or another heart drug", "a statin|another heart drug"),
        ("the study tests {} steroids in adults", "oral or topical", "oral|topical"),
        ("the patient has a history of {}", "stroke, gout or cancer", "stroke|gout|cancer"),
        ("the item was {}", "lost, stolen or damaged", "lost|stolen|damaged"),
    ],
)
def test_each_item_gets_the_shared_words(shared, listed, items):
    assert split_list(shared.format(listed)) == Or(spelled_out(shared, items))


@pytest.mark.parametrize(
    ("shared", "listed", "items"),
    [
        ("the patient has no {}", "gout or asthma", "gout|asthma"),
        ("it does not mention {}", "tea or milk", "tea|milk"),
        ("the house uses {}", "both gas and electricity", "gas|electricity"),
    ],
)
def test_every_part_must_hold_under_a_negation_or_a_plain_and(shared, listed, items):
    assert split_list(shared.format(listed)) == And(spelled_out(shared, items))


@pytest.mark.parametrize(
    "atom",
    [
        "",
        "the study is not a review",
        "the text is about research and development",
        "the paper is about cats and dogs",
        "it does not have a receipt and a photo",
        "the patients are 18 or older",
        "the patients are eighteen or older",
        "the writer was born on or before 5 August",
        "the study is about the link between sleep and memory",
        "the study tests a painkiller (aspirin or naproxen)",
        "the study tests painkillers such as aspirin or ibuprofen",
        "the study compares aspirin or placebo",
        "the item is opened or not",
        'genre == "rock or pop"',
        "the patients have chest or back pain",
        "the patients have acute kidney or liver failure",
        "the patients have severe pain or bleeding",
        "the patients have type 1 or type 2 diabetes",
        "the study tests vitamin C or D",
        "the writer is on maternity, adoption or paternity leave",
        "the writer has a credit or a debit card",
        "the writer lives in North or South America",
        "the study measures quality of life or pain",
        "the study measures pain or length of stay",
        "the patient takes drugs or smokes",
        "the post mentions drugs or glorifies violence",
        "the case report mentions cats or big dogs",
        "the study includes only adults or children",
        "the patients lack iron or zinc",
        "the patients are free of gout or asthma",
        "the patients are without gout or asthma",
        "the patients are non-smokers or drinkers",
        "the patient has stopped smoking or drinking",
        "the item isn't red or blue",
        "the writer can choose tea or coffee",
        "the item is red, large",
        "the writer gets Housing or Child Benefit",
        "the item is red and large or blue",
    ],
)
def test_what_has_another_reading_stays_whole(atom):
    assert split_list(atom) is None
