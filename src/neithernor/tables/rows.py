"""A table's rows as screening sees them: a text, and labels where there are some."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from neithernor.errors import RowError, RunError, warn
from neithernor.files.cells import (
    fold_name,
    has_no_text,
    is_blank,
    is_undecided,
    listing,
    quote,
    readable_text,
    text_of,
    tidy,
    truth,
)
from neithernor.files.rows import TOO_LONG, Row, Table, too_long
from neithernor.parsing.rule_sections import UNSURE
from neithernor.parsing.rules import Rules

LONE_LABEL = "label"
DRAWN_AT_RANDOM = "drawn_at_random"


@dataclass(frozen=True)
class TextRow:
    row: Row
    text: str
    error: str | None = None
    atom_labels: Mapping[str, bool] = field(default_factory=dict)
    rule_labels: Mapping[str, bool] = field(default_factory=dict)
    answers: Mapping[str, str] = field(default_factory=dict)
    """The right decision by the rule's name, `unsure` included. Outcomes go by the empty name."""
    picked: bool = False
    """The table says that it was not drawn at random, as a review's export does."""
    parts: tuple[str, ...] = ()
    """Each column of the text, as `readable_text` gives it. Empty for one that has no text."""
    written: str = ""
    """The text with its markup, by which a review's stored labels know the row."""


def text_columns(table: Table, text: Sequence[str]) -> list[str]:
    """The columns that `text` names, as the table spells them."""
    if not text:
        raise RunError(f"name the text's column with --text: one of {listing(table.columns)}")
    return [table.find(name) for name in text]


def text_rows(table: Table, text: Sequence[str]) -> Iterator[TextRow]:
    """Streams the rows with their texts. A missing column raises at once."""
    return _text_rows(table, text_columns(table, text))


def labelled_rows(
    table: Table, text: Sequence[str], rules: Rules, labels: Sequence[str]
) -> list[TextRow]:
    """The rows with their labels. `labels` has `COLUMN` or `NAME=COLUMN`, or may be empty."""
    columns = _given_columns(table, rules, labels) if labels else _usual_columns(table, rules)
    atom_columns, rule_columns = columns
    drawn = {name: name for name in table.columns if name.endswith(DRAWN_AT_RANDOM)}
    rows, unreadable = [], []
    for one in text_rows(table, text):
        try:
            atoms, answers = _labels(one.row, atom_columns), _answers(one.row, rule_columns, rules)
            picked = bool(drawn) and not any(_labels(one.row, drawn).values())
        except RowError as error:
            rows.append(TextRow(one.row, one.text, one.error or str(error)))
            unreadable.append(f"{one.row.origin}: {error}")
            continue
        implied = {
            name: formula.evaluate(atoms)
            for name, formula in rules.formulas.items()
            if atoms.keys() >= set(formula.atoms)
        }
        if rules.outcomes:
            answers = next(({"": name} for name, wins in implied.items() if wins), {}) | answers
            is_decided = answers.get("", UNSURE) != UNSURE
            holds = {name: name == answers[""] for name in rules.formulas if is_decided}
        else:
            answers = {name: "yes" if value else "no" for name, value in implied.items()} | answers
            holds = {name: word == "yes" for name, word in answers.items() if word != UNSURE}
        rows.append(
            replace(one, atom_labels=atoms, rule_labels=holds, answers=answers, picked=picked)
        )
    if unreadable and not any(row.atom_labels or row.answers for row in rows):
        names = listing([*atom_columns.values(), *rule_columns.values()])
        raise RunError(f"no label in {names} can be read. {'. '.join(unreadable[:3])}")
    return rows


def _text_rows(table: Table, columns: Sequence[str]) -> Iterator[TextRow]:
    empty: Counter[str] = Counter()
    count = 0
    for row in table:
        count += 1
        cells = {column: row.cells.get(column) for column in columns}
        if row.error or too_long(cells):
            yield TextRow(row, "", row.error or TOO_LONG)
            continue
        texts = {name: readable_text(cell) for name, cell in cells.items() if not has_no_text(cell)}
        empty.update(column for column in cells if column not in texts)
        parts = tuple(texts.get(name, "") for name in cells)
        written = "\n".join(tidy(text_of(cell)) for cell in cells.values() if not is_blank(cell))
        yield TextRow(row, "\n".join(map(tidy, texts.values())), parts=parts, written=written)
    outcome = "are judged on their other text, if any" if len(columns) > 1 else "are not judged"
    for column, rows in empty.items():
        warn(f"{column!r} is empty in {rows:,} of {count:,} rows. Such rows {outcome}")


def _labels(row: Row, columns: Mapping[str, str]) -> dict[str, bool]:
    found = {name: truth(row.cells.get(column)) for name, column in columns.items()}
    return {name: holds for name, holds in found.items() if holds is not None}


def _answers(row: Row, columns: Mapping[str, str], rules: Rules) -> dict[str, str]:
    answers, words = {}, {fold_name(word): word for word in (*rules.outcomes, UNSURE)}
    for name, column in columns.items():
        cell = row.cells.get(column)
        if word := words.get(fold_name(text_of(cell))):
            answers[name] = word
        elif rules.outcomes and not is_undecided(cell):
            known = listing(list(words.values()))
            raise RowError(f"{quote(cell)} is no outcome; write one of {known}")
        elif not rules.outcomes and (holds := truth(cell)) is not None:
            answers[name] = "yes" if holds else "no"
    return answers


def _name_and_column(label: str, table: Table, rules: Rules) -> tuple[str, str]:
    """Splits `NAME=COLUMN`. Either part may hold `=`, as the column `keep (1=yes)` does."""
    if fold_name(label) in map(fold_name, table.columns):
        return "", label
    splits = [
        (label[:at].strip(), label[at + 1 :].strip()) for at, c in enumerate(label) if c == "="
    ]
    known = (split for split in splits[::-1] if split[0] in (*rules.formulas, *rules.atoms))
    return next(known, splits[-1] if splits else ("", label.strip()))


def _given_columns(
    table: Table, rules: Rules, labels: Sequence[str]
) -> tuple[dict[str, str], dict[str, str]]:
    """The columns of the atoms' labels, and of the rules'."""
    of_atoms: dict[str, str] = {}
    of_rules: dict[str, str] = {}
    for label in labels:
        name, column = _name_and_column(label, table, rules)
        if not name and len(rules.decided) == 1:
            (name,) = rules.decided
        if name not in rules.decided and name not in rules.atoms:
            known = listing([name for name in (*rules.decided, *rules.atoms) if name])
            raise RunError(f"--label {label}: write NAME=COLUMN, where NAME is one of {known}")
        columns = of_rules if name in rules.decided else of_atoms
        columns[name] = table.find(column)
    return of_atoms, of_rules


def _usual_columns(table: Table, rules: Rules) -> tuple[dict[str, str], dict[str, str]]:
    """As `_given_columns`, for the columns that are named after an atom or a rule."""
    present = set(map(fold_name, table.columns))

    def found(usual: Mapping[str, str]) -> dict[str, str]:
        return {name: table.find(one) for name, one in usual.items() if fold_name(one) in present}

    of_rules = {name: name or LONE_LABEL for name in rules.decided}
    # A review exports an atom that is named like a column of labels as NAME.atom.
    of_atoms = {n: f"{n}.atom" if n in of_rules.values() else n for n in rules.atoms}
    # In a table that `screen` wrote, the atoms' columns hold probabilities.
    is_screened = any(f"{name}.decided_by".lstrip(".") in table.columns for name in rules.decided)
    return {} if is_screened else found(of_atoms), found(of_rules)
