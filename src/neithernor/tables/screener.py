"""Takes a table's rows through the pipeline."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from neithernor.calibration.profile import Thresholds
from neithernor.errors import RowError
from neithernor.judges.base import UNKNOWN, Evidence, Findings, Scorer, ask_each
from neithernor.judges.wrappers import chunked, itemised
from neithernor.logic.engine import Floats
from neithernor.pipeline.calibrating import Calibration
from neithernor.pipeline.case import Case, Decision, Verdict
from neithernor.pipeline.comparing import ComparingValues, ComparisonJudge, values_read
from neithernor.pipeline.deciding import Decider, RuleInference
from neithernor.pipeline.lazy import UNKNOWN_QUANTILES, LazyPlanner, score_draws
from neithernor.pipeline.outcomes import first_outcome
from neithernor.pipeline.panel import Panel
from neithernor.pipeline.policies import Policy
from neithernor.pipeline.quoting import BestSentence, Quoting
from neithernor.pipeline.steps import Pipeline, chunks
from neithernor.records.claim import Claim
from neithernor.records.setup import PromptedSetup, Setup
from neithernor.records.value_types import Value
from neithernor.tables.cases import CaseMaker, RowCase
from neithernor.tables.planning import RulePlan
from neithernor.tables.profiles import check_profile, rule_profile
from neithernor.tables.rows import TextRow
from neithernor.tables.settings import ScreenSettings

if TYPE_CHECKING:
    from neithernor.judges.student.model import StandIn

Wanted = Callable[[Verdict[Case]], Iterable[str]]


@dataclass(frozen=True)
class Screened:
    row: TextRow
    error: str | None
    atoms: Floats
    """Each atom's probability, or NaN where it is unknown or was not asked."""
    evidence: Mapping[str, Evidence] = field(default_factory=dict)
    values: Mapping[str, Value | None] = field(default_factory=dict)
    decisions: tuple[Decision, ...] = ()
    """For each rule, or whether each outcome wins. A failure has none."""
    has_text: bool = False
    """Whether there was a text to judge, in the text's columns or in one that is tied."""


