"""What the judges have said of a review's rows so far."""

from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from neithernor.errors import warn
from neithernor.judges.base import Evidence
from neithernor.judges.pattern import Pattern
from neithernor.records.claim import Claim
from neithernor.tables.quotes import best_sentences
from neithernor.tables.rows import TextRow
from neithernor.tables.screener import Screener


class Opinions:
    """One thread adds to it, while any may read. Conditions and keywords are known at once."""

    def __init__(self, rows: Sequence[TextRow], screener: Screener, rule: str) -> None:
        self._rows, self._screener = rows, screener
        self.atoms = np.full((len(rows), len(screener.rules.atoms)), np.nan)
        self.judged: dict[int, str | None] = {}
        """Each row that the judge has had, with its error."""
        self.quotes: dict[int, dict[str, str]] = {}
        for column, name in zip(self.atoms.T, screener.rules.atoms, strict=True):
            if test := screener.conditions.get(name):
                column[:] = np.array([test(row.row.cells, {}) for row in rows], float)
        self.ruled_out = (
            screener.deciders[rule].probabilities(np.nan_to_num(self.atoms, nan=0.5)) == 0
        )
        """The rows that the conditions on columns exclude, whatever their text says."""
        for column, wording in zip(self.atoms.T, screener.rules.atoms.values(), strict=True):
            if isinstance(pattern := screener.judge.own.get(wording), Pattern):
                scores = _matched(pattern, wording, rows)
                column[: len(scores)] = scores

    def lacks(self, number: int) -> bool:
        return number not in self.judged and bool(self._rows[number].text)

    def judge(self, numbers: Sequence[int]) -> int:
        screened = self._screener(self._rows[number] for number in numbers)
        for number, one in zip(numbers, screened, strict=True):
            self.atoms[number] = np.where(np.isnan(one.atoms), self.atoms[number], one.atoms)
            if one.error and not any(self.judged.values()):
                warn(f"rows that the judge fails on go by their words. The first is {one.error}")
            self.judged[number] = one.error
        return len(numbers)

    def quote(self, number: int) -> None:
        """For each atom that the judge thinks true, the sentence that best supports it."""
        asked = self._screener.judged_atoms
        chances = zip(self._screener.rules.atoms, self.atoms[number], strict=True)
        names = [name for name, chance in chances if name in asked and chance >= 0.5]
        found = best_sentences(
            self._screener.judge, [(self._rows[number], asked[n]) for n in names]
        )
        self.quotes[number] = {name: one for name, one in zip(names, found, strict=True) if one}


def _matched(pattern: Pattern, wording: str, rows: Sequence[TextRow]) -> list[float]:
    """It ends at the first text on which the pattern is too slow, since others may follow."""
    found = (pattern([Claim(wording, passage=row.text, kind="text")])[0] for row in rows)
    quick = takewhile(lambda one: isinstance(one, Evidence), found)
    return [one.score for one in quick if isinstance(one, Evidence)]
