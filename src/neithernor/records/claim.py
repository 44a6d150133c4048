"""What a judge is asked."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal

ClaimKind = Literal["answer", "statement", "text"]


@dataclass(frozen=True, slots=True)
class Claim:
    """An atom, with all that a judge may know of it. `question` and `passage` may be empty."""

    atom: str
    question: str = ""
    passage: str = ""
    _: KW_ONLY
    kind: ClaimKind = "statement"
    """An answer to the question, a statement in its light, or a statement about the passage."""
    supplied: float | None = field(default=None, repr=False)
    """The score that came with the question. Such a claim reaches no other judge."""
    columns: tuple[str, ...] = field(default=(), repr=False)
    """The passage's columns apart, where it joins several."""
    cells: Mapping[str, object] = field(default_factory=dict, repr=False, compare=False)
    """The row's cells, for a comparison."""
