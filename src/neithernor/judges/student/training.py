"""Trains a student by active learning: the judge scores a few texts in each round."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import logit
from scipy.stats import binomtest
from sklearn.linear_model import Ridge

from neithernor.errors import RowError, RunError
from neithernor.judges.base import Evidence, Findings, uncertain
from neithernor.judges.student.corpus import Corpus
from neithernor.judges.student.features import Floats
from neithernor.judges.student.model import AtomModel, Student
from neithernor.records.plan import AtomPlan
from neithernor.records.setup import PromptedSetup, Setup

ROUNDS = 5
# A text that is the atom's own wording is taken to get this logit, which starts a rare atom off.
WORDING_LOGIT = 3.0
_PENALTY = 2.0
FEWEST_ROWS = 10
POOR_SHARE = 0.8
POOR_CORRELATION = 0.3


def ridge_weights(features: sparse.csr_matrix, targets: Floats) -> Floats:
    """Fits a ridge regression with no intercept, so the targets must be centred."""
    fitted = Ridge(_PENALTY, fit_intercept=False, solver="sparse_cg").fit(features, targets)
    return np.asarray(fitted.coef_)


@dataclass
class StudentTrainer:
    corpus: Corpus
    budget: int
    teachers: Mapping[str, Setup]
    """By the wording of each atom to learn."""
    plans: Mapping[str, AtomPlan]
    ask: Callable[[list[tuple[str, str]]], Findings]
    """Has the judge score pairs of an atom and a text."""
    rule_sensitivity: Callable[[Floats], tuple[Floats, Floats]]
    """From rows of scores: how much each atom can move the rules, and how likely they are."""
    judged: dict[tuple[str, str], Evidence | RowError] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._evidence: dict[str, dict[int, Evidence]] = {atom: {} for atom in self.teachers}
        self._asked: dict[str, set[int]] = {atom: set() for atom in self.teachers}
        self._total = min(self.budget, self.corpus.size)
        # The corpus's order is random: its first texts are held out, and the next start the fit.
        held_out = min(self._total // 5, max(50, self._total // 20))
        first_round = min(self._total * 3 // 10, max(50, self._total // 10))
        self._held_out = held_out if held_out >= FEWEST_ROWS // 2 else 0
        self._random = self._held_out + max(first_round, 1)

    def ask_in_order(self) -> None:
        """Spends the budget on the first texts: for a table within it, and for a dry run."""
        self._ask(dict.fromkeys(self.teachers, range(self._total)))

    def train(self) -> Student:
        spent = self._total if self._total == self.corpus.size else self._random
        self._ask(dict.fromkeys(self.teachers, range(spent)))
        for left in range(ROUNDS, 0, -1):
            if count := math.ceil((self._total - spent) / left):
                self._ask(self._most_useful(self._fit(self._held_out), count))
                spent += count
        checked, student = self._fit(self._held_out), self._fit(0)
        models = dict(student.models)
        for column, (atom, known) in enumerate(self._evidence.items()):
            places = [at for at in range(self._held_out) if at in known]
            texts = self.corpus.texts(places)
            found = checked.scores(self.corpus.read(texts))[:, column] if texts else np.empty(0)
            figures, is_poor = _agreement(logit(found), _logits(known[at].score for at in places))
            models[atom] = models[atom].model_copy(
                update={"agreement": figures, "is_poor": is_poor}
            )
        return replace(student, models=models)

    def _ask(self, places: Mapping[str, Sequence[int]]) -> None:
        asked = sorted((at, atom) for atom, own in places.items() for at in own)
        texts = self.corpus.texts(at for at, _ in asked)
        pairs = [(atom, text) for (_, atom), text in zip(asked, texts, strict=True)]
        for (at, atom), pair, found in zip(asked, pairs, self.ask(pairs), strict=True):
            self.judged[pair] = found
            self._asked[atom].add(at)
            if isinstance(found, Evidence):
                self._evidence[atom][at] = found

    def _fit(self, first: int) -> Student:
        """Fits a student on the judged texts from position `first` on."""
        models, if_stated, unstated = {}, [], []
        for atom, teacher in self.teachers.items():
            known = {at: one for at, one in self._evidence[atom].items() if at >= first}
            if not known:
                fault = next(one for one in self.judged.values() if isinstance(one, RowError))
                raise RunError(
                    f"the judge scored no row for {atom!r}, so none can be learnt: {fault}"
                )
            features = self.corpus.scaling(self.corpus.read([*self.corpus.texts(known), atom]))
            # Chosen texts score high, so only the random ones tell what is usual.
            is_random = np.array(list(known)) < self._random
            logits = _logits(
                one.true / (1 - uncertain(one.unstated)) if one.unstated else one.true
                for one in known.values()
            )
            intercept, weights = _ridge(features, logits, is_random, max(WORDING_LOGIT, *logits))
            if_stated.append(weights)
            unstated_intercept = None
            if any(one.unstated for one in known.values()):
                logits = _logits(one.unstated for one in known.values())
                unstated_intercept, weights = _ridge(features, logits, is_random, -WORDING_LOGIT)
                unstated.append(weights)
            models[atom] = AtomModel(
                teacher=teacher,
                plan=self.plans[atom],
                intercept=intercept,
                unstated_intercept=unstated_intercept,
            )
        return Student(models, sparse.vstack(if_stated + unstated).T.tocsr(), self.corpus.scaling)

    def _most_useful(self, student: Student, count: int) -> dict[str, list[int]]:
        """Picks texts for each atom, alternating uncertainty sampling with top scores."""
        scores = np.concatenate([student.scores(batch) for batch in self.corpus.batches()])
        for column, known in enumerate(self._evidence.values()):
            scores[list(known), column] = [one.score for one in known.values()]
        slopes, chances = self.rule_sensitivity(scores)
        # Atoms joined by AND so get the same texts, which the judge alone then decides.
        shares = slopes * scores
        if any(
            isinstance(t, PromptedSetup) and t.reading == "joint" for t in self.teachers.values()
        ):
            shares[:] = shares.sum(1, keepdims=True)  # one reading of a text serves every atom
        chosen = {}
        for share, (atom, asked) in zip(shares.T, self._asked.items(), strict=True):
            uncertainty, top_scores = share * (1 - chances), share * chances
            orders = ((-key).argsort(stable=True).tolist() for key in (uncertainty, top_scores))
            alternating = dict.fromkeys(chain.from_iterable(zip(*orders, strict=True)))
            chosen[atom] = list(islice((at for at in alternating if at not in asked), count))
        return chosen


def _logits(chances: Iterable[float]) -> Floats:
    return np.asarray(logit([uncertain(chance) for chance in chances]))


def _ridge(features: Any, logits: Floats, is_random: Any, of_wording: float) -> tuple[float, Any]:
    """Fits an intercept and weights. The last row of `features` is the atom's own wording."""
    usual = float(np.mean(logits[is_random] if is_random.any() else logits))
    weights = ridge_weights(features, np.append(logits, of_wording) - usual)
    return usual, sparse.csr_matrix(weights.astype(np.float32))


