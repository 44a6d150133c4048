"""The note that no option seems to fit, or that several do."""

from collections.abc import Mapping

from neithernor.logic.inference import Problem, Support
from neithernor.records.result import MANY_FIT, NONE_FITS

BAYES_FACTOR = 3
"""How many times the evidence must raise the odds of too few, or too many, true options."""
CLEAR_ODDS = 30
"""Odds that earn the note even where the options alone make a misfit likely."""


def misfit_notes(
    problem: Problem, probabilities: Mapping[str, float], support: Support
) -> list[str]:
    """A note if the evidence speaks against the expected number of valid options.

    Low support alone is no sign of that. Of four options joined by OR, several are true under most
    assignments, so mild evidence leaves the support low on a sound question. The odds of a misfit
    are therefore set against those with no evidence at all.
    """
    chance = max(support.too_few, support.too_many)
    likelier = {atom: probability >= 0.5 for atom, probability in probabilities.items()}
    true_options = sum(option.evaluate(likelier) for option in problem.options)
    if chance <= 0.5 or true_options in problem.shape.valid_counts:
        return []
    prior = problem.support(dict.fromkeys(problem.atoms, 0.5))
    too_few = support.too_few > support.too_many
    prior_chance = prior.too_few if too_few else prior.too_many
    # Both tests are on odds, multiplied out since a support can be 0.
    is_raised = chance * prior.expected > BAYES_FACTOR * prior_chance * support.expected
    if not is_raised and chance < CLEAR_ODDS * support.expected:
        return []
    return [f"{NONE_FITS if too_few else MANY_FIT} (support {support.expected:.2f})."]
