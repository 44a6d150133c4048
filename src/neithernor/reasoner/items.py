"""Questions on their way to an answer: parsed, then with evidence for each atom."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from neithernor.calibration.calibrators import States
from neithernor.errors import RowError
from neithernor.evidence.elicit import Evidence
from neithernor.evidence.wording import Claim
from neithernor.logic.engine import Floats
from neithernor.logic.inference import Problem
from neithernor.parsing.reading import Reading
from neithernor.reasoner.settings import LogicSettings
from neithernor.reasoner.source import EvidenceSource
from neithernor.records.question import Question
from neithernor.records.result import Failure, attempt

T = TypeVar("T")
# Enough rows to fill batches of equal length, and few enough to keep memory flat.
CHUNK_ROWS = 512
CHUNK_CHARACTERS = 2_000_000
_NO_STATE = np.zeros(0, np.float32)


@dataclass(frozen=True)
class Item:
    question: Question
    reading: Reading
    problem: Problem
    evidence: Sequence[Evidence] = ()
    """One for each of the problem's atoms."""

    @property
    def scores(self) -> Floats:
        return np.array([evidence.score for evidence in self.evidence])

    @property
    def hidden(self) -> States:
        return [_NO_STATE if one.hidden is None else one.hidden for one in self.evidence]


def parse(question: Question, logic: LogicSettings) -> Item:
    reading = logic.read(question)
    problem = Problem(reading.options, reading.constraints, logic.expect)
    problem.check()
    # A question may well list scores for atoms that it does not use, but never only for those.
    for name, given in (("scores", question.scores), ("atom_labels", question.atom_labels)):
        if given and given.keys().isdisjoint(problem.atoms):
            raise RowError(
                f"none of the `{name}` names an atom, such as {problem.atoms[0]!r}. "
                "Spell them as `neithernor parse` prints them"
            )
    return Item(question, reading, problem)


def gather(
    questions: Iterable[Question | Failure],
    source: EvidenceSource,
    logic: LogicSettings,
    *,
    hidden: bool = False,
    blind: bool = False,
) -> Iterator[Item | Failure]:
    """Each question with its evidence, in order. If `blind`, the model sees the atoms alone."""
    for chunk in chunks(questions, prompt_size):
        if blind:  # given scores were made with the question in view
            chunk = [row.model_copy(update={"scores": {}}) for row in chunk]
        items = [attempt(lambda row: parse(row, logic), row) for row in chunk]
        claims = [_claims(item, blind) if isinstance(item, Item) else {} for item in items]
        asked = [claim for own in claims for claim in own.values()]
        found = dict(zip(asked, source.elicit(asked, hidden=hidden), strict=True)) if asked else {}
        for item, own in zip(items, claims, strict=True):
            if isinstance(item, Failure):
                yield item
            else:
                yield _with_evidence(item, {atom: found[claim] for atom, claim in own.items()})


def chunks(rows: Iterable[T], size: Callable[[T], int]) -> Iterator[list[T]]:
    chunk: list[T] = []
    characters = 0
    for row in rows:
        chunk.append(row)
        characters += size(row)
        if len(chunk) >= CHUNK_ROWS or characters >= CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def prompt_size(row: Question | Failure) -> int:
    if isinstance(row, Failure):
        return 0
    return (len(row.question) + len(row.paragraph or "")) * len(row.choices)


def _claims(item: Item, blind: bool) -> dict[str, Claim]:
    question, reading = item.question, item.reading
    shown = ("", "") if blind else (reading.stem, question.paragraph or "")
    return {
        atom: Claim(atom, reading.atoms_are, *shown)
        for atom in item.problem.atoms
        if atom not in question.scores
    }


def _with_evidence(item: Item, elicited: dict[str, Evidence | RowError]) -> Item | Failure:
    evidence = []
    for atom in item.problem.atoms:
        found = elicited.get(atom) or Evidence(item.question.scores[atom])
        if isinstance(found, RowError):
            return Failure.of(item.question, found)
        evidence.append(found)
    return replace(item, evidence=evidence)
