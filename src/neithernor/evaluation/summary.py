"""What `eval` finds, as plain data. All shares are from 0 to 1."""

from typing import Literal

from pydantic import Field

from neithernor.records.question import Id
from neithernor.records.result import Failure, Record, Result


class Estimate(Record):
    value: float
    """The mean over the runs."""
    low: float
    high: float
    """The 95% interval, from resampling whole groups of items."""
    deviation: float | None = None
    """The standard deviation over the runs, if there were several."""


class Scores(Record):
    items: int
    accuracy: Estimate
    macro_f1: Estimate
    accuracy_difference: Estimate | None = None
    macro_f1_difference: Estimate | None = None
    """This method's minus the first method's, on the same items."""


class AtomScores(Record):
    atoms: int
    accuracy: float
    brier: float
    log_loss: float


class Miss(Record):
    id: Id | None
    wrong_atoms: tuple[str, ...]


class Attribution(Record):
    """Where the misses of the first run came from, among those whose atoms have labels."""

    evidence: int
    """The model had at least one atom wrong."""
    composition: int
    """The model had every atom right."""
    gap: float | None
    """The share of composition among both: for a direct prompt, the compositionality gap."""
    misses: tuple[Miss, ...]


class Selective(Record):
    answered: float
    error_when_answered: float | None


class MethodSummary(Record):
    name: str
    model: str | None
    overall: Scores
    """A failed item counts as wrong. An abstention counts by the answer that was held back."""
    by_operator: dict[str, Scores]
    failed: int
    unreadable: int
    """Generated replies that held no answer. Like `failed`, summed over the runs."""
    atoms: AtomScores | None = None
    attribution: Attribution | None = None
    selective: Selective | None = None


class Evaluation(Record):
    version: Literal[1] = 1
    runs: int
    skipped: int
    """Rows that could not be read or have no right answer. They are in no figure."""
    methods: tuple[MethodSummary, ...]
    results: tuple[Result | Failure, ...] = Field(default=(), exclude=True, repr=False)
    """The first method's, from the first run."""
