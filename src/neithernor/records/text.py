"""One spelling for wordings that look the same."""

import re
import unicodedata

# Not the joiners U+200C and U+200D, which change the spelling of Persian words and of emoji.
_INVISIBLE = re.compile("[\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")


def normal_wording(text: str) -> str:
    """Composes accents, drops invisible characters and leaves single plain spaces."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())
