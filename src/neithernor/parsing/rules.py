"""Rules for screening: inline, or in a YAML or TOML file with named atoms and sub-rules."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

from neithernor.errors import RowError, RunError
from neithernor.limits import MAX_OPTIONS
from neithernor.logic.formula import Atom, Formula, all_of, atoms_of, neither
from neithernor.parsing.operators import is_comparison_like, parse_rule
from neithernor.parsing.rule_files import (
    MOVE_IT,
    NOTHING,
    RULE_PARTS,
    TOP_KEYS,
    load,
    misplaced,
    named,
    names_a_file,
    section,
    text_of,
)
from neithernor.parsing.rule_names import RuleNames, expanded
from neithernor.parsing.rule_sections import (
    OTHERWISE,
    UNSURE,
    AtomJudge,
    AtomSpec,
    RuleExample,
    read_atom,
    read_each,
    read_examples,
    read_kind,
    read_outcomes,
    read_value,
    winning,
)
from neithernor.records.claim import ValueQuestion
from neithernor.records.setup import AtomKind, Decide

_LOGIC_WORD = re.compile(r"(?i)\b(?:and|or|not|nor|unless|except)\b|&&|\|\||^!")
_SECOND_STATEMENT = re.compile(r"(?i)^(\w+) .*?([,;]) ?\1 ")


@dataclass(frozen=True)
class Rules:
    formulas: dict[str, Formula]
    """By name, over the atoms' names, with sub-rules written out. A lone rule has the name "".
    An outcome's formula holds where that outcome wins."""
    specs: dict[str, AtomSpec]
    """Each atom by its name. An atom with no name goes by its wording."""
    values: dict[str, ValueQuestion] = field(default_factory=dict)
    outcomes: dict[str, Formula | None] = field(default_factory=dict)
    """Each outcome's own condition, in order. `otherwise` has none."""
    examples: tuple[RuleExample, ...] = ()
    decide: Decide | None = None
    notes: tuple[str, ...] = field(default=(), compare=False)
    """Warnings about likely mistakes in the file."""
    source: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """The data as it was written, without its examples."""

    @cached_property
    def atoms(self) -> dict[str, str]:
        """Each atom's wording by its name."""
        return {name: spec.wording for name, spec in self.specs.items()}

    @property
    def judges(self) -> dict[str, AtomJudge]:
        """By name, for the atoms that have a judge of their own."""
        return {name: spec.judge for name, spec in self.specs.items() if spec.judge}

    @property
    def decided(self) -> tuple[str, ...]:
        """The names under which a row gets a decision. Outcomes give one, with an empty name."""
        return ("",) if self.outcomes else tuple(self.formulas)

    @property
    def answers(self) -> tuple[str, ...]:
        """What a decision can be."""
        return (*self.outcomes, UNSURE) if self.outcomes else ("yes", UNSURE, "no")

    @property
    def columns(self) -> dict[str, str]:
        """By name, the column of each atom and value that is tied to one."""
        of_values = {name: one.column for name, one in self.values.items() if one.column}
        return {name: one.column for name, one in self.specs.items() if one.column} | of_values

    def reworded(self, wordings: Mapping[str, str]) -> "Rules":
        """A copy with new wordings for some unnamed atoms."""
        atoms = {old: Atom(new) for old, new in wordings.items()}
        specs = {
            wordings.get(name, name): replace(spec, statement=wordings.get(name, spec.statement))
            for name, spec in self.specs.items()
        }
        formulas = {name: one.substitute(atoms) for name, one in self.formulas.items()}
        outcomes = {n: None if f is None else f.substitute(atoms) for n, f in self.outcomes.items()}
        return replace(self, specs=specs, formulas=formulas, outcomes=outcomes)

    def with_kind(self, kind: AtomKind | None) -> "Rules":
        """A copy in which the atoms that declare no kind have this one."""
        specs = {name: replace(spec, kind=spec.kind or kind) for name, spec in self.specs.items()}
        return replace(self, specs=specs)

    def worded(self, name: str) -> Formula:
        wordings = {atom: Atom(text) for atom, text in self.atoms.items()}
        return self.formulas[name].substitute(wordings)

    @property
    def portable(self) -> "Rules":
        """A copy with absolute paths to models, for a process that runs in another folder."""
        in_folders = {
            name: replace(self.specs[name], judge=AtomJudge(str(Path(judge.model).resolve())))
            for name, judge in self.judges.items()
            if judge.model and Path(judge.model).is_dir()
        }
        return replace(self, specs=self.specs | in_folders)

    def cautions(self, understood: Collection[str] = ()) -> list[str]:
        """Warnings to show before a run: likely mistakes, and logic left to the model.

        `understood` names the atoms that were read as comparisons or split as lists.
        """
        cautions = list(self.notes)
        for name, text in self.atoms.items():
            if name in understood or self.specs[name].is_pattern or is_comparison_like(text):
                continue
            if found := _LOGIC_WORD.search(text):
                cautions.append(
                    f"{text!r} is one atom, so its {found[0]!r} is left to the model. If that is "
                    "logic, write AND, OR and NOT in capitals"
                )
            elif found := _SECOND_STATEMENT.search(text):
                cautions.append(
                    f"{text!r} is one atom, so its {found[2]!r} is left to the model. If these "
                    "are several statements, join them with AND or OR, or write a list"
                )
        return cautions


RuleSource = str | Path | Formula | Mapping[str, Any] | Rules


