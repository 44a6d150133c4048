"""The columns that `screen` adds to a table, declared once for its writers and its readers."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from neithernor.errors import RunError


@dataclass(frozen=True)
class ScreenColumns:
    prefix: str
    rules: tuple[str, ...]
    """Their names. A lone rule's may be empty."""
    atoms: tuple[str, ...]
    values: Mapping[str, type] = field(default_factory=dict)
    """Their names, with the type of their cells."""
    has_outcome: bool = False
    has_missing: bool = True
    has_quotes: bool = False
    has_judged_by: bool = False

    def decision(self, rule: str) -> str:
        return self._of(rule, "outcome" if self.has_outcome else "decision")

    def missing(self, rule: str) -> str:
        return self._of(rule, "missing")

    def probability(self, rule: str) -> str:
        return self._of(rule, "probability")

    def decided_by(self, rule: str) -> str:
        return self._of(rule, "decided_by")

    def quotes(self, rule: str) -> str:
        return self._of(rule, "quotes")

    def atom(self, atom: str) -> str:
        return self.prefix + atom

    def judged_by(self) -> str:
        return self.prefix + "judged_by"

    def error(self) -> str:
        return self.prefix + "error"

    @property
    def types(self) -> dict[str, type]:
        """Every column, in the order written."""
        named = [(self.atom(name), kind) for name, kind in self.values.items()]
        for rule in self.rules:
            named.append((self.decision(rule), str))
            named.append((self.probability(rule), float))
            named.append((self.decided_by(rule), str))
            if self.has_missing:
                named.append((self.missing(rule), str))
            if self.has_quotes:
                named.append((self.quotes(rule), str))
        named += [(self.atom(atom), float) for atom in self.atoms]
        if self.has_judged_by:
            named.append((self.judged_by(), str))
        named.append((self.error(), str))
        counts = Counter(name for name, _ in named)
        if clashes := [name for name in counts if counts[name] > 1]:
            raise RunError(f"the result has a column {clashes[0]!r}. Rename that atom or value")
        return dict(named)

    def _of(self, rule: str, finding: str) -> str:
        return f"{self.prefix}{rule}.{finding}" if rule else self.prefix + finding
