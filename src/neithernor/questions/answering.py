"""Answering questions."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from neithernor.errors import RowError, RunError
from neithernor.pipeline.calibrating import Calibration, needs_states
from neithernor.pipeline.case import Case, Verdict
from neithernor.pipeline.panel import Panel
from neithernor.pipeline.policies import Policy
from neithernor.pipeline.steps import Pipeline, chunks, solve_each
from neithernor.questions.cases import QuestionCase, case_of, group_name, prompt_size
from neithernor.questions.misfit import misfit_notes
from neithernor.questions.settings import DEFAULT_INFERENCE, LogicSettings
from neithernor.records.claim import Claim
from neithernor.records.question import Question
from neithernor.records.result import (
    AtomResult,
    Failure,
    Flip,
    OptionResult,
    Result,
    attempt,
)


@dataclass(frozen=True, kw_only=True)
class _QuestionPolicy(Policy):
    """Asks about every atom that has no supplied score, and the rest if calibration needs it."""

    calibration: Calibration

    def claim(self, verdict: Verdict[Case], atom: str) -> Claim:
        claim = verdict.case.claims[atom]
        if claim.supplied is not None and self.calibration.needs_every_score(verdict.case):
            return replace(claim, supplied=None)
        return claim


class Answerer:
    def __init__(self, panel: Panel, logic: LogicSettings, *, blind: bool = False) -> None:
        profile = panel.profile
        if profile and not (profile.calibrator or profile.forms):
            raise RunError("this profile is from `fit-rule`. Questions need one from `fit`")
        self._abstention = abstention = profile.abstention if profile else None
        self._inference = logic.inference or (
            abstention.inference if abstention else DEFAULT_INFERENCE
        )
        fitted = abstention and (abstention.inference, abstention.expect)
        if fitted and fitted != (self._inference, logic.expect):
            raise RunError(
                "the profile's limit on errors holds for --inference {} --expect {} only. "
                "Use those, or fit a profile with yours".format(*fitted)
            )
        self._escalates = bool(panel.settings.stronger)
        if abstention and self._escalates:
            raise RunError(
                "the profile's limit on errors does not hold for --escalate. Leave out one of them"
            )
        for_supplied = profile.calibrator if profile and not profile.setup else None
        self._calibrator = for_supplied.model_dump(mode="json") if for_supplied else None
        self._parse = partial(case_of, settings=logic, blind=blind)
        judge = partial(panel.judge, hidden=needs_states(profile))
        calibration = panel.calibration(panel.judge.setup_for)
        self._pipeline = Pipeline(
            [_QuestionPolicy(lambda atom: judge, calibration=calibration), *panel.escalation()],
            calibration,
            partial(solve_each, self._inference),
        )

    def __call__(self, questions: Iterable[Question | Failure]) -> Iterator[Result | Failure]:
        for chunk in chunks(questions, prompt_size):
            parsed = [attempt(self._parse, row) for row in chunk]
            verdicts = iter(self._pipeline([c for c in parsed if isinstance(c, QuestionCase)]))
            for row in parsed:
                yield row if isinstance(row, Failure) else self._answer(next(verdicts))

    def _answer(self, verdict: Verdict[QuestionCase]) -> Result | Failure:
        try:
            if verdict.error:
                raise verdict.error
            return self._result(verdict)
        except RowError as error:
            case = verdict.case
            return Failure.of(
                case.question, error, None if case.question.key is None else case.asked
            )

    def _result(self, verdict: Verdict[QuestionCase]) -> Result:
        case, probabilities, solution = verdict.case, verdict.by_atom, verdict.solution
        assert solution
        question, (problem,) = case.question, case.problems
        supplied = {a: c.supplied for a, c in case.claims.items() if c.supplied is not None}
        why = problem.explain(probabilities, solution, self._inference)
        support = problem.support(probabilities)
        misfit = misfit_notes(problem, probabilities, support)
        causes = dict.fromkeys(found.unreadable for found in verdict.evidence.values())
        unread = [f"Do not rely on this answer: {cause}." for cause in causes if cause]
        abstained = bool(self._abstention and solution.confidence < self._abstention.min_confidence)
        options = zip(question.choices, problem.options, solution.option_probabilities, strict=True)
        return Result(
            id=question.id,
            choice=None if abstained else solution.choice,
            valid=solution.valid,
            abstained=abstained,
            confidence=solution.confidence,
            support=support.expected,
            options=tuple(
                OptionResult(text=text, formula=str(formula), probability=probability)
                for text, formula, probability in options
            ),
            atoms=tuple(
                AtomResult(
                    text=atom,
                    score=supplied.get(atom, verdict.evidence[atom].score),
                    probability=probability,
                    posterior=solution.posteriors[atom],
                    holds=solution.holds[atom],
                    decisive=atom in why.decisive,
                    overruled=atom in why.overruled,
                    label=case.labels.get(atom),
                    judged_by=_judged_by(verdict, atom) if self._escalates else None,
                )
                for atom, probability in probabilities.items()
            ),
            flip=Flip(**why.flip._asdict()) if why.flip else None,
            notes=(*case.notes, *verdict.notes, *misfit, *unread),
            question=question.question,
            expect=problem.expect,
            constraints=tuple(map(str, problem.constraints)),
            qa_type=case.qa_type,
            group=group_name(question),
            key=question.key,
            passage=question.paragraph or None,
            inference=self._inference,
            threshold=self._abstention.min_confidence if self._abstention else None,
            calibrator=self._calibrator,
        )


def _judged_by(verdict: Verdict[QuestionCase], atom: str) -> str:
    if verdict.case.claims[atom].supplied is not None:
        return "supplied"
    return "stronger judge" if verdict.evidence[atom].by_stronger else "model"
