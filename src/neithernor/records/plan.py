"""How an atom of a rule is put to a model. A profile or a student keeps it as it was fitted."""

from neithernor.records.setup import AtomKind
from neithernor.records.stored import Stored


class AtomPlan(Stored):
    kind: AtomKind = "sign"
    parts: tuple[str, ...] = ()
    """The statements that the model is asked: one for each item of a list, or the atom's own."""
    needs_all: bool = False
    """Whether every part must hold, or any."""
    column: str | None = None