class Screener:
    def __init__(self, plan: RulePlan, panel: Panel, settings: ScreenSettings) -> None:
        self.plan, self.rules, self.panel, self.settings = plan, plan.rules, panel, settings
        self.profile = profile = rule_profile(panel)
        rules, atoms, fits = plan.rules, plan.rules.atoms, profile.atoms if profile else {}
        self.judged_atoms = {
            n: text for n, text in atoms.items() if n in plan.statements or text in fits
        }
        """The wordings of the atoms whose evidence is not exact, by name."""
        self.chunk_size = settings.chunk_size or (profile.chunk_size if profile else None)
        self._lists = {
            rules.specs[n].statement: p for n, p in plan.statements.items() if p.parts[1:]
        }
        own = {atoms[name]: judge for name, judge in rules.judges.items()}
        self.judges = panel.text_judge(own, self._for_texts)
        self._comparers = {name: ComparisonJudge(one) for name, one in plan.comparisons.items()}
        self.deciders = {name: self._decider(name) for name in rules.formulas}
        quantiles = [fits[a].quantiles if a in fits else UNKNOWN_QUANTILES for a in atoms.values()]
        self._draws = score_draws(quantiles)
        self.inference = RuleInference(list(self.deciders.values()), self._draws.mean(0))
        fitted = [
            fit.plan for text, fit in fits.items() if profile and text not in profile.atom_setups
        ]
        problems = [decider.problem for decider in self.deciders.values()]
        self.case = CaseMaker(plan, problems, self.judged_atoms, fitted)
        check_profile(panel, plan, self.judges, self.judged_atoms, settings)

    def __call__(
        self, rows: Iterable[TextRow], pipeline: Pipeline | None = None
    ) -> Iterator[Screened]:
        pipeline = pipeline or self._usual_pipeline
        for chunk in self.chunks(rows):
            verdicts = iter(pipeline([self.case(row) for row in chunk if not row.error]))
            for row in chunk:
                yield self._failed(row, row.error) if row.error else self._screened(next(verdicts))

    def pipeline(self, student: "StandIn | None" = None) -> Pipeline:
        """Asks what is free, reads values, and then asks about the atoms that still matter."""
        wanted: Wanted = self.inference.open_atoms
        # A stronger judge may overturn the atom on which lazy mode stopped.
        asks_all = self.panel.meter.dry or student or self.panel.settings.stronger
        if self.settings.lazy and not (asks_all or self._reads_once):
            wanted = LazyPlanner(self.inference, self._draws)
        # A student knows no more of a text than its teacher.
        taught = self.panel.opener.legible(student) if student and self.settings.budget else student
        policies = [
            *self._free_policies(),
            *self.value_policies(),
            Policy((lambda atom: taught) if taught else self.judge_for, wanted),
            *self.panel.escalation(self._for_texts, rules=self.inference),
        ]
        if self.settings.quotes:
            policies.append(self.quoting(self._deciding_atoms))
        teachers = student.student.teachers if student and student.student else {}

        def setup_for(wording: str) -> Setup:
            return teachers.get(wording) or self.judges.setup_for(wording)

        return Pipeline(policies, self.panel.calibration(setup_for), self.inference)

    def raw_pipeline(self, *policies: Policy) -> Pipeline:
        """Asks what is free, then what the `policies` ask, and calibrates nothing."""
        return Pipeline([*self._free_policies(), *policies], Calibration(None), self.inference)

    def value_policies(self) -> list[Policy]:
        """A row that is settled already has only those values read that no rule compares."""
        values, comparisons = self.plan.values, self.plan.comparisons
        if not values or not (reader := self.panel.opener.value_reader):
            return []
        spare = [name for name in values if not any(name in c.values for c in comparisons.values())]

        def comparable(verdict: Verdict[Case]) -> Iterable[str]:
            return comparisons if verdict.evidence.keys() >= values.keys() else ()

        return [
            Policy(
                lambda name: reader, lambda v: values if self.inference.open_atoms(v) else spare
            ),
            ComparingValues(self.judge_for, comparable),
        ]

    def quoting(self, wanted: Wanted) -> Quoting:
        def quotable(verdict: Verdict[Case]) -> list[str]:
            """A keyword that is absent has no nearest sentence."""
            atoms = (atom for atom in wanted(verdict) if atom not in self._comparers)
            return [a for a in atoms if verdict.evidence[a].true or a in self.plan.statements]

        best = cache(lambda atom: BestSentence(self.judge_for(atom)))
        return Quoting(best, quotable, infer=self.inference)

    def judge_for(self, atom: str) -> Scorer:
        return self._comparers.get(atom) or self.judges.judge_for(self.rules.atoms[atom])

    def score(self, pairs: Sequence[tuple[str, str]]) -> Findings:
        """The raw evidence for pairs of an atom's statement and a text."""
        names = {self.rules.specs[name].statement: name for name in self.judged_atoms}
        asked = ((names[atom], text) for atom, text in pairs)
        return ask_each(
            [(self.judge_for(name), self.case.claim(name, text)) for name, text in asked]
        )

    def results(self, decisions: Sequence[Decision]) -> dict[str, Decision]:
        """By the rule's name. Outcomes give one decision, whose name is empty."""
        by_rule = dict(zip(self.rules.formulas, decisions, strict=True))
        return (
            {"": first_outcome(by_rule, self.inference.deciders[0])}
            if self.rules.outcomes
            else by_rule
        )

    def missing(self, screened: Screened, decision: Decision) -> list[str]:
        """The names of the facts and values that could settle a decision."""
        names: list[str] = []
        for atom in decision.missing:
            comparison = self.plan.comparisons.get(atom)
            causes = (
                comparison.unknown(screened.row.row.cells, screened.values) if comparison else {}
            )
            names += [name for name in causes if name in self.plan.values] or [atom]
        return list(dict.fromkeys(names))

    def open_rows(self, rows: Iterable[TextRow]) -> Iterator[TextRow]:
        """The rows that conditions and keywords leave to a model."""
        for chunk in self.chunks(row for row in rows if not row.error):
            for verdict in self.raw_pipeline()(list(map(self.case, chunk))):
                if verdict.error or self.inference.open_atoms(verdict):
                    yield verdict.case.row

    def chunks(self, rows: Iterable[TextRow]) -> Iterator[list[TextRow]]:
        atoms = len(self.rules.atoms)
        return chunks(rows, lambda row: len(row.text) * atoms + len(str(row.row.cells)))

    @cached_property
    def _usual_pipeline(self) -> Pipeline:
        """One for all calls, since a cluster's worker has a call for each chunk, and one cap."""
        return self.pipeline()

    @property
    def _reads_once(self) -> bool:
        """Whether all atoms cost hardly more than one, so that asking in turn would be slower."""
        setups = map(self.judges.setup_for, self.judged_atoms.values())
        return any(
            isinstance(one, PromptedSetup) and one.reading == "joint" and not one.sentences
            for one in setups
        )

    def _for_texts(self, judge: Scorer) -> Scorer:
        return partial(itemised, partial(chunked, judge, self.chunk_size), self._lists)

    def _decider(self, name: str) -> Decider:
        rules, profile = self.rules, self.profile
        way = self.settings.decide or rules.decide
        thresholds = profile.thresholds.get(str(rules.worded(name))) if profile else None
        if not thresholds and (way == "likelier" or (profile and way != "confident")):
            thresholds = Thresholds()
        return Decider(
            rules.formulas[name], list(rules.atoms), thresholds, cautious=way == "cautious"
        )

    def _free_policies(self) -> list[Policy]:
        """An empty text leaves its atoms unknown. Keywords and conditions on columns are exact."""
        waiting = {name for name, one in self.plan.comparisons.items() if one.values}
        free = [a for a in self.rules.atoms if a not in self.judged_atoms and a not in waiting]

        def textless(verdict: Verdict[Case]) -> list[str]:
            claims = verdict.case.claims.items()
            return [a for a, claim in claims if not claim.passage and a not in self._comparers]

        return [
            Policy(lambda atom: _unknown, textless),
            Policy(self.judge_for, lambda verdict: free),
        ]

    def _deciding_atoms(self, verdict: Verdict[Case]) -> Iterable[str]:
        decisions = self.results(verdict.decisions).values()
        return {atom: None for decision in decisions for atom in decision.deciding}

    def _screened(self, verdict: Verdict[RowCase]) -> Screened:
        row = verdict.case.row
        if verdict.error:
            return self._failed(row, verdict.error)
        atoms = np.where(verdict.unknown, np.nan, verdict.probabilities)
        values, has_text = values_read(verdict), self.case.has_text(row)
        return Screened(row, None, atoms, verdict.evidence, values, verdict.decisions, has_text)

    def _failed(self, row: TextRow, error: RowError | str) -> Screened:
        return Screened(row, f"{row.row.origin}: {error}", np.full(len(self.rules.atoms), np.nan))


def _unknown(claims: Sequence[Claim]) -> Findings:
    return [UNKNOWN] * len(claims)
