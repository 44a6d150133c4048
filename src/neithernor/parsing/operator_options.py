"""Decides whether options' keywords are meant as logic, and reads plain options beside them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from neithernor.logic.formula import And, Atom, Formula, Neither, Not, Or, all_of, atoms_of, neither
from neithernor.parsing.choosable import ruling_out
from neithernor.parsing.compounds import (
    compounds_in,
    is_symbol,
    looks_compound,
    unclear_note,
    without_only,
)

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
_NONE_OF_THESE = re.compile(r"none of (?:the above|these|them)\.?", re.I)


def as_pair(text: str) -> Formula | None:
    """Splits an option at its one operator, ignoring stray brackets or capitals in the atoms."""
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
    is_about_logic = _ABOUT_EXPRESSIONS.search(question) or re.search(_GATE, question)
    is_about_booleans = _ABOUT_BOOLEANS.search(question) and not any(" " in atom for atom in atoms)
    if (are_symbols and is_about_logic) or is_about_booleans:
        return "the question is about expressions"
    if any(re.match(r"(?:both|either) ", text, re.IGNORECASE) for text in texts):
        return "they are plain English"
    if not is_shared and not are_symbols and all(map(str.isupper, choices)):
        return "they are in capitals throughout"
    only_negations = all(isinstance(options[n], Not) and options[n].depth == 1 for n in compound)
    if only_negations and not is_shared and not are_symbols and len(compound) == 1:
        return "the NOT may be emphasis"
    return None


def with_english_read(
    question: str, choices: Sequence[str], parsed: Sequence[Formula | None], given: Collection[str]
) -> tuple[list[Formula | None], list[str]]:
    """Reads `neither x nor y` and its like over the other options' atoms, with notes on doubts.

    An option that does not parse is None, and stays so unless it is such a compound.
    """
    english = [n for n, option in enumerate(parsed) if _is_english(choices[n], option)]
    formal = [option for n, option in enumerate(parsed) if option is not None and n not in english]
    options, notes = list(parsed), list[str]()
    if not formal or not english:
        return options, notes
    known = {_spelling_key(atom): Atom(atom) for atom in atoms_of(formal)}
    wholes = {_spelling_key(without_only(choices[n])) for n in english}
    for n in english:
        text, option = choices[n], parsed[n]
        if _spelling_key(text) in known or (option is not None and set(option.atoms) <= set(given)):
            continue
        if (found := _compound(question, text, known, wholes)) is not None:
            options[n] = found
        elif isinstance(option, Atom) and not _NONE_OF_THESE.fullmatch(text):
            parts = {_spelling_key(part) for way in compounds_in(text) for part in way.parts}
            if looks_compound(text) or parts & known.keys():
                notes.append(unclear_note(text))
    return options, notes


def _is_english(text: str, option: Formula | None) -> bool:
    if isinstance(option, Atom):
        return option.text == text  # Quotes protect an atom.
    return option is None or bool(re.match(r"(?:both|either) ", text, re.I))


def _compound(
    question: str, text: str, known: dict[str, Atom], wholes: Collection[str]
) -> Formula | None:
    if text[:4].lower() == "not " and _spelling_key(text[4:]) in known:
        return ~known[_spelling_key(text[4:])]
    for way in compounds_in(text):
        keys = [_spelling_key(part) for part in way.parts]
        are_known = [key in known or key in wholes for key in keys]
        is_safe = (
            way.has_standalone_parts and way.joins_phrases and not way.may_share_words(question)
        )
        if len(set(keys)) == len(keys) and (all(are_known) or (is_safe and any(are_known))):
            parts = zip(keys, way.parts, strict=True)
            return way.joining([known.get(key, Atom(part)) for key, part in parts])
    return None


def with_only_read(
    options: Sequence[Formula], given: Collection[str], *, in_lists: bool
) -> list[Formula]:
    """Reads `only x` as x and no other atom. With `in_lists`, also `only x AND y`."""
    atoms = atoms_of(options)
    bare = {atom: without_only(atom) for atom in atoms if atom not in given}
    bare = {atom: rest for atom, rest in bare.items() if rest and rest != atom}
    known = {_spelling_key(atom): atom for atom in atoms if atom not in bare}
    if not any(_spelling_key(rest) in known for rest in bare.values()):
        return list(options)
    named: dict[int, list[str]] = {}
    for n, option in enumerate(options):
        is_list = in_lists and isinstance(option, And) and option.depth == 1
        own = [atom for atom in option.atoms if atom in bare]
        is_known = all(_spelling_key(bare[atom]) in known for atom in own)
        if own and (isinstance(option, Atom) or (is_list and is_known)):
            rests = [bare.get(atom, atom) for atom in option.atoms]
            named[n] = [known.setdefault(_spelling_key(rest), rest) for rest in rests]
    read = [all_of(*map(Atom, named[n])) if n in named else o for n, o in enumerate(options)]
    answers = [atom for atom in atoms_of(read) if not _NONE_OF_THESE.fullmatch(atom)]
    for n, picked in named.items():
        read[n] = ruling_out(read[n], [Atom(atom) for atom in answers if atom not in picked])
    return read


def with_none_of_these(options: Sequence[Formula], choices: Sequence[str]) -> tuple[Formula, ...]:
    """Reads a last "None of the above" as the denial of the other options."""
    if len(options) > 1 and _NONE_OF_THESE.fullmatch(choices[-1]):
        return (*options[:-1], neither(*options[:-1]))
    return tuple(options)


def with_one_spelling(options: Sequence[Formula], given: Collection[str]) -> tuple[Formula, ...]:
    """Joins spellings of one atom (`Owls`, `owls`), but not different atoms (`CO`, `Co`).

    `given` holds the spellings that scores, labels or constraints use, which have to stay.
    """
    groups: dict[str, list[str]] = defaultdict(list)
    for atom in atoms_of(options):
        groups[_spelling_key(atom)].append(atom)
    for key in [key for key in groups if key.isupper() and len(key) > 3]:
        # An option in capitals throughout says nothing by them.
        if key.lower() in groups and all(str(o).isupper() for o in options if key in o.atoms):
            groups[key.lower()] += groups.pop(key)
    renamed: dict[str, Formula] = {}
    for key, spellings in groups.items():
        if len(spellings) < 2:
            continue
        kept = [spelling for spelling in spellings if spelling in given]
        is_contrasted = any(len(set(spellings) & set(option.atoms)) > 1 for option in options)
        if len(kept) < 2 and not is_contrasted:
            usual = key if key in spellings else spellings[0]
            renamed |= dict.fromkeys(spellings, Atom(kept[0] if kept else usual))
    if not renamed:
        return tuple(options)
    merged = tuple(option.substitute(renamed) for option in options)
    # Options that differ only by their capitals are about the capitals.
    return merged if len(set(merged)) == len(set(options)) else tuple(options)


def _spelling_key(text: str) -> str:
    """The text without the capitals that a sentence or a title would give it."""

    def plain(word: re.Match[str]) -> str:
        is_article = word[0] == "A" and word.start() == 0 and text[1:2] == " "
        is_title = word[0].istitle() and not is_symbol(word[0])
        return word[0].lower() if is_article or is_title else word[0]

    return re.sub(r"\w+", plain, " ".join(text.split()).removesuffix("."))
