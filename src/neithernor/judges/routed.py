"""Routes each atom to its judge."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from neithernor.judges.base import Findings, Judge, Scorer
from neithernor.records.claim import Claim
from neithernor.records.setup import Setup


@dataclass(frozen=True)
class Routed:
    """The main judge, which is opened only if a claim needs it, and the atoms' own judges."""

    main: Callable[[], Judge]
    own: Mapping[str, Judge] = field(default_factory=dict)
    """By the atom's wording."""

    @property
    def setup(self) -> Setup:
        return self.main().setup

    def judge_for(self, wording: str) -> Scorer:
        return self.own.get(wording, self)

    def setup_for(self, wording: str) -> Setup:
        return self.own.get(wording, self).setup

    def __call__(self, claims: Sequence[Claim], *, hidden: bool = False) -> Findings:
        if hidden:
            claims = [replace(claim, needs_state=True) for claim in claims]
        return self.main()(claims) if claims else []
