"""All that the page draws, as static/page.js reads it."""

import json
from dataclasses import asdict
from pathlib import Path

from fastapi import Response

from neithernor.report.content import tree
from neithernor.review.review import Review, ReviewRow


def view(review: Review, row: ReviewRow | None, run: str) -> Response:
    shown = {
        "run": run,
        "title": Path(review.table.name).name,
        "row": row and _row(review, row),
        "progress": asdict(review.progress()),
    }
    # As ASCII, since a file's text may hold half of a surrogate pair, which UTF-8 cannot.
    return Response(json.dumps(shown), media_type="application/json")


def _row(review: Review, row: ReviewRow) -> dict[str, object]:
    names = review.formula.atoms
    holds = {
        name: atom.corrected if atom.corrected is not None else (atom.probability or 0) >= 0.5
        for name, atom in row.atoms.items()
        if (atom.corrected, atom.probability) != (None, None)
    }
    return asdict(row) | {
        "atoms": [asdict(row.atoms[name]) | {"name": name} for name in names],
        "tree": tree(review.formula, {name: place for place, name in enumerate(names)}, holds),
    }
