"""Spells out signs, Greek letters and emoji as words, for a model that has no tokens for them."""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import groupby
from typing import Any

from neithernor.errors import RowError

MOST_UNREADABLE = 0.1
OTHER_MODEL = "a multilingual model, such as --model HuggingFaceTB/SmolLM3-3B"
# Every vocabulary has these, so no tokenizer need be loaded to see that a text is readable.
PLAIN_TEXT = re.compile(r"""[\t\n\r A-Za-z0-9!"#$%&'()*+,./:;=>?@\[\]_|-]*""")

# Where a sign's Unicode name, such as "circumflex accent", does not say how people read it.
_READINGS = {
    "^": " caret ",
    "~": " tilde ",
    "\\": " backslash ",
    "{": "(",
    "}": ")",
    "`": "'",
    "±": " plus or minus ",
    "×": " times ",
    "÷": " divided by ",
    "≈": " about ",
    "∼": " about ",
    "‰": " per mille ",
}
_IN_CONTEXT = [
    ("<", r"<(/?[A-Za-z][\w-]*(?:\s+[\w-]+=[^<>]*)?\s*/?)>", r"[\1]"),  # markup, such as <i>
    ("<", r" ?<= ?", " less than or equal to "),
    ("^", r"(?<=[\w)])\^(?=[-−(]?\w)", " to the power of "),
    ("~", r"~ ?(?=[$€£]?\d)", " about "),
    ("μ", r"[μµ](?=(?:[gmlLMs]|mol)\b)", " micro"),
]
OTHER_LETTER = re.compile(r"[^\W\x00-\x7f]")
_GREEK = re.compile(r"([\u0370-\u03ff\u1f00-\u1fff]+)")
# A longer run of Greek letters, or one with accents, is the language and not a symbol.
_GREEK_SYMBOLS = re.compile("[Α-Ωα-ω]{1,3}")
_FEW = 3  # characters, as in a short name or an emoticon
_REMEMBERED = 256  # texts; the same one comes back with every atom
_INVISIBLE = re.compile(r"[\u0300-\u036f\ufe00-\ufe0f]")  # accents and variation selectors


class Speller:
    def __init__(self, tokenizer: Any) -> None:
        unknown = tokenizer.unk_token_id
        # Some tokenizers have no unknown token, and give its name to one that opens every text.
        usual = tokenizer.encode("a").count(unknown)
        self._lacks = cache(lambda character: tokenizer.encode(character).count(unknown) > usual)
        self._spelt = lru_cache(_REMEMBERED)(self._spell)

    def __call__(self, text: str) -> str:
        """Spells out the signs that the model lacks. Other scripts are left as they are."""
        return text if PLAIN_TEXT.fullmatch(text) else self._spelt(text)

    def _spell(self, text: str) -> str:
        composed = unicodedata.normalize("NFC", text)
        if not (lacking := self._lacking(composed)):
            return text
        usual = {ord(c): unicodedata.normalize("NFKC", c) for c in lacking if _is_variant(c)}
        spelt = composed.translate(usual)
        if any(map(_may_be_emoji, lacking)):
            spelt = self._without_emoji(spelt)
        for sign, pattern, words in _IN_CONTEXT:
            if self._lacks(sign):
                spelt = re.sub(pattern, words, spelt)
        table = {ord(c): self._reading(c) for c in self._lacking(spelt)}
        parts = []
        for part in _GREEK.split(spelt):
            is_word = part.isalpha() and not _GREEK_SYMBOLS.fullmatch(part)
            parts.append(part if is_word and _GREEK.match(part) else part.translate(table))
        spelt = "".join(parts)
        return text if spelt == composed else re.sub(" {2,}", " ", spelt)

    def lost_in(self, text: str) -> str:
        """The characters that the model lacks, if a word is lost even once it is spelt out."""
        runs = ("".join(run) for lacks, run in groupby(self(text), self._lacks) if lacks)
        lost = [c for run in runs if _is_word(run) for c in run]
        return _listed(lost or self._much_lost(text))

    def check(self, text: str) -> None:
        """Refuses a prompt of which much is lost."""
        if not PLAIN_TEXT.fullmatch(text) and (lost := self._much_lost(text)):
            raise RowError(
                f"the model has no tokens for much of the text ({_listed(lost)}). Use {OTHER_MODEL}"
            )

    def _much_lost(self, text: str) -> list[str]:
        lost = [c for c in self(text) if self._lacks(c)]
        # Many letters that have lost their accents also show a language that the model lacks.
        lost += [c for c in text if self._lacks(c) and _is_latin(c)]
        return lost if len(lost) > max(MOST_UNREADABLE * len(text), _FEW) else []

    def _lacking(self, text: str) -> set[str]:
        return set(filter(self._lacks, set(text)))

    def _without_emoji(self, text: str) -> str:
        import emoji

        parts = []
        tokens = emoji.analyze(text, non_emoji=True)
        for characters, run in groupby(tokens, lambda token: token.chars):
            count = len(list(run))
            if emoji.is_emoji(characters) and self._lacking(characters):
                name = emoji.demojize(characters, delimiters=("", "")).replace("_", " ")
                times = f", {count} times" if count > 1 else ""
                parts.append(f" ({name} emoji{times}) ")
            else:
                parts.append(characters * count)
        return "".join(parts)

    def _reading(self, character: str) -> str:
        from anyascii import anyascii

        if character in _READINGS:
            return _READINGS[character]
        kind, name = unicodedata.category(character), unicodedata.name(character, "").lower()
        if kind in ("Cf", "Cc") or _INVISIBLE.match(character):
            return ""
        if greek := re.fullmatch("greek (?:small|capital) letter ([a-z]+)", name):
            return f" {greek[1].replace('lamda', 'lambda')} "
        if kind in ("Sm", "Sc", "So") and character != "\ufffd":
            return f" {name.removesuffix(' sign').replace('-', ' ')} "
        if kind[0] in "PNZ" or kind in ("Sk", "Lm") or _is_latin(character):
            plain = anyascii(character)
            return "".join(
                self._reading(c) if self._lacks(c) and c != character else c for c in plain
            )
        return character


def _is_variant(character: str) -> bool:
    """Whether it is a styled form of another character, such as a full-width sign."""
    return unicodedata.decomposition(character).startswith(
        ("<wide>", "<font>", "<small>", "<compat>")
    )


def _may_be_emoji(character: str) -> bool:
    return unicodedata.category(character) in ("So", "Cn") or character == "\ufe0f"


def _is_word(run: str) -> bool:
    """A lone letter is more often part of an emoticon, but a Chinese character is a word."""
    letters = [c for c in run if c.isalpha()]
    return len(letters) > 1 or any("CJK" in unicodedata.name(c, "") for c in letters)


def _is_latin(character: str) -> bool:
    return unicodedata.name(character, "").startswith("LATIN")


def _listed(characters: list[str]) -> str:
    return " ".join(sorted(set(characters))[:10])
