"""Screening rows by rules."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from neithernor.calibration.profile import Profile
from neithernor.comparisons.comparison import Comparison
from neithernor.errors import RunError
from neithernor.files.rows import Row
from neithernor.judges.opening import OtherJudge
from neithernor.judges.pattern import Pattern
from neithernor.logic.engine import Floats
from neithernor.parsing.rules import Rules
from neithernor.pipeline.calibrating import Calibration
from neithernor.pipeline.case import TEXT_FORM, Case, Verdict
from neithernor.pipeline.deciding import Decider, Decision
from neithernor.pipeline.lazy import UNKNOWN_QUANTILES, Planner
from neithernor.pipeline.panel import Panel
from neithernor.pipeline.steps import Asked, Pipeline, Verdicts, chunks, every_atom
from neithernor.records.claim import Claim
from neithernor.records.columns import ScreenColumns
from neithernor.records.text import normal_wording
from neithernor.tables.decisions import Facts, RowDecider
from neithernor.tables.quotes import best_sentences, quote_lines
from neithernor.tables.rows import TextRow
from neithernor.tables.settings import ScreenSettings

Cells = dict[str, object]


@dataclass(frozen=True, kw_only=True)
class RowCase(Case):
    row: TextRow
    facts: Facts


@dataclass(frozen=True)
class Screened:
    row: TextRow
    error: str | None
    atoms: Floats
    """Each atom's probability, or NaN where it was not asked."""
    rules: Floats
    """Each rule's probability, or NaN for an empty text or a failure."""
    judged_by: str | None = None
    decisions: tuple[Decision, ...] = ()
    """For each rule. A failure has none."""
    facts: Facts = field(default_factory=dict)
    quotes: Mapping[str, str] = field(default_factory=dict)
    """By the atom's name."""


