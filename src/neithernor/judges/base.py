"""What every judge offers."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from neithernor.errors import RowError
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
    hidden: NDArray[np.float32] | None = None
    """The model's state, for the probe."""
    parts: tuple[float, ...] = ()
    """Where several judges were averaged, the score of each."""
    by_student: bool = False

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
    def exact(cls, holds: bool | None) -> "Evidence":
        return UNKNOWN if holds is None else cls(float(holds))


UNKNOWN = Evidence(true=0.0, unstated=1.0)
Findings = Sequence[Evidence | RowError]
Scorer = Callable[[Sequence[Claim]], Findings]
"""All that the pipeline needs of a judge."""


class Judge(Protocol):
    """A fault of one claim comes back in its place. A fault of all of them raises `RunError`."""

    @property
    def setup(self) -> Setup:
        """Its identity, to which a calibration or a guarantee belongs."""

    def __call__(self, claims: Sequence[Claim], *, hidden: bool = False) -> Findings: ...


def uncertain(score: float) -> float:
    """The score, kept just inside 0 and 1."""
    return min(max(score, MARGIN), 1 - MARGIN)


def in_groups(
    groups: Sequence[Sequence[Ask]], answer: Callable[[list[Ask]], Sequence[Output | RowError]]
) -> Iterator[list[Output] | RowError]:
    """All groups are answered in one call. Each gets its own outputs, or the first fault."""
    asks = [ask for group in groups for ask in group]
    outputs = iter(answer(asks) if asks else ())
    for group in groups:
        yield all_or_fault([next(outputs) for _ in group])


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
