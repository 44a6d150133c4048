"""One decision from those of a policy's outcomes, each of which says whether it wins."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile

from neithernor.calibration.profile import Thresholds
from neithernor.pipeline.case import Decision
from neithernor.pipeline.deciding import Decider


def first_outcome(decisions: Mapping[str, Decision], like: Decider) -> Decision:
    """`like` is any one of the outcomes' deciders, which all decide in the same way."""
    name = max(decisions, key=lambda n: (decisions[n].answer == "yes", decisions[n].probability))
    best = decisions[name]
    wins = best.answer == "yes"
    if like.thresholds == Thresholds() and all(
        d.bounds[0] == d.bounds[1] for d in decisions.values()
    ):
        # Of three or more, the likeliest may be under one half.
        wins = best.probability >= 1 - sum(one.probability for one in decisions.values())
    earlier = [decisions[one] for one in takewhile(name.__ne__, decisions)]
    doubted = [one for one in earlier if like.cautious and one.answer != "no"]
    if wins and not doubted:
        return replace(best, answer=name, deciding=best.deciding if best.answer == "yes" else {})
    still_open = (
        one for one in decisions.values() if one in doubted or not one.deciding or like.thresholds
    )
    missing = tuple({atom: None for one in still_open for atom in one.missing})
    cause = next((one.unreadable for one in decisions.values() if one.unreadable), None)
    return replace(best, answer="unsure", deciding={}, missing=missing, unreadable=cause)
