"""The commands for questions with compound options."""

from collections import deque
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

import neithernor
from neithernor.api.inputs import InputFile, files_among
from neithernor.cli import flags
from neithernor.cli.run import running, say
from neithernor.errors import RowError, RunError, hearing
from neithernor.files.output import json_line
from neithernor.questions.settings import ReadingSettings
from neithernor.records.result import Failure, Result
from neithernor.records.setup import CalibratorName

if TYPE_CHECKING:
    from neithernor.records.result_table import Saved
    from neithernor.report.reportable import ReportableEvaluation


def ask(
    question: str,
    /,
    *options: str,
    context: str | None = None,
    constraint: tuple[str, ...] = (),
    json: flags.Json = False,
    profile: flags.ProfileFlag = None,
    dry_run: flags.DryRun = False,
    model: flags.ModelFlags = None,
    logic: flags.LogicFlags = None,
) -> int:
    """Answer one question, and show why.

    Parameters
    ----------
    question
        The question.
    options
        Its options, such as "NEITHER a NOR b". Put -- before any that start with a hyphen.
    context
        A passage that the question is about.
    constraint
        A formula that is known to hold, such as "NOT (a AND b)". May be repeated.
    """
    from neithernor.cli.display import show_result

    if not options:
        raise RunError('give the options after the question: neithernor ask "Why?" "a OR b" "c"')
    with running(dry=dry_run) as run:
        reasoner = run.reasoner(model, logic, profile=profile)
        result: Result | Failure
        try:
            result = reasoner.ask(question, options, context=context, constraints=constraint)
        except RowError as error:
            result = Failure(id=0, error=str(error))
            run.fail(result.error)
        run.meter.stop_if_dry()
        if json:
            print(json_line(result), end="")
        elif isinstance(result, Result):
            show_result(result)
    return run.status


def solve(
    file: flags.File,
    /,
    *,
    output: flags.Output = None,
    profile: flags.ProfileFlag = None,
    dry_run: flags.DryRun = False,
    model: flags.ModelFlags = None,
    logic: flags.LogicFlags = None,
    layout: flags.LayoutFlags = flags.LAYOUT,
    cluster: flags.EngineFlags = flags.ENGINE,
) -> int:
    """Answer a file of questions: one JSON line each, in input order.

    An output named .csv, .tsv, .xlsx or .parquet gets a table of the answers instead.
    """
    from neithernor.files.results import write_results

    with running(dry=dry_run) as run, hearing() as warnings:
        reasoner = run.reasoner(model, logic, profile=profile, cluster=cluster)
        results = run.watch(reasoner.stream(InputFile(file, layout)))
        if dry_run:
            deque(results, maxlen=0)
        else:
            write_results(output, results, files_among(file, profile), warnings)
    return run.status


def parse(
    file: flags.File,
    /,
    *,
    output: flags.Output = None,
    reading: flags.ReadingFlags = None,
    layout: flags.LayoutFlags = flags.LAYOUT,
) -> int:
    """Show how each question is read, with no model: one JSON line each."""
    from neithernor.api.parsing import parse_each

    settings = ReadingSettings(**flags.given(reading))
    with running(asks_model=False) as run, run.output(output, file) as stream:
        for row in run.watch(parse_each(InputFile(file, layout), settings)):
            stream.write(json_line(row))
    return run.status


def fit(
    file: flags.File,
    /,
    *,
    output: flags.Output = None,
    atoms: flags.AtomsFlag = None,
    calibrator: CalibratorName = "relative",
    max_error: flags.MaxError = None,
    dry_run: flags.DryRun = False,
    model: flags.ModelFlags = None,
    logic: flags.LogicFlags = None,
    layout: flags.LayoutFlags = flags.LAYOUT,
) -> int:
    """Fit a profile to questions with atom labels, or with their right answers alone.

    Parameters
    ----------
    calibrator
        By default relative. The probe needs a local model and some hundreds of questions.
    """
    with running(dry=dry_run) as run, run.output(output, file, atoms) as stream:
        profile = run.reasoner(model, logic).fit(
            InputFile(file, layout), calibrator=calibrator, atoms=atoms, max_error=max_error
        )
        stream.write(profile.to_json())
        say(f"Fitted {calibrator} on {profile.fitted_on}")
        if profile.abstention:
            say(f"It abstains below a confidence of {profile.abstention.min_confidence:.3f}")
    return run.status


