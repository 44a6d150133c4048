"""The page of a screened table. Each row is an item once for each rule."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace

from neithernor.drafting.lists import split_list
from neithernor.errors import RunError, collected_warnings
from neithernor.evaluation.metrics import MarkedItem, attribute_misses, summarise
from neithernor.evaluation.rules import RuleScores, rule_scores
from neithernor.evaluation.summary import Attribution, MethodSummary
from neithernor.files.cells import fold_name, listing
from neithernor.files.rows import Table
from neithernor.files.screenings import choose_screening
from neithernor.logic.formula import atoms_of
from neithernor.parsing.rule_sections import UNSURE
from neithernor.parsing.rules import Rules, read_rules
from neithernor.pipeline.deciding import DECISIONS
from neithernor.records.columns import ScreenColumns
from neithernor.records.provenance import Provenance, read_provenance
from neithernor.report.content import Content, Forecast
from neithernor.report.page import render
from neithernor.report.screened_rows import (
    UNKNOWN_RULE,
    SavedDecision,
    likely_text,
    saved_decisions,
    unknown_rules,
    without_escapes,
)
from neithernor.report.screening_items import ItemMaker
from neithernor.tables.rows import labelled_rows
from neithernor.tables.tally import one_sided

_ID_COLUMNS = ("(?i)id", "(?i)pmid|key", r".*[ _.-](?i:id)|.*[a-z]I[dD]", "(?i)doi")


def screening_page(
    table: Table,
    screenings: list[ScreenColumns],
    on_failure: Callable[[str], None],
    *,
    prefix: str | None = None,
    rules: Rules | None = None,
    text: Sequence[str] = (),
    labels: Sequence[str] = (),
    id_column: str | None = None,
) -> str:
    table, columns = without_escapes(table), choose_screening(table, screenings, prefix)
    record = read_provenance(table.records, columns.prefix)
    if rules:
        _check_columns(rules, columns, table)
    elif record:
        with suppress(RunError):  # Its columns may since have been deleted.
            rules = _check_columns(read_rules(record.rule), columns, table)
    rules = rules or unknown_rules(table, columns, labels)
    values = {name: str for name in rules.values if columns.atom(name) in table.columns}
    columns = replace(columns, atoms=tuple(rules.atoms), values=values)
    # An atom's column of probabilities must never be taken for its column of labels.
    added = {name for one in (*screenings, columns) for name in one.types}
    given = replace(table, names=tuple(name for name in table.columns if name not in added))
    id_column = given.find(id_column) if id_column else _id_column(given)
    # Only the user's own --text earns a warning about empty cells.
    with nullcontext() if text else collected_warnings():
        rows = labelled_rows(given, text or _judged_columns(given, rules, record), rules, labels)
    by_row = [saved_decisions(n, row, columns, rules, on_failure) for n, row in enumerate(rows, 1)]
    if not (saved := [one for own in by_row for one in own]):
        raise RunError(f"{table.name} has no rows")
    firsts = [first for first, *_ in by_row]
    decisions = Counter(one.decision for one in saved)
    labelled = [one for one in saved if one.label]
    marked = _as_marked(labelled, rules)
    lists = [name for name, text in rules.atoms.items() if split_list(text) is not None]
    content = Content(
        kind="screening",
        total=len(saved),
        items=map(ItemMaker(rules, columns, saved, id_column, record), saved),
        counts={w: decisions[w] for w in (*(rules.outcomes or ("yes", "no")), "unsure", "failed")},
        confidences=[one.probability for one in saved if one.probability is not None],
        answers=list(_forecasts(marked, rules)),
        atoms=[
            Forecast(chance, first.row.atom_labels[atom])
            for first in firsts
            for atom, chance in first.known.items()
            if atom in first.row.atom_labels
        ],
        methods=_methods(marked, rules) if marked else (),
        rules=() if rules.outcomes else list(_rule_figures(labelled)),
        warnings=[*rules.cautions(lists), *_one_sided(firsts, rules)],
        thresholds=() if rules.outcomes else list(_thresholds(saved, rules)),
        made_by=_made_by(record) if record else None,
    )
    return render(content)


def _check_columns(rules: Rules, columns: ScreenColumns, table: Table) -> Rules:
    present = all(columns.atom(atom) in table.columns for atom in rules.atoms)
    same = set(rules.decided) == set(columns.rules) and bool(rules.outcomes) == columns.has_outcome
    if not (same and present):
        saved = listing([name for name in (*columns.rules, *columns.atoms) if name])
        raise RunError(f"the table was screened with another --rule, which named {saved}")
    return rules


def _judged_columns(table: Table, rules: Rules, record: Provenance | None) -> list[str]:
    present = {fold_name(column): column for column in table.columns}
    recorded = [name for name in (record.text if record else ()) if fold_name(name) in present]
    named = map(fold_name, (*(recorded or likely_text(table)), *rules.columns.values()))
    return [present[name] for name in dict.fromkeys(named) if name in present]


def _id_column(table: Table) -> str | None:
    found = (name for usual in _ID_COLUMNS for name in table.columns if re.fullmatch(usual, name))
    return next(found, None)


def _made_by(record: Provenance) -> str:
    judge = f", with {record.judge}" if record.judge else ""
    return f"Screened by neithernor {record.neithernor}{judge}"


def _one_sided(rows: Sequence[SavedDecision], rules: Rules) -> Iterator[str]:
    """Repeats the warning of `screen` about atoms that hardly vary, which no table holds."""
    for atom, wording in rules.atoms.items():
        asked = [p for one in rows if (p := one.atoms.get(atom)) is not None]
        is_exact = set(asked) <= {0, 1}
        if not is_exact and (said := one_sided(wording, sum(p >= 0.5 for p in asked), len(asked))):
            yield said


def _thresholds(saved: Sequence[SavedDecision], rules: Rules) -> Iterator[str]:
    """Describes thresholds other than 0.5. No table holds them, but its decisions show them."""
    for rule in rules.formulas:
        own = [(v.decision, v.probability) for v in saved if v.rule == rule]
        chances = {w: [p for word, p in own if word == w and p is not None] for w in DECISIONS}
        is_cut = max(chances["no"], default=0) < 0.5 <= min(chances["yes"], default=1)
        if chances["unsure"] or not is_cut:
            spans = (f"{w} from {min(p):.3f} to {max(p):.3f}" for w, p in chances.items() if p)
            yield f"{rule or 'The rule'} was not cut at 0.5. By probability: {', '.join(spans)}."


def _as_marked(labelled: list[SavedDecision], rules: Rules) -> list[SavedDecision]:
    """Where every label is yes or no, an unsure row counts by its likelier side."""
    if rules.outcomes or any(one.label == UNSURE for one in labelled):
        return labelled
    return [
        replace(one, decision="yes" if (one.probability or 0) >= 0.5 else "no")
        if one.decision == UNSURE
        else one
        for one in labelled
    ]


def _forecasts(marked: Sequence[SavedDecision], rules: Rules) -> Iterator[Forecast]:
    for one in marked:
        chance, is_no = one.probability or 0, one.decision == "no" and not rules.outcomes
        if one.decision != UNSURE:
            yield Forecast(1 - chance if is_no else chance, one.decision == one.label)


def _rule_figures(labelled: Sequence[SavedDecision]) -> Iterator[tuple[str, RuleScores]]:
    """The figures of yes-or-no rules, on the rows with one of those two labels."""
    by_rule = defaultdict(list)
    for one in labelled:
        if one.label != UNSURE:
            by_rule[one.rule].append(one)
    for rule, own in by_rule.items():
        chances, answers = [one.probability or 0 for one in own], [one.decision for one in own]
        yield rule, rule_scores(chances, answers, [one.label == "yes" for one in own])


def _methods(marked: Sequence[SavedDecision], rules: Rules) -> list[MethodSummary]:
    """The decisions, beside a control that always gives a rule's commonest label."""
    numbers: dict[str | None, tuple[int]] = {word: (n,) for n, word in enumerate(rules.answers)}
    commonest: dict[str, tuple[int]] = {}
    for (rule, label), _ in Counter((one.rule, one.label) for one in marked).most_common():
        commonest.setdefault(rule, numbers[label])
    answers = {
        "structured": [[numbers[one.decision] for one in marked]],
        "commoner label": [[commonest[one.rule] for one in marked]],
    }
    keys, groups = [numbers[one.label] for one in marked], [one.number for one in marked]
    ours, control = summarise(keys, groups, [one.rule for one in marked], answers)
    return [ours.model_copy(update={"attribution": _attribution(marked, rules)}), control]


def _attribution(marked: Sequence[SavedDecision], rules: Rules) -> Attribution | None:
    if not any(one.row.atom_labels for one in marked) or UNKNOWN_RULE in rules.formulas.values():
        return None
    items = []
    for one in marked:
        labels = one.row.atom_labels
        own = atoms_of(rules.formulas.values() if rules.outcomes else [rules.formulas[one.rule]])
        asked = {atom: holds for atom, holds in one.statuses.items() if atom in own}
        wrong = tuple(atom for atom, holds in asked.items() if labels.get(atom, holds) != holds)
        if wrong or asked.keys() <= labels.keys():
            items.append(MarkedItem(one.number, one.number, one.decision != one.label, wrong))
    return attribute_misses(items)
