"""Reads questions whose options point at other options, or join answers in plain English."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from neithernor.logic.formula import Formula, neither
from neithernor.parsing.choosable import narrowed, repeats, unchoosable
from neithernor.parsing.compounds import (
    Compound,
    Words,
    compounds_in,
    has_verb,
    looks_compound,
    options_named,
    unclear_note,
    without_only,
    words_of,
)
from neithernor.parsing.labels import DIGITS, LETTERS, ROMANS, places
from neithernor.parsing.reading import AtomMaker, Reading
from neithernor.parsing.references import (
    LONGEST,
    Reference,
    ReferenceClause,
    literal,
    read_reference,
)
from neithernor.parsing.stems import Stem, has_own_subject, stem_for_options

_I = re.IGNORECASE
_WITH_A_TAIL = re.compile(
    r"(?:(?:all|none|both|neither) (?:of )?(?:the )?(?:above|foregoing|preceding|previous)"
    r"|none of (?:these|them|the (?:other|listed|options|answers|choices))"
    r"|(?:all|both|neither) of (?:these|them)(?= (?:are|is|can|may|were|apply)\b))\b",
    _I,
)
_CHANGES_THE_MEANING = re.compile(r"\b(?:except|but|not|false|incorrect|wrong|same|equal\w*)\b", _I)
_CODE_LIKE = re.compile(r"(?:(?:[A-Z]\d{0,2}|and|or|only)\b[ ,.&]{0,3}){1,9}")


def read_pointing(question: str, choices: Sequence[str], *, as_asked: bool = False) -> Reading:
    """Reads options such as `All of the above`. With none, each option is one atom.

    `as_asked` leaves a negation in the stem where no option points.
    """
    by_text = _pointers_by_text(choices)
    by_place, doubts = pointers_by_place(question, choices, by_text.keys())
    # Only an answer can be named: "neither x nor all of the above" stays whole.
    doubts |= {n for n, pointer in by_text.items() if by_place.keys() & pointer.places}
    pointers = {n: pointer for n, pointer in by_text.items() if n not in doubts} | by_place
    # An option that "all of the above" covers has to stay in one piece.
    may_split = all(map(_is_none, by_place.values()))
    compounds = _compounds(question, choices, pointers, doubts) if may_split else {}
    while True:
        stem = stem_for_options(question)
        # An option that may point, but stays whole, makes sense only under the question as asked.
        if not pointers and (as_asked or doubts - compounds.keys() or not stem.negated):
            stem = Stem(question)
        new_atom = AtomMaker()
        named = {place for n in by_text.keys() & pointers.keys() for place in by_text[n].places}
        options = _formulas(choices, pointers, compounds, named, stem.negated, new_atom)
        # An option that repeats another's meaning, or can never win, becomes one atom.
        suspects = repeats(options)
        if not suspects:
            options = narrowed(options)
            suspects = unchoosable(options)
        if not suspects:
            break
        parsed = pointers.keys() | compounds.keys()
        failed = parsed.intersection(suspects) or parsed
        doubts |= failed
        pointers = {n: pointer for n, pointer in pointers.items() if n not in failed}
        compounds = {n: compound for n, compound in compounds.items() if n not in failed}
    doubts |= {n for n, text in enumerate(choices) if looks_compound(text)}
    notes = [unclear_note(choices[n]) for n in sorted(doubts - pointers.keys() - compounds.keys())]
    form = "compound" if compounds else "plain"
    return new_atom.reading("pointing" if pointers else form, options, stem.text, *notes)


def pointers_by_place(
    question: str, choices: Sequence[str], taken: Collection[int] = ()
) -> tuple[dict[int, Reference], set[int]]:
    """Finds the options that name others by letter or position, and those that only might."""
    labels = places(LETTERS, DIGITS, ROMANS, size=len(choices))
    rest = [n for n in range(len(choices)) if n not in taken]
    found = {n: ref for n in rest if (ref := _reference(choices[n], labels, question))}
    if any(ref.has_verdict and len(ref.clauses) > 1 for ref in found.values()):
        return {}, set()  # "1 is true but 2 is false" speaks of statements that were not found.
    candidates = {n: ref for n, ref in found.items() if len(ref.places) != 1 or ref.rest}
    doubts = {n for n, ref in candidates.items() if _may_be_an_answer(n, ref, question, choices)}
    if len(candidates) == 1 and not taken:
        doubts |= {n for n in candidates if choices[n].strip(". ").lower() == "none"}
    items = [n for n in rest if n not in candidates]
    pointers = {}
    # Lists of labels go first: one that fails is an answer, and "all of the above" covers it.
    for n in sorted(candidates, key=lambda n: not candidates[n].places):
        covered = sorted({*items, *doubts}) if not candidates[n].places else items
        if n not in doubts and (pointer := _with_targets(candidates[n], n, covered, choices[n])):
            pointers[n] = pointer
        else:
            doubts.add(n)
    return pointers, doubts


def _reference(text: str, labels: dict[str, int], question: str) -> Reference | None:
    reference = read_reference(text, labels)
    opening = _WITH_A_TAIL.match(text)
    if not reference and opening and not _CHANGES_THE_MEANING.search(text):
        if has_own_subject(text, question):
            return None
        # "All of the above are pets" gives its own verdict, whichever way the question asks.
        verdict = " are true" if re.match(r" (?:are|is|can) ", text[opening.end() :], _I) else ""
        return read_reference(f"{opening[0].split()[0]} of the above{verdict}", labels)
    if not reference or any(clause.explains is not None for clause in reference.clauses):
        return None
    if reference.counts:
        return reference if re.search(r"\b(?:above|these)\b", text, _I) else None
    return None if re.fullmatch(r"(?:no|each|every|any)\W?", text, _I) else reference


def _may_be_an_answer(n: int, reference: Reference, question: str, choices: Sequence[str]) -> bool:
    """Whether a seeming reference may be a plain answer: `A and C` may be two vitamins."""
    text = choices[n]
    if not reference.places or re.search(r"\b(?:options?|choices?|above)\b", text, _I):
        return False
    others = [choice for place, choice in enumerate(choices) if place != n]
    targets = [choices[place] for place in reference.places]
    if re.search(r"\d|\b[iv]{2,4}\b", text, _I):
        is_numeric = any(re.match(r"[-−(]?\d|[IViv]{1,4}\b", target) for target in targets)
        return "(" not in text and (reference.is_bare or is_numeric)
    letters = re.findall(r"(?<![(\w])[B-Z]\b", text)
    is_named = [re.compile(rf"\b{letter}\b").search for letter in letters]
    if is_named and all(finds(question) and any(map(finds, others)) for finds in is_named):
        return True
    return reference.is_bare and any(map(_CODE_LIKE.fullmatch, targets))


def _with_targets(reference: Reference, n: int, items: list[int], text: str) -> Reference | None:
    """Resolves a reference to the options that it means, and rules out the others."""
    if not items or not set(reference.places) <= set(items):
        return None
    if reference.places:
        clauses = tuple(_inclusive(clause) for clause in reference.clauses)
        rest = bool(reference.rest) and not reference.has_verdict
        return replace(reference, clauses=clauses, rest=rest, has_verdict=False)
    clause, above = reference.clauses[0], [item for item in items if item < n]
    if _is_none(reference):
        return reference
    scope = above if len(above) > 1 and ("above" in text.lower() or clause.size) else items
    if clause.size == 2 and len(scope) == 3 and not re.search(r"above|these", text, _I):
        scope = scope[:2]  # "x", "y", "No change", "Both"
    fits = reference.fits(len(scope)) or "above" in text.lower()
    if len(scope) < 2 or clause.number > len(scope) or not fits:
        return None
    targeted = replace(_inclusive(clause), places=tuple(scope))
    return replace(reference, clauses=(targeted,), rest=False)


def _inclusive(clause: ReferenceClause) -> ReferenceClause:
    """Reads "either A or B" as "both will do", since options "A" and "B" each mean one alone."""
    return replace(clause, quantifier="each") if clause.quantifier == "any" else clause


def _is_none(reference: Reference) -> bool:
    clause = reference.clauses[0]
    return not reference.places and clause.quantifier == "each" and not clause.value


def _pointers_by_text(choices: Sequence[str]) -> dict[int, Reference]:
    """Finds the options that repeat others' words, as `both x and y` beside `x` and `y`."""
    words = {n: words_of(text) for n, text in enumerate(choices) if len(text) <= LONGEST}
    ways = {n: compounds_in(text) for n, text in enumerate(choices)}
    plain = [n for n, found in ways.items() if not any(way.is_marked for way in found)]
    items = {n: words[n] for n in plain if words.get(n)}
    invites_logic = len(plain) < len(choices) or any(
        without_only(c[:LONGEST]) != c for c in choices
    )
    pointers = {}
    for n, found in ways.items():
        for way in found:
            if not way.is_marked and (not invites_logic or re.match(r"[-−]?\d", way.parts[0])):
                continue
            named = [place for place in options_named(way, items) if place != n]
            if len(set(named)) == len(way.parts):
                picked = {"neither": [], "but not": named[:1]}.get(way.kind, named)
                clauses = tuple(ReferenceClause((p,), p in picked) for p in named)
                pointers[n] = Reference(clauses, rest=False)
                break
    return {n: found for n, found in pointers.items() if pointers.keys().isdisjoint(found.places)}


