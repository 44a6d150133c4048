"""Flags that several commands share."""

from dataclasses import fields, make_dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter

from neithernor.cluster.settings import EngineSettings
from neithernor.evaluation.settings import BuildSettings
from neithernor.files.layout import Layout, Source
from neithernor.judges.settings import JudgeSettings
from neithernor.questions.settings import LogicSettings, ReadingSettings
from neithernor.review.settings import ReviewSettings
from neithernor.tables.settings import DecisionSettings, ScreenSettings, TextSettings

_INPUT, _MODEL, _LOGIC = (Group(name, sort_key=1) for name in ("Input", "Model", "Logic"))


def _flags_of(settings: type, group: Group | str = "Parameters") -> Any:
    """A flag for each setting. A command's argument of this type is None if none is given.

    There is always a `group`, since Cyclopts leaves a flag without one out of the help.
    """
    declared = []
    for one in fields(settings):
        narrower, about = one.metadata["flag"], one.metadata["about"]
        kind, default = (narrower | None, None) if narrower else (one.type, one.default)
        if about:
            declared.append((one.name, Annotated[kind, Parameter(help=about)], default))
    flags = make_dataclass(settings.__name__, declared, frozen=True, kw_only=True)
    flags.__module__ = __name__  # or Cyclopts takes it for a built-in type
    return Annotated[flags | None, Parameter(name="*", group=group)]


def given(*groups: Any) -> dict[str, Any]:
    """The flags as the keywords of the Python API."""
    every = (pair for flags in groups if flags for pair in vars(flags).items())
    return {name: value for name, value in every if value is not None}


ModelFlags: Any = _flags_of(JudgeSettings, _MODEL)
LogicFlags: Any = _flags_of(LogicSettings, _LOGIC)
ReadingFlags: Any = _flags_of(ReadingSettings)
TextFlags: Any = _flags_of(TextSettings)
DecisionFlags: Any = _flags_of(DecisionSettings)
ScreenFlags: Any = _flags_of(ScreenSettings)
ReviewFlags: Any = _flags_of(ReviewSettings)
BuildFlags: Any = _flags_of(BuildSettings)

File = Annotated[
    str,
    Parameter(
        allow_leading_hyphen=True,
        help="JSON Lines, JSON, CSV, TSV, Parquet, xlsx, RIS or nbib; - for standard input.",
    ),
]
LayoutFlags = Annotated[Layout, Parameter(name="*", group=_INPUT)]
SourceFlags = Annotated[Source, Parameter(name="*", group=_INPUT)]
EngineFlags = Annotated[EngineSettings, Parameter(name="*", group="Cluster")]
ProfileFlag = Annotated[
    str | None,
    Parameter(group=_MODEL, help="A profile's file, a shipped one's name, or none for raw scores."),
]
DryRun = Annotated[
    bool, Parameter(group=_MODEL, help="Only count the calls and tokens that this would take.")
]
Output = Annotated[
    Path | None,
    Parameter(
        alias="-o", allow_leading_hyphen=True, help="Where to write. By default, standard output."
    ),
]
# It has a default so that the error for leaving it out can list the table's columns.
Text = Annotated[tuple[str, ...], Parameter(help="The column to judge: required, and repeatable.")]
Rule = Annotated[str, Parameter(help="A formula, or a YAML or TOML file of rules.")]
Labels = Annotated[
    tuple[str, ...],
    Parameter(
        help="The column with the rule's labels, or NAME=COLUMN for a named rule or an atom. May "
        "be repeated. By default, columns named like the atoms and rules, or `label`."
    ),
]
AtomsFlag = Annotated[
    str | None, Parameter(help="A table of gold statuses: question, atom, holds.")
]
Json = Annotated[bool, Parameter(help="Print JSON.")]
Report = Annotated[Path | None, Parameter(help="Also write an HTML report.")]
MaxError = Annotated[
    float | None,
    Parameter(help="Hold back doubtful answers so that at most this share of the rest is wrong."),
]

LAYOUT, SOURCE, ENGINE = Layout(), Source(), EngineSettings()
