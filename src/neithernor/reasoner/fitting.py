"""Fitting a profile to labelled questions."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from neithernor.calibration.calibrators import Calibrator
from neithernor.calibration.examples import Example, Examples
from neithernor.calibration.fitting import FITTERS
from neithernor.calibration.guarantee import (
    FITTING_PARTS,
    Answers,
    check_share,
    error_threshold,
    groups_needed,
    why_uncertified,
)
from neithernor.calibration.profile import Abstention, Profile
from neithernor.errors import RowError, RunError
from neithernor.files.atoms import read_atom_labels
from neithernor.files.layout import Source
from neithernor.logic.inference import Problem
from neithernor.logic.modes import Inference
from neithernor.reasoner.items import Item, gather
from neithernor.reasoner.settings import DEFAULT_INFERENCE, LogicSettings
from neithernor.reasoner.source import EvidenceSource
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
    if table is None:
        return questions
    labels = read_atom_labels(table, Source(encoding=encoding))

    def labelled(question: Question) -> Question:
        atoms = logic.read(question).atoms
        found = {atom: labels.get(question.question, atom) for atom in atoms}
        known = {atom: holds for atom, holds in found.items() if holds is not None}
        return question.model_copy(update={"atom_labels": known | question.atom_labels})

    rows = [attempt(labelled, row) for row in questions]
    if needed and not any(isinstance(row, Question) and row.atom_labels for row in rows):
        raise RunError(
            "--atoms labels no atom of these questions. Spell each question as its file does, "
            "and each atom as `neithernor parse` prints it"
        )
    return rows


@dataclass(frozen=True)
class Fitter:
    source: EvidenceSource
    logic: LogicSettings
    calibrator: CalibratorName
    max_error: float | None = None
    blind: bool = False

    def __call__(self, questions: Rows, on_failure: Callable[[Failure], None]) -> Profile:
        examples, asked_model = [], False
        for item in self.gather(questions):
            example = item if isinstance(item, Failure) else _example(item)
            if isinstance(example, Failure):
                on_failure(example)
            elif isinstance(item, Item):
                examples.append(example)
                asked_model |= not item.question.scores.keys() >= set(item.problem.atoms)
        if not examples:
            raise RunError("no question is left to fit on. Mend the rows named above")
        calibrator, abstention = self._fit(Examples(examples))
        return Profile(
            fitted_on=_summary(examples),
            setup=self.source.setup if asked_model else None,
            calibrator=calibrator,
            abstention=abstention,
        )

    def gather(self, questions: Rows) -> Iterator[Item | Failure]:
        """Whatever can be refused is refused before the first atom is scored."""
        if self.calibrator not in FITTERS:
            raise RunError(f"no calibrator {self.calibrator!r}. Use one of: {', '.join(FITTERS)}")
        check_share("--max-error", self.max_error)
        rows = [attempt(self._usable, row) for row in questions]
        usable = [row for row in rows if isinstance(row, Question)]
        if not usable:
            first = rows[0].error if rows and isinstance(rows[0], Failure) else "there is none"
            raise RunError(f"no question can be fitted on: {first}")
        if self.max_error:
            _check_enough(usable, self.max_error)
        hidden = self.calibrator == "probe"
        return gather(rows, self.source, self.logic, hidden=hidden, blind=self.blind)

    def _usable(self, question: Question) -> Question:
        if question.key is None and (self.max_error or not question.atom_labels):
            raise RowError(
                "it has no right answer. Give a `label` or an `answer`, or --answer-field"
            )
        if self.calibrator == "probe":  # a given score comes with no hidden state
            return question.model_copy(update={"scores": {}})
        return question

    def _fit(self, examples: Examples) -> tuple[Calibrator, Abstention | None]:
        if not self.max_error:
            return FITTERS[self.calibrator](examples), None
        inference = self.logic.inference or DEFAULT_INFERENCE
        fitting = examples.groups % FITTING_PARTS == 0
        calibrator = FITTERS[self.calibrator](examples.where(fitting))
        plan, held = (
            _answers(examples.where(part), calibrator, inference) for part in (fitting, ~fitting)
        )
        threshold = error_threshold(plan, held, self.max_error)
        if threshold is None:
            raise RunError(why_uncertified(held, self.max_error, "questions"))
        return calibrator, Abstention(
            max_error=self.max_error,
            min_confidence=threshold,
            inference=inference,
            expect=self.logic.expect,
        )


def _example(item: Item) -> Example | Failure:
    question, reading = item.question, item.reading
    # Fitted to the chance of the whole outcome, probabilities stay those of the atoms themselves.
    problem = Problem(reading.options, reading.constraints, "any")
    labels = [question.atom_labels.get(atom, np.nan) for atom in problem.atoms]
    if question.key is not None and not question.atom_labels:
        even = np.full((1, len(labels)), 0.5)
        if not problem.outcome_probability(even, question.key)[0][0]:
            cause = "its answer is never the only true option. See how `neithernor parse` reads it"
            return Failure.of(question, RowError(cause))
    return Example(
        scores=item.scores,
        hidden=item.hidden,
        labels=np.array(labels, float),
        problem=item.problem,
        outcomes=problem,
        key=question.key,
        group=question.group_key,
        given=question.scores,
    )


def _answers(examples: Examples, calibrator: Calibrator, inference: Inference) -> Answers:
    confidences, wrong = [], []
    for example in examples.items:
        probabilities = calibrator(example.scores, example.hidden)
        evidence = dict(zip(example.problem.atoms, probabilities, strict=True))
        solution = example.problem.solve({**evidence, **example.given}, inference)
        confidences.append(solution.confidence)
        wrong.append(solution.valid != example.key)
    return Answers(np.array(confidences), np.array(wrong), examples.groups)


def _check_enough(questions: Sequence[Question], max_error: float) -> None:
    sizes = Counter(question.group_key for question in questions)
    held = groups_needed(max_error, max(sizes.values()))
    needed = math.ceil(held * FITTING_PARTS / (FITTING_PARTS - 1))
    if len(sizes) < needed:
        raise RunError(
            f"--max-error {max_error:g} needs at least {needed} independent labelled questions, "
            f"even if every answer is right, and there are {len(sizes)}. Label more"
        )


def _summary(examples: Sequence[Example]) -> str:
    labelled = sum(int((~np.isnan(example.labels)).sum()) for example in examples)
    labels = f"{labelled:,} atom labels" if labelled else "their answers alone"
    return f"{len(examples):,} questions, with {labels}"
