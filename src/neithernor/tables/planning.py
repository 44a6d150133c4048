"""Settles, before any row is read, how each atom of some rules will be judged."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from itertools import chain, count

from neithernor.comparisons.binding import bind_comparisons
from neithernor.comparisons.comparison import Comparison
from neithernor.comparisons.plain_words import as_comparison
from neithernor.drafting.lists import split_list
from neithernor.errors import RunError, warn
from neithernor.files.cells import fold_name
from neithernor.files.rows import Table
from neithernor.judges.kinds import tell_kinds
from neithernor.logic.formula import And, Atom
from neithernor.parsing.rule_sections import AtomSpec
from neithernor.parsing.rules import Rules
from neithernor.pipeline.calibrating import is_default_model
from neithernor.pipeline.panel import Panel
from neithernor.records.claim import ValueQuestion
from neithernor.records.plan import AtomPlan
from neithernor.records.text import is_question

_READERS = "a language model, a chat server, or a function with `reads_values`"


@dataclass(frozen=True)
class RulePlan:
    """How each atom will be judged. It is plain data, so that it can go to a cluster's workers."""

    rules: Rules
    comparisons: Mapping[str, Comparison]
    values: Mapping[str, ValueQuestion]
    """Those that the rules declare, and those that their plain words imply."""
    statements: Mapping[str, AtomPlan]
    """The atoms that a model judges."""
    rewritten: Mapping[str, str]
    """The comparison that an atom in plain words was read as."""
    columns: Mapping[str, str]
    """For each atom or value that is tied to a column, that column as the table spells it."""
    lone_columns: tuple[str, ...] = ()
    """The Boolean columns that the rules name with no comparison."""

    def __str__(self) -> str:
        shown = {name: Atom(self._described(name)) for name in self.rules.atoms}
        conditions = self.rules.outcomes or self.rules.formulas
        trees = []
        for name, condition in conditions.items():
            tree = "otherwise" if condition is None else condition.substitute(shown).tree()
            trees.append(f"{name}:\n{tree}" if name else tree)
        values = (f"{name}: {one.ask} [{one.type}]" for name, one in self.values.items())
        return "\n\n".join(filter(None, [*trees, "\n".join(values)]))

    def _described(self, name: str) -> str:
        wording, plan = self.rules.atoms[name], self.statements.get(name)
        how = "comparison" if name in self.comparisons else "keywords or pattern"
        if name in self.rewritten:
            how = f"comparison: {self.rewritten[name]}"
        elif plan and len(plan.parts) > 1:
            how = f"{plan.kind}, {'all' if plan.needs_all else 'any'} of: {'; '.join(plan.parts)}"
        elif plan:
            how = plan.kind
        return f"{wording} [{how}]" if name == wording else f"{name}: {wording} [{how}]"


def plan_rules(
    rules: Rules,
    table: Table | None,
    panel: Panel,
    stored: Mapping[str, AtomPlan],
    *,
    by_student: bool = False,
) -> RulePlan:
    """Plans each atom. `stored` has, by wording, the plans of a profile or a student."""
    specs, is_served = rules.specs, panel.resources.pool is not None

    def reads_values() -> bool:
        return not by_student and bool(panel.opener.value_reader)

    comparisons, values, rewritten = plan_comparisons(
        rules, table, stored, reads_values, is_served=is_served
    )
    # A Boolean column by its name alone would clash with the column that its atom gets.
    if lone := [name for name in comparisons if rules.atoms[name] == name and name.isidentifier()]:
        rules = rules.reworded({name: f"{name} == true" for name in lone})
        plan = plan_rules(rules, table, panel, stored, by_student=by_student)
        return replace(plan, lone_columns=tuple(lone))
    if values and not reads_values():
        needs = repr(rules.atoms[next(iter(rewritten))]) if rewritten else "the rule"
        judge = "a student" if by_student else panel.opener.name
        raise RunError(
            f"{needs} needs the value {next(iter(values))!r} read from each text, which {judge} "
            f"cannot do. Use {_READERS}, or compare a column"
        )
    several = {name for comparison in comparisons.values() for name in comparison.several}
    values |= {name: replace(values[name], several=True) for name in several}
    modelled = {
        n: spec for n, spec in specs.items() if n not in comparisons and not spec.is_pattern
    }
    statements = _plan_statements(modelled, panel, stored)
    lists = (name for name, plan in statements.items() if len(plan.parts) > 1)
    for caution in rules.cautions({*comparisons, *lists}):
        warn(caution)
    # A value that plain words imply is tied to its atom's column.
    tied = rules.columns | {name: one.column for name, one in values.items() if one.column}
    present = set(map(fold_name, table.columns)) if table else set()
    columns = {  # A request's rows may all lack a column, as they may for a comparison.
        name: table.find(one) if table and (not is_served or fold_name(one) in present) else one
        for name, one in tied.items()
    }
    return RulePlan(rules.portable, comparisons, values, statements, rewritten, columns)


