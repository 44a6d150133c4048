"""Rules over facts, with no flags: government policies, and the criteria of clinical trials.

python benchmarks/policies.py DATA --only statements questions trials
"""

import argparse
import csv
import json
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from neithernor import Reasoner, RunError

ANSWERS = ("yes", "no", "unsure")
Policy = dict[str, Any]
Pairs = Sequence[tuple[str, str | None]]
"""Each case's label and decision."""


def benchmark_policies(data: Path) -> list[Policy]:
    return [policy for policy in _policies(data) if _is_in_benchmark(policy)]


def other_policies(data: Path) -> list[Policy]:
    """Those to fit and choose on."""
    return [policy for policy in _policies(data) if not _is_in_benchmark(policy)]


def trials(data: Path, part: str) -> list[dict[str, str]]:
    """Every other patient is for `train`, and the rest for `dev`."""
    with (data / "rules" / "trials.csv").open(encoding="utf-8", newline="") as stream:
        rows = list(csv.DictReader(stream))
    patients = list(dict.fromkeys(row["patient"] for row in rows))[part == "dev" :: 2]
    return [row for row in rows if row["patient"] in patients]


def decisions(reasoner: Reasoner, rule: Any, texts: Sequence[str]) -> list[str | None]:
    """A rule that is refused decides nothing, which counts as wrong."""
    try:
        rows = reasoner.screen([{"text": text} for text in texts], rule, text="text")
    except RunError as error:
        print(f"refused: {error}")
        return [None] * len(texts)
    return [row["decision"] for row in rows]


def screened(reasoner: Reasoner, policy: Policy, rule: Any) -> Pairs:
    found = decisions(reasoner, rule, [case["text"] for case in policy["cases"]])
    return list(zip((case["outcome"] for case in policy["cases"]), found, strict=True))


def reference_rule(policy: Policy, atoms: str = "statements") -> dict[str, Any]:
    return {"atoms": policy[atoms], "rule": policy["rule"]}


def recalls(pairs: Pairs) -> list[float]:
    return [
        float(np.mean([got == label for label, got in pairs if label == one])) for one in ANSWERS
    ]


def macro_accuracy(by_policy: Sequence[Pairs]) -> str:
    """With its 95% interval, by policy."""
    draws = np.random.default_rng(0).integers(len(by_policy), size=(1000, len(by_policy)))
    resampled = [np.mean(recalls([p for at in draw for p in by_policy[at]])) for draw in draws]
    low, high = np.nanquantile(resampled, (0.025, 0.975))
    each = recalls([pair for pairs in by_policy for pair in pairs])
    listed = ", ".join(f"{answer} {share:.2f}" for answer, share in zip(ANSWERS, each, strict=True))
    return f"{100 * np.mean(each):.1f} ({100 * low:.0f} to {100 * high:.0f}); recall of {listed}"


def _policies(data: Path) -> list[Policy]:
    lines = (data / "rules" / "policies.jsonl").read_text(encoding="utf-8").splitlines()
    return list(map(json.loads, lines))


def _is_in_benchmark(policy: Policy) -> bool:
    return len(policy["questions"]) >= 2 and bool(policy.get("statements") and policy["cases"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", default=["statements", "questions", "trials"])
    parser.add_argument("--reading", choices=("joint", "separate"))
    parser.add_argument("--part", choices=("train", "dev"), default="dev", help="of the trials")
    given = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    reasoner = Reasoner(reading=given.reading)
    for atoms in (one for one in given.only if one != "trials"):
        policies = benchmark_policies(given.data)
        found = [screened(reasoner, one, reference_rule(one, atoms)) for one in policies]
        print(f"policies, from {atoms}: macro accuracy {macro_accuracy(found)}")
    if "trials" in given.only:
        rows = trials(given.data, given.part)
        agreed = sum(
            decisions(reasoner, {"atoms": {"met": row["criterion"]}, "rule": "met"}, [row["note"]])
            == [row["outcome"]]
            for row in rows
        )
        print(f"trials, {given.part}: {agreed} of {len(rows)} agree ({agreed / len(rows):.1%})")


if __name__ == "__main__":
    main()
