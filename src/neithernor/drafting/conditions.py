"""Reads a condition, with the list that it may lead into, as a formula over plain statements."""

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise

from neithernor.drafting import phrases, statements, vocabulary
from neithernor.drafting.lists import split_list
from neithernor.drafting.outline import LIST, QUANTIFIER, Item
from neithernor.drafting.passages import Passage, joined, negated
from neithernor.drafting.statements import OBLIGATION
from neithernor.logic.formula import Atom, Formula, Or, at_least, at_most, exactly
from neithernor.parsing.operators import is_comparison_like

MOST_WORDS_IN_ATOM = 30
NOT_REQUIRED = (
    r"\b(?:(?:do|does|did|will|should) not (?:have to|need)|need not|optional|no restrictions?"
    r"|not (?:required|necessary|needed|mandatory))\b|^(?:any|any \w+|none|n/a|)$"
)
_LOGIC = (
    r"\b(?:and|or|nor|but|not|no(?! more| less)|unless|except|if|only|whether|must|following)\b"
    r"|[,;:.] "
)
_NO_LOGIC = (
    r"\b(?:or (?:more|less|fewer|over|under|above|below|before|after|older|younger|later)\b"
    r"|between \S+(?: \S+){0,3} and)|,? (?:such as|like|including|e\.g\.) .*"
)


@dataclass(frozen=True)
class Context:
    passages: list[Passage]
    """Of the whole text. A list item's passage is added when it is read."""
    passage: Passage
    noun: str
    """What a row is, such as "study". Empty for a policy that speaks to a person."""
    items: list[Item] = field(default_factory=list)
    usual: str = "or"
    """How the items are joined where nothing says so."""
    follows_if: bool = False
    """Whether a clause is expected, so that words with no known verb still count as one."""

    def at(self, item: Item) -> "Context":
        self.passages.append(Passage(item.text))
        return replace(self, passage=self.passages[-1], items=item.children)


def condition(text: str, context: Context) -> Formula:
    text = re.sub(r"(?i)^(?:(?:if|when|whenever) |either (?!of|the fol))+(?=\w)", "", text)
    if remark := phrases.find(rf"(?<=\w)(?:( [-–—] )(?=[a-z])|, for example\b)[^{LIST}]*$", text):
        text = text[: remark.start()]
        if remark[1]:
            context.passage.doubt("the words after the dash were left out")
    found = phrases.find(r"(?<=\w),? but not both$", text)
    if found and isinstance(choice := condition(text[: found.start()], context), Or):
        return exactly(1, *choice.operands)
    if found := phrases.find(r"(?<=\w),? (unless|except(?: if| when| for)?) (?=\w)", text):
        before, after = phrases.around(found, text)
        rule, exception = condition(before, context), condition(after, context)
        if found[1].lower() in ("except", "except for") and " " in after:
            context.passage.doubt("word the exception as a whole statement")
        # An exception frees from a duty, and narrows anything else.
        is_duty = phrases.find(rf"\b{OBLIGATION}\b|^no ", before)
        return rule | exception if is_duty else rule & negated(exception)
    if is_comparison_like(text) and text.count(" ") < 5 and LIST not in text:
        context.passage.doubt("it is a comparison, so it needs a column or a value of that name")
        return atom(text, context.passage)
    if not statements.subject_and_predicate(text):
        text = statements.as_clause(text, context.noun) or text
    return _clauses(text, context)


