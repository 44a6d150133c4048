"""Tells a sign from a fact, by a linear probe on the default model's state for the atom alone."""

import json
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from neithernor.errors import RowError, RunError
from neithernor.judges.prompted import Prompted
from neithernor.records.claim import Claim
from neithernor.records.setup import AtomKind


def tell_kinds(default_model: Prompted, atoms: Sequence[Sequence[str]]) -> list[AtomKind]:
    """The kind of each atom, given as its statements: one for each item if it holds a list."""
    weights, intercept = _probe()
    logits = iter(atom_states(default_model, [*chain(*atoms)]) @ weights + intercept)
    return ["fact" if sum(islice(logits, len(parts))) > 0 else "sign" for parts in atoms]


def atom_states(judge: Prompted, statements: Sequence[str]) -> NDArray[np.float32]:
    """Gets the model's hidden states, even in a dry run, whose counts depend on the kinds."""
    meter = judge.model.meter
    was_dry, meter.dry = meter.dry, False
    try:
        findings = judge([Claim(one, kind="text", needs_state=True) for one in statements])
    finally:
        meter.dry = was_dry
    states = []
    for statement, found in zip(statements, findings, strict=True):
        if isinstance(found, RowError):
            raise RunError(f"the model cannot read the atom {statement[:100]!r}: {found}")
        states.append(found.hidden)
    return np.array(states)


@cache
def _probe() -> tuple[NDArray[np.float64], float]:
    stored = json.loads((files("neithernor.judges") / "kinds.json").read_bytes())
    return np.array(stored["weights"]), stored["intercept"]
