"""The results of several questions."""

from typing import Any

from neithernor.records.display import FrameBackend, frame, html_line, html_table, letters
from neithernor.records.result import Failure, Result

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
}
_SHOWN = ("id", "question", "answer", "confidence", "abstained", "key", "error")


class Results(list[Result | Failure]):
    """In the order of the questions."""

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


def as_cells(row: Result | Failure) -> dict[str, object]:
    if isinstance(row, Failure):
        return {"id": row.id, "error": row.error}
    return {
        "id": row.id,
        "question": row.question,
        "qa_type": row.qa_type,
        "choice": row.choice,
        "answer": letters(row.valid),
        "answer_text": " | ".join(row.options[index].text for index in row.valid),
        "confidence": row.confidence,
        "abstained": row.abstained,
        "key": None if row.key is None else letters(row.key),
        "correct": None if row.key is None else row.valid == row.key,
        "notes": " ".join(row.notes) or None,
    }
