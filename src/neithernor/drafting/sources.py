"""Remembers which sentence each atom came from, and what in it the user should check."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from neithernor.drafting.clauses import clause_of
from neithernor.drafting.words import key, words_of
from neithernor.logic.formula import Atom
from neithernor.records.text import normal_wording

LOGIC_LEFT = "an atom stays whole, so its 'and' or 'or' is left to the model. Split it if need be"
LONG_ATOM = "an atom is long. Shorten it to what the text would state"
NO_STATEMENT = "an atom may be no whole statement. Give it a subject and a verb"
_MOST_WORDS = 30


@dataclass(eq=False)
class Source:
    text: str
    doubts: list[str] = field(default_factory=list)


@dataclass
class Sources:
    read: list[Source] = field(default_factory=list)
    """Every sentence, in order, whether or not it gave an atom."""
    of_atom: dict[str, list[Source]] = field(default_factory=dict)
    _open: list[Source] = field(default_factory=list)

    @contextmanager
    def reading(self, text: str) -> Iterator[None]:
        """An item within the sentence being read belongs to that sentence."""
        is_within = bool(self._open) and text.lower() in self._open[-1].text.lower()
        known = next((one for one in reversed(self.read[-50:]) if one.text == text), None)
        source = self._open[-1] if is_within else known or Source(text)
        if not (is_within or known):
            self.read.append(source)
        self._open.append(source)
        try:
            yield
        finally:
            self._open.pop()

    @property
    def current(self) -> Source:
        return self._open[-1]

    def doubt(self, doubt: str) -> None:
        if doubt and doubt not in self._open[-1].doubts:
            self._open[-1].doubts.append(doubt)

    def atom(self, text: str) -> Atom:
        atom = Atom(normal_wording(text))
        sources = self.of_atom.setdefault(atom.text, [])
        sources += [self._open[-1]] * (self._open[-1] not in sources)
        return atom

    def adopt(self, original: str, parts: Iterable[str]) -> None:
        """Atoms that replace another come from its sentences."""
        for part in parts:
            self.of_atom.setdefault(part, list(self.of_atom[original]))

    def mark(self, atom: str, doubt: str) -> None:
        doubts = self.of_atom[atom][0].doubts
        doubts += [doubt] * (bool(doubt) and doubt not in doubts)


def fault_of(atom: str) -> str:
    """Why the atom is no plain statement, if it is not."""
    if len(atom) > 1_000:
        return LONG_ATOM
    words = words_of(atom)
    if any(key(word) in ("or", "nor", "unless", "except", "but", "and") for word in words):
        return LOGIC_LEFT
    if len(words) > _MOST_WORDS:
        return LONG_ATOM
    return "" if clause_of(words) else NO_STATEMENT
