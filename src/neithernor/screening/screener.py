"""Screening rows by rules."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from neithernor.calibration.calibrators import Platt
from neithernor.calibration.profile import Profile
from neithernor.errors import RowError, RunError
from neithernor.logic.engine import Floats
from neithernor.parsing.rules import Rules
from neithernor.reasoner.items import chunks
from neithernor.reasoner.source import EvidenceSource
from neithernor.screening.deciding import Decider
from neithernor.screening.lazy import UNKNOWN_QUANTILES, Planner
from neithernor.screening.rows import TextRow
from neithernor.screening.scoring import TextScorer
from neithernor.screening.settings import ScreenSettings

Cells = dict[str, object]
_LOGIC_WORD = re.compile(r"(?i)\b(?:and|or|not|nor)\b|&&|\|\||^!")
# The default model says yes to much that is only possible. See docs/benchmarks.md#rules.
DEFAULT_CORRECTION = Platt(slope=1, intercept=-0.5)


@dataclass(frozen=True)
class Screened:
    row: TextRow
    error: str | None
    atoms: Floats
    """Each atom's probability, or NaN where it was not asked."""
    rules: Floats
    """Each rule's probability, or NaN for an empty text or a failure."""


class Screener:
    def __init__(
        self,
        rules: Rules,
        source: EvidenceSource,
        profile: Profile | None = None,
        settings: ScreenSettings = ScreenSettings(),  # noqa: B008
        *,
        raw: bool = False,
    ) -> None:
        if profile and not profile.atoms:
            raise RunError("this profile is from `fit`. Rules need one from `fit-rule`")
        self.rules, self.profile, self.settings = rules, profile, settings
        self.score = TextScorer(
            source, settings.chunk_size or (profile.chunk_size if profile else None)
        )
        fits, thresholds = (profile.atoms, profile.thresholds) if profile else ({}, {})
        self._fits = [fits.get(text) for text in rules.atoms.values()]
        self._correction = DEFAULT_CORRECTION if source.is_default and not raw else None
        self.deciders = {
            name: Decider(formula, list(rules.atoms), thresholds.get(str(rules.worded(name))))
            for name, formula in rules.formulas.items()
        }
        quantiles = [fit.quantiles if fit else UNKNOWN_QUANTILES for fit in self._fits]
        self._planner = Planner(list(self.deciders.values()), quantiles)
        self.columns = self._columns()

    def __call__(self, rows: Iterable[TextRow]) -> Iterator[Screened]:
        for chunk in self.chunks(rows):
            known, errors = self._judge(chunk)
            filled = self._planner.filled(known)
            rules = np.column_stack([one.probabilities(filled) for one in self.deciders.values()])
            for row, error, own, chances in zip(chunk, errors, known, rules, strict=True):
                if error or not row.text:
                    own[:], chances[:] = np.nan, np.nan
                yield Screened(row, error and f"{row.row.origin}: {error}", own, chances)

    def chunks(self, rows: Iterable[TextRow]) -> Iterator[list[TextRow]]:
        atoms = len(self.rules.atoms)
        return chunks(rows, lambda row: len(row.text) * atoms + len(str(row.row.cells)))

    def cells(self, screened: Screened) -> Cells:
        """The values of `columns` for a row. A failure has no decision at all."""
        values: list[object] = []
        filled = self._planner.filled(screened.atoms) if self.settings.lazy else screened.atoms
        atoms = dict(zip(self.rules.atoms, screened.atoms.tolist(), strict=True))
        skipped = {atom for atom, chance in atoms.items() if math.isnan(chance)}
        for decider, chance in zip(self.deciders.values(), screened.rules.tolist(), strict=True):
            if math.isnan(chance):
                values += [None if screened.error else "unsure", None, None]
            else:
                reasons = decider.reasons(filled, chance >= 0.5).items()
                asked = (
                    f"{'' if holds else 'NOT '}{a}" for a, holds in reasons if a not in skipped
                )
                values += [decider.decision(chance), chance, "; ".join(asked)]
        values += [None if atom in skipped else chance for atom, chance in atoms.items()]
        return dict(zip(self.columns, [*values, screened.error], strict=True))

    @property
    def cautions(self) -> list[str]:
        """Logic left to the model, and where the profile does not cover the rules."""
        cautions = [
            f"{text!r} is one atom, so its {found[0]!r} is left to the model. If that is logic, "
            "write AND, OR and NOT in capitals"
            for text in self.rules.atoms.values()
            if (found := _LOGIC_WORD.search(text))
        ]
        if not self.profile:
            return cautions
        cautions += [
            f"the profile has no calibration for {text!r}, so its raw score is used"
            for text, fit in zip(self.rules.atoms.values(), self._fits, strict=True)
            if not fit
        ]
        certified = self.profile.thresholds
        cautions += [
            f"the profile's guarantee is not for {worded}, which is decided at 0.5"
            for worded in (str(self.rules.worded(name)) for name in self.rules.formulas)
            if certified and worded not in certified
        ]
        if self.score.chunk_size != self.profile.chunk_size:
            cautions.append("the profile was not fitted with this --chunk-size, so it may be off")
        if certified and self.settings.lazy:
            cautions.append("the profile's guarantee was certified with every atom asked")
        return cautions

    def _judge(self, chunk: Sequence[TextRow]) -> tuple[Floats, list[str | None]]:
        wordings = list(self.rules.atoms.values())
        known = np.full((len(chunk), len(wordings)), np.nan)
        errors = [row.error for row in chunk]
        rows = [at for at, row in enumerate(chunk) if row.text and not row.error]
        while asked := self._to_ask(known, rows):
            scores = self.score([(chunk[row].text, wordings[atom]) for row, atom in asked])
            for (row, atom), score in zip(asked, scores, strict=True):
                if isinstance(score, RowError):
                    errors[row] = errors[row] or str(score)
                else:
                    fit = self._fits[atom] or self._correction
                    known[row, atom] = fit(np.array(score)) if fit else score
            rows = [row for row in dict(asked) if not errors[row]]
        return known, errors

    def _to_ask(self, known: Floats, rows: list[int]) -> list[tuple[int, int]]:
        if not self.settings.lazy or self.score.source.meter.dry:
            return [(rows[at], atom) for at, atom in np.argwhere(np.isnan(known[rows])).tolist()]
        chosen = zip(rows, self._planner.next_atoms(known[rows]).tolist(), strict=True)
        return [(row, atom) for row, atom in chosen if atom >= 0]

    def _columns(self) -> dict[str, type]:
        per_rule = {"decision": str, "probability": float, "decided_by": str}
        named: list[tuple[str, type]] = [
            (f"{rule}.{name}" if rule else name, kind)
            for rule in self.rules.formulas
            for name, kind in per_rule.items()
        ]
        named += [*((atom, float) for atom in self.rules.atoms), ("error", str)]
        columns = {self.settings.prefix + name: kind for name, kind in named}
        if len(columns) < len(named):
            raise RunError(
                "an atom is named like a column of the result, such as `error`. Rename it"
            )
        return columns
