"""Reads one criterion, with any list under it, into a formula over plain statements."""

import re
from dataclasses import dataclass, field, replace

from neithernor.drafting import old_vocabulary as v
from neithernor.drafting.clauses import (
    SEPARATORS,
    Clause,
    clause_of,
    is_demand,
    main_verb,
    plain,
    without_negation,
)
from neithernor.drafting.coordination import pieces
from neithernor.drafting.counts import ALL, ANY, QUANTIFIER, Count, count_of
from neithernor.drafting.fragments import (
    Topic,
    alternatives,
    description_start,
    generic_subject,
    names_own_subject,
    statements,
)
from neithernor.drafting.inline_lists import EXCEPTION, inline_list
from neithernor.drafting.outline import Item, numbered_inline
from neithernor.drafting.sources import Sources
from neithernor.drafting.splitting import Splitter, beside, clause_cuts, joined, negated
from neithernor.drafting.words import (
    LIST,
    Words,
    is_adverb,
    is_english,
    is_too_long,
    key,
    key_at,
    lowered,
    protect,
    reveal,
    verb_form,
    verb_of,
    words_of,
    written,
)
from neithernor.logic.formula import Formula, Not, implies
from neithernor.sentences import split_sentences

_CONDITION = re.compile(
    r"(?i)(?:^|,? )(?:(?:and|but) )?(?<!even )(?<!as )(?P<word>only (?:if|when|where)|if"
    r"|when(?:ever)?"
    r"|provided that|provided(?= (?:it|they|the)\b)|(?:as|so) long as|(?:on"
    r"|under) (?:the )?condition that)(?= )"
)
_WHERE = re.compile(r"(?i)(?:^|,? )(?:where|(?:in|for) (?:which|whom)|(?P<whose>whose))(?= )")
_ONLY_FRAMES_A_LIST = v.FINITE_AUXILIARIES - v.BE - {"has", "have", "had"} | {LIST, "to", "also"}
_MEETS = ("meet", "satisfy", "fulfil", "fulfill", "match")
_NAMES_THE_ITEMS = re.compile(
    r"^ (?:our|the|these|of)(?: (?!(?:is|are|must|apply|hold)\b)[\w-]+){1,4}$"
)
_HOLDS = re.compile(
    rf"(?i){LIST} (?:(?:must|should) )?(?:(?:is|are|was|were|be) "
    r"(?:true|met|present|satisfied|fulfilled|required|the case)|appl(?:y|ies|ied)|holds?)\b"
)


@dataclass(frozen=True)
class Context:
    topic: Topic
    one_is_enough: bool = False
    """As among reasons to exclude or to flag, where criteria to include must all be met."""
    has_verdict: bool = False
    """Its "if" and "unless" say when the verdict is given, and not when a demand applies."""


@dataclass(frozen=True)
class _Listing:
    items: list[Item]
    count: Count | None
    context: Context
    is_denied: bool


