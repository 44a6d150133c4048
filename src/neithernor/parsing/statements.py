"""Finds lists of labelled statements in a question's text."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from neithernor.parsing.labels import DIGITS, SCHEMES, with_plain_numerals
from neithernor.sentences import is_abbreviation

_MOST_LISTS = 8
_STOP = r"[.:|–—-]"
_NOUN = "statement|scenario|conclusion|assumption|argument|claim|proposition|sentence|case|pair"
_LABEL = r"(?:\d{1,2}|[ivx]{2,5}|[a-z])"
# Every repeat is bounded, so a scan takes time in proportion to the text.
_MARKER = re.compile(
    rf"""(?<![^\s.:;,?!*]) (?<!\d[.,:]) \*{{0,2}} (?:
        (?P<role>assertion|reason)(?:ing)?\ ?
        (?: [(\[][ar][)\]]\ ?{_STOP}{{0,2}} | [-–\ ]?[ar]\ ?{_STOP}{{1,2}} | {_STOP}{{1,2}} )
      | (?: (?P<noun>{_NOUN}|[spc](?=[-_]?\d)) \ ?[-–—_\#]?\ ? )?
        (?P<open>[(\[]\ ?)? (?P<label>{_LABEL}) (?!\w)
        (?:\ ?\((?:assertion|reason)\))?
        (?P<close> \ ?[)\]](?:\ ?[.:|])? | \ ?(?:[.:](?!\d|[a-z]\.)-?|\|) | \ ?[–—-](?=\s)
          | (?(noun) (?:[–—-]|(?=\s{{1,3}}(?-i:[A-Z]))) | (?=[\ \t]) ) )
    ) \*{{0,2}}""",
    re.IGNORECASE | re.VERBOSE,
)
# What stands around a label that is mentioned, as in "World War I." or "(A) and (R)".
_BEFORE_MENTION = re.compile(
    r"(?:\b(?:war|type|class|phase|stage|figure|table|equation|article|section|as|is|of|to|than|by"
    r"|fig\.|eq\.|no\.|vol\.|pp?\.|vitamin)"
    r"|[=+×<>/]) $",
    re.IGNORECASE,
)
_AFTER_MENTION = re.compile(r" ?(?:[,&]|(?:and|or|is|are|only)\b)")
_TRAILING_JOIN = re.compile(r"(?:[,;] ?(?:and|or)?|\b(?:and|BECAUSE)|(?<=[.\n])\s?[Bb]ecause)$")

_BULLET = re.compile(
    r"^[ \t]{0,9}[-*+–—·o](?=[ \t])|(?:^[ \t]{0,9}|(?<=[\s:.;]))[•●○◦▪■□‣⁃➢►✓]", re.M
)

_SENTENCE_START = re.compile(r"(?<=[.?!])[ \t]{1,9}(?=\S)|(?<=\n)[ \t]{0,9}(?=\S)")
_ASKS = (
    r"(?:which|how\s+many|what|select|choose|pick|identify|mark|tick|find|decide|indicate|state)\b"
)
_CLOSING_SENTENCE = re.compile(
    rf"{_ASKS}|(?:codes?|options?|answers?|choices)\s?(?::|$)|the (?:in)?correct \w+"
    r"|(?:of|among|from|in|for|based on|using)\b[^.?\n]{0,40}\b(?:above|these|which|codes?)\b"
    r"[^.\n]{0,200}(?:\?|:|\b(?:choose|select|which|correct|true)\b)|[^.?\n]{1,300}\?",
    re.IGNORECASE,
)
_CLOSING_UNPUNCTUATED = re.compile(
    r"(?<=\s)(?:(?:For|In|Of|Among|From) (?:which|the above|these|the light)|Which|How many"
    r"|(?:To|In|For|Of|With|If|As|Under|From|According|By|On) [^.?]{0,200}\b(?:which|how many) of"
    r"|(?:Select|Choose|Identify) the|Codes? ?:|(?<=, )(?:the (?:total )?number of|how many)"
    r"|(?i:(?:which|how many) (?:one )?of the(?:se| above| following| given| \w+ given)"
    r"|(?:select|choose) the (?:in)?correct))"
)


@dataclass(frozen=True)
class StatementList:
    lead: str
    statements: tuple[str, ...]
    closing: str
    scheme: tuple[str, ...]
    noun: str
    """What the labels call each statement, such as `scenario`. May be empty."""
    is_bulleted: bool = False


@dataclass(frozen=True)
class _Marker:
    start: int
    end: int
    label: str
    noun: str
    style: tuple[str, ...]
    strength: int
    """How much its surroundings suggest that a statement starts here."""


def find_lists(text: str) -> Iterator[StatementList]:
    """Yields the text's possible lists of statements, the likeliest first."""
    text = with_plain_numerals(text)
    groups: dict[tuple[int, bool, tuple[str, ...]], list[tuple[int, _Marker]]] = defaultdict(list)
    for marker in _markers(text):
        for number, scheme in enumerate(SCHEMES):
            if marker.label in scheme:
                entry = (scheme.index(marker.label), marker)
                groups[number, True, marker.style].append(entry)
                groups[number, False, ()].append(entry)
    chains = [(key, _best_chain(text, group)) for key, group in groups.items()]
    chains.sort(key=lambda found: (not found[0][1], -sum(m.strength for m in found[1])))
    distinct = dict.fromkeys(
        (key[0], version)
        for key, chain in chains
        if len(chain) > 1
        for version in _chain_variants(chain)
    )
    for number, chain in list(distinct)[:_MOST_LISTS]:
        yield from _listed(text, chain, SCHEMES[number])
    if bullets := _bullets(text):
        for found in _listed(text, bullets, DIGITS):
            # A line of its own between two bullets starts another list, and either may be meant.
            bodies = (text[one.end : after.start].strip() for one, after in pairwise(bullets))
            if not any(re.search(r"\n[A-Z]|:$", body) for body in bodies):
                yield replace(found, is_bulleted=True)


def _listed(
    text: str, chain: tuple[_Marker, ...], scheme: tuple[str, ...]
) -> Iterator[StatementList]:
    bodies = [text[marker.end : after.start] for marker, after in pairwise(chain)]
    one_line_each = all("\n" not in body.strip() and "\n" in body for body in bodies)
    last, closing = _split_closing(text[chain[-1].end :].strip(), one_line_each)
    statements = tuple(map(_tidy, [*bodies, last]))
    ends_in_the_question = last.endswith("?") and not bodies[0].rstrip().endswith("?")
    if all(statements) and not ends_in_the_question:
        lead = text[: chain[0].start].strip()
        yield StatementList(lead, statements, closing, scheme, chain[0].noun)


def _bullets(text: str) -> tuple[_Marker, ...]:
    """Finds bullets to number 1, 2, 3. There are none if some are nested in others."""
    found = list(_BULLET.finditer(text))
    if not 1 < len(found) <= len(DIGITS) or len({bullet[0] for bullet in found}) > 1:
        return ()
    return tuple(_Marker(*bullet.span(), "", "", (), 0) for bullet in found)


def _markers(text: str) -> Iterator[_Marker]:
    for match in _MARKER.finditer(text):
        before = text[max(0, match.start() - 20) : match.start()]
        previous = before.rstrip(" \t")[-1:]
        opens_line = previous in ("", "\n")
        noun = (match["role"] or match["noun"] or "").lower()
        close = (match["close"] or "").strip()
        if not (close or noun) and (match["open"] or not opens_line):
            continue
        signs = [
            (2, opens_line),
            (1, not opens_line and previous in ".:;?!"),
            (1, match[0].endswith((":", "|"))),
            (-3, not close and not match["role"]),
            (-2, _BEFORE_MENTION.search(before)),
            (-2, _AFTER_MENTION.match(text, match.end())),
        ]
        strength = 3 + sum(weight for weight, is_present in signs if is_present)
        label = match["label"] or noun[0]
        style = () if match["role"] else (noun, match["open"] or "", close, str(label.isupper()))
        yield _Marker(match.start(), match.end(), label.lower(), noun, style, strength)


def _best_chain(text: str, group: list[tuple[int, _Marker]]) -> tuple[_Marker, ...]:
    """The longest run 1, 2, 3, ... and, of those, the strongest. Later markers win ties."""
    best: list[tuple[int, tuple[_Marker, ...]]] = [(0, ())]
    ends = [marker.start for _, marker in group[1:]] + [len(text)]
    for (place, marker), end in zip(group, ends, strict=True):
        if place < len(best) and text[marker.end : end].strip():
            total, chain = best[place][0] + marker.strength, (*best[place][1], marker)
            if place + 1 == len(best) or total >= best[place + 1][0]:
                best[place + 1 : place + 2] = [(total, chain)]
    return best[-1][1]


def _chain_variants(chain: tuple[_Marker, ...]) -> list[tuple[_Marker, ...]]:
    """The chain, and a shorter one if its last marker may be a number that ends a sentence."""
    is_doubtful = len(chain) > 2 and chain[-1].strength < min(m.strength for m in chain[1:-1])
    return [chain[:-1], chain] if is_doubtful else [chain]


def _split_closing(tail: str, one_line_each: bool) -> tuple[str, str]:
    """Splits the text after the last label into that statement and the closing question."""
    starts = [len(tail)]
    if unpunctuated := _CLOSING_UNPUNCTUATED.search(tail):
        starts.append(unpunctuated.start())
    for gap in _SENTENCE_START.finditer(tail, 0, min(starts) + 1):
        if is_abbreviation(tail, gap.start() - 1):
            continue
        new_line = tail[gap.start() - 1] == "\n" and not tail[gap.end()].islower()
        if (new_line and one_line_each) or _CLOSING_SENTENCE.match(tail, gap.end()):
            starts.append(gap.end())
            break
    return tail[: min(starts)], tail[min(starts) :].strip()


def _tidy(statement: str) -> str:
    """Joins wrapped lines, but leaves the lines of code alone."""
    lines = [line.rstrip() for line in statement.strip().splitlines() if line.strip()]
    is_code = any(line[0] in " \t" or line[-1] in "{};" for line in lines[1:])
    text = "\n".join(lines) if is_code else " ".join(statement.split())
    join = _TRAILING_JOIN.search(text, max(1, len(text) - 10))
    return text[: join.start()].rstrip() if join and not is_code else text
