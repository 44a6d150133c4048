"""The commands for rules: drafting and checking one, and applying it to a table of text."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

import neithernor
from neithernor.api.inputs import InputFile
from neithernor.cli import flags
from neithernor.cli.run import running, say, show
from neithernor.errors import RunError, counted
from neithernor.files.output import json_line
from neithernor.records.display import shortened
from neithernor.records.setup import Measure

if TYPE_CHECKING:
    from neithernor.checking.rules import RuleCheck


def draft_rule(
    criteria: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    question: str | None = None,
    output: flags.Output = None,
    model: flags.ModelFlags = None,
) -> int:
    """Turn a policy or criteria in prose into a rule file to read and edit. It needs no model.

    Parameters
    ----------
    criteria
        A text file of criteria, or a rule file to split; - for standard input.
    question
        What the rule is to answer, such as "Can I get a refund?".
    """
    from neithernor.drafting.writing import CHECK

    if output and output.suffix.lower() == ".toml":
        raise RunError(f"a draft is YAML. Write it to {output.with_suffix('.yaml')}")
    with running(asks_model=False) as run, run.output(output, criteria) as stream:
        source = _piped() if criteria == "-" else Path(criteria)
        text = neithernor.draft_rule(source, question, **flags.given(model))
        stream.write(text)
    marked = text.count(f"# {CHECK}: ")
    first = f", starting with the {counted(marked, 'line')} marked {CHECK}" if marked else ""
    say(f"Read the draft before use{first}")
    return run.status


def check_rule(
    rule: flags.Rule,
    /,
    *,
    against: str | None = None,
    settings: flags.DecisionFlags = None,
    json: flags.Json = False,
    profile: flags.ProfileFlag = None,
    model: flags.ModelFlags = None,
) -> int:
    """Run a rule file's examples and check its logic. Exit with 1 for a failure or a difference.

    Parameters
    ----------
    against
        An older rule. Say whether the two mean the same, and give a case where they differ.
    """
    with running() as run:
        reasoner = run.reasoner(model, profile=profile)
        check = reasoner.check_rule(rule, against=against, **flags.given(settings))
        if json:
            print(json_line(check, indent=2), end="")
        else:
            show("\n".join(_check_lines(check, is_compared=against is not None)))
    return 0 if check.passed else 1


def screen(
    table: flags.File,
    /,
    *,
    text: flags.Text = (),
    rule: flags.Rule,
    output: flags.Output = None,
    settings: flags.ScreenFlags = None,
    no_escape: bool = False,
    profile: flags.ProfileFlag = None,
    dry_run: flags.DryRun = False,
    model: flags.ModelFlags = None,
    source: flags.SourceFlags = flags.SOURCE,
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
    text: flags.Text = (),
    rule: flags.Rule,
    output: flags.Output = None,
    label: flags.Labels = (),
    base_rate: tuple[str, ...] = (),
    max_error: flags.MaxError = None,
    min_recall: float | None = None,
    measure: Measure | None = None,
    settings: flags.TextFlags = None,
    dry_run: flags.DryRun = False,
    model: flags.ModelFlags = None,
    source: flags.SourceFlags = flags.SOURCE,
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
    text: flags.Text = (),
    rule: flags.Rule,
    label: flags.Labels = (),
    compare: Literal["direct"] | None = None,
    train: str | None = None,
    wrong: bool = False,
    at_least: float | None = None,
    settings: flags.DecisionFlags = None,
    json: flags.Json = False,
    profile: flags.ProfileFlag = None,
    dry_run: flags.DryRun = False,
    model: flags.ModelFlags = None,
    source: flags.SourceFlags = flags.SOURCE,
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


def _piped() -> str:
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig") + "\n"  # so that it names no file
    except UnicodeDecodeError:
        raise RunError("standard input is not UTF-8. Save the criteria in that encoding") from None


def _check_lines(check: "RuleCheck", *, is_compared: bool) -> Iterator[str]:
    for one in check.failures:
        rule = f" for {one.rule}" if one.rule else ""
        yield f"Example {one.number} expects {one.expected}{rule}, and got {one.decision or 'none'}"
        yield from _indented({"text": shortened(one.text), "reason": one.reason or "none"})
        yield from _indented({a: None if p is None else f"{p:.2f}" for a, p in one.atoms.items()})
        yield from _indented(one.values)
    failed = len({one.number for one in check.failures})
    yield f"{check.examples - failed} of {check.examples} examples pass"
    for finding in check.findings:
        yield f"{finding.message}. For example:" if finding.atoms else finding.message
        yield from _indented({atom: str(holds).lower() for atom, holds in finding.atoms.items()})
        yield from _indented(finding.values)
    kinds = {finding.kind for finding in check.findings}
    if "fault" not in kinds:
        yield "No fault found in the logic"
    if is_compared and "difference" not in kinds:
        yield "The two rules mean the same"


def _indented(cells: Mapping[str, object]) -> list[str]:
    return [f"  {name}: {'not stated' if cell is None else cell}" for name, cell in cells.items()]
