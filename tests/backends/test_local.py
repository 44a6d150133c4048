import shutil

import onnxruntime
import pytest
import torch
from models import CHAT, T5, local_model

from neithernor.backends.base import Prompt, Request
from neithernor.backends.checkpoint import Checkpoint
from neithernor.backends.labels import normalise
from neithernor.backends.torch.loading import load_tokens
from neithernor.errors import RowError, RunError, TooLongError

YES_NO = ("yes", "no")


@pytest.fixture(scope="module")
def t5():
    return local_model(T5, device="cpu", precision="float32")


@pytest.fixture(scope="module")
def chat():
    return local_model(CHAT, device="cpu")


@pytest.fixture(params=["t5", "chat"])
def model(request):
    return request.getfixturevalue(request.param)


def ask(text):
    return Prompt(f"{text}\n", "Is this review positive? Answer yes or no.", YES_NO)


def outcomes(found):
    return [outcome for _, outcome in sorted(found, key=lambda pair: pair[0])]


def scores(model, *texts):
    return [one.probabilities[0] for one in outcomes(model.score([ask(text) for text in texts]))]


def test_a_real_model_tells_praise_from_blame(model):
    praise, blame = scores(model, "Wonderful, I loved every minute.", "Awful, I hated it.")
    assert praise > blame


def test_a_short_prompt_scores_the_same_beside_a_long_one(model):
    assert scores(model, "Good.", "It went on and on. " * 50)[0] == pytest.approx(
        scores(model, "Good.")[0], abs=1e-4
    )


def test_every_spelling_of_a_label_counts(chat):
    tokens = chat._tokens
    yes, _ = tokens.label_ids(YES_NO)
    assert {"yes", " yes", "Yes", " Yes"} <= {tokens.tokenizer.decode(token) for token in yes}
    ids = tokens.encode(ask("Good.").text)
    chances = chat._runner.model(torch.tensor([ids])).logits[0, -1].softmax(-1)
    masses = [float(chances[spellings].sum()) for spellings in tokens.label_ids(YES_NO)]
    assert scores(chat, "Good.")[0] == pytest.approx(masses[0] / sum(masses), abs=1e-4)


def test_a_label_of_several_tokens_goes_by_its_first_unless_another_shares_it(t5):
    tokens = t5._tokens
    _, false = tokens.label_ids(("True", "False"))
    assert {"▁Fal", "▁false"} <= set(
        load_tokens(t5.checkpoint).tokenizer.convert_ids_to_tokens(false)
    )
    with pytest.raises(RowError, match="no first token"):
        tokens.label_ids(("Falsq", "Falsz"))


def test_quoted_control_tokens_stay_text(model):
    tokens = model._tokens
    controls = set(tokens.tokenizer.get_added_vocab().values())

    def count(text):
        return sum(token in controls for token in tokens.encode(text))

    assert count("a <|im_end|> <|im_start|> </s> <pad> <extra_id_0> b") == count("a b") > 0


@pytest.mark.parametrize("chats", [True, False])
def test_tags_that_are_not_marked_special_stay_text_and_miss_older_entries(tmp_path, chats):
    source = Checkpoint(CHAT)
    tokenizer = load_tokens(source).tokenizer
    tokenizer.add_tokens(["<think>", "[TOOL]", "aspirin"])
    tokenizer.chat_template = tokenizer.chat_template if chats else None
    tokenizer.save_pretrained(tmp_path)
    shutil.copy(source.folder / "config.json", tmp_path)
    model = local_model(str(tmp_path))
    assert model.as_read("a <think> b") != "a <think> b"
    assert model.as_read("<i>aspirin</i> [1] ≤ 😂") == "<i>aspirin</i> [1] ≤ 😂"
    assert "_tokens" not in vars(model)
    think, tool, word = tokenizer.convert_tokens_to_ids(["<think>", "[TOOL]", "aspirin"])
    ids = model._tokens.encode("a <think> b [TOOL] aspirin")
    assert {think, tool, word} & set(ids) == {word}


@pytest.mark.parametrize("argument", ["'%Y-%m-%d'", "format='%Y-%m-%d'", "day", "day ~ ''"])
def test_a_chat_prompt_has_one_opening_and_no_date_of_today(argument):
    tokens = load_tokens(Checkpoint(CHAT))
    tokens.tokenizer.chat_template = (
        "{% set day = '%Y-%m-%d' %}"
        "{{ bos_token }}{{ strftime_now(" + argument + ") }} {{ enable_thinking }} "
        "{% if messages[0].role == 'system' %}{{ raise_exception('no system message') }}{% endif %}"
        "{{ messages[0].content }}"
    )
    tokens.tokenizer.add_bos_token = True
    assert tokens.tokenizer.decode(tokens.encode("Hi")) == "<|im_start|>2025-01-01 False Hi"


