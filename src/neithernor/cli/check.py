"""The command that tests a rule file."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from neithernor.cli import flags
from neithernor.cli.run import running, show
from neithernor.cli.tables import Rule
from neithernor.files.output import json_line
from neithernor.records.display import shortened

if TYPE_CHECKING:
    from neithernor.checking.rules import RuleCheck


def check_rule(
    rule: Rule,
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
            show("\n".join(_lines(check, is_compared=against is not None)))
    return 0 if check.passed else 1


def _lines(check: "RuleCheck", *, is_compared: bool) -> Iterator[str]:
    for one in check.failures:
        rule = f" for {one.rule}" if one.rule else ""
        yield f"Example {one.number} expects {one.expected}{rule}, and got {one.decision or 'none'}"
        yield from _indented({"text": shortened(one.text), "reason": one.reason or "none"})
        yield from _indented({a: None if p is None else f"{p:.2f}" for a, p in one.atoms.items()})
        yield from _indented(one.values)
    failed = len({one.number for one in check.failures})
    yield f"{check.examples - failed} of {check.examples} examples pass"
    for finding in check.findings:
        yield finding.message + ". For example:" * bool(finding.atoms)
        yield from _indented({atom: str(holds).lower() for atom, holds in finding.atoms.items()})
        yield from _indented(finding.values)
    kinds = {finding.kind for finding in check.findings}
    if "fault" not in kinds:
        yield "No fault found in the logic"
    if is_compared and "difference" not in kinds:
        yield "The two rules mean the same"


def _indented(cells: Mapping[str, object]) -> list[str]:
    return [f"  {name}: {'not stated' if cell is None else cell}" for name, cell in cells.items()]
