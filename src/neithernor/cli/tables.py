"""The commands for rules over tables of text."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from neithernor.cli import flags
from neithernor.cli.flags import MODEL, SOURCE
from neithernor.cli.run import Run, running, say
from neithernor.errors import RunError
from neithernor.files.cells import quote
from neithernor.files.layout import Source
from neithernor.files.output import write_table
from neithernor.files.tables import open_table
from neithernor.reasoner.settings import ModelSettings
from neithernor.screening.settings import ScreenSettings

if TYPE_CHECKING:
    from neithernor.screening.rows import TextRow
    from neithernor.screening.screener import Screener

Text = Annotated[tuple[str, ...], Parameter(help="The column to judge. May be repeated.")]
Rule = Annotated[str, Parameter(help="A formula, or a YAML or TOML file of rules.")]
Labels = Annotated[
    tuple[str, ...],
    Parameter(
        help="The column with the rule's labels, or NAME=COLUMN for a named rule or an atom. May "
        "be repeated. By default, columns named like the atoms and rules, or `label`."
    ),
]
ScreenFlags = Annotated[ScreenSettings, Parameter(name="*")]
ChunkSize = Annotated[int | None, Parameter(help="As for screen.")]
_SCREEN = ScreenSettings()


def screen(
    table: flags.File,
    /,
    *,
    text: Text,
    rule: Rule,
    output: flags.Output = None,
    settings: ScreenFlags = _SCREEN,
    no_escape: bool = False,
    profile: flags.ProfileFlag = None,
    dry_run: flags.DryRun = False,
    model: flags.ModelFlags = MODEL,
    source: flags.SourceFlags = SOURCE,
    cluster: flags.EngineFlags = flags.ENGINE,
) -> int:
    """Apply a rule to every row of a table, and add the decision and its reasons as columns.

    Parameters
    ----------
    no_escape
        In CSV, leave cells that a spreadsheet would run as formulas as they are.
    """
    from neithernor.cluster.jobs import screening
    from neithernor.screening.rows import text_rows
    from neithernor.screening.tally import Tally

    with running(dry=dry_run) as run:
        screener = _screener(rule, model, profile, settings, run)
        rows = open_table(table, source, text)
        tally = Tally(screener)
        screened = run.watch(tally.watch(screening(cluster, screener)(text_rows(rows, text))))

        def cells() -> Iterator[dict[str, object]]:
            for one in screened:
                if one.error:
                    run.fail(one.error)
                yield one.row.row.cells | screener.cells(one)

        if dry_run:
            print(screener.rules)
            deque(cells(), maxlen=0)
            return run.status
        inputs = [name for name in (table, rule, profile) if name]
        escaped = write_table(output, rows, screener.columns, cells(), inputs, not no_escape)
        if escaped:
            say(f"Put ' before {escaped:,} cells that a spreadsheet would run (see --no-escape)")
        _warn(tally.warnings)
        say("\n".join(tally.summary))
    return run.status


def fit_rule(
    table: flags.File,
    /,
    *,
    text: Text,
    rule: Rule,
    output: flags.Output = None,
    label: Labels = (),
    base_rate: tuple[str, ...] = (),
    max_error: flags.MaxError = None,
    min_recall: float | None = None,
    chunk_size: ChunkSize = None,
    dry_run: flags.DryRun = False,
    model: flags.ModelFlags = MODEL,
    source: flags.SourceFlags = SOURCE,
) -> int:
    """Fit a profile to a table with labels for the atoms, for the rule alone, or with none.

    Parameters
    ----------
    base_rate
        ATOM=SHARE: how often an atom holds, such as anger=0.1. May be repeated.
    min_recall
        Decide `no` on so few rows that this share of those where the rule holds are kept.
    """
    from neithernor.screening.fitting import RuleFitter
    from neithernor.screening.guarantees import Guarantees

    with running(dry=dry_run) as run, run.output(output, table, rule) as stream:
        raw = _screener(rule, model, None, ScreenSettings(chunk_size=chunk_size), run)
        rows = _labelled(table, source, text, raw, label)
        fitter = RuleFitter(raw, _base_rates(base_rate), Guarantees(max_error, min_recall))
        if dry_run:
            fitter.score(rows, run.fail)
            return run.status
        fitted = fitter(rows, run.fail)
        stream.write(fitted.profile.to_json())
        _warn(fitted.warnings)
        say(f"Fitted on {fitted.profile.fitted_on}")
        for formula, bounds in fitted.profile.thresholds.items():
            say(f"{formula}: no below {bounds.no_below:.3g}, yes from {bounds.yes_from:.3g}")
            say(f"  That leaves {fitted.unsure[formula]:.0%} of these rows unsure")
        if fitted.suggestions and not fitter.guarantees:  # a guarantee needs rows drawn at random
            say("These rows are the most useful to label next:")
            say("\n".join(f"  {one.row.origin}: {quote(one.text)}" for one in fitted.suggestions))
    return run.status


def eval_rule(
    table: flags.File,
    /,
    *,
    text: Text,
    rule: Rule,
    label: Labels = (),
    compare: Literal["direct"] | None = None,
    train: str | None = None,
    lazy: bool = False,
    chunk_size: ChunkSize = None,
    json: flags.Json = False,
    profile: flags.ProfileFlag = None,
    dry_run: flags.DryRun = False,
    model: flags.ModelFlags = MODEL,
    source: flags.SourceFlags = SOURCE,
) -> int:
    """Measure rules against a table's labels.

    Parameters
    ----------
    compare
        Also give the same model each rule whole.
    train
        A labelled table on which that baseline picks its wording and its threshold.
    lazy
        As for screen.
    """
    from neithernor.cli.display import show_rule_evaluation
    from neithernor.evaluation.rules import evaluate_rules

    with running(dry=dry_run) as run:
        settings = ScreenSettings(lazy=lazy, chunk_size=chunk_size)
        screener = _screener(rule, model, profile, settings, run)
        rows = _labelled(table, source, text, screener, label)
        examples = _labelled(train, source, text, screener, label) if train else []
        evaluation = evaluate_rules(screener, rows, run.fail, direct=bool(compare), train=examples)
        if json and not dry_run:
            print(evaluation.model_dump_json(indent=2))
        elif not dry_run:
            show_rule_evaluation(evaluation)
    return run.status


def _screener(
    rule: str, model: ModelSettings, profile: str | None, settings: ScreenSettings, run: Run
) -> "Screener":
    from neithernor.calibration.profile import find_profile
    from neithernor.parsing.rules import read_rules
    from neithernor.reasoner.source import EvidenceSource
    from neithernor.screening.screener import Screener

    loaded = find_profile(profile)
    source = EvidenceSource(model, loaded, run.meter)
    screener = Screener(read_rules(rule), source, loaded, settings)
    _warn(screener.cautions)
    return screener


def _labelled(
    table: str, source: Source, text: Sequence[str], screener: "Screener", labels: Sequence[str]
) -> list["TextRow"]:
    from neithernor.screening.rows import labelled_rows

    return labelled_rows(open_table(table, source, text), text, screener.rules, labels)


def _base_rates(given: Iterable[str]) -> dict[str, float]:
    try:
        pairs = (one.rsplit("=", 1) for one in given)
        return {atom.strip(): float(rate) for atom, rate in pairs}
    except ValueError:
        raise RunError("write --base-rate as ATOM=SHARE, such as anger=0.1") from None


def _warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(f"warning: {warning}")


COMMANDS = (screen, fit_rule, eval_rule)
