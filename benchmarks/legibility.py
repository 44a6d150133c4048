"""Counts the texts that the default model is held unable to read. It runs no model.

python benchmarks/legibility.py TABLE COLUMN
"""

import sys

from neithernor.files.cells import readable_text, tidy
from neithernor.files.tables import open_table
from neithernor.judges.legibility import unreadable_cause
from neithernor.judges.resources import Resources
from neithernor.judges.settings import DEFAULT_MODEL, JudgeSettings

if __name__ == "__main__":
    path, column = sys.argv[1:]
    model = Resources().local(DEFAULT_MODEL, None, JudgeSettings())
    texts = [tidy(readable_text(row.cells.get(column))) for row in open_table(path)]
    causes = [(unreadable_cause(model, DEFAULT_MODEL, text), text) for text in texts]
    caught = [(cause, text) for cause, text in causes if cause]
    for cause, text in caught:
        print(f"{cause.partition('. Use')[0]}: {text[:70]!r}")
    print(f"{len(caught):,} of {len(texts):,} texts in {path}")
