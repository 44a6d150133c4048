"""From each method's answers to the figures of an evaluation, beside the no-model control."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from operator import not_

from neithernor.errors import RowError, RunError, warn
from neithernor.evaluation.metrics import Answer, MarkedItem, atom_scores, attribute_misses, compare
from neithernor.evaluation.summary import (
    Attribution,
    Evaluation,
    MethodSummary,
    Scores,
    Selective,
)
from neithernor.logic.inference import Problem
from neithernor.questions.changes import problem_of, wrong_atoms
from neithernor.records.question import Id
from neithernor.records.result import Asked, Failure, Pick, Result
from neithernor.records.results import Saved

CONTROL = "no model"
Row = Result | Pick | Failure | tuple[int, ...]
"""A baseline gives only the options that it holds valid."""


@dataclass(frozen=True)
class LabelledQuestion:
    id: Id | None
    asked: Asked
    problem: Problem | None = None
    """Where it is at hand, to save reading the formulas again."""

    @property
    def key(self) -> tuple[int, ...]:
        return self.asked.key or ()


@dataclass(frozen=True)
class MethodRuns:
    name: str
    model: str | None
    runs: Sequence[Sequence[Row]]
    unreadable: int = 0
    blind: bool = False
    abstains: bool = False

    @property
    def answers(self) -> list[list[Answer]]:
        return [[_answer(row) for row in run] for run in self.runs]

    @property
    def results(self) -> list[Result]:
        return [row for run in self.runs for row in run if isinstance(row, Result)]


def tabulate(
    items: Sequence[LabelledQuestion],
    entries: Sequence[MethodRuns],
    skipped: Sequence[Failure] = (),
) -> Evaluation:
    entries = _with_control(items, entries)
    saved = [
        Saved(
            _whole(item, row),
            at,
            one.name,
            one.model,
            run,
            one.blind,
            one.unreadable * (at == run == 0),
        )
        for one in entries
        for run, rows in enumerate(one.runs)
        for at, (item, row) in enumerate(zip(items, rows, strict=True))
    ]
    unused = (
        saved[0]._replace(row=row, item=at, unreadable=0)
        for at, row in enumerate(skipped, len(items))
    )
    saved[len(items) : len(items)] = unused
    return Evaluation(
        runs=len(entries[0].runs),
        skipped=len(skipped),
        methods=_methods(items, entries),
        results=tuple(one.row for one in saved[: len(items) + len(skipped)]),
        saved=tuple(saved),
    )


def from_results(rows: Iterable[Result | Failure]) -> Evaluation:
    return from_saved([Saved(row, number) for number, row in enumerate(rows)])


def from_saved(saved: Sequence[Saved]) -> Evaluation:
    """It has no methods if no result has a right answer."""
    if not saved:
        raise RunError("there are no results")
    asked = [one.row.asked for one in saved]
    by_method: dict[str, dict[int, dict[int, Saved]]] = {}
    items: dict[int, LabelledQuestion] = {}
    for one, question in zip(saved, asked, strict=True):
        if question and question.key is not None:
            by_method.setdefault(one.method, {}).setdefault(one.run, {})[one.item] = one
            items.setdefault(one.item, LabelledQuestion(one.row.id, question))
    runs = [run for own in by_method.values() for run in own.values()]
    if len({len(own) for own in by_method.values()}) > 1:
        raise RunError("the saved methods differ in their number of runs. Run `eval` again")
    shared = [number for number in items if all(number in run for run in runs)]
    if len(shared) < len(items):
        warn(f"{len(items) - len(shared):,} items are in no figure, since some method lacks them")
    kept = [items[number] for number in shared]
    entries = [_entry(list(own.values()), shared) for own in by_method.values()] if kept else []
    first = next((one for one, question in zip(saved, asked, strict=True) if question), saved[0])
    listed = [
        (one.method, one.run) == (first.method, first.run) or not question
        for one, question in zip(saved, asked, strict=True)
    ]
    ordered = (*compress(saved, listed), *compress(saved, map(not_, listed)))
    warnings = (w for one in saved if not isinstance(one.row, Failure) for w in one.row.warnings)
    return Evaluation(
        runs=len(entries[0].runs) if entries else 1,
        skipped=sum(listed) - len(kept),
        methods=_methods(kept, _with_control(kept, entries)) if kept else (),
        warnings=tuple(dict.fromkeys(warnings)),
        results=tuple(one.row for one in compress(saved, listed)),
        saved=ordered,
    )


def _entry(runs: Sequence[Mapping[int, Saved]], items: Sequence[int]) -> MethodRuns:
    lines = [one for run in runs for one in run.values()]
    answered = (one.row for one in lines if not isinstance(one.row, Failure))
    return MethodRuns(
        name=lines[0].method,
        model=lines[0].model,
        runs=[[run[number].row for number in items] for run in runs],
        unreadable=sum(one.unreadable for one in lines),
        blind=lines[0].blind,
        abstains=any(row.abstained or row.threshold is not None for row in answered),
    )


def _with_control(
    items: Sequence[LabelledQuestion], entries: Sequence[MethodRuns]
) -> Sequence[MethodRuns]:
    """A table of answers has no formulas, and so no control, unless `eval` saved that too."""
    if any(one.name == CONTROL for one in entries) or not all(i.asked.formulas for i in items):
        return entries
    control = [_most_allowed(item) for item in items]
    return [*entries, MethodRuns(CONTROL, None, [control] * len(entries[0].runs))]


def _whole(item: LabelledQuestion, row: Row) -> Result | Pick | Failure:
    if isinstance(row, tuple):
        return Pick(id=item.id, valid=row, **dict(item.asked))
    return row.model_copy(update={"asked": item.asked}) if isinstance(row, Failure) else row


def _methods(
    items: Sequence[LabelledQuestion], entries: Sequence[MethodRuns]
) -> tuple[MethodSummary, ...]:
    answers = [entry.answers for entry in entries]

    def scores(places: Sequence[int]) -> list[Scores]:
        own = [[[run[place] for place in places] for run in runs] for runs in answers]
        return compare(
            [items[at].key for at in places], [items[at].asked.group for at in places], own
        )

    operators = defaultdict(list)
    for place, item in enumerate(items):
        operators[item.asked.qa_type or "all"].append(place)
    overall = scores(range(len(items)))
    by_operator = {operator: scores(places) for operator, places in operators.items()}
    return tuple(
        MethodSummary(
            name=entry.name,
            model=entry.model,
            overall=overall[number],
            by_operator={operator: found[number] for operator, found in by_operator.items()},
            failed=sum(None in by_run for by_run in zip(*answers[number], strict=True)),
            unreadable=entry.unreadable,
            atoms=atom_scores(
                [a for result in entry.results for a in result.atoms], len(entry.runs)
            ),
            attribution=_attribution(items, entry, entries),
            selective=_selective(entry) if entry.abstains else None,
        )
        for number, entry in enumerate(entries)
    )


def known_mistakes(result: Result) -> tuple[str, ...] | None:
    """The atoms that the evidence had wrong. None if, for want of labels, that is unknown."""
    wrong = tuple(wrong_atoms(result))
    return wrong if wrong or all(atom.label is not None for atom in result.atoms) else None


def _answer(row: Row) -> Answer:
    return row if isinstance(row, tuple) else None if isinstance(row, Failure) else row.valid


def _most_allowed(item: LabelledQuestion) -> Row:
    try:
        problem = item.problem or problem_of(item.asked)
        return problem.solve(dict.fromkeys(problem.atoms, 0.5), "marginal").valid
    except RowError as error:  # from a saved file that has been edited
        return Failure(id=item.id, error=str(error))


def _attribution(
    items: Sequence[LabelledQuestion], entry: MethodRuns, entries: Sequence[MethodRuns]
) -> Attribution | None:
    """A baseline's misses are set against the atoms of the first method with the same model."""
    witnesses = [entry, *(e for e in entries if e.model == entry.model and not e.blind)]
    witness = next((one for one in witnesses if one.results), None)
    if not witness or (witness is not entry and entry.model is None):
        return None
    known = [known_mistakes(row) if isinstance(row, Result) else None for row in witness.runs[0]]
    if all(wrong is None for wrong in known):
        return None
    return attribute_misses(
        [
            MarkedItem(item.id, item.asked.group, answer != item.key, wrong)
            for item, answer, wrong in zip(items, entry.answers[0], known, strict=True)
            if wrong is not None and answer is not None
        ]
    )


def _selective(entry: MethodRuns) -> Selective:
    rows = (row for run in entry.runs for row in run if isinstance(row, Result | Pick))
    wrong = [row.valid != row.key for row in rows if not row.abstained]
    return Selective(
        answered=len(wrong) / sum(map(len, entry.runs)),
        error_when_answered=sum(wrong) / len(wrong) if wrong else None,
    )
