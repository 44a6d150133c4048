"""Computes an evaluation's figures from each method's answers, and adds the no-model control."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from neithernor.errors import RowError, RunError, counted, warn
from neithernor.evaluation.metrics import Answer, MarkedItem, atom_scores, attribute_misses, compare
from neithernor.evaluation.summary import Attribution, Evaluation, MethodSummary, Scores, Selective
from neithernor.logic.inference import Problem
from neithernor.questions.changes import problem_of, wrong_atoms
from neithernor.records.result import Asked, Failure, Pick, Result
from neithernor.records.results import Saved

CONTROL = "no model"


@dataclass(frozen=True)
class MethodRuns:
    """One method's lines, by run and then by item."""

    runs: Sequence[Sequence[Saved]]

    @property
    def first(self) -> Saved:
        return self.runs[0][0]

    @property
    def rows(self) -> list[Result | Pick | Failure]:
        return [line.row for run in self.runs for line in run]

    @property
    def answers(self) -> list[list[Answer]]:
        return [
            [None if isinstance(line.row, Failure) else line.row.valid for line in run]
            for run in self.runs
        ]

    @property
    def results(self) -> list[Result]:
        return [row for row in self.rows if isinstance(row, Result)]


def from_results(rows: Iterable[Result | Failure]) -> Evaluation:
    return from_saved([Saved(row, number) for number, row in enumerate(rows)])


def from_saved(saved: Sequence[Saved], problems: Sequence[Problem] = ()) -> Evaluation:
    """The evaluation has no methods if no result has a right answer.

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
    methods = [
        MethodRuns([[run[at] for at in shared] for run in own.values()])
        for own in by_method.values()
        if shared
    ]

    # The first method's first run is listed, with the rows that hold no question.
    first = next((line for line, question in zip(saved, asked, strict=True) if question), saved[0])
    listed: list[Saved] = []
    others: list[Saved] = []
    for line, question in zip(saved, asked, strict=True):
        is_first = (line.method, line.run) == (first.method, first.run)
        (listed if is_first or not question else others).append(line)
    # A table of answers has no formulas, and so no control, unless `eval` saved that too.
    if methods and CONTROL not in by_method and all(item.formulas for item in shared.values()):
        methods.append(_control(methods[0], shared, problems))
        others += [line for run in methods[-1].runs for line in run]
    warnings = (w for one in saved if not isinstance(one.row, Failure) for w in one.row.warnings)
    return Evaluation(
        runs=len(methods[0].runs) if methods else 1,
        skipped=len(listed) - len(shared),
        methods=_summaries(list(shared.values()), methods) if methods else (),
        warnings=tuple(dict.fromkeys(warnings)),
        results=tuple(line.row for line in listed),
        saved=(*listed, *others),
    )


def _control(
    like: MethodRuns, items: Mapping[int, Asked], problems: Sequence[Problem]
) -> MethodRuns:
    """Picks for each item the answer that the most truth assignments allow."""
    lines = []
    for line in like.runs[0]:
        asked, row = items[line.item], line.row
        try:
            problem = problems[line.item] if problems else problem_of(asked)
            valid = problem.answer(dict.fromkeys(problem.atoms, 0.5), "marginal")
            row = Pick(id=row.id, valid=valid, **dict(asked))
        except RowError as error:  # from a saved file that has been edited
            row = Failure(id=row.id, error=str(error), asked=asked)
        lines.append(Saved(row, line.item, CONTROL))
    return MethodRuns([[line._replace(run=run) for line in lines] for run in range(len(like.runs))])


def _summaries(items: Sequence[Asked], methods: Sequence[MethodRuns]) -> tuple[MethodSummary, ...]:
    answers = [method.answers for method in methods]

    def scores(places: Sequence[int]) -> list[Scores]:
        own = [[[run[at] for at in places] for run in runs] for runs in answers]
        keys, groups = [items[at].key or () for at in places], [items[at].group for at in places]
        return compare(keys, groups, own)

    operators = defaultdict(list)
    for place, item in enumerate(items):
        operators[item.qa_type or "all"].append(place)
    overall = scores(range(len(items)))
    by_operator = {operator: scores(places) for operator, places in operators.items()}
    return tuple(
        MethodSummary(
            name=method.first.method,
            model=method.first.model,
            overall=overall[number],
            by_operator={operator: found[number] for operator, found in by_operator.items()},
            failed=sum(None in by_run for by_run in zip(*answers[number], strict=True)),
            unreadable=sum(line.unreadable for run in method.runs for line in run),
            atoms=atom_scores([a for one in method.results for a in one.atoms], len(method.runs)),
            attribution=_attribution(method, methods),
            selective=_selective(method),
        )
        for number, method in enumerate(methods)
    )


def known_mistakes(result: Result) -> tuple[str, ...] | None:
    """The atoms that the evidence had wrong. None if, for want of labels, that is unknown."""
    wrong = tuple(wrong_atoms(result))
    return wrong if wrong or all(atom.label is not None for atom in result.atoms) else None


def _attribution(method: MethodRuns, methods: Sequence[MethodRuns]) -> Attribution | None:
    """A baseline's misses are set against the atoms of the first method with the same model."""
    model = method.first.model
    alike = [one for one in methods if model and one.first.model == model and not one.first.blind]
    with_atoms = next((one for one in (method, *alike) if one.results), None)
    if not with_atoms:
        return None
    marked = []
    for own, other in zip(method.runs[0], with_atoms.runs[0], strict=True):
        row, judged = own.row, other.row
        wrong = known_mistakes(judged) if isinstance(judged, Result) else None
        if wrong is not None and not isinstance(row, Failure):
            marked.append(MarkedItem(row.id, row.group, row.valid != row.key, wrong))
    return attribute_misses(marked) if marked else None


def _selective(method: MethodRuns) -> Selective | None:
    answered = [row for row in method.rows if not isinstance(row, Failure)]
    if not any(row.abstained or row.threshold is not None for row in answered):
        return None
    wrong = [row.valid != row.key for row in answered if not row.abstained]
    return Selective(
        answered=len(wrong) / len(method.rows),
        error_when_answered=sum(wrong) / len(wrong) if wrong else None,
    )
