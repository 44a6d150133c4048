"""Computes an evaluation's figures from each method's answers, and adds the no-model control."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from neithernor.errors import RowError, RunError, counted, warn
from neithernor.evaluation.metrics import (
    Answer,
    MarkedItem,
    atom_scores,
    attribute_misses,
    summarise,
)
from neithernor.evaluation.summary import Attribution, Evaluation, MethodSummary, Selective
from neithernor.logic.inference import Problem
from neithernor.questions.changes import problem_of, wrong_atoms
from neithernor.records.result import Asked, Failure, Pick, Result
from neithernor.records.result_table import Saved

CONTROL = "no model"
Runs = list[list[Saved]]
"""One method's lines, by run and then by item."""


def from_results(rows: Iterable[Result | Failure]) -> Evaluation:
    return from_saved([Saved(row, number) for number, row in enumerate(rows)])


def from_saved(saved: Sequence[Saved], problems: Sequence[Problem] = ()) -> Evaluation:
    """Evaluates saved results. If none has a right answer, the evaluation has no methods.

    `problems`, one for each item, saves parsing their formulas again.
    """
    if not saved:
        raise RunError("there are no results")
    asked = [line.row.asked for line in saved]
    by_method: dict[str, dict[int, dict[int, Saved]]] = defaultdict(lambda: defaultdict(dict))
    items: dict[int, Asked] = {}
    for line, question in zip(saved, asked, strict=True):
        if question and question.key is not None:
            by_method[line.method][line.run][line.item] = line
            items.setdefault(line.item, question)
    if len({len(runs) for runs in by_method.values()}) > 1:
        raise RunError("the saved methods differ in their number of runs. Run `eval` again")
    runs = [run for own in by_method.values() for run in own.values()]
    shared = {at: item for at, item in items.items() if all(at in run for run in runs)}
    if len(shared) < len(items):
        lacking = counted(len(items) - len(shared), "item")
        warn(f"the figures leave out {lacking}, which some method lacks")
    methods = {
        name: [[run[at] for at in shared] for run in own.values()]
        for name, own in by_method.items()
        if shared
    }

    # The first method's first run is listed, with the rows that hold no question.
    first = next((line for line, question in zip(saved, asked, strict=True) if question), saved[0])
    listed: list[Saved] = []
    others: list[Saved] = []
    for line, question in zip(saved, asked, strict=True):
        is_first = (line.method, line.run) == (first.method, first.run)
        (listed if is_first or not question else others).append(line)
    first_runs = next(iter(methods.values()), [])
    # A table of answers has no formulas, and so no control, unless `eval` saved that too.
    if methods and CONTROL not in methods and all(item.formulas for item in shared.values()):
        control = [_control(line, shared[line.item], problems) for line in first_runs[0]]
        methods[CONTROL] = [
            [line._replace(run=run) for line in control] for run in range(len(first_runs))
        ]
        others += chain(*methods[CONTROL])
    warnings = (w for one in saved if not isinstance(one.row, Failure) for w in one.row.warnings)
    return Evaluation(
        runs=len(first_runs) or 1,
        skipped=len(listed) - len(shared),
        methods=tuple(_summaries(list(shared.values()), methods)) if methods else (),
        warnings=tuple(dict.fromkeys(warnings)),
        results=tuple(line.row for line in listed),
        saved=(*listed, *others),
    )


def _control(line: Saved, asked: Asked, problems: Sequence[Problem]) -> Saved:
    """The no-model control, which picks the answer that the most truth assignments allow."""
    try:
        problem = problems[line.item] if problems else problem_of(asked)
        valid = problem.answer(dict.fromkeys(problem.atoms, 0.5), "marginal")
    except RowError as error:  # from a saved file that has been edited
        return Saved(Failure(id=line.row.id, error=str(error), asked=asked), line.item, CONTROL)
    return Saved(Pick(id=line.row.id, valid=valid, **dict(asked)), line.item, CONTROL)


def _summaries(items: Sequence[Asked], methods: Mapping[str, Runs]) -> Iterator[MethodSummary]:
    answers = {name: [list(map(_answer, run)) for run in runs] for name, runs in methods.items()}
    keys, groups = [item.key or () for item in items], [item.group for item in items]
    for summary in summarise(keys, groups, [item.qa_type or "all" for item in items], answers):
        runs = methods[summary.name]
        lines = list(chain(*runs))
        atoms = [atom for line in lines if isinstance(line.row, Result) for atom in line.row.atoms]
        details = {
            "model": lines[0].model,
            "unreadable": sum(line.unreadable for line in lines),
            "atoms": atom_scores(atoms, len(runs)),
            "attribution": _attribution(runs, methods.values()),
            "selective": _selective(lines),
        }
        yield summary.model_copy(update=details)


def _answer(line: Saved) -> Answer:
    return None if isinstance(line.row, Failure) else line.row.valid


def known_mistakes(result: Result) -> tuple[str, ...] | None:
    """The atoms that the evidence had wrong. None if, for want of labels, that is unknown."""
    wrong = tuple(wrong_atoms(result))
    return wrong if wrong or all(atom.label is not None for atom in result.atoms) else None


def _attribution(runs: Runs, methods: Iterable[Runs]) -> Attribution | None:
    """Attributes misses. A baseline uses the atoms of the first method with its model."""
    model = runs[0][0].model
    alike = [one for one in methods if model and one[0][0].model == model and not one[0][0].blind]
    with_atoms = next(filter(_has_atoms, (runs, *alike)), runs)
    marked = []
    for own, other in zip(runs[0], with_atoms[0], strict=True):
        row, judged = own.row, other.row
        wrong = known_mistakes(judged) if isinstance(judged, Result) else None
        if wrong is not None and not isinstance(row, Failure):
            marked.append(MarkedItem(row.id, row.group, row.valid != row.key, wrong))
    return attribute_misses(marked) if marked else None


def _has_atoms(runs: Runs) -> bool:
    return any(isinstance(line.row, Result) for line in chain(*runs))


def _selective(lines: Sequence[Saved]) -> Selective | None:
    answered = [line.row for line in lines if not isinstance(line.row, Failure)]
    if not any(row.abstained or row.threshold is not None for row in answered):
        return None
    wrong = [row.valid != row.key for row in answered if not row.abstained]
    return Selective(
        answered=len(wrong) / len(lines),
        error_when_answered=sum(wrong) / len(wrong) if wrong else None,
    )
