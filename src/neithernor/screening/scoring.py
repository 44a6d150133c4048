"""Raw scores for atoms on texts."""

from collections.abc import Sequence
from dataclasses import dataclass

from neithernor.errors import RowError, RunError, TooLongError
from neithernor.evidence.wording import Claim
from neithernor.reasoner.source import EvidenceSource

SMALLEST_CHUNK = 100


@dataclass(frozen=True)
class TextScorer:
    source: EvidenceSource
    chunk_size: int | None = None

    def __post_init__(self) -> None:
        if self.chunk_size is not None and self.chunk_size < SMALLEST_CHUNK:
            raise RunError(f"--chunk-size is in characters, and at least {SMALLEST_CHUNK}")

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[float | RowError]:
        """For each text and atom. An atom holds of a text if it holds of any of its chunks."""
        parts = {text: self._chunks(text) for text in dict.fromkeys(text for text, _ in pairs)}
        claims = [Claim(atom, "text", passage=part) for text, atom in pairs for part in parts[text]]
        evidence = iter(self.source.elicit(claims) if claims else ())
        scores: list[float | RowError] = []
        for text, _ in pairs:
            own = [next(evidence) for _ in parts[text]]
            faults = [one for one in own if isinstance(one, RowError)]
            if faults and isinstance(faults[0], TooLongError):
                faults[0] = RowError(f"{faults[0]}, or judge it in parts with --chunk-size 2000")
            found = (one.score for one in own if not isinstance(one, RowError))
            scores.append(faults[0] if faults else max(found))
        return scores

    def _chunks(self, text: str) -> list[str]:
        """They overlap by about a fifth, so that a sentence on a seam is whole in one of them."""
        size = self.chunk_size or len(text)
        chunks, start = [], 0
        while start + size < len(text):
            end = _after_space(text, start + size * 9 // 10, start + size)
            chunks.append(text[start:end])
            start = _after_space(text, end - size * 3 // 10, end - size // 5)
        return [*chunks, text[start:]]


def _after_space(text: str, earliest: int, latest: int) -> int:
    return text.rfind(" ", earliest, latest) + 1 or latest
