"""Results and evaluations as a terminal shows them. Users' text is never read as markup."""

import sys
from collections.abc import Iterable

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from neithernor.evaluation.rules import RuleEvaluation
from neithernor.evaluation.summary import Evaluation
from neithernor.questions.changes import smallest_change
from neithernor.records.display import letters, spelled_change
from neithernor.records.question import letter
from neithernor.records.result import Result
from neithernor.report.reportable import figure_tables, table_notes

BAR_CELLS = 10
_PIPED_WIDTH = 200
_UNPRINTABLE = dict.fromkeys((*range(32), *range(127, 160)), " ")


def show_result(result: Result) -> None:
    console = _console()
    blocks = "#." if console.options.ascii_only else "█░"
    options, atoms = Table.grid(padding=(0, 1)), Table.grid(padding=(0, 1))
    for index, option in enumerate(result.options):
        valid = index in result.valid and not result.abstained
        cells = _bar(option.probability, blocks), f"{letter(index)}.", _text(option.text)
        options.add_row(">" if valid else " ", *cells, style="bold green" if valid else "")
    for atom in result.atoms:
        applies = {
            "decides": atom.decisive,
            "overruled": atom.overruled,
            "by the stronger judge": atom.judged_by == "stronger judge",
        }
        marks = [mark for mark in applies if applies[mark]]
        cells = _bar(atom.probability, blocks), "yes" if atom.holds else "no", _text(atom.text)
        atoms.add_row(" ", *cells, Text(", ".join(marks), "yellow" if atom.overruled else "dim"))

    answer = f"{letters(result.valid)} (probability {result.confidence:.2f})"
    if result.misfit:
        console.print(f"{result.misfit} If the question is sound: {letters(result.valid)}")
    if result.abstained:
        console.print(f"Abstained. The best guess is {answer}")
    elif not result.misfit:
        console.print(f"Answer: {answer}")
    console.print(options, "Evidence:", atoms)
    if any(atom.overruled for atom in result.atoms):
        console.print("An overruled atom is taken against its evidence, so that the answer fits.")
    if flip := smallest_change(result):
        changes = " and ".join(
            '"{}" went from {} to {}'.format(atom, *spelled_change(flip.before[atom], after))
            for atom, after in flip.after.items()
        )
        console.print(_text(f"It would be {letters(flip.valid)} if {changes}."))
    for note in (note for note in result.notes if note != result.misfit):
        console.print(_text(f"Note: {note}"))


def show_evaluation(evaluation: Evaluation) -> None:
    console = _console()
    for header, *rows in figure_tables(evaluation):
        console.print(_table(header, rows), "")
    for note in table_notes(evaluation):
        console.print(_text(note))


def show_rule_evaluation(evaluation: RuleEvaluation) -> None:
    figures = ("balanced_accuracy", "precision", "recall", "unsure")
    titles = (figure.capitalize().replace("_", "\n") for figure in figures)
    headers = ("Rule", "Method", "Holds", "AUC", *titles)
    rows = [
        (
            rule.name or rule.formula,
            method,
            f"{rule.positives:,} of {rule.rows:,}",
            f"{auc.value:.2f} [{auc.low:.2f}, {auc.high:.2f}]" if (auc := scores.auc) else "-",
            *(_share(getattr(scores, figure)) for figure in figures),
        )
        for rule, method, scores in evaluation.scores()
    ]
    means = ", ".join(f"{name} {_share(auc, 3)}" for name, auc in evaluation.mean_auc.items())
    console = _console()
    if any(rule.confusions.keys() <= {"yes", "no", "unsure"} for rule in evaluation.rules):
        console.print(_table(headers, rows), f"Mean AUC: {means}")
    for rule in evaluation.rules:
        name = f" of {rule.name}" if rule.name else ""
        if rule.confusions.keys() - {"yes", "no"}:
            decisions = next(iter(rule.confusions.values()))
            counts = ((label, *map(str, own.values())) for label, own in rule.confusions.items())
            console.print(_table(("Label \\ decision", *decisions), counts))
        console.print(_text(f"Macro accuracy{name}: {_share(rule.macro_accuracy, 3)}"))
        for row in rule.wrong:
            chances = ", ".join(f"{atom} {chance:.2f}" for atom, chance in row.atoms.items())
            console.print(_text(f"{row.origin}: {row.decision}, labelled {row.label}: {row.text}"))
            console.print(_text(f"  {row.decided_by}" + (f" ({chances})" if chances else "")))


def _console() -> Console:
    width = None if sys.stdout.isatty() else _PIPED_WIDTH
    return Console(markup=False, highlight=False, emoji=False, width=width)


def _table(headers: Iterable[str], rows: Iterable[Iterable[str]]) -> Table:
    columns = (Column(Text("\n").join(map(_text, h.split("\n"))), overflow="fold") for h in headers)
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(_text, row))
    return table


def _text(text: str) -> Text:
    return Text(text.translate(_UNPRINTABLE), overflow="fold")


def _bar(probability: float, blocks: str) -> str:
    full = round(probability * BAR_CELLS)
    return f"{blocks[0] * full}{blocks[1] * (BAR_CELLS - full)} {probability:.2f}"


def _share(value: float | None, digits: int = 2) -> str:
    return "-" if value is None else f"{value:.{digits}f}"
