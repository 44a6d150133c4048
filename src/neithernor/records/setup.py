"""A judge's identity. A profile keeps it, so that it is used only with that judge's scores."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

from neithernor.records.setting import setting

Api = Literal["openai", "systemone"]
Elicit = Literal["paired", "yes-no", "independent", "sampled", "verbalized"]
Hypotheses = Literal["template", "model", "constraints"]
CalibratorName = Literal["platt", "isotonic", "relative", "centred", "hedged", "probe"]
Measure = Literal["balanced-accuracy", "accuracy", "f1", "f2"]
Decide = Literal["confident", "likelier", "cautious"]
PassageReading = Literal["joint", "separate"]
AtomKind = Literal["sign", "fact"]
"""Where the text is silent, a sign is false and a fact is unknown."""


@dataclass(frozen=True, kw_only=True)
class Excerpting:
    """Settings that any judge has."""

    __pydantic_config__: ClassVar[Any] = {"extra": "forbid"}

    sentences: int | None = setting(
        None,
        "Judge each atom on only this many sentences of its passage, the nearest in meaning. "
        "For long text; 3 is a good start.",
        compared=True,
    )


@dataclass(frozen=True, kw_only=True)
class Prompting(Excerpting):
    """Settings that a prompted model has."""

    api: Api | None = setting(None, "What the server speaks. By default openai.", compared=True)
    elicit: Elicit | None = setting(
        None, "How to ask about an atom. By default yes-no.", compared=True
    )
    hypotheses: Hypotheses | None = setting(
        None,
        "Where an atom's two hypotheses come from: a template (the default), the model, or the "
        "model once it has split the question into constraints.",
        compared=True,
    )
    reading: PassageReading | None = setting(
        None,
        "Whether FLAN-T5 reads a text once for all its atoms (joint, the default), or once for "
        "each.",
        compared=True,
    )
    temperature: float | None = setting(
        None,
        "For whatever is sampled. By default 0.7 for --elicit sampled, and otherwise 0.",
        compared=True,
    )


@dataclass(frozen=True, kw_only=True)
class ModelSetup(Excerpting):
    model: str
    """A server's address is never stored."""
    revision: str | None = None
    """The hub commit, or a digest of the weights."""
    wording: dict[str, str]
    """Every template, so that a change of the defaults leaves a profile as it was."""

    def __str__(self) -> str:
        return f"the model {self.model}"


@dataclass(frozen=True, kw_only=True)
class PromptedSetup(ModelSetup, Prompting):
    kind: Literal["prompted"] = "prompted"
    reading: PassageReading | None = "separate"


@dataclass(frozen=True, kw_only=True)
class EntailmentSetup(ModelSetup):
    kind: Literal["entailment"] = "entailment"


@dataclass(frozen=True, kw_only=True)
class FunctionSetup(Excerpting):
    kind: Literal["function"] = "function"
    name: str
    """Only ever compared, never imported."""
    revision: str
    """Its file's name with its version or, if it declares none, a digest of its source."""
    arguments: str | None = None
    """A digest of what a partial, a closure or an instance holds. None matches any."""

    def __str__(self) -> str:
        return f"the function {self.name} ({self.revision})"


@dataclass(frozen=True, kw_only=True)
class PatternSetup:
    kind: Literal["pattern"] = "pattern"
    pattern: str

    def __str__(self) -> str:
        return f"the pattern {self.pattern}"


MemberSetup = PromptedSetup | EntailmentSetup | FunctionSetup


@dataclass(frozen=True, kw_only=True)
class AveragedSetup:
    kind: Literal["averaged"] = "averaged"
    members: tuple[MemberSetup, ...]

    def __str__(self) -> str:
        return " with ".join(map(str, self.members))


Setup = MemberSetup | PatternSetup | AveragedSetup


def same_judge(fitted: Setup | None, given: Setup | None) -> bool:
    if isinstance(fitted, FunctionSetup) and isinstance(given, FunctionSetup):
        given = given if fitted.arguments else replace(given, arguments=None)
    return fitted == given


def members_of(setup: Setup | None) -> tuple[MemberSetup, ...]:
    if isinstance(setup, AveragedSetup):
        return setup.members
    return (setup,) if isinstance(setup, MemberSetup) else ()
