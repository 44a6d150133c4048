"""An entailment model in each precision: its speed on abstracts, and its AUC.

    python benchmarks/precision.py DATA

Each abstract is judged on one topic that it has and on one that it lacks, so that a small sample
holds as many true atoms as false ones.
"""

import argparse
import csv
import random
import time
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from neithernor.backends.base import Prompt
from neithernor.backends.local.saved import SavedSpec
from neithernor.backends.table import open_backend

ENTAILMENT = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
# The model makes nothing of the columns' own names, and an AUC at chance would show no loss.
IN_PLAIN_WORDS = {
    "Activating invasion and metastasis": "invasion or metastasis",
    "Avoiding immune destruction": "the immune response",
    "Cellular energetics": "energy metabolism",
    "Enabling replicative immortality": "senescence or telomeres",
    "Evading growth suppressors": "the cell cycle",
    "Genomic instability and mutation": "DNA damage or mutations",
    "Inducing angiogenesis": "angiogenesis",
    "Resisting cell death": "apoptosis",
    "Sustaining proliferative signaling": "cell proliferation",
    "Tumor promoting inflammation": "inflammation",
}


def sample(table: Path, count: int) -> tuple[list[Prompt], list[bool]]:
    with table.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))[:count]
    draw, topics = random.Random(0), list(rows[0])[2:]
    prompts, truth = [], []
    for row in rows:
        for label in "10":
            topic = draw.choice([topic for topic in topics if row[topic] == label])
            hypothesis = f"This text is about {IN_PLAIN_WORDS[topic]}."
            prompts.append(Prompt(row["abstract"], hypothesis, ("yes", "no")))
            truth.append(label == "1")
    return prompts, truth


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default=ENTAILMENT)
    parser.add_argument("--abstracts", type=int, default=30)
    given = parser.parse_args()
    prompts, truth = sample(given.data / "hallmarks" / "sample-100.csv", given.abstracts)
    print(f"{len(prompts)} atoms on {given.abstracts} abstracts, {given.model}")
    runs = []
    for precision in ("float32", "bfloat16", "int8"):
        model = open_backend(SavedSpec(given.model, device="cpu", precision=precision))
        list(model.score(prompts[:2]))
        start = time.perf_counter()
        found = dict(model.score(prompts))
        seconds = time.perf_counter() - start
        scores = np.array([found[at].probabilities[0] for at in range(len(prompts))])
        runs.append((seconds, scores))
        print(
            f"  {precision}: {seconds / len(prompts):.3f} s an atom, {runs[0][0] / seconds:.2f} "
            f"times as fast, AUC {roc_auc_score(truth, scores):.3f}, "
            f"scores within {abs(scores - runs[0][1]).max():.1g}"
        )


if __name__ == "__main__":
    main()
