"""Turns a range, a span between dates or a sum in plain words into values and a comparison.

A model gets such atoms wrong, though it reads the numbers in them well. The patterns are matched
against the wording with `#` in place of each number and `@` in place of each date.
"""

import re
from collections.abc import Sequence

from neithernor.errors import RunError, warn
from neithernor.quantities.amounts import measure_of
from neithernor.quantities.mentions import dates_in, moments_in
from neithernor.quantities.numbers import NUMBER, amount_of, is_money
from neithernor.records.claim import ValueQuestion

Rewritten = tuple[dict[str, ValueQuestion], str]
"""The values to read, by name, and the comparison over them."""
MOST_WORDS_REFUSED = 16
"""A longer atom says much else, so it stays with the model, with a warning."""

_SIGNS = {
    "at least|no less than": ">=",
    "at most|up to|within|no (?:more|later) than": "<=",
    "over|above|exceeds?|(?:more|greater|older|later) than": ">",
    "under|below|(?:less|fewer|younger) than": "<",
}
_BOUND = f"(?:{'|'.join(_SIGNS)}) #"
_LIMIT = rf"(?:{_BOUND}|# or (?:more|less))"
_RANGE = (
    rf"(?:between (?:the ages of )?# and #|(?:from |between |of )?#(?: to | through | ?[-–] ?)#"
    rf"|{_BOUND},? (?:and|but) {_BOUND})"
)
_TEST = rf"(?P<test>{_RANGE})(?: of age)?,?(?: \(?inclusive\)?)?"
_AMOUNT_TEST = rf"(?P<test>{_RANGE}|{_LIMIT})"
# Words with no logic among them.
_WORD = r"(?!(?:and|or|not|no|never|but|unless|if|with|who|that|which)\b|\w+n't)[\w'’-]+"
_NOUN, _CLAUSE = rf"{_WORD}(?: {_WORD}){{0,4}}?", rf"{_WORD}(?: {_WORD}){{1,9}}?"
_IS = "(?:is|are|was|were)"
_PERSON = re.compile(
    r"(?i)\b(?:patient|applicant|claimant|person|customer|writer|author|user|child|employee|student"
    r"|participant|driver|he|she|they|you)s?$"
)
_RANGES = [
    rf"(?:(?P<who>{_NOUN})(?: {_IS}|'s) )?(?P<aged>age[ds]?(?: is|:)? ){_TEST}",
    rf"{_IS} (?P<who>you|he|she|they|the {_NOUN}) (?P<aged>aged )?{_TEST}",
    rf"(?P<who>{_NOUN}) {_IS} {_TEST}",
    rf"(?P<who>{_NOUN}) (?:has|have) an? (?P<measure>{_NOUN}) {_TEST}",
    rf"(?P<who>the {_NOUN}) (?P<verb>cost|weigh|earn|pay|owe)s {_TEST}",
    rf"(?P<measure>(?-i:[A-Z]{{2,5}})) {_TEST}",
]
_SUMS = [
    rf"(?:do(?:es)? )?(?P<what>{_NOUN}) (?:adds? up to|sums? to|totals?|together(?: {_IS})?"
    rf"|combined(?: {_IS})?) {_AMOUNT_TEST}",
    rf"the (?:sum|total)(?: amount| value)? of (?P<what>{_NOUN}) (?:{_IS} )?{_AMOUNT_TEST}",
]
_MONEY = rf"(?:{_IS} )?the (?P<total>total |combined )?(?P<what>{_NOUN}) (?:{_IS} )?{_AMOUNT_TEST}"
_SPAN = (
    rf"(?P<event>{_CLAUSE}) (?P<test>{_BOUND})"
    rf"(?: (?P<direction>of|after|from|since|before) (?P<anchor>{_NOUN}))?"
)
_PERIOD = rf"(?P<event>{_CLAUSE}) (?:between|from) @ (?:and|to) @"
_UNSAFE = {
    "a range": rf"(?:age[ds]?|{_IS}|of|from) #(?: to | ?[-–] ?)#|# to #|#( ?\S+) to #\1"
    rf"|between [#@](?: ?\w+)? and [#@]|{_BOUND},? (?:and|but) {_BOUND}",
    "a span between dates": r"within # (?:of|after|from|before)\b",
    "a sum": rf"(?:adds? up|sum of|combined|altogether).*{_LIMIT}|{_LIMIT} (?:in total|altogether)",
}
_EXAMPLES = {
    "a range": ("age: {ask: 'How old is the applicant?', type: number}", "18 <= age <= 65"),
    "a span between dates": (
        "bought: {ask: 'When was it bought?', type: date}, "
        "returned: {ask: 'When was it returned?', type: date}",
        "returned - bought <= 30 days",
    ),
    "a sum": ("claims: {ask: 'What amount is claimed?', type: number}", "sum(claims) > 1000"),
}


