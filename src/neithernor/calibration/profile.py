"""What `fit` and `fit-rule` learn, as a readable, versioned JSON file."""

import json
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from neithernor.calibration.calibrators import Calibrator, Platt, Weighting
from neithernor.errors import RunError
from neithernor.files.output import json_line, open_output
from neithernor.logic.modes import Expect, Inference
from neithernor.records.claim import ValueQuestion
from neithernor.records.plan import AtomPlan
from neithernor.records.question import Probability
from neithernor.records.setup import Measure, Setup
from neithernor.records.stored import Stored
from neithernor.records.text import normal_wording

VERSION = 3
NO_PROFILE = "none"
_SHIPPED = files("neithernor.calibration") / "profiles"


class Abstention(Stored):
    """The confidence below which to abstain, and the settings for which its guarantee holds."""

    max_error: Probability
    min_confidence: Probability
    inference: Inference
    expect: Expect


class AtomFit(Platt):
    quantiles: tuple[Probability, ...] = Field(min_length=1)
    """Of its calibrated probability over the rows seen. Lazy mode plans by them."""
    plan: AtomPlan = AtomPlan()


class Thresholds(Stored):
    """A rule is `no` below one probability, `yes` from another, and `unsure` in between."""

    no_below: Probability = 0.5
    yes_from: Probability = 0.5
    max_error: Probability | None = None
    min_recall: Probability | None = None
    measure: Measure | None = None
    """What a lone threshold was chosen for. That is no guarantee."""


class Profile(Stored):
    version: Literal[3] = 3
    fitted_on: str
    setup: Annotated[Setup, Field(discriminator="kind")] | None
    """The judge that it belongs to. None for supplied scores."""
    weighting: Weighting | None = None
    abstention: Abstention | None = None
    calibrator: Calibrator | None = None
    """For questions."""
    forms: dict[str, Calibrator] = Field(default_factory=dict)
    """For a general profile: a calibrator for each form of claim."""
    atoms: dict[str, AtomFit] = Field(default_factory=dict)
    """For rules: a calibrator for each atom, by its wording."""
    thresholds: dict[str, Thresholds] = Field(default_factory=dict)
    """For rules: by the formula that they were certified for."""
    values: dict[str, ValueQuestion] = Field(default_factory=dict)
    """For rules: the values that were read, by name."""
    chunk_size: int | None = None
    """For rules: the size of the parts in which long texts were judged."""

    atom_setups: dict[str, Annotated[Setup, Field(discriminator="kind")]] = Field(
        default_factory=dict
    )
    """For rules: the atoms that had a judge of their own."""
    seen: tuple[str, ...] = ()
    """Short digests of a sample of the texts fitted on, to warn an evaluation of overlap."""

    @model_validator(mode="before")
    @classmethod
    def _migrated(cls, data: Any) -> Any:
        if not isinstance(data, dict) or data.get("version") not in (1, 2):
            return data
        data = {name: part for name, part in data.items() if name != "lenient"}
        if isinstance(data.get("setup"), dict):
            data["setup"] = {"kind": "prompted"} | data["setup"]
        for name in ("atoms", "thresholds"):
            if isinstance(data.get(name), dict):
                data[name] = {normal_wording(key): value for key, value in data[name].items()}
        return data | {"version": VERSION}

    @classmethod
    def load(cls, source: str | Path) -> Self:
        """From a file, or by the name of a shipped profile."""
        shipped = {entry.name.removesuffix(".json"): entry for entry in _SHIPPED.iterdir()}
        path = Path(source)
        try:
            data = json.loads(
                (path if path.is_file() else shipped.get(str(source), path)).read_bytes()
            )
            if isinstance(data, dict) and data.get("version", VERSION) not in (1, 2, VERSION):
                raise RunError(
                    f"{source} has format version {data['version']}, and this neithernor reads "
                    f"up to version {VERSION}. Upgrade it, or fit the profile again"
                )
            return cls.model_validate(data)
        except OSError as error:
            raise RunError(
                f"cannot read the profile {source}: {error.strerror}. Give a file written by "
                f"`fit`, or a shipped name: {', '.join(sorted(shipped))}, or {NO_PROFILE}"
            ) from None
        except ValidationError as error:
            first = error.errors()[0]
            cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        except (ValueError, RecursionError) as error:
            cause = str(error)
        raise RunError(f"{source} is not a profile ({cause}). Write one with `fit` or `fit-rule`")

    def save(self, path: str | Path) -> None:
        with open_output(Path(path), ()) as output:
            output.write(self.to_json())

    def to_json(self) -> str:
        return json_line(self, indent=2)


RAW = Profile(fitted_on="nothing", setup=None)
"""What `none` names: every judge's scores stay as they are."""


def find_profile(source: str | Path | Profile | None) -> Profile | None:
    if source == NO_PROFILE and not Path(NO_PROFILE).is_file():
        return RAW
    return Profile.load(source) if isinstance(source, str | Path) else source


@cache
def general_profile() -> Profile:
    return Profile.model_validate_json((_SHIPPED / "general.json").read_bytes())
