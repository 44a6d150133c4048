"""Writes a table with its labels, as `fit-rule` and `eval-rule` read them."""

from pathlib import Path

from neithernor.files.cells import fold_name
from neithernor.files.output import write_table
from neithernor.files.rows import Row, Table
from neithernor.parsing.rules import Rules
from neithernor.review.ledger import Ledger
from neithernor.tables.rows import DRAWN_AT_RANDOM, LONE_LABEL


def export_labels(
    path: Path | None, table: Table, rows: list[Row], rules: Rules, ledger: Ledger, prefix: str
) -> None:
    (rule,) = (name or LONE_LABEL for name in rules.formulas)
    labels, sample = ledger.shared_labels.items(), ledger.sample
    columns = {rule: {number: label == "include" for number, label in labels if label != "skip"}}
    corrections = ledger.by_number(ledger.history.corrections).items()
    for atom, wording in rules.atoms.items():
        if truths := {number: own[wording] for number, own in corrections if wording in own}:
            is_taken = fold_name(atom) in map(fold_name, (rule, DRAWN_AT_RANDOM))
            columns[f"{atom}.atom" if is_taken else atom] = truths
    columns[DRAWN_AT_RANDOM] = {number: number in sample for number in range(len(rows))}

    def cells(number: int) -> dict[str, object]:
        truths = {prefix + name: own.get(number) for name, own in columns.items()}
        added = {name: None if one is None else str(int(one)) for name, one in truths.items()}
        return rows[number].cells | added

    inputs = [name for name in (table.name, ledger.store.path) if name]
    names = {prefix + name: str for name in columns}
    write_table(path, table, names, map(cells, range(len(rows))), inputs)
