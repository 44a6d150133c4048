"""Each coarser arithmetic against float32."""

import random

import pytest
import torch
from models import CHAT, ENTAILMENT, local_model
from tiny_models import causal, classifier, in_order, saved

from neithernor.backends.base import Prompt, Request
from neithernor.backends.local.packing import Pack, PackedPrompt
from neithernor.backends.torch import cpu_precision, trie_pass

pytestmark = pytest.mark.filterwarnings("ignore:this processor has no bfloat16")


def scores(backend, *pairs):
    prompts = [Prompt(*pair, ("yes", "no")) for pair in pairs]
    return [one.probabilities[0] for one in in_order(backend.score(prompts))]


def logits(model, asked):
    prompts = {at: PackedPrompt(Pack.of_one(ids)) for at, ids in enumerate(asked)}
    (step,) = trie_pass.TriePass(model).steps(prompts)
    return step.logits.float()


@pytest.mark.parametrize("family", sorted(trie_pass.FAMILIES))
def test_mixed_bfloat16_is_closer_to_float32_than_plain_bfloat16(family):
    draw = random.Random(0)
    asked = [[*range(3, 53), draw.randrange(60), draw.randrange(60)] for _ in range(8)]
    plain, mixed, whole = causal(family), causal(family), causal(family)
    for model in (plain, mixed, whole):
        for weight in model.parameters():
            weight.data = weight.data.bfloat16()
    exact = logits(whole.float(), asked)
    cpu_precision.to_mixed_bfloat16(mixed)
    assert 0 < (logits(mixed, asked) - exact).std() < (logits(plain, asked) - exact).std() / 2


def test_a_real_chat_model_scores_and_replies_in_bfloat16():
    texts = ["Good.", "Awful, I hated it.", "It went on and on, and nothing happened at all. " * 4]
    pairs = [(text, "\nIs this review positive? Answer yes or no.") for text in texts]
    exact, half = (local_model(CHAT, device="cpu", precision=p) for p in ("auto", "bfloat16"))
    assert exact.precision == "float32"
    assert scores(half, *pairs) == pytest.approx(scores(exact, *pairs), abs=0.015)
    asked = [Request("What is the capital of France?", 3), Request("Hi", 1)]
    assert in_order(half.generate(asked)) == in_order(exact.generate(asked))


@pytest.mark.parametrize("family", ["bert", "roberta", "deberta-v2", "bart"])
@pytest.mark.parametrize("precision", ["int8", "bfloat16"])
def test_a_classifier_stays_close_to_float32(tmp_path, family, precision):
    folder, pairs = saved(tmp_path, classifier(family)), [("a b c", "d"), ("e f " * 9, "a b")]
    exact, coarse = (local_model(folder, device="cpu", precision=p) for p in ("auto", precision))
    assert coarse.identity != exact.identity
    assert scores(coarse, *pairs) != scores(exact, *pairs)
    assert scores(coarse, *pairs) == pytest.approx(scores(exact, *pairs), abs=0.03)


@pytest.mark.parametrize("precision", ["int8", "bfloat16"])
def test_a_real_classifier_still_tells_what_follows(precision):
    model = local_model(ENTAILMENT, device="cpu", precision=precision)
    text = "I loved every minute of this film."
    follows, contrary = scores(model, (text, "The review is positive."), (text, "It is about tax."))
    assert follows > 0.9 > 0.1 > contrary


def test_bfloat16_warns_on_a_processor_without_it(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx2": True}, raising=False)
    with pytest.warns(UserWarning, match="slower than float32"):
        cpu_precision.warn_if_bfloat16_is_slow()
