"""Accuracy on MMLU's compound questions by family, beside direct prompting.

python benchmarks/exam_accuracy.py DATA
"""

import json
import sys
from pathlib import Path
from statistics import fmean

from neithernor import Reasoner


def main(data: Path) -> None:
    lines = (data / "exams" / "mmlu-compound.jsonl").read_text(encoding="utf-8").splitlines()
    rows = [json.loads(line) for line in lines]
    reasoner = Reasoner(inference="ilp")
    methods = reasoner.evaluate(rows, compare="direct").methods
    calibrated = []
    for half in (0, 1):  # each half is answered by a fit to the other's answer key
        profile = reasoner.fit(rows[half::2], calibrator="platt")
        calibrated += Reasoner(profile=profile, inference="ilp").solve(rows[1 - half :: 2])
    print("| Family | n | Platt |", " | ".join(method.name for method in methods), "|")
    for family in (*methods[0].by_operator, "All"):
        scores = [method.by_operator.get(family, method.overall) for method in methods]
        platt = fmean(r.valid == r.key for r in calibrated if family in (r.qa_type, "All"))
        shares = (platt, *(one.accuracy.value for one in scores))
        print("", family, scores[0].items, *(f"{100 * s:.0f}" for s in shares), "", sep=" | ")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
