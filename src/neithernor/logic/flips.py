"""The smallest change of evidence that changes an answer. Each one is checked by solving again."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from neithernor.logic.engine import InferenceEngine, Outcome, World, linear_gains, log_odds_gains
from neithernor.logic.enumeration import TruthTable

Changed = tuple[list[float], Outcome]
"""Every atom's probability after the change, and the new answer."""
Answer = Callable[[list[float]], Outcome]
Worlds = NDArray[np.int64]
Wanted = Callable[[Outcome], bool]

MARGIN = 1e-6
"""How far past a tie a change goes."""
_ROUNDS = 12
_PROGRAMS = 32
_FEW_ATOMS = 6


def flip_program(
    engine: InferenceEngine, p: list[float], outcome: Outcome, *, towards: bool
) -> Changed | None:
    """A change that takes the integer program's answer towards `outcome`, or else away from it."""
    gains, wanted = linear_gains(p), outcome.__eq__ if towards else outcome.__ne__
    rival = engine.best(gains, within=outcome) if towards else engine.best(gains, outside=outcome)
    if rival is None:
        return None
    changed = _greedy_change(engine, p, wanted, rival)
    if not isinstance(engine, TruthTable):
        return changed
    span = engine.spans[outcome]
    inside, outside = engine.statuses[span], np.delete(engine.statuses, span, axis=0)
    losers, winners = (outside, inside) if towards else (inside, outside)
    return _cheapest(engine, p, losers, winners, wanted, changed)


def _cheapest(
    table: TruthTable, p: list[float], own: Worlds, rivals: Worlds, wanted: Wanted, changed: Changed
) -> Changed:
    """Looks for a smaller change, with a linear program for each of the nearest rival worlds."""
    evidence = np.array(p)
    own_scores, rival_scores = own.dot(evidence - 0.5), rivals.dot(evidence - 0.5)
    # No rival can win for less than the amount by which it trails the best world.
    floors = own_scores.max() - rival_scores
    slack = 2 * len(p) * MARGIN
    size = np.abs(evidence - changed[0]).sum()
    for row in np.argsort(floors, kind="stable")[:_PROGRAMS]:
        if floors[row] > size - slack:
            break
        from scipy.optimize import linprog

        rival = rivals[row]
        result = linprog(
            np.ones(len(p)),
            A_ub=-np.abs(own - rival),
            b_ub=rival_scores[row] - own_scores - MARGIN,
            bounds=[(0, room) for room in np.abs(rival - evidence) * (1 - MARGIN)],
        )
        if result.x is not None and result.x.sum() < size - slack:
            moved = (evidence + (2 * rival - 1) * result.x.clip(0)).tolist()
            winner = table.best(linear_gains(moved))
            if winner and wanted(winner.valid):
                changed, size = (moved, winner.valid), result.x.sum()
    return changed


def _greedy_change(
    engine: InferenceEngine, p: list[float], wanted: Wanted, rival: World
) -> Changed:
    """Weaken the evidence against the rival until it has passed each world that leads it."""
    p = list(p)
    signs = [1 if holds else -1 for holds in rival.holds]
    for _ in range(_ROUNDS):
        leader = engine.best(linear_gains(p))
        assert leader
        if wanted(leader.valid):
            return p, leader.valid
        against = {
            atom: sign * (0.5 - p[atom])
            for atom, sign in enumerate(signs)
            if leader.holds[atom] != rival.holds[atom]
        }
        lead = sum(against.values())
        for atom in sorted(against, key=lambda atom: -against[atom]):
            if against[atom] > -MARGIN / 2 and lead > -MARGIN / 2:
                step = min(lead, against[atom])
                p[atom] += signs[atom] * (step + MARGIN)
                lead -= step if step == against[atom] else step + MARGIN
    # With no evidence against it, the rival is the best of all assignments.
    agreeing = zip(p, signs, strict=True)
    p = [q if sign * (q - 0.5) > MARGIN / 2 else 0.5 + sign * MARGIN for q, sign in agreeing]
    return p, rival.valid


