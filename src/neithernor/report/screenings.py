"""The page of a screened table. Each row is an item once for each rule."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from neithernor.drafting.lists import split_list
from neithernor.errors import RowError, RunError
from neithernor.evaluation.metrics import MarkedItem, attribute_misses, compare
from neithernor.evaluation.rules import RuleScores, rule_scores
from neithernor.evaluation.summary import Attribution, MethodSummary, Scores
from neithernor.files.cells import is_empty, listing, quote, text_of
from neithernor.files.rows import Table
from neithernor.files.screenings import choose_screening, saved_probability
from neithernor.logic.formula import Atom
from neithernor.logic.inference import Problem
from neithernor.parsing.rule_atoms import AtomSpec
from neithernor.parsing.rules import Rules
from neithernor.pipeline.deciding import DECISIONS
from neithernor.records.columns import ScreenColumns
from neithernor.report.content import (
    AtomView,
    Content,
    Forecast,
    Item,
    OptionView,
    flip,
    short,
    tree,
)
from neithernor.report.page import render
from neithernor.tables.rows import TextRow, labelled_rows
from neithernor.tables.tally import one_sided

ROUNDING = 0.05
"""How far a saved probability may be from the rule's, since spreadsheets round."""
_UNKNOWN_RULE = Atom("")
_ID_COLUMNS = ("(?i)id", "(?i)pmid|key", r".*[ _.-](?i:id)|.*[a-z]I[dD]", "(?i)doi")


@dataclass(frozen=True)
class _Verdict:
    number: int
    row: TextRow
    rule: str = ""
    decision: str = "failed"
    probability: float | None = None
    reasons: str = ""
    atoms: dict[str, float | None] | None = None
    quotes: str = ""
    judged_by: str = ""

    @property
    def label(self) -> bool | None:
        return None if self.probability is None else self.row.rule_labels.get(self.rule)

    @property
    def leans_yes(self) -> bool:
        return self.decision == "yes" or (self.decision != "no" and (self.probability or 0) >= 0.5)

    @property
    def confidence(self) -> float:
        return (self.probability or 0) if self.leans_yes else 1 - (self.probability or 0)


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
    columns = choose_screening(table, screenings, prefix)
    problems = _problems(rules, columns, table) if rules else {}
    unknown = Rules(
        dict.fromkeys(columns.rules, _UNKNOWN_RULE), {a: AtomSpec(a) for a in columns.atoms}
    )
    rules = rules or unknown
    columns = replace(columns, atoms=tuple(rules.atoms))
    # An atom's column of probabilities must never be taken for its column of labels.
    added = {name for one in (*screenings, columns) for name in one.types}
    given = replace(table, names=tuple(name for name in table.columns if name not in added))
    id_column = given.find(id_column) if id_column else _id_column(given)
    rows = labelled_rows(given, text or [_longest(given)], rules, labels)
    by_row = [_verdicts(n, row, columns, on_failure) for n, row in enumerate(rows, 1)]
    verdicts = [verdict for own in by_row for verdict in own]
    if not verdicts:
        raise RunError(f"{table.name} has no rows")
    for name, problem in problems.items():
        _check(problem, [one for one in verdicts if one.rule == name])
    decisions = Counter(one.decision for one in verdicts)
    marked = [one for one in verdicts if one.label is not None]
    lists = [name for name, text in rules.atoms.items() if split_list(text) is not None]
    content = Content(
        kind="screening",
        total=len(verdicts),
        items=(_item(one, rules, problems.get(one.rule), id_column) for one in verdicts),
        counts={word: decisions[word] for word in ("yes", "no", "unsure", "failed")},
        confidences=[one.probability for one in verdicts if one.probability is not None],
        answers=[Forecast(one.confidence, one.leans_yes == one.label) for one in marked],
        atoms=[
            Forecast(chance, first.row.atom_labels[atom])
            for first, *_ in by_row
            for atom, chance in (first.atoms or {}).items()
            if chance is not None and atom in first.row.atom_labels
        ],
        methods=_methods(marked, rules) if marked else (),
        rules=list(_rule_figures(marked)),
        warnings=[*rules.cautions(lists), *_one_sided([first for first, *_ in by_row], rules)],
        thresholds=list(_thresholds(verdicts)),
    )
    return render(content)


def _longest(table: Table) -> str:
    if not table.columns:
        raise RunError(f"{table.name} has no column of text beside those that `screen` added")
    return table.longest_column()


def _id_column(table: Table) -> str | None:
    found = (name for usual in _ID_COLUMNS for name in table.columns if re.fullmatch(usual, name))
    return next(found, None)


