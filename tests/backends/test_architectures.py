"""Less usual architectures, loaded from a folder as a user's would be."""

import json

import pytest
import torch
from models import local_model
from safetensors.torch import load_file, save_file
from tiny_models import SIZES, USUAL, causal, in_order, saved, tiny, tokenizer
from transformers import AutoModelForImageTextToText, AutoModelForSeq2SeqLM

from neithernor.backends.base import Prompt, Request
from neithernor.backends.torch.in_memory import in_memory
from neithernor.errors import RowError, RunError

pytestmark = pytest.mark.usefixtures("any_label_mass")
TEXTS = ["a b c d e f g", "a b h", "i"]
TEMPLATE = "<s> {{ messages[0].content }} :"


def t5gemma():
    half = SIZES | USUAL | {"sliding_window": 4}
    return tiny("t5gemma", AutoModelForSeq2SeqLM, encoder=half, decoder=half, vocab_size=60)


def mistral3():
    text = SIZES | USUAL | {"model_type": "ministral3"}
    vision = {"model_type": "pixtral", "hidden_size": 16, "intermediate_size": 16}
    vision |= {"num_hidden_layers": 1, "num_attention_heads": 2, "head_dim": 8}
    return tiny("mistral3", AutoModelForImageTextToText, text_config=text, vision_config=vision)


def gpt_oss():
    sizes = {"intermediate_size": 32, "num_local_experts": 4, "num_experts_per_tok": 2}
    return causal("gpt_oss", sliding_window=4, **sizes)


def judged(backend, texts=TEXTS):
    return in_order(backend.score([Prompt(text, "", ("yes", "no")) for text in texts]))


def scores(backend, texts=TEXTS):
    return [one.probabilities[0] for one in judged(backend, texts)]


@pytest.mark.parametrize("make", [t5gemma, mistral3, gpt_oss])
def test_it_scores_and_replies_as_transformers_does(tmp_path, make):
    model, words = make(), tokenizer()
    backend = local_model(saved(tmp_path, model), device="cpu")
    replies = in_order(backend.generate([Request(text, 1) for text in TEXTS]))
    for text, score, reply in zip(TEXTS, scores(backend), replies, strict=True):
        made = model.generate(
            torch.tensor([backend._tokens.encode(text)]),
            max_new_tokens=1,
            output_logits=True,
            return_dict_in_generate=True,
        )
        logits = made.logits[0][0, words.convert_tokens_to_ids(["yes", "no"])]
        assert score == pytest.approx(float(logits.softmax(0)[0]), abs=1e-4)
        assert reply == words.decode(made.sequences[0, -1:], skip_special_tokens=True)


def test_a_template_kept_with_the_processor_is_used(tmp_path):
    folder = saved(tmp_path, mistral3())
    (tmp_path / "chat_template.json").write_text(json.dumps({"chat_template": TEMPLATE}))
    tokens = local_model(folder, device="cpu")._tokens
    assert tokens.tokenizer.decode(tokens.encode("a b")) == "<s> a b :"


def test_gpt_oss_is_asked_for_its_final_answer():
    words = tokenizer(
        extra_special_tokens=["<|channel|>", "<|message|>"],
        chat_template="{% for m in messages %}"
        "{{ '<|channel|>final<|message|>' if m.role == 'assistant' }}"
        "{{ m.content }}{% endfor %} :",
    )
    words.add_tokens(["final"])
    ids = in_memory(gpt_oss(), words)._tokens.encode("a")
    assert words.convert_ids_to_tokens(ids) == ["a", ":", "<|channel|>", "final", "<|message|>"]


def test_weights_stored_in_four_bits_are_unpacked(tmp_path):
    model = gpt_oss()
    folder = saved(tmp_path, model)
    weights = load_file(tmp_path / "model.safetensors")
    for name in [name for name in weights if name.endswith(("gate_up_proj", "down_proj"))]:
        experts, inputs, outputs = weights.pop(name).shape
        # Both halves of the byte 0x22 mean 1, and the scale 124 means 2 ** -3.
        shape = (experts, outputs, inputs // 32)
        weights[f"{name}_blocks"] = torch.full((*shape, 16), 0x22, dtype=torch.uint8)
        weights[f"{name}_scales"] = torch.full(shape, 124, dtype=torch.uint8)
        model.get_parameter(name).fill_(1 / 8)
    save_file(weights, tmp_path / "model.safetensors")
    config = model.config.to_dict() | {"quantization_config": {"quant_method": "mxfp4"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    expected = scores(in_memory(model, tokenizer()))
    assert scores(local_model(folder, device="cpu")) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("family", ["bert", "vit", "whisper", "not-yet-invented"])
def test_an_architecture_that_cannot_reply_is_refused_by_name(tmp_path, family):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": family}))
    (tmp_path / "tokenizer_config.json").write_text("{}")
    with pytest.raises(RunError, match=f"(?s)cannot load.*{family}.*--model takes"):
        scores(local_model(str(tmp_path), device="cpu"))


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (torch.OutOfMemoryError("CUDA"), "ran out of memory"),
        (RuntimeError("MPS backend out of memory (MPS allocated: 9 GB)"), "ran out of memory"),
        (RuntimeError("Invalid buffer size: 18.00 GiB"), "ran out of memory"),
        (TypeError("needs pixel_values"), "cannot run this llama model: needs pixel_values"),
    ],
)
def test_a_failure_inside_the_model_gets_a_plain_message(error, message):
    def fail(*_):
        raise error

    model = causal("llama")
    model.model.norm.register_forward_hook(fail)
    backend = in_memory(model, tokenizer())
    with pytest.raises(RunError, match=message):
        scores(backend)
    with pytest.raises(RunError, match=message):
        list(backend.generate([Request("a", 2)]))


@pytest.mark.parametrize("family", ["llama", "bloom"])
def test_a_token_that_gives_nan_fails_its_own_row_alone(family):
    model, words = causal(family, tie_word_embeddings=False), tokenizer()
    expected = scores(in_memory(model, words))
    model.get_input_embeddings().weight[words.convert_tokens_to_ids(["<pad>", "z"])] = torch.nan
    spoilt, *others = judged(in_memory(model, words), ["a b z", *TEXTS])
    assert isinstance(spoilt, RowError)
    assert "NaN" in str(spoilt)
    assert [one.probabilities[0] for one in others] == pytest.approx(expected, abs=1e-5)
