"""A value that a rule reads from a row's text."""

from dataclasses import dataclass
from typing import Literal

ValueType = Literal["number", "date", "text"]


@dataclass(frozen=True)
class ValueQuestion:
    ask: str
    type: ValueType
    column: str | None = None
    """The one column to read it from, in place of the row's whole text."""
    several: bool = False
    """Whether every occurrence is wanted, as for `sum`, `min`, `max` and `count`."""