def plan_comparisons(
    rules: Rules,
    table: Table | None,
    fitted: Collection[str] = (),
    reads_values: Callable[[], bool] = lambda: True,
    *,
    is_served: bool = False,
) -> tuple[dict[str, Comparison], dict[str, ValueQuestion], dict[str, str]]:
    """Finds a plan's `comparisons`, `values` and `rewritten`, leaving `fitted` wordings alone."""
    written = {name: spec.statement for name, spec in rules.specs.items() if not spec.judge}
    comparisons = bind_comparisons(written, table, rules.values, rows_may_lack_columns=is_served)
    values, rewritten = dict(rules.values), {}
    for name in written:
        if name in comparisons or rules.atoms[name] in fitted:
            continue
        if not (found := _as_values(name, rules.specs[name], values)):
            continue
        asked, rewritten[name] = found
        comparison = bind_comparisons({name: rewritten[name]}, None, asked)[name]
        is_threshold = len(comparison.links) == len(asked) == 1 and not comparison.several
        if is_threshold and not reads_values():
            del rewritten[name]
        else:
            values |= asked
            comparisons[name] = comparison
    return comparisons, values, rewritten


def _as_values(
    name: str, spec: AtomSpec, taken: Mapping[str, ValueQuestion]
) -> tuple[dict[str, ValueQuestion], str] | None:
    """An atom in plain words as a comparison, with a name not yet `taken` for each value."""
    if not (found := as_comparison(name, spec.statement)):
        return None
    asked, comparison = {}, found[1]
    for wanted, question in found[0].items():
        question = replace(question, column=spec.column)
        candidates = chain([wanted], (f"{wanted}_{n}" for n in count(2)))
        free = next(one for one in candidates if taken.get(one, question) == question)
        asked[free] = question
        comparison = re.sub(rf"\b{re.escape(wanted)}\b", free, comparison)
    return asked, comparison


def _plan_statements(
    specs: Mapping[str, AtomSpec], panel: Panel, stored: Mapping[str, AtomPlan]
) -> dict[str, AtomPlan]:
    plans = {name: _plan(spec, stored.get(spec.wording)) for name, spec in specs.items()}
    untold = [
        name
        for name, spec in specs.items()
        if not (spec.wording in stored or spec.kind or spec.judge or is_question(spec.statement))
    ]
    model = panel.opener.prompted if untold else None
    if model and model.states_facts and is_default_model(model.setup):
        kinds = tell_kinds(model, [plans[name].parts for name in untold])
        for name, kind in zip(untold, kinds, strict=True):
            plans[name] = plans[name].model_copy(update={"kind": kind})
    return plans


def _plan(spec: AtomSpec, fitted: AtomPlan | None) -> AtomPlan:
    if fitted and spec.kind not in (None, fitted.kind):
        raise RunError(
            f"{spec.wording!r} was fitted as a {fitted.kind}, which contradicts its "
            "`if_unstated`. Leave that out, or fit again"
        )
    if fitted:
        return fitted.model_copy(update={"parts": fitted.parts or (spec.statement,)})
    items = split_list(spec.statement)
    return AtomPlan(
        kind=spec.kind or ("fact" if is_question(spec.statement) else "sign"),
        parts=(spec.statement,) if items is None else items.atoms,
        needs_all=isinstance(items, And),
        column=spec.column,
    )
