import unicodedata

import pytest
from models import T5, local_model

from neithernor.backends.base import Prompt
from neithernor.backends.local.speller import PLAIN_TEXT
from neithernor.errors import RowError
from neithernor.judges.cache import Cache, Entry, key_of
from neithernor.judges.cached_model import CachedModel
from neithernor.judges.meter import Meter

UNKNOWN = 2


@pytest.fixture(scope="module")
def t5():
    return local_model(T5, device="cpu")


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("p < 0.05", "p less than 0.05"),
        ("p<=0.05, n≥30", "p less than or equal to 0.05, n greater than or equal to 30"),
        ("p＜0.05", "p less than 0.05"),
        ("a β-blocker", "a beta -blocker"),
        ("NF-κB and 𝜆", "NF- kappa B and lambda"),
        ("5 µg ± 2", "5 microg plus or minus 2"),
        ("10^6 × ~3", "10 to the power of 6 times about 3"),
        ("<i>in vitro</i>", "[i]in vitro[/i]"),
        ("{x}", "(x)"),
        ("Muñoz in Łódź", "Munoz in Lódz"),
        ("ok 😂😂😂", "ok (face with tears of joy emoji, 3 times)"),
        ("❤️👍🏽", "(red heart emoji) (thumbs up medium skin tone emoji)"),
        ("🇯🇵", "(Japan emoji)"),
        ("soft\u2060ly", "softly"),
    ],
)
def test_what_the_model_lacks_is_spelt_out(t5, text, read):
    assert t5.as_read(text).strip() == read
    context = " It was said in the text of the study, and then it was said again."
    assert t5._tokens.encode(text + context) == t5._tokens.encode(read + context)
    assert UNKNOWN not in t5._tokens.encode(text + context)


@pytest.mark.parametrize("text", ["x > 3", "“Café”  — 5 €, 37 °C®", "cafe\u0301 m²", "by  北京"])
def test_other_text_keeps_its_cache_key(t5, text):
    assert t5.as_read(text) == text


def test_plain_text_needs_no_tokenizer(t5):
    plain = "".join(filter(PLAIN_TEXT.fullmatch, map(chr, range(128))))
    fresh = local_model(T5, device="cpu")
    assert (fresh.as_read(plain), "_tokens" in vars(fresh)) == (plain, False)
    assert UNKNOWN not in t5._tokens.encode(plain)


def test_no_sign_reaches_the_model_as_unknown(t5):
    signs = (c for c in map(chr, range(0x2C00)) if unicodedata.category(c)[0] in "SP")
    assert [c for c in signs if UNKNOWN in t5._tokens.tokenizer.encode(t5.as_read(c))] == []


@pytest.mark.parametrize(
    "text",
    ["北京在哪里?", "Η ταινία ήταν πολύ καλή", "फ़िल्म अच्छी थी", "Một bộ phim thật sự rất tuyệt vời"],
)
def test_a_script_that_it_cannot_read_fails_and_another_model_is_named(t5, text):
    with pytest.raises(RowError, match=r"no tokens for much.*--model HuggingFaceTB/"):
        t5._tokens.encode(f"Q: {text} Is this correct?")


@pytest.mark.parametrize(
    ("text", "lost"),
    [
        ("The capital (北京) has over twenty million people in it.", "京 北"),
        ("The food was 差 and the room was small.", "差"),
        ("¯\\_(ツ)_/¯", ""),
        ("Muñoz took a β-blocker 😂", ""),
    ],
)
def test_a_lost_word_is_reported_and_an_emoticon_is_not(t5, text, lost):
    assert t5.lost_in(text) == lost


def test_scores_of_the_first_release_are_reused_unless_their_text_was_misread(t5, tmp_path):
    plain, misread = (Prompt(text, "Is it so? yes or no", ("yes", "no")) for text in ("é ", "β "))
    cache = Cache(tmp_path)
    for prompt in plain, misread:
        content = ["score", prompt.context, prompt.query, prompt.labels]
        cache.put(key_of(("local", t5.checkpoint.revision, "int8"), content), Entry("[1.0, 0.0]"))
    kept, scored = CachedModel(t5, cache, Meter()).score([plain, misread])
    assert kept.probabilities[0] == 1 > scored.probabilities[0]
