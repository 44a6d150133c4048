"""How well the default model tells signs from facts, on domains that it was not fitted on.

python benchmarks/kinds.py DATA [--write]
"""

import argparse
import csv
import json
from pathlib import Path

import numpy as np
import yaml
from policies import other_policies, trials
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from neithernor.judges import kinds
from neithernor.judges.opening import Opener
from neithernor.judges.resources import Resources
from neithernor.judges.settings import JudgeSettings


def atoms(data: Path) -> list[tuple[str, str, bool]]:
    """Each atom's domain and wording, and whether it is a fact. None is from a reported case."""
    with (data / "rules" / "kinds.csv").open(encoding="utf-8", newline="") as stream:
        rows = [(r["domain"], r["atom"], r["kind"] == "fact") for r in csv.DictReader(stream)]
    statements = (s for one in other_policies(data) for s in (one.get("statements") or {}).values())
    rows += [("policies", statement, True) for statement in statements]
    rows += [("trials", row["criterion"], True) for row in trials(data, "train")]
    emotions = yaml.safe_load((Path(__file__).parent / "emotions.yaml").read_text())
    return rows + [("emotions", wording, False) for wording in emotions.values()]


def fitted(states: np.ndarray, is_fact: np.ndarray, domains: np.ndarray):
    """Every domain counts alike, however many atoms it has, and so does either kind."""
    weights = np.array([1 / (domains == domain).sum() for domain in domains])
    weights *= 100 / np.where(is_fact, weights[is_fact].sum(), weights[~is_fact].sum())
    probe = make_pipeline(StandardScaler(), LogisticRegression(C=0.01, max_iter=1000))
    return probe.fit(states, is_fact, logisticregression__sample_weight=weights)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--write", action="store_true", help="renew the probe that is shipped")
    given = parser.parse_args()
    domains, wordings, is_fact = map(np.array, zip(*atoms(given.data), strict=True))
    judge = Opener(JudgeSettings(), None, Resources()).prompted
    states = kinds.atom_states(judge, [" ".join(one.split()) for one in wordings])
    right = np.zeros(len(wordings), bool)
    for domain in dict.fromkeys(domains):
        held = domains == domain
        probe = fitted(states[~held], is_fact[~held], domains[~held])
        right[held] = probe.predict(states[held]) == is_fact[held]
        print(f"{domain}: {right[held].sum()} of {held.sum()}")
    listed = ~np.isin(domains, ("policies", "trials", "emotions"))
    print(f"kinds.csv, each domain left out in turn: {right[listed].mean():.1%}")
    if given.write:
        scaler, probe = fitted(states, is_fact, domains)
        weights = probe.coef_[0] / scaler.scale_
        stored = {
            "intercept": float(probe.intercept_[0] - weights @ scaler.mean_),
            "weights": [float(f"{weight:.6g}") for weight in weights],
        }
        Path(kinds.__file__).with_suffix(".json").write_text(json.dumps(stored) + "\n")


if __name__ == "__main__":
    main()
