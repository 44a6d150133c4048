import subprocess
import sys

import pytest
import torch
from models import ENTAILMENT, local_model
from tiny_models import NLI, classifier, in_order, saved, tokenizer

from neithernor.backends.base import Prompt, Request
from neithernor.backends.local.entailment import is_classifier
from neithernor.errors import RowError, RunError, TooLongError

PAIRS = [("a b c", "d"), ("e f " * 9, "a b"), ("", "c")]


def judged(model, *pairs, **options):
    return in_order(model.score([Prompt(*pair, ()) for pair in pairs], **options))


def chances(model, *pairs):
    return [one.probabilities[0] for one in judged(model, *pairs)]


@pytest.fixture(scope="module")
def real():
    return local_model(ENTAILMENT, device="cpu")


def test_a_real_model_tells_what_follows(real):
    text = "I loved every minute of this film."
    follows, contrary = chances(real, (text, "The review is positive."), (text, "It is about tax."))
    assert is_classifier(real.checkpoint.config["architectures"])
    assert follows > 0.9 > 0.1 > contrary


def test_quoted_control_tokens_stay_text(real):
    controls = set(real._tokens.tokenizer.all_special_ids)
    quoted = "a [SEP] b[CLS][PAD] [MASK] [UNK] ［SEP］ c"
    assert sum(token in controls for token in real._tokens.encode(quoted, quoted)["input_ids"]) == 3


@pytest.mark.parametrize("family", ["bert", "roberta", "deberta-v2", "bart", "llama"])
def test_a_pair_scores_as_it_does_alone_in_transformers(tmp_path, family):
    model, words = classifier(family), tokenizer(types=family == "bert")
    found = judged(local_model(saved(tmp_path, model, words), device="cpu"), *PAIRS, hidden=True)
    head = [layer for layer in model.modules() if isinstance(layer, torch.nn.Linear)][-1]
    for pair, one in zip(PAIRS, found, strict=True):
        logits = model(**words(*pair, return_tensors="pt")).logits[0]
        chance = float(logits.softmax(-1)[NLI.index("entailment")])
        assert one.probabilities == pytest.approx((chance, 1 - chance), abs=1e-5)
        assert head(torch.tensor(one.hidden)) == pytest.approx(logits, abs=1e-4)


def test_pairs_in_parallel_score_as_they_do_alone(tmp_path):
    model = local_model(saved(tmp_path, classifier("bert")), device="cpu")
    pairs = [(f"{letter} " * 30, "a") for letter in "bcdefghi"]
    model._runner._token_budget = 40
    assert chances(model, *pairs) == pytest.approx([chances(model, p)[0] for p in pairs], abs=1e-5)


@pytest.mark.parametrize(
    ("labels", "entailed"),
    [
        (("not_entailment", "entailment"), 1),
        (("Entailment", "Not Entailment"), 0),
        (("CONTRADICTION", "NEUTRAL", "ENTAILMENT"), 2),
    ],
)
def test_labels_are_told_by_name(tmp_path, labels, entailed):
    model = classifier("bert", labels)
    expected = model(**tokenizer()("a", "b", return_tensors="pt")).logits[0].softmax(-1)[entailed]
    found = chances(local_model(saved(tmp_path, model), device="cpu"), ("a", "b"))
    assert found == pytest.approx([float(expected)], abs=1e-5)


@pytest.mark.parametrize(
    "labels", [("negative", "neutral", "positive"), ("LABEL_0", "LABEL_1"), ("entailment",)]
)
def test_another_kind_of_classifier_is_refused(tmp_path, labels):
    with pytest.raises(RunError, match=f"{labels[0]}.*not those of an entailment model"):
        chances(local_model(saved(tmp_path, classifier("bert", labels))), ("a", "b"))


@pytest.mark.parametrize(
    ("family", "stated", "window"), [("bert", None, 40), ("roberta", None, 39), ("bert", 30, 30)]
)
def test_text_past_the_window_fails_alone(tmp_path, family, stated, window):
    model = local_model(saved(tmp_path, classifier(family), tokenizer(model_max_length=stated)))
    fits, over, huge = judged(model, *[("a " * n, "b") for n in (window - 4, window - 3, 10**5)])
    assert 0 < fits.probabilities[0] < 1
    assert isinstance(over, TooLongError)
    assert isinstance(huge, TooLongError)
    assert model.usage.tokens == window


def test_a_script_that_the_model_cannot_read_fails_its_row(tmp_path):
    (outcome,) = judged(local_model(saved(tmp_path, classifier("bert"))), ("北京在哪里", "a"))
    assert isinstance(outcome, RowError)
    assert "no tokens for much" in str(outcome)


def test_it_cannot_write(real):
    with pytest.raises(RunError, match="cannot write text"):
        real.generate([Request("Hello", 5)])


def test_its_identity_needs_no_torch(tmp_path):
    saved(tmp_path, classifier("bert"))
    script = (
        "import sys; from neithernor.backends.table import SavedSpec, open_backend;"
        "open_backend(SavedSpec(sys.argv[1], device='cpu')).identity;"
        "sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)


def test_three_labels_give_entailment_neutral_and_contradiction(tmp_path):
    model = classifier("bert")
    three_way = local_model(saved(tmp_path / "three", model))
    prompts = [Prompt("a b", "c", labels) for labels in [("yes", "unknown", "no"), ("yes", "no")]]
    assert three_way.has_neutral and "_runner" not in vars(three_way)
    three, two = in_order(three_way.score(prompts))
    logits = model(**tokenizer()("a b", "c", return_tensors="pt")).logits
    neutral, entailment, contradiction = logits[0].softmax(0).tolist()
    assert three.probabilities == pytest.approx((entailment, neutral, contradiction), abs=1e-5)
    assert two.probabilities == pytest.approx((entailment, 1 - entailment), abs=1e-5)
    two_way = classifier("bert", ("entailment", "not_entailment"))
    assert not local_model(saved(tmp_path / "two", two_way)).has_neutral
