"""Says a draft's rule back in plain words, with a case for each answer."""

from neithernor.drafting.passages import Draft
from neithernor.logic.formula import And, Atom, Formula, Implies, Not, Operator, Or, atoms_of
from neithernor.logic.witnesses import WitnessSearch
from neithernor.parsing.rule_sections import winning

_HEADINGS: dict[type[Formula], str] = {And: "all of", Or: "any of", Implies: "any of"}


def summary(draft: Draft) -> list[str]:
    lines: list[str] = []
    for name, rule in draft.outcomes.items():
        first, *rest = _in_words(rule)
        lines += [f'{"Else the" if lines else "The"} answer is "{name}" if {first}', *rest]
    lines.append(f'Otherwise it is "{draft.otherwise}".')
    for name, case in cases(draft).items():
        if case:
            lines += ["", f'A case that gets "{name}":']
            lines += [f"  {'true: ' if holds else 'false:'} {atom}" for atom, holds in case.items()]
    return lines


def cases(draft: Draft) -> dict[str, dict[str, bool] | None]:
    """For each answer, the facts of one case that gets it. None where no case can."""
    formulas = winning({**draft.outcomes, draft.otherwise: None})
    find = WitnessSearch(atoms_of(formulas.values()), related=(), is_possible=lambda _: True)
    return {name: find(formula) for name, formula in formulas.items()}


def _in_words(formula: Formula) -> list[str]:
    """One line for an atom. For an operator, a heading over an indented list."""
    if not isinstance(formula, Operator):
        return list(formula.atoms)
    parts, heading = formula.inputs, _HEADINGS.get(type(formula), formula.heading.lower())
    if isinstance(formula, Not):
        if isinstance(inner := parts[0], Atom):
            return [f"it is false that {inner.text}"]
        parts = inner.operands if isinstance(inner, And | Or) else parts
        heading = "not all of" if isinstance(inner, And) else "none of"
    lines = [f"{heading} these hold:"]
    for part in parts:
        first, *rest = _in_words(part)
        lines += [f"  - {first}", *(f"  {line}" for line in rest)]
    return lines
