"""How evidence is gathered. A profile keeps this, so that it meets the scores it was fitted on."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

Api = Literal["openai", "systemone"]
Elicit = Literal["paired", "yes-no", "independent", "sampled", "verbalized"]
Hypotheses = Literal["template", "model", "constraints"]
CalibratorName = Literal["platt", "isotonic", "relative", "probe"]


class Setup(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    model: str
    revision: str | None = None
    """The hub commit, or a digest of a folder's weights."""
    api: Api | None = None
    """None for a local model. A server's address is never stored."""
    elicit: Elicit
    hypotheses: Hypotheses
    sentences: int | None = None
    """How many of a passage's sentences an atom is judged on. None for all."""
    temperature: float
    wording: dict[str, str]
    """Every prompt template, so that a change of the defaults leaves a profile as it was."""