def _problems(rules: Rules, columns: ScreenColumns, table: Table) -> dict[str, Problem]:
    present = all(columns.atom(atom) in table.columns for atom in rules.atoms)
    if set(rules.formulas) != set(columns.rules) or not present:
        saved = listing([name for name in (*columns.rules, *columns.atoms) if name])
        raise RunError(f"the table was screened with another --rule, which named {saved}")
    return {name: Problem((formula,), expect="any") for name, formula in rules.formulas.items()}


def _check(problem: Problem, verdicts: Sequence[_Verdict]) -> None:
    whole = [(one, known) for one in verdicts if (known := _evidence(one, problem))]
    evidence = np.array([list(known.values()) for _, known in whole]).reshape(
        -1, len(problem.atoms)
    )
    chances = problem.outcome_probability(evidence, (0,))[0] if whole else ()
    for (one, _), chance in zip(whole, chances, strict=True):
        if abs(chance - (one.probability or 0)) > ROUNDING:
            raise RunError(
                f"{one.row.row.origin}: the saved probability is {one.probability:.2f}, and this "
                f"--rule gives {chance:.2f}. Give the rule that the table was screened with"
            )


def _evidence(verdict: _Verdict, problem: Problem) -> dict[str, float] | None:
    """None unless each of the rule's atoms was asked."""
    saved = verdict.atoms or {}
    known = {atom: chance for atom in problem.atoms if (chance := saved.get(atom)) is not None}
    return known if len(known) == len(problem.atoms) and verdict.probability is not None else None


def _verdicts(
    number: int, row: TextRow, columns: ScreenColumns, on_failure: Callable[[str], None]
) -> list[_Verdict]:
    cells = row.row.cells
    if not is_empty(saved := cells.get(columns.error())):
        return [_Verdict(number, row, reasons=text_of(saved))]
    try:
        if row.error:
            raise RowError(row.error)
        atoms = {atom: saved_probability(cells.get(columns.atom(atom))) for atom in columns.atoms}
        judged_by = text_of(cells.get(columns.judged_by())) * columns.has_judged_by
        verdicts = []
        for rule in columns.rules:
            decision = cells.get(name := columns.decision(rule))
            if (word := text_of(decision).strip().lower()) not in DECISIONS:
                raise RowError(f"{name} is {quote(decision)}; write yes, no or unsure")
            chance = saved_probability(cells.get(columns.probability(rule)))
            reasons = text_of(cells.get(columns.decided_by(rule)))
            quotes = text_of(cells.get(columns.quotes(rule))) * columns.has_quotes
            verdicts.append(
                _Verdict(number, row, rule, word, chance, reasons, atoms, quotes, judged_by)
            )
    except RowError as error:
        on_failure(message := f"{row.row.origin}: {error}")
        return [_Verdict(number, row, reasons=message)]
    return verdicts


def _by_rule(verdicts: Sequence[_Verdict]) -> dict[str, list[_Verdict]]:
    by_rule = defaultdict(list)
    for one in verdicts:
        by_rule[one.rule].append(one)
    return by_rule


def _rule_figures(marked: Sequence[_Verdict]) -> Iterator[tuple[str, RuleScores]]:
    for rule, own in _by_rule(marked).items():
        chances = np.array([one.probability for one in own])
        decisions = np.array([DECISIONS.index(one.decision) for one in own])
        yield rule, rule_scores(chances, decisions, np.array([one.label for one in own], bool))


def _one_sided(rows: Sequence[_Verdict], rules: Rules) -> Iterator[str]:
    """A table holds no warnings, so the one that `screen` gives on its counts is made again."""
    for atom, wording in rules.atoms.items():
        asked = [p for one in rows if (p := (one.atoms or {}).get(atom)) is not None]
        is_exact = set(asked) <= {0, 1}
        if not is_exact and (said := one_sided(wording, sum(p >= 0.5 for p in asked), len(asked))):
            yield said


def _thresholds(verdicts: Sequence[_Verdict]) -> Iterator[str]:
    """A table holds no thresholds, but its decisions show where they lie."""
    for rule, own in _by_rule([one for one in verdicts if one.probability is not None]).items():
        if all(one.decision == _word((one.probability or 0) >= 0.5) for one in own):
            continue
        chances = {
            word: [v.probability or 0 for v in own if v.decision == word] for word in DECISIONS
        }
        spans = (
            f"{word} from {min(seen):.3f} to {max(seen):.3f}"
            for word, seen in chances.items()
            if seen
        )
        yield f"{rule or 'The rule'} was not cut at 0.5. By probability: {', '.join(spans)}."


