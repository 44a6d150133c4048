"""A value that was read from a text: its quotes, parsed as a number, a date or text."""

import re
from dataclasses import dataclass

from neithernor.comparisons.conventions import Readings
from neithernor.quantities.amounts import UNITS, unit_named


@dataclass(frozen=True)
class Value:
    cell: float | str | None
    """For the output's column. None for one number that is only bounded, as in "over 65"."""
    quotes: tuple[str, ...]
    """The text's own words."""
    occurrences: tuple[Readings, ...]


def unit_in(name: str) -> str | None:
    """The unit that a name or a question gives its numbers: `days_open`, "How old is she?"."""
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)).lower()
    # "Hours per week" are hours, and "sales in the last year" are no years.
    words = re.sub(
        r"\b(?:per|an?|each|every|this|that|last|next|past|the|what|which) \w+", "", words
    )
    for word in words.split():
        if (unit := unit_named(word)) and (word == unit or UNITS[unit][1] in ("mass", "length")):
            return unit if len(word) > 1 else None
    return "years" if re.search(r"(?i)how old|(?<![a-z])aged?(?![a-z])", name) else None
