"""Helpers for judging a reading by what it means, not by how its formulas are spelled."""

from itertools import product

from neithernor.parsing.question import read_question
from neithernor.records.question import Question


def read(question, *choices, syntax="auto", **fields):
    return read_question(Question(question=question, choices=choices, **fields), syntax)


def sole_answers(reading, atoms=None):
    """For each option, the assignments that make it the only valid one, written like `TFT`."""
    atoms = atoms or reading.atoms
    assert sorted(atoms) == sorted(reading.atoms)
    found = [[] for _ in reading.options]
    for values in product("TF", repeat=len(atoms)):
        holds = {atom: value == "T" for atom, value in zip(atoms, values, strict=True)}
        valid = [n for n, option in enumerate(reading.options) if option.evaluate(holds)]
        if len(valid) == 1 and all(rule.evaluate(holds) for rule in reading.constraints):
            found[valid[0]].append("".join(values))
    return [" ".join(assignments) for assignments in found]