def _compounds(
    question: str, choices: Sequence[str], pointers: dict[int, Reference], doubts: set[int]
) -> dict[int, Compound]:
    """Finds the compound options whose parts are short phrases, or recur in other options."""
    taken = doubts.union(pointers, *(pointer.places for pointer in pointers.values()))
    ways = {n: compounds_in(text) for n, text in enumerate(choices) if n not in taken}
    uses = Counter(words_of(text) for text in choices if len(text) <= LONGEST)
    # A part that stands alone, or both first and last, holds no words of its neighbour's.
    every_way = [way for found in ways.values() for way in found]
    firsts, lasts = ({words_of(way.parts[end]) for way in every_way} for end in (0, -1))
    free = uses.keys() | (firsts & lasts)
    for found in ways.values():
        uses.update(_marked_parts(found))
    marked = _marked_parts(every_way)
    compounds = {}
    for n, found in ways.items():
        for way in found:
            recurs = all(uses[words_of(part)] > way.is_marked for part in way.parts)
            # Beside "neither x nor y", "x and z" is logic too.
            is_linked = not marked.isdisjoint(map(words_of, way.parts))
            are_free = free.issuperset(map(words_of, way.parts))
            is_clean = are_free or not way.may_share_words(question)
            if way.joins_phrases and is_clean and (recurs or (is_linked and way.has_short_parts)):
                compounds[n] = way
                break
    # An option left whole beside its split siblings would compete with them on other terms.
    whole = [way for n, found in ways.items() if n not in compounds for way in found]
    split = _marked_parts(compounds.values())
    is_partial = split & _marked_parts(whole) or any(w.is_marked and w.joins_phrases for w in whole)
    return compounds if split and not is_partial else {}