def eval(
    file: flags.File,
    /,
    *,
    atoms: flags.AtomsFlag = None,
    compare: tuple[str, ...] = (),
    calibrator: CalibratorName | None = None,
    train: str | None = None,
    train_split: str | None = None,
    train_size: int | None = None,
    runs: int = 1,
    limit: int | None = None,
    json: flags.Json = False,
    table: Literal["markdown", "latex"] | None = None,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    report: flags.Report = None,
    profile: flags.ProfileFlag = None,
    dry_run: flags.DryRun = False,
    model: flags.ModelFlags = None,
    logic: flags.LogicFlags = None,
    layout: flags.LayoutFlags = flags.LAYOUT,
) -> int:
    """Measure the method on labelled questions, beside controls and other methods.

    Parameters
    ----------
    compare
        Another method; may be repeated. Join with commas: direct,
        chain-of-thought or question-hidden, and FLAG=VALUE for a flag of the judge, inference,
        profile or calibrator. direct takes shots=N; chain-of-thought takes max-tokens=N and
        instruction=TEXT.
    calibrator
        Fit this on --train in every run, in place of a profile.
    train
        Labelled questions to fit on and to draw examples from.
    train_split
        The split to train on, of --train or else of FILE.
    train_size
        How many of those each run fits on. By default all.
    runs
        How many runs, with successive seeds.
    limit
        Evaluate at most this many questions: whole groups, drawn by --seed.
    table
        Print the tables in this markup.
    output
        Also save every result, for `report`.
    """
    from neithernor.cli.display import show_evaluation
    from neithernor.files.results import write_saved

    training = replace(layout, split=train_split, subset=layout.subset if train_split else None)
    inputs = files_among(file, atoms, train, profile)
    if output and output == report:
        raise RunError("--output and --report name the same file. Give each its own")
    if json and table:
        raise RunError("--json and --table both write to standard output. Choose one")

    @cache
    def evaluation() -> "ReportableEvaluation":
        return run.reasoner(model, logic, profile=profile).evaluate(
            InputFile(file, layout),
            atoms=atoms,
            compare=compare,
            calibrator=calibrator,
            train=InputFile(train or file, training) if train or train_split else (),
            train_size=train_size,
            runs=runs,
            limit=limit,
        )

    def saved() -> Iterator["Saved"]:
        """Runs once the output is open, so that a bad path costs nothing."""
        yield from evaluation().saved

    with (
        running(dry=dry_run) as run,
        run.output(report, *inputs) if report else nullcontext() as page,
        hearing() as warnings,
    ):
        if output and not dry_run:
            write_saved(output, saved(), inputs, warnings)
        if page:
            from neithernor.report.questions import evaluation_page

            page.write(evaluation_page(evaluation()))
        if json:
            print(json_line(evaluation(), indent=2), end="")
        elif table:
            print(evaluation().to_latex() if table == "latex" else evaluation().to_markdown())
        else:
            show_evaluation(evaluation())
    return run.status


def build(
    table: flags.File,
    /,
    *,
    output: flags.Output = None,
    settings: flags.BuildFlags = None,
    source: flags.SourceFlags = flags.SOURCE,
) -> int:
    """Make compound questions from a multi-label table, or from questions with several answers."""
    with running(asks_model=False) as run, run.output(output, table) as stream:
        file, keywords, made = InputFile(table, source), flags.given(settings), 0
        for question in neithernor.build_questions(file, on_failure=run.fail, **keywords):
            stream.write(json_line(question))
            made += 1
        say(f"Made {made:,} questions")
    return run.status
