"""From the probabilities of atoms to the valid options, with the reasons."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple, get_args

import numpy as np

from neithernor.errors import RowError, RunError
from neithernor.limits import MAX_OPTIONS
from neithernor.logic.engine import (
    TIE,
    Floats,
    InferenceEngine,
    Outcome,
    Posterior,
    World,
    first_likeliest,
    linear_gains,
    log_odds_gains,
)
from neithernor.logic.enumeration import MAX_ENUMERATED_ATOMS, TruthTable
from neithernor.logic.flips import FlipSearch
from neithernor.logic.formula import Formula, atoms_of, check_atom_count
from neithernor.logic.modes import Expect, Inference
from neithernor.logic.shape import Shape, node_of

if TYPE_CHECKING:
    from neithernor.logic.diagram import Diagram

_EXPECTS = get_args(Expect)


@dataclass(frozen=True)
class Solution:
    """Probabilities are for independent atoms, given the constraints and `expect`."""

    valid: tuple[int, ...]
    choice: int | None
    """The most probable valid option."""
    holds: dict[str, bool]
    """Statuses that meet the constraints and make exactly the valid options true."""
    option_probabilities: tuple[float, ...]
    posteriors: dict[str, float]
    confidence: float
    """The probability that exactly the valid options are true."""


class EvidenceChange(NamedTuple):
    probabilities: dict[str, float]
    """The new probability of each atom that changes."""
    valid: tuple[int, ...]


@dataclass(frozen=True)
class Explanation:
    decisive: frozenset[str]
    """A minimal set of atoms whose statuses leave no other answer."""
    overruled: frozenset[str]
    """Atoms whose status goes against their evidence."""
    flip: EvidenceChange | None
    """A smallest change of evidence that changes the answer, if another answer is possible."""


class Support(NamedTuple):
    """The chances that as many options are true as expected, fewer, or more."""

    expected: float
    too_few: float
    too_many: float


class Problem:
    """Options, constraints and the expected number of valid options."""

    def __init__(
        self,
        options: tuple[Formula, ...],
        constraints: tuple[Formula, ...] = (),
        expect: Expect = "one",
    ) -> None:
        if expect not in _EXPECTS:
            raise RunError(f"Cannot expect {expect!r}. Use one of: {', '.join(_EXPECTS)}.")
        if not 0 < len(options) <= MAX_OPTIONS:
            raise RowError(f"There are {len(options):,} options. Give 1 to {MAX_OPTIONS}.")
        self.options, self.constraints, self.expect = tuple(options), tuple(constraints), expect
        self.atoms = atoms_of(self.options + self.constraints)
        check_atom_count(len(self.atoms))
        numbers = {atom: number for number, atom in enumerate(self.atoms)}
        self.shape = Shape(
            len(numbers),
            tuple([node_of(option, numbers) for option in self.options]),
            tuple([node_of(constraint, numbers) for constraint in self.constraints]),
            expect,
        )

    def check(self) -> None:
        """Raises now, before any atom is scored, if the problem is impossible or too large."""
        _ = self._engine

    def solve(self, probabilities: Mapping[str, float], inference: Inference) -> Solution:
        engine, p = self._engine, self._evidence(probabilities)
        posterior = engine.posterior(p)
        if posterior is None:
            raise self._zero_probability()
        if inference == "ilp":
            world = engine.best(linear_gains(p))
        else:
            world = engine.best(log_odds_gains(p), within=self._likeliest(p, posterior))
        assert world
        chances = posterior.options
        if self.shape.is_exclusive and world.valid:
            choice: int | None = world.valid[0]
            confidence = chances[world.valid[0]]
        else:
            enough = TIE * max((chances[option] for option in world.valid), default=0)
            choice = next((option for option in world.valid if chances[option] >= enough), None)
            confidence = engine.chance(p, world.valid)
        return Solution(
            world.valid,
            choice,
            dict(zip(self.atoms, world.holds, strict=True)),
            tuple(chances),
            dict(zip(self.atoms, posterior.atoms, strict=True)),
            confidence,
        )

    def answer(self, probabilities: Mapping[str, float], inference: Inference) -> Outcome:
        """The valid options that `solve` gives, without the rest of its work."""
        return self._answer(inference, self._evidence(probabilities))

    def explain(
        self, probabilities: Mapping[str, float], solution: Solution, inference: Inference
    ) -> Explanation:
        p = self._evidence(probabilities)
        world = World([solution.holds[atom] for atom in self.atoms], solution.valid)
        agreement = zip(self.atoms, _agreement(p, world), strict=True)
        return Explanation(
            frozenset(self._decisive(p, world)),
            frozenset(atom for atom, q in agreement if q < 0.5),
            self._flip(p, world.valid, inference, towards=False),
        )

    def support(self, probabilities: Mapping[str, float]) -> Support:
        if self.expect == "any":
            return Support(1.0, 0.0, 0.0)
        p, free = self._evidence(probabilities), self.unbounded._engine
        expected = min(1.0, math.exp(self._engine.log_weight(p) - free.log_weight(p)))
        too_few = 0.0 if 0 in self.shape.valid_counts else free.chance(p, ())
        return Support(expected, too_few, max(0.0, 1 - expected - too_few))

    @cached_property
    def unbounded(self) -> Problem:
        """The same problem with any number of valid options."""
        return self if self.expect == "any" else Problem(self.options, self.constraints, "any")

    def flip_to(
        self, probabilities: Mapping[str, float], goal: Outcome, inference: Inference
    ) -> EvidenceChange | None:
        """A smallest change that makes `goal` the answer, if any evidence can."""
        if self.answer(probabilities, inference) == goal:
            return EvidenceChange({}, goal)
        return self._flip(self._evidence(probabilities), goal, inference, towards=True)

    def rounded(
        self, probabilities: Mapping[str, float], flip: EvidenceChange, inference: Inference
    ) -> EvidenceChange:
        """The change in the fewest decimals that still give its answer, for a person to type."""
        for scale in (10**decimals for decimals in range(2, 8)):
            changes = {
                atom: (math.ceil if new > probabilities[atom] else math.floor)(new * scale) / scale
                for atom, new in flip.probabilities.items()
            }
            is_open = all(0 < new < 1 for new in changes.values())
            if is_open and self.answer({**probabilities, **changes}, inference) == flip.valid:
                return EvidenceChange(changes, flip.valid)
        return flip

    def reasons(self, probabilities: Mapping[str, float], valid: Outcome) -> dict[str, bool]:
        """The decisive atoms' statuses in the likeliest world in which exactly `valid` are true."""
        p = self._evidence(probabilities)
        world = self._engine.best(log_odds_gains(p), within=valid)
        return self._decisive(p, world) if world else {}

    def outcome_probability(self, p: Floats, valid: tuple[int, ...]) -> tuple[Floats, Floats]:
        """For each row of `p`, the probability that exactly `valid` are true, and its gradient.

        The columns of `p` and of the gradient follow `atoms`.
        """
        p = np.asarray(p, dtype=np.float64)
        if p.size and not (p.min() >= 0 and p.max() <= 1):
            raise RowError("An atom's probability is not a number from 0 to 1. Correct its score.")
        self.check()
        chances, gradients = self._diagram.chances(p, valid)
        if np.isnan(chances).any():
            raise self._zero_probability()
        return np.minimum(chances, 1.0), gradients

    def _flip(
        self, p: list[float], outcome: Outcome, inference: Inference, *, towards: bool
    ) -> EvidenceChange | None:
        engine = self._engine
        gains = linear_gains(p) if inference == "ilp" else log_odds_gains(p)
        rival = engine.best(gains, outcome) if towards else engine.best(gains, outside=outcome)
        if rival is None:
            return None
        search = FlipSearch(engine, partial(self._answer, inference), p, outcome, towards, rival)
        changed = search.for_program() if inference == "ilp" else search.for_marginal()
        if not changed:
            return None
        changes = zip(self.atoms, p, changed[0], strict=True)
        return EvidenceChange({atom: new for atom, old, new in changes if new != old}, changed[1])

    def _decisive(self, p: list[float], world: World) -> dict[str, bool]:
        # The clearest reasons are the answer's own atoms, and of those the best supported.
        own = set(atoms_of(self.options[option] for option in world.valid))
        weakest_first = sorted(range(len(p)), key=_agreement(p, world).__getitem__)
        others = [atom for atom in weakest_first if self.atoms[atom] not in own]
        dispensable = [others, [atom for atom in weakest_first if self.atoms[atom] in own]]
        kept = self._engine.decisive(world, dispensable)
        return {self.atoms[atom]: world.holds[atom] for atom in kept}

    @cached_property
    def _engine(self) -> InferenceEngine:
        shape = self.shape
        engine: InferenceEngine
        if shape.size > MAX_ENUMERATED_ATOMS:
            engine = self._diagram
        elif shape.size <= 8 and len(shape.options) + len(shape.constraints) <= 8:
            engine = _small_table(shape)
        else:
            engine = _large_table(shape)
        if not engine.has_worlds:
            from neithernor.logic.conflicts import impossible

            raise impossible(shape, self.constraints, self._diagram.atom_order)
        return engine

    @cached_property
    def _diagram(self) -> Diagram:
        return _diagram(self.shape)

    def _answer(self, inference: Inference, p: list[float]) -> Outcome:
        if inference == "marginal":
            return self._likeliest(p)
        world = self._engine.best(linear_gains(p))
        assert world
        return world.valid

    def _likeliest(self, p: list[float], posterior: Posterior | None = None) -> Outcome:
        if not self.shape.is_exclusive:
            return self._engine.likeliest(p)
        posterior = posterior or self._engine.posterior(p)
        assert posterior
        chances: dict[Outcome, float] = {(i,): q for i, q in enumerate(posterior.options)}
        return first_likeliest({**chances, (): 1 - sum(posterior.options)})

    def _evidence(self, probabilities: Mapping[str, float]) -> list[float]:
        p = []
        for atom in self.atoms:
            value = probabilities.get(atom)
            if value is None or not 0 <= value <= 1:
                raise RowError(f"The probability of {atom!r} is {value}. Give one from 0 to 1.")
            p.append(float(value))
        return p

    def _zero_probability(self) -> RowError:
        needs = [] if self.expect == "any" else [f"{self.shape.expected} being valid"]
        needs += ["the constraints holding"] if self.constraints else []
        remedy = "" if self.expect == "any" else ", or use --expect any"
        return RowError(
            f"Scores of exactly 0 or 1 leave no chance of {' with '.join(needs)}. "
            f"Correct them, soften them (0.01 and 0.99){remedy}."
        )


def _agreement(p: list[float], world: World) -> list[float]:
    """For each atom, the probability of the status that it has in the world."""
    return [q if holds else 1 - q for q, holds in zip(p, world.holds, strict=True)]


# Benchmarks repeat a few thousand small shapes; larger ones take too much memory to keep.
_small_table = lru_cache(maxsize=4096)(TruthTable)
_large_table = lru_cache(maxsize=8)(TruthTable)


@lru_cache(maxsize=8)
def _diagram(shape: Shape) -> Diagram:
    from neithernor.logic.diagram import Diagram

    return Diagram(shape)
