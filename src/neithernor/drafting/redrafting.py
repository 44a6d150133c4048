"""Rewrites a rule file so that no atom holds a list."""

import re
from dataclasses import replace
from pathlib import Path

from neithernor.drafting.conditions import statement
from neithernor.drafting.passages import Passage
from neithernor.drafting.writing import ADVICE, atom_lines, checked, comment, entry, names_for
from neithernor.logic.formula import Atom
from neithernor.parsing.operators import is_comparison_like
from neithernor.parsing.rule_files import TOP_KEYS, load, named, read_text, section
from neithernor.parsing.rules import read_rules


def redrafted(path: Path) -> str:
    """The same rules, in which a named atom that held a list is a sub-rule of that name."""
    rules, data = read_rules(path), section(load(path), TOP_KEYS)
    atoms, subrules = named(data, "atoms"), named(data, "subrules")
    names = {wording: name for name, wording in rules.atoms.items() if name in atoms}
    passages = []
    for name, spec in rules.specs.items():
        has_list = re.search(r"\b(?:and|or)\b", spec.statement)
        # A sub-rule cannot have a rule's name.
        can_be_split = name in atoms and name not in rules.formulas and not spec.is_pattern
        if not (has_list and can_be_split) or is_comparison_like(spec.statement):
            continue
        passages.append(passage := Passage(spec.statement))
        formula = statement(spec.statement, passage)
        # The same words on another column are another atom.
        wordings = {part: replace(spec, statement=part).wording for part in formula.atoms}
        passage.atoms = list(wordings.values())
        if len(wordings) > 1:
            new = [wording for wording in passage.atoms if wording not in names]
            names |= names_for(new, taken=[*atoms, *subrules, *rules.formulas, *rules.values])
            written = atoms.pop(name)  # Its parts keep what else it declares, such as a model.
            keys = written if isinstance(written, dict) else ()
            declared = {key.lower(): written[key] for key in keys}
            for part, wording in wordings.items():
                atoms.setdefault(names[wording], declared | {"text": part} if declared else part)
            renamed = {part: Atom(names[wording]) for part, wording in wordings.items()}
            subrules[name] = str(formula.substitute(renamed))

    own_comments = re.findall(r"(?m)^[ \t]*#+ ?(.*)", read_text(path))
    lines = [comment(text) for text in dict.fromkeys([ADVICE, *own_comments])]
    lines += ["", *atom_lines(atoms, names, passages)] if atoms else []
    for key, value in ({"subrules": None} | data | {"atoms": None, "subrules": subrules}).items():
        lines += ["", *entry(key, value)] if value not in (None, {}) else []
    return checked(lines)
