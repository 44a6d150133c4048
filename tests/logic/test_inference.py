import csv
import json
import math
import random
from collections import defaultdict
from fractions import Fraction
from itertools import combinations, pairwise, product
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from integer_program import Program
from scipy.optimize import linprog
from scipy.stats import binom
from strategies import formulas

from neithernor.errors import RowError, RunError
from neithernor.limits import MAX_ATOMS, MAX_DEPTH, MAX_OPTIONS
from neithernor.logic import inference as inference_module
from neithernor.logic.engine import linear_gains
from neithernor.logic.formula import Atom, all_of, at_least, either, iff, implies
from neithernor.logic.inference import Problem
from neithernor.parsing.operators import parse_formula
from neithernor.questions.settings import LogicSettings

a, b, c, d = map(Atom, "abcd")
COUNTS = {"one": {1}, "any": range(9), "at-least-one": range(1, 9), "at-most-one": {0, 1}}

parts = st.tuples(
    st.lists(formulas(max_leaves=4), min_size=1, max_size=4).map(tuple),
    st.lists(formulas(max_leaves=3), max_size=1).map(tuple),
    st.sampled_from(list(COUNTS)),
)
# Round values make ties, and 0 and 1, common.
hundredths = st.sampled_from([50, 30, 70, 0, 100]) | st.integers(1, 99)
evidence = st.fixed_dictionaries({name: hundredths.map(lambda n: n / 100) for name in "abcdef"})
engines = pytest.mark.parametrize("engine", ["enumeration", "diagram"])
inferences = pytest.mark.parametrize("inference", ["ilp", "marginal"])


def using(engine):
    return patch.object(inference_module, "MAX_ENUMERATED_ATOMS", 12 * (engine == "enumeration"))


def worlds_of(problem):
    """Each allowed assignment and its valid options, by direct evaluation, in tie order."""
    worlds = []
    for statuses in product((True, False), repeat=len(problem.atoms)):
        holds = dict(zip(problem.atoms, statuses, strict=True))
        valid = tuple(i for i, option in enumerate(problem.options) if option.evaluate(holds))
        if len(valid) in COUNTS[problem.expect] and all(
            constraint.evaluate(holds) for constraint in problem.constraints
        ):
            worlds.append((holds, valid))
    return sorted(worlds, key=lambda world: (*world[1], math.inf))


def support(holds, p):
    return [Fraction(str(p[atom])) if holds[atom] else 1 - Fraction(str(p[atom])) for atom in holds]


def weights_of(worlds, p):
    weights = defaultdict(Fraction)
    for holds, valid in worlds:
        weights[valid] += math.prod(support(holds, p))
    return weights


def numbered(count):
    return [Atom(f"x{number}") for number in range(count)]


@engines
@inferences
@given(parts, evidence)
def test_solutions_match_direct_evaluation(engine, inference, parts, p):
    problem = Problem(*parts)
    worlds = worlds_of(problem)
    weights = weights_of(worlds, p)
    total = sum(weights.values())
    with using(engine):
        if not total:
            cause = "exactly 0 or 1" if worlds else "No assignment|cannot all hold"
            with pytest.raises(RowError, match=cause):
                problem.solve(p, inference)
            return
        solution = problem.solve(p, inference)
    if inference == "ilp":
        holds, valid = max(worlds, key=lambda world: sum(support(world[0], p)))
    else:
        valid = max(weights, key=weights.get)
        own = [holds for holds, outcome in worlds if outcome == valid]
        holds = max(own, key=lambda holds: math.prod(support(holds, p)))
    options = [
        sum(weight for outcome, weight in weights.items() if option in outcome) / total
        for option in range(len(problem.options))
    ]
    assert (solution.valid, solution.holds) == (valid, holds)
    assert solution.choice == max(valid, key=options.__getitem__, default=None)
    assert solution.option_probabilities == pytest.approx(options)
    assert solution.confidence == pytest.approx(weights[valid] / total)
    for atom in problem.atoms:
        weight = sum(math.prod(support(holds, p)) for holds, _ in worlds if holds[atom])
        assert solution.posteriors[atom] == pytest.approx(weight / total)


@given(parts, evidence)
def test_highs_finds_an_optimum_of_every_operator(parts, p):
    problem = Problem(*parts)
    worlds = worlds_of(problem)
    world = Program(problem.shape).optimum(linear_gains([p[atom] for atom in problem.atoms]))
    if not worlds:
        assert world is None
        return
    holds = dict(zip(problem.atoms, world.holds, strict=True))
    assert (holds, world.valid) in worlds
    assert sum(support(holds, p)) == max(sum(support(other, p)) for other, _ in worlds)


@pytest.mark.parametrize("seed", range(5))
def test_the_diagram_finds_the_optimum_of_highs_on_problems_too_large_to_enumerate(seed):
    draw, atoms = random.Random(seed), numbered(30)
    options = tuple(at_least(draw.randint(1, 4), *atoms[at : at + 9]) for at in range(0, 22, 7))
    problem = Problem(options, (implies(atoms[0], atoms[29]),))
    p = {atom: draw.random() for atom in problem.atoms}
    world = Program(problem.shape).optimum(linear_gains(list(p.values())))
    solution = problem.solve(p, "ilp")
    assert (list(solution.holds.values()), solution.valid) == world


