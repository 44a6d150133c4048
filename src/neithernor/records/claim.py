"""What a judge is asked."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Literal

ClaimKind = Literal["answer", "statement", "text", "value"]
ValueType = Literal["number", "date", "text"]


@dataclass(frozen=True)
class ValueQuestion:
    """A value that a rule reads from a row's text."""

    ask: str
    type: ValueType
    column: str | None = None
    """The one column to read it from, in place of the row's whole text."""
    several: bool = False
    """Whether every occurrence is wanted, as for `sum`, `min`, `max` and `count`."""


@dataclass(frozen=True, slots=True)
class Claim:
    """An atom, with all that a judge may know of it. `question` and `passage` may be empty."""

    atom: str
    question: str = ""
    passage: str = ""
    _: KW_ONLY
    kind: ClaimKind = "statement"
    """An answer to the question, a statement in its light, a statement about the passage, or a
    question that asks for a value in the passage."""
    is_fact: bool = False
    """Whether the passage may leave it unknown. If not, it is false where the passage is silent."""
    value: ValueQuestion | None = None
    """For a value: its type, and whether several are wanted."""
    needs_state: bool = field(default=False, repr=False)
    """Whether its evidence must hold the model's hidden state, for a probe."""
    columns: tuple[str, ...] = field(default=(), repr=False)
    """The passage's columns apart, where it joins several."""
    beside: tuple["Claim", ...] = field(default=(), repr=False, compare=False)
    """The atoms that a model may read with the passage in one pass, this one included."""
