"""The methods that `eval` compares, and how `--compare` names them."""

import re
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any, Literal, get_args

from pydantic import Field, TypeAdapter, ValidationError

from neithernor.calibration.profile import RAW, Profile, find_profile
from neithernor.errors import RunError
from neithernor.judges.settings import JudgeSettings
from neithernor.questions.settings import LogicSettings
from neithernor.records.setting import Checked, values_of
from neithernor.records.setup import CalibratorName, ModelSetup, Prompting, Setup, members_of

Kind = Literal["structured", "question-hidden", "direct", "chain-of-thought"]
MAX_SHOTS = 3
MAX_REASONING_TOKENS = 100_000
_JUDGE, _LOGIC = (
    {
        one.name: one.metadata["flag"] or one.type
        for one in fields(group)
        if one.metadata["compared"]
    }
    for group in (JudgeSettings, LogicSettings)
)
# The keys that only one kind of method takes, each with that kind and its type.
_OF_ONE_KIND: dict[str, tuple[Kind, Any]] = {
    "shots": ("direct", Annotated[int, Field(ge=0, le=MAX_SHOTS)]),
    "max_tokens": ("chain-of-thought", Annotated[int, Field(ge=1, le=MAX_REASONING_TOKENS)]),
    "instruction": ("chain-of-thought", str),
}
_TYPES: dict[str, Any] = _JUDGE | _LOGIC | {"profile": str, "calibrator": str}
_TYPES |= {name: value_type for name, (_, value_type) in _OF_ONE_KIND.items()}
_SAME_JUDGE = {"precision", "escalate", "escalate_url", "escalate_below", "max_escalations"}
_NO_JUDGE: dict[str, Any] = {"model": None, "judge": None, "tokenizer": None}


@dataclass(frozen=True)
class Method(Checked):
    name: str
    judge: JudgeSettings
    logic: LogicSettings
    profile: Profile | None = None
    calibrator: CalibratorName | None = None
    """The kind of calibrator to fit in every run."""
    pinned: Setup | None = None
    """The judge of a profile whose calibration is left out."""
    kind: Kind = "structured"
    shots: int = 0
    max_tokens: int = 256
    """How long a chain of thought may be."""
    instruction: str = "Think step by step."
    """What follows the options, to start a chain of thought."""

    @property
    def asks_atoms(self) -> bool:
        return self.kind in ("structured", "question-hidden")


def vary(base: Method, spec: Any) -> Method:
    """`base` with the changes in a spec such as `direct,shots=3`, or with another judge."""
    changes = _changes(spec) if isinstance(spec, str) else {"judge": spec}
    name = spec if isinstance(spec, str) else getattr(spec, "__name__", type(spec).__name__)
    kind, judging = changes.get("kind", "structured"), _among(changes, _JUDGE)
    method = replace(base, name=name, kind=kind, **_among(changes, _OF_ONE_KIND))
    is_other_judge = bool(judging.keys() - _SAME_JUDGE)
    profile = find_profile(changes.get("profile"))
    if profile and profile is not RAW:  # A profile brings its own judge.
        functions = [one for one in members_of(profile.setup) if not isinstance(one, ModelSetup)]
        unset: dict[str, Any] = {} if functions else _NO_JUDGE | {"wording": None}
        unset |= values_of(Prompting, Prompting())
        method = replace(method, judge=replace(base.judge, **unset), profile=profile)
    elif profile or is_other_judge or "calibrator" in changes or kind != "structured":
        method = _without_profile(method, judging if is_other_judge else None)
    if profile or "calibrator" in changes:
        calibrator = changes.get("calibrator")
        method = replace(method, calibrator=None if calibrator == "none" else calibrator)
        if profile is RAW or calibrator == "none":
            method = replace(method, profile=RAW)
    if not method.asks_atoms:
        method = replace(method, calibrator=None)
    # A judge that is named replaces the command's, and is not averaged with it.
    if "base_url" in judging:
        judging = _NO_JUDGE | {"api": None} | judging
        judging["base_url"] = None if judging["base_url"] == "none" else judging["base_url"]
    elif "judge" in judging:
        judging = _NO_JUDGE | {"api": None, "base_url": None} | judging
    elif "model" in judging:
        judging = _NO_JUDGE | judging
    logic = replace(method.logic, **_among(changes, _LOGIC))
    return replace(method, judge=replace(method.judge, **judging), logic=logic)


def _without_profile(method: Method, judging: dict[str, Any] | None) -> Method:
    """Drops the profile's calibration, and keeps what `judging` does not change of its judge.

    The question-hidden control gets a calibrator of the same kind to fit.
    """
    profile = method.profile
    if not profile or profile is RAW:
        return method
    refit = profile.calibrator if method.kind == "question-hidden" else None
    kind = refit.kind if refit else None
    method = replace(method, profile=None, calibrator="hedged" if kind == "gated" else kind)
    models = [one for one in members_of(profile.setup) if isinstance(one, ModelSetup)]
    if judging is None or not models:
        return replace(method, pinned=None if judging else profile.setup)
    kept = values_of(Prompting, models[0])
    if "elicit" in judging:
        kept["temperature"] = method.judge.temperature
    if len(models) == 1 and judging.keys().isdisjoint(("model", "judge", "base_url")):
        kept["wording"] = models[0].wording
    if method.judge.model is None and (len(models) == 1 or method.judge.judge is None):
        kept["model"] = [one.model for one in models]
    return replace(method, judge=replace(method.judge, **kept))


def _among(changes: dict[str, Any], names: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in changes.items() if name in names}


def _changes(spec: str) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    for part in _parts(spec):
        key, _, value = (word.strip() for word in part.partition("="))
        name = key.replace("-", "_")
        if key in get_args(Kind) and not value:
            changes["kind"] = key
        elif name in ("model", "judge") and value:
            changes[name] = (*changes.get(name, ()), value)
        elif name in _TYPES and value:
            try:
                changes[name] = TypeAdapter(_TYPES[name]).validate_python(value)
            except ValidationError as error:
                raise RunError(
                    f"in --compare {spec}, {key} cannot be {value!r}. {error.errors()[0]['msg']}"
                ) from None
        else:
            raise RunError(
                f"--compare does not know {part!r}. Join with commas one of "
                f"{', '.join(get_args(Kind))} and KEY=VALUE for any of "
                + ", ".join(_TYPES).replace("_", "-")
            )
    for name, (kind, _) in _OF_ONE_KIND.items():
        if changes.get(name) and changes.get("kind") != kind:
            raise RunError(f"in --compare {spec}, {name.replace('_', '-')} goes with {kind}")
    return changes


def _parts(spec: str) -> list[str]:
    """Splits at commas. An instruction keeps its own, up to the next KEY= or kind of method."""
    parts: list[str] = []
    for piece in spec.split(","):
        starts_part = piece.strip() in get_args(Kind) or re.match(r"\s*[\w-]+=", piece)
        if parts and parts[-1].partition("=")[0].strip() == "instruction" and not starts_part:
            parts[-1] += f",{piece}"
        else:
            parts.append(piece)
    return parts