def _marked_parts(compounds: Iterable[Compound]) -> set[Words]:
    return {words_of(part) for way in compounds if way.is_marked for part in way.parts}


def _formulas(
    choices: Sequence[str],
    pointers: dict[int, Reference],
    compounds: dict[int, Compound],
    named: Collection[int],
    negated: bool,
    new_atom: AtomMaker,
) -> list[Formula]:
    plain = [n for n in range(len(choices)) if n not in pointers and n not in compounds]
    is_exam = bool(pointers or compounds)
    items: dict[int, Formula] = {}
    joined = {words_of(part) for compound in compounds.values() for part in compound.parts}
    for n in plain:
        is_named = n in named or words_of(choices[n][:LONGEST]) in joined
        items[n] = new_atom(_answer_in(choices[n], is_named) if is_exam else choices[n])
    known: dict[Words, Formula] = {
        words_of(choices[n]): items[n] for n in plain[::-1] if len(choices[n]) <= LONGEST
    }
    formulas = {n: literal(item, not negated) for n, item in items.items()}
    for n, compound in compounds.items():
        for part in compound.parts:
            if words_of(part) not in known:
                known[words_of(part)] = new_atom(part)
        parts = [literal(known[words_of(part)], not negated) for part in compound.parts]
        formulas[n] = compound.joining(parts)
    if pointers:
        for n in plain:
            formulas[n] = Reference((ReferenceClause((n,)),), rest=False).formula(items, negated)
    for n, pointer in pointers.items():
        if _is_none(pointer) and compounds:
            picked = [literal(item, not negated) for item in items.values()]
            formulas[n] = neither(*picked, *(formulas[place] for place in compounds))
        else:
            # Under "Which is false?", "All of the above are true" means what it says.
            formulas[n] = pointer.formula(items, negated and not pointer.has_verdict)
    return [formulas[n] for n in range(len(choices))]


def _answer_in(text: str, is_named: bool) -> str:
    """The option without its "only" or "alone", which the formula expresses."""
    # Elsewhere an opening "only" is part of a claim: "Only birds have feathers".
    if is_named or (len(text.split()) <= 3 and not has_verb(text.partition(" ")[2])):
        text = re.sub(r"^only (?=\S)", "", text, flags=_I)
    return re.sub(r"(?<=\w) (?:only|alone)\.?$", "", text, flags=_I)
