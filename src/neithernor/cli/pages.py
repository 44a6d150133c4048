"""The commands for browsers and other programs: the review, the report and the service."""

import os
import re
import sys
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

import neithernor
from neithernor.api.inputs import InputFile
from neithernor.cli import flags
from neithernor.cli.run import running, say
from neithernor.errors import RunError

if TYPE_CHECKING:
    from neithernor.review.records import Progress
    from neithernor.review.review import Review
    from neithernor.review.simulation import Simulation

USUAL_PORT = 8642
"""The same each time, so that a tab left open goes on after a restart."""
MAX_QUEUE = 1_024
_NAMED = re.compile(r"([\w-]+)=(.+)", re.DOTALL)


def review(
    table: flags.File,
    /,
    *,
    text: flags.Text = (),
    rule: flags.Rule,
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
    source: flags.SourceFlags = flags.SOURCE,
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
        open_review = partial(reasoner.review, rows, rule, text=text, labels=labels, **chosen)
        if not export:
            _serve_review(port, prefix, open_review)
            return run.status
        if not labels.exists():
            raise RunError(f"there are no labels in {labels}. Name their file with --labels")
        with open_review(background=False, read_only=True) as opened:
            opened.export(export, prefix=prefix)
            done = opened.progress()
        say(_counted(done))
    return run.status


def report(
    results: flags.File,
    /,
    *,
    output: flags.Output = None,
    rule: str | None = None,
    text: tuple[str, ...] = (),
    label: flags.Labels = (),
    id: str | None = None,
    prefix: str | None = None,
    source: flags.SourceFlags = flags.SOURCE,
) -> int:
    """Make one HTML page of what `solve`, `eval` or `screen` saved, with no model.

    Parameters
    ----------
    rule
        The rule that the table was screened with, to draw it and say what would change a decision.
        Parquet and xlsx files record it.
    text
        The column of a screened table to show. May be repeated. By default those that it records
        as judged, or else all that hold prose.
    id
        The column that names each row. By default one named like `id`, or else its number.
    prefix
        The prefix of the screening to show, if the table holds several.
    """
    with running(asks_model=False) as run:
        neithernor.write_report(
            InputFile(results, source),
            output,
            rule=rule or None,
            text=text,
            label=label,
            id=id,
            prefix=prefix,
            on_failure=run.fail,
        )
    return run.status


def serve(
    *,
    port: int = 8000,
    host: str = "127.0.0.1",
    token: str | None = None,
    rule: tuple[str, ...] = (),
    queue: int = 128,
    profile: flags.ProfileFlag = None,
    model: flags.ModelFlags = None,
    logic: flags.LogicFlags = None,
) -> int:
    """Answer POST /v1/ask and /v1/screen, with the model loaded once.

    Parameters
    ----------
    port
        By default 8000. With 0, any free one.
    host
        The address to listen on. Any but the default, loopback, needs a token.
    token
        What requests must send as a bearer token. NEITHERNOR_TOKEN keeps it off the command line.
    rule
        A rule that requests may name: NAME=FILE, NAME=TEXT, or a file, which goes by its name
        without the suffix. May be repeated.
    queue
        How many requests may be under way, by default 128. Further ones get a 429.
    """
    from neithernor.api.sharing import SharedReasoner
    from neithernor.web.hosting import TOKEN_VARIABLE, Site
    from neithernor.web.service import OPEN_PATHS, service

    if not 1 <= queue <= MAX_QUEUE:
        raise RunError(f"--queue is from 1 to {MAX_QUEUE:,}, not {queue}")
    with Site(host, port, token or os.environ.get(TOKEN_VARIABLE)) as site:
        shared = SharedReasoner(_by_name(rule), **flags.given(model, logic), profile=profile)
        shared.load()
        site.serve(
            service(shared, queue, has_token=site.has_token),
            on_ready=lambda: say(f"Serving on {site.url}. Stop with Ctrl-C"),
            open_paths=OPEN_PATHS,
        )
    return 0


def _serve_review(port: int | None, prefix: str, open_review: Callable[[], "Review"]) -> None:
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


def _by_name(rules: tuple[str, ...]) -> dict[str, str]:
    from neithernor.parsing.rule_files import names_a_file

    named: dict[str, str] = {}
    for rule in rules:
        if found := _NAMED.fullmatch(rule):
            name, source = found.groups()
        elif names_a_file(rule):
            name, source = Path(rule).stem, rule
        else:
            raise RunError(f"--rule {rule!r} needs a name for requests to use: --rule NAME=RULE")
        if name in named:
            raise RunError(f"two rules are named {name!r}. Name one otherwise: --rule NAME=RULE")
        named[name] = source
    return named
