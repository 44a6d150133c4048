"""Questions from a file, a pipe, a data set or a dictionary."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from neithernor.errors import RowError, RunError, warn
from neithernor.extras import require_extra
from neithernor.files import fields
from neithernor.files.answers import (
    Choices,
    FileStyles,
    Key,
    Style,
    read_answer,
    read_choices,
    read_label,
    readings,
)
from neithernor.files.benchmarks import usual_rows
from neithernor.files.cells import is_empty, map_of, plain_text, text_of, truth, unpack
from neithernor.files.layout import USUAL, Layout
from neithernor.files.rows import TOO_LONG, Row, Table, too_long
from neithernor.files.tables import EXTENSIONS, open_expecting
from neithernor.records.question import Id, Question
from neithernor.records.result import Failure

Parts = dict[str, object]
"""A row's filled cells, by the part that they play."""
_UNLABELLED = ("-1", "-1.0", "na", "n/a", "nan")  # as data sets on the hub, and R, mark it


def read_questions(source: str | Path, layout: Layout = USUAL) -> Iterator[Question | Failure]:
    """Streams a file's questions. An unusable file raises at once, before any row is read."""
    table = _in_usual_shape(_open(str(source), layout), layout)
    _check_fields(table, layout)
    return _questions(table, layout)


def question_from(
    mapping: Mapping[str, Any],
    layout: Layout = USUAL,
    *,
    id: Id | None = None,
    origin: str | None = None,
) -> Question:
    """Builds a question from a dictionary. `id` is used if it has none."""
    cells = {str(k): v if isinstance(v, str) else unpack(v) for k, v in mapping.items()}
    if too_long(cells):
        raise RowError(TOO_LONG)
    if len(usual := usual_rows(cells, {})) == 1 and not layout.question_field:
        [cells] = usual
    parts = _parts(cells, None, layout)
    return _question(parts, _id(parts.get("id"), id), origin, layout, file_styles=set)


def _open(source: str, layout: Layout) -> Table:
    path = Path(source)
    bare = layout.split and re.fullmatch(r"[\w.-]+/[\w.-]+", source) and not path.is_file()
    if source.startswith("hf:") or (bare and path.suffix.lower() not in EXTENSIONS):
        require_extra("datasets", f"reading the data set {source}")
        from neithernor.files.columnar import open_data_set

        return open_data_set(source.removeprefix("hf:"), layout.subset, layout.split)
    if layout.split or layout.subset:
        raise RunError(f"--split and --subset are for hf:owner/name, not {source}; drop them")
    expected = fields.expected(layout)
    if files := sorted(path.rglob("*.txt")):  # RACE has a file for each passage.
        tables = (open_expecting(file, layout, expected) for file in files)
        return Table(source, "json", list(chain.from_iterable(tables)).__iter__)
    return open_expecting(source, layout, expected)


def _in_usual_shape(table: Table, layout: Layout) -> Table:
    def read() -> Iterator[Row]:
        for row in table:
            usual = usual_rows(row.cells, table.about)
            yield from (Row(row.origin, cells, row.error) for cells in usual)

    first = next((row.cells for row in table), {})
    if layout.question_field or (table.names and usual_rows(first, {}) == [first]):
        return table
    return Table(table.name, table.format, read)


def _check_fields(table: Table, layout: Layout) -> None:
    """Raises unless the table has a question, choices and each field that a flag names."""
    problem, unmet = None, fields.given_fields(layout).keys() - {"choices"}
    # Without a header, any row may be the first that has a field.
    for row in islice(table, 1 if table.names else None):
        names = table.names or tuple(row.cells)
        try:
            unmet -= fields.locate(names, layout).parts.keys()
        except RowError as error:
            place, cause = (table.name, error) if table.names else (row.origin, row.error or error)
            problem = problem or f"{place}: {cause}"
            continue
        if not unmet:
            return
        problem = f"{table.name}: {fields.missing(min(unmet), names, layout)}"
    raise RunError(problem or f"{table.name} has no questions; add rows below its header")


