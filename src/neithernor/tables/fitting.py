"""Fitting a profile to a table and its rules."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from neithernor.calibration.examples import Examples
from neithernor.calibration.fitting import fit_atoms
from neithernor.calibration.profile import AtomFit, Profile, Thresholds
from neithernor.errors import RunError, warn
from neithernor.files.cells import listing, quote
from neithernor.pipeline.case import Decision, Verdict
from neithernor.pipeline.fitting import Fit, fit_profile
from neithernor.pipeline.guarantees import Guarantees
from neithernor.pipeline.rule_inference import UNKNOWN_QUANTILES
from neithernor.pipeline.steps import Policy
from neithernor.records.setup import Measure
from neithernor.tables.cases import RowCase
from neithernor.tables.rows import TextRow
from neithernor.tables.screener import Screener, Steps
from neithernor.tables.tally import one_sided
from neithernor.tables.thresholds import MEASURES, certified, certified_for_outcomes, for_measure

# Enough to see how each atom is spread, and to find rows worth labelling.
MOST_UNLABELLED = 500
SUGGESTIONS = 10
_UNCHANGED = AtomFit(slope=1, intercept=0, quantiles=UNKNOWN_QUANTILES)


@dataclass(frozen=True)
class RuleFitter:
    raw: Screener
    """With no calibration."""
    base_rates: Mapping[str, float]
    guarantees: Guarantees
    measure: Measure | None

    def __post_init__(self) -> None:
        if self.measure and self.measure not in MEASURES:
            raise RunError(f"measure cannot be {self.measure!r}. Use one of: {', '.join(MEASURES)}")
        if self.raw.rules.outcomes and (self.measure or self.guarantees.min_recall):
            raise RunError("--measure and --min-recall are for yes and no. Try --max-error")
        if not self.raw.judged_atoms:
            raise RunError("every atom is a comparison or a keyword, so there is nothing to fit")
        if self.measure and self.guarantees:
            raise RunError("--measure and a guarantee each set the thresholds. Give one of them")

    def __call__(self, rows: Sequence[TextRow]) -> Profile:
        raw, meter = self.raw, self.raw.panel.meter
        for name, rate in self.base_rates.items():
            if name not in raw.judged_atoms or not 0 < rate < 1:
                raise RunError(
                    f"--base-rate {name}={rate:g}: give a share between 0 and 1 for one of "
                    f"{', '.join(raw.judged_atoms)}"
                )
        names = list(raw.rules.formulas)
        cases = self._cases(rows)
        for at, name in enumerate(names):
            if self.measure and all(case.keys[at] is None for case in cases):
                rule = f"the rule {name}".strip()
                raise RunError(f"--measure needs labels for {rule}. Name their column with --label")
        every_atom = Policy(raw.judge_for)
        steps: Steps = [raw.settle_free_atoms, raw.read_values, every_atom, raw.inference]
        fit = fit_profile(cases, steps, raw.judges, meter, self._calibrate, self.guarantees, names)
        count, labelled = len(fit.verdicts), sum(one.case.is_labelled for one in fit.verdicts)
        fitted_on = f"{count:,} rows, {labelled:,} of them with labels"
        for name, atom in raw.judged_atoms.items():
            yes = sum(one.evidence[name].score >= 0.5 for one in fit.verdicts)
            if warning := one_sided(atom, yes, count):
                warn(warning)
        thresholds = {
            str(raw.rules.worded(name)): self._thresholds(fit, at)
            for at, name in enumerate(names)
            if self.guarantees or self.measure
        }
        meter.tell(f"Fitted on {fitted_on}")
        for at, (formula, bounds) in enumerate(thresholds.items()):
            meter.tell(_described(formula, bounds, [one.decisions[at] for one in fit.verdicts]))
        if not self.guarantees:  # a guarantee needs rows drawn at random
            self._suggest(fit.verdicts)
        found = {"fitted_on": fitted_on, "thresholds": thresholds, "chunk_size": raw.chunk_size}
        return fit.profile.model_copy(update={**found, "values": dict(raw.plan.values)})

    def _cases(self, rows: Sequence[TextRow]) -> list[RowCase]:
        """Every row with a label, and a sample of the others."""
        for row in rows:
            if row.error:
                self.raw.panel.meter.on_failure(f"{row.row.origin}: {row.error}")
        usable = [row for row in rows if not row.error and self.raw.case.has_text(row)]
        if not usable:
            raise RunError("no row has a text that could be judged")
        usable = self._left_open(usable)
        spare = [at for at, row in enumerate(usable) if not (row.atom_labels or row.rule_labels)]
        skipped = set(random.Random(0).sample(spare, max(len(spare) - MOST_UNLABELLED, 0)))
        kept = (row for at, row in enumerate(usable) if at not in skipped)
        return [self.raw.case(row) for row in kept]

    def _left_open(self, rows: Sequence[TextRow]) -> list[TextRow]:
        """Drops the rows that conditions and keywords decide, since no judge is asked there."""
        contradicted = []
        for one in self.raw.without_model(rows):
            labels = map(one.row.rule_labels.get, self.raw.rules.formulas)
            for holds, decision in zip(labels, one.decisions, strict=False):
                if holds is not None and decision.probability == (0 if holds else 1):
                    contradicted.append(one.row.row.origin)
        if contradicted:
            warn(
                f"{len(contradicted):,} labels go against the rule's conditions, first in "
                f"{contradicted[0]}. The conditions decide such rows, and no guarantee covers them"
            )
        if not (rows := list(self.raw.open_rows(rows))):
            raise RunError("conditions and keywords decide every row, so there is nothing to fit")
        return rows

    def _calibrate(self, examples: Examples) -> dict[str, Any]:
        atoms, plans = self.raw.rules.atoms, self.raw.plan.statements
        rates = [self.base_rates.get(name) for name in atoms]
        are_facts = [name in plans and plans[name].kind == "fact" for name in atoms]
        by_name = dict.fromkeys(atoms, _UNCHANGED)
        if examples.items:
            by_name = dict(zip(atoms, fit_atoms(examples, rates, are_facts), strict=True))
        if reversed_atoms := [atoms[name] for name in plans if by_name[name].slope < 0]:
            against = f"the labels run against the judge on {listing(reversed_atoms)}"
            if len(reversed_atoms) == len(plans):
                raise RunError(f"{against}. If 1 marks an unwanted row, put NOT before the rule")
            warn(f"{against}. Check the labels, and the NOTs of the rule")
        fitted = {name: by_name[name].model_copy(update={"plan": plans[name]}) for name in plans}
        return {"atoms": {atoms[name]: fit for name, fit in fitted.items()}}

    def _thresholds(self, fit: Fit[RowCase], rule: int) -> Thresholds:
        if self.measure:
            return for_measure(fit.verdicts, rule, self.measure)
        if self.raw.rules.outcomes:
            return certified_for_outcomes(fit, self.guarantees)
        return certified(fit, rule, self.guarantees)

    def _suggest(self, verdicts: Sequence[Verdict[RowCase]]) -> None:
        unlabelled = [one for one in verdicts if not one.case.is_labelled]
        unlabelled.sort(key=lambda one: sum(abs(d.probability - 0.5) ** 2 for d in one.decisions))
        rows = [f"  {one.case.origin}: {quote(one.case.row.text)}" for one in unlabelled]
        if rows:
            heading = "These rows are the most useful to label next:"
            self.raw.panel.meter.tell("\n".join([heading, *rows[:SUGGESTIONS]]))


def _described(formula: str, bounds: Thresholds, decisions: Sequence[Decision]) -> str:
    if bounds.measure:
        return f"{formula}: yes from {bounds.yes_from:.3g}, for the best {bounds.measure}"
    lowest, highest = np.transpose([decision.bounds for decision in decisions])
    unsure = np.mean((highest >= bounds.no_below) & (lowest < bounds.yes_from))
    return (
        f"{formula}: no below {bounds.no_below:.3g}, yes from {bounds.yes_from:.3g}\n"
        f"  That leaves {unsure:.0%} of these rows unsure"
    )
