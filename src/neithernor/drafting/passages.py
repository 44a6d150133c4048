"""A draft before it is written out: its rule, and the passages that the atoms came from."""

from dataclasses import dataclass, field

from neithernor.logic.formula import And, Formula, Not, Or, all_of, atoms_of, either
from neithernor.logic.witnesses import WitnessSearch
from neithernor.parsing.rule_sections import winning

YES = "yes"


@dataclass(eq=False)
class Passage:
    """A heading, sentence or list item of the policy."""

    text: str
    atoms: list[str] = field(default_factory=list)
    """The wordings of the atoms that it gave."""
    doubts: list[str] = field(default_factory=list)
    """What the user should check."""

    def doubt(self, doubt: str) -> None:
        if doubt not in self.doubts:
            self.doubts.append(doubt)


@dataclass
class Draft:
    passages: list[Passage]
    outcomes: dict[str, Formula]
    """Over the atoms' wordings. The first that holds wins. A yes-or-no rule has only `YES`."""
    otherwise: str = "no"
    meaning: str = ""
    """What "yes" means, where no question says so."""
    doubts: list[str] = field(default_factory=list)
    """What the user should check in the rule as a whole."""

    def cases(self) -> dict[str, dict[str, bool] | None]:
        """For each answer, the facts of one case that gets it. None where no case can."""
        formulas = winning({**self.outcomes, self.otherwise: None})
        find = WitnessSearch(atoms_of(formulas.values()), related=(), is_possible=lambda _: True)
        return {name: find(formula) for name, formula in formulas.items()}


def negated(formula: Formula) -> Formula:
    return formula.operands[0] if isinstance(formula, Not) else ~formula


def parts_of(formula: Formula, kind: type[And | Or]) -> list[Formula]:
    """The operands of nested ANDs, or of nested ORs, each once."""
    if not isinstance(formula, kind):
        return [formula]
    return list(dict.fromkeys(part for one in formula.operands for part in parts_of(one, kind)))


def joined(conjunction: str, parts: list[Formula]) -> Formula:
    """The parts under "and" or "or", flat and with none twice."""
    combine = all_of if conjunction == "and" else either
    return combine(*parts_of(combine(*parts), And if conjunction == "and" else Or))