@engines
@inferences
@given(parts, evidence)
def test_explanations_hold_up(engine, inference, parts, p):
    problem = Problem(*parts)
    worlds = worlds_of(problem)
    if not sum(weights_of(worlds, p).values()):
        return
    with using(engine):
        solution = problem.solve(p, inference)
        explanation = problem.explain(p, solution, inference)
    rivals = [holds for holds, valid in worlds if valid != solution.valid]

    def settles(atoms):
        return all(any(rival[x] != solution.holds[x] for x in atoms) for rival in rivals)

    assert settles(explanation.decisive)
    assert not any(settles(explanation.decisive - {atom}) for atom in explanation.decisive)
    assert explanation.overruled == {
        atom
        for atom, holds in solution.holds.items()
        if (p[atom] < 0.5 if holds else p[atom] > 0.5)
    }
    assert (explanation.flip is None) == (not rivals)
    if not rivals:
        return
    changes, valid = explanation.flip
    assert Problem(*parts).solve(p | changes, inference).valid == valid != solution.valid
    # No change to a single atom is smaller.
    size = sum(abs(value - p[atom]) for atom, value in changes.items())
    is_single = inference == "ilp" or len(changes) == 1
    fresh = Problem(*parts)
    for atom, sign in product(problem.atoms, (-1, 1)):
        step = max(0, size - 1e-4) if is_single else 1
        value = min(max(p[atom] + sign * step, min(p[atom], 1e-6)), max(p[atom], 1 - 1e-6))
        assert fresh.solve(p | {atom: value}, inference).valid == solution.valid


@settings(max_examples=60)
@given(parts, st.lists(evidence, min_size=1, max_size=3), st.sets(st.integers(0, 3), max_size=2))
def test_batched_probabilities_and_gradients_match_direct_evaluation(parts, rows, options):
    problem = Problem(*parts)
    worlds = worlds_of(problem)
    valid = tuple(sorted(option for option in options if option < len(problem.options)))
    table = np.array([[p[atom] for atom in problem.atoms] for p in rows])
    if not all(sum(weights_of(worlds, p).values()) for p in rows):
        with pytest.raises(RowError):
            problem.outcome_probability(table, valid)
        return

    def share(p):
        weights = weights_of(worlds, p)
        return weights[valid] / sum(weights.values())

    tiny = Fraction(1, 10**30)
    chances, gradients = problem.outcome_probability(table, valid)
    for p, chance, gradient in zip(rows, chances, gradients, strict=True):
        nudged = [share(p | {atom: Fraction(str(p[atom])) + tiny}) for atom in problem.atoms]
        assert chance == pytest.approx(share(p))
        assert gradient == pytest.approx([float((q - share(p)) / tiny) for q in nudged], abs=1e-9)


@settings(max_examples=40)
@given(st.lists(formulas(st.sampled_from("abc"), max_leaves=2), min_size=3, max_size=7))
def test_a_conflict_names_the_fewest_constraints(constraints):
    constraints = (*constraints, a, implies(a, b), implies(b, c), ~c)
    with pytest.raises(RowError, match="cannot all hold") as error:
        Problem((d,), constraints).check()
    named = [part for i, part in enumerate(constraints, 1) if f"({i}) {part}" in str(error.value)]
    assert not worlds_of(Problem((d,), named))
    assert all(worlds_of(Problem((d,), few)) for few in combinations(constraints, len(named) - 1))


def test_a_long_conflict_leaves_out_bystanders():
    xs = numbered(70)
    chain = (a, xs[0], *(implies(x, y) for x, y in pairwise(xs)), b | c, ~xs[-1])
    with pytest.raises(RowError, match=r"hold: \(2\) x0; .* THEN x69; \(73\) NOT x69\.") as error:
        Problem((d,), chain).check()
    assert str(error.value).count(";") == 70


def test_impossible_expectations_name_their_cause():
    with pytest.raises(RowError, match=r"exactly one option valid\. .*--expect any"):
        Problem((a & b, b & a)).check()
    with pytest.raises(RowError, match=r"at most one option valid under .*: \(2\) a AND b\."):
        Problem((a, b), (c, a & b), "at-most-one").check()


@pytest.mark.parametrize("p", [{"a": 0.5}, {"a": 0.5, "b": math.nan}, {"a": 0.5, "b": 1.2}])
def test_bad_probabilities_are_refused(p):
    with pytest.raises(RowError, match="probability of 'b'"):
        Problem((a, b)).solve(p, "ilp")


def test_wrong_calls_are_refused():
    with pytest.raises(RunError, match="at-least-one"):
        Problem((a,), expect="two")
    with pytest.raises(RunError, match="marginal"):
        LogicSettings(inference="exact")
    with pytest.raises(RowError, match="options"):
        Problem(numbered(MAX_OPTIONS + 1))
    with pytest.raises(RowError, match="atoms"):
        Problem((a,), numbered(MAX_ATOMS))


