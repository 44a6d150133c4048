"""What a user can choose about a review."""

from dataclasses import dataclass
from typing import Literal

from neithernor.errors import RunError
from neithernor.records.setting import setting
from neithernor.tables.settings import TextSettings


@dataclass(frozen=True, kw_only=True)
class ReviewSettings(TextSettings):
    aim: Literal["find", "calibrate"] = setting(
        "find",
        "find: the likeliest rows first (the default). calibrate: the most doubtful first, for "
        "fit-rule.",
    )
    random_share: float | None = setting(
        None,
        "The share of the rows that are drawn at random, as a guarantee needs. By default 0 to "
        "find, and 0.5 to calibrate.",
    )
    recall: float = setting(
        0.95, "Advise stopping once this share of the relevant rows is found. By default 0.95."
    )
    confidence: float = setting(0.95, "How sure that advice must be. By default 0.95.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.share_drawn <= 1:
            raise RunError(f"--random-share {self.share_drawn:g}: give a share from 0 to 1")
        for flag, share in (("--recall", self.recall), ("--confidence", self.confidence)):
            if not 0 < share < 1:
                raise RunError(f"{flag} {share:g}: give a share between 0 and 1, such as 0.95")

    @property
    def share_drawn(self) -> float:
        if self.random_share is None:
            return 0.5 if self.aim == "calibrate" else 0
        return self.random_share