def flip_marginal_away(
    engine: InferenceEngine, p: list[float], valid: Outcome, answer: Answer
) -> Changed | None:
    rival = engine.best(log_odds_gains(p), outside=valid)
    if rival is None:
        return None
    for atom, value in _changes_that_lose_the_lead(engine, p, valid):
        changed = [*p[:atom], value, *p[atom + 1 :]]
        if (outcome := answer(changed)) != valid:
            return changed, outcome
    own = engine.best(log_odds_gains(p), within=valid)
    assert own
    differing = [atom for atom in range(len(p)) if own.holds[atom] != rival.holds[atom]]
    return _slide(p, rival, differing, valid.__ne__, answer) or _slide(
        p, rival, range(len(p)), valid.__ne__, answer
    )


def flip_marginal_towards(
    engine: InferenceEngine, p: list[float], goal: Outcome, answer: Answer
) -> Changed | None:
    """Tries moving one atom, and the few that most oppose `goal`. Returns the least in total."""
    rival = engine.best(log_odds_gains(p), within=goal)
    if rival is None:
        return None
    singles = (
        [*p[:atom], value, *p[atom + 1 :]]
        for atom, value in _changes_that_catch_up(engine, p, goal)
    )
    single = next(((changed, goal) for changed in singles if answer(changed) == goal), None)
    at_odds = sorted(range(len(p)), key=lambda atom: -abs(rival.holds[atom] - p[atom]))
    counts = sorted({*range(2, min(len(p), _FEW_ATOMS) + 1), len(p)})
    slid = (_slide(p, rival, at_odds[:count], goal.__eq__, answer) for count in counts)
    found = [changed for changed in (single, *slid) if changed]
    return min(found, key=lambda one: np.abs(np.subtract(one[0], p)).sum(), default=None)


def _changes_that_catch_up(
    engine: InferenceEngine, p: list[float], goal: Outcome
) -> list[tuple[int, float]]:
    """The nearest few values of single atoms at which `goal` draws level with its rivals."""
    leads, slopes = engine.leads(p, goal)
    with np.errstate(all="ignore"):
        steps = (-leads[:, None] / slopes)[leads < 0]
    if not len(steps):  # It lost a tie.
        steps = np.zeros((1, len(p)))
    needed = steps[np.abs(steps).argmax(axis=0), range(len(p))]
    points = [
        (atom, float(p[atom] + needed[atom] + side * MARGIN))
        for atom in np.argsort(np.abs(needed), kind="stable").tolist()
        for side in (-1, 1)
        if side * needed[atom] >= 0
    ]
    return [point for point in points if 0 < point[1] < 1][: 4 * _FEW_ATOMS]


def _changes_that_lose_the_lead(
    engine: InferenceEngine, p: list[float], valid: Outcome
) -> list[tuple[int, float]]:
    """The nearest few values of single atoms at which a rival draws level with `valid`."""
    leads, slopes = engine.leads(p, valid)
    with np.errstate(all="ignore"):
        steps = -leads[:, None] / slopes
        ties = steps + p
        room = np.where(slopes < 0, 1 - ties, ties)
        values = ties - np.sign(slopes) * np.minimum(MARGIN, room / 2)
        usable = (room > 1e-12) & (values > 0) & (values < 1)
        usable &= np.abs(slopes) > 1e-9 * np.abs(slopes).max()  # Less is rounding noise.
    sizes = np.where(usable, np.abs(steps), np.inf).round(9)
    rivals = sizes.argmin(axis=0)
    atoms = np.argsort(sizes.min(axis=0), kind="stable")[:4].tolist()
    return [(atom, float(values[rivals[atom], atom])) for atom in atoms if usable[:, atom].any()]


def _slide(
    p: list[float],
    rival: World,
    atoms: Sequence[int],
    wanted: Wanted,
    answer: Answer,
) -> Changed | None:
    """Move the atoms together towards the rival's statuses, no further than it takes."""
    found, low, high = None, 0.0, 1 - MARGIN
    share = high
    for _ in range(_ROUNDS):
        changed = list(p)
        for atom in atoms:
            changed[atom] += share * (rival.holds[atom] - p[atom])
        if wanted(outcome := answer(changed)):
            found, high = (changed, outcome), share
        elif found:
            low = share
        else:
            break
        share = (low + high) / 2
    return found
