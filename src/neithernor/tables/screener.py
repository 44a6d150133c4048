"""Takes a table's rows through the pipeline."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np

from neithernor.comparisons.comparison import Comparison
from neithernor.errors import RowError
from neithernor.files.rows import Row
from neithernor.judges.base import UNKNOWN, Evidence, Findings, Scorer, ask_each
from neithernor.judges.student.model import StandIn
from neithernor.logic.engine import Floats
from neithernor.parsing.rules import Rules
from neithernor.pipeline.calibrating import Calibration
from neithernor.pipeline.case import TEXT_FORM, Case, Decision, Verdict
from neithernor.pipeline.deciding import Decider, RuleInference
from neithernor.pipeline.lazy import UNKNOWN_QUANTILES, LazyPlanner, score_draws
from neithernor.pipeline.panel import Panel
from neithernor.pipeline.policies import Policy
from neithernor.pipeline.quoting import BestSentence, Quoting
from neithernor.pipeline.steps import Pipeline, chunks
from neithernor.records.claim import Claim
from neithernor.tables.profiles import check_profile, rule_profile
from neithernor.tables.rows import TextRow
from neithernor.tables.settings import ScreenSettings


@dataclass(frozen=True, kw_only=True)
class RowCase(Case):
    row: TextRow


@dataclass(frozen=True)
class Screened:
    row: TextRow
    error: str | None
    atoms: Floats
    """Each atom's probability, or NaN where it is unknown or was not asked."""
    evidence: Mapping[str, Evidence] = field(default_factory=dict)
    decisions: tuple[Decision, ...] = ()
    """For each rule. A failure has none."""


