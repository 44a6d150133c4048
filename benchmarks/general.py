"""Fits the default model's general calibration, and measures what a user gets with no flags.

python benchmarks/general.py DATA --fit src/neithernor/calibration/profiles/general.json
python benchmarks/general.py DATA
"""

import argparse
import csv
import json
import random
import warnings
import zlib
from collections import defaultdict
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd
import yaml
from sklearn.linear_model import LogisticRegression

from neithernor import Reasoner, Result, build_questions, parse
from neithernor.api.inputs import questions_in
from neithernor.calibration.calibrators import Platt, logit
from neithernor.questions.cases import case_of
from neithernor.questions.settings import LogicSettings
from neithernor.records.result import attempt

Row = dict[str, Any]
Statuses = dict[str, dict[str, bool]]
TRAIN_QUESTIONS = 300
FITTING_COMMENTS = 100
FITTING_PASSAGES = 60
EMOTIONS = yaml.safe_load((Path(__file__).parent / "emotions.yaml").read_text())
ROMANS = ("I", "II", "III")


def read(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def statuses(path: Path) -> Statuses:
    found: Statuses = defaultdict(dict)
    with path.open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            found[row["question"]][row["atom"]] = row["holds"] == "1"
    return found


def is_for_fitting(question: str) -> bool:
    """Splits the exams and the everyday questions in halves, by their text."""
    return zlib.crc32(question.encode()) % 2 == 0


def recast(known: Statuses, form: str, times: int) -> list[Row]:
    """Questions of another form over the same atoms, on which the model does know something."""
    draw, rows = random.Random(0), []
    for question, atoms in [*known.items()] * times:
        true, false = ([atom for atom in atoms if atoms[atom] is side] for side in (True, False))
        count = 1 if form == "plain" else draw.choice((0, 1, 1, 3))
        if min(len(true), len(false)) < 3:
            continue
        shown = draw.sample(true, count) + draw.sample(false, 3 + (form == "plain") - count)
        draw.shuffle(shown)
        holds = [atoms[atom] for atom in shown]
        key = holds.index(True) if count == 1 else 3 + (count == 0)
        choices = shown if form == "plain" else [*shown, "All of the above", "None of the above"]
        if form == "statement":
            if not question.startswith("Which of these "):
                continue
            claims = (f"{atom} {question.removeprefix('Which of these ')[:-1]}." for atom in shown)
            listed = (f"{n}. {c[0].upper()}{c[1:]}" for n, c in zip(ROMANS, claims, strict=True))
            question = "\n".join(["Which of these statements are true?", *listed])
            choices = [*(f"{n} only" for n in ROMANS), "I, II and III", "None of the above"]
        rows.append({"question": question, "choices": choices, "label": key})
    return rows


def by_form(rows: list[Row]) -> dict[str, list[Row]]:
    forms = defaultdict(list)
    for row, question in zip(rows, questions_in(rows), strict=True):
        forms[attempt(lambda one: case_of(one, LogicSettings()).form, question)].append(row)
    return forms


def on_comments(data: Path) -> list[Row]:
    """Questions about passages, from the forum comments that have two emotions or more."""
    questions = build_questions(data / "goemotions" / "comments.csv", text="text")
    return list(islice(questions, 4 * FITTING_PASSAGES))


def text_calibrator(data: Path) -> Platt:
    """Both classes count alike, since how often a user's atom holds is unknown."""
    table = pd.read_csv(data / "goemotions" / "sample-600.csv", keep_default_na=False)
    table, rule = table[:FITTING_COMMENTS], {"atoms": EMOTIONS, "rule": " OR ".join(EMOTIONS)}
    scores = Reasoner(profile="none").screen(table[["text"]], rule, text="text")[[*EMOTIONS]]
    features, labels = logit(scores.to_numpy().reshape(-1, 1)), table[[*EMOTIONS]].to_numpy()
    fitted = LogisticRegression(class_weight="balanced").fit(features, labels.ravel())
    return Platt(slope=fitted.coef_[0, 0], intercept=fitted.intercept_[0])


def fit(data: Path, output: Path) -> None:
    train = read(data / "logical-csqa" / "train.jsonl")
    chosen = [*dict.fromkeys(row["question"] for row in train)][:TRAIN_QUESTIONS]
    train = [row for row in train if row["question"] in chosen]
    gold = statuses(data / "logical-csqa" / "atoms.csv")
    shown = defaultdict(dict)
    for row, parsed in zip(train, parse(train), strict=True):
        own = gold[row["question"]]
        row["atom_labels"] = {atom: own[atom] for atom in parsed.atoms if atom in own}
        shown[row["question"]] |= row["atom_labels"]
    easy = statuses(data / "everyday" / "atoms.csv")
    easy = {question: atoms for question, atoms in easy.items() if is_for_fitting(question)}
    exams = read(data / "exams" / "mmlu-compound.jsonl")
    exams = by_form([row for row in exams if is_for_fitting(row["question"])])
    some = dict([*shown.items()][:60])
    exam = [*exams["exam"], *recast(easy, "exam", 4), *recast(easy, "statement", 4)]
    sets = {
        "answer": (train, "centred"),
        "passage": (on_comments(data) + train[:: len(train) // 240], "centred"),
        "plain": (exams["plain"] + recast(some, "plain", 1) + recast(easy, "plain", 1), "centred"),
        "exam": (exam, "hedged"),
    }
    fits = {form: Reasoner().fit(rows, calibrator=kind) for form, (rows, kind) in sets.items()}
    forms = {form: one.calibrator for form, one in fits.items()} | {"text": text_calibrator(data)}
    # A passage's subject shifts its scores far more than a question does, so every shift seen is
    # taken as usual there.
    results = Reasoner().solve(sets["passage"][0])
    means = [logit(np.array([atom.score for atom in one.atoms])).mean() for one in results]
    shifts = min(means), forms["passage"].shifts[1], max(means)
    forms["passage"] = forms["passage"].model_copy(update={"shifts": shifts})
    fitted_on = (
        "Logical-CommonsenseQA (Junias and Pacheco), MMLU (Hendrycks et al.), "
        "GoEmotions (Demszky et al.) and model-labelled everyday questions"
    )
    general = {"fitted_on": fitted_on, "calibrator": None, "forms": forms, "seen": ()}
    fits["answer"].model_copy(update=general).save(output)


def show(name: str, rows: Any, *compare: str, atoms: Path | None = None) -> None:
    evaluation = Reasoner().evaluate(rows, atoms=atoms, compare=["profile=none", *compare])
    results = [one for one in evaluation.results if isinstance(one, Result)]
    print(
        f"{name}, {evaluation.methods[0].overall.items} items: mean confidence "
        f"{fmean(one.confidence for one in results):.2f}, "
        f"{fmean(bool(one.misfit) for one in results):.1%} with a note on their support"
    )
    for method in evaluation.methods:
        accuracy, f1 = method.overall.accuracy, method.overall.macro_f1
        each = (
            f"{kind} {100 * one.macro_f1.value:.1f}" for kind, one in method.by_operator.items()
        )
        print(
            f"  {method.name}: right {100 * accuracy.value:.1f} [{100 * accuracy.low:.0f}, "
            f"{100 * accuracy.high:.0f}], Macro-F1 {100 * f1.value:.1f} [{100 * f1.low:.0f}, "
            f"{100 * f1.high:.0f}] ({', '.join(each)})"
            + (
                f", atoms {100 * a.accuracy:.1f}, Brier {a.brier:.3f}"
                if (a := method.atoms)
                else ""
            )
        )


def report(data: Path, parts: list[str]) -> None:
    csqa, everyday, probe = data / "logical-csqa", data / "everyday", "profile=commonsense"
    if "everyday" in parts:
        show("everyday", everyday / "questions.jsonl", probe, atoms=everyday / "atoms.csv")
        easy = statuses(everyday / "atoms.csv")
        easy = {question: atoms for question, atoms in easy.items() if not is_for_fitting(question)}
        for form in ("plain", "exam", "statement"):
            show(f"the other half of everyday, as {form} questions", recast(easy, form, 4))
    if "exams" in parts:
        exams = read(data / "exams" / "mmlu-compound.jsonl")
        show("exams", [row for row in exams if not is_for_fitting(row["question"])], "direct")
    for name in sorted({"dev-600", "dev"}.intersection(parts)):
        show(name, csqa / f"{name}.jsonl", probe, atoms=csqa / "atoms.csv")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--fit", type=Path, help="where to write the profile")
    parser.add_argument("--only", nargs="+", default=["everyday", "exams", "dev"])
    given = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    fit(given.data, given.fit) if given.fit else report(given.data, given.only)


if __name__ == "__main__":
    main()
