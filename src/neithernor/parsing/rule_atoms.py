"""An atom of a rule file: its wording, its kind, its column and its judge."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import regex

from neithernor.errors import RowError
from neithernor.parsing.rule_files import section, text_of
from neithernor.records.setup import AtomKind
from neithernor.records.text import normal_wording

_JUDGES = ("model", "keywords", "regex")
_RUNS_CODE_OR_CALLS_OUT = ("judge", "base_url", "base-url")
MAX_REGEX_CHARACTERS = 5_000
MAX_REGEX_REPEATS = 100_000
"""`regex` unrolls counted repeats as it compiles, and no timeout covers that."""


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
        """Tells this atom from any other in a profile, a student or a review's labels."""
        return f"{self.statement} (in {self.column})" if self.column else self.statement

    @property
    def is_pattern(self) -> bool:
        return bool(self.judge and not self.judge.model)


def read_kind(if_unstated: Any) -> AtomKind | None:
    if if_unstated is None:
        return None
    kinds: dict[str, AtomKind] = {
        "unknown": "fact",
        "unsure": "fact",
        "false": "sign",
        "no": "sign",
    }
    if kind := kinds.get(str(if_unstated).strip().lower()):
        return kind
    raise RowError(f"`if_unstated` is unknown or false, not {if_unstated!r}")


def read_atom(name: str, spec: Any) -> AtomSpec:
    what = f"the atom {name!r}"
    if not isinstance(spec, Mapping):
        return AtomSpec(text_of(spec, what))
    if refused := [key for key in spec if str(key).lower() in _RUNS_CODE_OR_CALLS_OUT]:
        raise RowError(
            f"{what} has `{refused[0]}`, but a rule file never imports code or names a server. "
            "Give that to the command, or use `model`, `keywords` or `regex`"
        )
    try:
        parts = section(spec, ("text", *_JUDGES, "if_unstated", "column"))
        column = text_of(parts["column"], "`column`") if "column" in parts else None
        return AtomSpec(*_statement_and_judge(parts), read_kind(parts.get("if_unstated")), column)
    except RowError as error:
        raise RowError(f"in {what}, {error}") from None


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
    search_syntax = (
        r"\S (OR|AND|NEAR(/\d+)?|W/\d+|(?i:adj\d+)) \S|[a-z*] NOT \S",  # operators
        r"^[^/=]*\p{L}[?#]\p{L}[^/=]*$|\p{Ll}{3}\$\d*$",  # other wildcards
        r'^".+"$|\w ?\| ?\w|\[(?i:tiab|ti|tw|mesh|mh)[\w :]*\]|\.(mp|tw|ti|ab)(,\w\w)*\.$',
    )
    for keyword in keywords:
        if any(regex.search(syntax, keyword) for syntax in search_syntax):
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
