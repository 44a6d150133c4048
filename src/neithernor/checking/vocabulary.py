"""The atoms of several rule files under common names, so that their formulas can be compared."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from itertools import combinations

from neithernor.comparisons.comparison import Comparison, Link
from neithernor.comparisons.consistency import satisfiable
from neithernor.comparisons.expressions import Expression, Name, Operation
from neithernor.drafting.lists import split_list
from neithernor.files.cells import fold_name
from neithernor.files.rows import Table
from neithernor.logic.formula import Atom, Formula
from neithernor.logic.witnesses import WitnessSearch
from neithernor.parsing.rule_sections import AtomSpec
from neithernor.parsing.rules import Rules
from neithernor.records.claim import ValueQuestion
from neithernor.records.text import is_question
from neithernor.tables.planning import plan_comparisons


class Vocabulary:
    """Statements are matched by their wording, and values by their question."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._atoms: dict[Hashable, str] = {}
        self._names: dict[Hashable, str] = {}
        self._comparisons: dict[str, Comparison] = {}
        self.kinds: dict[str, set[str | None]] = {}
        """For each statement, the kinds that the files declare. None stands for no declaration."""

    def formulas(self, rules: Rules) -> dict[str, Formula]:
        """The rules' formulas over the common atoms."""
        comparisons, values, _ = plan_comparisons(rules, self._table)
        atoms = {
            name: self._comparison(spec.wording, comparisons[name], values)
            if name in comparisons
            else self._statement(spec)
            for name, spec in rules.specs.items()
        }
        return {name: formula.substitute(atoms) for name, formula in rules.formulas.items()}

    def witness_search(self) -> WitnessSearch:
        """A search over the atoms so far. Comparisons that share a column or value may conflict."""
        names = {atom: {*one.columns, *one.values} for atom, one in self._comparisons.items()}
        related = [(a, b) for a, b in combinations(names, 2) if names[a] & names[b]]
        atoms = list(self._atoms.values())
        return WitnessSearch(atoms, related, lambda some: self.example_values(some) is not None)

    def example_values(self, statuses: Mapping[str, bool]) -> dict[str, object] | None:
        """Values that give the comparisons those statuses, or None if no row could."""
        own = self._comparisons
        return satisfiable([(own[atom], holds) for atom, holds in statuses.items() if atom in own])

    def _statement(self, spec: AtomSpec) -> Formula:
        """A list stands for its items, as it does when it is judged."""
        items = None if spec.is_pattern else split_list(spec.statement)
        whole = Atom(spec.statement) if items is None else items
        atoms = {}
        for part in whole.atoms:
            wording = replace(spec, statement=part).wording
            key = wording if spec.is_pattern else wording.casefold().rstrip(".")
            atoms[part] = Atom(atom := _label(self._atoms, key, wording))
            kind = spec.kind or ("fact" if is_question(spec.statement) else None)
            self.kinds.setdefault(atom, set()).add(None if spec.is_pattern else kind)
        return whole.substitute(atoms)

    def _comparison(
        self, wording: str, comparison: Comparison, values: Mapping[str, ValueQuestion]
    ) -> Formula:
        def renamed(part: Expression) -> Expression:
            if isinstance(part, Operation):
                return replace(part, operands=tuple(map(renamed, part.operands)))
            if not isinstance(part, Name):
                return part
            key: Hashable = part.name
            if part.is_value:
                value = values[part.name]
                key = value.ask.casefold(), value.type, fold_name(value.column or "")
            return replace(part, name=_label(self._names, key, part.name))

        links = (Link(renamed(one.left), one.sign, renamed(one.right)) for one in comparison.links)
        comparison = replace(comparison, subject=renamed(comparison.subject), links=tuple(links))
        atom = _label(self._atoms, comparison, wording)
        self._comparisons[atom] = comparison
        return Atom(atom)


def _label(labels: dict[Hashable, str], key: Hashable, wanted: str) -> str:
    """The key's label. One that is taken gets "(old)", since the old file is read last."""
    if key not in labels:
        while wanted in labels.values():
            wanted += " (old)"
        labels[key] = wanted
    return labels[key]
