"""The figures of an evaluation, as plain data. All shares are from 0 to 1."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import Any, Literal

from pydantic import Field, model_validator

from neithernor.records.display import FrameBackend, frame, html_line, html_table
from neithernor.records.question import Id
from neithernor.records.result import Failure, Pick, Record, Result
from neithernor.records.result_table import Saved

FEW_GROUPS = 20
"""With fewer independent questions, a bootstrap interval says little."""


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
    groups: int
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
    """Where the misses of the first run came from, among the items whose atoms have labels."""

    evidence: int
    """Misses on which the model had at least one atom wrong."""
    composition: int
    """Misses on which it had every atom right."""
    composition_share: float | None
    """`composition` as a share of the misses."""
    atoms_right: int | None = None
    """Items on which it had every atom right, missed or not."""
    gap: float | None = None
    """The compositionality gap of Press et al. (2022): `composition` over `atoms_right`."""
    gap_low: float | None = None
    gap_high: float | None = None
    """The gap's 95% interval, from resampling whole groups of items."""
    misses: tuple[Miss, ...]


class Selective(Record):
    answered: float
    error_when_answered: float | None


class MethodSummary(Record):
    name: str
    model: str | None = None
    overall: Scores
    """A failed item counts as wrong. An abstention counts by the answer that was held back."""
    by_operator: dict[str, Scores]
    failed: int
    """Items that failed in at least one run."""
    unreadable: int = 0
    """Generated replies that held no answer, in the run that had the most."""
    atoms: AtomScores | None = None
    attribution: Attribution | None = None
    selective: Selective | None = None


class Evaluation(Record):
    version: Literal[2] = 2
    runs: int
    skipped: int
    """Rows that could not be read or have no right answer. They are in no figure."""
    train_overlap: int = 0
    """Training questions left out because they are also evaluated."""
    methods: tuple[MethodSummary, ...]
    warnings: tuple[str, ...] = ()
    results: tuple[Result | Pick | Failure, ...] = Field(default=(), exclude=True, repr=False)
    """The first method's, from the first run."""
    saved: tuple[Saved, ...] = Field(default=(), exclude=True, repr=False)
    """Every method's, from every run. The first are `results`."""

    @model_validator(mode="before")
    @classmethod
    def _migrated(cls, data: Any) -> Any:
        """Version 1 had `composition_share` as `gap`, and lacked the counts for the real gap."""
        if not isinstance(data, dict) or data.get("version") != 1:
            return data
        data = deepcopy(data) | {"version": 2}
        for method in data.get("methods", ()):
            if attribution := method.get("attribution"):
                attribution["composition_share"] = attribution.pop("gap", None)
        return data

    def to_frame(self, backend: FrameBackend = "pandas") -> Any:
        """One row for each method and operator. The operator of a method's total is missing."""
        rows = [
            {"method": method.name, "operator": operator, "items": scores.items}
            | flattened("accuracy", scores.accuracy)
            | flattened("macro_f1", scores.macro_f1)
            for method in self.methods
            for operator, scores in ((None, method.overall), *method.by_operator.items())
        ]
        return frame(list(rows[0]) if rows else [], rows, backend)

    def __repr__(self) -> str:
        found = (f"{method.name} {method.overall.accuracy.value:.1%}" for method in self.methods)
        return f"<Evaluation: accuracy of {', '.join(found) or 'no method'}>"

    def _repr_html_(self) -> str:
        rows = [
            (operator, *(interval(scores.accuracy) for _, scores in own))
            for operator, own in scores_by_operator(self.methods)
        ]
        headers = ("operator", *(method.name for method in self.methods))
        return html_line("Accuracy, with 95% intervals") + html_table(headers, rows, len(rows))


def scores_by_operator(
    methods: Sequence[MethodSummary],
) -> Iterator[tuple[str, list[tuple[str, Scores]]]]:
    """Each method's name and scores: on all items and then, if they are several, by operator."""
    if methods:
        yield "All", [(one.name, one.overall) for one in methods]
        operators = methods[0].by_operator
        for name in operators if len(operators) > 1 else ():
            yield name, [(one.name, one.by_operator[name]) for one in methods]


def flattened(name: str, estimate: Estimate | None) -> dict[str, object]:
    values = (estimate.value, estimate.low, estimate.high) if estimate else (None, None, None)
    return dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))


def interval(estimate: Estimate | None) -> str:
    return f"{estimate.value:.3f} [{estimate.low:.3f}, {estimate.high:.3f}]" if estimate else ""
