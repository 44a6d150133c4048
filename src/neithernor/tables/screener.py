"""Takes a table's rows through the pipeline."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from neithernor.errors import RowError
from neithernor.judges.base import UNKNOWN, Evidence, Findings, Scorer, ask_each
from neithernor.judges.wrappers import chunked, itemised
from neithernor.logic.engine import Floats
from neithernor.pipeline.case import Case, Decision, Verdict, Verdicts
from neithernor.pipeline.escalation import Escalation
from neithernor.pipeline.lazy import LazyPlanner
from neithernor.pipeline.panel import Panel
from neithernor.pipeline.quoting import add_quotes
from neithernor.pipeline.rule_inference import RuleInference
from neithernor.pipeline.steps import Policy, Step, Wanted, chunks, run
from neithernor.records.setup import PromptedSetup
from neithernor.records.value_types import Value, parse_value
from neithernor.tables.cases import CaseMaker, RowCase
from neithernor.tables.planning import RulePlan
from neithernor.tables.profiles import check_profile, rule_profile
from neithernor.tables.rows import TextRow
from neithernor.tables.settings import ScreenSettings

Steps = list[Step[RowCase]]
RowVerdicts = Sequence[Verdict[RowCase]]


@dataclass(frozen=True)
class Screened:
    """What is kept of a row's verdict. It has no claims, so it is cheap to hold and to send."""

    row: TextRow
    error: str | None
    atoms: Floats
    """Each atom's probability, or NaN where it is unknown or was not asked."""
    evidence: Mapping[str, Evidence] = field(default_factory=dict)
    values: Mapping[str, Value | None] = field(default_factory=dict)
    decisions: tuple[Decision, ...] = ()
    """For each rule, or whether each outcome wins. A failure has none."""
    results: Mapping[str, Decision] = field(default_factory=dict)
    """By the rule's name. Outcomes give one decision, whose name is empty."""
    has_text: bool = False
    """Whether there was a text to judge, in the text's columns or in one that is tied."""


