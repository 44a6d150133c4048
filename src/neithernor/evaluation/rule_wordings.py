"""A whole rule as one statement, for the baseline that hands it to the model in one prompt."""

from neithernor.logic.formula import Atom, Count, Formula, Operator

_JOINED = {
    "NOT": ("it is not true that ", ""),
    "AND": ("", " and "),
    "OR": ("", " or "),
    "XOR": ("exactly one of these is true: ", ", or "),
    "NEITHER": ("neither ", " nor "),
    "IF": ("if ", ", then "),
    "IFF": ("", " if and only if "),
}
# With three operands or more, the usual words for these would mean something else.
_CHAINS = {"XOR": "an odd number of these is true", "IFF": "an even number of these is false"}


def in_english(formula: Formula, *, spell_out_neither: bool = False) -> str:
    if not isinstance(formula, Operator):
        return formula.atoms[0]
    words = [in_english(part, spell_out_neither=spell_out_neither) for part in formula.operands]
    if isinstance(formula, Count):
        return f"{formula.keyword.lower()} {formula.number} of these is true: {'; '.join(words)}"
    if formula.keyword in _CHAINS and len(words) > 2:
        return f"{_CHAINS[formula.keyword]}: {'; '.join(words)}"
    words = [
        text if isinstance(part, Atom) or len(part.atoms) == 1 else f"({text})"
        for part, text in zip(formula.operands, words, strict=True)
    ]
    if spell_out_neither and formula.keyword == "NEITHER":
        return " and ".join(f"it is false that {text}" for text in words)
    opening, joiner = _JOINED.get(formula.keyword, ("", f" {formula.keyword.lower()} "))
    return opening + joiner.join(words)


def wordings_of(formula: Formula) -> list[str]:
    """The distinct wordings of a whole rule, the usual one first."""
    ways = in_english(formula), in_english(formula, spell_out_neither=True), str(formula)
    return list(dict.fromkeys(ways))
