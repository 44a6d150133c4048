"""Finds, for some atoms, the sentence of the text that best supports each."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from neithernor.errors import warn
from neithernor.files.cells import has_no_text, tidy
from neithernor.judges.base import Evidence, Scorer
from neithernor.pipeline.steps import Requests
from neithernor.records.claim import Claim
from neithernor.sentences import split_sentences


def add_quotes(requests: Requests, judge_for: Callable[[str], Scorer]) -> None:
    """Adds a quote to the evidence of each atom that has none. It is empty if none is found."""
    by_atom = defaultdict(list)
    for verdict, atom in requests:
        if verdict.evidence[atom].quote is None:
            by_atom[atom].append(verdict)
    for atom, verdicts in by_atom.items():
        claims = [verdict.case.claims[atom] for verdict in verdicts]
        for verdict, quote in zip(verdicts, _best_sentences(claims, judge_for(atom)), strict=True):
            verdict.evidence[atom] = verdict.evidence[atom]._replace(quote=quote)


def _best_sentences(claims: Sequence[Claim], judge: Scorer) -> Iterator[str]:
    """Has the judge score each sentence, and gives the highest, exactly as its cell has it."""
    sentences = list(map(_sentences, claims))
    asked = [
        replace(claim, passage=tidy(sentence), columns=(), beside=())
        for claim, own in zip(claims, sentences, strict=True)
        if len(own) > 1
        for sentence in own
    ]
    findings = iter(judge(asked) if asked else ())
    for own in sentences:
        if len(own) == 1:
            yield own[0]
            continue
        found = {sentence: next(findings) for sentence in own}
        support = {text: _support(one) for text, one in found.items() if isinstance(one, Evidence)}
        if len(support) < len(own):
            warn("some sentences could not be judged, so a quote may be missing or not the best")
        yield max(support, key=support.__getitem__, default="")


def _sentences(claim: Claim) -> list[str]:
    every = (one for part in claim.columns or [claim.passage] for one in split_sentences(part))
    return [sentence for sentence in dict.fromkeys(every) if not has_no_text(sentence)]


def _support(evidence: Evidence) -> float:
    """How well a sentence serves as a quote. For a fact, denying it counts like stating it."""
    return max(evidence.true, evidence.false) if evidence.unstated else evidence.true
