import pytest
from models import T5

from neithernor import Reasoner, RowError, RunError
from neithernor.backends.onnx.embedder import Embedder

CAT, RAIN = "Mia's cat is black.", "It rained all week in the hills."
PASSAGE = f"{RAIN} Taxes rose by a tenth. {CAT} The train to the coast was late."
QUESTION = "What does the text say?"
CHOICES = ["the pet is dark AND NOT the weather was wet", "the weather was wet"]


def prompt_about(server, atom):
    (text,) = {call.text for call in server.calls if atom in call.text}
    return text


def ask(server, passage=PASSAGE, **settings):
    return Reasoner(base_url=server.url, **settings).ask(QUESTION, CHOICES, context=passage)


@pytest.mark.parametrize(
    "passage",
    [
        PASSAGE,
        PASSAGE.replace(". ", ".\r\n"),
        PASSAGE.replace("Taxes rose by a tenth.", '"Taxes rose by a tenth."'),
        PASSAGE.replace(" Taxes rose by a tenth. ", " Taxes\n\n"),
    ],
)
def test_each_atom_is_judged_on_its_own_nearest_sentence(server, passage):
    ask(server, passage, sentences=1)
    assert prompt_about(server, "pet is dark").startswith(f"{CAT}\n\n")
    assert prompt_about(server, "weather was wet").startswith(f"{RAIN}\n\n")


def test_sentences_keep_their_order(server):
    ask(server, f"The dog is brown. Taxes rose by a tenth. {CAT} Shares fell.", sentences=2)
    assert prompt_about(server, "pet is dark").startswith(f"The dog is brown. {CAT}\n\n")


def test_a_short_passage_is_left_as_it_is(server):
    ask(server, f"{CAT}\n{RAIN}", sentences=2)
    assert prompt_about(server, "pet is dark").startswith(f"{CAT}\n{RAIN}\n\n")


def test_a_cached_run_embeds_nothing(server, monkeypatch):
    first = ask(server, sentences=1)
    monkeypatch.delattr(Embedder, "_loaded")
    assert ask(server, sentences=1) == first


def test_a_passage_past_the_window_is_answered_by_a_real_model():
    filler = [f"Train {number} left the station on time." for number in range(200)]
    passage = " ".join([*filler[:150], CAT, *filler[150:]])
    asked = "What colour is Mia's cat?", ["black", "white"]
    with pytest.raises(RowError, match="--sentences"):
        Reasoner(T5).ask(*asked, context=passage)
    found = Reasoner(T5, sentences=1).ask(*asked, context=passage)
    assert (
        found.atoms == Reasoner(T5, cache=False, reading="separate").ask(*asked, context=CAT).atoms
    )


def test_a_profile_keeps_the_count(server):
    rows = [
        {"question": f"{QUESTION} ({n})", "context": PASSAGE, "choices": CHOICES, "answer": key}
        for n, key in enumerate("AB" * 10)
    ]
    profile = Reasoner(base_url=server.url, sentences=1).fit(rows, calibrator="platt")
    server.requests.clear()
    ask(server, profile=profile)
    assert prompt_about(server, "pet is dark").startswith(f"{CAT}\n\n")
    with pytest.raises(RunError, match="fitted with --sentences 1"):
        ask(server, profile=profile, sentences=2)


def test_eval_compares_it_with_the_whole_passage(server):
    server.score = lambda text: 0.8 if CAT in text else 0.2
    rows = [{"question": QUESTION, "context": PASSAGE, "choices": CHOICES, "answer": "A"}]
    evaluation = Reasoner(base_url=server.url).evaluate(rows, compare="sentences=1")
    whole, shortened, _ = evaluation.methods
    assert (whole.overall.accuracy.value, shortened.overall.accuracy.value) == (0, 1)


def test_screening_takes_it_too(server, run, jsonl):
    table = jsonl([{"text": PASSAGE}], "table.jsonl")
    flags = "--text", "text", "--sentences", 1, "--base-url", server.url
    assert run("screen", table, "--rule", "the pet is dark", *flags).status == 0
    assert prompt_about(server, "pet is dark").startswith(f'Text: "{CAT}"')


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sentences": 0}, "1 or more"),
        ({"sentences": 3, "profile": "commonsense"}, "no --sentences"),
    ],
)
def test_a_count_that_cannot_be_used_is_refused(settings, message):
    with pytest.raises(RunError, match=message):
        Reasoner(**settings)


def test_an_abbreviation_ends_no_sentence(server):
    whole = "Li et al. saw that Dr. Ng's cat is black."
    ask(server, f"{RAIN} {whole} Taxes rose.", sentences=1)
    assert prompt_about(server, "pet is dark").startswith(f"{whole}\n\n")


def test_a_dry_run_loads_no_embedder(server, run, monkeypatch):
    monkeypatch.delattr(Embedder, "_loaded")
    flags = "--context", PASSAGE, "--sentences", 1, "--base-url", server.url, "--model", "m"
    assert "about 2 calls" in run("ask", QUESTION, *CHOICES, *flags, "--dry-run").out
