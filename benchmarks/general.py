"""Fits the default model's general calibration, and measures what a user gets with no flags.

python benchmarks/general.py DATA --fit src/neithernor/calibration/profiles/general.json
python benchmarks/general.py DATA

With --forms, a fit renews only those calibrators of the file.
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

from neithernor import Profile, Reasoner, Result, build_questions, parse
from neithernor.api.inputs import questions_in
from neithernor.calibration.calibrators import Gated, Platt, gate_features, logit
from neithernor.calibration.examples import Example, Examples
from neithernor.calibration.fitting import fit_weights
from neithernor.questions.cases import case_of
from neithernor.questions.changes import problem_of
from neithernor.questions.settings import LogicSettings
from neithernor.records.result import MANY_FIT, NONE_FITS, attempt

Row = dict[str, Any]
Statuses = dict[str, dict[str, bool]]
TRAIN_QUESTIONS = 300
EXAM_TRAIN_QUESTIONS = 120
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
    # Each atom is read alone, so that the fit does not depend on this rule's other atoms.
    reasoner = Reasoner(profile="none", reading="separate")
    scores = reasoner.screen(table[["text"]], rule, text="text")[[*EMOTIONS]]
    features, labels = logit(scores.to_numpy().reshape(-1, 1)), table[[*EMOTIONS]].to_numpy()
    fitted = LogisticRegression(class_weight="balanced").fit(features, labels.ravel())
    return Platt(slope=fitted.coef_[0, 0], intercept=fitted.intercept_[0])


def exam_calibrator(real: list[Row], easy: list[Row]) -> Gated:
    """The gate learns to tell the two sets apart, and the guess then to give their answer keys."""
    results = Reasoner(profile="none").solve(real + easy)
    scores = [np.array([atom.score for atom in one.atoms]) for one in results]
    signs = [
        gate_features(own, [atom.text for atom in one.atoms])
        for own, one in zip(scores, results, strict=True)
    ]
    gate = LogisticRegression().fit(signs, [False] * len(real) + [True] * len(easy))
    knows = np.repeat(gate.predict_proba(signs)[:, 1], [len(own) for own in scores])
    logits = logit(np.concatenate(scores))
    items = []
    for one, own in zip(results, scores, strict=True):
        key = problem_of(one.asked), one.key, np.arange(len(own))
        items.append(Example(own, (), np.full(len(own), np.nan), one.id, [key]))
    features = np.column_stack([knows * logits, (1 - knows) * logits, 1 - knows])
    # So narrow a prior holds the raw logit's weight at 1.
    prior, spread = np.array([1.0, 0, 0]), np.array([1e-6, 5, 5])
    _, slope, intercept = fit_weights(features, Examples(items), prior, spread)
    (clarity, length), guess = gate.coef_[0], Platt(slope=slope, intercept=intercept)
    return Gated(clarity=clarity, length=length, bias=gate.intercept_[0], guess=guess)


def fit(data: Path, output: Path, only: list[str] | None) -> None:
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
    exam = exams["exam"] + exams["statements"]
    exam += recast(easy, "exam", 4) + recast(easy, "statement", 4)
    sets = {
        "answer": (train, "centred"),
        "passage": (on_comments(data) + train[:: len(train) // 240], "centred"),
        "plain": (exams["plain"] + recast(some, "plain", 1) + recast(easy, "plain", 1), "centred"),
        "statements": (exam, "hedged"),
    }
    more = dict([*shown.items()][:EXAM_TRAIN_QUESTIONS])
    known = recast(easy, "exam", 24) + recast(more, "exam", 1)

    def calibrator(form: str) -> Any:
        if form == "text":
            return text_calibrator(data)
        if form == "exam":
            return exam_calibrator(exams["exam"], known)
        rows, kind = sets[form]
        fitted = Reasoner().fit(rows, calibrator=kind).calibrator
        if form != "passage":
            return fitted
        # A passage's subject shifts its scores far more than a question does, so every shift seen
        # is taken as usual there.
        results = Reasoner().solve(rows)
        means = [logit(np.array([atom.score for atom in one.atoms])).mean() for one in results]
        return fitted.model_copy(update={"shifts": (min(means), fitted.shifts[1], max(means))})

    profile = Profile.load(output)
    forms = profile.forms | {form: calibrator(form) for form in only or [*sets, "exam", "text"]}
    setup = Reasoner().fit(train[:8]).setup
    profile.model_copy(update={"forms": forms, "setup": setup}).save(output)


def show(name: str, rows: Any, *compare: str, atoms: Path | None = None) -> None:
    evaluation = Reasoner().evaluate(rows, atoms=atoms, compare=["profile=none", *compare])
    results = [one for one in evaluation.results if isinstance(one, Result)]
    print(
        f"{name}, {evaluation.methods[0].overall.items} items: mean confidence "
        f"{fmean(one.confidence for one in results):.2f}, "
        f"{fmean(bool(one.misfit) for one in results):.1%} with a note that none or several fit"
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


def show_unanswerable(name: str, file: Path) -> None:
    """How often the note is raised where it should be: with the valid option left out, and with the
    valid option of the same question's next item put in."""
    by_question = defaultdict(list)
    for row in read(file):
        key = row["label"]
        wrong = row["choices"][:key] + row["choices"][key + 1 :]
        by_question[row["question"]].append((row["choices"][key], wrong))
    none_fits, two_fit = [], []
    for question, items in by_question.items():
        for (right, wrong), (other, _) in zip(items, items[1:] + items[:1], strict=True):
            none_fits.append({"question": question, "choices": wrong})
            two_fit.append({"question": question, "choices": [right, other, *wrong[:2]]})
    for kind, note, asked in (("no", NONE_FITS, none_fits), ("two", MANY_FIT, two_fit)):
        results = [one for one in Reasoner().solve(asked) if isinstance(one, Result)]
        share = fmean((one.misfit or "").startswith(note) for one in results)
        print(f"{name} with {kind} valid options, {len(results)} items: {share:.1%} get that note")


def report(data: Path, parts: list[str]) -> None:
    csqa, everyday, probe = data / "logical-csqa", data / "everyday", "profile=commonsense"
    if "everyday" in parts:
        show("everyday", everyday / "questions.jsonl", probe, atoms=everyday / "atoms.csv")
        show_unanswerable("everyday", everyday / "questions.jsonl")
        easy = statuses(everyday / "atoms.csv")
        easy = {question: atoms for question, atoms in easy.items() if not is_for_fitting(question)}
        for form in ("plain", "exam", "statement"):
            show(f"the other half of everyday, as {form} questions", recast(easy, form, 4))
    if "exams" in parts:
        exams = read(data / "exams" / "mmlu-compound.jsonl")
        show("exams", [row for row in exams if not is_for_fitting(row["question"])], "direct")
    for name in sorted({"dev-600", "dev"}.intersection(parts)):
        show(name, csqa / f"{name}.jsonl", probe, "direct", atoms=csqa / "atoms.csv")
        show_unanswerable(name, csqa / f"{name}.jsonl")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--fit", type=Path, help="the profile to renew")
    parser.add_argument("--forms", nargs="+")
    parser.add_argument("--only", nargs="+", default=["everyday", "exams", "dev"])
    given = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    if given.fit:
        fit(given.data, given.fit, given.forms)
    else:
        report(given.data, given.only)


if __name__ == "__main__":
    main()
