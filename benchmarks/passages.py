"""The ways to judge atoms on long text: their Macro-F1 and their speed.

python benchmarks/passages.py DATA
"""

import argparse
import time
from pathlib import Path

from neithernor import Reasoner, build_questions

TIMED_ABSTRACTS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["accuracy", "time"])
    parser.add_argument("--sentences", type=int, nargs="*", default=[3])
    given = parser.parse_args()
    items = list(build_questions(given.data / "hallmarks" / "sample-100.csv"))
    for sentences in (None, *given.sentences):
        print(f"{sentences} sentences" if sentences else "the whole passage")
        if given.only != "accuracy":
            reasoner = Reasoner(sentences=sentences, cache=False)
            reasoner.solve(items[-1:])
            start = time.perf_counter()
            reasoner.solve(items[: 4 * TIMED_ABSTRACTS])
            print(f"  {(time.perf_counter() - start) / TIMED_ABSTRACTS:.2f} s an abstract")
        if given.only != "time":
            evaluation = Reasoner(sentences=sentences).evaluate(items, compare="profile=none")
            for method in evaluation.methods:
                f1 = method.overall.macro_f1
                interval = f"[{100 * f1.low:.0f}, {100 * f1.high:.0f}]"
                print(f"  {method.name}: Macro-F1 {100 * f1.value:.1f} {interval}")


if __name__ == "__main__":
    main()