class Screener:
    """Holds the judges and the steps for some planned rules, and screens rows with them."""

    def __init__(self, plan: RulePlan, panel: Panel, settings: ScreenSettings) -> None:
        self.plan, self.rules, self.panel, self.settings = plan, plan.rules, panel, settings
        self.profile = profile = rule_profile(panel)
        rules, fits = plan.rules, profile.atoms if profile else {}
        self.judged_atoms = {
            name: wording
            for name, wording in rules.atoms.items()
            if name in plan.statements or (wording in fits and name not in plan.comparisons)
        }
        """The wordings of the atoms whose evidence is not exact, by name."""
        self.names_by_statement = {rules.specs[name].statement: name for name in self.judged_atoms}
        self.chunk_size = settings.chunk_size or (profile.chunk_size if profile else None)
        self._lists = {
            rules.specs[n].statement: p for n, p in plan.statements.items() if len(p.parts) > 1
        }
        own = {rules.atoms[name]: judge for name, judge in rules.judges.items()}
        self.judges = panel.text_judge(own, self._for_texts)
        self.inference = RuleInference(rules, profile, settings.decide or rules.decide)
        problems = [decider.problem for decider in self.inference.deciders]
        self.case = CaseMaker(plan, problems, self.judged_atoms, profile)
        check_profile(panel, plan, self.judges, self.judged_atoms, settings)

    def __call__(self, rows: Iterable[TextRow], steps: Steps | None = None) -> Iterator[Screened]:
        steps = steps or self.usual_steps
        for chunk in self.chunks(rows):
            verdicts = iter(run(steps, [self.case(row) for row in chunk if not row.error]))
            for row in chunk:
                yield self._failed(row, row.error) if row.error else self._screened(next(verdicts))

    @cached_property
    def usual_steps(self) -> Steps:
        """The steps with no student. They are cached, so a worker has one cap on escalations."""
        wanted: Wanted = self.inference.open_atoms
        # A stronger judge may overturn the atom on which lazy mode stopped.
        asks_all = self.panel.meter.dry or self.panel.settings.stronger
        if self.settings.lazy and not (asks_all or self._reads_once):
            wanted = LazyPlanner(self.inference)
        calibration = self.panel.calibration(self.judges.setup_for)
        return self.steps(Policy(self.judge_for, wanted, calibration))

    def steps(self, model: Policy) -> Steps:
        """The steps for a row. `model` asks about the atoms that exact evidence leaves open."""
        steps: Steps = [self.settle_free_atoms, self.read_values, model]
        if self.panel.settings.stronger:
            steps.append(Escalation(self.panel, self._for_texts, self.inference))
        steps.append(self.inference)
        if self.settings.quotes:
            steps.append(partial(self.quote, self._deciding_atoms))
        return steps

    def settle_free_atoms(self, verdicts: RowVerdicts) -> None:
        """Settles the atoms that need no model: keywords, column conditions and empty texts."""
        on_columns = [name for name, one in self.plan.comparisons.items() if not one.values]
        for verdict in verdicts:
            claims = verdict.case.claims
            verdict.evidence = {name: UNKNOWN for name in claims if not claims[name].passage}
            self._compare(verdict, on_columns)
        free = [name for name in self.rules.judges if name not in self.judged_atoms]
        Policy(self.judge_for, lambda verdict: free)(verdicts)

    def read_values(self, verdicts: RowVerdicts) -> None:
        """Reads values and compares them. A settled row gets only the values that no rule uses."""
        values = self.plan.values
        if not values or not (reader := self.panel.opener.value_reader):
            return
        waiting = {name: one for name, one in self.plan.comparisons.items() if one.values}
        spare = [name for name in values if not any(name in c.values for c in waiting.values())]
        is_open = self.inference.open_atoms
        Policy(lambda name: reader, lambda one: values if is_open(one) else spare)(verdicts)
        for verdict in verdicts:
            evidence, claims = verdict.evidence, verdict.case.claims
            verdict.values = {
                name: parse_value(question, evidence[name].value, claims[name].passage, name)
                for name, question in values.items()
                if name in evidence
            }
            if len(verdict.values) == len(values):
                self._compare(verdict, waiting)

    def quote(self, wanted: Wanted, verdicts: Verdicts) -> None:
        """Adds quotes for the `wanted` atoms, but not for comparisons or absent keywords."""
        requests = [
            (verdict, atom)
            for verdict in verdicts
            for atom in wanted(verdict)
            if atom in self.plan.statements
            or (atom in verdict.case.claims and verdict.evidence[atom].true)
        ]
        add_quotes(requests, self.judge_for)

    def judge_for(self, atom: str) -> Scorer:
        return self.judges.judge_for(self.rules.atoms[atom])

    def score(self, pairs: Sequence[tuple[str, str]]) -> Findings:
        """The raw evidence for pairs of an atom's statement and a text."""
        asked = ((self.names_by_statement[atom], text) for atom, text in pairs)
        return ask_each(
            [(self.judge_for(name), self.case.claim(name, text)) for name, text in asked]
        )

    def missing(self, screened: Screened, decision: Decision) -> list[str]:
        """The names of the facts and values that could settle a decision."""
        names: list[str] = []
        cells = screened.row.row.cells
        for atom in decision.missing:
            comparison = self.plan.comparisons.get(atom)
            causes = comparison.unknown(cells, screened.values) if comparison else {}
            names += [name for name in causes if name in self.plan.values] or [atom]
        return list(dict.fromkeys(names))

    def without_model(self, rows: Iterable[TextRow]) -> Iterator[Screened]:
        """Decides rows on conditions and keywords alone."""
        return self(rows, [self.settle_free_atoms, self.inference])

    def open_rows(self, rows: Iterable[TextRow]) -> Iterator[TextRow]:
        """The rows that conditions and keywords leave to a model."""
        for chunk in self.chunks(row for row in rows if not row.error):
            for verdict in run([self.settle_free_atoms], list(map(self.case, chunk))):
                if verdict.error or self.inference.open_atoms(verdict):
                    yield verdict.case.row

    def chunks(self, rows: Iterable[TextRow]) -> Iterator[list[TextRow]]:
        atoms = len(self.rules.atoms)
        return chunks(rows, lambda row: len(row.text) * atoms + len(str(row.row.cells)))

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

    def _compare(self, verdict: Verdict[RowCase], names: Iterable[str]) -> None:
        for name in names:
            holds = self.plan.comparisons[name](verdict.case.row.row.cells, verdict.values)
            verdict.evidence[name] = Evidence.exact(holds)
        verdict.probabilities = verdict.scores

    def _deciding_atoms(self, verdict: Verdict[Case]) -> Iterable[str]:
        decisions = self.inference.results(verdict.decisions).values()
        return dict.fromkeys(atom for decision in decisions for atom in decision.deciding)

    def _screened(self, verdict: Verdict[RowCase]) -> Screened:
        row = verdict.case.row
        if verdict.error:
            return self._failed(row, verdict.error)
        return Screened(
            row,
            error=None,
            atoms=np.where(verdict.unknown, np.nan, verdict.probabilities),
            evidence=verdict.evidence,
            values=verdict.values,
            decisions=verdict.decisions,
            results=self.inference.results(verdict.decisions),
            has_text=self.case.has_text(row),
        )

    def _failed(self, row: TextRow, error: RowError | str) -> Screened:
        return Screened(row, f"{row.row.origin}: {error}", np.full(len(self.rules.atoms), np.nan))
