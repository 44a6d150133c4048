"""The judges' evidence on a review's rows so far, and the decisions that follow from it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from neithernor.errors import warn
from neithernor.files.cells import text_of
from neithernor.judges.base import Evidence
from neithernor.pipeline.case import Case, Decision, Verdict
from neithernor.review.records import AtomStatus, ReviewAtom
from neithernor.tables.rows import TextRow
from neithernor.tables.screener import Screened, Screener

_FREE_ROWS_AT_ONCE = 16


class RowEvidence:
    """The evidence so far on each row. One thread may add to it, while any may read."""

    def __init__(self, rows: Sequence[TextRow], screener: Screener) -> None:
        self._rows, self.screener, self._steps = rows, screener, screener.usual_steps
        self.scores = np.full((len(rows), len(screener.rules.atoms)), np.nan)
        """What each atom counts for in the rule's probability. NaN where it was not asked."""
        self.screened = [Screened(row, None, self.scores[at]) for at, row in enumerate(rows)]
        self.judged: dict[int, str | None] = {}
        """Each row that the judge has had, with its error."""
        self.quoted: set[int] = set()
        for start in range(0, len(rows), _FREE_ROWS_AT_ONCE):
            chunk = list(screener.without_model(rows[start : start + _FREE_ROWS_AT_ONCE]))
            for number, found in enumerate(chunk, start):
                self._keep(number, found)
            if any(found.error and not found.row.error for found in chunk):
                break  # a pattern is too slow, and would be so on other rows too
        self.ruled_out = np.array(
            [any(not rule.bounds[1] for rule in found.decisions) for found in self.screened]
        )
        """The rows that conditions and keywords exclude, whatever a model says."""

    def lacks(self, number: int) -> bool:
        return number not in self.judged and bool(self._rows[number].text)

    def other_inputs(self) -> list[object]:
        """For each row, what the rule reads besides its text: conditions, and other columns."""
        columns = self.screener.plan.columns.values()
        return [
            (scores.tobytes(), *(text_of(row.row.cells.get(column)) for column in columns))
            for row, scores in zip(self._rows, self.scores, strict=True)
        ]

    def judge(self, numbers: Sequence[int]) -> None:
        screened = self.screener((self._rows[number] for number in numbers), self._steps)
        for number, found in zip(numbers, screened, strict=True):
            self._keep(number, found)
            if found.error and not any(self.judged.values()):
                warn(f"rows that the judge fails on go by their words. The first is {found.error}")
            self.judged[number] = found.error

    def quote(self, number: int) -> None:
        """Finds, for each atom that the judge thinks true, the sentence that best supports it."""
        quote = partial(self.screener.quote, _true_atoms)
        (found,) = self.screener([self._rows[number]], [*self._steps, quote])
        self._keep(number, found)
        self.quoted.add(number)

    def describe(
        self, number: int, by_wording: Mapping[str, bool]
    ) -> tuple[dict[str, ReviewAtom], Decision | None, tuple[str, ...]]:
        """A row's atoms, its decision and its missing facts, given a person's corrections."""
        found, wordings = self.screened[number], self.screener.rules.atoms
        corrections = {n: by_wording[text] for n, text in wordings.items() if text in by_wording}
        decided = self._decide(found, corrections)
        atoms = {}
        for (name, wording), chance in zip(wordings.items(), found.atoms.tolist(), strict=True):
            status: AtomStatus = "not needed" if decided.decisions else "not judged yet"
            if evidence := found.evidence.get(name):
                status = "not stated" if evidence.is_unknown else "judged"
            probability = chance if status == "judged" else None
            quote = evidence.quote if evidence else None
            atoms[name] = ReviewAtom(wording, status, probability, corrections.get(name), quote)
        decision = next(iter(decided.decisions), None)
        return atoms, decision, tuple(self.screener.missing(decided, decision) if decision else ())

    def _decide(self, found: Screened, corrections: Mapping[str, bool]) -> Screened:
        """Decides a row again, with a person's corrections as exact evidence. It asks no judge,
        and gives no decision while an atom that matters has no evidence."""
        inference = self.screener.inference
        exact = {atom: Evidence.exact(holds) for atom, holds in corrections.items()}
        verdict = Verdict(self.screener.case(found.row), found.atoms, {**found.evidence, **exact})
        is_raw = np.isnan(found.atoms) | [atom in exact for atom in verdict.case.atoms]
        verdict.probabilities = np.where(is_raw, verdict.scores, found.atoms)
        if not found.row.error and not inference.open_atoms(verdict):
            inference([verdict])
        return replace(found, decisions=verdict.decisions)

    def _keep(self, number: int, found: Screened) -> None:
        if found.error:
            return
        self.screened[number] = found
        if not found.row.text:  # It says nothing of how the judge scores texts.
            return
        for column, atom in enumerate(self.screener.rules.atoms):
            if evidence := found.evidence.get(atom):
                score = evidence.score if evidence.is_unknown else found.atoms[column]
                self.scores[number, column] = score


def _true_atoms(verdict: Verdict[Case]) -> Iterable[str]:
    chances = verdict.by_atom.items()
    return (a for a, chance in chances if chance >= 0.5 and not verdict.evidence[a].is_unknown)
