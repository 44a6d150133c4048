"""An entailment or zero-shot classifier as a judge: the passage is the premise."""

from collections.abc import Sequence
from dataclasses import dataclass

from neithernor.backends.base import Prompt
from neithernor.judges.base import Findings, attempt_each, from_judgement, warn_of_two_answers
from neithernor.judges.cached_model import CachedModel
from neithernor.judges.wording import Wording
from neithernor.records.claim import Claim
from neithernor.records.setup import EntailmentSetup


@dataclass(frozen=True)
class Entailment:
    model: CachedModel
    setup: EntailmentSetup

    def __call__(self, claims: Sequence[Claim]) -> Findings:
        if not self.states_facts and any(claim.is_fact for claim in claims):
            warn_of_two_answers(self.setup)
        hidden = any(claim.needs_state for claim in claims)
        found = self.model.score(list(map(self._pair, claims)), hidden=hidden)
        return attempt_each(from_judgement, found)

    @property
    def states_facts(self) -> bool:
        return bool(getattr(self.model.backend, "has_neutral", False))

    def _pair(self, claim: Claim) -> Prompt:
        wording = Wording(self.setup.wording)
        if claim.kind in wording.templates:
            hypothesis = wording.whole(claim)
        else:  # such models learnt from whole sentences
            hypothesis = wording.about(claim, "hypothesis")
            hypothesis = hypothesis[:1].upper() + hypothesis[1:]
            hypothesis = hypothesis.removesuffix(".") if hypothesis.endswith("..") else hypothesis
        labels = ("yes", "unknown", "no") if claim.is_fact and self.states_facts else ("yes", "no")
        return Prompt(wording.context(claim), hypothesis, labels)
