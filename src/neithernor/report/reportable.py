"""The evaluation that the Python API returns, with its figures as tables of text."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

from neithernor.errors import counted
from neithernor.evaluation.summary import FEW_GROUPS, Estimate, Evaluation, MethodSummary
from neithernor.files.output import open_output
from neithernor.files.results import write_saved

TextTable = list[list[str]]
"""Rows of cells. The first row is the header."""

_FIGURES = {
    "Accuracy": "accuracy",
    "Macro-F1": "macro_f1",
    "Macro-F1 minus the first method's": "macro_f1_difference",
}
# A bracket or star that opens a row would be read as an argument of the line break before it.
_LATEX = str.maketrans(
    {sign: "\\" + sign for sign in "#$%&_{}"}
    | {sign: "{" + sign + "}" for sign in "[*"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
    }
)


class ReportableEvaluation(Evaluation):
    @classmethod
    def of(cls, evaluation: Evaluation, warnings: Iterable[str]) -> Self:
        heard = tuple(dict.fromkeys(warnings))
        return cls.model_construct(**dict(evaluation.model_copy(update={"warnings": heard})))

    def to_markdown(self) -> str:
        """What `eval --table markdown` prints."""
        blocks = []
        for header, *rows in figure_tables(self):
            lines = [f"| {' | '.join(map(_markdown_text, row))} |" for row in (header, *rows)]
            lines.insert(1, "|---|" + "--:|" * (len(header) - 1))
            blocks.append("\n".join(lines))
        return "\n\n".join([*blocks, _markdown_text(" ".join(table_notes(self)))])

    def to_latex(self) -> str:
        """What `eval --table latex` prints: plain `tabular`s, which need no package."""
        blocks = []
        for table in figure_tables(self):
            header, *rows = (" & ".join(map(_latex_text, row)) + r" \\" for row in table)
            begin = r"\begin{tabular}{l" + "r" * (len(table[0]) - 1) + "}"
            lines = [begin, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}"]
            blocks.append("\n".join(lines))
        return "\n\n".join([*blocks, _latex_text(" ".join(table_notes(self)))])

    def save(self, path: str | Path) -> None:
        """Writes each method's result for each item, as `eval -o` does."""
        write_saved(Path(path), self.saved, (), list(self.warnings))

    def report(self, path: str | Path) -> None:
        """Writes the page that `eval --report` writes."""
        from neithernor.report.questions import evaluation_page  # Matplotlib is slow to load.

        with open_output(Path(path), ()) as page:
            page.write(evaluation_page(self))


def figure_tables(evaluation: Evaluation) -> Iterator[TextTable]:
    """A table for each figure, with a row for each method and a column for each operator."""
    first = evaluation.methods[0]
    columns = [*first.by_operator.items(), ("All", first.overall)]
    headers = [f"{name}\nn={scores.items:,}" for name, scores in columns]
    for title, figure in _FIGURES.items():
        rows = [[title, *headers]]
        for method in evaluation.methods:
            scores = [*method.by_operator.values(), method.overall]
            if getattr(method.overall, figure):
                rows.append([method.name, *(_percent(getattr(one, figure)) for one in scores)])
        yield rows


def table_notes(evaluation: Evaluation) -> Iterator[str]:
    """The sentences that go under the tables."""
    first = evaluation.methods[0]
    yield "Percent, with 95% intervals bootstrapped by question."
    if evaluation.runs > 1:
        yield f"Means of {evaluation.runs} runs ± their deviation."
    if (groups := first.overall.groups) < FEW_GROUPS:
        yield f"The intervals say little, with only {counted(groups, 'independent question')}."
    if first.model:
        yield f"The first method's judge: {first.model}."
    if evaluation.skipped:
        yield f"Unusable or unlabelled rows, in no figure: {evaluation.skipped:,}."
    if evaluation.train_overlap:
        yield f"Left out of training, being evaluated: {evaluation.train_overlap:,}."
    for method in evaluation.methods:
        for remark in _remarks(method):
            yield f"{method.name}: {remark}"


def _remarks(method: MethodSummary) -> Iterator[str]:
    if atoms := method.atoms:
        yield (
            f"on {atoms.atoms:,} atoms, accuracy {atoms.accuracy:.3f}, "
            f"Brier score {atoms.brier:.3f}, log loss {atoms.log_loss:.3f}."
        )
    if causes := method.attribution:
        yield (
            f"missed {causes.evidence:,} with an atom wrong (knowledge) and "
            f"{causes.composition:,} with every atom right (logic)."
        )
        if causes.gap is not None:
            yield (
                f"compositionality gap {causes.gap:.0%} [{causes.gap_low:.0%}, "
                f"{causes.gap_high:.0%}] of the {causes.atoms_right:,} items with every atom right."
            )
    if selective := method.selective:
        wrong = selective.error_when_answered or 0
        yield f"answers {selective.answered:.1%}, of which {wrong:.1%} are wrong."
    if method.failed or method.unreadable:
        yield f"{method.failed:,} failed, counted wrong; {method.unreadable:,} replies unread."


def _percent(estimate: Estimate) -> str:
    deviation = "" if estimate.deviation is None else f" ±{100 * estimate.deviation:.1f}"
    interval = f"[{100 * estimate.low:.0f}, {100 * estimate.high:.0f}]"
    return f"{100 * estimate.value:.1f}{deviation} {interval}"


def _one_line(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text)


def _markdown_text(text: str) -> str:
    # A bracket makes a link only with a parenthesis after it, so intervals stay readable.
    return re.sub(r"[\\`*_<>|&~$]|(?<=\])\(", r"\\\g<0>", _one_line(text))


def _latex_text(text: str) -> str:
    return re.sub("-(?=-)", "-{}", _one_line(text).translate(_LATEX))  # "--" would be a dash
