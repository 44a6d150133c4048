"""Checks a rule's logic, and compares it with an older rule's. No judge is asked."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Literal

from oxidd.util import DDMemoryError

from neithernor.checking.examples import FailedExample
from neithernor.checking.vocabulary import Vocabulary
from neithernor.errors import RowError, RunError
from neithernor.files.rows import Table
from neithernor.logic.compilation import TOO_LARGE
from neithernor.logic.formula import Formula, neither
from neithernor.parsing.rules import Rules
from neithernor.records.result import Record

Formulas = Mapping[str, Formula]


class RuleFinding(Record):
    kind: Literal["fault", "difference", "note"]
    message: str
    atoms: dict[str, bool] = {}  # noqa: RUF012
    values: dict[str, object] = {}  # noqa: RUF012
    """With `atoms`, a case that shows it. The other atoms may be anything."""


class RuleCheck(Record):
    version: Literal[1] = 1
    passed: bool
    """Whether no example failed, and every finding is only a note."""
    examples: int
    failures: Sequence[FailedExample]
    findings: Sequence[RuleFinding]


def check_logic(rules: Rules, old: Rules | None, table: Table) -> list[RuleFinding]:
    """`table` has the columns that the rules name."""
    vocabulary = Vocabulary(table)
    try:
        formulas = vocabulary.formulas(rules)
        old_formulas = vocabulary.formulas(old) if old else {}
        checker = _Checker(vocabulary)
        findings = list(checker.outcomes(formulas) if rules.outcomes else checker.rules(formulas))
        if old:
            findings += checker.differences(_answers(rules, formulas), _answers(old, old_formulas))
            findings += _other_differences(rules, old, vocabulary)
    except (RowError, DDMemoryError) as error:
        cause = error if isinstance(error, RowError) else TOO_LARGE
        raise RunError(f"the rule cannot be checked: {cause}") from None
    return findings


class _Checker:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._values = vocabulary.example_values
        self._witness = vocabulary.witness_search()

    def rules(self, formulas: Formulas) -> Iterator[RuleFinding]:
        for name, formula in formulas.items():
            for word, opposite in (("never", formula), ("always", ~formula)):
                if self._witness(opposite) is None:
                    yield RuleFinding(kind="fault", message=f"{_named(name)} is {word} true")

    def outcomes(self, formulas: Formulas) -> Iterator[RuleFinding]:
        for name, wins in formulas.items():
            if self._witness(wins) is None:
                yield RuleFinding(kind="fault", message=f"The outcome {name!r} can never win")
            elif self._witness(~wins) is None:
                yield RuleFinding(kind="fault", message=f"The outcome {name!r} always wins")
        if (case := self._witness(*(~wins for wins in formulas.values()))) is not None:
            message = "Some cases have no outcome, and get `unsure`. `otherwise` would take them"
            yield self._shown_by(case, "note", message)

    def differences(
        self, new: Mapping[str, Formulas], old: Mapping[str, Formulas]
    ) -> Iterator[RuleFinding]:
        if len(new) == len(old) == 1:  # A lone rule may have been renamed.
            old = dict(zip(new, old.values(), strict=True))
        for name in {**new, **old}:
            if name not in new or name not in old:
                change = "is new" if name in new else "is gone"
                yield RuleFinding(kind="difference", message=f"{_named(name)} {change}")
                continue
            for now, before in product(new[name], old[name]):
                case = None if now == before else self._witness(new[name][now], old[name][before])
                if case is not None:
                    message = f"{_named(name)} gives {now} where the old one gave {before}"
                    yield self._shown_by(case, "difference", message)

    def _shown_by(
        self, case: dict[str, bool], kind: Literal["difference", "note"], message: str
    ) -> RuleFinding:
        return RuleFinding(kind=kind, message=message, atoms=case, values=self._values(case) or {})


def _answers(rules: Rules, formulas: Formulas) -> dict[str, Formulas]:
    """For each rule, the formula of each answer. Outcomes are one rule, with an empty name."""
    if not rules.outcomes:
        return {name: {"yes": formula, "no": ~formula} for name, formula in formulas.items()}
    if any(condition is None for condition in rules.outcomes.values()):
        return {"": formulas}
    return {"": {**formulas, "no outcome": neither(*formulas.values())}}


def _other_differences(rules: Rules, old: Rules, vocabulary: Vocabulary) -> Iterator[RuleFinding]:
    """Differences outside the formulas that can change a decision."""
    for atom in (atom for atom, kinds in vocabulary.kinds.items() if len(kinds) > 1):
        message = f"`if_unstated` differs for {atom!r}, which matters where a text does not say"
        yield RuleFinding(kind="difference", message=message)
    if rules.decide != old.decide:
        message = f"`decide` is {rules.decide or 'unset'}, and was {old.decide or 'unset'}"
        yield RuleFinding(kind="difference", message=message)


def _named(rule: str) -> str:
    return f"The rule {rule!r}" if rule else "The rule"