@engines
def test_tiny_differences_are_not_ties(engine):
    with using(engine):
        solution = Problem((a, b, c)).solve({"a": 1e-8, "b": 3e-8, "c": 2e-8}, "ilp")
    assert solution.choice == 1


@inferences
@pytest.mark.parametrize("expect", ["one", "any"])
def test_the_most_options_allowed(inference, expect):
    problem = Problem(numbered(MAX_OPTIONS), expect=expect)
    p = dict.fromkeys(problem.atoms, 0.3) | {"x0": 0.9, "x150": 0.8}
    solution = problem.solve(p, inference)
    explanation = problem.explain(p, solution, inference)
    assert solution.valid == ((0,) if expect == "one" else (0, 150))
    assert explanation.decisive == ({"x0"} if expect == "one" else set(problem.atoms))
    assert len(explanation.flip.probabilities) == 1


@inferences
def test_a_large_count_follows_the_binomial(inference):
    problem = Problem((at_least(20, *numbered(100)),), expect="any")
    p = dict.fromkeys(problem.atoms, 0.1)
    solution = problem.solve(p, inference)
    assert solution.option_probabilities[0] == pytest.approx(binom.sf(19, 100, 0.1))
    explanation = problem.explain(p, solution, inference)
    assert len(explanation.decisive) == 81
    assert problem.solve(p | explanation.flip.probabilities, inference).valid == (0,)


@inferences
def test_the_most_atoms_allowed_do_not_underflow(inference):
    xs = numbered(MAX_ATOMS - 2)
    problem = Problem((a, b), (all_of(*xs),))
    p = dict.fromkeys(problem.atoms, 1e-5) | {"a": 0.2, "b": 0.6}
    solution = problem.solve(p, inference)
    assert (solution.choice, solution.confidence) == (1, pytest.approx(6 / 7))
    assert problem.explain(p, solution, inference).flip.valid == (0,)
    chances, gradients = problem.outcome_probability(np.array([list(p.values())] * 2), (1,))
    assert chances == pytest.approx([6 / 7] * 2)
    assert gradients[0, 1] == pytest.approx(0.16 / 0.56**2)


@engines
@inferences
def test_the_deepest_formula_allowed(engine, inference):
    formula = a
    for _ in range(MAX_DEPTH):
        formula = implies(formula, b)
    p = {"a": 0.1, "b": 0.2}
    with using(engine):
        problem = Problem((formula,), expect="any")
        solution = problem.solve(p, inference)
        assert problem.explain(p, solution, inference).decisive == {"a", "b"}
    assert solution.option_probabilities == pytest.approx([0.28])


def test_constraints_between_distant_atoms_get_a_better_order():
    xs = numbered(80)
    pairs = [iff(x, y) for x, y in zip(xs[:40], xs[40:], strict=True)]
    problem = Problem((either(*xs),), pairs, "any")
    solution = problem.solve(dict.fromkeys(problem.atoms, 0.1), "marginal")
    assert solution.option_probabilities[0] == pytest.approx(1 - (0.81 / 0.82) ** 40)


def test_diagrams_past_the_limit_are_refused():
    rng, xs = random.Random(0), numbered(150)
    tangle = all_of(*(either(*rng.sample(xs, 3)) for _ in range(300)))
    for formula in (at_least(1000, *numbered(2000)), tangle):
        with pytest.raises(RowError, match="decision diagram"):
            Problem((formula,), expect="any").check()


def test_gold_atoms_answer_all_of_the_benchmark(data):
    gold = defaultdict(dict)
    with (data / "logical-csqa/atoms.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            gold[row["question"]][row["atom"]] = float(row["holds"])
    lines = (data / "logical-csqa/dev.jsonl").read_text(encoding="utf-8").splitlines()
    assert len(lines) == 6000
    for item in map(json.loads, lines):
        problem = Problem(tuple(map(parse_formula, item["choices"])))
        for inference in ("ilp", "marginal"):
            assert problem.solve(gold[item["question"]], inference).choice == item["label"]


def test_the_programs_flip_is_the_smallest_total_change():
    rng = random.Random(1)
    e = Atom("e")
    problem = Problem((a | b, ~(c | d), b & d, c | e))
    worlds = worlds_of(problem)
    for _ in range(20):
        p = {atom: rng.randint(1, 99) / 100 for atom in problem.atoms}
        solution = problem.solve(p, "ilp")
        changes, _ = problem.explain(p, solution, "ilp").flip
        own = [holds for holds, valid in worlds if valid == solution.valid]
        # For each rival, the cheapest rises and falls that put it level with all of `own`.
        least = math.inf
        for rival in (holds for holds, _ in worlds if holds not in own):
            steps = np.array([[holds[x] - rival[x] for x in p] for holds in own])
            room = [(0, 1 - q) for q in p.values()] + [(0, q) for q in p.values()]
            lead = steps @ (np.array(list(p.values())) - 0.5)
            least = min(
                least, linprog([1] * 10, np.hstack([steps, -steps]), -lead, bounds=room).fun
            )
        assert sum(abs(q - p[x]) for x, q in changes.items()) == pytest.approx(least, abs=1e-4)
