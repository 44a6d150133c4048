"""Turns a saved decision into an item of the page, with its reasons and what would change it."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from neithernor.errors import RunError
from neithernor.files.cells import text_of
from neithernor.logic.formula import Formula
from neithernor.logic.modes import Inference
from neithernor.parsing.rule_sections import UNSURE
from neithernor.parsing.rules import Rules
from neithernor.pipeline.deciding import Decider
from neithernor.records.columns import ScreenColumns
from neithernor.records.provenance import Provenance
from neithernor.report.content import AtomView, Item, OptionView, flip, left_of, short, tree
from neithernor.report.screened_rows import UNKNOWN_RULE, SavedDecision

_UNSTATED = "not stated"
ROUNDING = 0.05
"""How far a saved probability may be from the rule's, since spreadsheets round."""
Change = tuple[str, dict[str, float]]
"""Another answer, with the atoms' probabilities that would give it."""


class ItemMaker:
    def __init__(
        self,
        rules: Rules,
        columns: ScreenColumns,
        saved: Sequence[SavedDecision],
        id_column: str | None,
        record: Provenance | None,
    ) -> None:
        self._rules, self._columns, self._id_column = rules, columns, id_column
        self._asks_all = bool(record and not record.settings.get("lazy"))
        way = (record.settings.get("decide") if record else None) or rules.decide
        is_cut = way == "likelier" or bool(record and record.profile)
        self._explainers = {
            name: RuleExplainer(formula, [one for one in saved if self._name(one) == name], is_cut)
            for name, formula in rules.formulas.items()
            if formula != UNKNOWN_RULE
        }

    def __call__(self, saved: SavedDecision) -> Item:
        def text(column: str, is_there: bool = True) -> str:
            return text_of(saved.row.row.cells.get(column)) if is_there else ""

        columns, rule, label, chance = self._columns, saved.rule, saved.label, saved.probability
        name = text(self._id_column) if self._id_column else str(saved.number)
        item: Item = {"id": name, "text": saved.row.text, "group": rule}
        if saved.error:
            return item | {"flags": ["failed"], "notes": [saved.error]}
        is_wrong = label is not None and saved.decision not in (label, UNSURE)
        values = (f"{name}: {text(columns.atom(name)) or _UNSTATED}" for name in columns.values)
        missing = list(filter(None, text(columns.missing(rule), columns.has_missing).split("; ")))
        notes = {
            "Decided by": text(columns.decided_by(rule)),
            "Missing": "; ".join(missing),
            "Values": "; ".join(values),
            "Judged by": text(columns.judged_by(), columns.has_judged_by),
        }
        item |= {
            "answer": saved.decision,
            "key": label,
            "probability": None if chance is None else short(chance),
            "flags": [saved.decision, "wrong"] if is_wrong else [saved.decision],
            "notes": [f"{heading}: {note}" for heading, note in notes.items() if note],
            "quotes": text(columns.quotes(rule), columns.has_quotes).splitlines(),
        }
        if chance is None:
            item["notes"].append("The row has no text to judge.")
        elif not self._explainers:
            item["notes"].append("Give --rule to see the rule's tree and what would change it.")
            item["atoms"] = self._atoms(saved, list(saved.atoms), saved.statuses, (), missing)
        else:
            item |= self._explained(saved, missing)
        return item

    def _name(self, saved: SavedDecision) -> str:
        """The name of the formula that a decision is about."""
        return saved.decision if self._rules.outcomes else saved.rule

    def _explained(self, saved: SavedDecision, missing: Sequence[str]) -> Item:
        rules, own = self._rules, self._explainers.get(self._name(saved))
        shown = list(self._explainers.values()) if rules.outcomes or not own else [own]
        atoms = list(dict.fromkeys(atom for one in shown for atom in one.formula.atoms))
        places = {atom: place for place, atom in enumerate(atoms)}
        statuses = saved.statuses
        certain = {atom: holds for atom, holds in statuses.items() if saved.atoms[atom] in (0, 1)}
        holds = None
        if saved.decision != UNSURE:
            holds = bool(rules.outcomes) or saved.decision == "yes"
        deciding: Collection[str] = ()
        if own and own.value(saved) != holds:
            # A threshold or mere doubt decided, so the atoms' likelier sides are no reasons.
            statuses = certain
        elif own and holds is not None:
            deciding = own.deciding(saved, holds)
        elif not own and any(one.value(saved) for one in shown):
            statuses = certain
        unknown = set(missing)
        if self._asks_all or saved.decision == UNSURE:
            unknown.update(atom for one in shown for atom in left_of(one.formula, certain).atoms)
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
            "atoms": self._atoms(saved, atoms, statuses, deciding, unknown),
        }
        if own and not rules.outcomes and (change := own.change(saved)):
            answer, changes = change
            item["flip"] = flip(answer, saved.known, changes, places)
        return item

    def _atoms(
        self,
        saved: SavedDecision,
        atoms: Sequence[str],
        statuses: Mapping[str, bool],
        deciding: Collection[str],
        unknown: Collection[str],
    ) -> list[AtomView]:
        """The item's atoms. An empty cell is an unknown one, or one that was not needed."""
        views = []
        for atom in atoms:
            wording, chance = self._rules.atoms[atom], saved.atoms[atom]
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


