"""A parsed question."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from neithernor.logic.formula import Formula, atoms_of

Syntax = Literal["auto", "operators", "exam", "plain"]


@dataclass(frozen=True)
class Reading:
    form: str
    """Which kind of question this was taken for, such as `operators` or `plain`."""
    options: tuple[Formula, ...]
    stem: str
    """What the model sees of the question beside each atom. May be empty."""
    atoms_are: Literal["answer", "statement"] = "answer"
    """Whether an atom is judged as an answer to the stem, or as true or false in its light."""
    constraints: tuple[Formula, ...] = ()
    notes: tuple[str, ...] = ()
    """Where the reading was uncertain, in words for the user."""
    own_words: Mapping[str, str] = field(default_factory=dict, hash=False)
    """For each numbered repeat, such as `six (2)`, the words that the model is asked about."""

    @property
    def atoms(self) -> tuple[str, ...]:
        return atoms_of((*self.options, *self.constraints))
