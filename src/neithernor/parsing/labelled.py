"""Reads questions whose options name, count or judge statements labelled in the question."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from string import digits

from neithernor.logic.formula import Formula, implies, neither
from neithernor.parsing.choosable import narrowed, repeats, ruling_out, unchoosable
from neithernor.parsing.labels import ASSERTION, DIGITS, LETTERS, ORDINALS, ROMANS, places
from neithernor.parsing.reading import AtomMaker, Reading, brief
from neithernor.parsing.references import Reference, ReferenceClause, read_reference, read_verdicts
from neithernor.parsing.statements import StatementList, find_lists
from neithernor.parsing.stems import asks_how_many, has_own_subject, stem_for_statements

_I = re.IGNORECASE
_ORDERING = re.compile(r"\b(?:arrange\w*|order|sequence|chronological\w*|rank|match)\b", _I)
_ASKS_FOR_A_VALUE = re.compile(
    r"\b(?:what (?:is|are|will|does)|find|calculate|compute|solve|how (?:much|many))\b", _I
)
_ASKS_FOR_ITEMS = re.compile(r"\b(?:which|following|above|statements?|true|correct)\b", _I)
_NO_OTHER_OPTION = re.compile(
    r"none (?:of )?(?:the )?(?:above|these|them|given|options)\b(?! (?:statement|pair))", _I
)
_ANY_LABEL = places(DIGITS, ROMANS, size=10)
_OPENING_WORD = re.compile(r"(?:The|An?|It|Its|They|This|These|There|In|All)\b(?= [a-z])")


def read_labelled(question: str, choices: Sequence[str]) -> Reading | None:
    """Reads the options against the list that resolves the most of them. None if no list fits."""
    lists = [(found, _references(found, choices)) for found in find_lists(question)]
    for found, references in sorted(lists, key=lambda pair: pair[1].count(None)):
        if _refer_to_list(references, found, choices):
            return _reading(found, references, choices)
    return None


def looks_labelled(choice: str) -> bool:
    reference = read_reference(choice, _ANY_LABEL)
    return bool(
        reference and reference.places and (len(reference.places) > 1 or not reference.is_bare)
    )


def _references(found: StatementList, choices: Sequence[str]) -> list[Reference | None]:
    size, counting = len(found.statements), asks_how_many(found)
    labels = places(
        found.scheme, ORDINALS, ("assertion", "reason"), ("former", "latter"), size=size
    )
    if found.scheme in (DIGITS, ROMANS, ASSERTION):
        labels = places(DIGITS, ROMANS, size=size) | labels
    if size == 2 and any(re.search(r"\bR\b", choice) for choice in choices):
        labels = places(ASSERTION, size=size) | labels
    if all(_is_run_together(choice, labels) for choice in choices):
        choices = [" ".join(choice) for choice in choices]
    asked = _asked_verdict(found, choices)
    references: list[Reference | None] = []
    for choice in choices:
        ref = read_verdicts(choice, size, asked) or read_reference(
            choice, labels, counting=counting
        )
        is_plain_number = ref and ref.is_bare and ref.counts and not counting
        references.append(ref if ref and ref.fits(size) and not is_plain_number else None)
    if found.scheme == LETTERS:
        return references
    return [ref or _union(text, references) for ref, text in zip(references, choices, strict=True)]


def _is_run_together(choice: str, labels: dict[str, int]) -> bool:
    """Whether the option lists labels with no gaps, as `abd` does for `a, b and d`."""
    return len(choice) < 9 and all(c in labels and c not in "iv" + digits for c in choice.lower())


def _asked_verdict(found: StatementList, choices: Sequence[str]) -> str:
    """The verdict that the question asks about, such as `wrong` for `Wrong, Not wrong`."""
    denied = re.search(r"\bnot (\w{1,30})", " ".join(choices), _I)
    word = denied[1].casefold() if denied else ""
    return word if word in f"{found.lead} {found.closing}".casefold() else ""


def _union(choice: str, references: Sequence[Reference | None]) -> Reference | None:
    """Resolves an option like `Both (a) and (b)`, where those are `I only` and `II only`."""
    pointer = read_reference(choice, places(LETTERS, size=len(references)))
    if not pointer or len(pointer.places) < 2 or pointer.rest is not False:
        return None
    parts = [references[place] for place in pointer.places]
    sets = [part.places for part in parts if part and part.rest is False and len(part.clauses) == 1]
    if len(sets) < len(parts) or not all(sets):
        return None
    return Reference((ReferenceClause(tuple(sorted(set().union(*sets)))),), rest=False)


def _refer_to_list(
    references: Sequence[Reference | None], found: StatementList, choices: Sequence[str]
) -> bool:
    """Whether the options speak of this list, rather than of numbers, an order or each other."""
    resolved = [reference for reference in references if reference]
    specific = [reference for reference in resolved if reference.places or reference.counts]
    if len(specific) < 2 and len(resolved) * 2 <= len(choices):
        return False
    unresolved = [text for text, ref in zip(choices, references, strict=True) if not ref]
    if any(looks_labelled(text) for text in unresolved):
        return False
    asked = f"{found.lead} {found.closing}"
    lists = {ref.places for ref in resolved if len(ref.clauses) == 1}
    if len({frozenset(listed) for listed in lists}) < len(lists):
        return False
    if _ORDERING.search(asked) and any(list(listed) != sorted(listed) for listed in lists):
        return False
    named = [reference for reference in resolved if reference.places]
    if not named or any(reference.has_verdict for reference in named):
        return True
    if found.is_bulleted and all(ref.is_bare and len(ref.places) == 1 for ref in named):
        return False  # Nothing but the options says that the bullets have numbers.
    ending = found.closing or f"{found.lead} {found.statements[-1]}"
    asks_for_items = bool(_ASKS_FOR_ITEMS.search(found.closing or found.lead))
    if found.scheme == DIGITS and _ASKS_FOR_A_VALUE.search(ending):
        return asks_for_items
    if not all(reference.is_bare for reference in named):
        return True
    if any(text[:1].isdecimal() for text in unresolved):
        return False
    return asks_for_items or any(len(ref.places) > 1 for ref in named)


def _reading(
    found: StatementList, references: Sequence[Reference | None], choices: Sequence[str]
) -> Reading:
    asked = _asked_verdict(found, choices)
    are_verdicts = all(read_verdicts(text, len(found.statements), asked) for text in choices)
    stem = stem_for_statements(found, keep_negation=are_verdicts and bool(asked))
    new_atom = AtomMaker()
    statements = dict(enumerate(map(new_atom, found.statements)))
    constraints: list[Formula] = []

    @cache
    def explanation(reason: int, claim: int) -> Formula:
        atom = new_atom(_explanation_text(found.statements[claim], found.statements[reason]))
        constraints.append(implies(atom, statements[claim] & statements[reason]))
        return atom

    formulas = {}
    for n, reference in enumerate(references):
        if reference:
            # Under "Which are not metals?", "Only 1 is correct" still picks an answer.
            is_literal = reference.has_verdict and (stem.atoms_are == "statement" or are_verdicts)
            negated = stem.negated and not is_literal
            formulas[n] = reference.formula(statements, negated, explanation)
    question = f"{found.lead}\n{found.closing}"
    for n, text in enumerate(choices):
        if _NO_OTHER_OPTION.match(text) and (n in formulas or not has_own_subject(text, question)):
            if others := [formula for other, formula in formulas.items() if other != n]:
                formulas[n] = neither(*others)
            break
    formulas = _choosable(dict(sorted(formulas.items())), constraints)

    extras = {n: new_atom(text) for n, text in enumerate(choices) if n not in formulas}
    options = [
        ruling_out(option, [atom for other, atom in extras.items() if other != n])
        for n, option in sorted((formulas | extras).items())
    ]
    notes = [
        f"{brief(choices[n])} names no set of statements of its own, so it is one atom."
        for n in extras
    ]
    is_count = any(ref and ref.counts and not ref.places for ref in references)
    form = "count" if is_count else "statements"
    reading = new_atom.reading("verdicts" if are_verdicts else form, options, stem.text, *notes)
    if constraints:  # Only explanations have any.
        reading = replace(reading, form="assertion", constraints=tuple(constraints))
    return replace(reading, atoms_are="statement" if constraints else stem.atoms_are)


def _choosable(formulas: dict[int, Formula], constraints: Sequence[Formula]) -> dict[int, Formula]:
    """Leaves out options that repeat another, or can never be the only true one."""
    repeated = repeats(list(formulas.values()))
    kept = {n: formula for k, (n, formula) in enumerate(formulas.items()) if k not in repeated}
    kept = dict(zip(kept, narrowed(list(kept.values())), strict=True))
    crowded_out = unchoosable(list(kept.values()), constraints)
    return {n: formula for k, (n, formula) in enumerate(kept.items()) if k not in crowded_out}


def _explanation_text(claim: str, reason: str) -> str:
    reason = reason[0].lower() + reason[1:] if _OPENING_WORD.match(reason) else reason
    return f"{claim.rstrip('.')} because {reason}"
