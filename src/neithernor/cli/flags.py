"""Flags that several commands share."""

from pathlib import Path
from typing import Annotated

from cyclopts import Group, Parameter

from neithernor.cluster.settings import EngineSettings
from neithernor.files.layout import Layout, Source
from neithernor.reasoner.settings import LogicSettings, ModelSettings

_INPUT, _MODEL, _LOGIC = (Group(name, sort_key=1) for name in ("Input", "Model", "Logic"))

File = Annotated[
    str,
    Parameter(
        allow_leading_hyphen=True,
        help="JSON Lines, JSON, CSV, TSV, Parquet or xlsx; - for standard input.",
    ),
]
LayoutFlags = Annotated[Layout, Parameter(name="*", group=_INPUT)]
SourceFlags = Annotated[Source, Parameter(name="*", group=_INPUT)]
ModelFlags = Annotated[ModelSettings, Parameter(name="*", group=_MODEL)]
LogicFlags = Annotated[LogicSettings, Parameter(name="*", group=_LOGIC)]
EngineFlags = Annotated[EngineSettings, Parameter(name="*", group="Cluster")]
ProfileFlag = Annotated[
    str | None, Parameter(group=_MODEL, help="A profile's file, or the name of a shipped one.")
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
AtomsFlag = Annotated[
    str | None, Parameter(help="A table of gold statuses: question, atom, holds.")
]
Json = Annotated[bool, Parameter(help="Print JSON in place of the readable form.")]
Report = Annotated[Path | None, Parameter(help="Also write a report as one HTML page.")]
MaxError = Annotated[
    float | None,
    Parameter(help="Hold back doubtful answers so that at most this share of the rest is wrong."),
]

LAYOUT, SOURCE, MODEL, LOGIC = Layout(), Source(), ModelSettings(), LogicSettings()
ENGINE = EngineSettings()
