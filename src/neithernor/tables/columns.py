"""Puts a row's decisions into words, as the cells that `screen` adds."""

import math
from collections.abc import Mapping

from neithernor.judges.base import Evidence
from neithernor.pipeline.case import Decision
from neithernor.records.columns import ScreenColumns
from neithernor.tables.screener import Screened, Screener


class AddedCells:
    def __init__(self, screener: Screener) -> None:
        rules, settings = screener.rules, screener.settings
        self._judged = screener.judged_atoms
        self.names = ScreenColumns(
            settings.prefix,
            tuple(rules.formulas),
            tuple(rules.atoms),
            has_quotes=settings.quotes,
            has_judged_by=settings.has_student,
        )
        self.types = self.names.types

    def __call__(self, screened: Screened) -> dict[str, object]:
        """A failure has no cell but its error."""
        names, cells = self.names, dict.fromkeys(self.types)
        if screened.error:
            return cells | {names.error(): screened.error}
        for rule, decision in zip(names.rules, screened.decisions, strict=True):
            cells[names.decision(rule)] = decision.answer
            if screened.row.text or decision.answer != "unsure":
                cells[names.probability(rule)] = decision.probability
                cells[names.decided_by(rule)] = decided_by(decision)
            if names.has_quotes:
                cells[names.quotes(rule)] = _quotes(decision, screened.evidence)
        for atom, chance in zip(names.atoms, screened.atoms.tolist(), strict=True):
            cells[names.atom(atom)] = None if math.isnan(chance) else chance
        if names.has_judged_by:
            cells[names.judged_by()] = self._judged_by(screened)
        return cells

    def _judged_by(self, screened: Screened) -> str | None:
        judged = {atom: one for atom, one in screened.evidence.items() if atom in self._judged}
        if not (judged and screened.row.text):
            return None
        by_model = [atom for atom, found in judged.items() if not found.by_student]
        if len(by_model) == len(judged):
            return "model"
        return f"student, and model for {'; '.join(by_model)}" if by_model else "student"


def decided_by(decision: Decision) -> str:
    if decision.deciding:
        return "; ".join(
            atom if holds else f"NOT {atom}" for atom, holds in decision.deciding.items()
        )
    if decision.missing:
        return f"unknown: {'; '.join(decision.missing)}"
    is_likelier = (decision.answer == "yes") == (decision.probability >= 0.5)
    return "only the sum of uncertain atoms" if is_likelier else "the threshold"


def _quotes(decision: Decision, evidence: Mapping[str, Evidence]) -> str | None:
    """For an atom that is false, its best sentence is only the nearest that the text comes."""
    lines = [
        f'{atom if holds else f"NOT {atom} (nearest)"}: "{evidence[atom].quote}"'
        for atom, holds in decision.deciding.items()
        if evidence[atom].quote
    ]
    return "\n".join(lines) or None
