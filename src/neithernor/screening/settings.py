"""What a user can choose about screening. Commands turn these fields into flags."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ScreenSettings:
    prefix: str = ""
    """Goes before the name of every column that is added."""
    lazy: bool = False
    """Ask the most informative atom first, and stop once the rest would not change the decision."""
    chunk_size: int | None = None
    """Judge longer texts in overlapping parts of this many characters. An atom takes its highest
    score."""
