"""What a user can choose about screening."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from neithernor.errors import RunError
from neithernor.records.setting import Checked, setting
from neithernor.records.setup import Decide

SMALLEST_CHUNK = 100
LONGEST_PREFIX = 100


@dataclass(frozen=True, kw_only=True)
class TextSettings(Checked):
    """The settings that change scores, which fitting therefore takes too."""

    chunk_size: int | None = setting(
        None,
        "Judge texts in overlapping parts of this many characters. By default, only a text past "
        "the model's window is cut.",
        served=True,
    )
    if_unstated: Literal["unknown", "false"] | None = setting(
        None,
        "What an atom is where the text does not say: unknown for a fact, or false for a sign. "
        "For the atoms that the rule file leaves open. By default the model tells.",
        served=True,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.chunk_size is not None and self.chunk_size < SMALLEST_CHUNK:
            raise RunError(f"--chunk-size is in characters, and at least {SMALLEST_CHUNK}")


@dataclass(frozen=True, kw_only=True)
class DecisionSettings(TextSettings):
    """The settings that change decisions, which evaluating therefore takes too."""

    lazy: bool = setting(
        False,
        "Ask the most informative atom first, and stop once the rest would not change the "
        "decision.",
        served=True,
    )
    decide: Decide | None = setting(
        None,
        "confident: `no` needs a text that refutes the rule. cautious: it must do so very clearly. "
        "likelier: cut the probability at 0.5. By default, what the rule file says, or else "
        "likelier with a profile and confident without.",
        served=True,
    )


@dataclass(frozen=True, kw_only=True)
class ScreenSettings(DecisionSettings):
    prefix: str = setting("", "Goes before the name of every column that is added.", served=True)
    quotes: bool = setting(
        False,
        "Add the sentence that best supports each decisive atom. It costs a call a sentence.",
        served=True,
    )
    budget: int | None = setting(
        None,
        "Let the judge score each atom on at most this many rows. A student, fitted to those "
        "scores, scores the rest.",
        served=True,
    )
    save_student: str | Path | None = setting(
        None, "Where to keep the student that --budget teaches.", flag=str
    )
    student: str | Path | None = setting(
        None, "A saved student, which scores every row in place of a judge.", flag=str
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.budget is not None and not (isinstance(self.budget, int) and self.budget > 0):
            raise RunError(f"--budget is a number of rows, 1 or more, not {self.budget}")
        if len(self.prefix) > LONGEST_PREFIX:
            raise RunError(f"--prefix is over {LONGEST_PREFIX} characters. Shorten it")
        if self.student and self.budget:
            raise RunError(
                "--budget teaches a new student, and --student uses a saved one. Give one"
            )
        if self.quotes and self.has_student:
            raise RunError("--quotes asks the judge about every row. Use it with no student")
        if self.save_student and not self.budget:
            raise RunError("--save-student keeps the student that --budget teaches. Add --budget")

    @property
    def has_student(self) -> bool:
        return bool(self.budget or self.student)
