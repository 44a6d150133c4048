"""The forms in which the API takes questions, tables and labels."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from neithernor.errors import RowError
from neithernor.files.layout import USUAL, Layout, Source
from neithernor.files.questions import question_from, read_questions
from neithernor.files.rows import Table
from neithernor.files.tables import open_table
from neithernor.logic.formula import Formula
from neithernor.records.question import Question
from neithernor.records.result import Failure


@dataclass(frozen=True)
class InputFile:
    """A file with the flags that say how to read it."""

    name: str
    layout: Source = USUAL


Questions = str | Path | InputFile | Iterable[Mapping[str, Any]]
"""A file, a data frame, or mappings with the fields that a file has."""
Labels = str | Sequence[str] | Mapping[str, str] | None
"""The column of a lone rule's labels, or columns by the names of rules and atoms."""


def questions_in(questions: Questions) -> Iterator[Question | Failure]:
    if isinstance(questions, str | Path):
        return read_questions(questions)
    if isinstance(questions, InputFile):
        return read_questions(questions.name, Layout(**vars(questions.layout)))
    from neithernor.tables.frames import records

    return (_question(fields, number) for number, fields in enumerate(records(questions)))


def encoding_of(questions: Questions) -> str:
    return (questions.layout if isinstance(questions, InputFile) else USUAL).encoding


def table_in(table: Any, text: str | Sequence[str]) -> Table:
    """From a file or a data frame."""
    if isinstance(table, InputFile):
        return open_table(table.name, table.layout, many(text))
    if isinstance(table, str | Path):
        return open_table(table, USUAL, many(text))
    from neithernor.tables.frames import as_table

    return as_table(table)


def files_among(*inputs: object) -> list[str | Path]:
    """The inputs that may name a file, which no output may overwrite."""
    names = (one.name if isinstance(one, InputFile) else one for one in inputs)
    return [name for name in names if isinstance(name, str | Path)]


def label_columns(label: Labels) -> Sequence[str]:
    if isinstance(label, Mapping):
        return [f"{name}={column}" for name, column in label.items()]
    return many(label or ())


def many(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _question(fields: object, number: int) -> Question | Failure:
    origin = f"question {number}"
    try:
        if not isinstance(fields, Mapping):
            raise RowError("it is no mapping. Give its `question` and `choices` by name")
        return question_from(_as_text(fields), id=number, origin=origin)
    except RowError as error:
        given = fields.get("id") if isinstance(fields, Mapping) else None
        named = given if isinstance(given, int | str) else number
        return Failure(id=named, error=f"{origin}: {error}")


def _as_text(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Options built in Python are taken as they are, and never read as an exam's."""
    options = fields.get("choices", fields.get("options"))
    if isinstance(options, list | tuple) and any(isinstance(one, Formula) for one in options):
        return {"formulas": options, **fields}
    return dict(fields)
