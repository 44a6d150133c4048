"""What `solve` writes: one result or one failure per question."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from neithernor.errors import RowError
from neithernor.records.display import html_line, html_table, letters, shortened
from neithernor.records.question import Id, Question, letter

T = TypeVar("T")
NONE_FITS, MANY_FIT = "No option seems to fit", "Several options seem to fit"

_IF_SET = Field(exclude_if=lambda value: value in (None, ()))


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class OptionResult(Record):
    text: str
    formula: str
    probability: float


class AtomResult(Record):
    text: str
    score: float
    """The raw evidence."""
    probability: float
    """The evidence after calibration."""
    posterior: float
    """The probability once the expected number of valid options and the constraints are known."""
    holds: bool
    decisive: bool
    """One of a smallest set of atoms whose statuses alone settle which options are valid."""
    overruled: bool
    """The logic set `holds` against the side that `probability` is on."""
    label: bool | None = None
    judged_by: Annotated[str | None, _IF_SET] = None
    """With `--escalate`: `model`, `stronger judge` or `supplied`."""


class Flip(Record):
    """The smallest change of evidence that would change the answer."""

    probabilities: dict[str, float]
    valid: tuple[int, ...]


class Asked(Record):
    """The fields of a question that an evaluation needs, whether or not it was answered."""

    question: str
    key: tuple[int, ...] | None
    qa_type: str | None
    group: str
    formulas: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    expect: str = "one"


class Result(Record):
    id: Id | None
    choice: int | None
    valid: tuple[int, ...]
    abstained: bool
    confidence: float
    """The probability that exactly the `valid` options are true."""
    support: float | None = None
    """The probability, before assuming so, that as many options are true as `expect` says."""
    options: tuple[OptionResult, ...]
    atoms: tuple[AtomResult, ...]
    flip: Flip | None
    notes: tuple[str, ...] = ()
    question: str
    expect: str
    constraints: tuple[str, ...] = ()
    qa_type: str | None = None
    group: str
    """Equal for items that are not independent."""
    key: tuple[int, ...] | None = None
    """The right options, where the question gave them."""
    passage: Annotated[str | None, _IF_SET] = None
    inference: Literal["ilp", "marginal"] | None = None
    threshold: Annotated[float | None, _IF_SET] = None
    """The confidence below which the profile abstains."""
    calibrator: Annotated[dict[str, Any] | None, _IF_SET] = None
    """The profile's calibrator, where it is one for supplied scores."""
    warnings: Annotated[tuple[str, ...], _IF_SET] = ()
    """From a service, the request's. In a saved file, the run's since the result before."""
    version: Literal[1] = 1

    @property
    def asked(self) -> Asked:
        formulas = tuple(option.formula for option in self.options)
        return Asked(**dict(self), formulas=formulas)

    def __repr__(self) -> str:
        return f"<Result for {shortened(self.question)!r}: {self._verdict()}>"

    def _repr_html_(self) -> str:
        options = (
            (f"{letter(at)}. {one.text}", one.probability, "✓" if at in self.valid else "")
            for at, one in enumerate(self.options)
        )
        atoms = []
        for atom in self.atoms:
            role = "decides" if atom.decisive else ""
            role = "overruled" if atom.overruled else role
            atoms.append((atom.text, atom.probability, atom.holds, role))
        return (
            html_line(self.question)
            + html_line(f"Answer: {self._verdict()}")
            + html_table(("option", "probability", ""), options, len(self.options))
            + html_table(("atom", "probability", "holds", ""), atoms, len(self.atoms))
        )

    def _verdict(self) -> str:
        answer = f"{letters(self.valid)} (probability {self.confidence:.2f})"
        answer = f"abstained from {answer}" if self.abstained else answer
        return f"{answer}. {misfit}" if (misfit := self.misfit) else answer

    @property
    def misfit(self) -> str | None:
        """The note that the evidence is against the expected number of valid options."""
        return next((note for note in self.notes if note.startswith((NONE_FITS, MANY_FIT))), None)


class Pick(Record):
    """An answer without its reasons: a baseline's, or one read back from a table."""

    id: Id | None
    valid: tuple[int, ...]
    question: str
    key: tuple[int, ...] | None
    qa_type: str | None
    group: str
    abstained: bool = False
    confidence: Annotated[float | None, _IF_SET] = None
    support: Annotated[float | None, _IF_SET] = None
    threshold: Annotated[float | None, _IF_SET] = None
    notes: Annotated[tuple[str, ...], _IF_SET] = ()
    warnings: Annotated[tuple[str, ...], _IF_SET] = ()
    version: Literal[1] = 1

    @property
    def asked(self) -> Asked:
        return Asked(**dict(self))


class Failure(Record):
    id: Id | None
    error: str
    asked: Annotated[Asked | None, _IF_SET] = None
    """Where the question was sound and has a right answer, so that the failure counts as wrong."""
    version: Literal[1] = 1

    @classmethod
    def of(cls, question: Question, error: Exception, asked: Asked | None = None) -> Self:
        origin = f"{question.origin}: " if question.origin else ""
        return cls(id=question.id, error=f"{origin}{error}", asked=asked)


def attempt(step: Callable[[Question], T], row: Question | Failure) -> T | Failure:
    if isinstance(row, Failure):
        return row
    try:
        return step(row)
    except RowError as error:
        return Failure.of(row, error)
