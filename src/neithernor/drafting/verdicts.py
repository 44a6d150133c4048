"""Finds what a heading or sentence says to do with a row, as in "Exclude …" or "… is escalated"."""

import re
from dataclasses import dataclass
from typing import Literal

from neithernor.drafting import old_vocabulary as v
from neithernor.drafting.words import is_too_long, protect, reveal
from neithernor.sentences import split_sentences

Family = Literal["keep", "drop", "refuse", "flag", "allow"]
_ACTIONS: dict[Family, str] = {
    "keep": r"includ|accept|approv|cover|keep|kept|retain|select|pay|paid|reimburs|shortlist|admit"
    r"|enrol|refund|eligible|valid|relevant|payable|in scope|consider",
    "drop": r"exclud|omit|discard|skip|ignor|disqualif[iy]|drop|ineligible|irrelevant|out of scope"
    r"|leave out|left out",
    "refuse": r"reject|den[iy]|declin|refus|invalid",
    "allow": r"allow|permit|acceptable|fine|ok|okay|exempt|tolerat|welcome",
    "flag": r"remov|flag|escalat|ban|hid|delet|block|rout|send|sent|forward|mark|tag|label|refer"
    r"|prioriti[sz]|suspend|take down|taken down|assign|treat|classif[iy]|report|alert|investigat",
}
_PLAIN_ORDERS = (
    r"includ|exclud|remov|flag|escalat|reject|delet|ban$|allow|ignor|skip|omit|discard|keep|deny"
)
_FORBIDDEN = r"prohibited|forbidden|disallowed|unacceptable"
_ANY = "|".join(_ACTIONS.values())
_ACTION = rf"(?P<action>(?:{_ANY})(?:e|[a-z]?ed|den)?|{_FORBIDDEN})\b"
_ITEM = rf"(?:{'|'.join(sorted(v.ITEM_NOUNS | v.PARTICIPANTS | v.AGENTS))}|studie|replie)s?"
_GENERIC = rf"(?:(?:(?:an?|the|any|all|every|each|such) )?(?:\w+ )?{_ITEM}|it|them|they)"
_IF = (
    r"(?:only )?(?:if|when|whenever|where|provided|as long as|so long as|(?:on"
    r"|under) (?:the )?condition|unless|except)\b"
)
_ADVERBS = (
    r"(?:(?:also|only|always|then|further|additionally|automatically|immediately|still"
    r"|potentially) )*"
)
# Where a row goes is part of the verdict. Any other phrase may be part of the criterion.
_TARGET = (
    r"(?: (?:to|as(?! long)|into)(?: (?!(?:is|are|it|they)\b)[\w'’-]+){1,5}?"
    r"| (?:for|from|in|under|by|on)(?: (?:the|this|our|an?|further|full))*(?: [\w-]+)? (?:inclusion"
    r"|review|analysis|study|meta-analysis|synthesis|policy|plan|refund|payment|reimbursement"
    r"|cover|coverage|warranty|moderation|investigation|removal|platform|site|forum|full)| here)?"
)
_END = rf"(?=,? {_IF}|\s*:|\s*$|\s*[\x01(])"
_OPENER = re.compile(
    r"(?i)(?:(?:however|but|also|in addition|additionally|furthermore|moreover|finally|otherwise"
    r"|note|please|therefore)[,:]? )+"
)

