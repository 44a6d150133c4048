"""Judges a long text in parts, and combines what the parts say."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from neithernor.errors import RowError, TooLongError
from neithernor.judges.base import UNKNOWN, Evidence, Findings, Judge, in_groups
from neithernor.records.claim import Claim
from neithernor.records.setup import Setup

PART_CHARACTERS = 1_200
"""For a text past the window. The default model misses single sentences in longer parts."""
SMALLEST_PART = 100
_FIRM_DOUBT = 0.1


@dataclass(frozen=True)
class Chunked:
    judge: Judge
    size: int | None
    """In characters. With None, a text stays whole if it fits the model's window."""

    @property
    def setup(self) -> Setup:
        return self.judge.setup

    def __call__(self, claims: Sequence[Claim], *, hidden: bool = False) -> Findings:
        parts = [_parts(claim, self.size) for claim in claims]
        found = list(map(_combined, in_groups(parts, lambda some: self.judge(some, hidden=hidden))))
        smaller = self.size // 2 if self.size else PART_CHARACTERS
        too_long = [at for at, one in enumerate(found) if isinstance(one, TooLongError)]
        if too_long and smaller >= SMALLEST_PART:
            again = Chunked(self.judge, smaller)([claims[at] for at in too_long], hidden=hidden)
            for at, one in zip(too_long, again, strict=True):
                found[at] = one
        return found


def _parts(claim: Claim, size: int | None) -> list[Claim]:
    """They overlap by about a fifth, so that a sentence on a seam is whole in one of them."""
    text = claim.passage
    if not size or len(text) <= size:
        return [claim]
    parts, start = [], 0
    while start + size < len(text):
        end = _after_space(text, start + size * 9 // 10, start + size)
        parts.append(text[start:end])
        start = _after_space(text, end - size * 3 // 10, end - size // 5)
    return [replace(claim, passage=part, columns=()) for part in (*parts, text[start:])]


def _combined(parts: list[Evidence] | RowError) -> Evidence | RowError:
    """A sign holds if any part shows it. A fact takes the parts that state it, if they agree."""
    if isinstance(parts, RowError):
        return parts
    if not any(part.unstated for part in parts):
        return max(parts, key=lambda part: part.true)
    stating = [part for part in parts if not part.is_unknown]
    surest = min(stating or parts, key=_doubt)
    # The model often says a hesitant no to a part that is only silent. That is no disagreement.
    firm = (part for part in stating if _doubt(part) <= max(_FIRM_DOUBT, 2 * _doubt(surest)))
    return surest if len({part.score >= 0.5 for part in firm}) <= 1 else UNKNOWN


def _doubt(fact: Evidence) -> float:
    return 1 - max(fact.true, fact.false)


def _after_space(text: str, earliest: int, latest: int) -> int:
    return text.rfind(" ", earliest, latest) + 1 or latest
