import copy

import pytest
import torch
from models import CHAT, T5, local_model
from tiny_models import causal, classifier, in_order, saved, tokenizer
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from neithernor import Reasoner
from neithernor.backends.base import Prompt, Request
from neithernor.backends.torch.in_memory import in_memory
from neithernor.errors import RunError

pytestmark = pytest.mark.usefixtures("any_label_mass")


def scores(backend, texts=("a b c ", "d e "), query="f"):
    prompts = [Prompt(text, query, ("yes", "no")) for text in texts]
    return [one.probabilities[0] for one in in_order(backend.score(prompts, hidden=True))]


@pytest.mark.parametrize(
    ("name", "loader"), [(T5, AutoModelForSeq2SeqLM), (CHAT, AutoModelForCausalLM)]
)
def test_a_real_model_scores_as_it_does_by_name(name, loader):
    model = loader.from_pretrained(name, dtype="float32").train()
    held = in_memory(model, AutoTokenizer.from_pretrained(name))
    named = local_model(name, device="cpu", precision="float32")
    asked = ["Good.\n", "Awful, I hated it.\n"], "Is this review positive? Answer yes or no."
    assert (held.name, held.chats) == (name, named.chats)
    assert scores(held, *asked) == pytest.approx(scores(named, *asked), abs=1e-4)


def test_a_classifier_scores_as_it_does_by_name(tmp_path):
    model = classifier("bert")
    named = local_model(saved(tmp_path, model), device="cpu")
    assert scores(in_memory(model.train(), tokenizer())) == pytest.approx(scores(named), abs=1e-6)


@pytest.mark.parametrize("make", [lambda: causal("gpt2"), lambda: classifier("bert")])
def test_the_model_and_tokenizer_are_left_as_found(make):
    model, words = make().to(torch.bfloat16).train().requires_grad_(True), tokenizer()
    model.get_input_embeddings().eval().requires_grad_(False)
    words.backend_tokenizer.enable_truncation(3)

    def state():
        return (
            [(layer.training, len(layer._forward_pre_hooks)) for layer in model.modules()],
            [(weight.dtype, weight.requires_grad, weight.grad) for weight in model.parameters()],
            (words.backend_tokenizer.to_str(), words.model_max_length, model.config.to_dict()),
            torch.is_grad_enabled(),
        )

    before, held = state(), in_memory(model, words)
    identity = held.identity
    for _ in held.score([Prompt("a b ", "c", ("yes", "no"))]):
        assert state() == before
    assert scores(held) == scores(in_memory(model, tokenizer()))  # no dropout, nothing cut
    if held.chats:
        assert len(list(held.generate([Request("a", 3)]))) == 1
    assert (state(), held.identity) == (before, identity)


@pytest.mark.parametrize(
    "change",
    [
        lambda weight: weight[7, 3].add_(1e-6),
        lambda weight: weight.neg_(),
        lambda weight: weight.mul_(2),
        lambda weight: weight.copy_(weight.flip(0)),
    ],
)
def test_any_change_to_the_weights_makes_another_model(change):
    model = causal("llama")
    held = in_memory(model, tokenizer())
    identity, pin = held.identity, held.pin
    assert in_memory(copy.deepcopy(model), tokenizer()).identity == identity
    change(model.model.layers[1].mlp.up_proj.weight.data)
    assert held.identity != identity
    assert held.pin != pin


def test_another_template_or_order_of_labels_makes_another_model():
    model = causal("llama")
    templated = tokenizer(chat_template="{{ messages[0].content }}")
    assert in_memory(model, templated).identity != in_memory(model, tokenizer()).identity
    labels = ("entailment", "not_entailment")
    one, other = (in_memory(classifier("bert", way), tokenizer()) for way in (labels, labels[::-1]))
    assert one.pin == other.pin
    assert one.identity != other.identity


def test_what_is_no_usable_model_gets_a_plain_message():
    for model, words, message in [
        (causal("llama").model, tokenizer(), "no head"),
        (causal("llama"), None, "needs its tokenizer"),
        ("gpt2", tokenizer(), "must be a transformers model"),
        (classifier("bert", ("bad", "good")), tokenizer(), "not those of an entailment model"),
    ]:
        with pytest.raises(RunError, match=message):
            scores(in_memory(model, words))


def test_a_reasoner_follows_training_and_reads_the_weights_once_a_batch(monkeypatch):
    model, reads = causal("llama"), []
    state_dict = model.state_dict
    monkeypatch.setattr(model, "state_dict", lambda: reads.append(1) or state_dict())
    reasoner = Reasoner(model, tokenizer=tokenizer(), wording={"answer": "$question $atom"})

    def ask():
        return reasoner.ask("a", ["b OR c", "d OR e", "f OR g", "h OR i"]).atoms

    before = ask()
    assert (ask(), reasoner.usage.cache_hits) == (before, 8)
    assert len(reads) <= 4
    model.lm_head.weight.neg_()
    assert ask() != before
    assert reasoner.usage.cache_hits == 8
