"""Turns a question into a case for the pipeline."""

import difflib
import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from neithernor.errors import RowError, warn
from neithernor.logic.inference import Problem
from neithernor.logic.modes import Expect
from neithernor.parsing.labels import without_own_labels
from neithernor.parsing.reading import Reading
from neithernor.pipeline.case import Case
from neithernor.questions.settings import ReadingSettings
from neithernor.records.claim import Claim
from neithernor.records.question import Question
from neithernor.records.result import Asked, Failure

NO_KEY = "it has no right answer. Give a `label` or an `answer`, or --answer-field"


@dataclass(frozen=True, kw_only=True)
class QuestionCase(Case):
    question: Question
    reading: Reading
    notes: tuple[str, ...]

    @property
    def qa_type(self) -> str:
        """As given, or the operator that all options share, `Mixed`, or the exam form."""
        if self.question.qa_type or self.reading.form not in ("operators", "formulas"):
            return self.question.qa_type or self.reading.form
        keywords = {getattr(option, "keyword", "plain") for option in self.reading.options}
        return keywords.pop() if len(keywords) == 1 else "Mixed"

    @property
    def asked(self) -> Asked:
        question, (problem,) = self.question, self.problems
        return Asked(
            question=question.question,
            key=question.key,
            qa_type=self.qa_type,
            group=group_name(question),
            formulas=tuple(map(str, problem.options)),
            constraints=tuple(map(str, problem.constraints)),
            expect=problem.expect,
        )


def case_of(question: Question, settings: ReadingSettings, *, blind: bool = False) -> QuestionCase:
    """Parses a question. If `blind`, the judge sees the atoms without the question or passage."""
    reading = settings.read(question)
    problem = Problem(reading.options, reading.constraints, settings.expect)
    problem.check()
    if settings.expect == "one":
        question = _with_first_right_copy(question)
    atoms = problem.atoms
    slips = (
        *_slips(question, "scores", question.scores.keys(), atoms),
        *_slips(question, "atom_labels", question.atom_labels.keys(), atoms),
    )
    stem, passage = ("", "") if blind else (reading.stem, question.paragraph or "")
    scores = {} if blind else question.scores  # those were made with the question in view
    wordings = {atom: reading.own_words.get(atom, atom) for atom in atoms}
    beside = tuple(Claim(words, kind=reading.atoms_are) for words in wordings.values() if passage)
    return QuestionCase(
        origin=question.origin,
        form=_form(reading, settings.expect, passage),
        atoms=atoms,
        problems=(problem,),
        claims={
            atom: Claim(words, stem, passage, kind=reading.atoms_are, beside=beside)
            for atom, words in wordings.items()
        },
        wordings=wordings,
        supplied={atom: scores[atom] for atom in atoms if atom in scores},
        labels={atom: holds for atom, holds in question.atom_labels.items() if atom in atoms},
        keys=(question.key,),
        group=question.group_key,
        question=question,
        reading=reading,
        notes=(*reading.notes, *slips),
    )


def group_name(question: Question) -> str:
    if question.group is not None:
        return str(question.group)
    return hashlib.sha256(ascii(question.group_key).encode()).hexdigest()[:12]


def prompt_size(row: Question | Failure) -> int:
    if isinstance(row, Failure):
        return 0
    return (len(row.question) + len(row.paragraph or "")) * len(row.choices)


def first_alike(question: Question, places: Iterable[int]) -> tuple[int, ...]:
    """For each option, the first with its text, which is the one that wins their tie."""
    texts = question.formulas or without_own_labels(question.choices)
    return tuple(texts.index(texts[place]) for place in places)


def _with_first_right_copy(question: Question) -> Question:
    if not question.key:
        return question
    firsts = first_alike(question, range(len(question.choices)))
    if all(firsts.count(firsts[place]) == 1 for place in question.key):
        return question
    where = question.origin or "a question"
    warn(f"{where} is faulty: its right option is repeated. Either one counts as right")
    return question.model_copy(update={"valid": first_alike(question, question.key)})


def _form(reading: Reading, expect: Expect, passage: str) -> str:
    """Names the general calibration for a question. Forms differ in how many of their atoms
    hold, and in how the default model scores them."""
    if reading.form not in ("operators", "formulas", "compound", "plain"):
        return "statements" if reading.atoms_are == "statement" else "exam"
    if reading.form == "plain" and expect == "one":
        return "plain"
    return "passage" if passage else "answer"


def _slips(question: Question, field: str, given: Iterable[str], atoms: Sequence[str]) -> list[str]:
    """Notes a likely typo: a `given` name that is no atom, while some atom is not given."""
    unused = [name for name in given if name not in atoms]
    lacking = sorted(set(atoms) - set(given))
    if unused and len(lacking) == len(atoms):
        raise RowError(
            f"none of the `{field}` names an atom, such as {atoms[0]!r}: they have {unused[0]!r}. "
            "Spell them as `neithernor parse` prints them"
        )
    if not (unused and lacking):
        return []
    close = (
        (found[0], atom)
        for atom in lacking[:20]
        if (found := difflib.get_close_matches(atom, unused, 1))
    )
    name, atom = next(close, (unused[0], lacking[0]))
    slip = f"`{field}` names {name!r}, which is no atom, and lacks {atom!r}."
    warn(f"{question.origin}: {slip}" if question.origin else slip)
    return [slip]
