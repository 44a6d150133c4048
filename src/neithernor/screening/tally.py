"""Counts over a whole run, for its summary and its warnings. No decision depends on them."""

from collections.abc import Iterable, Iterator

import numpy as np

from neithernor.screening.deciding import DECISIONS
from neithernor.screening.screener import Screened, Screener

ONE_SIDED = 0.95
FEWEST_ROWS = 30


class Tally:
    def __init__(self, screener: Screener) -> None:
        self._screener = screener
        self.failed = 0
        self._asked, self._yes = np.zeros((2, len(screener.rules.atoms)))
        self._decisions = {name: dict.fromkeys(DECISIONS[::-1], 0) for name in screener.deciders}

    def watch(self, rows: Iterable[Screened]) -> Iterator[Screened]:
        for row in rows:
            self.add(row)
            yield row

    def add(self, row: Screened) -> None:
        self.failed += bool(row.error)
        self._asked += ~np.isnan(row.atoms)
        self._yes += row.atoms >= 0.5
        deciders = self._screener.deciders.items() if not row.error else ()
        for (name, decider), chance in zip(deciders, row.rules.tolist(), strict=False):
            self._decisions[name][decider.decision(chance)] += 1

    @property
    def summary(self) -> list[str]:
        return [
            f"{name}: " * bool(name) + ", ".join(f"{n:,} {word}" for word, n in counts.items())
            for name, counts in self._decisions.items()
        ]

    @property
    def warnings(self) -> list[str]:
        """A calibrated atom may well be rare. A raw one that hardly varies is more often amiss."""
        profile = self._screener.profile
        counts = zip(self._screener.rules.atoms.values(), self._yes, self._asked, strict=True)
        return [
            warning
            for atom, yes, asked in counts
            if not (profile and atom in profile.atoms)
            if (warning := one_sided(atom, int(yes), int(asked)))
        ]


def one_sided(atom: str, yes: int, asked: int) -> str | None:
    if asked < FEWEST_ROWS or max(yes, asked - yes) < ONE_SIDED * asked:
        return None
    word, count = ("yes", yes) if 2 * yes > asked else ("no", asked - yes)
    return (
        f"the model says {word} to {atom!r} on {count:,} of {asked:,} rows. If that is unlikely, "
        "reword the atom, or give `fit-rule` labels or its --base-rate"
    )
