"""Reads the `atoms`, `values`, `outcomes` and `examples` of a rule file."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar, get_args

import regex

from neithernor.errors import RowError
from neithernor.logic.formula import Formula, all_of, neither
from neithernor.parsing.rule_files import named, section, text_of
from neithernor.records.claim import ValueQuestion, ValueType
from neithernor.records.setup import AtomKind
from neithernor.records.text import normal_wording

UNSURE = "unsure"
OTHERWISE = "otherwise"
MAX_REGEX_CHARACTERS = 5_000
MAX_REGEX_REPEATS = 100_000
"""`regex` unrolls counted repeats as it compiles, and no timeout covers that."""
_JUDGES = ("model", "keywords", "regex")
_RUNS_CODE_OR_CALLS_OUT = ("judge", "base_url", "base-url")
_KINDS: dict[str, AtomKind] = {"unknown": "fact", "unsure": "fact", "false": "sign", "no": "sign"}
_SEARCH_SYNTAX = regex.compile(
    r"\S (OR|AND|NEAR(/\d+)?|W/\d+|(?i:adj\d+)) \S|[a-z*] NOT \S"  # operators
    r"|^[^/=]*\p{L}[?#]\p{L}[^/=]*$|\p{Ll}{3}\$\d*$"  # other wildcards
    r'|^".+"$|\w ?\| ?\w|\[(?i:tiab|ti|tw|mesh|mh)[\w :]*\]|\.(mp|tw|ti|ab)(,\w\w)*\.$'
)
_Key = TypeVar("_Key")
_Entry = TypeVar("_Entry")


@dataclass(frozen=True)
class AtomJudge:
    """What judges one atom in place of the run's judge. Exactly one field is set."""

    model: str | None = None
    keywords: tuple[str, ...] = ()
    regex: str | None = None


@dataclass(frozen=True)
class AtomSpec:
    statement: str
    judge: AtomJudge | None = None
    kind: AtomKind | None = None
    """As `if_unstated` declares it, if it does."""
    column: str | None = None
    """The one column to judge, in place of the row's whole text."""

    @property
    def wording(self) -> str:
        """The atom's key in a profile, a student or a review's labels."""
        return f"{self.statement} (in {self.column})" if self.column else self.statement

    @property
    def is_pattern(self) -> bool:
        return bool(self.judge and not self.judge.model)


@dataclass(frozen=True)
class RuleExample:
    """A row, with the decisions that its author expects."""

    text: str
    columns: Mapping[str, object]
    expect: Mapping[str, str]
    """By the rule's name, which is empty for a lone rule and for outcomes."""


def read_each(
    entries: Mapping[_Key, Any], noun: str, read: Callable[[Any], _Entry]
) -> dict[_Key, _Entry]:
    """Reads every entry of a section. An error says which entry it is about."""
    found = {}
    for key, entry in entries.items():
        try:
            found[key] = read(entry)
        except RowError as error:
            raise RowError(f"in {noun} {key!r}, {error}") from None
    return found


def read_kind(if_unstated: Any) -> AtomKind | None:
    kind = _KINDS.get(str(if_unstated).strip().lower())
    if not kind and if_unstated is not None:
        raise RowError(f"`if_unstated` is unknown or false, not {if_unstated!r}")
    return kind


def read_atom(spec: Any) -> AtomSpec:
    if not isinstance(spec, Mapping):
        return AtomSpec(text_of(spec, "the wording"))
    if refused := [key for key in spec if str(key).lower() in _RUNS_CODE_OR_CALLS_OUT]:
        raise RowError(
            f"`{refused[0]}` is refused: a rule file never imports code or names a server. "
            "Give that to the command, or use `model`, `keywords` or `regex`"
        )
    parts = section(spec, ("text", *_JUDGES, "if_unstated", "column"))
    column = text_of(parts["column"], "`column`") if "column" in parts else None
    return AtomSpec(*_statement_and_judge(parts), read_kind(parts.get("if_unstated")), column)


def _statement_and_judge(parts: Mapping[str, Any]) -> tuple[str, AtomJudge | None]:
    if len(given := [key for key in _JUDGES if key in parts]) > 1:
        raise RowError(f"`{given[0]}` and `{given[1]}` are two judges. Make an atom for each")
    if "keywords" in parts:
        judge = AtomJudge(keywords=_keywords(parts["keywords"]))
        test = "contains " + " or ".join(f'"{word}"' for word in judge.keywords)
    elif "regex" in parts:
        judge = AtomJudge(regex=_pattern(parts["regex"]))
        test = normal_wording(f"matches /{judge.regex}/")
    else:
        text = text_of(parts.get("text"), "`text`")
        return text, AtomJudge(model=text_of(parts["model"], "`model`")) if given else None
    if "text" in parts:
        return f"{text_of(parts['text'], '`text`')} ({test})", judge
    return f"the text {test}", judge


