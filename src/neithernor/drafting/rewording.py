"""Has a chat model restate the atoms that are no plain statements, and checks what it writes."""

import re
from collections.abc import Callable, Sequence

from neithernor.drafting import old_vocabulary as v
from neithernor.drafting.sources import Sources, fault_of
from neithernor.drafting.splitting import MOST_ATOMS
from neithernor.drafting.words import is_english
from neithernor.errors import RowError, warn
from neithernor.logic.formula import Formula
from neithernor.parsing.operators import is_comparison_like
from neithernor.parsing.rules import formula_of

Generate = Callable[[list[tuple[str, int]]], Sequence[str | RowError]]
"""Prompts in, each with the most tokens to write; for each, the reply or why there is none."""

_PROMPT = """\
Rewrite the criterion as short, plain English statements about one text, joined by AND, OR and NOT \
in capitals, with brackets where needed. Give each statement a subject and a verb. Keep every word \
that carries meaning, and add none. Reply with one line.

Criterion: the study involves smokers or ex-smokers on insulin, alone or with tablets
Rewritten: (the participants are smokers OR the participants are ex-smokers) AND the participants \
are on insulin

Criterion: the claim involves water damage, but none from a slow leak
Rewritten: the claim is for water damage AND NOT the damage is from a slow leak

Criterion: {criterion}
Rewritten:"""
_GRAMMAR = v.DETERMINERS | v.PREPOSITIONS | v.RELATIVES | v.FINITE_AUXILIARIES | v.CORRELATIVES
_FRAME = {"study", "participants", "involves", "text", "unless", "except", "been"}
_LEAST_KEPT, _MOST_ADDED = 0.75, 0.34
"""Shares of content words. Past them, the reply is about something else."""


def reworded(
    atoms: Sequence[str], sources: Sources, generate: Generate | None
) -> dict[str, Formula]:
    """What replaces each hard atom. One whose reply fails a check stays as it was."""
    hard = [atom for atom in atoms if fault_of(atom) or " involves " in atom]
    if not (generate and hard):
        return {}
    replies = generate([(_PROMPT.format(criterion=atom), 40 + len(atom)) for atom in hard])
    better = {}
    for atom, reply in zip(hard, replies, strict=True):
        try:
            better[atom] = _checked(reply, atom)
        except RowError as error:
            sources.mark(atom, f"the model's rewording was not used: {str(error).rstrip('.')}")
        else:
            sources.adopt(atom, better[atom].atoms)
            sources.mark(atom, "a model reworded it. Compare the atoms with the sentence")
    if len(better) < len(hard):
        warn(f"{len(hard) - len(better)} of the model's {len(hard)} rewordings were not used")
    return better


def _checked(reply: str | RowError, criterion: str) -> Formula:
    if isinstance(reply, RowError):
        raise reply
    lines = [line for line in reply.splitlines() if line.strip("` ")]
    if len(lines) != 1:
        raise RowError("the reply is not one line")
    formula = formula_of(lines[0].removeprefix("Rewritten:").strip("`. "))
    if len(formula.atoms) > MOST_ATOMS:
        raise RowError(f"it has over {MOST_ATOMS} atoms")
    if any(len(atom.split()) < 3 or is_comparison_like(atom) for atom in formula.atoms):
        raise RowError("a part of it is no statement")
    if not is_english(criterion):
        return formula
    before, after = _content(criterion), _content(" ".join(formula.atoms))
    if len(before & after) < _LEAST_KEPT * len(before):
        raise RowError("it leaves out too much")
    if len(after - before) > max(2, _MOST_ADDED * len(after)):
        raise RowError("it adds too much")
    if {stem for stem in before ^ after if stem[0].isdecimal()}:
        raise RowError("it changes a number")
    denies = re.search(
        r"(?i)\b(?:no|not|nor|none|never|without|unless|except|non|other than)\b", criterion
    )
    if not denies and re.search(r"\b(?:NOT|NEITHER)\b", str(formula)):
        raise RowError("it adds a negation")
    return formula


def _content(text: str) -> set[str]:
    """The first letters of each word that carries meaning, so that its forms count as one."""
    words = re.findall(r"[^\W\d]{4,}|\d+", text.lower())
    return {word[:4] for word in words if word not in _GRAMMAR and word not in _FRAME}
