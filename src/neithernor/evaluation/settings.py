"""What a user can choose about the questions that `build` makes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from neithernor.errors import RunError
from neithernor.records.setting import setting

MAX_BUILD_DEPTH = 5
DEFAULT_QUESTION = "Which topics does this text discuss?"


@dataclass(frozen=True, kw_only=True)
class BuildSettings:
    text: str | None = setting(None, "The column with the passage. By default the longest.")
    question: str | None = setting(None, "What to ask about each passage.")
    label: str | Sequence[str] = setting(
        (),
        "A 0/1 column, repeated for each label, or one column that lists labels. "
        "By default, every 0/1 column.",
        flag=tuple[str, ...],
    )
    seed: int = setting(0, "The same seed gives the same questions.")
    depth: int = setting(1, f"How deeply operators nest, from 1 to {MAX_BUILD_DEPTH}.")
    several: bool = setting(
        False, "Let several options, or none, be valid. Answer these with --expect any."
    )
    shares: str | None = setting(
        None, "Shares of the source rows, such as train=0.5,dev=0.5. Goes with --split."
    )
    split: str | None = setting(None, "The split to write.")

    def __post_init__(self) -> None:
        if not 1 <= self.depth <= MAX_BUILD_DEPTH:
            raise RunError(f"--depth is from 1 to {MAX_BUILD_DEPTH}, not {self.depth}")
        if (self.shares or self.split) and self.split not in self.split_shares:
            raise RunError("give both flags, as in --shares train=0.5,dev=0.5 --split dev")

    @property
    def split_shares(self) -> dict[str, float]:
        """Each split's share. Empty unless `shares` is well formed."""
        pairs = (one.split("=") for one in (self.shares or "").split(","))
        try:
            shares = {name.strip(): float(share) for name, share in pairs}
        except ValueError:
            return {}
        return shares if all(0 < share < math.inf for share in shares.values()) else {}