@dataclass
class Reader:
    sources: Sources
    _listing: _Listing | None = None
    _last: Clause | None = None
    splitter: Splitter = field(init=False)

    def __post_init__(self) -> None:
        self.splitter = Splitter(self._finish, self.sources.doubt, in_prose=True)

    def item(self, item: Item, context: Context, stem: Clause | None = None) -> Formula | None:
        """An item of a list. `stem` is the clause that it completes."""
        *earlier, last = split_sentences(item.text) or [item.text]
        parts = []
        for at, sentence in enumerate([*earlier, last]):
            with self.sources.reading(sentence):
                children = item.children if at == len(earlier) else []
                parts.append(self.sentence(sentence, children, context, None if at else stem))
        return _all(parts)

    def sentence(
        self, text: str, children: list[Item], context: Context, stem: Clause | None = None
    ) -> Formula | None:
        """None where it says nothing of a row, as "all studies" does."""
        text = text.strip().rstrip(".!")
        if is_too_long(text) or not is_english(text):
            reason = "long to read" if is_too_long(text) else "unlike English to read"
            self.sources.doubt(f"it is too {reason}, so it stays one atom")
            listed = self._listed(_Listing(children, None, context, False), None)
            return _all([self.sources.atom(text), listed])
        if text.count("(") != text.count(")") and not numbered_inline(text):
            self.sources.doubt("a bracket is left open, so all that follows it stays whole")
        label, colon, rest = map(reveal, protect(text).partition(": "))
        if colon and _is_label(label) and not re.match(r"\(?\w\)", label):
            labelled = replace(context, topic=context.topic.labelled(label))
            return self.sentence(rest, children, labelled)
        if not children and (inline := inline_list(text)):
            text, children = inline
        if children:
            return self._lead_in(text, children, context, stem)
        return self._completing(stem, lowered(words_of(text)), context)

    def _lead_in(
        self, text: str, items: list[Item], context: Context, stem: Clause | None
    ) -> Formula | None:
        text = text.rstrip(": ")
        found = [*QUANTIFIER.finditer(text)][-1:]
        count = count_of(found[0]) if found else None
        if (
            found
            and (aside := re.search(r"\s*\([^()]*\)$", text))
            and aside.start() < found[0].end()
        ):
            text, found = text[: aside.start()], []
        if found:
            after = _NAMES_THE_ITEMS.sub("", text[found[0].end() :])
            text = _HOLDS.sub(LIST, f"{text[: found[0].start()]} {LIST}{after}")
        words = lowered(words_of(text))
        is_denied = any(key(word) in ("not", "never", "no", "without") for word in words)
        listing = _Listing(items, count, context, is_denied)
        if not found and not _is_open(words, context.topic):
            if not words or _is_label(text, strictly=True) or self._is_generic(words, context):
                topic = context.topic.labelled(text)
                return self._listed(replace(listing, context=replace(context, topic=topic)), stem)
            whole = self._completing(stem, words, context)
            self.sources.doubt("it must hold together with its list. Check that")
            are_details = all(clause_of(words_of(item.text)) for item in items)
            count = count or _conjunction(items) or (ALL if are_details else ANY)
            return _all([whole, self._listed(replace(listing, count=count), None)])
        outer, self._listing = self._listing, listing
        formula = self._completing(stem, words if found else (*words, LIST), context)
        self._listing = outer
        return formula

    def _is_generic(self, words: Words, context: Context) -> bool:
        return generic_subject(words, context.topic) is not None

    def _completing(self, stem: Clause | None, words: Words, context: Context) -> Formula | None:
        if not words:
            return None
        if stem is None or words == (LIST,):
            return self._logic(words, context) if stem is None else self._finish(stem)
        topic = replace(context.topic, subject=stem.subject or context.topic.subject)
        context = replace(context, topic=topic)
        if clause_of(words) and not (_is_frame(stem) and verb_form(words[0]) == "base"):
            return self._logic(words, context)
        if _is_frame(stem):
            form = verb_form(next((word for word in words if not is_adverb(word)), ""))
            if not any(verb_of(word) in _MEETS for word in stem.predicate):
                if form == "base" and key(words[0]) not in v.FINITE_AUXILIARIES - {"have"}:
                    words = (*topic.subject, "must", *words)
                elif form in ("s", "past") and len(stem.predicate) == 1:
                    words = (*topic.subject, *words) if form == "s" else ("they", *words)
            return self._logic(words, replace(context, has_verdict=True))
        if main_verb(words) == 0 and key(stem.predicate[-2]) not in v.PREPOSITIONS:
            return self._logic(words, context)
        whole = words_of(plain(stem))
        at = next(at for at, word in enumerate(whole) if LIST in word)
        return self._logic((*whole[:at], *words, *whole[at + 1 :]), context)

    def _listed(self, listing: _Listing, stem: Clause | None) -> Formula | None:
        count = listing.count or _conjunction(listing.items)
        if count == ALL and not listing.count and listing.context.topic.verb:
            count = None  # Under a label, "and" only ends the list.
        later = [lowered(words_of(item.text)) for item in listing.items[1:]]
        if count is None and listing.context.topic.verb and not listing.context.one_is_enough:
            # After a label's phrase, whole sentences add to it, and offer no other choice.
            count = ALL if later and all(map(_adds_to_it, later)) else None
        if count is None and len(listing.items) > 1:
            is_object = stem is not None and not _is_frame(stem) and not is_demand(stem.words)
            is_choice = listing.context.topic.verb or is_object or listing.is_denied
            count = ANY if listing.context.one_is_enough or is_choice else ALL
            if not listing.is_denied and (is_choice or not listing.context.topic.is_study):
                self.sources.doubt(
                    f'the list does not say how many must hold. Read as "{count.kind} of"'
                )
        inner = replace(listing.context, one_is_enough=count != ALL)
        found = [self.item(item, inner, stem) for item in listing.items]
        parts = [part for part in found if part is not None]
        if not parts:
            return None
        if {item.conjunction for item in listing.items} >= {"and", "or"} and not listing.count:
            self.sources.doubt('its list mixes "and" with "or". Check the grouping')
        if count and count.number > len(parts):
            self.sources.doubt(f"it counts {count.number}, but only {len(parts)} items were found")
        return (count or ALL).of(parts)

    def _finish(self, clause: Clause) -> Formula:
        if self._listing and any(LIST in word for word in clause.words):
            listing, self._listing = self._listing, None
            stem = clause if clause.subject and LIST in clause.predicate else None
            formula = self._listed(listing, stem)
            self._listing = listing
            if formula is not None:
                return formula
        self._last = clause
        return self.sources.atom(plain(clause).replace(LIST, "the following"))

    def _logic(self, words: Words, context: Context) -> Formula | None:
        """Exceptions bind loosest, then conditions, then "or" and "and"."""
        words = _trimmed(words)
        if not words:
            return None
        if words == (LIST,):
            return self._finish(Clause((), words))
        if split := _split_at(EXCEPTION, words):
            return self._excepted(split[0], split[2], context)
        if (split := _split_at(_CONDITION, words)) and _is_condition(*split):
            return self._conditional(*split, context)
        read = self.splitter.statement(words, lambda part: self._part(part, context))
        return self._simple(words, context) if read is None else read

    def _part(self, words: Words, context: Context) -> Formula:
        formula = self._logic(
            words, self._following(context) if key(words[0]) in ("they", "it") else context
        )
        return self.sources.atom(written(words)) if formula is None else formula

    def _following(self, context: Context) -> Context:
        """The context in which "they" are the subject of the clause just read."""
        subject = self._last.subject if self._last else ()
        return replace(
            context, topic=replace(context.topic, subject=subject or context.topic.subject)
        )

    def _about(self, words: Words, formula: Formula | None, context: Context) -> Context:
        subject = generic_subject(words, context.topic)
        if subject or formula is None:
            topic = replace(context.topic, subject=subject or context.topic.subject, verb=())
            return replace(context, topic=topic)
        following = self._following(context)
        return replace(following, topic=replace(following.topic, verb=()))

    def _excepted(self, rule: Words, exception: Words, context: Context) -> Formula | None:
        # "A unless B, and C": the exception ends where the sentence goes on.
        for cut in clause_cuts(exception) if rule and not context.has_verdict else []:
            if cut.has_comma and cut.conjunction == "and":
                first = self._excepted(rule, exception[: cut.start], context)
                return _all([first, self._logic(exception[cut.end :], context)])
        formula = self._logic(rule, context)
        inner = replace(self._about(rule, formula, context), one_is_enough=True, has_verdict=True)
        is_phrase = main_verb(exception) is None and LIST not in exception
        is_phrase = is_phrase and verb_form(exception[0]) not in ("past", "ing")
        parallel = None
        is_phrase = is_phrase and not names_own_subject(exception, context.topic)
        if is_phrase and formula is not None and self._last and self._last.subject:
            parallel = beside(replace(self._last, of_kinds=True), exception)
        excepted = self.splitter.clause(parallel) if parallel else self._logic(exception, inner)
        if excepted is None:
            return formula
        is_waived = not (context.has_verdict or context.one_is_enough) and (
            isinstance(formula, Not) or (is_demand(rule) and not parallel)
        )
        if formula is not None and is_waived:
            return joined("or", [formula, excepted])
        return _all([formula, negated(excepted)])

    def _conditional(
        self, rule: Words, word: str, condition: Words, context: Context
    ) -> Formula | None:
        formula = self._logic(rule, context)
        inner = replace(self._about(rule, formula, context), has_verdict=True)
        holds = self._logic(condition, inner)
        if formula is None or holds is None:
            return holds if formula is None else formula
        if context.has_verdict or context.one_is_enough:
            return _all([formula, holds])
        if clause_of(rule) or isinstance(formula, Not):
            is_necessary = word.startswith("only")
            return implies(formula, holds) if is_necessary else implies(holds, formula)
        if word != "if":
            return _all([formula, holds])
        self.sources.doubt("its condition was taken to concern only the rows that it names")
        return implies(formula, holds)

    def _simple(self, words: Words, context: Context) -> Formula | None:
        topic = context.topic
        if key(words[0]) in ("do", "never") and key_at(words, 1) != "have" and not topic.is_study:
            return self.splitter.clause(Clause(("the", "author"), words, supplied=True))
        if clause := clause_of(words):
            start = description_start(clause.subject)
            named = generic_subject(clause.subject[:start], topic)
            if named and clause.subject[start:] and is_demand(clause.predicate):
                # "Claims over $500 must …" asks nothing of the other claims.
                concerned = self._simple(clause.subject, context)
                demanded = self.splitter.clause(Clause(named, clause.predicate, supplied=True))
                return demanded if concerned is None else implies(concerned, demanded)
            subject = generic_subject(clause.subject, topic)
            is_ours = subject is not None and subject != clause.subject
            if subject and is_ours:
                clause = Clause(subject, clause.predicate, supplied=True)
            is_kind = subject == topic.item and v.BE.intersection(clause.predicate[:3])
            verb, *kind = clause.predicate
            is_described = v.RELATIVES.intersection(kind) and key(verb) in v.BE and is_kind
            if is_described and names_own_subject(tuple(kind), topic) and "not" not in kind[:1]:
                return self._simple(tuple(kind), context)
            return self.splitter.clause(replace(clause, of_kinds=bool(is_kind and topic.is_study)))
        if main_verb(words) == 0 or key(words[0]) == "be":
            return self.splitter.clause(Clause(topic.subject, words, supplied=True))
        if key(words[0]) == "no" and len(words) > 1:
            denied = self._simple(words[1:], replace(context, one_is_enough=True))
            return None if denied is None else negated(denied)
        for at in range(1, len(words) - 2):
            if words[at : at + 2] == ("but", "not") and names_own_subject(words[at + 2 :], topic):
                return self._excepted(words[:at], words[at + 2 :], context)
        if cuts := alternatives(words, topic):
            kinds = [self._logic(part, context) for part in pieces(words, cuts)]
            return _any(kinds)
        if (split := _split_at(_WHERE, words, fronted=False)) and split[2]:
            rule, word, condition = split
            condition = ("the", *condition) if word == "whose" else condition
            if (clause_of(condition) or LIST in condition) and main_verb(rule) is None:
                return self._conditional(rule, word, condition, replace(context, has_verdict=True))
        clauses = statements(words, topic)
        if context.one_is_enough and len(clauses) == 1 and not without_negation(clauses[0]):
            clauses = [
                replace(
                    clauses[0], of_kinds=clauses[0].of_kinds or clauses[0].predicate[1:] == words
                )
            ]
        return _all([self.splitter.clause(clause) for clause in clauses])


