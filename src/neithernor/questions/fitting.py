"""Fitting a profile to labelled questions."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from neithernor.calibration.fitting import FITTERS
from neithernor.calibration.profile import Abstention, Profile
from neithernor.errors import RowError, RunError, warn
from neithernor.files.atoms import read_atom_labels
from neithernor.files.cells import fold_text, listing
from neithernor.files.layout import Source
from neithernor.pipeline.calibrating import UNCALIBRATED
from neithernor.pipeline.case import Verdict
from neithernor.pipeline.fitting import fit_profile
from neithernor.pipeline.guarantees import Guarantees
from neithernor.pipeline.panel import Panel
from neithernor.questions.answering import judging_steps, solve_each
from neithernor.questions.cases import NO_KEY, QuestionCase, case_of
from neithernor.questions.settings import DEFAULT_INFERENCE, LogicSettings
from neithernor.records.question import Question
from neithernor.records.result import Failure, attempt
from neithernor.records.setup import CalibratorName

Rows = Iterable[Question | Failure]


def with_atom_labels(
    questions: Rows,
    table: str | Path | None,
    logic: LogicSettings,
    encoding: str = "utf-8",
    *,
    needed: bool = True,
) -> Rows:
    """Adds the labels of the file `table`. If they are `needed`, it must label some atom."""
    if table is None:
        return questions
    labels = read_atom_labels(table, Source(encoding=encoding))
    asked: dict[str, set[str]] = {}
    incomplete = set()

    def labelled(question: Question) -> Question:
        atoms = logic.read(question).atoms
        found = {atom: labels.get(question.question, atom) for atom in atoms}
        known = {atom: holds for atom, holds in found.items() if holds is not None}
        asked.setdefault(stem := fold_text(question.question), set()).update(map(fold_text, atoms))
        if len(known) < len(found):
            incomplete.add(stem)
        return question.model_copy(update={"atom_labels": known | question.atom_labels})

    rows = [attempt(labelled, row) for row in questions]
    # A table may label more atoms than the options use. Beside an unlabelled one, it is a typo.
    if unused := [
        atom
        for question, atom in labels.atoms()
        if (stem := fold_text(question)) in incomplete and fold_text(atom) not in asked[stem]
    ]:
        warn(
            f"--atoms labels {listing(unused)}, which their questions do not have. "
            "Spell each atom as `neithernor parse` prints it"
        )
    if needed and not any(isinstance(row, Question) and row.atom_labels for row in rows):
        raise RunError(
            "--atoms labels no atom of these questions. Spell each question as its file does, "
            "and each atom as `neithernor parse` prints it"
        )
    return rows


@dataclass(frozen=True)
class QuestionFitter:
    panel: Panel
    logic: LogicSettings
    calibrator: CalibratorName
    max_error: float | None = None
    blind: bool = False

    def __call__(self, questions: Rows) -> Profile:
        if self.calibrator not in FITTERS:
            raise RunError(f"no calibrator {self.calibrator!r}. Use one of: {', '.join(FITTERS)}")
        guarantees, meter = Guarantees(self.max_error), self.panel.meter
        inference = self.logic.inference or DEFAULT_INFERENCE
        steps = judging_steps(self.panel, UNCALIBRATED, hidden=self.calibrator == "probe")
        fit = fit_profile(
            self._cases(questions),
            [*steps, partial(solve_each, inference)],
            self.panel.judge,
            meter,
            lambda examples: {"calibrator": FITTERS[self.calibrator](examples)},
            guarantees,
        )
        labelled = sum(len(verdict.case.labels) for verdict in fit.verdicts)
        labels = f"{labelled:,} atom labels" if labelled else "their answers alone"
        fitted_on = f"{len(fit.verdicts):,} questions, with {labels}"
        abstention = None
        if self.max_error:
            lowest = guarantees.min_confidence(fit.plan, fit.held, _read_answer, "questions")
            abstention = Abstention(
                max_error=self.max_error,
                min_confidence=lowest,
                inference=inference,
                expect=self.logic.expect,
            )
        return fit.profile.model_copy(update={"fitted_on": fitted_on, "abstention": abstention})

    def _cases(self, questions: Rows) -> list[QuestionCase]:
        rows = [attempt(self._case, row) for row in questions]
        cases = [row for row in rows if isinstance(row, QuestionCase)]
        failures = [row.error for row in rows if isinstance(row, Failure)]
        if not cases:
            raise RunError(f"no question can be fitted on: {[*failures, 'there is none'][0]}")
        for failure in failures:
            self.panel.meter.on_failure(failure)
        return cases

    def _case(self, question: Question) -> QuestionCase:
        if question.key is None and (self.max_error or not question.atom_labels):
            raise RowError(NO_KEY)
        if self.calibrator == "probe":  # a supplied score comes with no hidden state
            question = question.model_copy(update={"scores": {}})
        case = case_of(question, self.logic, blind=self.blind)
        if question.key is not None and not case.labels:
            even = np.full((1, len(case.atoms)), 0.5)
            if not case.problems[0].unbounded.outcome_probability(even, question.key)[0][0]:
                raise RowError(
                    "its answer is never the only true option. See how `neithernor parse` reads it"
                )
        return case


def _read_answer(verdict: Verdict[QuestionCase]) -> tuple[float, bool]:
    """Its confidence, and whether it is wrong."""
    assert verdict.solution
    return verdict.solution.confidence, verdict.solution.valid != verdict.case.keys[0]
