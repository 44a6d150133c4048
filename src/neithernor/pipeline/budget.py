"""The policy of a budget: the judge scores some texts, and a student scores the rest."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from neithernor.errors import RunError, warn
from neithernor.judges.base import Evidence, Findings
from neithernor.judges.student.corpus import Corpus
from neithernor.judges.student.features import read_texts
from neithernor.judges.student.model import StandIn, Student
from neithernor.judges.student.training import StudentTrainer
from neithernor.logic.engine import Floats
from neithernor.pipeline.deciding import RuleInference
from neithernor.pipeline.panel import Panel
from neithernor.records.plan import AtomPlan
from neithernor.records.setup import Setup

# In a larger table, the rounds choose among a random part of this many texts.
MOST_TEXTS = 50_000
Teacher = Callable[[list[tuple[str, str]]], Findings]
"""Has the judge score pairs of an atom and a text, wherever that judge runs."""


@dataclass(frozen=True)
class Budget:
    """Makes the judge that stands in for the model."""

    panel: Panel
    inference: RuleInference
    columns: Mapping[str, int]
    """For each atom that needs a model, by its statement: its place among the rules' atoms."""

    def train(
        self,
        texts: Iterable[str],
        teachers: Mapping[str, Setup],
        plans: Mapping[str, AtomPlan],
        ask: Teacher,
        rows: int,
        *,
        to_save: bool,
    ) -> StandIn:
        panel = self.panel
        embedder = panel.resources.embedder(panel.settings)
        corpus = Corpus(texts, panel.settings.seed, max(MOST_TEXTS, 10 * rows), embedder)
        trainer = StudentTrainer(
            corpus, rows, teachers, plans, partial(self._weighted, ask), self._sensitivity
        )
        if to_save and not corpus.size:
            raise RunError("there is nothing for a student to learn: no text needs a model here")
        if (corpus.distinct > rows or to_save) and not panel.meter.dry:
            return StandIn(self._reported(trainer.train()), corpus.read, trainer.judged)
        trainer.ask_in_order()
        return StandIn(None, corpus.read, trainer.judged)

    def reuse(self, student: Student) -> StandIn:
        if unlearnt := [atom for atom in self.columns if atom not in student.lessons]:
            raise RunError(
                f"the student has not learnt {unlearnt[0]!r}, only "
                f"{', '.join(map(repr, student.lessons))}. Teach a new one with --budget"
            )
        embedder = self.panel.resources.embedder(self.panel.settings)
        return StandIn(self._reported(student), partial(read_texts, embed=embedder))

    def _reported(self, student: Student) -> Student:
        for atom in self.columns:
            model = student.lessons[atom]
            report = f"{atom!r}, the student's agreement with the judge is {model.agreement}"
            if model.is_poor:
                warn(f"on {report}. Do not rely on the student's rows: raise --budget or drop it")
            else:
                self.panel.meter.tell(f"On {report}")
        return student

    def _weighted(self, ask: Teacher, pairs: list[tuple[str, str]]) -> Findings:
        """The student learns the score that a profile's calibrators take."""
        weighting = self.panel.profile.weighting if self.panel.profile else None
        findings = ask(pairs) if pairs else ()
        return [
            Evidence(float(weighting(np.array(one.parts))))
            if weighting and isinstance(one, Evidence) and one.parts and not one.unstated
            else one
            for one in findings
        ]

    def _sensitivity(self, scores: Floats) -> tuple[Floats, Floats]:
        columns, deciders = list(self.columns.values()), self.inference.deciders
        atoms = self.inference.filled(np.full((len(scores), 1), np.nan))
        atoms[:, columns] = scores
        slopes = np.sum([np.abs(one.slopes(atoms)) for one in deciders], axis=0)
        return slopes[:, columns], np.mean([one.probabilities(atoms) for one in deciders], axis=0)
