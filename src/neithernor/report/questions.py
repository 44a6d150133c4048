"""The page of answered questions."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from pydantic import ValidationError

from neithernor.errors import RowError
from neithernor.evaluation.summary import Evaluation
from neithernor.evaluation.tabulate import CONTROL, known_mistakes
from neithernor.parsing.operators import parse_formula
from neithernor.questions.changes import smallest_change
from neithernor.records.display import letters
from neithernor.records.question import letter
from neithernor.records.result import Failure, Pick, Result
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

Others = list[tuple[str, str, bool]]
"""Each other method's name, its answer, and whether that is right."""


def evaluation_page(evaluation: Evaluation) -> str:
    rows = evaluation.results
    answered = [row for row in rows if not isinstance(row, Failure)]
    results = [row for row in answered if isinstance(row, Result)]
    rated = [(row, row.confidence) for row in answered if row.confidence is not None]
    counts = {"unsure": sum(map(_is_unsure, answered))}
    if results:
        counts["overruled"] = sum(any(a.overruled for a in row.atoms) for row in results)
    unanswered = Counter(_failure_flag(row) for row in rows if isinstance(row, Failure))
    content = Content(
        kind="questions",
        total=len(rows),
        items=map(_item, rows, _others(evaluation)),
        counts=counts | {"failed": 0} | unanswered,
        confidences=[confidence for _, confidence in rated],
        answers=[Forecast(p, row.valid == row.key) for row, p in rated if row.key is not None],
        atoms=[
            Forecast(atom.probability, atom.label)
            for row in results
            for atom in row.atoms
            if atom.label is not None
        ],
        methods=evaluation.methods,
        runs=evaluation.runs,
        warnings=evaluation.warnings,
        thresholds=list(_thresholds(answered)),
    )
    return render(content)


def _thresholds(answered: Sequence[Result | Pick]) -> Iterator[str]:
    held = Counter(row.threshold for row in answered if row.abstained)
    for threshold, total in Counter(row.threshold for row in answered).items():
        count = f"{held[threshold]:,} of {total:,} answers were held back"
        if threshold is not None:
            yield f"The profile abstains below a confidence of {threshold:.3f}: {count}."
        elif held[None]:
            most = max(row.confidence or 0 for row in answered if row.abstained)
            yield f"{count}, the most confident of them at {most:.3f}."


def _others(evaluation: Evaluation) -> Iterator[Others]:
    """The other methods' answers to each listed item, without the control's."""
    listed = len(evaluation.results)
    by_item = defaultdict[int, Others](list)
    for line in evaluation.saved[listed:]:
        if line.method != CONTROL and line.run == 0:
            row = line.row
            by_item[line.item].append(
                (line.method, "failed", False)
                if isinstance(row, Failure)
                else (line.method, letters(row.valid), row.valid == row.key)
            )
    return (by_item[one.item] for one in evaluation.saved[:listed])


def _is_unsure(row: Result | Pick) -> bool:
    return row.abstained or (row.confidence is not None and row.confidence < 0.5)


def _failure_flag(row: Failure) -> str:
    """Labels a failed item. One with no right answer is no failure of the method."""
    return "unlabelled" if row.asked and row.asked.key is None else "failed"


def _item(row: Result | Pick | Failure, others: Others) -> Item:
    item: Item = {"id": "" if row.id is None else str(row.id)}
    if others:
        item["others"] = others
    if isinstance(row, Failure):
        item |= {"text": row.error, "group": None, "flags": [_failure_flag(row)]}
        if row.asked:
            item |= {"text": row.asked.question, "group": row.asked.qa_type, "notes": [row.error]}
        return item
    wrong = row.key is not None and row.valid != row.key
    flags = {
        "wrong": wrong,
        "unsure": _is_unsure(row),
        "overruled": isinstance(row, Result) and any(atom.overruled for atom in row.atoms),
        "disputed": any(answer != letters(row.valid) for _, answer, _ in others),
    }
    notes = list(row.notes)
    if row.abstained:
        notes.insert(0, "Abstained: this answer was held back.")
    item |= {
        "text": row.question,
        "group": row.qa_type,
        "answer": letters(row.valid),
        "key": None if row.key is None else letters(row.key),
        "probability": row.confidence and short(row.confidence),
        "flags": [flag for flag, is_set in flags.items() if is_set],
        "notes": notes,
    }
    if row.support is not None and (isinstance(row, Pick) or row.expect != "any"):
        item["support"] = short(row.support)
    if isinstance(row, Pick):
        notes.append("Only the answer was saved. Results in a .jsonl file hold the reasons too.")
        return item
    if wrong and (mistaken := known_mistakes(row)) is not None:
        notes.append(
            "Wrong evidence: the model is on the wrong side of an atom's label."
            if mistaken
            else "Wrong composition: the model had every atom right."
        )
    item["atoms"] = [
        AtomView(
            a.text, short(a.probability), a.holds, a.label, short(a.score), a.decisive, a.overruled
        )
        for a in row.atoms
    ]
    if row.passage:
        item["passage"] = row.passage
    return item | _logic(row)


def _logic(row: Result) -> Item:
    places = {atom.text: place for place, atom in enumerate(row.atoms)}
    holds = {atom.text: atom.holds for atom in row.atoms}
    try:
        options = [
            OptionView(
                letter(place),
                option.text,
                short(option.probability),
                place in row.valid,
                place in (row.key or ()),
                tree(parse_formula(option.formula), places, holds),
            )
            for place, option in enumerate(row.options)
        ]
        return {
            "options": options,
            "constraints": [tree(parse_formula(one), places, holds) for one in row.constraints],
        } | _changes(row, places)
    except (RowError, KeyError, ValidationError):
        return {"notes": ["The saved formulas do not fit the saved atoms. Run solve again."]}


def _changes(row: Result, places: Mapping[str, int]) -> Item:
    """The change that corrects a wrong answer, or that changes any other."""
    is_wrong = row.key is not None and row.key != row.valid
    found = smallest_change(row, row.key if is_wrong else None)
    spelled = found and flip(letters(found.valid), found.before, found.after, places)
    return {"fix" if is_wrong else "flip": spelled}
