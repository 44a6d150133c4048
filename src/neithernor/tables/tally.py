"""Counts over a whole run, for its summary and its warnings. No decision depends on them."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from neithernor.errors import counted, warn
from neithernor.files.cells import quote
from neithernor.tables.screener import Screened, Screener

ONE_SIDED = 0.95
FEWEST_ROWS = 30


class Tally:
    def __init__(self, screener: Screener) -> None:
        self._screener = screener
        self.failed = 0
        self.answered: set[str] = set()
        """The atoms that were put to a judge on some row."""
        self.is_escalated = False
        self._unread, self._first_unread = 0, ""
        self._unknown: Counter[str] = Counter()
        self._first_unknown: dict[str, Screened] = {}
        self._asked, self._yes = np.zeros((2, len(screener.rules.atoms)))
        rules = screener.rules
        self._decisions = {name: dict.fromkeys(rules.answers, 0) for name in rules.decided}

    def watch(self, rows: Iterable[Screened]) -> Iterator[Screened]:
        for row in rows:
            self._add(row)
            yield row

    def _add(self, row: Screened) -> None:
        self.failed += bool(row.error)
        for name, found in row.evidence.items():
            if found.unstated < 1 or found.unreadable:
                self.answered.add(name)
            self.is_escalated |= found.by_stronger
        self._asked += ~np.isnan(row.atoms)
        self._yes += row.atoms >= 0.5
        for name, decision in row.results.items():
            self._decisions[name][decision.answer] += 1
        if cause := next((one.unreadable for one in row.decisions if one.unreadable), None):
            self._unread += 1
            self._first_unread = self._first_unread or f"{row.row.row.origin}: {cause}"
        comparisons = self._screener.plan.comparisons
        is_unsure = any(decision.answer == "unsure" for decision in row.results.values())
        for name in comparisons.keys() & row.evidence.keys():
            # A text need not state a value that its decision does without.
            if row.evidence[name].is_unknown and (is_unsure or not comparisons[name].values):
                self._unknown[name] += 1
                self._first_unknown.setdefault(name, row)

    @property
    def summary(self) -> list[str]:
        lines = []
        for name, counts in self._decisions.items():
            line = ", ".join(f"{count:,} {answer}" for answer, count in counts.items())
            lines.append(f"{name}: {line}" if name else line)
        return lines

    def warn(self) -> None:
        if self._unread:
            rows = counted(self._unread, "row")
            warn(f"{rows} could not be read. The first is {self._first_unread}")
        self._warn_of_unknown_cells()
        self._warn_of_one_sided_atoms()

    def _warn_of_unknown_cells(self) -> None:
        for name, first in self._first_unknown.items():
            row, comparison = first.row.row, self._screener.plan.comparisons[name]
            causes = []
            for one, cause in comparison.unknown(row.cells, first.values).items():
                shown = one if one in first.values else f"{one} is {quote(row.cells.get(one))}"
                causes.append(f"{shown}: {cause}")
            atom, rows = self._screener.rules.atoms[name], counted(self._unknown[name], "row")
            where = ", and ".join(causes)
            warn(f"{atom!r} is unknown in {rows}. The first is {row.origin}, where {where}")

    def _warn_of_one_sided_atoms(self) -> None:
        """Warns of atoms that nearly always get one answer. A fitted atom may really be rare."""
        screener = self._screener
        calibrated = screener.profile.atoms if screener.profile else {}
        for at, (name, atom) in enumerate(screener.rules.atoms.items()):
            warning = one_sided(atom, int(self._yes[at]), int(self._asked[at]))
            if warning and name in screener.judged_atoms and atom not in calibrated:
                warn(warning)


def one_sided(atom: str, yes: int, asked: int) -> str | None:
    if asked < FEWEST_ROWS or max(yes, asked - yes) < ONE_SIDED * asked:
        return None
    word, count = ("yes", yes) if 2 * yes > asked else ("no", asked - yes)
    return (
        f"the model says {word} to {atom!r} on {count:,} of {asked:,} rows. If that is unlikely, "
        "reword the atom, or give `fit-rule` labels or its --base-rate"
    )