def _agreement(student: Floats, teacher: Floats) -> tuple[str, bool]:
    """Compares student and judge on held-out rows. Returns the figures, and if they are poor."""
    count = len(teacher)
    if count < FEWEST_ROWS:
        return f"unknown, since the budget leaves only {count} rows to check on", True
    same = int(((student >= 0) == (teacher >= 0)).sum())
    low, high = binomtest(same, count).proportion_ci(method="wilson")
    figures = f"{same / count:.0%} of {count} random rows (95% interval {low:.0%} to {high:.0%})"
    is_poor = same / count < POOR_SHARE
    if len(set(teacher >= 0)) == 1:
        said = "yes" if teacher[0] >= 0 else "no"
        return f"{figures}, which shows little, as the judge said {said} to all of them", True
    # On a rare atom, always saying no agrees too. The correlation shows whether it ranks.
    found = float(np.corrcoef(student, teacher)[0, 1]) if student.std() > 1e-9 else 0.0
    fisher, margin = math.atanh(found * 0.999999), 1.96 / math.sqrt(count - 3)
    interval = f"{math.tanh(fisher - margin):.2f} to {math.tanh(fisher + margin):.2f}"
    return f"{figures}, correlation {found:.2f} ({interval})", is_poor or found < POOR_CORRELATION
