"""One reading of a text for several queries, against a plain implementation of that attention."""

import numpy as np
import pytest
import torch
from models import CHAT, T5, local_model
from tiny_models import in_order
from transformers import AutoTokenizer, T5Config, T5ForConditionalGeneration

from neithernor.backends.base import Prompt
from neithernor.backends.local import packing
from neithernor.backends.onnx import t5
from neithernor.backends.torch.in_memory import in_memory
from neithernor.errors import TooLongError
from neithernor.judges.cache import Cache
from neithernor.judges.cached_model import CachedModel
from neithernor.judges.meter import Meter

pytestmark = pytest.mark.usefixtures("any_label_mass")

TEXT = 'Text: "The cat sat on the mat, and it rained all day."\n'
QUERIES = ("Is there a cat?", "Does it say that the sun shone?", "Dogs?")
TWO, THREE = ("yes", "no"), ("Yes", "It's impossible to say", "No")


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    torch.manual_seed(0)
    sizes = {"d_model": 64, "d_kv": 8, "d_ff": 48, "num_heads": 3, "num_layers": 2}
    config = T5Config(feed_forward_proj="gated-gelu", decoder_start_token_id=0, **sizes)
    model = T5ForConditionalGeneration(config).eval().requires_grad_(False)
    # So that positions matter enough for a wrong one to show.
    model.encoder.block[0].layer[0].SelfAttention.relative_attention_bias.weight.normal_(std=2)
    tokenizer, folder = AutoTokenizer.from_pretrained(T5), tmp_path_factory.mktemp("t5")
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model, tokenizer, str(folder)


@pytest.fixture(params=["int8", "float32", "memory"])
def backend(request, tiny, monkeypatch):
    monkeypatch.delenv("NEITHERNOR_MODELS")
    model, tokenizer, folder = tiny
    if request.param == "memory":
        return in_memory(model, tokenizer)
    return local_model(folder, device="cpu", precision=request.param)


def plain_hidden(model, tokenizer):
    """Each query's features, with the attention written out token by token."""
    text = tokenizer(TEXT).input_ids[:-1]
    tokens = [(token, at, None) for at, token in enumerate(text)]
    for query in QUERIES:
        tokens += [(one, at, query) for at, one in enumerate(tokenizer(query).input_ids, len(text))]
    table = model.encoder.block[0].layer[0].SelfAttention.compute_bias(99, 99)[0]
    states = model.shared(torch.tensor([token for token, _, _ in tokens]))
    for own, feed in (block.layer for block in model.encoder.block):
        layer, normed = own.SelfAttention, own.layer_norm(states)
        q, k, v = (one(normed).unflatten(1, (3, 8)) for one in (layer.q, layer.k, layer.v))
        mixed = []
        for row, (_, position, query) in enumerate(tokens):
            seen = [at for at, one in enumerate(tokens) if not query or one[2] in (None, query)]
            bias = table[:, position, [tokens[at][1] for at in seen]].T
            weights = ((q[row] * k[seen]).sum(-1) + bias).softmax(0)
            mixed.append((weights[..., None] * v[seen]).sum(0).flatten())
        states = feed(states + layer.o(torch.stack(mixed)))
    states = model.encoder.final_layer_norm(states)
    for query in QUERIES:
        seen = states[[one[2] in (None, query) for one in tokens]]
        last = model.decoder(torch.tensor([[0]]), encoder_hidden_states=seen[None])[0][0, 0]
        last = last / 8 if model.config.scale_decoder_outputs else last
        yield torch.cat([last, seen.mean(0)]).numpy()


def together(queries=QUERIES, text=TEXT, labels=TWO):
    return [Prompt(text, query, labels, queries) for query in queries]


def test_states_are_those_of_the_plain_attention(backend, tiny):
    assert backend.reads_together
    tolerance = 0.03 if getattr(backend, "precision", "") == "int8" else 1e-4
    found = in_order(backend.score(together(), hidden=True))
    for judgement, wanted in zip(found, plain_hidden(*tiny[:2]), strict=True):
        for half in (slice(64), slice(64, None)):
            gap = np.linalg.norm(judgement.hidden[half] - wanted[half])
            assert gap < tolerance * np.linalg.norm(wanted[half])


def test_a_score_does_not_depend_on_what_else_is_asked(backend):
    prompts = [*together(), *together(labels=THREE), *together(text="Another text.\n")]
    for prompt, found in zip(prompts, in_order(backend.score(prompts)), strict=True):
        (alone,) = in_order(backend.score([prompt]))
        assert len(found.probabilities) == len(prompt.labels)
        assert found.probabilities == pytest.approx(alone.probabilities, abs=1e-3)


def test_the_decoder_gives_the_same_from_one_copy_of_the_states(tiny, monkeypatch):
    monkeypatch.delenv("NEITHERNOR_MODELS")
    model = local_model(tiny[2], device="cpu")
    copied = in_order(model.score(together(), hidden=True))
    monkeypatch.setattr(t5, "DECODER_TOKENS", 8)
    monkeypatch.delattr(t5, "_padded")
    for one, wanted in zip(in_order(model.score(together(), hidden=True)), copied, strict=True):
        assert one.probabilities == pytest.approx(wanted.probabilities, abs=1e-4)
        assert one.hidden == pytest.approx(wanted.hidden, abs=5e-4)


def test_the_text_is_counted_once(backend, tiny):
    prompts = [together()[0], together(labels=THREE)[1]]
    tokens = sum(len(tiny[1](part).input_ids) for part in (TEXT, *QUERIES)) - 1
    list(backend.score(prompts))
    assert (backend.usage.calls, backend.usage.tokens) == (2, tokens)
    assert backend.estimate(prompts) == backend.usage


def test_queries_are_grouped_and_only_one_that_cannot_fit_is_refused(backend, monkeypatch):
    monkeypatch.setattr(packing, "MAX_QUERY_TOKENS", 18)
    found = in_order(backend.score(together(("word " * 1020, *QUERIES))))
    assert isinstance(found[0], TooLongError)
    groups = [*together(QUERIES[:2]), Prompt(TEXT, QUERIES[2], TWO)]
    for one, wanted in zip(found[1:], in_order(backend.score(groups)), strict=True):
        assert one.probabilities == pytest.approx(wanted.probabilities, abs=1e-4)


def test_the_other_queries_are_in_the_cache_key(tiny):
    model = CachedModel(in_memory(*tiny[:2]), Cache(None), Meter())
    hits = []
    for beside in [(), QUERIES[:1], QUERIES, QUERIES[:2], QUERIES]:
        model.score([Prompt(TEXT, QUERIES[0], TWO, beside)])
        hits.append(model.meter.usage.cache_hits)
    assert hits == [0, 1, 1, 1, 2]


@pytest.mark.parametrize(
    ("name", "labels", "first"), [(T5, THREE, "It"), (CHAT, ("yes", "unknown", "no"), "unknown")]
)
def test_three_labels_have_first_tokens_of_their_own(name, labels, first):
    model = local_model(name, device="cpu")
    assert model.reads_together == (name == T5)
    words = [
        {model._tokens.tokenizer.decode([one]).strip() for one in ids}
        for ids in model._tokens.label_ids(labels)
    ]
    assert {"yes", "Yes"} <= words[0] and first in words[1] and {"no", "No"} <= words[2]
    assert not words[1] & (words[0] | words[2])
