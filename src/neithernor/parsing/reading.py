"""A parsed question, and the naming of its atoms."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from neithernor.logic.formula import Atom, Formula, atoms_of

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

    def noted(self, *notes: str) -> "Reading":
        return replace(self, notes=(*self.notes, *notes))


class AtomMaker:
    """Makes a distinct atom for each text. A repeated text gets a number."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)
        self._repeats = Counter[str]()
        self.notes: list[str] = []
        self.own_words: dict[str, str] = {}

    def __call__(self, text: str) -> Atom:
        name = text = text.strip() or "(blank)"
        while name in self._taken:
            self._repeats[text] += 1
            name = f"{text} ({self._repeats[text] + 1})"
        if name != text:
            self.notes.append(f"{brief(text)} is repeated, so the repeat is numbered.")
            self.own_words[name] = text
        self._taken.add(name)
        return Atom(name)

    def reading(self, form: str, options: Iterable[Formula], stem: str, *notes: str) -> Reading:
        """A reading of options that were made from these atoms."""
        notes = (*notes, *self.notes)
        return Reading(form, tuple(options), stem, notes=notes, own_words=self.own_words)


def brief(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:59] + "…")
