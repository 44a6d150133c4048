"""The policy that finds, for some atoms, the sentence of the text that best supports each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from neithernor.errors import RowError, warn
from neithernor.files.cells import has_no_text, tidy
from neithernor.judges.base import UNKNOWN, Evidence, Findings, Scorer
from neithernor.pipeline.case import Case, Verdict, Verdicts
from neithernor.pipeline.policies import Policy, Requests
from neithernor.records.claim import Claim
from neithernor.sentences import split_sentences


@dataclass(frozen=True, kw_only=True)
class Quoting(Policy):
    """Adds a quote to the evidence of the `wanted` atoms. Its judges are `BestSentence`s."""

    is_calibrated: ClassVar[bool] = False
    infer: Callable[[Verdicts], None]

    def choose(self, verdicts: Verdicts) -> Requests:
        self.infer(verdicts)
        wanted = ((verdict, atom) for verdict in verdicts for atom in self.wanted(verdict))
        return [(verdict, atom) for verdict, atom in wanted if verdict.evidence[atom].quote is None]

    def record(self, verdict: Verdict[Case], atom: str, evidence: Evidence) -> None:
        verdict.evidence[atom] = verdict.evidence[atom]._replace(quote=evidence.quote or "")


@dataclass(frozen=True)
class BestSentence:
    """Has a judge score each sentence, and quotes the highest, exactly as its cell has it."""

    judge: Scorer

    def __call__(self, claims: Sequence[Claim]) -> Findings:
        sentences = list(map(_sentences, claims))
        asked = [
            replace(claim, passage=tidy(sentence), columns=(), beside=())
            for claim, own in zip(claims, sentences, strict=True)
            if len(own) > 1
            for sentence in own
        ]
        findings = iter(self.judge(asked) if asked else ())
        return [
            _best(own, [next(findings) if len(own) > 1 else UNKNOWN for _ in own])
            for own in sentences
        ]


def _sentences(claim: Claim) -> list[str]:
    every = (one for part in claim.columns or [claim.passage] for one in split_sentences(part))
    return [sentence for sentence in dict.fromkeys(every) if not has_no_text(sentence)]


def _best(sentences: list[str], findings: list[Evidence | RowError]) -> Evidence:
    pairs = zip(sentences, findings, strict=True)
    scored = [found._replace(quote=text) for text, found in pairs if isinstance(found, Evidence)]
    if len(scored) < len(sentences):
        warn("some sentences could not be judged, so a quote may be missing or not the best")
    # For a fact, that is the sentence which most clearly states it, or its opposite.
    return max(
        scored,
        key=lambda one: max(one.true, one.false) if one.unstated else one.true,
        default=UNKNOWN,
    )