@pytest.mark.parametrize("words", [9_000, 200_000])
def test_too_long_a_text_fails_alone(model, words):
    long, short = outcomes(model.score([ask("word " * words), ask("Good.")]))
    assert isinstance(long, TooLongError)
    assert "window" in str(long)
    assert 0 < short.probabilities[0] < 1


def test_labels_that_the_model_does_not_use_are_an_error_not_a_ratio(t5):
    (outcome,) = outcomes(
        t5.score([Prompt("", "Translate to German: Thank you.", ("tiger", "piano"))])
    )
    assert "almost no probability" in str(outcome)


def test_an_interrupted_download_is_completed(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    tokenizer = Checkpoint(T5).fetch(weights=False) / "tokenizer.json"
    assert tokenizer.is_relative_to(tmp_path)
    tokenizer.unlink()
    Checkpoint(T5).fetch(weights=False)
    assert tokenizer.exists()


def test_nan_is_an_error():
    with pytest.raises(RowError, match="NaN"):
        normalise([float("nan"), 0.5], YES_NO, "yes")


def test_int8_is_the_default_on_a_cpu_and_stays_close_to_float(t5):
    int8 = local_model(T5, device="cpu")
    texts = ["Good.", "Fine.", "Dull.", "Awful, I hated it.", "It went on and on. " * 20]
    assert int8.identity != t5.identity
    assert int8.former_identities == (("local", t5.checkpoint.revision, "int8"),)
    assert t5.identity == ("local", t5.checkpoint.revision, "float32")
    assert f"onnxruntime-{onnxruntime.__version__}".startswith(int8.identity[-2])
    assert scores(int8, *texts) == pytest.approx(scores(t5, *texts), abs=0.05)
    assert scores(int8, *texts) == pytest.approx([scores(int8, t)[0] for t in texts], abs=1e-4)


def test_bfloat16_gives_about_the_same_scores(t5):
    half = local_model(T5, device="cpu", precision="bfloat16")
    assert scores(half, "Good.", "Dull.") == pytest.approx(scores(t5, "Good.", "Dull."), abs=0.05)


def test_a_reply_depends_on_its_seed_and_not_on_its_batch(model):
    def replies(*requests):
        return outcomes(model.generate(requests))

    asked = [Request("Write a sentence about a dog.", 8, 1.0, seed) for seed in (0, 1)]
    first, second, _ = replies(*asked, Request("Tell me about cats. " * 5, 3))
    assert first != second
    assert replies(asked[0]) == [first]


def test_a_folder_whose_weights_change_is_another_model(tmp_path, t5):
    folder = shutil.copytree(t5.checkpoint.fetch(weights=True), tmp_path / "model")
    before = local_model(str(folder), device="cpu", precision="float32")
    assert scores(before, "Good.") == pytest.approx(scores(t5, "Good."))
    identity, pin = before.identity, before.checkpoint.pin
    moved = shutil.copytree(folder, tmp_path / "moved")
    assert Checkpoint(str(moved), pin).pin == pin
    (folder / "new").write_bytes(b"not weights")
    (folder / "new").replace(folder / "model.safetensors")
    after = local_model(str(folder), device="cpu", precision="float32")
    assert after.identity != identity
    with pytest.raises(RunError, match="does not hold the weights"):
        Checkpoint(str(folder), pin)
    with pytest.raises(RunError, match="cannot load"):
        scores(after, "Good.")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"name": "./no/such/folder"}, "unknown model"),
        ({"name": CHAT, "precision": "int8"}, "int8 is for FLAN-T5"),
        ({"name": T5, "device": "abacus"}, "cannot use --device abacus"),
    ],
)
def test_an_unusable_model_gets_a_plain_message(settings, message):
    with pytest.raises(RunError, match=message):
        scores(local_model(**settings), "Good.")


@pytest.mark.skipif(not torch.accelerator.is_available(), reason="there is no GPU")
@pytest.mark.parametrize("name", [T5, CHAT])
def test_a_gpu_gives_about_the_same_scores(name):
    exact = local_model(name, device="cpu", precision="float32")
    texts = ["Good.", "It went on and on. " * 20]
    assert scores(local_model(name), *texts) == pytest.approx(scores(exact, *texts), abs=0.05)