class _Wording:
    """An atom's wording as a `pattern`, with `#` for each number and `@` for each date."""

    def __init__(self, wording: str) -> None:
        text = re.sub("[#@]", "_", wording).rstrip(".?; ").replace("’", "'")
        self.dates = dates_in(text)
        for date in reversed(self.dates):
            text = f"{text[: date.start]}@{text[date.end :]}"
        self.pattern = NUMBER.sub("#", text)
        self.numbers = [found[0] for found in NUMBER.finditer(text)]
        self.amounts = list(filter(None, map(amount_of, self.numbers)))

    def match(self, patterns: Sequence[str]) -> dict[str, str] | None:
        """The groups of the first pattern that matches."""
        matches = (re.fullmatch(pattern, self.pattern, re.IGNORECASE) for pattern in patterns)
        return next((found.groupdict("") for found in matches if found), None)

    def is_harmless(self, found: re.Match[str]) -> bool:
        """Whether it only looks unsafe, as "one to one" and "within 5 miles of" do."""
        at = self.pattern.count("#", 0, found.start())
        ends = list(filter(None, map(amount_of, self.numbers[at : at + found[0].count("#")])))
        if found[0].lower().startswith("within") and len(ends) == 1:
            return not ends[0].is_span
        if len(ends) != 2 or re.search(_BOUND, found[0]):
            return False
        return ends[0].low >= ends[1].low and ends[0].unit in (None, ends[1].unit)


def as_comparison(name: str, wording: str) -> Rewritten | None:
    """Rewrites an atom as values and a comparison. None if it is an ordinary statement."""
    split = _Wording(wording)
    if len(wording) < 200 and len(split.amounts) == len(split.numbers):
        for read, patterns in _READERS.items():
            found = split.match(patterns)
            if found and (rewritten := read(split, found)):
                return rewritten
    for kind, pattern in _UNSAFE.items():
        matches = re.finditer(pattern, split.pattern[:1_000], re.IGNORECASE)
        if all(split.is_harmless(match) for match in matches):
            continue
        values, comparison = _EXAMPLES[kind]
        message = (
            f"the atom {name[:200]!r} holds {kind}, which a model cannot judge. Declare what to "
            f"read, as in `values: {{{values}}}`, and compare it, as in `{comparison}`. Make an "
            "atom of anything else that it says"
        )
        if len(wording.split()) <= MOST_WORDS_REFUSED:
            raise RunError(message)
        warn(message)
        break
    return None


def _range(wording: _Wording, found: dict[str, str]) -> Rewritten | None:
    who = re.sub(r"(?i)^(?:you|i)$", "the writer", found.get("who", ""))
    is_plain = all(measure_of(one.unit) in (None, "calendar") for one in wording.amounts)
    is_old = re.search(r"(?i)# of age|ages of|older|younger", wording.pattern)
    is_age = found.get("aged") or is_old or "old" in wording.numbers[-1]
    if measure := found.get("measure"):
        name = f"the {measure} of {who}" if who else f"the {measure}"
        ask = f"What is {name}?"
    elif verb := found.get("verb"):
        name, ask = f"what {who} {verb}s", f"How much does {who} {verb}?"
    elif is_age or (_PERSON.search(who) and is_plain):
        who = who or "the person"
        is_plural = who.lower().endswith(("s", "they", "children", "people", "men"))
        name, ask = f"the age of {who}", f"How old {'are' if is_plural else 'is'} {who}?"
    elif who.lower().startswith("the ") and not _PERSON.search(who):
        name, ask = who, f"What is {who}?"
    else:
        return None
    return _compared(name, ValueQuestion(ask, "number"), found["test"], wording)


def _sum(wording: _Wording, found: dict[str, str]) -> Rewritten | None:
    question = ValueQuestion(f"What is the amount of {found['what']}?", "number", several=True)
    name = f"the amounts of {found['what']}"
    return _compared(name, question, found["test"], wording, is_sum=True)


