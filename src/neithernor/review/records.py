"""What a review says of a row and of its progress."""

from dataclasses import dataclass
from typing import Literal

from neithernor.review.labels import Label, Reason
from neithernor.review.stopping import Advice

AtomStatus = Literal["judged", "not stated", "not judged yet", "not needed"]


@dataclass(frozen=True)
class ReviewAtom:
    wording: str
    status: AtomStatus
    probability: float | None
    """The judge's, if the status is `judged`."""
    corrected: bool | None
    quote: str | None
    """The sentence that best supports it, if the judge thinks it true."""


@dataclass(frozen=True)
class ReviewRow:
    number: int
    """From 0, in the table's order."""
    text: str
    cells: dict[str, str]
    duplicates: tuple[int, ...]
    atoms: dict[str, ReviewAtom]
    probability: float | None
    """The rule's, with the corrections. None until the atoms that matter are judged."""
    decision: str | None
    missing: tuple[str, ...]
    """If the decision is `unsure`: the facts that could settle it, the most useful first."""
    label: Label | None
    reason: Reason
    error: str | None


@dataclass(frozen=True)
class Progress:
    rows: int
    """Without the `duplicates`, which are not shown."""
    duplicates: int
    included: int
    excluded: int
    skipped: tuple[int, ...]
    unread: int
    random: int
    """The labelled rows that are a random sample, on which a guarantee can be tested."""
    random_included: int
    judged: int
    can_undo: bool
    working: bool
    error: str | None
    """What stopped the judge or the learning. Labelling goes on, and each label tries it again."""
    advice: Advice | None
    """None when the aim is to calibrate."""
