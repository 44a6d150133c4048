"""The student that `--budget` trains on a table, or that `--student` names."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path

from neithernor.errors import RunError
from neithernor.files.staging import open_binary
from neithernor.judges.opening import OtherJudge
from neithernor.judges.student.model import StandIn, Student
from neithernor.pipeline.budget import Budget, Teacher
from neithernor.records.plan import AtomPlan
from neithernor.records.setup import same_judge
from neithernor.tables.rows import TextRow
from neithernor.tables.screener import Screener


def student_for(
    screener: Screener,
    rows: Iterable[TextRow],
    ask: Teacher,
    inputs: Sequence[str | Path],
) -> StandIn:
    """`inputs` are the files that a saved student must not overwrite."""
    settings, rules, profile = screener.settings, screener.rules, screener.profile
    wordings = {rules.specs[name].statement: text for name, text in screener.judged_atoms.items()}
    if len({screener.plan.columns.get(name) for name in screener.judged_atoms}) > 1:
        raise RunError(
            "a student reads one text, and these atoms are tied to different columns. Screen each "
            "column in a run of its own, or leave out --budget and --student"
        )
    places = {atom: [*rules.atoms.values()].index(text) for atom, text in wordings.items()}
    budget = Budget(screener.panel, screener.inference, places)
    if settings.student:
        saved = Student.load(settings.student)
        for atom, teacher in saved.teachers.items():
            if profile and wordings.get(atom) in profile.atoms:
                fitted = profile.atom_setups.get(wordings[atom], profile.setup)
                if fitted and not same_judge(fitted, teacher):
                    raise OtherJudge(fitted, "Teach the student with that judge")
        return budget.reuse(saved)
    assert settings.budget
    names = {rules.specs[name].statement: name for name in screener.judged_atoms}
    plans = {atom: screener.plan.statements.get(name, AtomPlan()) for atom, name in names.items()}
    first = next(iter(names.values()), "")
    texts = (screener.case.text_for(first, row)[0] for row in screener.open_rows(rows))
    teachers = {atom: screener.judges.setup_for(text) for atom, text in wordings.items()}
    path = None if screener.panel.meter.dry else settings.save_student
    with open_binary(Path(path), inputs) if path else nullcontext() as file:
        stand_in = budget.train(texts, teachers, plans, ask, settings.budget, to_save=bool(path))
        if file and stand_in.student:
            file[0].write(stand_in.student.to_bytes())
    return stand_in
