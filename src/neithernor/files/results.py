"""Saving what `solve` and `eval` find, and reading it back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from neithernor.errors import RowError, RunError
from neithernor.files.cells import is_empty, quote, text_of, truth
from neithernor.files.output import json_line, open_output, unescaped, write_table
from neithernor.files.rows import Row, Table
from neithernor.files.screenings import saved_probability
from neithernor.files.tables import EXTENSIONS
from neithernor.limits import MAX_OPTIONS
from neithernor.records.question import letter
from neithernor.records.result import Asked, Failure, Pick, Result
from neithernor.records.result_table import COLUMNS, Saved, as_cells

AnyRow = Result | Pick | Failure
Inputs = Sequence[str | Path]

_VERSION = Result.model_fields["version"].default
_METHOD_COLUMNS = {"method": str, "model": str, "run": int, "item": int}
_METHOD_COLUMNS |= {"blind": bool, "unreadable": int}
_OPTIONS = {letter(index): index for index in range(MAX_OPTIONS)}
_SAVED = TypeAdapter(Saved)
_REMEMBERED_WARNINGS = 1000


def write_results(
    path: Path | None, results: Iterable[AnyRow], inputs: Inputs, warnings: list[str]
) -> None:
    """Writes what `solve` finds, which has no columns for the method."""
    write_saved(path, (Saved(row, 0) for row in results), inputs, warnings, method_columns={})


def write_saved(
    path: Path | None,
    saved: Iterable[Saved],
    inputs: Inputs,
    warnings: list[str],
    method_columns: Mapping[str, type] = _METHOD_COLUMNS,
) -> None:
    """Writes JSON Lines, which hold everything, unless the path's extension asks for a table.

    `warnings` may grow meanwhile. Each moves from that list to the next result, unless repeated.
    """
    seen: set[str] = set()

    def line(one: Saved) -> tuple[dict[str, object], AnyRow]:
        row = one.row
        if warnings and not isinstance(row, Failure):
            new = tuple(warning for warning in dict.fromkeys(warnings) if warning not in seen)
            warnings.clear()
            if len(seen) < _REMEMBERED_WARNINGS:
                seen.update(new)
            row = row.model_copy(update={"warnings": new})
        return {name: getattr(one, name) for name in method_columns}, row

    if path and EXTENSIONS.get(path.suffix.lower(), "json") not in ("json", "jsonl"):
        no_columns = Table(str(path), "csv", lambda: iter(()), ())
        cells = (method | as_cells(row) for method, row in map(line, saved))
        write_table(path, no_columns, {**method_columns, **COLUMNS}, cells, inputs)
        return
    with open_output(path, inputs) as stream:
        for method, row in map(line, saved):
            stream.write(json_line(method | row.model_dump() if method else row))


def read_results(table: Table, on_failure: Callable[[str], None]) -> list[Saved]:
    """Reads saved results, and calls `on_failure` for each row that cannot be read."""
    saved, unread = [], []
    for number, row in enumerate(table):
        try:
            saved.append(_saved(row, number))
        except RowError as error:
            unread.append(f"{row.origin}: {error}")
            saved.append(Saved(Failure(id=None, error=unread[-1]), number))
    if len(unread) == len(saved):
        cause = f" ({unread[0]})" if unread else ""
        raise RunError(f"{table.name} holds no results{cause}. Give what `solve` or `screen` wrote")
    for message in unread:
        on_failure(message)
    return saved


def _saved(row: Row, number: int) -> Saved:
    if row.error:
        raise RowError(row.error)
    cells = row.cells
    is_table = "version" not in cells and cells.keys() >= {"answer", "confidence", "error"}
    method = {name: cells[name] for name in _METHOD_COLUMNS if not is_empty(cells.get(name))}
    if not method.keys() >= {"method", "item"}:
        method = {"item": number}
    try:
        result = _from_table(cells) if is_table else _from_json(row)
        _check_ranges(result)
        return _SAVED.validate_python(method | {"row": result})
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        raise RowError(f"{field}: {first['msg'].lower()}; run `solve` again") from None


def _from_json(row: Row) -> AnyRow:
    if "version" not in row.cells or row.cells.keys().isdisjoint(("error", "atoms", "method")):
        raise RowError("the row is no result")
    if row.cells["version"] != _VERSION:
        raise RunError(
            f"{row.origin}: the results are of version {quote(row.cells['version'])}, and this "
            f"neithernor reads version {_VERSION}. Upgrade it, or run `solve` again"
        )
    if "error" in row.cells:
        return Failure.model_validate(row.cells)
    return (Result if "atoms" in row.cells else Pick).model_validate(row.cells)


def _check_ranges(row: AnyRow) -> None:
    named = list(row.asked.key or ()) if row.asked else []
    chances = []
    if not isinstance(row, Failure):
        named += row.valid
        chances += [row.confidence or 0, row.support or 0]
    if isinstance(row, Result):
        chances += [one.probability for one in row.options]
        chances += [chance for one in row.atoms for chance in (one.probability, one.score)]
    options = len(row.options) if isinstance(row, Result) else MAX_OPTIONS
    if not all(0 <= option < options for option in named):
        raise RowError("`valid` or `key` names an option that is not there; run `solve` again")
    if not all(-1e-9 <= chance <= 1 + 1e-9 for chance in chances):
        raise RowError("a probability is not from 0 to 1; run `solve` again")


def _from_table(cells: Mapping[str, object]) -> Pick | Failure:
    texts = {name: unescaped(text_of(cells.get(name))).strip() for name in COLUMNS}
    asked: dict[str, Any] = {
        "question": texts["question"],
        "key": _options(texts["key"]) if texts["key"] else None,
        "qa_type": texts["qa_type"] or None,
        "group": texts["group"] or texts["question"],
    }
    if texts["error"]:
        counted = Asked(**asked) if texts["key"] or texts["question"] else None
        return Failure(id=texts["id"], error=texts["error"], asked=counted)
    chances = ("confidence", "support", "threshold")
    asked |= {name: saved_probability(cells.get(name)) for name in chances}
    return Pick(
        id=texts["id"],
        valid=_options(texts["answer"]),
        abstained=bool(truth(cells.get("abstained"))),
        notes=(texts["notes"],) if texts["notes"] else (),
        warnings=tuple(texts["warnings"].splitlines()),
        **asked,
    )


def _options(letters: str) -> tuple[int, ...]:
    names = letters.upper().replace(",", " ").split()
    if names == ["NONE"]:
        return ()
    if not names or not _OPTIONS.keys() >= set(names):
        raise RowError(
            f"{quote(letters)} is no answer; write letters such as A, C or the word none"
        )
    return tuple(sorted({_OPTIONS[name] for name in names}))
