"""How often a rule on an age, a sum or a date is right, with `values` and in plain words.

    python benchmarks/values.py DATA_FOLDER [--cases FOLDER] [--half even|odd] [--model NAME]

DATA_FOLDER holds `rules/ages.csv` and `rules/lawsuits.csv`. The prompts were chosen on even rows.
`--cases` adds four small tables of refunds and ages, with the columns `text` and `expected`.
"""

import argparse
import csv
import warnings
from collections import Counter
from pathlib import Path

from neithernor import Reasoner


def rule(comparison, **asks):
    values = {
        name: {"ask": ask, "type": "date" if ask.startswith("When") else "number"}
        for name, ask in asks.items()
    }
    return {"values": values, "rule": comparison}


RETURN = "the customer returns the item within 30 days of delivery"
CASES = {
    "4-age.csv": (
        rule("18 <= age <= 65", age="How old is the applicant?"),
        "the applicant is aged 18 to 65",
    ),
    "4-amount.csv": (
        rule("sum(paid) > $500", paid="How much did the customer pay?"),
        "the refund is over $500",
    ),
    "4-dates.csv": (
        rule(
            "returned - delivered <= 30 days",
            delivered="When was it delivered?",
            returned="When was it returned?",
        ),
        RETURN,
    ),
    "4-days.csv": (rule("wait <= 30 days", wait="How long ago was it delivered?"), RETURN),
}


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def tasks(data, cases):
    """Each task's name, its texts with the right decisions, its rule, and that in plain words."""
    ages = [(row["note"], 18 <= int(row["age"]) <= 65) for row in rows_of(data / "rules/ages.csv")]
    with_values = rule("18 <= age <= 65", age="How old is the patient?")
    yield "ages.csv", ages, with_values, "the patient is aged 18 to 65"
    suits = [
        (row["text"], row["over_75000"] == "1") for row in rows_of(data / "rules/lawsuits.csv")
    ]
    with_values = rule("sum(claims) > $75,000", claims="What amount is claimed?")
    yield "lawsuits.csv", suits, with_values, "the claims add up to more than $75,000"
    for name, rules in CASES.items() if cases else ():
        yield (
            name,
            [(row["text"], row["expected"] == "yes") for row in rows_of(cases / name)],
            *rules,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cases", type=Path)
    parser.add_argument("--half", choices=["even", "odd"])
    parser.add_argument("--only", help="the start of the names of the tables to run")
    parser.add_argument("--model")
    arguments = parser.parse_args()
    half = {"even": slice(0, None, 2), "odd": slice(1, None, 2), None: slice(None)}[arguments.half]
    reasoner = Reasoner(model=arguments.model) if arguments.model else Reasoner()
    warnings.simplefilter("ignore")
    print("| Table | Rule | Right | Unsure | Wrong |\n|---|---|---|---|---|")
    for name, labelled, *rules in tasks(arguments.data, arguments.cases):
        if not name.startswith(arguments.only or ""):
            continue
        texts, answers = zip(*labelled[half], strict=True)
        for form, source in zip(("with `values`", "in plain words"), rules, strict=True):
            rows = reasoner.screen([{"text": text} for text in texts], source, text="text")
            counts = Counter(
                (row["decision"] == "yes") == answer if row["decision"] in ("yes", "no") else None
                for row, answer in zip(rows, answers, strict=True)
            )
            cells = f"`{name}`", form, counts[True], counts[None], counts[False]
            print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
