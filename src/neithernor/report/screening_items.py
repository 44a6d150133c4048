"""A saved decision as an item of the page's list."""

from collections.abc import Collection, Mapping, Sequence

from neithernor.files.cells import text_of
from neithernor.parsing.rule_sections import UNSURE
from neithernor.parsing.rules import Rules
from neithernor.records.provenance import Provenance
from neithernor.report.content import AtomView, Item, OptionView, flip, short, tree
from neithernor.report.screened_rows import UNKNOWN_RULE, SavedDecision
from neithernor.report.screening_reasons import RuleExplainer

_UNSTATED = "not stated"


class ItemMaker:
    def __init__(
        self,
        rules: Rules,
        saved: Sequence[SavedDecision],
        id_column: str | None,
        record: Provenance | None,
    ) -> None:
        self._rules, self._id_column = rules, id_column
        self._asks_all = bool(record and not record.settings.get("lazy"))
        way = (record.settings.get("decide") if record else None) or rules.decide
        is_cut = way == "likelier" or bool(record and record.profile)
        self._explainers = {
            name: RuleExplainer(formula, [one for one in saved if self._name(one) == name], is_cut)
            for name, formula in rules.formulas.items()
            if formula != UNKNOWN_RULE
        }

    def __call__(self, saved: SavedDecision) -> Item:
        cells, label, chance = saved.row.row.cells, saved.label, saved.probability
        name = text_of(cells.get(self._id_column)) if self._id_column else str(saved.number)
        item: Item = {"id": name, "text": saved.row.text, "group": saved.rule}
        if saved.atoms is None:
            return item | {"flags": ["failed"], "notes": [saved.reasons]}
        is_wrong = label is not None and saved.decision not in (label, UNSURE)
        values = (f"{name}: {value or _UNSTATED}" for name, value in saved.values.items())
        notes = {
            "Decided by": saved.reasons,
            "Missing": "; ".join(saved.missing),
            "Values": "; ".join(values),
            "Judged by": saved.judged_by,
        }
        item |= {
            "answer": saved.decision,
            "key": label,
            "probability": None if chance is None else short(chance),
            "flags": [saved.decision, "wrong"] if is_wrong else [saved.decision],
            "notes": [f"{heading}: {text}" for heading, text in notes.items() if text],
            "quotes": saved.quotes.splitlines(),
        }
        if chance is None:
            item["notes"].append("The row has no text to judge.")
        elif not self._explainers:
            item["notes"].append("Give --rule to see the rule's tree and what would change it.")
            item["atoms"] = self._atoms(saved, list(saved.atoms), saved.statuses, (), ())
        else:
            item |= self._explained(saved, saved.atoms)
        return item

    def _name(self, saved: SavedDecision) -> str:
        """Of the formula that a decision is about."""
        return saved.decision if self._rules.outcomes else saved.rule

    def _explained(self, saved: SavedDecision, chances: Mapping[str, float | None]) -> Item:
        rules, own = self._rules, self._explainers.get(self._name(saved))
        shown = list(self._explainers.values()) if rules.outcomes or not own else [own]
        atoms = list(dict.fromkeys(atom for one in shown for atom in one.atoms))
        places = {atom: place for place, atom in enumerate(atoms)}
        statuses = saved.statuses
        certain = {atom: holds for atom, holds in statuses.items() if chances[atom] in (0, 1)}
        holds = (
            None if saved.decision == UNSURE else bool(rules.outcomes) or saved.decision == "yes"
        )
        deciding: Collection[str] = ()
        if own and own.value(saved) != holds:
            # A threshold or mere doubt decided, so the atoms' likelier sides are no reasons.
            statuses = certain
        elif own and holds is not None:
            deciding = own.deciding(saved, holds)
        elif not own and any(one.value(saved) for one in shown):
            statuses = certain
        asked = {atom for one in shown for atom in one.left(certain).atoms}
        conditions = rules.outcomes or {saved.rule: rules.formulas[saved.rule]}
        options = [
            OptionView(
                "",
                name or "Rule",
                short(saved.probability or 0) if name == self._name(saved) else None,
                name == saved.decision and bool(rules.outcomes),
                name == saved.label and bool(rules.outcomes),
                ("otherwise", None, []) if formula is None else tree(formula, places, statuses),
            )
            for name, formula in conditions.items()
        ]
        item: Item = {
            "options": options,
            "atoms": self._atoms(saved, atoms, statuses, deciding, asked),
        }
        if own and not rules.outcomes and (change := own.change(saved)):
            before = {atom: chance for atom, chance in chances.items() if chance is not None}
            item["flip"] = flip(change[0], before, change[1], places)
        return item

    def _atoms(
        self,
        saved: SavedDecision,
        atoms: Sequence[str],
        statuses: Mapping[str, bool],
        deciding: Collection[str],
        needed: Collection[str],
    ) -> list[AtomView]:
        """An empty cell is an unknown atom, or one that the decision did not need."""
        was_asked = self._asks_all or saved.decision == UNSURE
        unknown = {*saved.missing, *(needed if was_asked else ())}
        views = []
        for atom in atoms:
            wording, chance = self._rules.atoms[atom], (saved.atoms or {})[atom]
            absence = _UNSTATED if atom in unknown else f"not asked, or {_UNSTATED}"
            view = AtomView(
                atom if wording == atom else f"{atom}: {wording}",
                None if chance is None else short(chance),
                statuses.get(atom),
                saved.row.atom_labels.get(atom),
                decisive=atom in deciding,
                absence=absence if chance is None else None,
            )
            views.append(view)
        return views
