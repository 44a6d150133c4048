"""Normalises an atom's wording, and tells whether it is a question."""

import re
import unicodedata

# Not the joiners U+200C and U+200D, which change the spelling of Persian words and of emoji.
_INVISIBLE = re.compile("[\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_ASKS = re.compile(
    r"(?i)(?:is|are|am|was|were|does|do|did|has|have|had|can|will) "
    r"(?:the|you|it|this|they|there|your?|he|she|I|we)\b"
)


def normal_wording(text: str) -> str:
    """Composes accents, drops invisible characters and leaves single plain spaces."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def is_question(wording: str) -> bool:
    """Whether it ends in a question mark, or opens as "Is the …" and "Do you …" do."""
    return wording.endswith(("?", "？", "؟")) or bool(_ASKS.match(wording))
