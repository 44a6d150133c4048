"""An entailment or zero-shot classifier as a judge: the passage is the premise."""

from collections.abc import Sequence
from dataclasses import dataclass

from neithernor.backends.base import Prompt
from neithernor.errors import RowError
from neithernor.judges.base import Evidence, Findings, uncertain
from neithernor.judges.cached_model import CachedModel
from neithernor.judges.wording import Wording
from neithernor.records.claim import Claim
from neithernor.records.setup import EntailmentSetup


@dataclass(frozen=True)
class Entailment:
    model: CachedModel
    setup: EntailmentSetup

    def __call__(self, claims: Sequence[Claim], *, hidden: bool = False) -> Findings:
        return [
            found
            if isinstance(found, RowError)
            else Evidence(uncertain(found.probabilities[0]), hidden=found.hidden)
            for found in self.model.score(list(map(self._pair, claims)), hidden=hidden)
        ]

    def _pair(self, claim: Claim) -> Prompt:
        wording = Wording(self.setup.wording)
        if claim.kind in wording.templates:
            hypothesis = wording.whole(claim)
        else:  # such models learnt from whole sentences
            hypothesis = wording.about(claim, "hypothesis")
            hypothesis = hypothesis[:1].upper() + hypothesis[1:]
            hypothesis = hypothesis.removesuffix(".") if hypothesis.endswith("..") else hypothesis
        return Prompt(wording.context(claim), hypothesis, ("yes", "no"))
