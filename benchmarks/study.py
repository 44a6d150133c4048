"""The paper's table on Logical-CommonsenseQA, and the compositionality gap by formula depth.

    python benchmarks/study.py DATA [--model NAME] [--sizes 600 100 40]

Each table is one `evaluate` call. The sizes are the numbers of dev items for the quick, the slower
and the slowest methods.
"""

import argparse
import csv
import json
import warnings
from collections import defaultdict
from pathlib import Path
from typing import Any

from neithernor import Reasoner
from neithernor.evaluation.building import SourceRow, compound_questions
from neithernor.evaluation.settings import BuildSettings
from neithernor.evaluation.summary import Evaluation

QUICK = [
    "direct,temperature=0.7",
    *(f"calibrator={name}" for name in ("platt", "isotonic", "relative")),
    "inference=ilp",
    "elicit=paired,inference=ilp",
    "elicit=paired,inference=ilp,calibrator=relative",
]
SLOWER = ["direct", *(f"direct,shots={shots}" for shots in (1, 2, 3)), "elicit=independent"]
SLOWEST = ["chain-of-thought", "elicit=sampled", "elicit=verbalized"]
FOR_CHAT_MODELS = ["hypotheses=model", "hypotheses=constraints"]
OPERATORS = ("AND", "OR", "NEITHER", "Mixed")


def first_items(file: Path, count: int) -> list[dict[str, Any]]:
    """All four items of each of the first questions, since the files are ordered by operator."""
    rows = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
    questions = set(list(dict.fromkeys(row["question"] for row in rows))[: count // 4])
    return [row for row in rows if row["question"] in questions]


def show(evaluation: Evaluation) -> None:
    for method in evaluation.methods:
        cells = [f"{100 * method.by_operator[name].macro_f1.value:.0f}" for name in OPERATORS]
        overall = method.overall.macro_f1
        deviation = f" ±{100 * overall.deviation:.1f}" if overall.deviation else ""
        cells.append(f"{100 * overall.value:.1f}{deviation}")
        cells.append(f"{100 * overall.low:.0f} to {100 * overall.high:.0f}")
        cells.append(f"{method.atoms.brier:.3f}" if method.atoms else "")
        faults = f"{method.failed} failed, {method.unreadable} unreadable"
        print("", method.name, method.overall.items, *cells, faults, sep=" | ")
    print()


def gap_by_depth(reasoner: Reasoner, atoms: Path, questions: list[dict[str, Any]]) -> None:
    answers: dict[str, dict[str, bool]] = defaultdict(dict)
    with atoms.open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            answers[row["question"]][row["atom"]] = row["holds"] == "1"
    texts = dict.fromkeys(row["question"] for row in questions)
    sources = [SourceRow(number, text, None, answers[text]) for number, text in enumerate(texts)]
    for depth in (1, 2, 3):
        settings = BuildSettings(depth=depth)
        items = [
            one for row in sources if row.is_usable for one in compound_questions(row, settings)
        ]
        rows = [item.model_dump(exclude_defaults=True) for item in items]
        ours, direct, control = reasoner.evaluate(rows, compare="direct").methods
        scores = (f"{100 * m.overall.accuracy.value:.1f}" for m in (ours, direct, control))
        misses = direct.attribution
        gap = f"{misses.composition} of {misses.atoms_right}"
        if misses.gap is not None:
            gap += f": {misses.gap:.0%} ({misses.gap_low:.0%} to {misses.gap_high:.0%})"
        print("", depth, len(rows), *scores, gap, "", sep=" | ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--sizes", type=int, nargs=3, default=[600, 100, 40])
    parser.add_argument("--train-size", type=int, default=200)
    parser.add_argument("--depth-size", type=int, default=160)
    given = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # failures are counted in the tables
    folder = given.data / "logical-csqa"
    atoms, dev = folder / "atoms.csv", folder / "dev.jsonl"
    train = first_items(folder / "train.jsonl", given.train_size)
    reasoner = Reasoner(given.model)
    slowest = SLOWEST + FOR_CHAT_MODELS * bool(given.model)
    for size, compare, runs in zip(given.sizes, (QUICK, SLOWER, slowest), (5, 1, 1), strict=True):
        settings: dict[str, Any] = {"runs": runs}
        if compare is not slowest:
            settings |= {"train": train, "train_size": len(train) // 2}
        show(reasoner.evaluate(first_items(dev, size), atoms=atoms, compare=compare, **settings))
    if given.depth_size:
        gap_by_depth(reasoner, atoms, first_items(dev, given.depth_size))


if __name__ == "__main__":
    main()
