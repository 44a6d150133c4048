"""Invented questions whose evidence is informative but badly calibrated."""

import math
import random

from neithernor.evaluation.building import SourceRow, compound_questions
from neithernor.evaluation.settings import BuildSettings


def questions(count, seed=0, *, noise=1.0, scores=True, atom_labels=True):
    """Four items for each of `count` questions. Raw scores lean far towards yes."""
    draw = random.Random(seed)
    rows = []
    for number in range(count):
        truth = {f"thing {seed}.{number}.{n}": n < 3 for n in range(7)}
        logits = {
            atom: 2 + (1.5 if holds else -1.5) + draw.gauss(0, noise)
            for atom, holds in truth.items()
        }
        source = SourceRow(f"{seed}.{number}", f"Question {seed}.{number}?", None, truth)
        for item in compound_questions(source, BuildSettings(seed=seed)):
            row = item.model_dump(exclude_defaults=True)
            if scores:
                row["scores"] = {
                    atom: 1 / (1 + math.exp(-logits[atom])) for atom in item.atom_labels
                }
            if not atom_labels:
                del row["atom_labels"]
            rows.append(row)
    return rows


def oracle(text):
    """A mock server's score that knows which things hold."""
    return 0.9 if any(f'.{n}"' in text for n in range(3)) else 0.1
