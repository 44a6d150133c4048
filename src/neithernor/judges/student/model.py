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
from neithernor.judges.base import Evidence, Findings, uncertain
from neithernor.judges.student.features import BUCKETS, SIZE, Floats, Scaling, TextFeatures
from neithernor.records.claim import Claim
from neithernor.records.setup import Setup
from neithernor.records.stored import Stored

VERSION = 1


class AtomModel(Stored):
    """What the student knows of one atom, but for its weights."""

    teacher: Annotated[Setup, Field(discriminator="kind")]
    intercept: float
    agreement: str = ""
    """With the teacher, as it was reported."""
    is_poor: bool = False


class _Header(Stored):
    version: Literal[1] = 1
    embedder: str = REVISION
    lessons: dict[str, AtomModel]


@dataclass(frozen=True)
class Student:
    lessons: Mapping[str, AtomModel]
    """By the atom's wording."""
    weights: Any
    """Sparse, with a row for each feature and a column for each atom."""
    scaling: Scaling

    @property
    def teachers(self) -> dict[str, Setup]:
        return {atom: model.teacher for atom, model in self.lessons.items()}

    def logits(self, features: TextFeatures) -> Floats:
        intercepts = [lesson.intercept for lesson in self.lessons.values()]
        return np.asarray((self.scaling(features) @ self.weights).toarray() + intercepts)

    def to_bytes(self) -> bytes:
        weights = self.weights.tocoo()
        arrays = {"features": weights.row, "atoms": weights.col, "weights": weights.data}
        header = _Header(lessons=dict(self.lessons)).model_dump_json()
        return save(arrays | vars(self.scaling), {"student": header})

    @classmethod
    def load(cls, path: str | Path) -> Self:
        try:
            with safe_open(path, "numpy") as file:
                header = _Header.model_validate_json((file.metadata() or {})["student"])
                features, atoms, values, rarity, centre = map(
                    file.get_tensor, ("features", "atoms", "weights", "rarity", "centre")
                )
            weights = sparse.csr_matrix((values, (features, atoms)), (SIZE, len(header.lessons)))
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


@dataclass(frozen=True)
class StandIn:
    """Judges in the teacher's place. What the teacher did judge keeps its score, or its fault."""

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
        scores = dict(
            zip(texts, expit(self.student.logits(self.read(texts))).tolist(), strict=True)
        )
        columns = {atom: at for at, atom in enumerate(self.student.lessons)}
        return [
            self.judged.get((atom, text))
            or Evidence(uncertain(scores[text][columns[atom]]), by_student=True)
            for atom, text in pairs
        ]