def _clauses(text: str, context: Context) -> Formula:
    """Cuts at each "and" and "or" that a new clause or verb follows."""
    parts, joints, start, shared = [], [], 0, ""
    for joint in re.finditer(r"(?:[,;]? (and|or|but)|[,;]) (if |when )?", phrases.masked(text)):
        left, right = shared + text[start : joint.start()], text[joint.end() :]
        if not joint[1] and not phrases.find(" (?:and|or) ", right):
            continue  # A comma outside a series.
        repeated = "" if joint[2] else _shared_words(left, right)
        if repeated is not None:
            parts.append(left)
            joints.append(joint)
            start, shared = joint.end(), repeated
    formulas = [_clause(part, context) for part in (*parts, shared + text[start:])]
    # A bare comma takes the conjunction that ends its series.
    written = [(joint[1] or "").replace("but", "and") for joint in joints]
    words = [next(filter(None, written[at:]), "and") for at in range(len(written))]
    if shared.endswith((" not ", "cannot ")):
        words = ["and"] * len(words)
        context.passage.doubt('its "not" was applied to every verb')
    if len(set(words)) > 1:
        context.passage.doubt('it mixes "and" with "or". Check the grouping')
    with_comma = [word for word, joint in zip(words, joints, strict=True) if joint[0][0] in ",;"]
    loosest = "or" if "or" in words else "and"
    outer = with_comma[-1] if with_comma else loosest
    inner = "and" if outer == "or" else "or"
    cuts = [0, *(at for at, word in enumerate(words, 1) if word == outer), len(formulas)]
    return joined(outer, [joined(inner, formulas[first:end]) for first, end in pairwise(cuts)])


def _shared_words(left: str, right: str) -> str | None:
    """The subject and auxiliary that `right` takes from `left`. None if it is no clause."""
    if not (clause := statements.subject_and_predicate(left)):
        return None
    subject, predicate = clause
    first, _, rest = right.removeprefix("not ").partition(" ")
    second = rest.partition(" ")[0]
    if first in (LIST, *vocabulary.PRONOUNS) or re.match(QUANTIFIER, right):
        return ""
    if " " in predicate and second and statements.is_verb(first, second):
        found = re.match(rf"(?:{OBLIGATION}|do|does|did|can|cannot) (?:not )?", predicate)
        is_own_helper = first in vocabulary.AUXILIARIES - {"be", "have"}
        helper = found[0] if found and not is_own_helper else ""
        # Not "has money to live on and pay the fees", nor "is owned and used by them".
        infinitive = re.search(r" to (?!work)(\w+) \w", predicate.removeprefix(helper))
        if infinitive and {infinitive[1], first} <= vocabulary.VERBS:
            return None
        if first.endswith("ed") and re.match("(?:is|are|was|were) ", predicate):
            return None
        return f"{subject} {helper.removesuffix('not ') if right.startswith('not ') else helper}"
    following = first in vocabulary.DETERMINERS and statements.subject_and_predicate(right)
    return "" if following and not phrases.find(r",| (?:and|or) (?!an? )", following[0]) else None


def _clause(text: str, context: Context) -> Formula:
    passage = context.passage
    if LIST in text:
        return _listed(text, context)
    if clause := statements.subject_and_predicate(text):
        wording, is_denied = statements.plain_statement(*clause, context.noun)
        return negated(statement(wording, passage)) if is_denied else statement(wording, passage)
    if found := re.match(r"(?i)(?:no|not) (?=\w)(?!not? |.* but )", text):
        return negated(condition(text[found.end() :], context))
    if text.count(" ") > 3 or not text.isascii() or not context.noun or context.follows_if:
        passage.doubt("no verb was found in it. Check the atom's wording")
    if (context.follows_if and text.count(" ") > 1) or not re.search("[a-z]", text.lower()):
        return atom(statements.without_you(phrases.uncapitalised(text)) or passage.text, passage)
    kinds = phrases.split(r",? (?:or|and) |, ", text)
    is_nested = phrases.find(rf"{_NO_LOGIC}| (?:for|of|in|with|without|to) ", text)
    if is_nested or not all(0 < len(kind.split()) <= 3 for kind in kinds):
        kinds = [text]
    if len(kinds) > 1 and (" or " not in text or any(" " in kind for kind in kinds)):
        passage.doubt("its list was read as kinds, of which any one is enough")
    return joined("or", [atom(statements.framed(kind, context.noun), passage) for kind in kinds])


