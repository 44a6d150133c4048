"""Sixteen rules over GoEmotions comments: fitted on the first 100 rows, reported on the other 500.

python benchmarks/rules.py DATA
"""

import argparse
import warnings
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd
import yaml

from neithernor import Profile, Reasoner, RunError, parse_formula

ATOMS = yaml.safe_load((Path(__file__).parent / "emotions.yaml").read_text())
FITTING_ROWS = 100
SPLITS = 100


def with_rule_labels(table: pd.DataFrame, formula: str) -> pd.DataFrame:
    """The text and the rule's label alone."""
    labels = table[list(ATOMS)].astype(bool).apply(parse_formula(formula).evaluate, axis=1)
    return table[["text"]].assign(label=labels)


def calibrations(table: pd.DataFrame, formulas: list[str], direct: bool) -> None:
    """The rules stand in one file, so each comment is read once, with all ten atoms."""
    rules = {f"rule{number}": formula for number, formula in enumerate(formulas)}
    file = {"atoms": ATOMS, "rules": rules}
    fitting, held = table[:FITTING_ROWS], table[FITTING_ROWS:]
    texts = fitting[["text"]]
    labelled = texts.assign(
        **{name: with_rule_labels(fitting, formula).label for name, formula in rules.items()}
    )
    rates = {atom: round(fitting[atom].mean(), 2) for atom in ATOMS}
    plain = Reasoner()
    profiles = {
        "no profile": None,
        "no labels": plain.fit_rule(texts, file, text="text"),
        "base rates": plain.fit_rule(texts, file, text="text", base_rate=rates),
        "rule labels": plain.fit_rule(labelled, file, text="text"),
        "rule labels, for balanced accuracy": plain.fit_rule(
            labelled, file, text="text", measure="balanced-accuracy"
        ),
        "atom labels": plain.fit_rule(fitting, file, text="text"),
    }
    print("Mean AUC and balanced accuracy")
    for name, profile in profiles.items():
        evaluation = Reasoner(profile=profile).evaluate_rule(held, file, text="text")
        print(f"  {name}: {figures([rule.structured for rule in evaluation.rules])}")
    if direct:
        evaluation = plain.evaluate_rule(held, file, text="text", compare="direct", train=labelled)
        print(f"  direct: {figures([rule.direct for rule in evaluation.rules])}")


def figures(scores: list[Any]) -> str:
    auc, balanced = fmean(s.auc.value for s in scores), fmean(s.balanced_accuracy for s in scores)
    return f"{auc:.3f} {balanced:.3f}"


def lazy_mode(table: pd.DataFrame, formulas: list[str]) -> None:
    fitting, held = table[:FITTING_ROWS], table[FITTING_ROWS:][["text"]]
    print("\nLazy mode on the rules of three or more atoms: calls saved, decisions unchanged")
    for name in ("no profile", "rule labels"):
        saved, same = [], []
        for formula in (one for one in formulas if len(parse_formula(one).atoms) >= 3):
            rule = {"atoms": ATOMS, "rule": formula}
            profile: Profile | None = None
            if name == "rule labels":
                profile = Reasoner().fit_rule(with_rule_labels(fitting, formula), rule, text="text")
            reasoner = Reasoner(profile=profile)
            full, lazy = (reasoner.screen(held, rule, text="text", lazy=on) for on in (False, True))
            saved.append(lazy[list(parse_formula(formula).atoms)].isna().to_numpy().mean())
            same.append((full.decision == lazy.decision).mean())
        print(f"  {name}: {fmean(saved):.1%}, {fmean(same):.2%} (lowest {min(same):.1%})")


def guarantees(table: pd.DataFrame) -> None:
    """The 600 rows are the population, so its rates are exact, and each sample is drawn from it."""
    formula = "NEITHER anger NOR sadness"
    rule, population = {"atoms": ATOMS, "rule": formula}, with_rule_labels(table, formula)
    print(f"\nGuarantees on {formula}, over {SPLITS} samples of 300 labelled rows")
    for limit in ({"max_error": 0.1}, {"min_recall": 0.95}):
        kept, unsure = [], []
        for seed in range(SPLITS):
            sample = population.sample(300, replace=True, random_state=seed)
            try:
                profile = Reasoner().fit_rule(sample, rule, text="text", **limit)
            except RunError:
                continue
            evaluation = Reasoner(profile=profile).evaluate_rule(population, rule, text="text")
            scores = evaluation.rules[0].structured
            kept.append(scores.accuracy >= 0.9 if "max_error" in limit else scores.recall >= 0.95)
            unsure.append(scores.unsure)
        print(
            f"  {limit}: certified {len(kept)}, held in {sum(kept)}, unsure {np.mean(unsure):.0%}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", default=["calibrations", "lazy", "guarantees"])
    parser.add_argument("--direct", action="store_true", help="add the slow baseline")
    given = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    table = pd.read_csv(given.data / "goemotions" / "sample-600.csv", keep_default_na=False)
    formulas = (given.data / "goemotions" / "rules.txt").read_text().splitlines()
    if "calibrations" in given.only:
        calibrations(table, formulas, given.direct)
    if "lazy" in given.only:
        lazy_mode(table, formulas)
    if "guarantees" in given.only:
        guarantees(table)


if __name__ == "__main__":
    main()
