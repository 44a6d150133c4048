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
        """The atoms about which some judge had something to say."""
        self.is_escalated = False
        self._unread, self._first_unread = 0, ""
        self._unknown: Counter[str] = Counter()
        self._first_unknown: dict[str, Screened] = {}
        self._asked, self._yes = np.zeros((2, len(screener.rules.atoms)))
        rules = screener.rules
        self._decisions = {name: dict.fromkeys(rules.answers, 0) for name in rules.decided}

    def watch(self, rows: Iterable[Screened]) -> Iterator[Screened]:
        for row in rows:
            self.add(row)
            yield row

    def add(self, row: Screened) -> None:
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
        for name in self._screener.plan.comparisons.keys() & row.evidence.keys():
            if row.evidence[name].is_unknown:
                self._unknown[name] += 1
                self._first_unknown.setdefault(name, row)

    @property
    def summary(self) -> list[str]:
        return [
            f"{name}: " * bool(name) + ", ".join(f"{n:,} {word}" for word, n in counts.items())
            for name, counts in self._decisions.items()
        ]

    def warn(self) -> None:
        if self._unread:
            rows = counted(self._unread, "row")
            warn(f"{rows} could not be read. The first is {self._first_unread}")
        self._warn_of_unknown_cells()
        self._warn_of_one_sided_atoms()

    def _warn_of_unknown_cells(self) -> None:
        for name, count in self._unknown.items():
            first = self._first_unknown[name]
            cells = first.row.row.cells
            causes = self._screener.plan.comparisons[name].unknown(cells, first.values)
            described = (
                f"{one}: {cause}"
                if one in first.values
                else f"{one} is {quote(cells.get(one))}: {cause}"
                for one, cause in causes.items()
            )
            warn(
                f"{self._screener.rules.atoms[name]!r} is unknown in {counted(count, 'row')}. "
                f"The first is {first.row.row.origin}, where {', and '.join(described)}"
            )

    def _warn_of_one_sided_atoms(self) -> None:
        """A calibrated atom may well be rare. A raw one that hardly varies is more often amiss."""
        profile, rules = self._screener.profile, self._screener.rules
        for (name, atom), yes, asked in zip(
            rules.atoms.items(), self._yes, self._asked, strict=True
        ):
            is_calibrated = profile and atom in profile.atoms
            if (
                name in self._screener.judged_atoms
                and not is_calibrated
                and (warning := one_sided(atom, int(yes), int(asked)))
            ):
                warn(warning)


def one_sided(atom: str, yes: int, asked: int) -> str | None:
    if asked < FEWEST_ROWS or max(yes, asked - yes) < ONE_SIDED * asked:
        return None
    word, count = ("yes", yes) if 2 * yes > asked else ("no", asked - yes)
    return (
        f"the model says {word} to {atom!r} on {count:,} of {asked:,} rows. If that is unlikely, "
        "reword the atom, or give `fit-rule` labels or its --base-rate"
    )
