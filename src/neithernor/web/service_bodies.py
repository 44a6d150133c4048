"""What the service's requests and replies hold."""

from dataclasses import fields
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model

from neithernor.limits import MAX_OPTIONS
from neithernor.records.provenance import Provenance
from neithernor.records.question import Probability
from neithernor.tables.settings import ScreenSettings

Row = dict[str, Any]


class _Request(BaseModel):
    """Its fields are the only keywords that a request can give to the Python API."""

    model_config = ConfigDict(extra="forbid", strict=True)


class Ask(_Request):
    question: str = Field(examples=["What is kept in a refrigerator?"])
    options: list[str] = Field(
        min_length=1,
        max_length=MAX_OPTIONS,
        examples=[["milk AND cheese", "NEITHER milk NOR eggs"]],
    )
    context: str | None = Field(None, description="A passage that the question is about.")
    constraints: list[str] = Field([], description="Formulas that are known to hold.")
    scores: dict[str, Probability] | None = Field(None, description="Your own, by atom.")


class _Rows(_Request):
    rows: list[Row] = Field(examples=[[{"id": 1, "message": "The lid came cracked."}]])
    rule: str | dict[str, Any] = Field(
        description="A rule's text, a mapping like a rule file's, or a name given at the start.",
        examples=["the product is damaged AND NOT the customer is content"],
    )
    text: str | Annotated[list[str], Field(min_length=1)] = Field(
        description="The column or columns to judge.", examples=["message"]
    )


_SETTINGS: dict[str, Any] = {
    one.name: (one.type, Field(one.default, description=one.metadata["about"]))
    for one in fields(ScreenSettings)
    if one.metadata["served"]
}
if TYPE_CHECKING:
    Screen = _Rows
else:
    Screen = create_model("Screen", __base__=_Rows, **_SETTINGS)


class ScreenedRows(BaseModel):
    rows: list[Row] = Field(description="The rows as given, with the decisions as further cells.")
    warnings: list[str]
    record: Provenance = Field(description="The rule, the judge and the release that decided.")


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class ProblemDetails(BaseModel):
    detail: str = Field(description="The cause, and the remedy.")
