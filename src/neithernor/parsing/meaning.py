"""Turns a reference into a formula over the items that it names."""

from collections.abc import Callable, Mapping, Sequence

from neithernor.logic.formula import Formula, all_of, at_least, at_most, either, exactly
from neithernor.parsing.references import Reference, ReferenceClause

Explanation = Callable[[int, int], Formula]
"""The atom for "the statement at the first place explains the one at the second"."""

_COUNTS = {"exactly": exactly, "at least": at_least, "at most": at_most}


def fits(reference: Reference, size: int) -> bool:
    """Whether it makes sense for a list of that size: `all four` does not for three."""
    for clause in reference.clauses:
        spoken_of = len(clause.places) or size - (clause.explains is not None)
        if clause.size not in (None, spoken_of) or clause.number > spoken_of:
            return False
    return True


def formula_of(
    reference: Reference,
    items: Mapping[int, Formula],
    *,
    negated: bool,
    explanation: Explanation | None = None,
) -> Formula:
    """`negated` says that the reference picks the items that do not hold."""
    settled: dict[int, bool] = {}
    if reference.rest is not None and reference.places:
        settled = dict.fromkeys(items.keys() - set(reference.places), reference.rest)
    others = []
    for clause in reference.clauses:
        places = clause.places or tuple(place for place in items if place != clause.explains)
        if clause.explains is not None and explanation:
            others += _parts(clause, [explanation(place, clause.explains) for place in places])
        elif clause.quantifier == "each":
            settled |= dict.fromkeys(places, clause.value)
        else:
            others += _parts(clause, [literal(items[place], not negated) for place in places])
    literals = [literal(items[place], settled[place] != negated) for place in sorted(settled)]
    return all_of(*literals, *others)


def literal(item: Formula, holds: bool) -> Formula:
    return item if holds else ~item


def _parts(clause: ReferenceClause, items: Sequence[Formula]) -> list[Formula]:
    literals = [literal(item, clause.value) for item in items]
    if clause.quantifier == "each":
        return literals
    if clause.quantifier == "any":
        return [either(*literals)]
    return [_COUNTS[clause.quantifier](clause.number, *literals)]
