"""What goes into the pipeline, and what comes out."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np

from neithernor.calibration.calibrators import States, Weighting
from neithernor.errors import RowError
from neithernor.judges.base import Evidence
from neithernor.logic.engine import Floats, Outcome
from neithernor.logic.inference import Problem, Solution
from neithernor.records.claim import Claim
from neithernor.records.value_types import Value

TEXT_FORM = "text"
_NO_STATE = np.zeros(0, np.float32)


@dataclass(frozen=True, kw_only=True)
class Case:
    """A question or a table's row, parsed."""

    origin: str | None
    form: str
    """Which of the general calibrations suits its claims."""
    atoms: tuple[str, ...]
    problems: tuple[Problem, ...]
    """Formulas with what is expected of them: a question's options as one, or each rule alone."""
    claims: Mapping[str, Claim]
    """What a judge is asked, for each value and for each atom that is no comparison."""
    wordings: Mapping[str, str]
    """For the atoms whose evidence is not exact: the wording by which a profile knows each."""
    supplied: Mapping[str, float] = field(default_factory=dict)
    """The scores that came with a question."""
    labels: Mapping[str, bool] = field(default_factory=dict)
    keys: tuple[Outcome | None, ...] = ()
    """For each problem, the formulas that are true, where that is known."""
    group: Hashable = None
    """Equal for cases that are not independent. None for one that stands alone."""
    picked: bool = False
    """It was not drawn at random, so no guarantee is tested on it."""

    @property
    def is_labelled(self) -> bool:
        return bool(self.labels) or any(key is not None for key in self.keys)


@dataclass(frozen=True)
class Decision:
    """One rule's answer for one row, with its reasons. Columns and pages put it into words."""

    answer: str
    """`yes`, `no`, `unsure`, or the name of an outcome."""
    probability: float
    bounds: tuple[float, float]
    """The lowest and highest probability, over the ways of filling in the unknown atoms."""
    deciding: Mapping[str, bool]
    """The fewest atoms that settle the rule, with their statuses. Empty if they do not."""
    missing: tuple[str, ...] = ()
    """For `unsure`: the unknown atoms that could settle it, the most useful first."""
    unreadable: str | None = None
    """For `unsure`: why the model cannot read the row's text, if that is so."""


C = TypeVar("C", bound=Case, covariant=True)


@dataclass(eq=False)
class Verdict(Generic[C]):
    """A case's evidence, probabilities and result. Each step of the pipeline fills in a part."""

    case: C
    probabilities: Floats
    """For each of the case's atoms, calibrated. NaN where it was not asked."""
    evidence: dict[str, Evidence] = field(default_factory=dict)
    values: Mapping[str, Value | None] = field(default_factory=dict)
    """Those read from a row's text. None for one that it does not state."""
    solution: Solution | None = None
    """For a question."""
    decisions: tuple[Decision, ...] = ()
    """For a row: one for each rule."""
    notes: tuple[str, ...] = ()
    error: RowError | None = None

    @property
    def scores(self) -> Floats:
        """The raw evidence. NaN where an atom was not asked."""
        found = map(self.evidence.get, self.case.atoms)
        return np.array([one.score if one else np.nan for one in found])

    def weighted_scores(self, weighting: Weighting | None) -> Floats:
        """The scores, with the plain average of several judges replaced by the weighted one."""
        scores = self.scores
        for at, found in enumerate(map(self.evidence.get, self.case.atoms)):
            if weighting and found and found.parts:
                scores[at] = weighting(found.parts)
        return scores

    @property
    def states(self) -> States:
        """The model's hidden state for each atom. It is empty where there is none."""
        found = map(self.evidence.get, self.case.atoms)
        return [_NO_STATE if not one or one.hidden is None else one.hidden for one in found]

    @property
    def unknown(self) -> list[bool]:
        return [bool(one and one.is_unknown) for one in map(self.evidence.get, self.case.atoms)]

    def is_scored(self, atom: str) -> bool:
        """Whether it has a score to calibrate: evidence that is neither exact nor unknown."""
        found = self.evidence.get(atom)
        return bool(found and not found.is_unknown and atom in self.case.wordings)

    @property
    def by_atom(self) -> dict[str, float]:
        return dict(zip(self.case.atoms, self.probabilities.tolist(), strict=True))


Verdicts = Sequence[Verdict[Case]]
