"""What a user can choose about the logic of questions."""

from dataclasses import dataclass

from neithernor.logic.modes import Expect, Inference
from neithernor.parsing.question import read_question
from neithernor.parsing.reading import Reading, Syntax
from neithernor.records.question import Question
from neithernor.records.setting import Checked, setting

DEFAULT_INFERENCE: Inference = "marginal"


@dataclass(frozen=True, kw_only=True)
class ReadingSettings(Checked):
    expect: Expect = setting("one", "How many options are valid.")
    syntax: Syntax = setting("auto", "How to read the options.")

    def read(self, question: Question) -> Reading:
        return read_question(question, self.syntax, single=self.expect == "one")


@dataclass(frozen=True, kw_only=True)
class LogicSettings(ReadingSettings):
    inference: Inference | None = setting(
        None,
        "ilp: the paper's integer program. marginal: the most probable answer (the default).",
        compared=True,
    )
