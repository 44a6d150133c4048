"""The `Judge` protocol, the `Evidence` that judges give, and helpers to ask them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from neithernor.backends.base import Judgement
from neithernor.errors import RowError, warn
from neithernor.records.claim import Claim
from neithernor.records.setup import Setup

Ask = TypeVar("Ask")
Output = TypeVar("Output")
# No model is certain. A score of exactly 0 or 1 could make a whole question impossible.
MARGIN = 1e-6


class Evidence(NamedTuple):
    """The probabilities that a claim is true, false or not stated. They sum to one."""

    true: float
    unstated: float = 0.0
    quote: str | None = None
    """The text's own words that support it."""
    value: tuple[str, ...] = ()
    """For a value: the text's own words for each occurrence."""
    hidden: NDArray[np.float32] | None = None
    """The model's state, for the probe."""
    parts: tuple[float, ...] = ()
    """Where several judges were averaged, the score of each."""
    by_student: bool = False
    by_stronger: bool = False
    """Whether it is from the judge that `--escalate` names."""
    unreadable: str | None = None
    """Why the model cannot read the text, if it cannot, with a model that would serve."""

    @property
    def false(self) -> float:
        return 1 - self.true - self.unstated

    @property
    def is_unknown(self) -> bool:
        """Whether "not stated" is the likeliest of the three."""
        return self.unstated > max(self.true, self.false)

    @property
    def score(self) -> float:
        """The probability that it holds, if what is not stated is as likely true as false."""
        return self.true + self.unstated / 2

    @classmethod
    def of_fact(cls, true: float, false: float, unstated: float) -> "Evidence":
        """Evidence from the shares of true, false and not stated, kept away from 0 and 1."""
        true, false, unstated = (max(share, MARGIN) for share in (true, false, unstated))
        total = true + false + unstated
        return cls(true / total, unstated / total)

    @classmethod
    def of_value(cls, words: tuple[str, ...]) -> "Evidence":
        return cls(1.0, value=words) if words else UNKNOWN

    @classmethod
    def exact(cls, holds: bool | None) -> "Evidence":
        return UNKNOWN if holds is None else cls(float(holds))


UNKNOWN = Evidence(true=0.0, unstated=1.0)
Findings = Sequence[Evidence | RowError]
Scorer = Callable[[Sequence[Claim]], Findings]
"""A fault of one claim comes back in its place. A fault of all of them raises `RunError`."""


class Judge(Protocol):
    """A `Scorer` with an identity, to which a calibration or a guarantee belongs."""

    @property
    def setup(self) -> Setup: ...

    def __call__(self, claims: Sequence[Claim]) -> Findings: ...


def uncertain(score: float) -> float:
    """The score, kept just inside 0 and 1."""
    return min(max(score, MARGIN), 1 - MARGIN)


def attempt_each(
    step: Callable[[Ask], Output], inputs: Iterable[Ask | RowError]
) -> list[Output | RowError]:
    """Applies `step` to each input. A fault, given or raised, takes the place of the output."""
    outputs: list[Output | RowError] = []
    for one in inputs:
        try:
            outputs.append(one if isinstance(one, RowError) else step(one))
        except RowError as error:
            outputs.append(error)
    return outputs


def in_groups(
    groups: Sequence[Sequence[Ask] | RowError],
    answer: Callable[[list[Ask]], Sequence[Output | RowError]],
) -> list[list[Output] | RowError]:
    """Answers all the groups in one call. Each gets its own outputs, or its first fault."""
    asks = [ask for group in groups if not isinstance(group, RowError) for ask in group]
    outputs = iter(answer(asks) if asks else ())
    return attempt_each(lambda group: all_or_fault([next(outputs) for _ in group]), groups)


def from_judgement(found: Judgement) -> Evidence:
    """Evidence from a model's probabilities for true and false, and maybe not stated."""
    true, *unstated, false = found.probabilities
    evidence = Evidence.of_fact(true, false, *unstated) if unstated else Evidence(uncertain(true))
    return evidence._replace(hidden=found.hidden)


def warn_of_two_answers(judge: object) -> None:
    warn(f'{judge} cannot say "not stated", so a fact that a text leaves unsaid counts as false')


def ask_each(requests: Sequence[tuple[Scorer, Claim]]) -> Findings:
    """Puts each claim to its judge. A judge gets all of its claims in one call."""
    places: dict[int, list[int]] = defaultdict(list)
    for at, (judge, _) in enumerate(requests):
        places[id(judge)].append(at)
    found: dict[int, Evidence | RowError] = {}
    for own in places.values():
        judge = requests[own[0]][0]
        found.update(zip(own, judge([requests[at][1] for at in own]), strict=True))
    return [found[at] for at in range(len(requests))]


def all_or_fault(outputs: Sequence[Output | RowError]) -> list[Output] | RowError:
    fault = next((one for one in outputs if isinstance(one, RowError)), None)
    return fault or [one for one in outputs if not isinstance(one, RowError)]
