"""Ask a language model about single statements, and leave the logic to an exact solver.

The names here are the whole public API. Every module beneath is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from neithernor.api.building import build_questions
    from neithernor.api.drafting import draft_rule
    from neithernor.api.parsing import parse
    from neithernor.api.reasoner import Reasoner
    from neithernor.api.reporting import write_report
    from neithernor.calibration.profile import Profile
    from neithernor.errors import NeitherNorError, RowError, RunError
    from neithernor.logic.formula import (
        Atom,
        Formula,
        all_of,
        at_least,
        at_most,
        either,
        exactly,
        iff,
        implies,
        neither,
    )
    from neithernor.parsing.operators import parse_formula
    from neithernor.records.claim import Claim
    from neithernor.records.result import Failure, Result

__all__ = [
    "Atom",
    "Claim",
    "Failure",
    "Formula",
    "NeitherNorError",
    "Profile",
    "Reasoner",
    "Result",
    "RowError",
    "RunError",
    "all_of",
    "at_least",
    "at_most",
    "build_questions",
    "draft_rule",
    "either",
    "exactly",
    "iff",
    "implies",
    "neither",
    "parse",
    "parse_formula",
    "write_report",
]

# Loaded on first use, so that the command line starts at once. The rest are formulas.
_LAZY = {
    **dict.fromkeys(("NeitherNorError", "RowError", "RunError"), "errors"),
    "Claim": "records.claim",
    "parse_formula": "parsing.operators",
    "Failure": "records.result",
    "Profile": "calibration.profile",
    "Reasoner": "api.reasoner",
    "Result": "records.result",
    "build_questions": "api.building",
    "draft_rule": "api.drafting",
    "parse": "api.parsing",
    "write_report": "api.reporting",
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'neithernor' has no attribute {name!r}")
    return getattr(import_module(f"neithernor.{_LAZY.get(name, 'logic.formula')}"), name)


def __dir__() -> list[str]:
    return __all__
