"""The methods that `eval` compares, and how `--compare` names them."""

from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

from neithernor.calibration.profile import Profile
from neithernor.errors import RunError
from neithernor.reasoner.settings import Checked, LogicSettings, ModelSettings
from neithernor.records.setup import CalibratorName

Kind = Literal["structured", "question-hidden", "direct", "chain-of-thought"]
MAX_SHOTS = 3
_EVIDENCE_KEYS = ("model", "base-url", "api", "elicit", "hypotheses", "sentences")
_MODEL_KEYS = (*_EVIDENCE_KEYS, "temperature", "precision")
_KEYS = (*_MODEL_KEYS, "inference", "profile", "calibrator", "shots")


@dataclass(frozen=True)
class Method(Checked):
    name: str
    model: ModelSettings
    logic: LogicSettings
    profile: Profile | None = None
    calibrator: CalibratorName | None = None
    """Fitted afresh in every run."""
    kind: Kind = "structured"
    shots: int = 0

    @property
    def asks_atoms(self) -> bool:
        return self.kind in ("structured", "question-hidden")


def vary(base: Method, spec: str) -> Method:
    """`base` with the changes in a spec such as `direct,shots=3` or `model=NAME,elicit=paired`."""
    changes = _changes(spec)
    method = replace(base, name=spec, kind=changes.get("kind", "structured"))
    own_evidence = not changes.keys().isdisjoint(_EVIDENCE_KEYS)
    if "profile" in changes:
        unset = replace(
            base.model, model=None, api=None, elicit=None, hypotheses=None, sentences=None
        )
        profile = Profile.load(changes["profile"])
        method = replace(method, model=unset, profile=profile, calibrator=None)
    elif base.profile and (own_evidence or "calibrator" in changes or method.kind != "structured"):
        method = _without_profile(method, base.profile)
    if "calibrator" in changes:
        name = changes["calibrator"]
        method = replace(method, calibrator=None if name == "none" else name)
    if not method.asks_atoms:
        method = replace(method, calibrator=None)
    if "inference" in changes:
        method = replace(method, logic=replace(method.logic, inference=changes["inference"]))
    if "base-url" in changes:
        method = replace(method, model=replace(method.model, model=None, api=None))
        changes["base-url"] = None if changes["base-url"] == "none" else changes["base-url"]
    flags = {key.replace("-", "_"): changes[key] for key in _MODEL_KEYS if key in changes}
    return replace(method, model=replace(method.model, **flags), shots=changes.get("shots", 0))


def _without_profile(method: Method, profile: Profile) -> Method:
    """The profile's model and prompt, and for the control its kind of calibrator, fitted anew."""
    model = method.model
    if setup := profile.setup:
        model = replace(
            model,
            model=setup.model,
            api=setup.api,
            elicit=setup.elicit,
            hypotheses=setup.hypotheses,
            sentences=setup.sentences,
        )
    refit = profile.calibrator if method.kind == "question-hidden" else None
    return replace(method, model=model, profile=None, calibrator=refit.kind if refit else None)


def _changes(spec: str) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    for part in spec.split(","):
        key, _, value = (word.strip() for word in part.partition("="))
        if key in get_args(Kind) and not value:
            changes["kind"] = key
        elif key in _KEYS and value:
            changes[key] = value
        else:
            raise RunError(
                f"--compare does not know {part!r}. Join with commas one of "
                f"{', '.join(get_args(Kind))} and KEY=VALUE for any of {', '.join(_KEYS)}"
            )
    try:
        numbers = {"temperature": float, "shots": int, "sentences": int}
        changes |= {key: read(changes[key]) for key, read in numbers.items() if key in changes}
    except ValueError:
        raise RunError(
            f"in --compare {spec}, sentences, shots and temperature must be numbers"
        ) from None
    shots = changes.get("shots", 0)
    if not 0 <= shots <= (MAX_SHOTS if changes.get("kind") == "direct" else 0):
        raise RunError(f"in --compare {spec}, shots goes with direct and is 0 to {MAX_SHOTS}")
    return changes
