"""The source rows of `build`, from a multi-label table or from questions with several answers."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import islice

from neithernor.errors import RowError, RunError
from neithernor.evaluation.building import Seed
from neithernor.files.cells import fold_name, is_empty, text_of, tidy, truth, unpack
from neithernor.files.layout import Layout, Source
from neithernor.files.questions import read_questions
from neithernor.files.rows import Row, Table
from neithernor.files.tables import open_table
from neithernor.records.question import Question
from neithernor.records.result import Failure, attempt

DEFAULT_QUESTION = "Which topics does this text discuss?"
_ROWS_INSPECTED = 1000


def read_seeds(
    name: str, source: Source, text: str | None, question: str | None, labels: Sequence[str]
) -> Iterator[Seed | Failure]:
    table = open_table(name, source, [text, *labels] if text else [*labels, "question"])
    if not text and not labels and "question" in map(fold_name, table.columns):
        rows = read_questions(name, Layout(**asdict(source)))
        return (attempt(_from_question, row) for row in rows)
    sample = [row for row in islice(table, _ROWS_INSPECTED) if not row.error]
    passage = table.find(text) if text else table.longest_column()
    columns = [table.find(column) for column in labels] or _binary(table, sample)
    if not columns:
        raise RunError(f"{table.name} has no 0/1 columns. Name the labels' columns with --label")
    return _from_table(table, passage, question or DEFAULT_QUESTION, columns)


def _from_question(question: Question) -> Seed:
    if question.key is None:
        raise RowError("it has no right answers. List them in `valid` or `answer`")
    true = {question.choices[index] for index in question.key}
    answers = {choice: choice in true for choice in question.choices}
    return Seed(question.id or 0, question.question, question.paragraph, answers)


def _from_table(
    table: Table, passage: str, question: str, columns: list[str]
) -> Iterator[Seed | Failure]:
    listing = columns[0] if len(columns) == 1 else None
    known = sorted({label for row in table for label in _listed(row, listing)}) if listing else []
    for number, row in enumerate(table):
        try:
            if row.error or is_empty(row.cells.get(passage)):
                raise RowError(row.error or "the passage is empty. Fill it, or remove the row")
            own = _listed(row, listing)
            statuses: Mapping[str, bool | None] = {label: label in own for label in known} or {
                tidy(column): truth(row.cells.get(column)) for column in columns
            }
            answers = {label: holds for label, holds in statuses.items() if holds is not None}
            yield Seed(number, question, tidy(text_of(row.cells[passage])), answers)
        except RowError as error:
            yield Failure(id=number, error=f"{row.origin}: {error}")


def _listed(row: Row, column: str | None) -> set[str]:
    value = unpack(row.cells.get(column)) if column else []
    parts = value if isinstance(value, list) else re.split("[,;|]", text_of(value))
    return {tidy(text_of(part)) for part in parts} - {""}


def _binary(table: Table, sample: list[Row]) -> list[str]:
    """A stray cell is its row's fault: it must not make a label's whole column disappear."""
    votes: Counter[str] = Counter()
    for row in sample:
        for column, cell in row.cells.items():
            try:
                votes[column] += truth(cell) is not None
            except RowError:
                votes[column] -= 2
    return [column for column in table.columns if votes[column] > 0]