def statement(wording: str, passage: Passage) -> Formula:
    """One atom, or one for each item of a list in it."""
    if (formula := split_list(wording, guess=True)) is None:
        return atom(wording, passage)
    if split_list(wording) is None:
        passage.doubt("its list was split. Check that each atom has all its words")
    return formula.substitute({part: atom(part, passage) for part in formula.atoms})


def atom(wording: str, passage: Passage) -> Atom:
    """Records the atom, with a doubt if it holds logic that was not read."""
    wording = " ".join(wording.split())
    passage.atoms.append(wording)
    if found := re.search(_LOGIC, re.sub(_NO_LOGIC, "", phrases.masked(wording))):
        passage.doubt(f'an atom holds "{found[0].strip()}", which is left to the model')
    elif wording.count(" ") >= MOST_WORDS_IN_ATOM:
        passage.doubt("an atom is long. Shorten it to what a row would state")
    return Atom(wording)


def _listed(text: str, context: Context) -> Formula:
    """Reads a list's items, each completed by the lead-in, and joins them by its operator."""
    quantifier = re.search(QUANTIFIER, text)
    stem = phrases.trimmed(text[: quantifier.start()] if quantifier else text.replace(LIST, ""))
    stem = re.sub(r"(?i)\b(?:the following.*|(?:meets?|satisf(?:y|ies))$)", "", stem).strip()
    stem, denials = re.subn(r"(?: do| does)? ?\b(?:not|never)\b", "", stem, count=1)
    parts = []
    for item in context.items:
        own, words = context.at(item), item.words
        if phrases.find(NOT_REQUIRED, words):
            own.passage.doubt("it was left out, since it seems to require nothing")
        elif not stem or re.match(r"(?i)(?:you|they|it|there|if|when|whenever)\b", words):
            parts.append(condition(words, own))
            if " " in stem:
                context.passage.doubt(f'"{stem}" was left out of its items')
        else:
            parts.append(condition(f"{stem} {phrases.uncapitalised(words)}", own))
    if not parts:
        return atom(context.passage.text, context.passage)
    if quantifier:
        formula = _counted(quantifier, parts)
    else:
        formula = joined(_conjunction(text, stem, bool(denials), context), parts)
    return negated(formula) if denials else formula


def _conjunction(lead_in: str, stem: str, is_denied: bool, context: Context) -> str:
    """How a list with no "all of" or "any of" is joined. A guess is marked."""
    written = {item.conjunction for item in context.items[:-1]} - {""}
    if len(written) == 1 or len(context.items) == 1:
        return min(written, default="and")
    if not written and phrases.find(rf"\b{OBLIGATION}$", stem):
        return "or" if is_denied else "and"
    kinds = [item for item in context.items if re.match("(?i)(?:an?|the) ", item.text)]
    if is_denied or phrases.find(r"\b(?:is|are)$", stem):
        guess = "or"
    elif phrases.find(rf"\b{OBLIGATION} \w+ {LIST}|the followings? (?:apply|are)", lead_in):
        guess = "or" if stem.endswith(" be") and len(kinds) == len(context.items) else "and"
    else:
        guess = "or" if stem.count(" ") > 1 else context.usual
    needed = "every item is needed" if guess == "and" else "any one item is enough"
    context.passage.doubt(f"its list was read as if {needed}")
    return guess


def _counted(quantifier: re.Match[str], parts: list[Formula]) -> Formula:
    bound, count = (quantifier["bound"] or "").lower().strip(), quantifier["count"].lower()
    if count in ("all", "each", "both"):
        return joined("and", parts)
    if count in ("none", "neither"):
        return negated(joined("or", parts))
    number = int(count) if count.isdecimal() else {"two": 2, "three": 3, "four": 4}.get(count, 1)
    if bound in ("at most", "no more than"):
        return at_most(number, *parts)
    if bound in ("exactly", "only"):
        return exactly(number, *parts)
    return joined("or", parts) if number == 1 else at_least(number, *parts)
