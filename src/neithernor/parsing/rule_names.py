"""Resolves the names in a rule file's formulas to its atoms and sub-rules."""

import difflib
import re
from collections.abc import Collection, Mapping
from graphlib import CycleError, TopologicalSorter

from neithernor.errors import RowError
from neithernor.logic.formula import Atom, Formula
from neithernor.parsing.operators import is_comparison_like

_JOINS = re.compile(
    r"(?i)[,;&|+/!~^()\[\]]|[-=]>|\b(?:and|or|not|neither|nor|xor|nand|but|unless|except|without"
    r"|with|plus|minus|if|iff|then|implies|either|both)\b"
)


class RuleNames:
    def __init__(self, wordings: Mapping[str, str], rules: Collection[str], strict: bool) -> None:
        """With `strict`, a lone word is a name or a Boolean column, and never a statement."""
        self._strict = strict
        self._exact = {text: name for name, text in wordings.items()}
        self._exact |= {name: name for name in (*rules, *wordings)}
        self._folded: dict[str, list[str]] = {}
        for name in dict.fromkeys((*wordings, *rules)):
            self._folded.setdefault(name.casefold(), []).append(name)
        self._atoms = set(wordings)

    def resolved(self, formula: Formula) -> Formula:
        return formula.substitute({atom: Atom(self._meant(atom)) for atom in formula.atoms})

    def mentioned_in(self, text: str) -> list[str]:
        """The names that stand between commas or logic words, as if they were operands."""
        if is_comparison_like(text):
            return []
        return [part for part in _parts(text) if part.casefold() in self._folded]

    def _meant(self, text: str) -> str:
        if text in self._exact:
            return self._exact[text]
        if not self._strict:
            return text
        alike = self._folded.get(text.casefold(), [])
        alike = [name for name in alike if name in self._atoms] or alike
        if len(alike) > 1:
            raise RowError(f"{text!r} could mean {alike[0]!r} or {alike[1]!r}. Rename one of them")
        if alike:
            return alike[0]
        if is_comparison_like(text):
            return text
        self._refuse_mistake(text)
        # Written as a comparison, a lone word is refused where the table has no such column.
        return text if " " in text else self._exact.get(f"{text} == true", f"{text} == true")

    def _refuse_mistake(self, text: str) -> None:
        names, parts = self.mentioned_in(text), _parts(text)
        words = [word.casefold() for part in parts for word in part.split()]
        only_lone_words = all(" " not in part or part in names for part in parts)
        if len(names) > 1 or (names and only_lone_words) or {*words} <= self._folded.keys():
            raise RowError(
                f"{text!r} would be one atom. Write AND, OR, NOT or UNLESS in capitals, or write "
                "a list, as in `include: [first, second]`"
            )
        close = difflib.get_close_matches(text.casefold(), self._folded, 1, 0.75)
        if " " not in text and close:
            raise RowError(
                f"there is no atom named {text!r}. Did you mean {self._folded[close[0]][0]!r}? "
                f"If it is a column, write `{text} == true`"
            )


def _parts(text: str) -> list[str]:
    return [part.strip() for part in _JOINS.split(text) if part.strip()]


def expanded(rules: Mapping[str, Formula]) -> dict[str, Formula]:
    """Each rule with the rules that it names written out."""
    uses = {name: [atom for atom in rule.atoms if atom in rules] for name, rule in rules.items()}
    try:
        order = list(TopologicalSorter(uses).static_order())
    except CycleError as error:
        cycle = " -> ".join(reversed(error.args[1]))
        raise RowError(f"these rules form a cycle: {cycle}. Take one out of it") from None
    done: dict[str, Formula] = {}
    for name in order:
        done[name] = rules[name].substitute(done)
    return done
