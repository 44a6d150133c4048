"""Turns a table's row into a case for the pipeline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from neithernor.calibration.profile import RAW, Profile
from neithernor.files.cells import has_no_text, readable_text, tidy
from neithernor.files.rows import Row
from neithernor.logic.inference import Problem
from neithernor.pipeline.case import TEXT_FORM, Case
from neithernor.records.claim import Claim
from neithernor.tables.planning import RulePlan
from neithernor.tables.rows import TextRow

# A rule is a problem with one option, which is valid where the rule holds.
_KEYS = {True: (0,), False: (), None: None}


@dataclass(frozen=True, kw_only=True)
class RowCase(Case):
    row: TextRow


class CaseMaker:
    def __init__(
        self,
        plan: RulePlan,
        problems: Sequence[Problem],
        wordings: Mapping[str, str],
        profile: Profile | None,
    ) -> None:
        self._plan, self._problems, self._wordings = plan, tuple(problems), wordings
        specs = plan.rules.specs
        self._asked = [name for name in (*specs, *plan.values) if name not in plan.comparisons]
        shared = [one for name, one in plan.statements.items() if not specs[name].judge]
        # A profile's atoms stay beside the rules' own, as they were when it was fitted.
        fitted = profile or RAW
        also_read = [fit.plan for a, fit in fitted.atoms.items() if a not in fitted.atom_setups]
        self._beside = {
            column: tuple(
                Claim(part, kind="text", is_fact=one.kind == "fact")
                for one in dict.fromkeys([*shared, *also_read])
                for part in one.parts
                if one.column == column
            )
            for column in {one.column for one in shared}
        }

    def __call__(self, row: TextRow) -> RowCase:
        rules = self._plan.rules
        claims = {name: self.claim(name, *self.text_for(name, row)) for name in self._asked}
        labels = map(row.rule_labels.get, rules.formulas)
        return RowCase(
            origin=row.row.origin,
            form=TEXT_FORM,
            atoms=tuple(rules.atoms),
            problems=self._problems,
            claims=claims,
            wordings={name: text for name, text in self._wordings.items() if claims[name].passage},
            labels=row.atom_labels,
            keys=tuple(_KEYS[holds] for holds in labels),
            picked=row.picked,
            row=row,
        )

    def claim(self, name: str, passage: str, columns: tuple[str, ...] = ()) -> Claim:
        """What a judge is asked about an atom or a value, given the text."""
        if value := self._plan.values.get(name):
            return Claim(value.ask, passage=passage, kind="value", value=value)
        spec, plan = self._plan.rules.specs[name], self._plan.statements.get(name)
        return Claim(
            spec.statement,
            passage=passage,
            kind="text",
            is_fact=bool(plan and plan.kind == "fact"),
            columns=columns,
            beside=self._beside[plan.column] if plan and not spec.judge else (),
        )

    def text_for(self, name: str, row: TextRow) -> tuple[str, tuple[str, ...]]:
        """The text that an atom or a value is judged on, and its columns apart."""
        if (column := self._plan.columns.get(name)) is None:
            return row.text, row.parts
        cell = row.row.cells.get(column)
        text = "" if has_no_text(cell) else readable_text(cell)
        return tidy(text), (text,)

    def has_text(self, row: TextRow) -> bool:
        return bool(row.text) or any(self.text_for(name, row)[0] for name in self._plan.columns)

    def slim(self, row: TextRow) -> TextRow:
        """The row with no cell but those that the rules name."""
        compared = (column for one in self._plan.comparisons.values() for column in one.columns)
        cells = {
            name: row.row.cells.get(name) for name in (*compared, *self._plan.columns.values())
        }
        return replace(row, row=Row(row.row.origin, cells))
