"""Searches and compares phrases. What stands in brackets or quotes is never cut."""

import re

from neithernor.drafting import vocabulary

_ENCLOSED = re.compile(r"""\([^()]*\)|\[[^\[\]]*\]|"[^"]*"|“[^“”]*”|‘[^‘’]*’(?!\w)""")
_CONTRACTIONS = {
    r"\b(c)an(?:['’]t| not)\b": r"\1annot",
    r"\b(w)on['’]t\b": r"\1ill not",
    r"n['’]t\b": " not",
    r"['’]re\b": " are",
    r"['’]ve\b": " have",
    r"['’]ll\b": " will",
    r"\b(it|there|he|she)['’]s\b": r"\1 is",
    r"\band/or\b": "or",
}


def masked(text: str) -> str:
    """The text with every enclosed character replaced, so that positions stay the same."""
    for _ in range(3):  # Brackets may be nested.
        text = _ENCLOSED.sub(lambda found: "_" * len(found[0]), text)
    return text


def find(pattern: str, text: str) -> re.Match[str] | None:
    """The first match outside brackets and quotes, in any letter case."""
    return re.search(pattern, masked(text), re.IGNORECASE)


def around(found: re.Match[str], text: str) -> tuple[str, str]:
    """The text before and after a match."""
    return trimmed(text[: found.start()]), trimmed(text[found.end() :])


def split(pattern: str, text: str) -> list[str]:
    """The parts between the matches that stand outside brackets and quotes."""
    cuts = [found.span() for found in re.finditer(pattern, masked(text), re.IGNORECASE)]
    starts, ends = [0, *(end for _, end in cuts)], [*(start for start, _ in cuts), len(text)]
    return [text[start:end].strip() for start, end in zip(starts, ends, strict=True)]


def trimmed(text: str) -> str:
    return text.strip(" ,;:.")


def without_contractions(text: str) -> str:
    for pattern, replacement in _CONTRACTIONS.items():
        text = re.sub(pattern, replacement, text, flags=re.IGNORECASE)
    return text


def uncapitalised(text: str) -> str:
    """Lowers a capital that only starts a sentence, and not one of "RCT" or "Child Benefit"."""
    first, _, rest = text.partition(" ")
    is_common = first.lower() in {*vocabulary.FUNCTION_WORDS, *vocabulary.VERB_OF}
    is_name = not is_common and rest[:1].isupper()
    return text if is_name or first[1:] != first[1:].lower() else text[:1].lower() + text[1:]


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", without_contractions(text).lower())


def share_found(phrase: str, within: str) -> float:
    """The share of the phrase's meaningful words that the other text has, in any of their forms."""
    words = ({*words_of(text)} - vocabulary.FUNCTION_WORDS for text in (phrase, within))
    wanted, present = ({vocabulary.singular(word)[:5] for word in own} for own in words)
    return len(wanted & present) / max(1, len(wanted))