_HEADING = re.compile(
    r"(?i)(?:(?:the|our|key|main|study|patient|general|other|additional) )*"
    r"(?:(?:criteria|reasons?|grounds) (?:for|of) )?"
    r"(?P<action>inclusions?|eligibility|exclusions?|non-inclusion|ineligibility|exceptions?"
    r"|exemptions?|requirements|selection(?= criteri))"
    r"(?: criteri(?:a|on))?(?: for [\w ]{1,30}?)?"
    r"(?:(?: (?:were|are|was|is|included?|comprised?))(?: as follows| the following)?\b"
    r"|(?=\s*(?:$|[:\x01(–—-])))"
)
_PURPOSE = re.compile(
    r"(?i)(?:(?:in order )?to (?:be (?:considered |deemed )?\w+|qualify)|for (?:inclusion"
    r"|approval))"
    r"[\w ]{0,30}?(?:, |(?= (?:an?|the) \w+ (?:must|ha|need|should)))"
)
_ORDER = re.compile(
    rf"(?i)(?P<we>(?:we|this \w+|the (?:review|policy)|(?:moderator|agent|reviewer|staff)s? )\s*"
    rf"(?:will |would |should |must |shall |have )?)?{_ADVERBS}"
    r"(?P<not>(?:do|does|did)(?: not|n['’]t) |never |not "
    rf"|won['’]t )?{_ACTION}(?: only\b(?! if| when))?"
)
_WISH = re.compile(
    rf"(?i)(?:we|i)(?: are| am|['’]re|['’]m)? {_ADVERBS}(?P<not>not |do not |don['’]t )?"
    r"(?:want|need|required?(?: that)?|seek|sought|look(?:ing|ed)? for|interested in)(?: only)?\b"
)
_CLASSED = re.compile(
    rf"(?i)(?P<subject>{_GENERIC} (?:with|without|that|which|about|from|\w+ing) .+)"
    r"(?<!that)(?<!which)(?<!and)(?<!or)(?<!but) (?:is|are"
    r"|counts? as)(?P<not> not)? (?P<action>\w+(?: priority)?)"
)
_PASSIVE = re.compile(
    rf"(?i)(?:^|(?<=[ \x01]))(?:(?:is|are|was|were|gets?)(?P<not> not|n['’]t| never)?"
    rf"|(?:will|would|must|should|shall|can|may)(?P<modal_not> ?not|n['’]t| never)? {_ADVERBS}be) "
    rf"{_ADVERBS}(?:(?:considered|deemed|to be) )?{_ACTION}{_TARGET}{_END}"
)
_QUALIFIES = re.compile(
    rf"(?i) (?P<not>(?:do|does|will) not )?(?P<action>qualif(?:y|ies)){_TARGET}{_END}"
)
_FRONTED = re.compile(
    rf"(?i)(?P<not>not )?{_ACTION}(?:\s*(?::|$)| (?:were|are) (?:those )?"
    rf"| {_ITEM}\s*(?::|$)|(?= {_ITEM} (?:were|are|had|have|must|should|needed|included|met)\b))"
)
# Any verb will do where it is plain that the sentence is "do this to the row if …".
_ANY_ORDER = re.compile(
    r"(?i)(?P<not>do not |don['’]t "
    rf"|never )?(?P<action>[a-z]+) {_GENERIC}(?: \w+)?{_TARGET}(?=,? {_IF})"
)
_ANY_STATE = re.compile(
    rf"(?i)(?P<subject>(?:an? |the |any )?(?:\w+ )?{_ITEM}) (?:is|are|counts? as|(?:should"
    r"|must|will) be|needs?"
    r"|requires?|violates?|breaks?|go(?:es)? to"
    rf"|gets?)(?P<not> not)? (?P<action>[\w -]{{1,40}}?)(?=,? {_IF})"
)


@dataclass(frozen=True)
class Verdict:
    family: Family
    action: str
    """As the text words it."""
    is_denied: bool
    rest: str
    """Which rows it is for: the sentence without the verdict."""
    is_heading: bool = False


def verdict_of(sentence: str) -> Verdict | None:
    if is_too_long(sentence):
        return None
    text = protect(sentence.strip().rstrip(".!"))
    text = text[found.end() :] if (found := _OPENER.match(text)) else text
    if found := _HEADING.match(text):
        word = found["action"].lower()
        family: Family = "drop" if re.match("excl|non|inel", word) else "keep"
        family = "allow" if re.match("exce|exem", word) else family
        rest = re.sub(r"^(?:\s*[–—-] |\s*:| that\b)", "", reveal(text[found.end() :])).strip()
        return Verdict(family, word, False, rest, is_heading=True)
    if found := _PURPOSE.match(text):
        inner = re.search(_ACTION, found[0].lower())
        return _verdict(inner["action"] if inner else "eligible", False, text[found.end() :])
    if fronted := re.match(r"(?i)((?:if|when|unless) .+)(?:,? then |, )(.+)", text):
        condition, outcome = fronted.groups()
        return _stated(f"{outcome} {condition[0].lower()}{condition[1:]}")
    return _stated(text)


def sentences_of(text: str) -> list[str]:
    """A sentence that gives two verdicts, as "Keep A, but drop B" does, counts as two."""
    sentences = []
    for sentence in split_sentences(text):
        for join in re.finditer(
            r"(?:;|,? (?:and|but|while|whereas|otherwise)\b),? ", protect(sentence[:1_000])
        ):
            first, second = verdict_of(sentence[: join.start()]), verdict_of(sentence[join.end() :])
            if first and second and first.rest and second.rest and first.action != second.action:
                is_new = (first.family, first.is_denied) != (second.family, second.is_denied)
                if is_new and not re.search(
                    r"(?i)(?:^|\bif )(?:it|they) \w+ ", sentence[join.end() :][:12]
                ):
                    sentences.append(sentence[: join.start()])
                    sentence = sentence[join.end() :]
                    break
        sentences.append(sentence)
    return sentences


