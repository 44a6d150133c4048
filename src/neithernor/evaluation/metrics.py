"""Accuracy and Macro-F1 with bootstrap intervals, and the quality of atom probabilities."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from neithernor.evaluation.summary import (
    AtomScores,
    Attribution,
    Estimate,
    MethodSummary,
    Miss,
    Scores,
)
from neithernor.logic.engine import Floats
from neithernor.records.question import Id
from neithernor.records.result import AtomResult

RESAMPLES = 1000
Answer = tuple[int, ...] | None
"""The options held valid, or None for a failure."""


class MarkedItem(NamedTuple):
    """An answered item whose atoms have labels."""

    id: Id | None
    group: Hashable
    is_missed: bool
    wrong_atoms: tuple[str, ...]


def summarise(
    keys: Sequence[tuple[int, ...]],
    groups: Sequence[Hashable],
    operators: Sequence[str],
    answers: Mapping[str, Sequence[Sequence[Answer]]],
) -> list[MethodSummary]:
    """Each method's scores, overall and by operator, from its answers by run and item."""

    def scores(places: Sequence[int]) -> dict[str, Scores]:
        own = [[[run[at] for at in places] for run in runs] for runs in answers.values()]
        found = compare([keys[at] for at in places], [groups[at] for at in places], own)
        return dict(zip(answers, found, strict=True))

    places = defaultdict(list)
    for place, operator in enumerate(operators):
        places[operator].append(place)
    overall = scores(range(len(keys)))
    each = {name: scores(own) if len(places) > 1 else overall for name, own in places.items()}
    return [
        MethodSummary(
            name=name,
            overall=overall[name],
            by_operator={operator: found[name] for operator, found in each.items()},
            failed=sum(None in by_run for by_run in zip(*runs, strict=True)),
        )
        for name, runs in answers.items()
    ]


def compare(
    keys: Sequence[tuple[int, ...]],
    groups: Sequence[Hashable],
    answers: Sequence[Sequence[Sequence[Answer]]],
) -> list[Scores]:
    """Each method's scores, from its answers by run and item, all on the same resamples."""
    given = [answer for method in answers for run in method for answer in run if answer]
    width = 1 + max((max(options) for options in (*keys, *given) if options), default=0)
    numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
    totals = np.zeros((len(numbers), len(answers), len(answers[0]), 2 + 2 * width))
    rows = [numbers[group] for group in groups]
    for method, runs in enumerate(answers):
        for run, predicted in enumerate(runs):
            np.add.at(totals[:, method, run], rows, _tallies(keys, predicted, width))

    observed, resampled = bootstrap(
        lambda weights: _accuracy_and_f1(np.tensordot(weights, totals, 1)), len(numbers)
    )

    def of(metric: int, method: int, *, less_first: bool = False) -> Estimate:
        runs, samples = observed[metric, method], resampled[:, metric, method]
        if less_first:
            runs, samples = runs - observed[metric, 0], samples - resampled[:, metric, 0]
        return estimate(runs, samples.mean(-1))

    return [
        Scores(
            items=len(keys),
            groups=len(numbers),
            accuracy=of(0, method),
            macro_f1=of(1, method),
            accuracy_difference=of(0, method, less_first=True) if method else None,
            macro_f1_difference=of(1, method, less_first=True) if method else None,
        )
        for method in range(len(answers))
    ]


def bootstrap(statistic: Callable[[Floats], Floats], units: int) -> tuple[Floats, Floats]:
    """Calls `statistic` with a count for each unit: on the sample, and on each resample."""
    random = np.random.default_rng(0)
    draws = (random.integers(units, size=units) for _ in range(RESAMPLES))
    weights = (np.bincount(draw, minlength=units).astype(float) for draw in draws)
    return statistic(np.ones(units)), np.array([statistic(one) for one in weights])


def estimate(runs: Floats, resampled: Floats) -> Estimate:
    low, high = np.nanquantile(resampled, [0.025, 0.975])
    deviation = runs.std(ddof=1) if runs.size > 1 else None
    return Estimate(value=runs.mean(), low=low, high=high, deviation=deviation)


def attribute_misses(items: Sequence[MarkedItem]) -> Attribution:
    """Splits the misses by their cause, and measures the compositionality gap."""
    misses = [Miss(id=one.id, wrong_atoms=one.wrong_atoms) for one in items if one.is_missed]
    known = [one for one in items if not one.wrong_atoms]
    composition = sum(one.is_missed for one in known)
    gap = None
    if known:
        sizes = Counter(one.group for one in known)
        missed = Counter(one.group for one in known if one.is_missed)
        wrong, totals = np.array([(missed[group], size) for group, size in sizes.items()]).T
        gap = estimate(*bootstrap(lambda counts: counts @ wrong / (counts @ totals), len(sizes)))
    return Attribution(
        evidence=len(misses) - composition,
        composition=composition,
        composition_share=composition / len(misses) if misses else None,
        atoms_right=len(known),
        gap=gap.value if gap else None,
        gap_low=gap.low if gap else None,
        gap_high=gap.high if gap else None,
        misses=tuple(misses),
    )


def atom_scores(atoms: Iterable[AtomResult], runs: int = 1) -> AtomScores | None:
    pairs = [(atom.probability, atom.label) for atom in atoms if atom.label is not None]
    if not pairs:
        return None
    probabilities, labels = np.array(pairs, float).T
    chances = np.where(labels, probabilities, 1 - probabilities)
    return AtomScores(
        atoms=len(pairs) // runs,
        accuracy=((probabilities >= 0.5) == labels).mean(),
        brier=((1 - chances) ** 2).mean(),
        log_loss=0.0 - np.log(chances.clip(1e-15)).mean(),
    )


def _tallies(keys: Sequence[tuple[int, ...]], answers: Sequence[Answer], width: int) -> Floats:
    """A row for each item: 1, whether it is right, and the F1 counts of each answer position."""
    true, predicted = np.zeros((2, len(keys), width))
    for row, (key, answer) in enumerate(zip(keys, answers, strict=True)):
        true[row, list(key)] = predicted[row, list(answer or ())] = 1
    right = [key == answer for key, answer in zip(keys, answers, strict=True)]
    return np.column_stack([np.ones(len(keys)), right, true * predicted, true + predicted])


def _accuracy_and_f1(totals: Floats) -> Floats:
    """F1 is averaged over the answer positions that occur in the key or in an answer."""
    hits, mentions = np.split(totals[..., 2:], 2, axis=-1)
    f1 = (2 * hits / np.maximum(mentions, 1)).sum(-1) / np.maximum((mentions > 0).sum(-1), 1)
    return np.array([totals[..., 1] / totals[..., 0], f1])
