"""Options in plain English that stand beside options in the operator syntax."""

import re
from collections.abc import Collection, Sequence

from neithernor.logic.formula import And, Atom, Formula, all_of, atoms_of
from neithernor.parsing.choosable import ruling_out
from neithernor.parsing.compounds import compounds_in, looks_compound, unclear, without_only
from neithernor.parsing.spellings import spelling_key

_NONE_OF_THESE = re.compile(r"none of (?:the above|these|them)\.?", re.I)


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
    known = {spelling_key(atom): Atom(atom) for atom in atoms_of(formal)}
    wholes = {spelling_key(without_only(choices[n])) for n in english}
    for n in english:
        text, option = choices[n], parsed[n]
        if spelling_key(text) in known or (option is not None and set(option.atoms) <= set(given)):
            continue
        if (found := _compound(question, text, known, wholes)) is not None:
            options[n] = found
        elif isinstance(option, Atom) and not _NONE_OF_THESE.fullmatch(text):
            parts = {spelling_key(part) for way in compounds_in(text) for part in way.parts}
            if looks_compound(text) or parts & known.keys():
                notes.append(unclear(text))
    return options, notes


def with_only_read(
    options: Sequence[Formula], given: Collection[str], *, in_lists: bool
) -> list[Formula]:
    """`only x` holds when x does and no other atom does. `in_lists` adds `only x AND y`."""
    atoms = atoms_of(options)
    bare = {atom: without_only(atom) for atom in atoms if atom not in given}
    bare = {atom: rest for atom, rest in bare.items() if rest and rest != atom}
    known = {spelling_key(atom): atom for atom in atoms if atom not in bare}
    is_shared = any(spelling_key(rest) in known for rest in bare.values())
    if not is_shared:
        return list(options)
    named: dict[int, list[str]] = {}
    for n, option in enumerate(options):
        is_list = in_lists and isinstance(option, And) and option.depth == 1
        own = [atom for atom in option.atoms if atom in bare]
        is_known = all(spelling_key(bare[atom]) in known for atom in own)
        if own and (isinstance(option, Atom) or (is_list and is_known)):
            rests = [bare.get(atom, atom) for atom in option.atoms]
            named[n] = [known.setdefault(spelling_key(rest), rest) for rest in rests]
    read = [all_of(*map(Atom, named[n])) if n in named else o for n, o in enumerate(options)]
    answers = [atom for atom in atoms_of(read) if not _NONE_OF_THESE.fullmatch(atom)]
    for n, picked in named.items():
        read[n] = ruling_out(read[n], [Atom(atom) for atom in answers if atom not in picked])
    return read


def is_none_of_these(text: str) -> bool:
    return bool(_NONE_OF_THESE.fullmatch(text.strip()))


def _is_english(text: str, option: Formula | None) -> bool:
    if isinstance(option, Atom):
        return option.text == text  # Quotes protect an atom.
    return option is None or bool(re.match(r"(?:both|either) ", text, re.I))


def _compound(
    question: str, text: str, known: dict[str, Atom], wholes: Collection[str]
) -> Formula | None:
    if text[:4].lower() == "not " and spelling_key(text[4:]) in known:
        return ~known[spelling_key(text[4:])]
    for way in compounds_in(text):
        keys = [spelling_key(part) for part in way.parts]
        are_known = [key in known or key in wholes for key in keys]
        is_safe = (
            way.has_standalone_parts and way.joins_phrases and not way.may_share_words(question)
        )
        if len(set(keys)) == len(keys) and (all(are_known) or (is_safe and any(are_known))):
            parts = zip(keys, way.parts, strict=True)
            return way.joining([known.get(key, Atom(part)) for key, part in parts])
    return None
