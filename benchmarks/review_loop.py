"""The labelling loop on five systematic reviews, beside ASReview 3.

python benchmarks/review_loop.py DATA --asreview PYTHON

PYTHON belongs to an environment of its own, with `asreview` installed.
"""

import argparse
import json
import math
import subprocess
import sys
import warnings
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd

from neithernor import Reasoner
from neithernor.review.stopping import StoppingTest

REVIEWS = ("urinary-incontinence", "antihistamines", "nsaids", "estrogens", "kitchenham")
PEER = Path(__file__).parent / "peers" / "asreview_orders.py"
RECALL = 0.95


def share_read(order: list[int], included: pd.Series) -> float:
    found = np.flatnonzero(included.to_numpy()[order])
    return (found[math.ceil(RECALL * included.sum()) - 1] + 1) / len(included)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--asreview", metavar="PYTHON")
    parser.add_argument("--reviews", nargs="+", default=REVIEWS)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--judge-rows", type=int)
    parser.add_argument(
        "--keep", type=float, default=1, help="each run has this share of the rows, drawn anew"
    )
    arguments = parser.parse_args()
    if arguments.asreview and arguments.keep < 1:
        parser.error("ASReview reads the whole file, so leave out --keep")
    warnings.simplefilter("ignore")  # that the rules' lists are not split

    figures, reached = {}, []
    for name in arguments.reviews:
        path = arguments.data / "reviews" / f"{name}.csv"
        whole, runs = pd.read_csv(path), []
        for seed in range(arguments.runs):
            table = whole.sample(frac=arguments.keep, random_state=seed)
            found = Reasoner(seed=seed).simulate_review(
                table,
                path.with_suffix(".yaml"),
                text=["title", "abstract"],
                label="included",
                judge_rows=arguments.judge_rows,
            )
            recall = found.found_at_stop / found.relevant
            reached.append(recall >= RECALL)
            labels = table["included"].iloc[found.order[: found.read_for_recall]].eq(1).tolist()
            advice = StoppingTest()(labels, sum(labels), found.rows - len(labels))
            runs.append(
                {
                    "read": found.read_for_recall / found.rows,
                    "supported then": advice.supported_recall,
                    "stop": found.stop / found.rows,
                    "recall at stop": recall,
                }
            )
        figures[name] = pd.DataFrame(runs).mean().to_dict()
        if arguments.asreview:
            command = [arguments.asreview, PEER, path, str(arguments.runs)]
            orders = json.loads(subprocess.check_output(command))
            figures[name]["ASReview read"] = fmean(share_read(o, whole["included"]) for o in orders)
        print(name, figures[name], file=sys.stderr)

    shown = pd.DataFrame(figures).assign(mean=lambda table: table.mean(axis=1))
    print(shown.round(3).to_string())
    print(
        f"The recall at the stop was {RECALL:.0%} or more in {sum(reached)} of {len(reached)} runs"
    )
    if arguments.asreview:
        print(
            f"Read, against ASReview: {shown['mean']['read'] / shown['mean']['ASReview read']:.2f}"
        )


if __name__ == "__main__":
    main()
