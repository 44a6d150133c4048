"""Every fast pass against each prompt run alone, on tiny random models."""

import random
import threading
import time
from itertools import count

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tiny_models import causal, tiny
from transformers import AutoModelForSeq2SeqLM

from neithernor.backends.local.packing import Pack, PackedPrompt, by_length
from neithernor.backends.torch import running, trie_pass
from neithernor.backends.torch.passes import PlainPass
from neithernor.backends.torch.t5_pass import T5Pass
from neithernor.backends.torch.trie_pass import TriePass, packs, use_stepped_attention

UNSOUND = [
    ("mistral", {"sliding_window": 4}),
    ("gemma2", {"sliding_window": 4}),
    ("mamba", {"state_size": 4}),
    ("bloom", {}),
]


def t5(**settings):
    sizes = {
        "vocab_size": 60,
        "d_model": 64,
        "d_kv": 8,
        "d_ff": 96,
        "num_layers": 2,
        "num_heads": 4,
    }
    return tiny("t5", AutoModelForSeq2SeqLM, decoder_start_token_id=0, **sizes, **settings)


def prompts():
    """Shared prefixes at several depths, a repeat, a prefix of another, and 3 tokens beside 300."""
    draw = random.Random(0)

    def tokens(count):
        return [draw.randrange(3, 60) for _ in range(count)]

    opening = tokens(4)
    passages = [opening + tokens(length) for length in (2, 17, 290)]
    asked = [passage + tokens(draw.randint(1, 6)) for passage in passages for _ in range(3)]
    return [*asked, asked[1], passages[1], tokens(3)]


def through(kind, model, budget, asked):
    forward, found = kind(model), {}
    forward.token_budget = budget
    for step in forward.steps({at: PackedPrompt(Pack.of_one(ids)) for at, ids in enumerate(asked)}):
        found.update(zip(step.prompts, zip(step.hidden, step.logits, strict=True), strict=True))
    assert sorted(found) == list(range(len(asked)))
    return [torch.stack([found[index][part] for index in sorted(found)]) for part in (0, 1)]


def alone(model, asked):
    start = {"decoder_input_ids": torch.tensor([[0]])} if model.config.is_encoder_decoder else {}
    return torch.stack([model(torch.tensor([ids]), **start).logits[0, -1] for ids in asked])


def assert_close(left, right, tolerance=1e-4):
    torch.testing.assert_close(left, right, atol=tolerance, rtol=0)


@pytest.mark.parametrize("family", sorted(trie_pass.FAMILIES))
@pytest.mark.parametrize("budget", [8, 2000])
def test_the_trie_equals_the_plain_pass(family, budget):
    model, asked = causal(family), prompts()
    assert trie_pass.suits(model.config)
    hidden, logits = through(TriePass, model, budget, asked)
    assert_close(logits, alone(model, asked))
    assert_close(hidden, through(PlainPass, model, 1000, asked)[0])


@pytest.mark.parametrize("family", sorted(trie_pass.FAMILIES))
def test_stepped_attention_changes_nothing(family):
    model, asked = causal(family), prompts()
    expected = alone(model, asked)
    use_stepped_attention(model)
    assert "stepped" in model.config._attn_implementation
    assert_close(through(TriePass, model, 100, asked)[1], expected)
    assert_close(through(PlainPass, model, 1000, asked)[1], expected)
    assert_close(alone(model, asked[:1]), expected[:1])


@pytest.mark.parametrize(("family", "settings"), UNSOUND)
def test_families_that_the_trie_would_get_wrong_are_right_on_the_plain_pass(family, settings):
    model, asked = causal(family, **settings), prompts()
    assert not trie_pass.suits(model.config)
    assert_close(through(PlainPass, model, 5000, asked)[1], alone(model, asked))


@pytest.fixture
def four_cores(monkeypatch):
    monkeypatch.setattr(running, "ROUND_SECONDS", 0)
    before = torch.get_num_threads()
    torch.set_num_threads(4)
    yield
    assert torch.get_num_threads() == 4
    torch.set_num_threads(before)


