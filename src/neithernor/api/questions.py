"""The methods of `Reasoner` for questions."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from neithernor.api.inputs import (
    Questions,
    encoding_of,
    questions_in,
)
from neithernor.api.session import Session
from neithernor.calibration.profile import Profile
from neithernor.errors import RowError, hearing
from neithernor.evaluation.methods import Method, vary
from neithernor.judges.resources import Resources
from neithernor.logic.formula import Formula
from neithernor.pipeline.panel import Panel
from neithernor.pipeline.steps import chunks
from neithernor.questions.answering import Answerer
from neithernor.questions.cases import prompt_size
from neithernor.records.question import Question
from neithernor.records.result import Failure, Result
from neithernor.records.results import Results
from neithernor.records.setup import CalibratorName
from neithernor.report.reportable import ReportableEvaluation


class QuestionMethods:
    _session: Session

    def ask(
        self,
        question: str,
        options: Sequence[str | Formula],
        *,
        context: str | None = None,
        constraints: Sequence[str | Formula] = (),
        scores: Mapping[str, float] | None = None,
    ) -> Result:
        """Answers one question, or raises `RowError`."""
        fields = {"question": question, "choices": options, "paragraph": context}
        (result,) = self.stream([fields | {"constraints": constraints, "scores": scores}])
        if isinstance(result, Failure):
            raise RowError(result.error.removeprefix("question 0: "))
        return result

    def solve(self, questions: Questions) -> Results:
        """A `Result` for each question, in order, or a `Failure` where there is none."""
        return Results(self.stream(questions))

    def stream(self, questions: Questions) -> Iterator[Result | Failure]:
        """As `solve`, a few hundred questions at a time, so that memory stays flat."""
        logic, profile = self._session.logic, self._session.profile
        answer, rows = Answerer(self._session.panel(), logic), questions_in(questions)
        if not self._session.engine:
            return answer(rows)
        spread = self._session.engine(
            lambda judge, meter: Answerer(Panel(judge, profile, Resources(meter)), logic),
            chunks(rows, prompt_size),
        )
        return (result for _, result in spread)

    def fit(
        self,
        questions: Questions,
        *,
        calibrator: CalibratorName = "relative",
        atoms: str | Path | None = None,
        max_error: float | None = None,
    ) -> Profile:
        """A new profile, for `Reasoner(profile=...)`. A row that fails gives a warning."""
        from neithernor.questions.fitting import QuestionFitter

        fitter = QuestionFitter(
            self._session.panel(to_fit=True), self._session.logic, calibrator, max_error
        )
        return fitter(self._with_atoms(questions, atoms))

    def evaluate(
        self,
        questions: Questions,
        *,
        atoms: str | Path | None = None,
        compare: Any = (),
        calibrator: CalibratorName | None = None,
        train: Questions = (),
        train_size: int | None = None,
        runs: int = 1,
        limit: int | None = None,
    ) -> ReportableEvaluation:
        """`compare` holds texts such as `direct,shots=3`, and other judges."""
        from neithernor.evaluation.study import Study

        base = Method(
            "structured",
            self._session.judge,
            self._session.logic,
            self._session.profile,
            calibrator,
        )
        others = (
            compare if isinstance(compare, Iterable) and not isinstance(compare, str) else [compare]
        )
        with hearing() as warnings:
            methods = [base, *(vary(base, spec) for spec in others)]
            rows = self._with_atoms(questions, atoms)
            examples = list(self._with_atoms(train, atoms, encoding_of(questions), needed=False))
            study = Study(
                methods, self._session.resources.for_new_job(), examples, train_size, runs, limit
            )
            return ReportableEvaluation.of(study(rows), warnings)

    def _with_atoms(
        self,
        questions: Questions,
        atoms: str | Path | None,
        encoding: str | None = None,
        *,
        needed: bool = True,
    ) -> Iterable[Question | Failure]:
        from neithernor.questions.fitting import with_atom_labels

        encoding = encoding or encoding_of(questions)
        return with_atom_labels(
            questions_in(questions), atoms, self._session.logic, encoding, needed=needed
        )