class RuleExplainer:
    """Explains one formula's decisions. It infers from them all how they were made."""

    def __init__(self, formula: Formula, saved: Sequence[SavedDecision], may_be_cut: bool) -> None:
        """`may_be_cut` says that the run is known to have cut the probability at a threshold."""
        self.formula, self._decider = formula, Decider(formula, formula.atoms)
        whole = [one for one in saved if self._evidence(one)]
        if whole:
            self._check(whole)
        chances = [(one.decision, one.probability or 0) for one in whole]
        self._lowest_yes = min((p for word, p in chances if word == "yes"), default=None)
        self._highest_no = max((p for word, p in chances if word == "no"), default=None)
        self._inference: Inference | None = None
        if not may_be_cut and all((one.decision == "yes") == self.value(one) for one in whole):
            self._inference = "ilp"  # which, as the default does, takes each atom's likelier side
        elif all(word == ("yes" if p >= 0.5 else "no") for word, p in chances):
            self._inference = "marginal"

    def value(self, saved: SavedDecision) -> bool | None:
        return left_of(self.formula, saved.statuses).value

    def deciding(self, saved: SavedDecision, holds: bool) -> Mapping[str, bool]:
        return self._decider.reasons([saved.atoms[atom] for atom in self.formula.atoms], holds)

    def change(self, saved: SavedDecision) -> Change | None:
        """The change that would turn a decision. None if an atom is unknown, or is certain."""
        if not (evidence := self._evidence(saved)):
            return None
        if not (inference := self._inference):
            return self._change_across_threshold(saved.decision, evidence)
        problem, is_yes = self._decider.problem, saved.decision == "yes"
        if saved.label not in (None, saved.decision):  # worth the longer search
            found = problem.flip_to(evidence, () if is_yes else (0,), inference)
        else:
            found = problem.explain(evidence, problem.solve(evidence, inference), inference).flip
        if not found or not all(0 < evidence[atom] < 1 for atom in found.probabilities):
            return None
        other = "no" if inference == "marginal" else f"no or {UNSURE}"
        changes = problem.rounded(evidence, found, inference).probabilities
        return (other if is_yes else "yes", changes) if changes else None

    def _change_across_threshold(self, decision: str, evidence: dict[str, float]) -> Change | None:
        """Moves one atom as far as the nearest row that got the other answer."""
        answer, goal = ("no", self._highest_no) if decision == "yes" else ("yes", self._lowest_yes)
        row = np.array([list(evidence.values())])
        slopes = dict(zip(evidence, self._decider.slopes(row)[0].tolist(), strict=True))
        uncertain = [atom for atom in evidence if 0 < evidence[atom] < 1 and slopes[atom]]
        if goal is None or not uncertain:
            return None
        gap = goal - self._decider.probabilities(row)[0]
        for atom in sorted(uncertain, key=lambda atom: -abs(slopes[atom])):
            step = gap / slopes[atom]
            hundredths = (np.ceil if step > 0 else np.floor)(100 * (evidence[atom] + step))
            if 0 < hundredths < 100 and (gap > 0) == (answer == "yes"):
                return answer, {atom: float(hundredths) / 100}
        return None

    def _evidence(self, saved: SavedDecision) -> dict[str, float]:
        """The probabilities of the rule's atoms. Empty unless each of them is known."""
        known = {a: p for a in self.formula.atoms if (p := saved.atoms.get(a)) is not None}
        is_whole = len(known) == len(self.formula.atoms) and saved.probability is not None
        return known if is_whole else {}

    def _check(self, whole: Sequence[SavedDecision]) -> None:
        evidence = np.array([list(self._evidence(one).values()) for one in whole])
        for one, chance in zip(whole, self._decider.probabilities(evidence), strict=True):
            if abs(chance - (one.probability or 0)) > ROUNDING:
                raise RunError(
                    f"{one.row.row.origin}: the saved probability is {one.probability:.2f}, and "
                    f"this --rule gives {chance:.2f}. Give the one that it was screened with"
                )
