"""The commands for rules over tables of text."""

from collections.abc import Iterable
from typing import Annotated, Literal

from cyclopts import Parameter

from neithernor.api.inputs import InputFile
from neithernor.cli import flags
from neithernor.cli.flags import SOURCE
from neithernor.cli.run import running, say
from neithernor.errors import RunError
from neithernor.files.output import json_line
from neithernor.records.setup import Measure

Text = Annotated[tuple[str, ...], Parameter(help="The column to judge. May be repeated.")]
Rule = Annotated[str, Parameter(help="A formula, or a YAML or TOML file of rules.")]
Labels = Annotated[
    tuple[str, ...],
    Parameter(
        help="The column with the rule's labels, or NAME=COLUMN for a named rule or an atom. May "
        "be repeated. By default, columns named like the atoms and rules, or `label`."
    ),
]


def screen(
    table: flags.File,
    /,
    *,
    text: Text,
    rule: Rule,
    output: flags.Output = None,
    settings: flags.ScreenFlags = None,
    no_escape: bool = False,
    profile: flags.ProfileFlag = None,
    dry_run: flags.DryRun = False,
    model: flags.ModelFlags = None,
    source: flags.SourceFlags = SOURCE,
    cluster: flags.EngineFlags = flags.ENGINE,
) -> int:
    """Apply a rule to every row of a table, and add the decision and its reasons as columns.

    Parameters
    ----------
    no_escape
        In CSV, leave cells that a spreadsheet would run as formulas as they are.
    """
    with running(dry=dry_run) as run:
        run.reasoner(model, profile=profile, cluster=cluster).screen_file(
            InputFile(table, source),
            rule,
            text=text,
            output=output,
            escape=not no_escape,
            **flags.given(settings),
        )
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
    measure: Measure | None = None,
    settings: flags.TextFlags = None,
    dry_run: flags.DryRun = False,
    model: flags.ModelFlags = None,
    source: flags.SourceFlags = SOURCE,
) -> int:
    """Fit a profile to a table with labels for the atoms, for the rule alone, or with none.

    Parameters
    ----------
    base_rate
        ATOM=SHARE: how often an atom holds, such as anger=0.1. May be repeated.
    min_recall
        Decide `no` on so few rows that this share of those where the rule holds are kept.
    measure
        With labels, set the threshold for `yes` where this measure is highest, in place of 0.5.
    """
    with running(dry=dry_run) as run, run.output(output, table, rule) as stream:
        profile = run.reasoner(model).fit_rule(
            InputFile(table, source),
            rule,
            text=text,
            label=label,
            base_rate=_base_rates(base_rate),
            max_error=max_error,
            min_recall=min_recall,
            measure=measure,
            **flags.given(settings),
        )
        stream.write(profile.to_json())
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
    wrong: bool = False,
    at_least: float | None = None,
    settings: flags.DecisionFlags = None,
    json: flags.Json = False,
    profile: flags.ProfileFlag = None,
    dry_run: flags.DryRun = False,
    model: flags.ModelFlags = None,
    source: flags.SourceFlags = SOURCE,
) -> int:
    """Measure rules against a table's labels.

    Parameters
    ----------
    compare
        Also give the same model each rule whole.
    train
        A labelled table on which that baseline picks its wording and its threshold.
    wrong
        List the rows whose decision is not their label, with the atoms that decided them.
    at_least
        Exit with 1 if a rule's macro accuracy is under this share, such as 0.9.
    """
    from neithernor.cli.display import show_rule_evaluation

    if at_least is not None and not 0 <= at_least <= 1:
        raise RunError(f"--at-least is a share from 0 to 1, not {at_least:g}")
    with running(dry=dry_run) as run:
        evaluation = run.reasoner(model, profile=profile).evaluate_rule(
            InputFile(table, source),
            rule,
            text=text,
            label=label,
            compare=compare,
            wrong=wrong,
            train=InputFile(train, source) if train else None,
            **flags.given(settings),
        )
        if json:
            print(json_line(evaluation, indent=2), end="")
        else:
            show_rule_evaluation(evaluation)
        for one in evaluation.rules:
            if at_least and (found := one.macro_accuracy or 0) < at_least:
                say(f"{one.name or 'The rule'}: macro accuracy {found:.3f} is under {at_least:g}")
                return 1
    return run.status


def _base_rates(given: Iterable[str]) -> dict[str, float]:
    try:
        pairs = (one.rsplit("=", 1) for one in given)
        return {atom.strip(): float(rate) for atom, rate in pairs}
    except ValueError:
        raise RunError("write --base-rate as ATOM=SHARE, such as anger=0.1") from None