def _questions(table: Table, layout: Layout) -> Iterator[Question | Failure]:
    @cache
    def file_styles() -> set[frozenset[Style]]:
        styles = set()
        for row in table:
            with suppress(RowError):
                parts = _parts(row.cells, table.names, layout)
                if "answer" in parts and not _fault(table, row, layout):
                    choices = read_choices(parts.get("choices"))
                    styles.add(frozenset(readings(parts["answer"], choices)))
        return styles - {frozenset()}

    for ordinal, row in enumerate(table):
        id: Id | None = ordinal
        fault = _fault(table, row, layout)
        try:
            parts = _parts(row.cells, table.names, layout)
            id = _id(parts.get("id"), ordinal)
            if fault:
                raise RowError(fault)
            yield _question(parts, id, row.origin, layout, file_styles, json=table.names is None)
        except RowError as error:
            yield Failure(id=id, error=f"{row.origin}: {fault or error}")
        except RunError as error:
            raise RunError(f"{row.origin}: {error}") from None


def _fault(table: Table, row: Row, layout: Layout) -> str | None:
    """The row's error, unless it only ends before its last option columns."""
    if row.absent:
        options = {table.columns[index] for index in fields.locate(table.header, layout).options}
        if options.issuperset(row.absent):
            return None
    return row.error


def _parts(cells: Mapping[str, object], header: tuple[str, ...] | None, layout: Layout) -> Parts:
    names, values = header or tuple(cells), list(cells.values())
    found = fields.locate(names, layout)
    parts = {part: values[at] for part, at in found.parts.items() if not is_empty(values[at])}
    if found.options:
        parts.setdefault("choices", [values[at] for at in found.options])
    if text_of(parts.get("label")).strip().lower() in _UNLABELLED:
        del parts["label"]
    for at, part in found.unused.items():
        if part == "answer" and re.fullmatch(r"\(?[A-Ha-h]\)?", text_of(values[at]).strip()):
            parts.setdefault(part, values[at])
        elif not is_empty(values[at]):
            remedy = f"pass --{part}-field" if part in ("answer", "paragraph") else "name it so"
            warn(f"the field {names[at]!r} is not used. If it is the {part}, {remedy}")
    return parts


def _question(
    parts: Parts,
    id: Id | None,
    origin: str | None,
    layout: Layout,
    file_styles: FileStyles,
    json: bool = False,
) -> Question:
    text = plain_text(parts.get("question"), "the question")
    choices = read_choices(parts.get("choices"), json)
    if not text and "paragraph" not in parts:
        raise RowError("the question is empty; write it, or remove the row")
    key = _key(parts, choices, layout, file_styles)
    several = key is not None and (len(key) != 1 or "valid" in parts)
    labels = map_of(parts.get("atom_labels"), "atom_labels")
    try:
        return Question.model_validate(
            {
                "question": text,
                "choices": choices.texts,
                "id": id,
                "paragraph": plain_text(parts.get("paragraph"), "the passage") or None,
                "label": key[0] if key and not several else None,
                "valid": key if several else None,
                "qa_type": plain_text(parts.get("qa_type"), "qa_type") or None,
                "group": _id(parts.get("group"), None),
                "formulas": _texts(parts.get("formulas"), "a formula") or None,
                "constraints": _texts(parts.get("constraints"), "a constraint"),
                "atom_labels": {a: truth(v) for a, v in labels.items() if truth(v) is not None},
                "scores": map_of(parts.get("scores"), "scores"),
                "origin": origin,
            }
        )
    except ValidationError as invalid:
        first = invalid.errors()[0]
        if first["loc"][:1] == ("scores",):
            raise RowError(
                f"the score of {first['loc'][1]!r} is no probability; give a number from 0 to 1"
            ) from None
        raise RowError(first["msg"].removeprefix("Value error, ")) from None


def _key(parts: Parts, choices: Choices, layout: Layout, file_styles: FileStyles) -> Key | None:
    if "valid" in parts:
        return read_label(parts["valid"], choices, layout)
    if "label" not in parts:
        answer = text_of(parts.get("answer")).strip()
        unlabelled = not answer or (answer.lower() in _UNLABELLED and not readings(answer, choices))
        return None if unlabelled else read_answer(parts["answer"], choices, layout, file_styles)
    key = read_label(parts["label"], choices, layout)
    other = readings(parts["answer"], choices) if "answer" in parts else {}
    if other and key not in other.values():
        raise RowError("label and answer name different options; choose one with --answer-field")
    return key


def _id(cell: object, default: Id | None) -> Id | None:
    if cell is None:
        return default
    if isinstance(cell, int | float) and not isinstance(cell, bool) and cell % 1 == 0:
        return int(cell)
    return plain_text(cell, "the id or group")


def _texts(cell: object, what: str) -> tuple[str, ...]:
    value = unpack(cell)
    items = value if isinstance(value, list | tuple) else plain_text(value, what).splitlines()
    return tuple(plain_text(item, what) for item in items if not is_empty(item))
