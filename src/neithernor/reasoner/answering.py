"""Answering questions."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Self

from neithernor.calibration.calibrators import Calibrator, Probe
from neithernor.calibration.profile import Profile, find_profile
from neithernor.errors import RowError, RunError
from neithernor.evidence.meter import Meter
from neithernor.logic.inference import Solution
from neithernor.parsing.reading import Reading
from neithernor.reasoner.items import Item, gather
from neithernor.reasoner.settings import DEFAULT_INFERENCE, LogicSettings, ModelSettings
from neithernor.reasoner.source import EvidenceSource
from neithernor.records.question import Question
from neithernor.records.result import AtomResult, Failure, Flip, OptionResult, Result


class Answerer:
    def __init__(
        self, source: EvidenceSource, logic: LogicSettings, profile: Profile | None = None
    ) -> None:
        if profile and not profile.calibrator:
            raise RunError("this profile is from `fit-rule`. Questions need one from `fit`")
        self._source, self._logic = source, logic
        self._calibrator = profile.calibrator if profile else None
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

    @classmethod
    def open(
        cls, model: ModelSettings, logic: LogicSettings, profile: str | None, meter: Meter
    ) -> Self:
        loaded = find_profile(profile)
        return cls(EvidenceSource(model, loaded, meter), logic, loaded)

    def __call__(
        self, questions: Iterable[Question | Failure], *, blind: bool = False
    ) -> Iterator[Result | Failure]:
        hidden = isinstance(self._calibrator, Probe)
        for item in gather(questions, self._source, self._logic, hidden=hidden, blind=blind):
            yield item if isinstance(item, Failure) else self._answer(item)

    def _answer(self, item: Item) -> Result | Failure:
        probabilities = calibrate(item, self._calibrator)
        try:
            solution = item.problem.solve(probabilities, self._inference)
            return self._result(item, probabilities, solution)
        except RowError as error:
            return Failure.of(item.question, error)

    def _result(self, item: Item, probabilities: dict[str, float], solution: Solution) -> Result:
        question, problem = item.question, item.problem
        why = problem.explain(probabilities, solution, self._inference)
        abstained = bool(self._abstention and solution.confidence < self._abstention.min_confidence)
        options = zip(question.choices, problem.options, solution.option_probabilities, strict=True)
        return Result(
            id=question.id,
            choice=None if abstained else solution.choice,
            valid=solution.valid,
            abstained=abstained,
            confidence=solution.confidence,
            options=tuple(
                OptionResult(text=text, formula=str(formula), probability=probability)
                for text, formula, probability in options
            ),
            atoms=tuple(
                AtomResult(
                    text=atom,
                    score=evidence.score,
                    probability=probabilities[atom],
                    posterior=solution.posteriors[atom],
                    holds=solution.holds[atom],
                    decisive=atom in why.decisive,
                    overruled=atom in why.overruled,
                    label=question.atom_labels.get(atom),
                )
                for atom, evidence in zip(problem.atoms, item.evidence, strict=True)
            ),
            flip=Flip(**why.flip._asdict()) if why.flip else None,
            notes=item.reading.notes,
            question=question.question,
            expect=problem.expect,
            constraints=tuple(map(str, problem.constraints)),
            qa_type=question.qa_type or kind_of(item.reading),
            group=group_name(question),
            key=question.key,
        )


def calibrate(item: Item, calibrator: Calibrator | None) -> dict[str, float]:
    """Each atom's probability. Scores that the question gave are used as they are."""
    values = calibrator(item.scores, item.hidden) if calibrator else item.scores
    calibrated = zip(item.problem.atoms, values.tolist(), strict=True)
    return {atom: item.question.scores.get(atom, value) for atom, value in calibrated}


def kind_of(reading: Reading) -> str:
    """The operator that all options share, `Mixed`, or the exam form."""
    if reading.form not in ("operators", "formulas"):
        return reading.form
    keywords = {getattr(option, "keyword", "plain") for option in reading.options}
    return keywords.pop() if len(keywords) == 1 else "Mixed"


def group_name(question: Question) -> str:
    if question.group is not None:
        return str(question.group)
    return hashlib.sha256(ascii(question.group_key).encode()).hexdigest()[:12]
