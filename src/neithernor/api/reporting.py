"""One HTML page of results, with no model."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from neithernor.api.inputs import Labels, files_among, label_columns, many, table_in
from neithernor.errors import RunError, warn
from neithernor.evaluation.summary import Evaluation
from neithernor.evaluation.tabulate import from_results, from_saved
from neithernor.files.output import open_output
from neithernor.files.results import read_results
from neithernor.files.screenings import find_screenings
from neithernor.parsing.rules import RuleSource, read_rules
from neithernor.records.result import Failure, Result
from neithernor.report.questions import evaluation_page
from neithernor.report.screenings import screening_page

_USUAL_COLUMNS = ("decision", "outcome", "decided_by", "answer", "confidence", "error")


def write_report(
    results: Any,
    output: str | Path | None,
    *,
    rule: RuleSource | None = None,
    text: str | Sequence[str] = (),
    label: Labels = None,
    id: str | None = None,
    prefix: str | None = None,
    on_failure: Callable[[str], None] = warn,
) -> None:
    """`results` is what `solve`, `evaluate` or `screen` returned, or a file that one saved.

    The keywords are the flags of `report`. `on_failure` hears of each row that cannot be read.
    """
    with open_output(None if output is None else Path(output), files_among(results, rule)) as page:
        table = None
        if not (isinstance(results, Evaluation) or _are_results(results)):
            table = table_in(results, [*_USUAL_COLUMNS, *many(text)])
        if table and (found := find_screenings(table)):
            html = screening_page(
                table,
                found,
                on_failure,
                prefix=prefix,
                rules=None if rule is None else read_rules(rule),
                text=many(text),
                labels=label_columns(label),
                id_column=id,
            )
        elif rule is not None or text or label or id or prefix:
            raise RunError(
                "--rule, --text, --label, --id and --prefix are for a table that `screen` wrote"
                + (f", and {table.name} lacks its columns" if table else "")
            )
        elif table:
            html = evaluation_page(from_saved(read_results(table, on_failure)))
        else:
            is_whole = isinstance(results, Evaluation)
            html = evaluation_page(results if is_whole else from_results(results))
        page.write(html)


def _are_results(rows: Iterable[object]) -> bool:
    return isinstance(rows, list | tuple) and all(isinstance(r, Result | Failure) for r in rows)
