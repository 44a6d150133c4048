"""From first-token probabilities to label probabilities, the same way for every back end."""

import math
from collections.abc import Sequence

from neithernor.errors import RowError

# Small chat models put only about a tenth of their probability on the labels, and at times far
# less. A model that opens with a think tag or markup leaves them orders of magnitude below this.
MIN_LABEL_MASS = 1e-3


def label_of(token: str) -> str:
    """What a token says, whatever its case and its tokenizer's mark for a leading space."""
    return token.lstrip("Ġ▁").strip().casefold()


def normalise(masses: Sequence[float], labels: Sequence[str], favourite: str) -> tuple[float, ...]:
    """Each label's share of their joint probability. `favourite` is the likeliest first token."""
    total = sum(masses)
    if not math.isfinite(total):
        raise RowError(
            "the model gave NaN. For a local model, try --precision float32; "
            "for a server, check its weights"
        )
    if total < MIN_LABEL_MASS:
        raise RowError(
            f"the model starts its reply with {favourite!r} and puts almost no probability "
            f"({total:.1g}) on {' or '.join(labels)}. Turn its thinking off, use an "
            "instruction-tuned model, or try --elicit sampled"
        )
    return tuple(mass / total for mass in masses)
