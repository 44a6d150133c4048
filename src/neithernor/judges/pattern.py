"""Keywords or a regular expression as the judge of one atom."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

import regex

from neithernor.errors import RowError
from neithernor.files.cells import tidy
from neithernor.judges.base import Evidence, Findings, attempt_each
from neithernor.records.claim import Claim
from neithernor.records.setup import PatternSetup

SECONDS_A_TEXT = 1.0
# These scripts put no space between words, or join particles to them, as Korean does.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\u30fc\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[^\W{_UNSPACED}]"
_PLAIN_FORMS = dict.fromkeys("‘’‛ʼ′´`", "'") | dict.fromkeys("“”„‟″", '"') | {"−": "-", "İ": "i"}
_NOT_ASCII = re.compile(r"[^\x00-\x7f]|`")
_BROKEN_WORD = re.compile(r"(?<=\w)[-\xad\u2010] *\r?\n *(?=\w)")


class Pattern:
    def __init__(self, pattern: str) -> None:
        self.setup = PatternSetup(pattern=pattern)

    def __call__(self, claims: Sequence[Claim]) -> Findings:
        return attempt_each(self._search, claims)

    def find(self, text: str, timeout: float) -> str | None:
        found = regex.search(self.setup.pattern, text, timeout=timeout)
        return found[0] if found else None

    def _search(self, claim: Claim) -> Evidence:
        """Searches each column apart, so that no match runs from one into the next."""
        texts = [tidy(column) for column in claim.columns if column] or [claim.passage]
        try:
            quotes = (self.find(text, SECONDS_A_TEXT) for text in texts)
            quote = next((quote for quote in quotes if quote is not None), None)
        except TimeoutError:
            raise RowError(
                f"the regular expression of {claim.atom!r} took over {SECONDS_A_TEXT:g} s on this "
                "text. Simplify it: a repeat inside a repeat, as in (a+)+, is the usual cause"
            ) from None
        return Evidence(float(quote is not None), quote=quote)


class Keywords(Pattern):
    """Matches whole words, however they are typeset. `*` stands for the rest of a word."""

    def __init__(self, keywords: Sequence[str]) -> None:
        super().__init__(_stored_form(keywords))
        self._pattern = regex.compile("|".join(_pattern(_folded(word)) for word in keywords))

    def find(self, text: str, timeout: float) -> str | None:
        """The first keyword in the text, as the text spells it."""
        # Text from a PDF breaks words at the ends of its lines.
        for reading in dict.fromkeys([text, _BROKEN_WORD.sub("", text)]):
            if found := self._pattern.search(_folded(reading), timeout=timeout):
                return _unfolded(reading, found.start(), found.end())
        return None


def _pattern(keyword: str) -> str:
    words = re.split(r"\s+|(?<=[\w*])-(?=[\w*])", keyword.strip().lstrip("*"))
    pieces = (r"\w*".join(map(regex.escape, word.split("*"))) for word in words)
    start = "" if regex.match(f"[{_UNSPACED}]", keyword) else f"(?<!{_LETTER})"
    if keyword.startswith("*"):  # \w* would scan all of a Chinese text from each of its characters.
        start += f"{_LETTER}*"
    end = "" if regex.search(rf"[{_UNSPACED}]\Z", keyword) else f"(?!{_LETTER})"
    return start + r"[\s-]+".join(pieces) + end


def _folded(text: str) -> str:
    return _NOT_ASCII.sub(lambda found: _plain(found[0]), text).lower()


def _unfolded(text: str, start: int, end: int) -> str:
    """The part of `text` that lies between two positions of its folded form."""
    characters = []
    position = 0
    for character in text:
        if position >= end:
            break
        position += len(_plain(character))
        if position > start:
            characters.append(character)
    return "".join(characters)


@cache
def _plain(character: str) -> str:
    """The plain form of a character, in lower case. It may be empty, or several letters."""
    category = unicodedata.category(character)
    if character in _PLAIN_FORMS or category in ("Pd", "Cf"):
        return _PLAIN_FORMS.get(character, "-" if category == "Pd" else "")
    # Spelt out, ™ or a footnote's number would become part of the word before it.
    if category == "So" or unicodedata.decomposition(character).startswith("<super>"):
        return character
    return unicodedata.normalize("NFKC", character).casefold().lower()


def _stored_form(keywords: Sequence[str]) -> str:
    """How profiles name these keywords. It is never searched for, and must not change."""
    edge = r"[^\W\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
    forms = []
    for keyword in keywords:
        words = (r"\w*".join(map(regex.escape, word.split("*"))) for word in keyword.split())
        forms.append(rf"(?<!{edge})" + r"[\s-]+".join(words) + rf"(?!{edge})")
    return f"(?i){'|'.join(forms)}"
