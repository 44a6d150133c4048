"""Runs a rule file's examples."""

import math
from collections.abc import Iterator
from contextlib import suppress

from neithernor.comparisons.binding import bind_comparisons
from neithernor.errors import RunError, collected_warnings
from neithernor.files.cells import fold_name, readable_text, tidy
from neithernor.files.rows import Row, Table
from neithernor.parsing.rules import Rules
from neithernor.records.result import Record
from neithernor.tables.columns import decided_by
from neithernor.tables.rows import TextRow
from neithernor.tables.screener import Screener


class FailedExample(Record):
    number: int
    text: str
    rule: str
    expected: str
    decision: str | None
    """None if the example could not be judged. Then `reason` is the error."""
    reason: str | None
    atoms: dict[str, float | None]
    """The probability of each atom that was asked. None where it is unknown."""
    values: dict[str, float | str | None]


def example_table(rules: Rules, *others: Rules) -> Table:
    """A row for each example, with every column that an example gives or a rule names."""
    given = [name for example in rules.examples for name in example.columns]
    named = [name for one in (rules, *others) for name in _named_columns(one)]
    columns: dict[str, str] = {}
    for name in map(str, (*given, *named)):
        columns.setdefault(fold_name(name), name)
    rows = []
    for number, example in enumerate(rules.examples, 1):
        cells = {"text": example.text} | {fold_name(str(n)): c for n, c in example.columns.items()}
        rows.append(Row(f"example {number}", {name: cells.get(k) for k, name in columns.items()}))
    return Table("the examples", "json", lambda: iter(rows), tuple(columns.values()))


def _named_columns(rules: Rules) -> Iterator[str]:
    yield from rules.columns.values()
    values = set(map(fold_name, rules.values))
    for name, spec in rules.specs.items():
        found = {}
        # Binding to the table will report any fault.
        with suppress(RunError), collected_warnings():
            found = {} if spec.judge else bind_comparisons({name: spec.statement}, None, {})
        for comparison in found.values():
            yield from (one for one in comparison.columns if fold_name(one) not in values)


def failed_examples(screener: Screener, table: Table) -> list[FailedExample]:
    rules, failures = screener.rules, []
    texts = [readable_text(example.text) for example in rules.examples]
    rows = [TextRow(row, tidy(text), parts=(text,)) for row, text in zip(table, texts, strict=True)]
    for number, (example, row) in enumerate(zip(rules.examples, screener(rows), strict=True), 1):
        chances = zip(rules.atoms, row.atoms.tolist(), strict=True)
        atoms = {a: None if math.isnan(p) else p for a, p in chances if a in row.evidence}
        for rule, expected in example.expect.items():
            if (found := row.results.get(rule)) and found.answer == expected:
                continue
            failure = FailedExample(
                number=number,
                text=example.text,
                rule=rule,
                expected=expected,
                decision=found.answer if found else None,
                reason=decided_by(found, is_outcome=bool(rules.outcomes)) if found else row.error,
                atoms=atoms,
                values={name: value.cell if value else None for name, value in row.values.items()},
            )
            failures.append(failure)
    return failures
