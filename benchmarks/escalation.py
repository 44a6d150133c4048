"""Accuracy against the share of claims that a stronger judge gets.

python benchmarks/escalation.py DATA [--model NAME --questions 25]

The gold statuses stand in for it, which gives an upper bound. --model names a real one.
"""

import argparse
import json
import warnings
from pathlib import Path

import numpy as np
from decisions import EMOTIONS, TRAIN_COMMENTS, read

from neithernor import Reasoner, parse_formula

LIMITS = (0.7, 0.8, 0.82, 0.9)


def questions(data: Path, model: str | None, url: str | None, count: int) -> None:
    folder = data / "logical-csqa"
    gold = {(row["question"], row["atom"]): row["holds"] for row in read(folder / "atoms.csv")}
    gold = {
        (q.strip(), a.strip().casefold()): holds.lower() in ("1", "true")
        for (q, a), holds in gold.items()
    }
    items = list(map(json.loads, (folder / "dev-600.jsonl").read_text().splitlines()))
    chosen = list(dict.fromkeys(item["question"] for item in items))[:count]
    items = [item for item in items if item["question"] in chosen]

    def oracle(claims):
        return [float(gold[claim.question.strip(), claim.atom.casefold()]) for claim in claims]

    for limit in (None, 0.8) if model else (None, *LIMITS):
        more = (
            {"escalate": model or oracle, "escalate_url": url, "escalate_below": limit}
            if limit
            else {}
        )
        results = (reasoner := Reasoner(**more)).solve(items)
        claims = len({(one.question, atom.text) for one in results for atom in one.atoms})
        right = np.mean([one.valid == one.key for one in results])
        print(
            f"{len(items)} items, limit {limit}: {right:.1%} right, "
            f"{reasoner.usage.escalated / claims:.1%} of claims"
        )


def emotions(data: Path) -> None:
    """Right is the rule's likelier value. The cascade sends every atom of a row in doubt."""
    rows = read(data / "goemotions" / "sample-600.csv")[TRAIN_COMMENTS:]
    texts = [{"text": row["text"]} for row in rows]
    lines = (data / "goemotions" / "rules.txt").read_text().splitlines()
    rules = {f"rule{number}": line for number, line in enumerate(lines)}
    scored = Reasoner().screen(texts, {"atoms": EMOTIONS, "rules": rules}, text="text")
    numbered = [{"text": f"row {number}"} for number in range(len(rows))]

    def looking_up(table):
        return lambda claims: [float(table[int(c.passage[4:])][c.atom]) for c in claims]

    for limit in (None, *LIMITS):
        totals = []
        for name, line in rules.items():
            formula = parse_formula(line)
            truth = np.array(
                [formula.evaluate({a: row[a] == "1" for a in EMOTIONS}) for row in rows]
            )
            first = np.array([row[f"{name}.probability"] for row in scored])
            more = {"escalate": looking_up(rows), "escalate_below": limit} if limit else {}
            reasoner = Reasoner(judge=looking_up(scored), **more)
            found = np.array(
                [row["probability"] for row in reasoner.screen(numbered, line, text="text")]
            )
            sent = np.maximum(first, 1 - first) < (limit or 0)
            claims = len(rows) * len(formula.atoms)
            totals.append(
                [
                    np.mean((found >= 0.5) == truth),
                    np.mean(sent | ((first >= 0.5) == truth)),
                    reasoner.usage.escalated,
                    sent.sum() * len(formula.atoms),
                    claims,
                ]
            )
        right, cascade, atoms, whole, claims = np.mean(totals, axis=0)
        print(
            f"emotions, limit {limit}: {right:.1%} right from {atoms / claims:.1%} of claims; "
            f"whole rows {cascade:.1%} from {whole / claims:.1%}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", help="a real stronger judge, for the questions alone")
    parser.add_argument("--url", help="its server")
    parser.add_argument("--questions", type=int, default=150)
    parser.add_argument("--only", nargs="+", default=["questions", "emotions"])
    given = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    if "questions" in given.only:
        questions(given.data, given.model, given.url, given.questions)
    if "emotions" in given.only and not given.model:
        emotions(given.data)


if __name__ == "__main__":
    main()