def _money(wording: _Wording, found: dict[str, str]) -> Rewritten | None:
    """Rewrites a threshold on money, since a model is often wrong about sums near a threshold."""
    has_verb = re.search(rf"(?i)\b{_IS}\b|exceed", wording.pattern)
    if not (has_verb and is_money(wording.numbers[0])):
        return None
    # Every amount is read. If there are several and no total is asked for, it is unknown.
    what = f"the {found['what']}"
    question = ValueQuestion(f"How much is {what}?", "number", several=True)
    return _compared(what, question, found["test"], wording, is_sum=bool(found["total"]))


def _span(wording: _Wording, found: dict[str, str]) -> Rewritten | None:
    """Rewrites a span of time. The text may give the two dates, or the time between them."""
    if not wording.amounts[0].is_span:
        return None
    event, anchor, direction = found["event"], found["anchor"], found["direction"].lower()
    is_within = found["test"].lower().startswith("within")
    if not is_within and direction in ("", "of"):  # as in "over 18 years of age"
        return None
    relation = "before" if direction == "before" else "after"
    gap, lead = f"the time in which {event}", "In how much time"
    if anchor:
        gap = f"the time {relation} {anchor} at which {event}"
        lead = f"How long {relation} {anchor}"
    values = {gap: ValueQuestion(_asked(lead, event), "number")}
    subject = f"`{gap}`"
    if anchor:
        start, end = f"the date of {anchor}", f"the date on which {event}"
        values[start] = ValueQuestion(f"What is the date of {anchor}?", "date")
        values[end] = ValueQuestion(_asked("On what date", event), "date")
        later, earlier = (start, end) if direction == "before" else (end, start)
        subject = f"coalesce(`{later}` - `{earlier}`, {subject})"
    ((sign, limit),) = _tests(found["test"], wording)
    if sign.startswith(">"):
        return values, f"{subject} {sign} {limit}"
    earliest = f"-{limit}" if direction == "of" else "0 days"
    return values, f"{earliest} <= {subject} {sign} {limit}"


def _period(wording: _Wording, found: dict[str, str]) -> Rewritten | None:
    ends = [set(moments_in(date.words).values()) for date in wording.dates]
    if any(len(moments) != 1 for moments in ends):
        return None
    name = f"the date on which {found['event']}"
    first, last = (moments.pop().iso for moments in ends)
    question = ValueQuestion(_asked("On what date", found["event"]), "date")
    return {name: question}, f"{first} <= `{name}` <= {last}"


_READERS = {_sum: _SUMS, _money: [_MONEY], _range: _RANGES, _span: [_SPAN], _period: [_PERIOD]}


def _asked(lead: str, event: str) -> str:
    if re.match(rf"(?i)(?:{_IS}|did|do|does|has|have|will) ", event):
        return f"{lead} {event[0].lower()}{event[1:]}?"
    return f"{lead} does this happen: {event}?"


def _compared(
    name: str, question: ValueQuestion, test: str, wording: _Wording, *, is_sum: bool = False
) -> Rewritten | None:
    subject = f"sum(`{name}`)" if is_sum else f"`{name}`"
    tests = sorted(_tests(test, wording), key=lambda one: one[0].startswith("<"))
    if len(tests) == 1:
        return {name: question}, f"{subject} {tests[0][0]} {tests[0][1]}"
    (above, low), (below, high) = tests
    if above[0] == below[0]:
        return None
    return {name: question}, f"{low} {above.replace('>', '<')} {subject} {below} {high}"


def _tests(test: str, wording: _Wording) -> list[tuple[str, str]]:
    """Each sign with its constant. In "2 to 3 million" or "2 to 3 years", the 2 gets that word."""
    signs = [
        sign
        for bound in re.findall(_BOUND, test, re.IGNORECASE)
        for words, sign in _SIGNS.items()
        if re.fullmatch(f"(?:{words}) #", bound, re.IGNORECASE)
    ]
    signs = signs or {"# or more": [">="], "# or less": ["<="]}.get(test.lower(), [">=", "<="])
    numbers = list(wording.numbers)
    end = re.fullmatch(r"\W*[\d.,]+(.*)", numbers[-1])
    if len(numbers) == 2 and end and numbers[0][-1].isdecimal():
        scaled, last = amount_of(numbers[0] + end[1]), wording.amounts[-1]
        if scaled and scaled.low <= last.low:
            numbers[0] += end[1]
    return list(zip(signs, map(_constant, numbers), strict=True))


def _constant(words: str) -> str:
    amount = amount_of(words)
    assert amount
    if amount.is_percent:
        return f"{float(amount.low * 100):.15g}%"
    if amount.currency == "$":
        return f"${float(amount.low):.15g}"
    return f"{float(amount.low):.15g} {amount.unit or amount.currency}".strip()
