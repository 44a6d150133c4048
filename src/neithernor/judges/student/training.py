"""Trains a student by active learning: the judge scores a few texts in each round."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice

import numpy as np
from scipy import sparse
from scipy.special import expit, logit
from sklearn.linear_model import Ridge

from neithernor.errors import RowError, RunError
from neithernor.judges.base import Evidence, Findings, uncertain
from neithernor.judges.student.agreement import FEWEST_ROWS, agreement
from neithernor.judges.student.corpus import Corpus
from neithernor.judges.student.features import Floats
from neithernor.judges.student.model import AtomModel, Student
from neithernor.records.setup import Setup

ROUNDS = 5
# A text that is the atom's own wording is taken to get this logit, which starts a rare atom off.
WORDING_LOGIT = 3.0
_PENALTY = 2.0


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
    ask: Callable[[list[tuple[str, str]]], Findings]
    """Has the judge score pairs of an atom and a text."""
    rule_sensitivity: Callable[[Floats], tuple[Floats, Floats]]
    """From rows of scores: how much each atom can move the rules, and how likely they are."""
    judged: dict[tuple[str, str], Evidence | RowError] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._logits: dict[str, dict[int, float]] = {atom: {} for atom in self.teachers}
        self._asked: dict[str, set[int]] = {atom: set() for atom in self.teachers}
        self._spend = min(self.budget, self.corpus.size)
        # The corpus's order is random: its first texts are held out, and the next start the fit.
        self._held = min(self._spend // 5, max(50, self._spend // 20))
        self._held = self._held if self._held >= FEWEST_ROWS // 2 else 0
        self._random = self._held + max(min(self._spend * 3 // 10, max(50, self._spend // 10)), 1)

    def ask_in_order(self) -> None:
        """The whole budget with no choosing: for a table within it, and for a dry run."""
        self._ask(dict.fromkeys(self.teachers, range(self._spend)))

    def train(self) -> Student:
        spent = self._spend if self._spend == self.corpus.size else self._random
        self._ask(dict.fromkeys(self.teachers, range(spent)))
        for left in range(ROUNDS, 0, -1):
            if count := math.ceil((self._spend - spent) / left):
                self._ask(self._most_useful(self._fit(self._held), count))
                spent += count
        checked, student = self._fit(self._held), self._fit(0)
        lessons = dict(student.lessons)
        for column, (atom, known) in enumerate(self._logits.items()):
            places = [at for at in range(self._held) if at in known]
            texts = self.corpus.texts(places)
            found = checked.logits(self.corpus.read(texts))[:, column] if texts else np.empty(0)
            figures, is_poor = agreement(found, np.array([known[at] for at in places]))
            lessons[atom] = lessons[atom].model_copy(
                update={"agreement": figures, "is_poor": is_poor}
            )
        return replace(student, lessons=lessons)

    def _ask(self, places: Mapping[str, Sequence[int]]) -> None:
        asked = sorted((at, atom) for atom, own in places.items() for at in own)
        texts = self.corpus.texts(at for at, _ in asked)
        pairs = [(atom, text) for (_, atom), text in zip(asked, texts, strict=True)]
        for (at, atom), pair, found in zip(asked, pairs, self.ask(pairs), strict=True):
            self.judged[pair] = found
            self._asked[atom].add(at)
            if isinstance(found, Evidence):
                self._logits[atom][at] = float(logit(uncertain(found.score)))

    def _fit(self, first: int) -> Student:
        """On the judged texts from place `first` on."""
        lessons, columns = {}, []
        for atom, teacher in self.teachers.items():
            known = {at: value for at, value in self._logits[atom].items() if at >= first}
            if not known:
                fault = next(one for one in self.judged.values() if isinstance(one, RowError))
                raise RunError(
                    f"the judge scored no row for {atom!r}, so none can be learnt: {fault}"
                )
            # Chosen texts score high, so only the random ones tell what is usual.
            usual = np.mean(
                [v for at, v in known.items() if at < self._random] or [*known.values()]
            )
            features = self.corpus.scaling(self.corpus.read([*self.corpus.texts(known), atom]))
            targets = np.array([*known.values(), max(WORDING_LOGIT, *known.values())]) - usual
            lessons[atom] = AtomModel(teacher=teacher, intercept=float(usual))
            columns.append(sparse.csr_matrix(ridge_weights(features, targets).astype(np.float32)))
        return Student(lessons, sparse.vstack(columns).T.tocsr(), self.corpus.scaling)

    def _most_useful(self, student: Student, count: int) -> dict[str, list[int]]:
        """Picks texts for each atom, alternating uncertainty sampling with top scores."""
        logits = np.concatenate([student.logits(batch) for batch in self.corpus.batches()])
        for column, known in enumerate(self._logits.values()):
            logits[list(known), column] = list(known.values())
        scores = expit(logits)
        slopes, chances = self.rule_sensitivity(scores)
        chosen = {}
        for column, (atom, asked) in enumerate(self._asked.items()):
            # Atoms joined by AND so get the same texts, which the judge alone then decides.
            share = slopes[:, column] * scores[:, column]
            doubts, heights = share * (1 - chances), share * chances
            orders = ((-key).argsort(stable=True).tolist() for key in (doubts, heights))
            by_turns = dict.fromkeys(chain.from_iterable(zip(*orders, strict=True)))
            chosen[atom] = list(islice((at for at in by_turns if at not in asked), count))
        return chosen
