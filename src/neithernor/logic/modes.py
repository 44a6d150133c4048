"""The choices that inference offers. Kept apart so that naming them loads no NumPy."""

from typing import Literal

Expect = Literal["one", "any", "at-least-one", "at-most-one"]
Inference = Literal["ilp", "marginal"]
