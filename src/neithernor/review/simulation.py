"""Simulates a review, taking each label from a column of the table."""

from dataclasses import dataclass

from neithernor.errors import RowError, RunError
from neithernor.files.cells import truth
from neithernor.files.rows import Table
from neithernor.review.learner import TEACHING_ROWS
from neithernor.review.review import Review

JUDGED_PER_LABEL = 2
"""The default model does that on two cores in the few seconds that a title takes to read."""
_REFITS_PER_DOUBLING = 100


@dataclass(frozen=True)
class Simulation:
    order: list[int]
    """Row numbers from 0, as read: up to the last relevant row or the stop, whichever is later."""
    stop: int
    """How many rows had been read when stopping was first advised."""
    rows: int
    relevant: int
    found_at_stop: int
    read_for_recall: int
    """How many rows had been read when the target recall was reached."""
    judged: int


def simulate(review: Review, column: str, judge_rows: int | None = None) -> Simulation:
    """Runs a review that has not been started, doing its background work between the labels."""
    allowed = TEACHING_ROWS if judge_rows is None else judge_rows
    if allowed < 0:
        raise RunError(f"--judge-rows {allowed}: give 0 or more")
    labels = _known_labels(review.table, column)
    groups = review.groups  # a duplicate is relevant if any of its copies is, and counts once
    wanted = {group for group, label in zip(groups, labels, strict=True) if label}
    order: list[int] = []
    found = [0]  # after each number of rows read
    relevant, stop, refit_at = len(wanted), 0, 0
    while (not stop or found[-1] < relevant) and (row := review.next()):
        review.label(row.number, "include" if groups[row.number] in wanted else "exclude")
        order.append(row.number)
        found.append(found[-1] + (groups[row.number] in wanted))
        while len(order) == 1 and review.embed():
            pass
        if allowed > 0:
            allowed -= review.judge(min(allowed, JUDGED_PER_LABEL))
        if len(order) >= refit_at:
            review.refit()
            refit_at = len(order) + len(order) // _REFITS_PER_DOUBLING
        if not stop and (advice := review.progress().advice) and advice.stop:
            stop = len(order)
    stop = stop or len(order)
    enough = review.settings.recall * relevant - 1e-9
    return Simulation(
        order=order,
        stop=stop,
        rows=len(set(groups)),
        relevant=relevant,
        found_at_stop=found[stop],
        read_for_recall=next(read for read, count in enumerate(found) if count >= enough),
        judged=review.progress().judged,
    )


def _known_labels(table: Table, column: str) -> list[bool]:
    column, labels = table.find(column), []
    for row in table:
        try:
            if row.error:
                raise RowError(row.error)
            if (label := truth(row.cells.get(column))) is None:
                raise RowError(f"{column!r} is empty, and --simulate needs a label for every row")
        except RowError as error:
            raise RunError(f"{row.origin}: {error}") from None
        labels.append(label)
    return labels