def _methods(marked: Sequence[_Verdict], rules: Rules) -> list[MethodSummary]:
    by_rule = _by_rule(marked)
    commoner = {r: 2 * sum(bool(v.label) for v in own) > len(own) for r, own in by_rule.items()}

    def scores(verdicts: Sequence[_Verdict]) -> list[Scores]:
        answers = [
            [[(int(one.leans_yes),) for one in verdicts]],
            [[(int(commoner[one.rule]),) for one in verdicts]],
        ]
        keys = [(int(bool(one.label)),) for one in verdicts]
        return compare(keys, [one.number for one in verdicts], answers)

    overall, each = scores(marked), {rule: scores(own) for rule, own in by_rule.items() if rule}
    return [
        MethodSummary(
            name=name,
            model=None,
            overall=overall[place],
            by_operator={rule: found[place] for rule, found in each.items()},
            failed=0,
            unreadable=0,
            attribution=None if place else _attribution(marked, rules),
        )
        for place, name in enumerate(("structured", "commoner label"))
    ]


def _attribution(marked: Sequence[_Verdict], rules: Rules) -> Attribution | None:
    if not any(one.row.atom_labels for one in marked) or _UNKNOWN_RULE in rules.formulas.values():
        return None
    items = []
    for one in marked:
        labels, saved = one.row.atom_labels, one.atoms or {}
        asked = {a: p for a in rules.formulas[one.rule].atoms if (p := saved[a]) is not None}
        wrong = tuple(a for a, p in asked.items() if a in labels and labels[a] != (p >= 0.5))
        if wrong or asked.keys() <= labels.keys():
            items.append(MarkedItem(one.number, one.number, one.leans_yes != one.label, wrong))
    return attribute_misses(items)


def _item(verdict: _Verdict, rules: Rules, problem: Problem | None, id_column: str | None) -> Item:
    name = text_of(verdict.row.row.cells.get(id_column)) if id_column else str(verdict.number)
    item: Item = {"id": name, "text": verdict.row.text, "group": verdict.rule}
    if verdict.atoms is None:
        return item | {"flags": ["failed"], "notes": [verdict.reasons]}
    label, chance = verdict.label, verdict.probability
    item |= {
        "answer": verdict.decision,
        "key": None if label is None else _word(label),
        "probability": None if chance is None else short(chance),
        "flags": [verdict.decision] + ["wrong"] * (label not in (None, verdict.leans_yes)),
        "notes": [f"Decided by: {verdict.reasons}"] if verdict.reasons else [],
    }
    item["notes"] += [f"Judged by: {verdict.judged_by}"] * bool(verdict.judged_by)
    if verdict.quotes:
        item["quotes"] = verdict.quotes.splitlines()
    if chance is None:
        return item | {"notes": ["The row has no text to judge."]}
    saved = {atom: verdict.atoms[atom] for atom in (problem.atoms if problem else verdict.atoms)}
    places = {atom: place for place, atom in enumerate(saved)}
    holds = {atom: p >= 0.5 for atom, p in saved.items() if p is not None}
    decisive = overruled = frozenset[str]()
    if not problem:
        item["notes"].append("Give --rule to see the rule's tree and what would change it.")
    elif evidence := _evidence(verdict, problem):
        solution = problem.solve(evidence, "marginal")
        why = problem.explain(evidence, solution, "marginal")
        holds, decisive, overruled = solution.holds, why.decisive, why.overruled
        item["flags"] += ["overruled"] * bool(overruled)
        found = why.flip
        if found and "wrong" in item["flags"]:  # worth the longer search
            found = problem.flip_to(evidence, found.valid, "marginal")
        # A condition on a column, or a keyword, is certain, and not the judge's to change.
        if found and all(0 < evidence[atom] < 1 for atom in found.probabilities):
            changes, valid = problem.rounded(evidence, found, "marginal")
            item["flip"] = flip(f"more likely {_word(bool(valid))}", evidence, changes, places)
    else:
        item["notes"].append("Some atoms were not asked, so no smallest change is known.")
    if problem:
        drawn = tree(problem.options[0], places, holds)
        item["options"] = [
            OptionView("", verdict.rule or "Rule", short(chance), False, False, drawn)
        ]
    item["atoms"] = [
        AtomView(
            atom if rules.atoms[atom] == atom else f"{atom}: {rules.atoms[atom]}",
            None if p is None else short(p),
            holds.get(atom),
            verdict.row.atom_labels.get(atom),
            decisive=atom in decisive,
            overruled=atom in overruled,
        )
        for atom, p in saved.items()
    ]
    return item


def _word(holds: bool) -> str:
    return "yes" if holds else "no"
