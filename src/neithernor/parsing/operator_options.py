"""Tells options written in the operator syntax from options that merely contain AND, OR or NOT."""

import re
from collections import Counter
from collections.abc import Sequence

from neithernor.logic.formula import And, Atom, Formula, Neither, Not, Or

_TERM = r"(?i:gates?|operators?|operations?|functions?|clauses?|keywords?|logic|circuits?)"
_GATE = r"\b(?:AND|OR|NOT|XOR|NOR|IF)\b"
_NAMES_AN_OPERATOR = re.compile(
    r"(?:^|\b(?i:an?|the|one|two|three|four|\d|logical|bitwise|input|exclusive) )"
    rf"{_GATE} {_TERM}\b"
)
_SQL = re.compile(
    r"\bSELECT\b.{1,200}\bFROM\b|\bWHERE \w|\bBETWEEN \S|\b(?:IS|NOT) NULL\b|\bLIKE ['\"%]"
    r"|\bNOT (?:IN|EXISTS|LIKE)\b"
)
_CODE = re.compile(r"[=<>≤≥≠←]|^(?:[01]|true|false|TRUE|FALSE)$")
_SYMBOL = re.compile(r"[(~¬!]?[^\W\d]\d?['’′]?\)?\.?")
_ABOUT_EXPRESSIONS = re.compile(
    r"\b(?:expressions?|equivalent|simplif\w{1,9}|evaluates?|gates?|circuits?|logic(?:al(?:ly)?)?"
    r"|negation|complement|tautology|output|formula|propositions?)\b",
    re.IGNORECASE,
)
_ABOUT_BOOLEANS = re.compile(
    r"\b(?:boolean|sql|truth table|de ?morgan|search query)", re.IGNORECASE
)


def as_pair(text: str) -> Formula | None:
    """Two atoms and one operator, whatever stray brackets or capitals the atoms hold."""
    for opening, joint, kind in (
        ("NEITHER ", " NOR ", Neither),
        ("", " AND ", And),
        ("", " OR ", Or),
    ):
        parts = [part.strip() for part in text.removeprefix(opening).split(joint)]
        if text.startswith(opening) and len(parts) == 2 and all(parts):
            return kind(tuple(map(Atom, parts)))
    return None


def reason_to_doubt(
    question: str, choices: Sequence[str], options: Sequence[Formula]
) -> str | None:
    """Why these options, which do parse as formulas, are probably ordinary answers."""
    compound = [n for n, option in enumerate(options) if not isinstance(option, Atom)]
    texts = [choices[n] for n in compound]
    atoms = [atom for n in compound for atom in options[n].atoms]
    uses = Counter(atom for option in options for atom in option.atoms)
    is_shared = any(uses[atom] > 1 for atom in atoms)
    if 2 * sum(bool(_NAMES_AN_OPERATOR.search(text)) for text in texts) > len(texts):
        return "they name operators"
    if any(map(_SQL.search, texts)) or 2 * sum(bool(_CODE.search(a)) for a in atoms) > len(atoms):
        return "they look like code"
    are_symbols = all(map(_SYMBOL.fullmatch, atoms))
    if are_symbols and (_ABOUT_EXPRESSIONS.search(question) or re.search(_GATE, question)):
        return "the question is about expressions"
    if _ABOUT_BOOLEANS.search(question) and not any(" " in atom for atom in atoms):
        return "the question is about expressions"
    if any(re.match(r"(?:both|either) ", text, re.IGNORECASE) for text in texts):
        return "they are plain English"
    if not is_shared and not are_symbols and all(map(str.isupper, choices)):
        return "they are in capitals throughout"
    only_negations = all(isinstance(options[n], Not) and options[n].depth == 1 for n in compound)
    if only_negations and not is_shared and not are_symbols and len(compound) == 1:
        return "the NOT may be emphasis"
    return None
