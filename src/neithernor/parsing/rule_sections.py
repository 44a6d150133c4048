"""The `values`, `outcomes` and `examples` of a rule file."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, get_args

from neithernor.errors import RowError
from neithernor.logic.formula import Formula, all_of, neither
from neithernor.parsing.rule_files import named, section, text_of
from neithernor.records.values import ValueQuestion, ValueType

UNSURE = "unsure"
_OTHERWISE = ("otherwise", "else")


@dataclass(frozen=True)
class RuleExample:
    """A row, with the decisions that its author expects."""

    text: str
    columns: Mapping[str, object]
    expect: Mapping[str, str]
    """By the rule's name, which is empty for a lone rule and for outcomes."""


def read_value(name: str, spec: Any) -> ValueQuestion:
    types: dict[str, ValueType] = {one: one for one in get_args(ValueType)}
    try:
        if not isinstance(spec, Mapping):
            raise RowError("write `{ask: How old is the applicant?, type: number}`")
        parts = section(spec, ("ask", "type", "column"))
        if not (kind := types.get(str(parts.get("type")).strip().lower())):
            raise RowError(f"give a `type`: one of {', '.join(types)}")
        column = text_of(parts["column"], "`column`") if "column" in parts else None
        return ValueQuestion(text_of(parts.get("ask"), "`ask`"), kind, column)
    except RowError as error:
        raise RowError(f"in the value {name!r}, {error}") from None


def read_outcomes(entries: Any) -> tuple[dict[str, Any], str | None]:
    """Each outcome's condition as it was written, and the name of the `otherwise` outcome."""
    if isinstance(entries, list) and all(isinstance(one, Mapping) for one in entries):
        pairs = [pair for one in entries for pair in one.items()]
        if len(entries := dict(pairs)) < len(pairs):
            raise RowError("an outcome is listed twice. Join its conditions with OR")
    conditions = named({"outcomes": entries}, "outcomes")
    if UNSURE in map(str.lower, conditions):
        raise RowError(f"`{UNSURE}` is what an undecided row gets. Name that outcome otherwise")
    rest = [
        name for name, spec in conditions.items() if str(spec).strip(" .").lower() in _OTHERWISE
    ]
    if not rest:
        return conditions, None
    if rest != list(conditions)[-1:] or len(conditions) == 1:
        raise RowError("`otherwise` is for the last of several outcomes. Move it there")
    del conditions[rest[0]]
    return conditions, rest[0]


def winning(conditions: Mapping[str, Formula], otherwise: str | None) -> dict[str, Formula]:
    """For each outcome, the formula for "it holds, and no earlier one does"."""
    formulas: dict[str, Formula] = {}
    earlier: list[Formula] = []
    for name, condition in conditions.items():
        formulas[name] = all_of(condition, neither(*earlier)) if earlier else condition
        earlier.append(condition)
    if otherwise:
        formulas[otherwise] = neither(*earlier)
    return formulas


def read_examples(
    entries: Any, rules: Collection[str], answers: Collection[str]
) -> tuple[RuleExample, ...]:
    """`answers` are what one of the `rules` can decide."""
    if not isinstance(entries, list | tuple):
        raise RowError("`examples` is a list, as in `- {text: I am 12., expect: no}`")
    examples = []
    for number, entry in enumerate(entries, 1):
        try:
            examples.append(_example(entry, rules, answers))
        except RowError as error:
            raise RowError(f"in example {number}, {error}") from None
    return tuple(examples)


def _example(entry: Any, rules: Collection[str], answers: Collection[str]) -> RuleExample:
    if not isinstance(entry, Mapping):
        raise RowError("give a `text` and what you `expect`")
    try:
        parts = section(entry, ("text", "columns", "expect"))
    except RowError as error:
        raise RowError(f"{error}. In YAML, quote a text that holds a comma") from None
    text, columns = parts.get("text", ""), parts.get("columns") or {}
    if not isinstance(text, str) or not isinstance(columns, Mapping):
        raise RowError("`text` must be text, and `columns` cells by name")
    expect = parts.get("expect")
    if not isinstance(expect, Mapping) and len(rules) == 1:
        expect = dict.fromkeys(rules, expect)
    if not (isinstance(expect, Mapping) and expect and all(name in rules for name in expect)):
        raise RowError(f"`expect` gives a decision by the rule's name: {', '.join(rules)}")
    return RuleExample(text, columns, {name: _answer(one, answers) for name, one in expect.items()})


def _answer(written: Any, answers: Collection[str]) -> str:
    word = str(written).strip().casefold()
    by_word = {answer.casefold(): answer for answer in answers}
    if answer := by_word.get(word) or by_word.get({"true": "yes", "false": "no"}.get(word, "")):
        return answer
    raise RowError(f"`expect` is one of {', '.join(answers)}, not {written!r}")