class Screener:
    def __init__(
        self,
        rules: Rules,
        panel: Panel,
        settings: ScreenSettings,
        conditions: Mapping[str, Comparison],
    ) -> None:
        self.rules, self.panel, self.settings = rules, panel, settings
        self.conditions, self.profile = conditions, rule_profile(panel)
        profile, atoms = self.profile, rules.atoms
        fits, thresholds = (profile.atoms, profile.thresholds) if profile else ({}, {})
        self.chunk_size = settings.chunk_size or (profile.chunk_size if profile else None)
        self.judges = panel.text_judge(
            {atoms[n]: j for n, j in rules.judges.items()}, self.chunk_size
        )
        patterns = [
            n for n, spec in rules.specs.items() if spec.is_pattern and atoms[n] not in fits
        ]
        self._free = [*conditions, *patterns]
        self.judged_atoms = {name: atoms[name] for name in atoms if name not in self._free}
        """The wordings of the atoms whose evidence is not exact, by name."""
        self._condition_judges = {n: partial(_test, one) for n, one in conditions.items()}
        is_cautious = (settings.decide or rules.decide) == "cautious"
        self.deciders = {
            name: Decider(
                formula, list(atoms), thresholds.get(str(rules.worded(name))), cautious=is_cautious
            )
            for name, formula in rules.formulas.items()
        }
        self._draws = score_draws(
            [fits[a].quantiles if a in fits else UNKNOWN_QUANTILES for a in atoms.values()]
        )
        self.inference = RuleInference(list(self.deciders.values()), self._draws.mean(0))
        self._free_policies = [
            Policy(lambda atom: _unknown, self._textless_atoms),
            Policy(self.judge_for, lambda verdict: self._free),
        ]
        if profile:
            check_profile(profile, rules, self.judges, self.judged_atoms, settings)

    def __call__(
        self, rows: Iterable[TextRow], pipeline: Pipeline | None = None
    ) -> Iterator[Screened]:
        pipeline = pipeline or self.pipeline()
        for chunk in self.chunks(rows):
            verdicts = iter(pipeline([self.case(row) for row in chunk if not row.error]))
            for row in chunk:
                yield self._failed(row, row.error) if row.error else self._screened(next(verdicts))

    def pipeline(self, student: StandIn | None = None) -> Pipeline:
        """Asks what is free, then the model or its `student` about the atoms that still matter."""
        wanted: Callable[[Verdict[Case]], list[str]] = self.inference.open_atoms
        if self.settings.lazy and not self.panel.meter.dry:
            wanted = LazyPlanner(self.inference, self._draws)
        policies = [Policy((lambda atom: student) if student else self.judge_for, wanted)]
        if self.settings.quotes:
            policies.append(self.quoting(_deciding_atoms))
        teachers = student.student.teachers if student and student.student else {}
        calibration = (
            Calibration(self.profile)
            if self.profile
            else self.panel.calibration(
                lambda wording: teachers.get(wording) or self.judges.setup_for(wording)
            )
        )
        return Pipeline([*self._free_policies, *policies], calibration, self.inference)

    def raw_pipeline(self, *policies: Policy) -> Pipeline:
        """Asks what is free, then what the `policies` ask, and calibrates nothing."""
        return Pipeline([*self._free_policies, *policies], Calibration(None), self.inference)

    def quoting(self, wanted: Callable[[Verdict[Case]], Iterable[str]]) -> Quoting:
        def quotable(verdict: Verdict[Case]) -> list[str]:
            """A keyword that is absent has no nearest sentence."""
            atoms = (atom for atom in wanted(verdict) if atom not in self.conditions)
            return [a for a in atoms if verdict.evidence[a].true or a in self.judged_atoms]

        best = cache(lambda atom: BestSentence(self.judge_for(atom)))
        return Quoting(best, quotable, infer=self.inference)

    def judge_for(self, atom: str) -> Scorer:
        return self._condition_judges.get(atom) or self.judges.judge_for(self.rules.atoms[atom])

    def score(self, pairs: Sequence[tuple[str, str]]) -> Findings:
        """The raw evidence for pairs of an atom's statement and a text."""
        names = {self.rules.specs[name].statement: name for name in self.judged_atoms}
        claims = (Claim(atom, passage=text, kind="text") for atom, text in pairs)
        return ask_each([(self.judge_for(names[claim.atom]), claim) for claim in claims])

    def open_rows(self, rows: Iterable[TextRow]) -> Iterator[TextRow]:
        """The rows that conditions and keywords leave to a model."""
        for chunk in self.chunks(row for row in rows if not row.error):
            for verdict in self.raw_pipeline()(list(map(self.case, chunk))):
                if verdict.error or self.inference.open_atoms(verdict):
                    yield verdict.case.row

    def chunks(self, rows: Iterable[TextRow]) -> Iterator[list[TextRow]]:
        atoms = len(self.rules.atoms)
        return chunks(rows, lambda row: len(row.text) * atoms + len(str(row.row.cells)))

    def slim(self, row: TextRow) -> TextRow:
        """The row with no cell but those that a condition reads."""
        read = (column for condition in self.conditions.values() for column in condition.columns)
        return replace(row, row=Row(row.row.origin, {c: row.row.cells.get(c) for c in read}))

    def case(self, row: TextRow) -> RowCase:
        labels = (row.rule_labels.get(name) for name in self.deciders)
        return RowCase(
            origin=row.row.origin,
            form=TEXT_FORM,
            atoms=tuple(self.rules.atoms),
            problems=tuple(decider.problem for decider in self.deciders.values()),
            claims={name: self._claim(name, row) for name in self.rules.atoms},
            wordings=self.judged_atoms if row.text else {},
            labels=row.atom_labels,
            keys=tuple(None if holds is None else (0,) * holds for holds in labels),
            picked=row.picked,
            row=row,
        )

    def _claim(self, name: str, row: TextRow) -> Claim:
        cells = row.row.cells if name in self.conditions else {}
        statement = self.rules.specs[name].statement
        return Claim(statement, passage=row.text, kind="text", columns=row.parts, cells=cells)

    def _textless_atoms(self, verdict: Verdict[Case]) -> list[str]:
        claims = verdict.case.claims.items()
        return [atom for atom, claim in claims if not claim.passage and atom not in self.conditions]

    def _screened(self, verdict: Verdict[RowCase]) -> Screened:
        if verdict.error:
            return self._failed(verdict.case.row, verdict.error)
        atoms = np.where(verdict.unknown, np.nan, verdict.probabilities)
        return Screened(verdict.case.row, None, atoms, verdict.evidence, verdict.decisions)

    def _failed(self, row: TextRow, error: RowError | str) -> Screened:
        return Screened(row, f"{row.row.origin}: {error}", np.full(len(self.rules.atoms), np.nan))


def _test(condition: Comparison, claims: Sequence[Claim]) -> Findings:
    return [Evidence.exact(condition(claim.cells, {})) for claim in claims]


def _unknown(claims: Sequence[Claim]) -> Findings:
    return [UNKNOWN] * len(claims)


def _deciding_atoms(verdict: Verdict[Case]) -> Iterable[str]:
    return {atom: None for decision in verdict.decisions for atom in decision.deciding}
