"""Compound questions from rows that have several right answers, as Logical-SATA is made."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

from neithernor.errors import RowError
from neithernor.evaluation.settings import BuildSettings
from neithernor.logic.formula import Atom, Formula, all_of, either, neither
from neithernor.records.question import Id, Question

OPERATORS = {"AND": all_of, "OR": either, "NEITHER": neither}
OPTIONS = 4
# The fewest from which every operator can make one valid option and three invalid ones.
FEWEST_TRUE, FEWEST_FALSE = 2, 3
MOST_TRUE, MOST_FALSE = 3, 4
_TRIES = 10_000


@dataclass(frozen=True)
class SourceRow:
    """A question with several answers, each known to be true or false."""

    id: Id
    question: str
    passage: str | None
    answers: dict[str, bool]

    @property
    def is_usable(self) -> bool:
        true = sum(self.answers.values())
        return true >= FEWEST_TRUE and len(self.answers) - true >= FEWEST_FALSE

    def random(self, seed: int, purpose: str) -> random.Random:
        """A generator for this row alone, so that it gives the same questions in any table."""
        return random.Random(ascii((seed, purpose, self.question, self.passage)))


def is_in_split(row: SourceRow, settings: BuildSettings) -> bool:
    if not settings.split:
        return True
    shares, draw = settings.split_shares, row.random(settings.seed, "split")
    return draw.choices(list(shares), list(shares.values())) == [settings.split]


def compound_questions(row: SourceRow, settings: BuildSettings) -> Iterator[Question]:
    """One item for each operator and one that mixes them, over one draw of the answers."""
    draw = row.random(settings.seed, "items")
    atoms = [
        *_some(draw, [text for text, holds in row.answers.items() if holds], MOST_TRUE),
        *_some(draw, [text for text, holds in row.answers.items() if not holds], MOST_FALSE),
    ]
    for kind in (*OPERATORS, "Mixed"):
        count = draw.randint(0, OPTIONS - 1) if settings.several else 1
        options = _options(draw, kind, atoms, row.answers, count, settings)
        valid = tuple(i for i, option in enumerate(options) if option.evaluate(row.answers))
        yield Question(
            id=f"{row.id}-{kind}",
            question=row.question,
            paragraph=row.passage,
            choices=tuple(map(str, options)),
            label=None if settings.several else valid[0],
            valid=valid if settings.several else None,
            qa_type=kind,
            atom_labels={atom: row.answers[atom] for one in options for atom in one.atoms},
        )


def _options(
    draw: random.Random,
    kind: str,
    atoms: list[str],
    holds: dict[str, bool],
    valid: int,
    settings: BuildSettings,
) -> list[Formula]:
    """Draws four options with different truth tables, of which `valid` are true if possible."""
    worlds = [
        {atom: bool(bits >> place & 1) for place, atom in enumerate(atoms)}
        for bits in range(2 ** len(atoms))
    ]
    found: dict[bool, dict[tuple[bool, ...], Formula]] = {True: {}, False: {}}
    for attempt in range(_TRIES):
        formula = _formula(draw, kind, atoms, settings.depth)
        table = tuple(map(formula.evaluate, worlds))
        if any(table) and not all(table):
            found[formula.evaluate(holds)].setdefault(table, formula)
        true, false = (list(found[value].values()) for value in (True, False))
        if settings.several and attempt > 200:
            valid = min(max(valid, OPTIONS - len(false)), len(true))
        options = draw.sample(true, min(valid, len(true))) + false[: OPTIONS - valid]
        mixed = len({type(option) for option in options}) > 1
        if len(options) == OPTIONS and mixed == (kind == "Mixed"):
            return draw.sample(options, OPTIONS)
        if len(options) == OPTIONS:
            found = {True: {}, False: {}}
    raise RowError(f"its answers make no {kind} item. Give it more true and false ones")


def _some(draw: random.Random, answers: list[str], most: int) -> list[str]:
    return draw.sample(sorted(answers), min(len(answers), most))


def _formula(draw: random.Random, kind: str, atoms: list[str], depth: int) -> Formula:
    """Draws a formula. Each level adds one atom, so one of depth d has d + 1 atoms."""
    leaves = draw.sample(atoms, min(depth + 1, len(atoms)))
    leaves += draw.choices(atoms, k=depth + 1 - len(leaves))
    names = draw.choices(list(OPERATORS), k=depth)
    names[-1] = names[-1] if kind == "Mixed" else kind
    formula: Formula = Atom(leaves[0])
    for name, leaf in zip(names, leaves[1:], strict=True):
        formula = OPERATORS[name](*draw.sample([formula, Atom(leaf)], 2))
    return formula
