"""Rows in the shapes of published benchmarks and exam banks, under the usual field names."""

import re
from collections.abc import Mapping
from itertools import zip_longest
from typing import Any

from neithernor.files.cells import fold_name, text_of

Cells = dict[str, Any]

_INLINE_MARK = re.compile(r"\s+\(([A-Z1-9])\)\s+")
_LINE_MARK = re.compile(r"\n(?:\([A-Z]\)|-) ?")
_UNLISTED = (["True", "False"], ["Yes", "No"])
"""The options of BBH's tasks that list none."""


def usual_rows(cells: Cells, about: Mapping[str, Any]) -> list[Cells]:
    """Converts one row to questions with the usual fields. `about` holds the file's own fields."""
    named = {fold_name(name): name for name in cells}
    question = cells.get("question")
    if isinstance(question, dict) and "stem" in question:  # CommonsenseQA and ARC
        return [_marked(cells | question | {"question": question["stem"]})]
    if all(isinstance(cells.get(name), list) for name in ("questions", "options")):
        return _race(cells)
    if isinstance(cells.get("target_scores"), dict):
        return [_big_bench(cells, about)]
    if {"input", "target"} <= cells.keys() and not named.keys() & {"question", "prompt", "query"}:
        return [_bbh(text_of(cells["input"]), text_of(cells["target"])) | cells]
    if "isMultipleChoiceQuestion" in cells:  # ARC's CSV, with the options inside the question
        stem, *parts = _INLINE_MARK.split(text_of(question))
        choices = [{"label": m, "text": t} for m, t in zip(parts[::2], parts[1::2], strict=True)]
        if "".join(parts[::2]) in ("ABCDE"[: len(choices)], "12345"[: len(choices)]):
            return [_marked(cells | {"question": stem, "choices": choices})]
    if "assertion" in named and "reason" in named:
        field = named.get("question", "question")
        stem = text_of(cells.get(field))
        assertion, reason = text_of(cells[named["assertion"]]), text_of(cells[named["reason"]])
        if assertion and reason:
            stem += f"\nAssertion (A): {assertion}\nReason (R): {reason}"
        return [cells | {field: stem}]
    shared = {name: about[name] for name in ("paragraph", "passage", "context") if name in about}
    return [shared | cells]


def _marked(cells: Cells) -> Cells:
    """Reads the key as an option's label, even where it spells another option's text."""
    choices = cells["choices"] if isinstance(cells.get("choices"), list) else []
    marks = [choice.get("label") if isinstance(choice, dict) else "" for choice in choices]
    key = text_of(cells.get("answerKey", cells.get("AnswerKey")))
    return cells | {"label": marks.index(key)} if key and key in marks else cells


def _race(cells: Cells) -> list[Cells]:
    answers = cells["answers"] if isinstance(cells.get("answers"), list) else []
    passage = {"paragraph": cells.get("article"), "group": cells.get("id")}
    return [
        {"question": question, "choices": choices, "answer": answer and f"({answer})", **passage}
        | ({"id": f"{cells['id']}:{number}"} if "id" in cells else {})
        for number, (question, choices, answer) in enumerate(
            zip_longest(cells["questions"], cells["options"], answers), 1
        )
    ]


def _big_bench(cells: Cells, task: Mapping[str, Any]) -> Cells:
    """Joins a task's instructions to its input, without bare prefixes such as `Q:`."""
    prefixes = (text_of(task.get(f"example_{end}_prefix")) for end in ("input", "output"))
    before, after = (prefix if len(prefix.split()) > 2 else "" for prefix in prefixes)
    parts = [text_of(task.get("task_prefix")), before, text_of(cells.get("input")), after]
    scores = [s if isinstance(s, int | float) else 0 for s in cells["target_scores"].values()]
    right = [index for index, score in enumerate(scores) if score == max(scores) > 0]
    question = "\n".join(filter(None, map(str.strip, parts)))
    key = {"label": right[0]} if len(right) == 1 else {"valid": right}
    return {"question": question, "choices": list(cells["target_scores"]), **key}


def _bbh(text: str, target: str) -> Cells:
    stem, heading, options = text.rpartition("\nOptions:")
    if heading:
        return {"question": stem, "choices": _LINE_MARK.split(options)[1:], "answer": target}
    choices = next((pair for pair in _UNLISTED if target.capitalize() in pair), None)
    return {"question": text, "answer": target} | ({"choices": choices} if choices else {})
