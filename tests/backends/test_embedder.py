import numpy as np
import pytest
from transformers import AutoModel, AutoTokenizer

from neithernor.backends.onnx import embedder
from neithernor.backends.onnx.embedder import Embedder
from neithernor.errors import RunError

TEXTS = [
    "The cat is black.",
    "The dog is brown.",
    "",
    "Café 北京 😂 [SEP] p < 0.05",
    "The cat is black.",
    "Trains left the station on time, though it rained. " * 60,
]


@pytest.fixture(scope="module")
def embed():
    return Embedder()


def test_vectors_are_those_of_the_float_model(embed):
    folder = embed.checkpoint.fetch(weights=True)
    model, tokenizer = AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    for text, vector in zip(TEXTS, embed(TEXTS), strict=True):
        states = model(**tokenizer([text], truncation=True, return_tensors="pt")).last_hidden_state
        mean = states[0].mean(0).detach().numpy()
        assert np.linalg.norm(vector) == pytest.approx(1)
        assert vector @ mean / np.linalg.norm(mean) > 0.995


def test_a_vector_is_the_same_to_the_bit_in_any_company(embed, monkeypatch):
    together = embed(TEXTS)
    monkeypatch.setattr(embedder, "_TEXTS_AT_ONCE", 1)
    assert np.array_equal(embed(TEXTS), together)


def test_only_the_window_is_read(embed):
    assert np.array_equal(embed(["one two three"], window=4), embed(["one two"]))


def test_no_texts_load_nothing(monkeypatch):
    monkeypatch.delattr(Embedder, "_loaded")
    assert Embedder()([]).shape == (0, 384)


def test_offline_the_message_says_how_to_fetch_it(tmp_path, monkeypatch):
    monkeypatch.delenv("NEITHERNOR_MODELS")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(RunError, match="hf download sentence-transformers") as caught:
        Embedder()(["a text"])
    assert "--model" not in str(caught.value)