def _stated(text: str) -> Verdict | None:
    if (found := _FRONTED.match(text)) and (
        ":" in found[0]
        or found.end() == len(text)
        or found["action"].lower().endswith(("ed", "ble", "valid", "relevant"))
    ):
        return _verdict(found["action"], bool(found["not"]), text[found.end() :], heading=True)
    if found := _WISH.match(text):
        return _verdict("include", bool(found["not"]), text[found.end() :])
    opening = _ORDER.match(text)
    order = _order(opening, text[opening.end() :]) if opening else None
    for found in (*_PASSIVE.finditer(text), *_QUALIFIES.finditer(text)):
        subject, rest = text[: found.start()].rstrip(" ,"), text[found.end() :]
        is_inner = re.search(
            r"(?i)\b(?:that|which|who|and|or|but)$|\b(?:if|unless|when)\b", subject
        )
        is_plain_fact = _family(found["action"]) == "flag" and not _is_order_to_flag(found, subject)
        is_in_order = order and re.search(r"(?i)\b(?:that|which|who|where|whose)\b", subject)
        if not (is_inner or is_in_order or is_plain_fact):
            is_denied = bool(found["not"] or found.groupdict().get("modal_not"))
            return _verdict(found["action"], is_denied, subject + rest)
    if order:
        return order
    if found := _CLASSED.fullmatch(text):
        return _verdict(found["action"], bool(found["not"]), found["subject"])
    if found := _ANY_STATE.match(text):
        rest = found["subject"] + text[found.end() :]
        is_demand = re.search(
            r"(?i)(?:must|should) be \w+ (?:in|by|on|with)|unless|except", text[: found.end() + 8]
        )
        return None if is_demand else _verdict(found["action"], bool(found["not"]), rest)
    if (found := _ANY_ORDER.match(text)) and found["action"].lower() not in v.DETERMINERS:
        is_verb = not found["action"].endswith(("s", "ed", "ing", "al", "ive"))
        has_object = re.match(r"(?i)\w+ (?:an?|the|any|it|them)\b", text[found.start("action") :])
        if is_verb and has_object:
            return _verdict(found["action"], bool(found["not"]), text[found.end() :])
    return None


def _is_order_to_flag(found: re.Match[str], subject: str) -> bool:
    """ "Spam is removed" gives a verdict, while "the parcel was sent" gives a fact."""
    is_future = re.match(r"(?i)will|should|must|shall|get", found[0])
    is_plain = re.match(r"(?i)remov|flag|escalat|ban|delet|hid|block|suspend", found["action"])
    has_condition = re.match(rf"(?i),? {_IF}|\s*:", found.string[found.end() :])
    is_row = re.search(rf"(?i)\b{_ITEM}\b", subject)
    if found["action"].lower() in ("reported", "treated", "sent", "investigated", "classified"):
        return bool(has_condition and is_row)
    is_present = not re.match(r"(?i)was|were", found[0]) and not re.match(r"(?i)the ", subject)
    return bool(has_condition or (is_plain and (is_future or is_present)) or (is_row and is_future))


def _order(found: re.Match[str], rest: str) -> Verdict | None:
    action = found["action"].lower()
    is_past = action.endswith(("ed", "kept", "sent", "paid", "ble", "valid", "relevant"))
    rest = re.sub(rf"(?i)^{_TARGET}(?= (?:any|all|every)\b|,? {_IF}|\s*:)", "", rest)
    rest = re.sub(rf"(?i)^( {_GENERIC}){_TARGET}(?=,? {_IF}|\s*:)", r"\1", rest)
    is_conditional = re.match(rf"(?i),? {_IF}|\s*:", rest)
    if not found["we"]:
        names_rows = re.match(
            rf"(?i)(?: [\w,-]+){{0,3}}? (?:{_ITEM}|anything|those|it|them)\b", rest
        )
        is_plain = re.match(_PLAIN_ORDERS, action)
        is_noun = re.match(r"(?i) (?:of|is|are|was|were|must)\b", rest) or (
            not is_plain and re.match(r"(?i) (?:request|letter)s?\b", rest)
        )
        if not (is_conditional or ((names_rows or is_plain) and not is_past and not is_noun)):
            return None
    if _family(action) == "flag" and re.match(
        r"rout|send|forward|escalat|refer|assign|mark|tag", action
    ):
        rest = re.sub(
            r"(?i) (?:to (?:the |an? )?(?:\w+ )?(?:team|manager|desk|queue)|as \w+)$", "", rest
        )
    return _verdict(action, bool(found["not"]), rest)


def _family(action: str) -> Family:
    if re.match(rf"(?i){_FORBIDDEN}|acceptable", action):
        return "allow"
    if action.lower().startswith("qualif"):
        return "keep"
    matches = (name for name, stems in _ACTIONS.items() if re.match(f"(?i){stems}", action))
    return next(matches, "flag")


def _verdict(action: str, is_denied: bool, rest: str, *, heading: bool = False) -> Verdict:
    is_denied ^= bool(re.match(rf"(?i){_FORBIDDEN}", action))
    rest = reveal(rest).strip(" ,")
    is_heading = not rest.strip(":") or (heading and not rest)
    return Verdict(
        _family(action), action.lower(), is_denied, rest.removeprefix(":").strip(), is_heading
    )
