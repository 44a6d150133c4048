"""Turns first-token probabilities into label probabilities, alike for every back end."""

import math
from collections.abc import Sequence

from neithernor.errors import RowError

# Small chat models put only about a tenth of their probability on the labels, and at times far
# less, spreading the rest over many words. Their ratio still says what the model believes.
MIN_LABEL_MASS = 1e-3
# It does not when the model is set on another opening, such as `**`: its answer comes after that.
MIN_LABEL_MASS_BESIDE_AN_OPENING = 0.05
_SET_ON_MARKUP = 0.5
_SET_ON_A_WORD = 0.95


def label_of(token: str) -> str:
    """The token's text in lower case, without a tokenizer's mark for a leading space."""
    return token.lstrip("Ġ▁").strip().casefold()


def is_markup(token: str) -> bool:
    return not label_of(token).isalnum()


def normalise(
    masses: Sequence[float], labels: Sequence[str], favourite: str, its_mass: float = 0.0
) -> tuple[float, ...]:
    """Each label's share of their joint probability. `favourite` is the likeliest first token."""
    total = sum(masses)
    if not math.isfinite(total):
        raise RowError(
            "the model gave NaN. For a local model, try --precision float32; "
            "for a server, check its weights"
        )
    opens_otherwise = its_mass >= (_SET_ON_MARKUP if is_markup(favourite) else _SET_ON_A_WORD)
    if total < (MIN_LABEL_MASS_BESIDE_AN_OPENING if opens_otherwise else MIN_LABEL_MASS):
        raise RowError(
            f"the model starts its reply with {favourite!r} and puts almost no probability "
            f"({total:.1g}) on {' or '.join(labels)}. Turn its thinking off, use an "
            "instruction-tuned model, or try --elicit sampled"
        )
    return tuple(mass / total for mass in masses)
