"""The stored int8 graph against transformers in float32."""

import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st
from models import T5
from transformers import T5Config, T5ForConditionalGeneration
from transformers.models.t5.modeling_t5 import T5Attention

from neithernor.backends.base import Request
from neithernor.backends.checkpoint import Checkpoint
from neithernor.backends.local.packing import Pack, PackedPrompt
from neithernor.backends.local.tokens import load_t5_tokens
from neithernor.backends.onnx.t5 import Int8T5
from neithernor.backends.torch.loading import load_tokens
from neithernor.errors import RunError

PROMPTS = [
    [*np.random.default_rng(seed).integers(3, 60, length).tolist(), 1]
    for seed, length in enumerate([4, 19, 19, 7, 150])
]


@pytest.fixture(scope="module")
def tokens():
    return load_t5_tokens(Checkpoint(T5))


@pytest.fixture(scope="module")
def usual_tokens():
    return load_tokens(Checkpoint(T5))


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    """A tiny random T5, saved and then converted."""
    monkeypatch.delenv("NEITHERNOR_MODELS")

    def make(dtype=torch.float32, shard="1GB", lacking=None, **own):
        torch.manual_seed(0)
        sizes = {"vocab_size": 60, "d_model": 64, "d_kv": 8, "d_ff": 48, "num_heads": 3}
        depths = {"num_layers": 2, "num_decoder_layers": 3}
        config = T5Config(
            feed_forward_proj="gated-gelu", decoder_start_token_id=0, **sizes, **depths, **own
        )
        model = T5ForConditionalGeneration(config).eval().requires_grad_(False).to(dtype)
        kept = {name: one for name, one in model.state_dict().items() if name != lacking}
        model.save_pretrained(tmp_path / "model", max_shard_size=shard, state_dict=kept)
        return model.float(), Int8T5(Checkpoint(str(tmp_path / "model")), tmp_path)

    return make


def alone(ids):
    return PackedPrompt(Pack.of_one(ids))


def gap(found, wanted):
    return np.linalg.norm(found - wanted.numpy()) / np.linalg.norm(wanted.numpy())


@pytest.mark.parametrize(
    "saved", [{"tie_word_embeddings": False}, {"dtype": torch.bfloat16, "shard": "50kB"}]
)
def test_states_and_probabilities_are_close_to_float(tiny, saved):
    model, int8 = tiny(**saved)
    found = {one.prompt: one for one in int8.first_tokens(dict(enumerate(map(alone, PROMPTS))))}
    for index, ids in enumerate(PROMPTS):
        start = torch.tensor([[0]])
        plain = model(torch.tensor([ids]), decoder_input_ids=start, output_hidden_states=True)
        last = plain.decoder_hidden_states[-1][0, 0]
        last = last / 8 if model.config.scale_decoder_outputs else last
        assert gap(found[index].hidden[:64], last) < 0.03
        assert gap(found[index].hidden[64:], plain.encoder_last_hidden_state[0].mean(0)) < 0.03
        assert gap(np.log(found[index].probabilities), plain.logits[0, 0].log_softmax(0)) < 0.03
        (single,) = int8.first_tokens({0: alone(ids)})
        assert single.hidden == pytest.approx(found[index].hidden, abs=5e-4)


def test_later_steps_of_the_decoder_are_close_to_float(tiny):
    model, int8 = tiny()
    ids, reply = PROMPTS[1], PROMPTS[2]
    wanted = model(torch.tensor([ids]), decoder_input_ids=torch.tensor([[0, *reply]])).logits[0]
    encoded, padding = int8.encode([Pack.of_one(ids)]), np.zeros((1, 1, len(ids)), np.float32)
    _, _, past = int8._step(encoded, padding)
    for token, logits in zip(reply, wanted[1:], strict=True):
        _, found, past = int8._step(encoded, padding, [token], past)
        assert gap(found[0], logits) < 0.03


@pytest.mark.parametrize("both", [True, False])
def test_every_distance_falls_in_the_same_bucket(tiny, both):
    offsets = np.arange(-1024, 1024 if both else 1)
    wanted = T5Attention._relative_position_bucket(torch.tensor(offsets), both)
    assert tiny()[1]._bias(np.arange(32), offsets, both=both).tolist() == wanted.tolist()


def test_a_missing_weight_is_named(tiny):
    with pytest.raises(RunError, match=r"its files lack 'decoder\.final_layer_norm"):
        tiny(lacking="decoder.final_layer_norm.weight")


def test_replies_end_by_themselves_or_at_their_limit(tokens):
    texts = ["Translate to German: Thank you very much.", "What colour is grass?"] * 2
    requests = [Request(text, most) for text, most in zip(texts, [20, 20, 1, 1], strict=True)]
    int8 = Int8T5(Checkpoint(T5), None)
    replies = dict(int8.replies(dict(enumerate(map(tokens.encode, texts))), requests))
    assert "Dank" in tokens.tokenizer.decode(replies[0])
    assert 1 < len(replies[0]) < 20
    assert [replies[2], replies[3]] == [replies[0][:1], replies[1][:1]]


@settings(max_examples=50)
@given(st.text() | st.text(" \n\t\xa0\u200b▁ab<>/s"))
@example("  Two  spaces,\n\na ﬁ ligature, </s> <extra_id_7> and ▁ ")
def test_the_tokenizer_gives_the_ids_and_text_that_transformers_does(tokens, usual_tokens, text):
    ours, usual = tokens.tokenizer, usual_tokens.tokenizer
    ids = usual(text).input_ids
    assert ours.encode(text) == ids
    assert ours.decode(ids, skip_special_tokens=True) == usual.decode(ids, skip_special_tokens=True)


def test_labels_and_control_tokens_are_the_same_as_with_transformers(tokens, usual_tokens):
    assert tokens.label_ids(("True", "False")) == usual_tokens.label_ids(("True", "False"))
    assert {*tokens.tokenizer.all_special_tokens} == {*usual_tokens.tokenizer.all_special_tokens}


@pytest.mark.skipif(torch.accelerator.is_available(), reason="a GPU is used through PyTorch")
def test_a_run_imports_no_library_that_is_slow_to_load():
    script = (
        "import json, sys; from neithernor.cli import main;"
        f"status = main(['solve', 'examples/questions.jsonl', '--model', '{T5}']);"
        "print(json.dumps([status, *sys.modules]))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    status, *modules = json.loads(done.stdout.splitlines()[-1])
    assert status == 0
    # SciPy loads these on first use, as long as it is imported as `import scipy`.
    slow = {"torch", "transformers", "sklearn", "scipy.optimize", "scipy.special", "scipy.stats"}
    assert {*slow, "onnxruntime"} & set(modules) == {"onnxruntime"}
