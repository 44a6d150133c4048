"""A question with its options and, where known, its answer."""

from string import ascii_uppercase
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from neithernor.limits import MAX_OPTIONS

Probability = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]
Id = int | str


class Question(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    question: str
    choices: tuple[str, ...] = Field(min_length=1, max_length=MAX_OPTIONS)
    id: Id | None = None
    paragraph: str | None = None
    label: int | None = None
    """The right option, counted from 0."""
    valid: tuple[int, ...] | None = None
    """The right options, where there may be several or none."""
    qa_type: str | None = None
    group: Id | None = None
    formulas: tuple[str, ...] | None = None
    constraints: tuple[str, ...] = ()
    atom_labels: dict[str, bool] = {}
    scores: dict[str, Probability] = {}
    origin: str | None = Field(default=None, exclude=True)
    """Where it was read, such as `exam.csv, line 7`, for error messages."""

    @model_validator(mode="after")
    def _fits_its_choices(self) -> Self:
        count = len(self.choices)
        for index in self.key or ():
            if not 0 <= index < count:
                raise ValueError(f"label {index} is out of range: use 0 to {count - 1}")
        if self.formulas is not None and len(self.formulas) != count:
            raise ValueError(f"{len(self.formulas)} formulas for {count} choices: give one each")
        return self

    @property
    def key(self) -> tuple[int, ...] | None:
        """The right options in order, or None where they are not known."""
        if self.valid is not None:
            return tuple(sorted(set(self.valid)))
        return None if self.label is None else (self.label,)

    @property
    def group_key(self) -> tuple[str, ...]:
        """Identifies the question's group. Items of one group are not independent."""
        if self.group is not None:
            return (str(self.group),)
        return (self.paragraph or "", self.question)


def letter(index: int) -> str:
    """An option's name: A to Z, and beyond that AA, AB and so on."""
    return ("", *ascii_uppercase)[index // 26] + ascii_uppercase[index % 26]
