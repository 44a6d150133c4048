"""The smallest change of evidence that changes an answer. Each one is checked by solving again."""

from collections.abc import Callable, Sequence

import numpy as np

from neithernor.logic.engine import Engine, Outcome, World, linear_gains, log_odds_gains
from neithernor.logic.enumeration import Table

Changed = tuple[list[float], Outcome]
"""Every atom's probability after the change, and the new answer."""

MARGIN = 1e-6
"""How far past a tie a change goes."""
_ROUNDS = 12
_PROGRAMS = 32


def flip_program(engine: Engine, p: list[float], valid: Outcome) -> Changed | None:
    rival = engine.best(linear_gains(p), outside=valid)
    if rival is None:
        return None
    changed = _promote(engine, p, valid, rival)
    return _cheapest(engine, p, valid, changed) if isinstance(engine, Table) else changed


def _cheapest(table: Table, p: list[float], valid: Outcome, changed: Changed) -> Changed:
    """Improve on a change, with a linear program for each rival that might win for less."""
    evidence = np.array(p)
    own = table.statuses[table.spans[valid]]
    rivals = np.delete(table.statuses, table.spans[valid], axis=0)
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
            if winner and winner.valid != valid:
                changed, size = (moved, winner.valid), result.x.sum()
    return changed


def _promote(engine: Engine, p: list[float], valid: Outcome, rival: World) -> Changed:
    """Weaken the evidence against the rival until it has passed each world that leads it."""
    p = list(p)
    signs = [1 if holds else -1 for holds in rival.holds]
    for _ in range(_ROUNDS):
        leader = engine.best(linear_gains(p))
        assert leader
        if leader.valid != valid:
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


def flip_marginal(
    engine: Engine, p: list[float], valid: Outcome, answer: Callable[[list[float]], Outcome]
) -> Changed | None:
    rival = engine.best(log_odds_gains(p), outside=valid)
    if rival is None:
        return None
    for atom, value in _single_changes(engine, p, valid):
        changed = [*p[:atom], value, *p[atom + 1 :]]
        if (outcome := answer(changed)) != valid:
            return changed, outcome
    own = engine.best(log_odds_gains(p), within=valid)
    assert own
    differing = [atom for atom in range(len(p)) if own.holds[atom] != rival.holds[atom]]
    return _slide(p, rival, differing, valid, answer) or _slide(
        p, rival, range(len(p)), valid, answer
    )


def _single_changes(engine: Engine, p: list[float], valid: Outcome) -> list[tuple[int, float]]:
    """The nearest few points where a lead ends. Each lead is linear in any one probability."""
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
    valid: Outcome,
    answer: Callable[[list[float]], Outcome],
) -> Changed | None:
    """Move the atoms together towards the rival's statuses, no further than it takes."""
    found, low, high = None, 0.0, 1 - MARGIN
    share = high
    for _ in range(_ROUNDS):
        changed = list(p)
        for atom in atoms:
            changed[atom] += share * (rival.holds[atom] - p[atom])
        if (outcome := answer(changed)) != valid:
            found, high = (changed, outcome), share
        elif found:
            low = share
        else:
            break
        share = (low + high) / 2
    return found
