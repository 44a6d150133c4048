"""What a user can choose about the model and the logic. Commands turn these fields into flags."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal, get_args, get_origin

from neithernor.backends.local import Precision
from neithernor.errors import RunError
from neithernor.logic.modes import Expect, Inference
from neithernor.parsing.question import read_question
from neithernor.parsing.reading import Reading, Syntax
from neithernor.records.question import Question
from neithernor.records.setup import Api, Elicit, Hypotheses

DEFAULT_MODEL = "google/flan-t5-large"
DEFAULT_INFERENCE: Inference = "marginal"


class Checked:
    """Refuses a value that is not among a field's choices, as the command line does."""

    def __post_init__(self) -> None:
        for field in fields(self):  # type: ignore[arg-type]
            kinds = (field.type, *get_args(field.type))
            allowed = [v for kind in kinds if get_origin(kind) is Literal for v in get_args(kind)]
            value = getattr(self, field.name)
            if allowed and value is not None and value not in allowed:
                raise RunError(
                    f"{field.name} cannot be {value!r}. Use one of: {', '.join(allowed)}"
                )


@dataclass(frozen=True, kw_only=True)
class ModelSettings(Checked):
    model: str | None = None
    """A hub name, a folder, or a server's model. By default google/flan-t5-large."""
    base_url: str | None = None
    """A server to ask in place of a local model, such as http://localhost:8080/v1."""
    api: Api | None = None
    """What the server speaks. By default openai."""
    elicit: Elicit | None = None
    """How to ask about an atom. By default yes-no."""
    hypotheses: Hypotheses | None = None
    """Where an atom's two hypotheses come from: a template (the default), the model, or the
    model once it has split the question into constraints."""
    sentences: int | None = None
    """Judge each atom on only this many sentences of its passage, the nearest in meaning. For
    long text; 3 is a good start."""
    temperature: float | None = None
    """For whatever is sampled. By default 0.7 for --elicit sampled, and otherwise 0."""
    seed: int = 0
    """For whatever is sampled."""
    device: str = "auto"
    """Where a local model runs: cpu, cuda, cuda:1 or mps."""
    precision: Precision = "auto"
    """By default int8 for FLAN-T5 on a CPU, bfloat16 on CUDA, and otherwise float32."""
    concurrency: int = 8
    """How many requests a server gets at once."""
    timeout: float = 300
    """How many seconds to wait for a server's reply."""
    cache: Path | None = None
    """The score cache's folder. By default NEITHERNOR_CACHE, or your user cache folder."""
    no_cache: bool = False
    """Keep no scores after this run, and use none from before."""


@dataclass(frozen=True, kw_only=True)
class LogicSettings(Checked):
    inference: Inference | None = None
    """The most probable answer (the default), or the paper's integer program."""
    expect: Expect = "one"
    """How many options are valid."""
    syntax: Syntax = "auto"
    """How to read the options."""

    def read(self, question: Question) -> Reading:
        return read_question(question, self.syntax, single=self.expect == "one")
