"""A linear model that has learnt a judge's scores, and its file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save
from scipy import sparse
from scipy.special import expit

from neithernor.backends.onnx.embedder import REVISION, WIDTH
from neithernor.errors import RowError, RunError
from neithernor.judges.base import MARGIN, Evidence, Findings
from neithernor.judges.student.features import BUCKETS, SIZE, Floats, Scaling, TextFeatures
from neithernor.records.claim import Claim
from neithernor.records.plan import AtomPlan
from neithernor.records.setup import Setup
from neithernor.records.stored import Stored

VERSION = 2


class AtomModel(Stored):
    """The student's model of one atom. Its weights are in `Student.weights`."""

    teacher: Annotated[Setup, Field(discriminator="kind")]
    plan: AtomPlan = AtomPlan()
    intercept: float
    unstated_intercept: float | None = None
    """For a fact, whose chance of being unstated has weights too."""
    agreement: str = ""
    """With the teacher, as it was reported."""
    is_poor: bool = False


class _Header(Stored):
    version: Literal[1, 2] = 2
    """Version 1 has no facts, and otherwise the same fields."""
    embedder: str = REVISION
    lessons: dict[str, AtomModel]
    """`Student.models`, under the name that the format gives them."""


@dataclass(frozen=True)
class Student:
    models: Mapping[str, AtomModel]
    """By the atom's wording."""
    weights: Any
    """Sparse, with a row for each feature, a column for each atom, and then one for each fact."""
    scaling: Scaling

    @property
    def teachers(self) -> dict[str, Setup]:
        return {atom: model.teacher for atom, model in self.models.items()}

    def shares(self, features: TextFeatures) -> tuple[Floats, Floats]:
        """For each text and atom, the probabilities of true and of not stated."""
        logits = (self.scaling(features) @ self.weights).toarray() + _intercepts(self.models)
        chances = expit(logits).clip(MARGIN, 1 - MARGIN)
        if_stated, of_facts = np.hsplit(chances, [len(self.models)])
        is_fact = [model.unstated_intercept is not None for model in self.models.values()]
        unstated = np.zeros_like(if_stated)
        unstated[:, is_fact] = of_facts
        return if_stated * (1 - unstated), unstated

    def scores(self, features: TextFeatures) -> Floats:
        true, unstated = self.shares(features)
        return true + unstated / 2

    def to_bytes(self) -> bytes:
        weights = self.weights.tocoo()
        arrays = {"features": weights.row, "atoms": weights.col, "weights": weights.data}
        header = _Header(lessons=dict(self.models)).model_dump_json()
        return save(arrays | vars(self.scaling), {"student": header})

    @classmethod
    def load(cls, path: str | Path) -> Self:
        try:
            with safe_open(path, "numpy") as file:
                header = _Header.model_validate_json((file.metadata() or {})["student"])
                features, atoms, values, rarity, centre = map(
                    file.get_tensor, ("features", "atoms", "weights", "rarity", "centre")
                )
            shape = SIZE, len(_intercepts(header.lessons))
            weights = sparse.csr_matrix((values, (features, atoms)), shape)
            shapes = rarity.shape, centre.shape
            if shapes != ((2 * BUCKETS,), (WIDTH,)) or header.embedder != REVISION:
                raise ValueError("its features are of another kind")
            if not all(np.isfinite(array).all() for array in (values, rarity, centre)):
                raise ValueError("it holds a weight that is no number")
        except (OSError, SafetensorError, KeyError, ValueError, TypeError) as error:
            if isinstance(error, ValidationError) and error.errors()[0]["loc"] == ("version",):
                raise RunError(
                    f"{path} is from a newer neithernor. This one reads students of version "
                    f"{VERSION}: upgrade it"
                ) from None
            raise RunError(
                f"cannot read the student {path} ({str(error).splitlines()[0]}). "
                "Write one with `screen --budget N --save-student FILE`"
            ) from None
        return cls(header.lessons, weights, Scaling(rarity, centre))


def _intercepts(models: Mapping[str, AtomModel]) -> list[float]:
    unstated = (one.unstated_intercept for one in models.values())
    return [one.intercept for one in models.values()] + [n for n in unstated if n is not None]


@dataclass(frozen=True)
class StudentJudge:
    """Scores claims by the student, except those that the teacher has judged or failed on."""

    student: Student | None
    """None if the teacher judged every text."""
    read: Callable[[Sequence[str]], TextFeatures]
    judged: Mapping[tuple[str, str], Evidence | RowError] = field(default_factory=dict)
    """By atom and text."""

    def __call__(self, claims: Sequence[Claim]) -> Findings:
        pairs = [(claim.atom, claim.passage) for claim in claims]
        texts = list(dict.fromkeys(text for atom, text in pairs if (atom, text) not in self.judged))
        if not (texts and self.student):
            return [self.judged[pair] for pair in pairs]
        shares = np.stack(self.student.shares(self.read(texts)), axis=-1).tolist()
        guessed = {
            (atom, text): Evidence(true, unstated, by_student=True)
            for text, own in zip(texts, shares, strict=True)
            for atom, (true, unstated) in zip(self.student.models, own, strict=True)
        }
        return [self.judged.get(pair) or guessed[pair] for pair in pairs]
