"""Takes questions through the pipeline, and makes a result of each verdict."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial

from neithernor.calibration.calibrators import Probe
from neithernor.calibration.profile import RAW
from neithernor.errors import RowError, RunError
from neithernor.judges.base import Evidence
from neithernor.logic.inference import Problem, Support
from neithernor.logic.modes import Inference
from neithernor.pipeline.calibrating import Calibration
from neithernor.pipeline.case import Case, Verdict, Verdicts
from neithernor.pipeline.escalation import Escalation
from neithernor.pipeline.panel import Panel
from neithernor.pipeline.steps import Policy, Step, chunks, run
from neithernor.questions.cases import QuestionCase, case_of, group_name, prompt_size
from neithernor.questions.settings import DEFAULT_INFERENCE, LogicSettings
from neithernor.records.question import Question
from neithernor.records.result import (
    MANY_FIT,
    NONE_FITS,
    AtomResult,
    Failure,
    Flip,
    OptionResult,
    Result,
    attempt,
)

BAYES_FACTOR = 3
"""How many times the evidence must raise the odds of too few, or too many, true options."""
CLEAR_ODDS = 30
"""Odds that earn the note even where the options alone make a misfit likely."""


class Answerer:
    """Answers a stream of questions, a chunk at a time. If `blind`, a judge sees atoms alone."""

    def __init__(self, panel: Panel, logic: LogicSettings, *, blind: bool = False) -> None:
        profile = panel.profile or RAW
        if panel.profile and not (profile.calibrator or profile.forms):
            raise RunError("this profile is from `fit-rule`. Questions need one from `fit`")
        self._abstention = fitted = profile.abstention
        self._inference = logic.inference or (fitted.inference if fitted else DEFAULT_INFERENCE)
        if fitted and (fitted.inference, fitted.expect) != (self._inference, logic.expect):
            raise RunError(
                f"the profile's limit on errors holds for --inference {fitted.inference} --expect "
                f"{fitted.expect} only. Use those, or fit a profile with yours"
            )
        self._escalates = bool(panel.settings.stronger)
        if fitted and self._escalates:
            raise RunError(
                "the profile's limit on errors does not hold for --escalate. Leave out one of them"
            )
        for_supplied = None if profile.setup else profile.calibrator
        self._calibrator = for_supplied.model_dump(mode="json") if for_supplied else None
        self._parse = partial(case_of, settings=logic, blind=blind)
        calibration = panel.calibration(panel.judge.setup_for)
        is_probe = isinstance(profile.calibrator, Probe)
        self._steps = judging_steps(panel, calibration, hidden=is_probe)
        if self._escalates:
            self._steps.append(Escalation(panel))
        self._steps.append(partial(solve_each, self._inference))

    def __call__(self, questions: Iterable[Question | Failure]) -> Iterator[Result | Failure]:
        for chunk in chunks(questions, prompt_size):
            parsed = [attempt(self._parse, row) for row in chunk]
            verdicts = iter(run(self._steps, [c for c in parsed if isinstance(c, QuestionCase)]))
            for row in parsed:
                yield row if isinstance(row, Failure) else self._answer(next(verdicts))

    def _answer(self, verdict: Verdict[QuestionCase]) -> Result | Failure:
        try:
            if verdict.error:
                raise verdict.error
            return self._result(verdict)
        except RowError as error:
            question = verdict.case.question
            return Failure.of(question, error, None if question.key is None else verdict.case.asked)

    def _result(self, verdict: Verdict[QuestionCase]) -> Result:
        case, probabilities, solution = verdict.case, verdict.by_atom, verdict.solution
        assert solution
        question, (problem,) = case.question, case.problems
        why = problem.explain(probabilities, solution, self._inference)
        support = problem.support(probabilities)
        misfit = _misfit_notes(problem, probabilities, support)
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
                    score=case.supplied.get(atom, verdict.evidence[atom].score),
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


def judging_steps(panel: Panel, calibration: Calibration, *, hidden: bool) -> list[Step[Case]]:
    """Takes the supplied scores, asks about the other atoms, and calibrates."""
    judge = partial(panel.judge, hidden=hidden)

    def take_supplied(verdicts: Verdicts) -> None:
        for verdict in verdicts:
            if not calibration.needs_every_score(verdict.case):
                verdict.evidence = {a: Evidence(s) for a, s in verdict.case.supplied.items()}

    return [take_supplied, Policy(lambda atom: judge), calibration]


def solve_each(inference: Inference, verdicts: Verdicts) -> None:
    """Inference for questions, each of which has a problem of its own."""
    for verdict in verdicts:
        try:
            verdict.solution = verdict.case.problems[0].solve(verdict.by_atom, inference)
        except RowError as error:
            verdict.error = error


def _misfit_notes(
    problem: Problem, probabilities: Mapping[str, float], support: Support
) -> list[str]:
    """A note if the evidence speaks against the expected number of valid options.

    Low support alone is no sign of that. Of four options joined by OR, several are true under most
    assignments, so mild evidence leaves the support low on a sound question. The odds of a misfit
    are therefore set against those with no evidence at all.
    """
    chance = max(support.too_few, support.too_many)
    likelier = {atom: probability >= 0.5 for atom, probability in probabilities.items()}
    true_options = sum(option.evaluate(likelier) for option in problem.options)
    if chance <= 0.5 or true_options in problem.shape.valid_counts:
        return []
    prior = problem.support(dict.fromkeys(problem.atoms, 0.5))
    too_few = support.too_few > support.too_many
    prior_chance = prior.too_few if too_few else prior.too_many
    # Both tests are on odds, multiplied out since a support can be 0.
    is_raised = chance * prior.expected > BAYES_FACTOR * prior_chance * support.expected
    if not is_raised and chance < CLEAR_ODDS * support.expected:
        return []
    return [f"{NONE_FITS if too_few else MANY_FIT} (support {support.expected:.2f})."]


def _judged_by(verdict: Verdict[QuestionCase], atom: str) -> str:
    if atom in verdict.case.supplied:
        return "supplied"
    return "stronger judge" if verdict.evidence[atom].by_stronger else "model"