def _keywords(value: Any) -> tuple[str, ...]:
    words = [value] if isinstance(value, str) and "," not in value else value
    if not isinstance(words, list | tuple) or not words:
        raise RowError("`keywords` must be a list, as in `keywords: [refund, money back]`")
    spelled = (str(word) if type(word) is int else word for word in words)
    keywords = tuple(dict.fromkeys(text_of(word, "a keyword") for word in spelled))
    for keyword in keywords:
        if _SEARCH_SYNTAX.search(keyword):
            raise RowError(
                f"the keyword {keyword!r} looks like search syntax, but would be looked for letter "
                "by letter. List the alternatives, with * for any letters, as in `keywords: "
                "[refund, money back, wom*n]`. For AND or NOT, make an atom of each side. For "
                "exactly this text, use `regex`"
            )
    return keywords


def _pattern(value: Any) -> str:
    if not isinstance(value, str) or not value:
        raise RowError("`regex` must be text. Put it in single quotes")
    if "\b" in value:
        raise RowError(
            r"double quotes turned the \b of `regex` into a backspace. Use single quotes"
        )
    if len(value) > MAX_REGEX_CHARACTERS:
        raise RowError(f"`regex` is over {MAX_REGEX_CHARACTERS:,} characters. Split it into atoms")
    counts = regex.findall(r"(\)?)\s*\{\s*0*(\d{1,12})", value)
    of_groups = math.prod(max(1, int(count)) for bracket, count in counts if bracket)
    of_characters = sum(int(count) for bracket, count in counts if not bracket)
    if of_groups * max(1, of_characters) > MAX_REGEX_REPEATS:
        raise RowError(
            f"`regex` counts over {MAX_REGEX_REPEATS:,} repeats. Use + or smaller counts"
        )
    try:
        regex.compile(value)
    except (regex.error, RecursionError, ValueError, KeyError) as error:
        raise RowError(f"`regex` is no regular expression: {error}") from None
    return value


def read_value(spec: Any) -> ValueQuestion:
    if not isinstance(spec, Mapping):
        raise RowError("write `{ask: How old is the applicant?, type: number}`")
    parts = section(spec, ("ask", "type", "column"))
    types: dict[str, ValueType] = {one: one for one in get_args(ValueType)}
    if not (kind := types.get(str(parts.get("type")).strip().lower())):
        raise RowError(f"give a `type`: one of {', '.join(types)}")
    column = text_of(parts["column"], "`column`") if "column" in parts else None
    return ValueQuestion(text_of(parts.get("ask"), "`ask`"), kind, column)


def read_outcomes(entries: Any) -> dict[str, Any]:
    """Each outcome's condition as it was written. The last may be `OTHERWISE`."""
    if isinstance(entries, list) and all(isinstance(one, Mapping) for one in entries):
        pairs = [pair for one in entries for pair in one.items()]
        entries = dict(pairs)
        if len(entries) < len(pairs):
            raise RowError("an outcome is listed twice. Join its conditions with OR")
    conditions = named({"outcomes": entries}, "outcomes")
    if UNSURE in map(str.lower, conditions):
        raise RowError(f"`{UNSURE}` is what an undecided row gets. Name that outcome otherwise")
    for number, (name, spec) in enumerate(conditions.items(), 1):
        if str(spec).strip(" .").lower() in (OTHERWISE, "else"):
            if number < len(conditions) or number == 1:
                raise RowError("`otherwise` is for the last of several outcomes. Move it there")
            conditions[name] = OTHERWISE
    return conditions


def winning(conditions: Mapping[str, Formula | None]) -> dict[str, Formula]:
    """For each outcome, the formula for "it holds, and no earlier one does". None always holds."""
    formulas: dict[str, Formula] = {}
    earlier: list[Formula] = []
    for name, condition in conditions.items():
        if condition is None:
            formulas[name] = neither(*earlier)
        else:
            formulas[name] = all_of(condition, neither(*earlier)) if earlier else condition
            earlier.append(condition)
    return formulas


def read_examples(
    entries: Any, rules: Collection[str], answers: Collection[str]
) -> tuple[RuleExample, ...]:
    """Reads the `examples`. `answers` are the decisions that one of the `rules` can give."""
    if not isinstance(entries, list | tuple):
        raise RowError("`examples` is a list, as in `- {text: I am 12., expect: no}`")
    numbered = dict(enumerate(entries, 1))
    examples = read_each(numbered, "example", lambda entry: _example(entry, rules, answers))
    return tuple(examples.values())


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