class Screener:
    def __init__(
        self,
        rules: Rules,
        panel: Panel,
        settings: ScreenSettings,
        conditions: Mapping[str, Comparison] | None = None,
    ) -> None:
        profile = panel.profile if panel.profile and not panel.profile.forms else None
        if profile and not profile.atoms:
            raise RunError("this profile is from `fit`. Rules need one from `fit-rule`")
        self.rules, self.panel, self.settings = rules, panel, settings
        self.conditions = conditions or {}
        self.judged_atoms = {n: a for n, a in rules.atoms.items() if n not in self.conditions}
        self.is_cautious = (settings.decide or rules.decide) == "cautious"
        self.profile = profile = profile and _respelt(profile)
        self.chunk_size = settings.chunk_size or (profile.chunk_size if profile else None)
        own = {rules.atoms[name]: judge for name, judge in rules.judges.items()}
        self.judge = panel.text_judge(own, self.chunk_size)
        fits, thresholds = (profile.atoms, profile.thresholds) if profile else ({}, {})
        self.deciders = {
            name: Decider(formula, list(rules.atoms), thresholds.get(str(rules.worded(name))))
            for name, formula in rules.formulas.items()
        }
        self._row_deciders = [
            RowDecider(decider, list(rules.atoms), cautious=self.is_cautious)
            for decider in self.deciders.values()
        ]
        self._planner = Planner(
            list(self.deciders.values()),
            [fits[a].quantiles if a in fits else UNKNOWN_QUANTILES for a in rules.atoms.values()],
        )
        self.pipeline = Pipeline(
            self.judge,
            Calibration(profile) if profile else panel.calibration(self.judge),
            self._planner.infer,
            self._lazily if settings.lazy and not panel.meter.dry else every_atom,
        )
        declared = ScreenColumns(
            settings.prefix,
            tuple(rules.formulas),
            tuple(rules.atoms),
            has_quotes=settings.quotes,
            has_judged_by=settings.has_student,
        )
        self.columns = declared.types
        self._check_judges()

    def __call__(self, rows: Iterable[TextRow]) -> Iterator[Screened]:
        for chunk in self.chunks(rows):
            screened = list(map(self.screened, self.pipeline(list(map(self.case, chunk)))))
            yield from self.with_quotes(screened) if self.settings.quotes else screened

    def chunks(self, rows: Iterable[TextRow]) -> Iterator[list[TextRow]]:
        atoms = len(self.rules.atoms)
        return chunks(rows, lambda row: len(row.text) * atoms + len(str(row.row.cells)))

    def slim(self, row: TextRow) -> TextRow:
        """The row with no cell but those that a condition reads."""
        read = (column for condition in self.conditions.values() for column in condition.columns)
        return replace(row, row=Row(row.row.origin, {c: row.row.cells.get(c) for c in read}))

    def case(self, row: TextRow, *, in_full: bool = False) -> RowCase:
        """Conditions go first. Only the atoms that may then matter are asked, unless `in_full`."""
        facts = {name: test(row.row.cells, {}) for name, test in self.conditions.items()}
        asked = self.judged_atoms if row.text and not row.error else {}
        if facts:
            left = {atom for one in self._row_deciders for atom in one.left_by(facts).atoms}
            left = set(asked) if in_full and left else left
            asked = {name: atom for name, atom in asked.items() if name in left}
        labels = (row.rule_labels.get(name) for name in self.deciders)
        return RowCase(
            origin=row.row.origin,
            form=TEXT_FORM,
            atoms=tuple(self.rules.atoms),
            problems=tuple(decider.problem for decider in self.deciders.values()),
            claims={
                name: Claim(atom, passage=row.text, kind="text") for name, atom in asked.items()
            },
            known={name: 0.5 if holds is None else float(holds) for name, holds in facts.items()},
            labels=row.atom_labels,
            keys=tuple(None if holds is None else (0,) * holds for holds in labels),
            picked=row.picked,
            row=row,
            facts=facts,
        )

    def screened(self, verdict: Verdict[RowCase]) -> Screened:
        row, facts = verdict.case.row, verdict.case.facts
        if error := f"{row.row.origin}: {row.error}" if row.error else verdict.failure:
            atoms, rules = (np.full(len(n), np.nan) for n in (self.rules.atoms, self.deciders))
            return Screened(row, error, atoms, rules)
        atoms, chances, decisions = verdict.probabilities.copy(), [], []
        is_whole = all(row.parts)
        for decide, chance in zip(self._row_deciders, verdict.chances, strict=True):
            if not row.text and decide.left_by(facts).atoms.difference(facts):
                chance = math.nan
            chances.append(chance)
            decisions.append(decide(atoms, chance, facts, is_whole=is_whole))
        if None in facts.values():
            atoms[[facts.get(atom, True) is None for atom in self.rules.atoms]] = np.nan
        judged_by = _judged_by(verdict)
        return Screened(row, None, atoms, np.array(chances), judged_by, tuple(decisions), facts)

    def with_quotes(self, screened: Sequence[Screened]) -> list[Screened]:
        """The same rows, with a sentence for each decisive atom that the text has a say in."""
        asked = [
            (at, atom)
            for at, one in enumerate(screened)
            for atom in dict.fromkeys(a for reasons in self._quotable(one) for a in reasons)
        ]
        wanted = [(screened[at].row, self.rules.atoms[atom]) for at, atom in asked]
        quotes: list[dict[str, str]] = [{} for _ in screened]
        for (at, atom), sentence in zip(asked, best_sentences(self.judge, wanted), strict=True):
            quotes[at] |= {atom: sentence} if sentence else {}
        return [replace(one, quotes=own) for one, own in zip(screened, quotes, strict=True)]

    def cells(self, screened: Screened) -> Cells:
        """The values of `columns` for a row. A failure has no decision at all."""
        values: list[object] = []
        filled = self._filled(screened)
        atoms = dict(zip(self.rules.atoms, screened.atoms.tolist(), strict=True))
        skipped = {atom for atom, chance in atoms.items() if math.isnan(chance)}
        quoted = self._quotable(screened) if self.settings.quotes else []
        for at, decider in enumerate(self.deciders.values()):
            chance, decision = (
                float(screened.rules[at]),
                None if screened.error else screened.decisions[at],
            )
            if math.isnan(chance):
                values += [decision, None, None]
            elif decision == "unsure" and (
                unknown := self._row_deciders[at].unknown(screened.facts)
            ):
                values += [decision, chance, f"unknown: {'; '.join(unknown)}"]
            else:
                values += [decision, chance, decider.decided_by(filled, chance, skipped)]
            values += [quote_lines(quoted[at], screened.quotes)] if quoted else []
        values += [None if atom in skipped else chance for atom, chance in atoms.items()]
        values += [screened.judged_by] * self.settings.has_student
        return dict(zip(self.columns, [*values, screened.error], strict=True))

    def _filled(self, screened: Screened) -> Floats:
        has_gaps = self.settings.lazy or self.conditions
        return self._planner.filled(screened.atoms) if has_gaps else screened.atoms

    def _quotable(self, screened: Screened) -> list[dict[str, bool]]:
        """For each rule, its decisive atoms. A keyword that is absent has no nearest sentence."""
        atoms = zip(self.rules.atoms.items(), screened.atoms.tolist(), strict=True)
        asked = {
            name
            for (name, wording), chance in atoms
            if name in self.judged_atoms and not math.isnan(chance)
            if chance > 0.5 or not isinstance(self.judge.own.get(wording), Pattern)
        }
        filled = self._filled(screened)
        reasons = (
            None if math.isnan(chance) else decider.reasons(filled, chance)
            for decider, chance in zip(self.deciders.values(), screened.rules.tolist(), strict=True)
        )
        return [{a: holds for a, holds in (one or {}).items() if a in asked} for one in reasons]

    def _lazily(self, verdicts: Verdicts) -> Asked:
        """The planner knows of thresholds alone, and not of caution or of unknown cells."""
        if self.is_cautious:
            deciders = self._row_deciders
            still_open = (
                v for v in verdicts if not all(d.is_refuted(v.probabilities) for d in deciders)
            )
            return [pair for verdict in still_open for pair in every_atom([verdict])[:1]]
        with_unknown = [v for v in verdicts if 0.5 in v.case.known.values()]
        others = [v for v in verdicts if 0.5 not in v.case.known.values()]
        return every_atom(with_unknown) + self._planner(others)

    @property
    def cautions(self) -> list[str]:
        """Slips in the rules, and where the profile does not cover them."""
        cautions = self.rules.cautions
        if not self.profile:
            return cautions
        cautions += [
            f"the profile has no calibration for {text!r}, so its raw score is used"
            for text in self.judged_atoms.values()
            if text not in self.profile.atoms
        ]
        certified = self.profile.thresholds
        is_guarantee = not any(one.measure for one in certified.values())
        promise = "guarantee" if is_guarantee else "threshold"
        cautions += [
            f"the profile's {promise} is not for {worded}, which is decided at 0.5"
            for worded in (str(self.rules.worded(name)) for name in self.rules.formulas)
            if certified and worded not in certified
        ]
        if self.chunk_size != self.profile.chunk_size:
            cautions.append("the profile was not fitted with this --chunk-size, so it may be off")
        if self.is_cautious and any(one.measure or one.max_error for one in certified.values()):
            cautions.append(
                f"the profile's {promise} is for decisions that are not cautious. To rely on it, "
                "add --decide likelier"
            )
        if certified and is_guarantee and self.settings.lazy:
            cautions.append("the profile's guarantee was certified with every atom asked")
        return cautions

    def _check_judges(self) -> None:
        """An atom's calibration belongs to the judge that this atom had."""
        profile = self.profile
        for atom in profile.atoms.keys() & self.rules.atoms.values() if profile else ():
            assert profile
            fitted, own = profile.atom_setups.get(atom), self.judge.own.get(atom)
            if fitted != (own.setup if own else None) and (had := fitted or profile.setup):
                self.panel.other_judge(OtherJudge(had, f"Give {atom!r} that judge"))


def _judged_by(verdict: Verdict[RowCase]) -> str | None:
    if not verdict.evidence:
        return None
    own = [atom for atom, found in verdict.evidence.items() if not found.by_student]
    if len(own) == len(verdict.evidence):
        return "model"
    return f"student, and model for {'; '.join(own)}" if own else "student"


def _respelt(profile: Profile) -> Profile:
    """Rules spell look-alike characters in one way, and a stored profile may not."""
    parts = {"atoms": profile.atoms, "thresholds": profile.thresholds}
    return profile.model_copy(
        update={
            name: {normal_wording(key): value for key, value in part.items()}  # type: ignore[attr-defined]
            for name, part in parts.items()
        }
    )
