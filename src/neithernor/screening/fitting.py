"""Fitting a profile to a table and its rules."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from neithernor.calibration.calibrators import Platt
from neithernor.calibration.profile import Profile
from neithernor.calibration.rule_fitting import from_labels, label_free, with_quantiles
from neithernor.calibration.targets import AtomTarget, Outcome, OutcomeTarget, Target, Targets
from neithernor.errors import RunError
from neithernor.logic.engine import Floats
from neithernor.screening.guarantees import Guarantees, Judged
from neithernor.screening.rows import TextRow
from neithernor.screening.screener import Screener
from neithernor.screening.tally import one_sided

# Enough to see how each atom is spread, and to find rows worth labelling.
MOST_UNLABELLED = 500
SUGGESTIONS = 10


@dataclass(frozen=True)
class RuleFit:
    profile: Profile
    warnings: list[str]
    unsure: dict[str, float]
    """For each certified rule, the share of the rows seen that its thresholds leave unsure."""
    suggestions: list[TextRow]
    """The rows without labels whose decisions are most in doubt."""


@dataclass(frozen=True)
class RuleFitter:
    raw: Screener
    """With no profile."""
    base_rates: Mapping[str, float] = field(default_factory=dict)
    guarantees: Guarantees = field(default_factory=Guarantees)

    def __call__(self, rows: Sequence[TextRow], on_failure: Callable[[str], None]) -> RuleFit:
        rows, scores = self.score(rows, on_failure)
        if not rows:
            raise RunError("no row has a text that could be judged")
        fitting, held = self.guarantees.split(rows, self.raw.rules)
        unlabelled = [at for at, row in enumerate(rows) if not _has_labels(row)]
        fits = self._calibrate(rows, scores, fitting)
        atoms = np.column_stack([fit(column) for fit, column in zip(fits, scores.T, strict=True)])
        chances = {name: one.probabilities(atoms) for name, one in self.raw.deciders.items()}

        def judged(name: str, places: Sequence[int]) -> Judged:
            marked = [at for at in places if name in rows[at].rule_labels]
            labels = np.array([rows[at].rule_labels[name] for at in marked], bool)
            return Judged(chances[name][marked], labels)

        wordings = self.raw.rules.atoms.values()
        profile = Profile(
            fitted_on=f"{len(rows):,} rows, {len(rows) - len(unlabelled):,} of them with labels",
            setup=self.raw.score.source.setup,
            chunk_size=self.raw.score.chunk_size,
            atoms=dict(zip(wordings, map(with_quantiles, fits, scores.T), strict=True)),
            thresholds={
                str(self.raw.rules.worded(name)): self.guarantees.certify(
                    judged(name, fitting), judged(name, held)
                )
                for name in (chances if self.guarantees else ())
            },
        )
        yes = (scores >= 0.5).sum(0).tolist()
        warnings = (one_sided(atom, n, len(rows)) for atom, n in zip(wordings, yes, strict=True))
        doubt = sum(chance * (1 - chance) for chance in chances.values()) + np.zeros(len(rows))
        doubtful = sorted(unlabelled, key=lambda at: -doubt[at])[:SUGGESTIONS]
        unsure = {
            formula: float(((bounds.no_below <= p) & (p < bounds.yes_from)).mean())
            for name, p in chances.items()
            if (bounds := profile.thresholds.get(formula := str(self.raw.rules.worded(name))))
        }
        return RuleFit(profile, list(filter(None, warnings)), unsure, [rows[at] for at in doubtful])

    def score(
        self, rows: Sequence[TextRow], on_failure: Callable[[str], None]
    ) -> tuple[list[TextRow], Floats]:
        """Every row with a label and a sample of the others. Refusals come before any scoring."""
        for name, rate in self.base_rates.items():
            if name not in self.raw.rules.atoms or not 0 < rate < 1:
                raise RunError(
                    f"--base-rate {name}={rate:g}: give a share between 0 and 1 for one of "
                    f"{', '.join(self.raw.rules.atoms)}"
                )
        self.guarantees.split([row for row in rows if row.text and not row.error], self.raw.rules)
        spare = [at for at, row in enumerate(rows) if not row.error and not _has_labels(row)]
        skipped = set(random.Random(0).sample(spare, max(len(spare) - MOST_UNLABELLED, 0)))
        kept, scores = [], []
        judge = Screener(self.raw.rules, self.raw.score.source, None, self.raw.settings, raw=True)
        for one in judge(row for at, row in enumerate(rows) if at not in skipped):
            if one.error:
                on_failure(one.error)
            elif one.row.text:
                kept.append(one.row)
                scores.append(one.atoms)
        return kept, np.array(scores)

    def _calibrate(
        self, rows: Sequence[TextRow], scores: Floats, fitting: list[int]
    ) -> list[Platt]:
        """Rows held out for a guarantee have no part in it, not even by their scores."""
        seen = sorted({*fitting, *(at for at, row in enumerate(rows) if not _has_labels(row))})
        names = list(self.raw.rules.atoms)
        if not seen:
            return [Platt(slope=1, intercept=0)] * len(names)
        start = [label_free(scores[seen, at], self.base_rates.get(n)) for at, n in enumerate(names)]
        if not fitting:
            return start
        return from_labels(scores[fitting], start, self._target([rows[at] for at in fitting]))

    def _target(self, rows: Sequence[TextRow]) -> Target:
        """A rule's label adds nothing on a row where all its atoms have labels."""
        names = self.raw.rules.atoms
        labels = np.array([[row.atom_labels.get(n, np.nan) for n in names] for row in rows], float)
        places = np.arange(labels.size).reshape(labels.shape)
        outcomes = []
        for name, decider in self.raw.deciders.items():
            unknown = np.isnan(labels[:, decider.columns]).any(1)
            for holds, valid in ((True, (0,)), (False, ())):
                chosen = unknown & [row.rule_labels.get(name) is holds for row in rows]
                outcomes.append(Outcome(decider.problem, valid, places[chosen][:, decider.columns]))
        return Targets([AtomTarget(labels.ravel()), OutcomeTarget(outcomes)])


def _has_labels(row: TextRow) -> bool:
    return bool(row.atom_labels or row.rule_labels)