def _all(parts: list[Formula | None]) -> Formula | None:
    said = [part for part in parts if part is not None]
    return joined("and", said) if said else None


def _any(parts: list[Formula | None]) -> Formula | None:
    said = [part for part in parts if part is not None]
    return joined("or", said) if said else None


def _trimmed(words: Words) -> Words:
    while words and key(words[-1]) in SEPARATORS | {"etc", "etc."}:
        words = words[:-1]
    while words and key(words[0]) in SEPARATORS | {"then"}:
        words = words[1:]
    return words


def _split_at(
    pattern: re.Pattern[str], words: Words, *, fronted: bool = True
) -> tuple[Words, str, Words] | None:
    """The main part, the joining word, and the part that it introduces, wherever that stands."""
    text = " ".join(key(word).replace(" ", "_") for word in words)
    if not (found := pattern.search(text)):
        return None
    start, end = (
        len(text[: found.start()].split(" ")) * bool(found.start()),
        text[: found.end()].count(" ") + 1,
    )
    word = (found.groupdict().get("word") or found[0]).strip(", ")
    if start or not fronted:
        return words[:start], word, words[end:]
    commas = [at for at in range(end, len(words) - 1) if key(words[at]) in (",", "then")]
    opens_clause = (
        at for at in commas if key(words[at + 1]) not in SEPARATORS and _opens(words[at + 1 :])
    )
    cut = next((at for at in commas if key(words[at]) == "then"), None) or next(opens_clause, None)
    cut = cut or next((at for at in reversed(commas) if clause_of(words[at + 1 :])), None)
    return (words[cut + 1 :], word, words[end:cut]) if cut else ((), word, words[end:])


