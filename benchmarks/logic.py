"""Speed of inference: python benchmarks/logic.py DATA_FOLDER [--items N]

The folder holds logical-csqa/dev.jsonl. Scores are seeded random numbers, so no model runs.
"""

import argparse
import json
import random
import runpy
from itertools import pairwise
from pathlib import Path
from time import perf_counter

from scipy.optimize import milp

from neithernor.logic.engine import linear_gains
from neithernor.logic.formula import Atom, all_of, at_least, atoms_of, either
from neithernor.logic.inference import Problem
from neithernor.parsing.operators import parse_formula

BLOCK = 100
Program = runpy.run_path(str(Path(__file__).parents[1] / "tests/integer_program.py"))["Program"]


def timed(work, *arguments):
    start = perf_counter()
    result = work(*arguments)
    return result, perf_counter() - start


def solve_all(items):
    return [Problem(options).solve(scores, "ilp") for options, scores in items]


def call_all(calls):
    return [milp(**arguments) for arguments in calls]


def explain_all(cases, inference):
    return [problem.explain(scores, solution, inference) for problem, scores, solution in cases]


def compare_with_highs(items):
    seconds = dict.fromkeys(["highs", "first", "again", "ilp", "marginal"], 0.0)
    agreeing = 0
    # Both sides take turns, so that other load on the machine slows them alike.
    for start in range(0, len(items), BLOCK):
        block = items[start : start + BLOCK]
        solutions, first = timed(solve_all, block)
        seconds["first"] += first
        seconds["again"] += timed(solve_all, block)[1]
        problems = [(Problem(options), scores) for options, scores in block]
        calls = [
            Program(problem.shape).arguments(linear_gains(list(scores.values())))
            for problem, scores in problems
        ]
        results, highs = timed(call_all, calls)
        seconds["highs"] += highs
        for solution, result in zip(solutions, results, strict=True):
            holds = list(solution.holds.values())
            agreeing += holds == (result.x[: len(holds)] > 0.5).tolist()
        for inference in ("ilp", "marginal"):
            cases = [(one, scores, one.solve(scores, inference)) for one, scores in problems]
            seconds[inference] += timed(explain_all, cases, inference)[1]
    each = {name: 1000 * total / len(items) for name, total in seconds.items()}
    shapes = len({Problem(options).shape for options, _ in items})
    print(f"{len(items)} items of {shapes} shapes; the same optimum as HiGHS on {agreeing}")
    print(f"HiGHS, the milp call alone: {each['highs']:.3f} ms per item")
    for name, title in [("first", "starting with no tables"), ("again", "with tables cached")]:
        ratio = each["highs"] / each[name]
        print(f"Problem(...).solve(...), {title}: {each[name]:.3f} ms, {ratio:.0f} times as fast")
    print(f"explain: {each['ilp']:.3f} ms for ilp, {each['marginal']:.3f} ms for marginal")


def solve_and_explain(options, expect, scores, inference):
    problem = Problem(options, expect=expect)
    solution = problem.solve(scores, inference)
    problem.explain(scores, solution, inference)
    return solution


def time_large_cases(rng):
    atoms = [Atom(f"x{number}") for number in range(200)]
    links = [either(*pair) for pair in pairwise(atoms)]
    cases = {
        "200-atom chain of overlapping clauses": ((all_of(*links),), "any", 0.85, 1),
        "at least 20 of 100": ((at_least(20, *atoms[:100]),), "any", 0, 0.4),
        "200 plain options": (tuple(atoms), "one", 0, 1),
    }
    for title, (options, expect, low, high) in cases.items():
        scores = {atom: rng.uniform(low, high) for atom in atoms_of(options)}
        for inference, diagram in [("marginal", "built"), ("ilp", "reused")]:
            solution, seconds = timed(solve_and_explain, options, expect, scores, inference)
            print(
                f"{title}, {inference}, diagram {diagram}: {seconds:.3f} s to solve and explain"
                f" (confidence {solution.confidence:.3f})"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--items", type=int, help="a random sample of this size; default: all")
    arguments = parser.parse_args()
    rng = random.Random(0)
    lines = (arguments.data / "logical-csqa/dev.jsonl").read_text(encoding="utf-8").splitlines()
    items = []
    for line in rng.sample(lines, arguments.items or len(lines)):
        options = tuple(map(parse_formula, json.loads(line)["choices"]))
        items.append((options, {atom: rng.random() for atom in atoms_of(options)}))
    compare_with_highs(items)
    time_large_cases(rng)


if __name__ == "__main__":
    main()
