"""What every peer does: read the work, warm up, and print its time and its scores."""

import json
import math
import sys
import time
from collections.abc import Callable
from typing import Any

Groups = list[list[str]]
"""Prompts as the model reads them. Those of a group start with the same text."""
WORK: dict[str, Any] = json.load(sys.stdin)


def measure(score: Callable[[Groups], list[float]]) -> None:
    score([WORK["groups"][0][:2]])
    start = time.perf_counter()
    scores = score(WORK["groups"])
    print(json.dumps({"seconds": time.perf_counter() - start, "scores": scores}))


def share(yes: float, no: float) -> float:
    """From the two labels' log-probabilities."""
    return 1 / (1 + math.exp(no - yes))
