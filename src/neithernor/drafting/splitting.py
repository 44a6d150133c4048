"""Splits a statement at its "and", "or" and "not", into plain statements and their logic."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from neithernor.drafting import old_vocabulary as v
from neithernor.drafting.clauses import (
    Clause,
    clause_of,
    head_of,
    main_verb,
    without_negation,
)
from neithernor.drafting.coordination import (
    Coordination,
    Cut,
    loosest,
    pieces,
    separators,
)
from neithernor.drafting.phrase_lists import phrase_list
from neithernor.drafting.verb_lists import verb_list
from neithernor.drafting.words import (
    LIST,
    Words,
    can_be_noun,
    is_adjective,
    key,
    key_at,
    singular,
    verb_of,
)
from neithernor.logic.formula import And, Formula, Not, Or, all_of, either

MOST_ATOMS = 24
"""Of one clause. Lists multiply, and each atom costs a call on every row."""
AND_AS_CHOICE = 'its "and" was read as a choice, so any one item is enough'
TOO_MANY = f"its lists would make over {MOST_ATOMS} atoms, so some stay whole"
_KINDS = v.PEOPLE | v.STUDY_KINDS | v.LANGUAGES


def joined(conjunction: str, parts: Sequence[Formula]) -> Formula:
    """Flat, and with no part twice."""
    kind = And if conjunction == "and" else Or
    flat = [one for part in parts for one in (part.operands if isinstance(part, kind) else [part])]
    return (all_of if kind is And else either)(*dict.fromkeys(flat))


def negated(formula: Formula) -> Formula:
    return formula.operands[0] if isinstance(formula, Not) else ~formula


def clause_cuts(words: Words) -> list[Cut]:
    """The separators that have a whole clause on each side."""
    cuts: list[Cut] = []
    every = separators(words)
    for at, cut in enumerate(every):
        left = words[cuts[-1].end if cuts else 0 : cut.start]
        if cuts and main_verb(left) is None:
            continue
        ends = [later.start for later in every[at + 1 : at + 3]] + [len(words)] * 2
        right = words[cut.end : ends[0]]
        # In "is active and a receipt or a photo is attached", the next subject is itself a list.
        follows_adjective = bool(left) and is_adjective(left[-1]) and key(right[0]) in v.ARTICLES
        if not clause_of(right) and (key(right[0]) in v.CORRELATIVES or follows_adjective):
            right = words[cut.end : ends[1]]
        right = right[1:] if key_at(right, 0) in v.CORRELATIVES else right
        opened = max((n for n, word in enumerate(left) if key(word) == "that"), default=None)
        awaits_verb = opened is not None and main_verb(left[opened + 1 :]) is None
        is_own_clause = (
            key_at(right, 0) not in v.RELATIVES | v.PREPOSITIONS | v.ADVERBS
            and main_verb(right) != 0
            and clause_of(right)
        )
        if is_own_clause and main_verb(left) is not None and not awaits_verb:
            cuts.append(cut)
    return cuts


def beside(clause: Clause, phrase: Words) -> Clause | None:
    """The clause with the phrase in place of the last one like it."""
    # The phrase's first words are enough to tell where it would stand.
    probe = (*clause.predicate, "but", *phrase[: head_of(phrase) + 2])
    found = verb_list(probe) or phrase_list(probe, has_verb=True, bare_commas=False)
    if key(phrase[0]) in v.PREPOSITIONS and not (
        found and key(found.items[0][0]) in v.PREPOSITIONS
    ):
        return clause.saying(clause.predicate + phrase)
    return clause.saying(found.before + phrase) if found else None


@dataclass
class Splitter:
    finish: Callable[[Clause], Formula]
    """Makes the atom of a clause that holds no more logic."""
    doubt: Callable[[str], None]
    in_prose: bool = False
    """Prose lists what qualifies with "and". In a rule's own atom, the word is taken as written."""

    def statement(self, words: Words, read: Callable[[Words], Formula]) -> Formula | None:
        """Clauses joined by "and" or "or", each given to `read`. None if there is only one."""
        if not (cuts := clause_cuts(words)):
            return None
        cuts, conjunction, doubt = loosest(words, cuts)
        self.doubt(doubt)
        parts = pieces(words, cuts)
        opener = {"and": "both", "or": "either", "nor": "neither"}[conjunction]
        parts[0] = parts[0][key(parts[0][0]) == opener :]
        formula = joined(conjunction, [read(part) for part in parts])
        return negated(formula) if conjunction == "nor" else formula

    def clause(self, clause: Clause) -> Formula:
        for depth in (5, 3, 2, 1):
            try:
                formula = self._split(clause, depth, [8 * MOST_ATOMS])
            except OverflowError:
                formula = None
            is_small = formula is not None and len(formula.atoms) <= MOST_ATOMS
            if formula is not None and (is_small or depth == 1 or LIST in clause.words):
                return formula
            self.doubt(TOO_MANY)
        return self.finish(clause)

    def _split(self, clause: Clause, depth: int, room: list[int], denied: bool = False) -> Formula:
        room[0] -= 1
        if room[0] < 0:
            raise OverflowError
        found = verb_list(clause.predicate) if depth and clause.subject else None
        is_outermost = found is not None and not found.before
        if not is_outermost:
            if contrast := self._contrast(clause, depth, room):
                return self._split(contrast[0], depth, room) & negated(contrast[1])
            if positive := without_negation(clause):
                return negated(self._split(positive, depth, room, not denied))
        if not depth:
            return self.finish(clause)
        has_verb = bool(clause.subject)
        found = found or phrase_list(
            clause.predicate, has_verb=has_verb, bare_commas=clause.of_kinds
        )
        if found:
            parts = [clause.saying(words) for words in found.spelled_out()]
            if is_outermost:
                parts = [
                    replace(part, of_kinds=False) if at else part for at, part in enumerate(parts)
                ]
        elif found := phrase_list(clause.subject, has_verb=False, bare_commas=False):
            is_pair = found.conjunction == "and" and not found.before
            supplied = clause.supplied or is_pair
            parts = [replace(clause, subject=one, supplied=supplied) for one in found.spelled_out()]
        else:
            return self.finish(clause)
        self.doubt(found.doubt)
        formulas = [self._split(part, depth - 1, room, denied) for part in parts]
        if found.conjunction == "nor":
            formula = joined("or", formulas)
            is_denied_already = denied and not found.correlative
            return formula if is_denied_already else negated(formula)
        return joined(self._meaning(clause, found, denied), formulas)

    def _contrast(
        self, clause: Clause, depth: int, room: list[int]
    ) -> tuple[Clause, Formula] | None:
        """ "is about cats but not dogs": the first half, and what the second half denies."""
        words = clause.predicate
        for cut in separators(words):
            denial = key_at(words, cut.end)
            if denial not in ("not", "no") or cut.conjunction not in ("and", ""):
                continue
            first = clause.saying(words[: cut.start])
            positive = without_negation(first) or first
            rest = words[cut.end + 1 :]
            if not rest:
                continue
            if second := beside(positive, rest):
                return first, self._split(second, depth, room, denied=True)
        return None

    def _meaning(self, clause: Clause, found: Coordination, denied: bool) -> str:
        """What the list's conjunction does to the whole statement."""
        before = [key(word) for word in found.before]
        is_under_negation = v.NEGATING.intersection(before) or before[-2:] == ["other", "than"]
        if is_under_negation or before[-2:] in (["free", "of"], ["absence", "of"]):
            return "and"
        if found.conjunction == "or" or found.correlative or found.of_verbs:
            return found.conjunction
        ends = [item[-1] for item in found.items]
        are_qualities = all(is_adjective(end) and key(end) not in _KINDS for end in ends)
        if found.conjunction and are_qualities and not (denied or all(map(can_be_noun, ends))):
            return "and"  # "randomised and blinded" are two qualities of one thing.
        if self.in_prose and (
            denied or (clause.of_kinds and not found.is_deep) or _names_kinds(found)
        ):
            self.doubt(AND_AS_CHOICE * bool(found.conjunction))
            return "or"
        return "and"


def _names_kinds(found: Coordination) -> bool:
    heads = [singular(item[head_of(item)]) for item in found.items]
    is_open_ended = any(key(word) in ("namely", "any", "one") for word in found.before[-3:])
    are_alike = len(set(heads)) == 1 and all(key(item[-1]) != heads[0] for item in found.items)
    is_open_ended |= len(heads) > 3 and verb_of(key_at(found.before, 0)) in (
        "report",
        "measure",
        "assess",
    )
    compares = any(verb_of(word) == "compare" for word in found.before)
    return not compares and (is_open_ended or are_alike or all(head in _KINDS for head in heads))
