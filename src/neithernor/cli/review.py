"""The command in which a person labels rows."""

import os
import sys
from collections.abc import Callable
from dataclasses import asdict
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from neithernor.api.inputs import InputFile
from neithernor.cli import flags
from neithernor.cli.flags import SOURCE
from neithernor.cli.run import running, say
from neithernor.cli.tables import Rule, Text
from neithernor.errors import RunError

if TYPE_CHECKING:
    from neithernor.review.records import Progress
    from neithernor.review.review import Review
    from neithernor.review.simulation import Simulation

USUAL_PORT = 8642
"""The same each time, so that a tab left open goes on after a restart."""


def review(
    table: flags.File,
    /,
    *,
    text: Text,
    rule: Rule,
    labels: Path | None = None,
    settings: flags.ReviewFlags = None,
    port: int | None = None,
    export: Annotated[Path | None, Parameter(allow_leading_hyphen=True)] = None,
    prefix: str = "",
    simulate: str | None = None,
    judge_rows: int | None = None,
    json: flags.Json = False,
    profile: flags.ProfileFlag = None,
    model: flags.ModelFlags = None,
    source: flags.SourceFlags = SOURCE,
) -> int:
    """Label rows on a page, the likeliest first, until it advises you to stop.

    Parameters
    ----------
    labels
        The file that keeps your labels. By default, the table's name and `.labels.jsonl`.
    port
        The page's port on 127.0.0.1. By default 8642 or, if that is taken, any free one.
    export
        Open no page, but write the table with its labels here, for fit-rule and eval-rule.
    prefix
        Goes before the name of every column that --export or the page's download adds.
    simulate
        Open no page, but replay the labels in this column, and say how much had to be read.
    judge_rows
        How many rows the judge may read in a simulation. By default 50.
    """
    if simulate and (labels or export):
        raise RunError("--simulate keeps no labels. Leave out --labels and --export")
    if not simulate and (json or judge_rows is not None):
        raise RunError("--json and --judge-rows go with --simulate COLUMN")
    rows, chosen = InputFile(table, source), flags.given(settings)
    with running(asks_model=bool(simulate)) as run:
        reasoner = run.reasoner(model, profile=profile)
        if simulate:
            found = reasoner.simulate_review(
                rows, rule, text=text, label=simulate, judge_rows=judge_rows, **chosen
            )
            print(dumps(asdict(found)) if json else _described(found))
            return run.status
        if not labels and table == "-":
            raise RunError("name a file for the labels with --labels")
        labels = labels or Path(f"{table}.labels.jsonl")
        if not export:
            _serve(
                port,
                prefix,
                lambda: reasoner.review(rows, rule, text=text, labels=labels, **chosen),
            )
            return run.status
        if not labels.exists():
            raise RunError(f"there are no labels in {labels}. Name their file with --labels")
        with reasoner.review(
            rows, rule, text=text, labels=labels, background=False, read_only=True, **chosen
        ) as opened:
            opened.export(export, prefix=prefix)
            done = opened.progress()
        say(_counted(done))
    return run.status


def _serve(port: int | None, prefix: str, open_review: Callable[[], "Review"]) -> None:
    from neithernor.web.hosting import Site
    from neithernor.web.review.app import review_app

    try:
        site = Site(port=USUAL_PORT if port is None else port)
    except RunError:
        if port is not None:
            raise
        site = Site()
    with site, open_review() as opened:
        site.serve(
            review_app(opened, prefix),
            on_ready=lambda: say(f"Open {site.url} to label. Stop with Ctrl-C"),
        )
        say(f"{_counted(opened.progress())}. The labels are in {opened.path}")
        if not opened.close(patience=0.5):
            # A model cannot be interrupted, and a normal exit would wait for it or crash in it.
            # Labels and scores are on the disk already.
            sys.stderr.flush()
            os._exit(0)


def _counted(done: "Progress") -> str:
    drawn = f"; {done.random:,} at random" if done.unread else ""
    return f"{done.included:,} included, {done.excluded:,} excluded{drawn}"


def _described(found: "Simulation") -> str:
    def share(read: int) -> str:
        return f"{read:,} of {found.rows:,} rows ({read / found.rows:.0%})"

    return (
        f"The target recall was reached after {share(found.read_for_recall)}.\n"
        f"It stopped after {share(found.stop)}, "
        f"with {found.found_at_stop:,} of the {found.relevant:,} relevant ones.\n"
        f"The judge read {found.judged:,} rows."
    )
