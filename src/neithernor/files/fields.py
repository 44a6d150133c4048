"""Which of a file's columns play which part in a question."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple

from neithernor.errors import RowError
from neithernor.files.cells import fold_name, listing
from neithernor.files.grids import Expected
from neithernor.files.layout import Layout

# Folded names, the preferred one first.
_NAMES = {
    "question": "question questiontext questionstem stem prompt query assertion",
    "choices": "choices options answerchoices answeroptions endings",
    "paragraph": "paragraph passage context article",
    "id": "id idx questionid qid no. q.no. qno questionnumber",
    "answer": "answer answerkey correctanswer correctoption correctchoice answerindex answeridx "
    "correct gold target",
    "qa_type": "qatype questiontype family",
}
_OWN_NAME = ("label", "valid", "group", "formulas", "constraints", "atom_labels", "scores")
_USUAL = {part: _NAMES.get(part, fold_name(part)).split() for part in (*_NAMES, *_OWN_NAME)}
# What the name of a field that we do not read may hold, where it is meant for one that we do.
_MEANT = {
    "paragraph": "(?<!question)text$|passage|paragraph|body|story|document|content|reading|abstract"
    "|background|scenario|premise|vignette|excerpt|extract|snippet|^(doc|para|case|evidence)$",
    "answer": "^(key|ans|solution|labels|answers|right.*|correct.*|gold.*|groundtruth)$",
}
_OPTIONAL = ("paragraph", "scores", "atom_labels", "formulas", "constraints", "answer", "label")
_OPTION = re.compile(r"(option|choice|answer|ending|opt|op|)\(?([a-z]|[0-9]{1,4})[.)]?")


class Fields(NamedTuple):
    """Where each part of a question is, as positions among the field names."""

    parts: dict[str, int]
    options: tuple[int, ...]
    """One per option, where no field lists them."""
    unused: dict[int, str]
    """The part for which each of some other fields looks meant."""


@lru_cache(maxsize=64)
def locate(names: tuple[str, ...], layout: Layout) -> Fields:
    folded = [fold_name(name) for name in names]

    def position(name: str) -> int | None:
        if names.count(name) == 1 and name not in _USUAL:
            return names.index(name)
        found = [index for index, other in enumerate(folded) if other == fold_name(name)]
        if len(found) > 1:
            raise RowError(f"{len(found)} fields are named {names[found[0]]!r}; rename all but one")
        return found[0] if found else None

    given = given_fields(layout)
    claimed = set(map(fold_name, given.values()))
    parts = {}
    for part, usual in _USUAL.items():
        if part in ("label", "valid") and "answer" in given:
            continue
        candidates = [given[part]] if part in given else [n for n in usual if n not in claimed]
        found = next((at for at in map(position, candidates) if at is not None), None)
        if found is not None:
            parts[part] = found

    if "choices" in given:
        options = [position(name.strip()) for name in given["choices"].split(",")]
    else:
        options = [position(name) for name in _option_columns(folded)]
    columns = tuple(index for index in options if index is not None)
    if "question" not in parts:
        raise RowError(missing("question", names, layout))
    if "choices" not in parts and not (columns and len(columns) == len(options)):
        raise RowError(missing("choices", names, layout))
    others = set(range(len(names))).difference(parts.values(), columns)
    unused = {at: meant for at in sorted(others) if (meant := _meant_for(folded[at], parts))}
    return Fields(parts, columns if len(columns) > 1 else (), unused)


def _meant_for(name: str, parts: dict[str, int]) -> str | None:
    if name in _USUAL["paragraph"]:
        return "paragraph"
    answered = not parts.keys().isdisjoint(("label", "valid", "answer"))
    for part in _OPTIONAL:
        if part in parts or (answered and part in ("answer", "label")):
            continue
        misspelt = get_close_matches(name, _USUAL[part], cutoff=0.8)
        if misspelt or (part in _MEANT and re.search(_MEANT[part], name)):
            return "answer" if part == "label" else part
    return None


def missing(part: str, names: Sequence[str], layout: Layout) -> str:
    given = given_fields(layout)
    wanted = repr(given[part]) if part in given else f"for the {part}"
    return f"no field {wanted} among {listing(names) or 'none'}; name it with --{part}-field"


def expected(layout: Layout) -> Expected:
    """How to recognise a question file's header: it names the question, at best the options too."""

    def names_of(part: str) -> set[str]:
        given = given_fields(layout).get(part)
        return set(map(fold_name, given.split(",") if given else _USUAL[part]))

    question, choices = names_of("question"), names_of("choices")

    def matches(cells: Sequence[str]) -> int:
        folded = {fold_name(cell) for cell in cells if len(cell) < 200}
        if not question & folded or (_headerless(cells) and not layout.question_field):
            return 0
        options = choices & folded or sum(bool(_OPTION.fullmatch(name)) for name in folded) > 1
        return 2 if options else 1

    return Expected(matches, _headerless)


def _headerless(cells: Sequence[str]) -> list[str] | None:
    """Column names for a row like MMLU's: the question, the options and an option's letter."""
    count = len(cells) - 2
    if count < 2 or not re.fullmatch("[A-Z]", letter := cells[-1].strip().upper()):
        return None
    # In the header `id,answer,question,A,B`, the last letter is a column's name.
    header = any(fold_name(cell) in _USUAL["question"] for cell in cells[:-1]) and (
        cells[-2].strip().upper() == chr(ord(letter) - 1)
    )
    if header or ord(letter) - ord("A") >= count:
        return None
    return ["question", *(f"option_{number + 1}" for number in range(count)), "answer"]


def given_fields(layout: Layout) -> dict[str, str]:
    """The fields that flags name, by their parts."""
    parts = ("question", "choices", "answer", "paragraph", "id")
    return {part: name for part in parts if (name := getattr(layout, f"{part}_field"))}


def _option_columns(folded: Sequence[str]) -> list[str]:
    """The longest series such as A, B, C or option_1, option_2, in its own order."""
    series: dict[tuple[str, bool], dict[int, str]] = {}
    for name in folded:
        if match := _OPTION.fullmatch(name):
            prefix, mark = match.groups()
            number = int(mark) if mark.isdigit() else ord(mark) - ord("a") + 1
            series.setdefault((prefix, mark.isdigit()), {})[number] = name
    best: list[str] = []
    for columns in series.values():
        number, run = 0 if 0 in columns else 1, []
        while number in columns:
            run.append(columns[number])
            number += 1
        if run and number + 1 in columns:
            raise RowError(
                f"the option column before {columns[number + 1]!r} is missing; add it, "
                "or list the columns with --choices-field"
            )
        if len(run) > max(len(best), 1):
            best = run
    return best
