"""The student that `--budget` trains on a table, or that `--student` names."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path

from neithernor.files.staging import open_binary
from neithernor.judges.opening import OtherJudge
from neithernor.judges.student.model import StandIn, Student
from neithernor.pipeline.budget import Budget, Teacher
from neithernor.tables.rows import TextRow
from neithernor.tables.screener import Screener


def student_for(
    screener: Screener, rows: Iterable[TextRow], ask: Teacher, inputs: Sequence[str | Path]
) -> StandIn:
    """`inputs` are the files that a saved student must not overwrite."""
    settings, rules, profile = screener.settings, screener.rules, screener.profile
    wordings = {rules.specs[name].statement: text for name, text in screener.judged_atoms.items()}
    places = {atom: [*rules.atoms.values()].index(text) for atom, text in wordings.items()}
    budget = Budget(screener.panel, screener.inference, places)
    if settings.student:
        student = Student.load(settings.student)
        for atom, teacher in student.teachers.items():
            if profile and wordings.get(atom) in profile.atoms:
                fitted = profile.atom_setups.get(wordings[atom], profile.setup)
                if fitted and fitted != teacher:
                    raise OtherJudge(fitted, "Teach the student with that judge")
        return budget.reuse(student)
    assert settings.budget
    texts = (row.text for row in screener.open_rows(rows))
    teachers = {atom: screener.judges.setup_for(text) for atom, text in wordings.items()}
    path = None if screener.panel.meter.dry else settings.save_student
    with open_binary(Path(path), inputs) if path else nullcontext() as file:
        stand_in = budget.train(texts, teachers, ask, settings.budget, to_save=bool(path))
        if file and stand_in.student:
            file[0].write(stand_in.student.to_bytes())
    return stand_in
