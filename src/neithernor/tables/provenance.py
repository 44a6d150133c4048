"""Makes the record of a screening, once its rows are done."""

from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path, PureWindowsPath
from typing import Any

from neithernor.records.provenance import Provenance
from neithernor.records.setup import AveragedSetup, ModelSetup, Setup
from neithernor.tables.screener import Screener
from neithernor.tables.tally import Tally

_SCREEN_SETTINGS = ("decide", "lazy", "chunk_size", "if_unstated", "budget")
_JUDGE_SETTINGS = ("seed", "precision")
_ESCALATION_SETTINGS = ("escalate_below", "max_escalations")


def provenance_of(screener: Screener, tally: Tally, text: Sequence[str]) -> dict[str, Any]:
    """The record of a screening. It names only judges that were asked, and opens no other."""
    rules, panel, settings = screener.rules, screener.panel, screener.settings
    asked = set() if settings.student else tally.answered & screener.judged_atoms.keys()
    own = {n: screener.judges.setup_for(rules.atoms[n]) for n in rules.judges if n in asked}
    is_asked = bool(asked - own.keys() or screener.plan.values)
    profile, stronger = panel.profile, None
    if panel.settings.stronger and tally.is_escalated:
        stronger = _public(panel.stronger().setup)
    shared = (*_JUDGE_SETTINGS, *(_ESCALATION_SETTINGS if panel.settings.stronger else ()))
    chosen = {name: getattr(settings, name) for name in _SCREEN_SETTINGS}
    chosen |= {name: getattr(panel.settings, name) for name in shared}
    record = Provenance(
        neithernor=version("neithernor"),
        rule=_without_paths(rules.source),
        text=tuple(text),
        kinds={name: plan.kind for name, plan in screener.plan.statements.items()},
        judge=_public(screener.judges.setup) if is_asked else None,
        atom_judges={name: _public(setup) for name, setup in own.items()},
        stronger_judge=stronger,
        profile=sha256(profile.to_json().encode()).hexdigest() if profile else None,
        student=sha256(Path(path).read_bytes()).hexdigest() if (path := settings.student) else None,
        settings=chosen | {"calibrated": not panel.is_raw},
    )
    return record.model_dump(mode="json")


def _public(setup: Setup) -> Any:
    """The setup with no path in it."""
    if isinstance(setup, AveragedSetup):
        return replace(setup, members=tuple(map(_public, setup.members)))
    if isinstance(setup, ModelSetup):
        return replace(setup, model=_model_name(setup.model))
    return setup


def _model_name(name: str) -> str:
    """A hub's `owner/name` as it is, and of a path only the last part."""
    path = PureWindowsPath(name)  # which reads both kinds of slash
    is_path = path.anchor or len(path.parts) > 2 or name.startswith((".", "~"))
    return path.name if is_path else name


def _without_paths(rule: Any, depth: int = 0) -> Any:
    """The rule as JSON data, with the path cut from each atom's `model`."""
    if isinstance(rule, list | tuple):
        return [_without_paths(one, depth + 1) for one in rule]
    if not hasattr(rule, "items"):
        return rule if rule is None or isinstance(rule, bool | int) else str(rule)
    shown = {}
    for key, one in rule.items():
        is_model = depth == 2 and str(key).strip().lower() == "model"
        shown[str(key)] = _model_name(str(one)) if is_model else _without_paths(one, depth + 1)
    return shown
