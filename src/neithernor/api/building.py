"""Making labelled compound questions, with no model."""

from collections.abc import Callable, Iterator
from typing import Any

from neithernor.api.inputs import many, questions_in, table_in
from neithernor.errors import RowError, RunError, warn
from neithernor.evaluation.building import SourceRow, compound_questions, is_in_split
from neithernor.evaluation.settings import BuildSettings
from neithernor.evaluation.source_rows import from_question, from_table
from neithernor.files.cells import fold_name
from neithernor.records.result import Failure, attempt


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
        return (attempt(from_question, row) for row in questions_in(table))
    return from_table(opened, text, settings.question, labels)