def read_rules(source: RuleSource, *, files: bool = True) -> Rules:
    """Reads and checks rules. Without `files`, an untrusted source can name no path or model."""
    if isinstance(source, Rules):
        return source
    where = "the rule"
    try:
        if files and isinstance(source, str | Path) and names_a_file(source):
            where = str(source)
            source = load(Path(source))
        rules = _rules(source if isinstance(source, Mapping) else {"rule": source})
        if not files and any(judge.model for judge in rules.judges.values()):
            raise RowError("an atom cannot name a `model` here. Leave it out")
    except RowError as error:
        raise RunError(f"{where}: {error}") from None
    return rules


def _rules(data: Mapping[str, Any]) -> Rules:
    data = section(data, TOP_KEYS)
    declared = read_each(named(data, "atoms"), "the atom", read_atom)
    wordings = {name: spec.wording for name, spec in declared.items()}
    shown = {name: formula_of(spec) for name, spec in named(data, "rules").items()}
    if lone := {part: data[part] for part in RULE_PARTS if part in data}:
        shown = {"": formula_of(lone)} | shown
    conditions = read_outcomes(data.get("outcomes"))
    if conditions and shown:
        raise RowError("`outcomes` stands in place of `rule`, `include` and `rules`. Keep one")
    shown |= {name: formula_of(spec) for name, spec in conditions.items() if spec != OTHERWISE}
    subrules = {name: formula_of(spec) for name, spec in named(data, "subrules").items()}
    if clash := subrules.keys() & {*wordings, *shown}:
        raise RowError(f"{min(clash)!r} names a sub-rule and also an atom or rule. Rename one")

    # A rule may be named after its own atom, as in `spam: spam`. The name then means the atom.
    usable = subrules | {
        name: rule
        for name, rule in shown.items()
        if name and name not in wordings and (wordings or name not in rule.atoms)
    }
    names = RuleNames(wordings, usable, strict=bool(wordings or subrules))
    written = {name: names.resolved(rule) for name, rule in (shown | subrules).items()}
    used = set(atoms_of(written.values()))
    for key, entries in (("atoms", wordings), ("subrules", subrules)):
        if stray := [name for name in entries if name.lower() in TOP_KEYS and name not in used]:
            raise misplaced(stray[0], key)
    if not 0 < len(shown) <= MAX_OPTIONS:
        raise RowError(f"give 1 to {MAX_OPTIONS} rules, under `rule`, `rules` or `outcomes`")

    parts = expanded({name: written[name] for name in usable})
    formulas = {name: written[name].substitute(parts) for name in shown}
    specs = {name: declared.get(name, AtomSpec(name)) for name in atoms_of(formulas.values())}
    _refuse_same_wordings(specs)
    values = read_each(named(data, "values"), "the value", read_value)
    if clash := values.keys() & specs.keys():
        raise RowError(f"{min(clash)!r} names a value and also an atom. Rename one")
    outcomes = {name: formulas.get(name) for name in conditions}
    formulas |= winning(outcomes)
    answers = (*(outcomes or ("yes", "no")), UNSURE)
    examples = read_examples(data.get("examples") or (), [""] if outcomes else formulas, answers)
    unused = [name for name in (*wordings, *subrules) if name not in used]
    inline = [text for text in specs if text not in wordings] if wordings else []
    notes = tuple(_notes(unused, list(shown), inline, names))
    rules = Rules(formulas, specs, values, outcomes, examples, _decide(data.get("decide")), notes)
    source = {key: part for key, part in data.items() if key != "examples"}
    return replace(rules, source=source).with_kind(read_kind(data.get("if_unstated")))


def _notes(
    unused: list[str], rules: list[str], inline: list[str], names: RuleNames
) -> Iterator[str]:
    if unused:
        yield f"no rule uses {', '.join(map(repr, unused))}. Add it to a rule, or delete it"
    for name in rules:
        if name.lower() in TOP_KEYS:
            yield f"`{name}` stands under `rules`, so it is a rule's name. Is it a key? {MOVE_IT}"
    for text in inline:
        if mentioned := names.mentioned_in(text):
            yield (
                f"{text!r} is one atom, in which {mentioned[0]!r} is a word and not the name. "
                "To use the name, write AND, OR and NOT in capitals, or write a list"
            )


def _refuse_same_wordings(specs: Mapping[str, AtomSpec]) -> None:
    first: dict[str, str] = {}
    for name, spec in specs.items():
        if (twin := first.setdefault(spec.wording, name)) != name:
            raise RowError(f"{twin!r} and {name!r} have the same wording. Use one for both")


def _decide(value: Any) -> Decide | None:
    ways: dict[str, Decide] = {way: way for way in get_args(Decide)}
    way = ways.get(str(value).strip().lower())
    if not way and value not in NOTHING:
        raise RowError(f"`decide` is {' or '.join(ways)}, not {value!r}")
    return way


def formula_of(spec: Any) -> Formula:
    """Parses one rule: a formula, or any of `rule`, `include` and `exclude`."""
    parts = section(spec, RULE_PARTS) if isinstance(spec, Mapping) else {"rule": spec}
    required = [_parsed(parts["rule"])] if parts.get("rule") not in NOTHING else []
    required += _listed(parts.get("include"))
    if excluded := _listed(parts.get("exclude")):
        required.append(neither(*excluded))
    if not required:
        raise RowError("a rule is empty. Give it a formula, or `include` or `exclude` lists")
    return all_of(*required)


def _listed(value: Any) -> list[Formula]:
    if isinstance(value, list | tuple):
        return [_parsed(one) for one in value]
    return [] if value in NOTHING else [_parsed(value)]


def _parsed(value: Any) -> Formula:
    formula = value if isinstance(value, Formula) else parse_rule(text_of(value, "a rule"))
    return formula.substitute({atom: Atom(text_of(atom, "an atom")) for atom in formula.atoms})
