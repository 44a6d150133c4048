"""The student that scores rows in the judge's place: trained by `--budget`, or a saved one."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import numpy as np

from neithernor.errors import RunError, warn
from neithernor.files.staging import open_binary
from neithernor.judges.base import Evidence, Findings
from neithernor.judges.opening import OtherJudge
from neithernor.judges.student.corpus import Corpus
from neithernor.judges.student.features import read_texts
from neithernor.judges.student.model import Student, StudentJudge
from neithernor.judges.student.training import StudentTrainer
from neithernor.logic.engine import Floats
from neithernor.pipeline.steps import Policy
from neithernor.records.plan import AtomPlan
from neithernor.records.setup import Setup, same_judge
from neithernor.tables.rows import TextRow
from neithernor.tables.screener import Screener

# In a larger table, the rounds choose among a random part of this many texts.
MOST_TEXTS = 50_000
Teacher = Callable[[list[tuple[str, str]]], Findings]
"""Has the judge score pairs of an atom and a text, wherever that judge runs."""


def student_policy(
    screener: Screener, rows: Iterable[TextRow], ask: Teacher, inputs: Sequence[str | Path]
) -> Policy:
    """The step in which a student scores atoms. Saving it must not overwrite the `inputs`."""
    settings, panel = screener.settings, screener.panel
    if len({screener.plan.columns.get(name) for name in screener.judged_atoms}) > 1:
        raise RunError(
            "a student reads one text, and these atoms are tied to different columns. Screen each "
            "column in a run of its own, or leave out --budget and --student"
        )
    if settings.student:
        student_judge = _saved(screener, Student.load(settings.student))
    else:
        path = None if panel.meter.dry else settings.save_student
        with open_binary(Path(path), inputs) if path else nullcontext() as file:
            student_judge = _trained(screener, rows, ask, to_save=bool(path))
            if file and student_judge.student:
                file[0].write(student_judge.student.to_bytes())
    teachers = student_judge.student.teachers if student_judge.student else {}

    def setup_for(wording: str) -> Setup:
        return teachers.get(wording) or screener.judges.setup_for(wording)

    # A text that the teacher cannot read stays unknown, since the student only imitates it.
    judge = panel.opener.legible(student_judge) if settings.budget else student_judge
    return Policy(lambda atom: judge, screener.inference.open_atoms, panel.calibration(setup_for))


def _saved(screener: Screener, student: Student) -> StudentJudge:
    profile, panel = screener.profile, screener.panel
    for atom, name in screener.names_by_statement.items():
        if atom not in student.models:
            raise RunError(
                f"the student has not learnt {atom!r}, only "
                f"{', '.join(map(repr, student.models))}. Teach a new one with --budget"
            )
        if profile and (wording := screener.judged_atoms[name]) in profile.atoms:
            fitted = profile.atom_setups.get(wording, profile.setup)
            if fitted and not same_judge(fitted, student.teachers[atom]):
                raise OtherJudge(fitted, "Teach the student with that judge")
    embedder = panel.resources.embedder(panel.settings)
    return StudentJudge(_reported(screener, student), partial(read_texts, embed=embedder))


def _trained(
    screener: Screener, rows: Iterable[TextRow], ask: Teacher, *, to_save: bool
) -> StudentJudge:
    panel, budget, names = screener.panel, screener.settings.budget, screener.names_by_statement
    assert budget
    plans = {atom: screener.plan.statements.get(name, AtomPlan()) for atom, name in names.items()}
    teachers = {a: screener.judges.setup_for(screener.judged_atoms[n]) for a, n in names.items()}
    first = next(iter(names.values()), "")
    texts = (screener.case.text_for(first, row)[0] for row in screener.open_rows(rows))
    embedder = panel.resources.embedder(panel.settings)
    corpus = Corpus(texts, panel.settings.seed, max(MOST_TEXTS, 10 * budget), embedder)
    if to_save and not corpus.size:
        raise RunError("there is nothing for a student to learn: no text needs a model here")
    teach, sensitivity = partial(_weighted, screener, ask), partial(_sensitivity, screener)
    trainer = StudentTrainer(corpus, budget, teachers, plans, teach, sensitivity)
    if (corpus.distinct > budget or to_save) and not panel.meter.dry:
        return StudentJudge(_reported(screener, trainer.train()), corpus.read, trainer.judged)
    trainer.ask_in_order()
    return StudentJudge(None, corpus.read, trainer.judged)


def _reported(screener: Screener, student: Student) -> Student:
    for atom in screener.names_by_statement:
        model = student.models[atom]
        report = f"{atom!r}, the student's agreement with the judge is {model.agreement}"
        if model.is_poor:
            warn(f"on {report}. Do not rely on the student's rows: raise --budget or drop it")
        else:
            screener.panel.meter.tell(f"On {report}")
    return student


def _weighted(screener: Screener, ask: Teacher, pairs: list[tuple[str, str]]) -> Findings:
    """Asks the judges, and applies the profile's weighting of them to signs.

    A fact keeps its three probabilities, which one weighted score cannot hold.
    """
    weighting = screener.profile.weighting if screener.profile else None
    findings = ask(pairs) if pairs else ()
    return [
        Evidence(float(weighting(one.parts)))
        if weighting and isinstance(one, Evidence) and one.parts and not one.unstated
        else one
        for one in findings
    ]


def _sensitivity(screener: Screener, scores: Floats) -> tuple[Floats, Floats]:
    """For rows of scores: how much each score moves the rules, and the rules' probability."""
    order, deciders = list(screener.rules.atoms), screener.inference.deciders
    columns = [order.index(name) for name in screener.names_by_statement.values()]
    atoms = screener.inference.filled(np.full((len(scores), 1), np.nan))
    atoms[:, columns] = scores
    slopes = np.sum([np.abs(one.slopes(atoms)) for one in deciders], axis=0)
    return slopes[:, columns], np.mean([one.probabilities(atoms) for one in deciders], axis=0)
