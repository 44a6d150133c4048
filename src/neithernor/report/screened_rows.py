"""Reads a screened table back: each row's saved decisions, with its text and its labels."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from neithernor.errors import RowError, RunError
from neithernor.files.cells import fold_name, is_empty, listing, quote, text_of
from neithernor.files.output import unescaped
from neithernor.files.rows import Table
from neithernor.files.screenings import saved_probability
from neithernor.logic.formula import Atom
from neithernor.parsing.rule_sections import UNSURE, AtomSpec
from neithernor.parsing.rules import Rules
from neithernor.records.columns import ScreenColumns
from neithernor.tables.rows import LONE_LABEL, TextRow

UNKNOWN_RULE = Atom("")
_ROWS_SAMPLED = 1_000
_WORDS_IN_PROSE = 4


@dataclass(frozen=True)
class SavedDecision:
    """One rule's decision on one row. A row that failed has only its `error`."""

    number: int
    row: TextRow
    rule: str = ""
    decision: str = "failed"
    probability: float | None = None
    atoms: Mapping[str, float | None] = field(default_factory=dict)
    error: str = ""

    @property
    def label(self) -> str | None:
        is_judged = self.probability is not None
        return self.row.answers.get(self.rule) if is_judged else None

    @property
    def known(self) -> dict[str, float]:
        """The atoms that have a probability."""
        return {atom: chance for atom, chance in self.atoms.items() if chance is not None}

    @property
    def statuses(self) -> dict[str, bool]:
        """The likelier side of each atom that is known."""
        return {atom: p >= 0.5 for atom, p in self.atoms.items() if p is not None}


def without_escapes(table: Table) -> Table:
    """Removes the apostrophes that kept a spreadsheet from running the cells."""
    if table.format not in ("csv", "tsv"):
        return table
    return replace(
        table,
        read=lambda: (
            replace(row, cells={name: unescaped(text_of(c)) for name, c in row.cells.items()})
            for row in table
        ),
    )


def likely_text(table: Table) -> list[str]:
    """Guesses the judged columns of a table that has no record: the longest, and all prose."""
    if not table.columns:
        raise RunError(f"{table.name} has no column of text beside those that `screen` added")
    longest, rows = table.longest_column(), list(islice(table, _ROWS_SAMPLED))

    def is_prose(column: str) -> bool:
        words = [len(text.split()) for row in rows if (text := text_of(row.cells.get(column)))]
        return sum(words) >= _WORDS_IN_PROSE * max(1, len(words))

    return [column for column in table.columns if column == longest or is_prose(column)]


def unknown_rules(table: Table, columns: ScreenColumns, labels: Sequence[str]) -> Rules:
    """Placeholder rules with the table's names, atoms and outcomes, if none were given."""
    specs = {atom: AtomSpec(atom) for atom in columns.atoms}
    if not columns.has_outcome:
        return Rules(dict.fromkeys(columns.rules, UNKNOWN_RULE), specs)
    # An outcome that no row got may still be a label.
    labelled = set(map(fold_name, labels or [LONE_LABEL]))
    holding = [columns.decision(""), *(one for one in table.columns if fold_name(one) in labelled)]
    words = {fold_name(UNSURE): UNSURE, "": ""}
    for word in (text_of(row.cells.get(column)).strip() for column in holding for row in table):
        words.setdefault(fold_name(word), word)
    outcomes = [word for word in words.values() if word not in (UNSURE, "")] or [""]
    return Rules(dict.fromkeys(outcomes, UNKNOWN_RULE), specs, outcomes=dict.fromkeys(outcomes))


def saved_decisions(
    number: int,
    row: TextRow,
    columns: ScreenColumns,
    rules: Rules,
    on_failure: Callable[[str], None],
) -> list[SavedDecision]:
    cells, answers = row.row.cells, {fold_name(word): word for word in rules.answers}
    if not is_empty(error := text_of(cells.get(columns.error()))):
        return [SavedDecision(number, row, error=error)]
    try:
        if row.error:
            raise RowError(row.error)
        atoms = {atom: saved_probability(cells.get(columns.atom(atom))) for atom in columns.atoms}
        saved = []
        for rule in columns.rules:
            name = columns.decision(rule)
            written = text_of(cells.get(name))
            if not (decision := answers.get(fold_name(written))):
                raise RowError(f"{name} is {quote(written)}; write one of {listing(rules.answers)}")
            probability = saved_probability(cells.get(columns.probability(rule)))
            saved.append(SavedDecision(number, row, rule, decision, probability, atoms))
    except RowError as fault:
        on_failure(message := f"{row.row.origin}: {fault}")
        return [SavedDecision(number, row, error=message)]
    return saved