def test_the_trie_in_parallel_equals_the_plain_pass(four_cores):
    model = causal("llama")
    asked = [[1, first, *[7] * 15, last] for first in range(3, 13) for last in (3, 4)]
    threads = set()
    model.lm_head.register_forward_hook(lambda *_: threads.add(threading.get_ident()))
    logits = through(TriePass, model, 20, asked)[1]
    assert len(threads) > 1
    assert_close(logits, alone(model, asked))


def test_a_worker_that_fails_stops_the_others(four_cores, monkeypatch):
    monkeypatch.setattr(running, "ROUND_SECONDS", 1000)
    with pytest.raises(ZeroDivisionError):
        list(running.in_parallel([(1 / n for n in (1, 0)), (time.sleep(0.01) for _ in count())]))


def test_the_tries_mask_is_built_on_the_models_device():
    (pack,) = packs({0: [1, 2, 3], 1: [1, 4]}, 8)
    assert trie_pass.ancestors(pack, torch.device("meta")).is_meta
    seen = trie_pass.ancestors(pack, torch.device("cpu")).int().tolist()
    assert seen == [[1, 0, 0, 0], [1, 1, 0, 0], [1, 1, 1, 0], [1, 0, 0, 1]]


def test_a_nan_in_one_prompt_reaches_no_later_pack():
    model, asked = causal("llama", tie_word_embeddings=False), prompts()
    model.get_input_embeddings().weight[2] = torch.nan
    logits = through(TriePass, model, 8, [[*asked[0][:4], 2], *asked])[1]
    assert logits[0].isnan().all()
    assert_close(logits[1:], alone(model, asked))


@given(
    st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=12), min_size=1), st.integers(1, 9)
)
def test_packs_read_each_shared_token_once_and_stay_bounded(asked, budget):
    made = list(packs(dict(enumerate(asked)), budget))
    nodes = {tuple(ids[: end + 1]) for ids in asked for end in range(len(ids))}
    assert sum(len(pack.tokens) for pack in made) == len(nodes)
    assert max(len(pack.tokens) for pack in made) <= 2 * budget


@given(st.lists(st.integers(1, 30)), st.integers(1, 50))
def test_batches_keep_to_the_budget_and_lose_nothing(lengths, budget):
    batches = list(by_length({at: [1] * length for at, length in enumerate(lengths)}, budget))
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    assert all(len(b) == 1 or len(b) * max(lengths[i] for i in b) <= budget for b in batches)


@pytest.mark.parametrize(
    "settings", [{"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}, {}]
)
def test_the_t5_pass_equals_the_plain_pass(settings):
    model, asked = t5(**settings), prompts()
    hidden, logits = through(T5Pass, model, 1000, asked)
    plain_hidden, plain_logits = through(PlainPass, model, 5000, asked)
    assert_close(logits, alone(model, asked))
    assert_close(logits, plain_logits)
    assert_close(hidden, plain_hidden)


@pytest.mark.parametrize("attention", ["flash_attention_2", "flex_attention", "sdpa", "eager"])
def test_the_trie_is_only_for_attention_that_obeys_its_mask(attention):
    config = causal("llama").config
    config._attn_implementation = attention
    assert trie_pass.suits(config) == (attention in ("sdpa", "eager"))


def test_the_t5_pass_obeys_an_adapter_on_the_decoders_values():
    class Doubled(torch.nn.Linear):
        def forward(self, states):
            return 2 * super().forward(states)

    sizes = {
        "vocab_size": 60,
        "d_model": 32,
        "d_kv": 8,
        "d_ff": 48,
        "num_heads": 4,
        "num_layers": 2,
    }
    model = tiny("t5", AutoModelForSeq2SeqLM, decoder_start_token_id=0, **sizes)
    model.decoder.block[0].layer[1].EncDecAttention.v.__class__ = Doubled
    asked = [[5, 6, 7, 1], [8, 1]]
    _, logits = through(T5Pass, model, 1000, asked)
    assert torch.allclose(logits, through(PlainPass, model, 1000, asked)[1], atol=1e-4)
