"""Puts a row's decisions into words, as the cells that `screen` adds."""

import math

from neithernor.pipeline.case import Decision
from neithernor.records.columns import ScreenColumns
from neithernor.tables.screener import Screened, Screener


class AddedCells:
    def __init__(self, screener: Screener) -> None:
        rules, settings = screener.rules, screener.settings
        self._screener, self._judged = screener, screener.judged_atoms
        values = screener.plan.values.items()
        self.names = ScreenColumns(
            settings.prefix,
            rules.decided,
            tuple(rules.atoms),
            # A value that plain words imply has no name of the user's, and so no column.
            {
                n: float if v.type == "number" and not v.several else str
                for n, v in values
                if n in rules.values
            },
            has_outcome=bool(rules.outcomes),
            has_quotes=settings.quotes,
            has_judged_by=settings.has_student or bool(screener.panel.settings.stronger),
        )
        self.types = self.names.types

    def __call__(self, screened: Screened) -> dict[str, object]:
        """The cells to add to a row. A failed row gets only its error."""
        names, cells = self.names, dict.fromkeys(self.types)
        if screened.error:
            return cells | {names.error(): screened.error}
        for name in names.values:
            if value := screened.values.get(name):
                cells[names.atom(name)] = value.cell
        for rule, decision in screened.results.items():
            cells[names.decision(rule)] = decision.answer
            missing = self._screener.missing(screened, decision)
            cells[names.missing(rule)] = "; ".join(missing) or None
            if screened.has_text or decision.answer != "unsure":
                cells[names.probability(rule)] = decision.probability
                cells[names.decided_by(rule)] = decided_by(decision, is_outcome=names.has_outcome)
            if names.has_quotes:
                cells[names.quotes(rule)] = _quotes(decision, screened)
        for atom, chance in zip(names.atoms, screened.atoms.tolist(), strict=True):
            cells[names.atom(atom)] = None if math.isnan(chance) else chance
        if names.has_judged_by:
            cells[names.judged_by()] = self._judged_by(screened)
        return cells

    def _judged_by(self, screened: Screened) -> str | None:
        judged = {atom: one for atom, one in screened.evidence.items() if atom in self._judged}
        if not (judged and screened.has_text):
            return None
        atoms_of: dict[str, list[str]] = {"student": [], "model": [], "stronger judge": []}
        for atom, found in judged.items():
            judge = "student" if found.by_student else "model"
            atoms_of["stronger judge" if found.by_stronger else judge].append(atom)
        first, *others = (judge for judge, atoms in atoms_of.items() if atoms)
        return ", and ".join([first, *(f"{one} for {'; '.join(atoms_of[one])}" for one in others)])


def decided_by(decision: Decision, *, is_outcome: bool = False) -> str | None:
    if decision.deciding:
        deciding = decision.deciding.items()
        return "; ".join(atom if holds else f"NOT {atom}" for atom, holds in deciding)
    if decision.unreadable:
        return decision.unreadable
    if decision.missing:
        return f"unknown: {'; '.join(decision.missing)}"
    if is_outcome and decision.answer == "unsure":
        return "no outcome clearly holds"
    if decision.bounds in ((0, 0), (1, 1)):
        return None  # the rule is always true, or never
    is_likelier = is_outcome or (decision.answer != "no") == (decision.probability >= 0.5)
    return "only the sum of uncertain atoms" if is_likelier else "the threshold"


def _quotes(decision: Decision, screened: Screened) -> str | None:
    lines = []
    for atom, holds in decision.deciding.items():
        found = screened.evidence[atom]
        # A sentence can deny a fact. An absent sign has only the sentence that scored highest.
        denial = f"NOT {atom}" if found.unstated else f"NOT {atom} (nearest)"
        if found.quote:
            lines.append(f'{atom if holds else denial}: "{found.quote}"')
    for name, value in screened.values.items():
        lines += [f'{name}: "{words}"' for words in (value.quotes if value else ())]
    return "\n".join(lines) or None
