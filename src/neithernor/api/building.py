"""Making labelled compound questions, with no model."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from neithernor.api.inputs import many, questions_in, table_in
from neithernor.errors import RowError, RunError, warn
from neithernor.evaluation.building import SourceRow, compound_questions, is_in_split
from neithernor.evaluation.settings import DEFAULT_QUESTION, BuildSettings
from neithernor.files.cells import fold_name, is_empty, text_of, tidy, truth, unpack
from neithernor.files.rows import Row, Table
from neithernor.records.question import Question
from neithernor.records.result import Failure, attempt

_ROWS_INSPECTED = 1000


def build_questions(
    table: Any, *, on_failure: Callable[[str], None] = warn, **settings: Any
) -> Iterator[dict[str, Any]]:
    """Yields questions for `solve` or `evaluate`, from a multi-label table or from questions with
    several right answers. `table` is a file or a data frame.

    The keywords are the flags of `build`. `on_failure` hears of each row that cannot be used.
    """
    chosen = BuildSettings(**settings)
    made = unusable = 0
    for row in _source_rows(table, chosen):
        if isinstance(row, Failure):
            on_failure(row.error)
        elif not is_in_split(row, chosen):
            continue
        elif not row.is_usable:
            unusable += 1
        else:
            try:
                for question in compound_questions(row, chosen):
                    made += 1
                    yield question.model_dump(mode="json", exclude_defaults=True)
            except RowError as error:
                on_failure(f"id {row.id}: {error}")
    left_out = f"{unusable:,} rows lack two true and three false answers"
    if not made:
        raise RunError(f"no question could be made: {left_out}")
    if unusable:
        warn(f"{left_out}, and were left out")


def _source_rows(table: Any, settings: BuildSettings) -> Iterator[SourceRow | Failure]:
    text, labels = settings.text, many(settings.label)
    opened = table_in(table, [text or "question", *labels])
    if not text and not labels and "question" in map(fold_name, opened.columns):
        return (attempt(_from_question, row) for row in questions_in(table))
    return _from_table(opened, text, settings.question, labels)


def _from_question(question: Question) -> SourceRow:
    if question.key is None:
        raise RowError("it has no right answers. List them in `valid` or `answer`")
    true = {question.choices[index] for index in question.key}
    answers = {choice: choice in true for choice in question.choices}
    return SourceRow(question.id or 0, question.question, question.paragraph, answers)


def _from_table(
    table: Table, text: str | None, question: str | None, labels: Sequence[str]
) -> Iterator[SourceRow | Failure]:
    """`labels` names a 0/1 column for each label, or one column that lists a row's labels."""
    passage = table.find(text) if text else table.longest_column()
    columns = [table.find(column) for column in labels] or _binary_columns(table)
    if not columns:
        raise RunError(f"{table.name} has no 0/1 columns. Name the labels' columns with --label")
    question = question or DEFAULT_QUESTION
    known = []
    if len(columns) == 1:
        known = sorted({label for row in table for label in _listed(row, columns[0])})
    for number, row in enumerate(table):
        try:
            if row.error or is_empty(row.cells.get(passage)):
                raise RowError(row.error or "the passage is empty. Fill it, or remove the row")
            if known:
                own = _listed(row, columns[0])
                answers = {label: label in own for label in known}
            else:
                cells = {tidy(column): truth(row.cells.get(column)) for column in columns}
                answers = {label: holds for label, holds in cells.items() if holds is not None}
            yield SourceRow(number, question, tidy(text_of(row.cells[passage])), answers)
        except RowError as error:
            yield Failure(id=number, error=f"{row.origin}: {error}")


def _listed(row: Row, column: str) -> set[str]:
    value = unpack(row.cells.get(column))
    parts = value if isinstance(value, list) else re.split("[,;|]", text_of(value))
    return {tidy(text_of(part)) for part in parts} - {""}


def _binary_columns(table: Table) -> list[str]:
    """The columns that mostly hold 0 or 1. A stray cell fails its row, not its whole column."""
    votes: Counter[str] = Counter()
    for row in islice(table, _ROWS_INSPECTED):
        if row.error:
            continue
        for column, cell in row.cells.items():
            try:
                votes[column] += truth(cell) is not None
            except RowError:
                votes[column] -= 2
    return [column for column in table.columns if votes[column] > 0]
