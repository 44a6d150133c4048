"""The results of several questions, as a list and as the rows of a table."""

from typing import Any, NamedTuple

from neithernor.records.display import FrameBackend, frame, html_line, html_table, letters
from neithernor.records.result import Failure, Pick, Result

COLUMNS: dict[str, type] = {
    "id": str,
    "question": str,
    "qa_type": str,
    "choice": int,
    "answer": str,
    "answer_text": str,
    "confidence": float,
    "abstained": bool,
    "key": str,
    "correct": bool,
    "notes": str,
    "error": str,
    "support": float,
    "threshold": float,
    "group": str,
    "warnings": str,
}
_SHOWN = ("id", "question", "answer", "confidence", "abstained", "key", "error")


class Saved(NamedTuple):
    """One line of a file of results. `solve` saves the row alone, and `eval` the rest too."""

    row: Result | Pick | Failure
    item: int
    """The question's place, from 0, which is the same for every method."""
    method: str = "structured"
    model: str | None = None
    run: int = 0
    blind: bool = False
    """The question was hidden from the judge."""
    unreadable: int = 0
    """The method's replies that held no answer. Its first line has the count."""


class Results(list[Result | Failure]):
    """A list of results and failures, in the order of the questions."""

    def to_frame(self, backend: FrameBackend = "pandas") -> Any:
        """One row for each question. `answer` and `key` are letters."""
        rows = [as_cells(row) for row in self]
        if len({type(row.id) for row in self if row.id is not None}) > 1:
            # A column has one type, and a row with no id of its own goes by its number.
            rows = [row | {"id": None if row["id"] is None else str(row["id"])} for row in rows]
        return frame(list(COLUMNS), rows, backend)

    def __repr__(self) -> str:
        return f"<Results: {self._tally()}>"

    def _repr_html_(self) -> str:
        rows = ([cells.get(name) for name in _SHOWN] for cells in map(as_cells, self))
        return html_line(self._tally()) + html_table(_SHOWN, rows, len(self))

    def _tally(self) -> str:
        results = [row for row in self if isinstance(row, Result)]
        abstained = sum(row.abstained for row in results)
        answered, failed = len(results) - abstained, len(self) - len(results)
        return f"{answered:,} answered, {abstained:,} abstained, {failed:,} failed"


def as_cells(row: Result | Pick | Failure) -> dict[str, object]:
    cells: dict[str, object] = {"id": row.id}
    if known := row.asked if isinstance(row, Failure) else row:
        key = None if known.key is None else letters(known.key)
        cells |= {"question": known.question, "qa_type": known.qa_type}
        cells |= {"key": key, "group": known.group}
    if isinstance(row, Failure):
        return cells | {"error": row.error}
    if isinstance(row, Result):
        texts = (row.options[index].text for index in row.valid)
        cells |= {"choice": row.choice, "answer_text": " | ".join(texts)}
    return cells | {
        "answer": letters(row.valid),
        "confidence": row.confidence,
        "abstained": row.abstained,
        "correct": None if row.key is None else row.valid == row.key,
        "notes": " ".join(row.notes) or None,
        "support": row.support,
        "threshold": row.threshold,
        "warnings": "\n".join(row.warnings) or None,
    }
