"""What the judges have said of a review's rows so far."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from neithernor.errors import warn
from neithernor.pipeline.case import Case, Verdict
from neithernor.tables.rows import TextRow
from neithernor.tables.screener import Screener

_FREE_ROWS_AT_ONCE = 16


class Opinions:
    """One thread adds to it, while any may read. Conditions and keywords are known at once."""

    def __init__(self, rows: Sequence[TextRow], screener: Screener) -> None:
        self._rows, self._screener, self._pipeline = rows, screener, screener.pipeline()
        self.atoms = np.full((len(rows), len(screener.rules.atoms)), np.nan)
        self.judged: dict[int, str | None] = {}
        """Each row that the judge has had, with its error."""
        self.quotes: dict[int, dict[str, str]] = {}
        self.ruled_out = np.zeros(len(rows), bool)
        """The rows that conditions and keywords exclude, whatever a model says."""
        for start in range(0, len(rows), _FREE_ROWS_AT_ONCE):
            found = list(
                screener(rows[start : start + _FREE_ROWS_AT_ONCE], screener.raw_pipeline())
            )
            for number, one in enumerate(found, start):
                self.atoms[number] = one.atoms
                self.ruled_out[number] = any(not rule.bounds[1] for rule in one.decisions)
            if any(one.error and not one.row.error for one in found):
                break  # a pattern is too slow, and would be so on other rows too

    def lacks(self, number: int) -> bool:
        return number not in self.judged and bool(self._rows[number].text)

    def judge(self, numbers: Sequence[int]) -> int:
        screened = self._screener((self._rows[number] for number in numbers), self._pipeline)
        for number, one in zip(numbers, screened, strict=True):
            self.atoms[number] = np.where(np.isnan(one.atoms), self.atoms[number], one.atoms)
            if one.error and not any(self.judged.values()):
                warn(f"rows that the judge fails on go by their words. The first is {one.error}")
            self.judged[number] = one.error
        return len(numbers)

    def quote(self, number: int) -> None:
        """Finds, for each atom that the judge thinks true, the sentence that best supports it."""
        policies = [*self._pipeline.policies, self._screener.quoting(_true_atoms)]
        (found,) = self._screener([self._rows[number]], replace(self._pipeline, policies=policies))
        self.quotes[number] = {atom: one.quote for atom, one in found.evidence.items() if one.quote}


def _true_atoms(verdict: Verdict[Case]) -> Iterable[str]:
    chances = verdict.by_atom.items()
    return (a for a, chance in chances if chance >= 0.5 and not verdict.evidence[a].is_unknown)