def _opens(words: Words) -> bool:
    verb = main_verb(words)
    return bool(verb) and "," not in words[:verb] and is_demand(words)


def _is_condition(rule: Words, word: str, condition: Words) -> bool:
    """ "asks if it is open" has no condition, and "crashes when it starts" is one fact."""
    if rule and verb_of(rule[-1]) in ("ask", "know", "check", "see", "say", "state", "wonder"):
        return False
    if rule and key(rule[-1]) in v.CONJUNCTIONS:
        return False
    if not word.startswith("when"):
        return True
    is_clause = verb_form(key_at(condition, 0)) != "ing"
    return is_clause and (main_verb(rule) is None or is_demand(rule))


def _is_frame(stem: Clause) -> bool:
    """Whether the stem only introduces its list, as "the study must meet" does."""
    words = stem.predicate
    return all(
        key(word) in _ONLY_FRAMES_A_LIST
        or verb_of(word) in (*_MEETS, "need")
        or is_adverb(word)
        or (key_at(words, at + 1) == "to" and verb_of(word) == "have")
        for at, word in enumerate(words)
    )


def _is_open(words: Words, topic: Topic) -> bool:
    """Whether a lead-in breaks off, for its items to finish it."""
    if not words:
        return False
    last = key(words[-1])
    if last in v.PREPOSITIONS | v.RELATIVES | v.PRONOUNS | v.FINITE_AUXILIARIES | v.BE | SEPARATORS:
        return True
    if last in ("not", "never", "unless", "except", "provided"):
        return True
    before = key_at(words, len(words) - 2)
    follows_subject = len(words) > 1 and generic_subject(words[:-1], topic) is not None
    is_after_auxiliary = before in v.FINITE_AUXILIARIES | v.RELATIVES | v.PRONOUNS | {"to", "not"}
    if len(words) > 2 and before in v.DETERMINERS and key(words[-3]) in v.RELATIVES | {"unless"}:
        return generic_subject(words[-2:], topic) is not None
    return bool(verb_of(last)) and (
        is_after_auxiliary or (follows_subject and before not in v.DETERMINERS)
    )


def _is_label(text: str, *, strictly: bool = False) -> bool:
    """As in "Types of participants". Strictly, it must be too short to be a criterion itself."""
    words = words_of(text)
    if QUANTIFIER.search(re.sub(r"\(.*\)", "", text)) or not 0 < len(words) <= 6:
        return False
    if strictly:
        return len(words) <= 2 or key(words[0]) in ("type", "types")
    is_cut_short = key(words[-1]) in v.PREPOSITIONS | v.RELATIVES | v.PRONOUNS | {
        "unless",
        "except",
    }
    is_participle = len(words) > 1 and verb_form(words[-1]) == "ing" and key(words[-1]) != "setting"
    has_verb = main_verb(lowered(words)) is not None or v.RELATIVES.intersection(words)
    ends_in_verb = len(words) > 1 and key(words[0]).lower() in v.ARTICLES
    return not (is_cut_short or is_participle or has_verb or ends_in_verb)


def _adds_to_it(words: Words) -> bool:
    return bool(clause_of(words)) or key_at(words, 0) in ("with", "without", "who", "aged")


def _conjunction(items: list[Item]) -> Count | None:
    said = [item.conjunction for item in items if item.conjunction]
    return None if not said else ANY if said[-1] == "or" else ALL
