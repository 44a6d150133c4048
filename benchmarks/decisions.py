"""How safe the default decisions are, on four drug reviews and on sixteen rules over comments.

python benchmarks/decisions.py DATA --only reviews emotions

The limits for `no` were chosen on `--part train`.
"""

import argparse
import csv
import random
import warnings
from collections import Counter
from pathlib import Path

import yaml
from scipy.stats import binomtest

from neithernor import Reasoner, parse_formula

REVIEWS = ("urinary-incontinence", "antihistamines", "nsaids", "estrogens")
WAYS = ("confident", "likelier", "cautious")
TRAIN_PAPERS, TRAIN_COMMENTS = 6, 100
EMOTIONS = yaml.safe_load((Path(__file__).parent / "emotions.yaml").read_text())


def read(table: Path) -> list[dict[str, str]]:
    with table.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def papers(table: Path, part: slice) -> list[dict[str, str]]:
    """As many included papers as others, in an order that is the same for every size."""
    rows = read(table)
    random.Random(0).shuffle(rows)
    return [row for kind in "10" for row in [r for r in rows if r["included"] == kind][part]]


def share(count: int, total: int) -> str:
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return f"{count}/{total} = {count / total:.0%} ({low:.0%} to {high:.0%})"


def summary(counts: Counter[tuple[bool, str | None]]) -> str:
    true, false = (sum(n for (holds, _), n in counts.items() if holds == b) for b in (True, False))
    unsure = counts[True, "unsure"] + counts[False, "unsure"]
    return (
        f"no to true rows {share(counts[True, 'no'], true)}, "
        f"no to the others {share(counts[False, 'no'], false)}, "
        f"unsure {share(unsure, true + false)}, failed {counts[True, None] + counts[False, None]}"
    )


def reviews(reasoner: Reasoner, data: Path, part: slice, decide: str) -> Counter:
    counts: Counter[tuple[bool, str | None]] = Counter()
    for name in REVIEWS:
        rows, rule = (
            papers(data / "reviews" / f"{name}.csv", part),
            data / "reviews" / f"{name}.yaml",
        )
        screened = reasoner.screen(rows, rule, text=["title", "abstract"], decide=decide)
        counts.update((row["included"] == "1", row["decision"]) for row in screened)
    return counts


def emotions(reasoner: Reasoner, data: Path, part: slice, decide: str) -> Counter:
    """The rules stand in one file, so each comment is read once, with all ten atoms."""
    rows = read(data / "goemotions" / "sample-600.csv")[part]
    lines = (data / "goemotions" / "rules.txt").read_text().splitlines()
    rules = {f"rule{number}": line for number, line in enumerate(lines)}
    texts = [{"text": row["text"]} for row in rows]
    screened = reasoner.screen(
        texts, {"atoms": EMOTIONS, "rules": rules}, text="text", decide=decide
    )
    counts: Counter[tuple[bool, str | None]] = Counter()
    for row, found in zip(rows, screened, strict=True):
        labels = {name: row[name] == "1" for name in EMOTIONS}
        for name, line in rules.items():
            counts[parse_formula(line).evaluate(labels), found[f"{name}.decision"]] += 1
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", default=["reviews", "emotions"])
    parser.add_argument("--part", choices=("train", "dev"), default="dev")
    parser.add_argument("--size", type=int, default=10, help="papers of each kind in each review")
    given = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    of_papers, of_comments = slice(TRAIN_PAPERS), slice(TRAIN_COMMENTS)
    if given.part == "dev":
        of_papers, of_comments = (
            slice(TRAIN_PAPERS, TRAIN_PAPERS + given.size),
            slice(TRAIN_COMMENTS, None),
        )
    sets = {"reviews": (reviews, of_papers), "emotions": (emotions, of_comments)}
    reasoner = Reasoner()
    for name in given.only:
        count, part = sets[name]
        for decide in WAYS:
            print(f"{name}, {decide}: {summary(count(reasoner, given.data, part, decide))}")


if __name__ == "__main__":
    main()
