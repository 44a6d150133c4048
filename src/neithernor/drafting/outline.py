"""The shape of a text: its paragraphs, and its bulleted, numbered and nested lists."""

import re
from dataclasses import dataclass, field

from neithernor.drafting.words import protect, reveal
from neithernor.errors import RowError
from neithernor.records.text import normal_wording

MAX_NESTING = 12
_LABEL = r"\d{1,2}(?:\.\d{1,2})*|[a-z]|[ivx]{1,4}|[A-Z]|[IVX]{1,4}|(?:IC|EC|I|E|C)-?\d{1,2}"
_MARKER = re.compile(
    rf"(?:[-*+–—o](?=\s)|-(?=[A-Za-z])|[•◦▪■□●○·‣⁃➢►✓✔✗✘\uf0b7\uf0a7]|\((?:{_LABEL})\)"
    rf"|(?:{_LABEL})\)"
    rf"|(?:{_LABEL})\.(?=\s|[A-Z][a-z])|(?P<decimal>\d\.\d{{1,2}})(?=\s)|(?:IC|EC|I"
    rf"|E)-?\d{{1,2}}:?(?=\s))"
    r"\s*(?:\[[ xX]\]\s*)?"
)
_INLINE_MARKER = re.compile(r"(?:^|(?<=[\s:\x01]))\(?(\d{1,2}|[a-h]|[ivx]{1,4})\)\s*")
_COUNTING = (
    [str(number) for number in range(1, 100)],
    list("abcdefgh"),
    ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x"],
)
_TRAILING = re.compile(r"(?i)(?:[,;.]? (and/or|and|or)|[,;])[,;.]?$")
_LEADING = re.compile(r"(?i)(and/or|and|or)\b[,:]? ?")
_EMPHASIS = re.compile(r"\*\*|__|`|^#+ ")


@dataclass
class Item:
    text: str
    style: str = ""
    """What kind of bullet or number it has. A paragraph has none."""
    indent: int = 0
    is_title: bool = False
    children: list["Item"] = field(default_factory=list)
    conjunction: str = ""
    """The "and" or "or" that joins it to the item after it."""


def outline(text: str) -> list[Item]:
    top = Item("", indent=-1)
    path = [top]
    for item, follows_gap in _lines(text):
        while len(path) > 1 and not _belongs_under(item, path, follows_gap):
            path.pop()
        if len(path) > MAX_NESTING:
            raise RowError(f"its lists are nested over {MAX_NESTING} deep. Flatten them")
        path[-1].children.append(item)
        path.append(item)
    return _with_conjunctions(top.children)


def _lines(text: str) -> list[tuple[Item, bool]]:
    """Each bullet or paragraph, its wrapped lines joined, and whether it follows a blank line."""
    lines: list[tuple[Item, bool]] = []
    follows_gap, previous = True, ""
    for line in text.expandtabs(4).splitlines():
        words = normal_wording(line)
        if not re.search(r"\w", words):
            follows_gap = True
            continue
        indent = len(line) - len(line.lstrip())
        is_title = words.startswith("#")
        words = _EMPHASIS.sub("", words)
        marker = _MARKER.match(words)
        if marker and marker["decimal"] and not (lines and "1" in lines[-1][0].style):
            marker = marker if words[marker.end() :].istitle() else None  # "2.5 mg" is no item.
        if not (marker or follows_gap or is_title) and _goes_on(
            lines[-1][0], previous, words, indent
        ):
            lines[-1][0].text += " " + words
        elif marker:
            style = _style(marker[0].strip(), [item for item, _ in lines[-1:]])
            lines.append((Item(words[marker.end() :], style, indent, is_title), follows_gap))
        else:
            lines.append((Item(words, "", indent, is_title), follows_gap))
        follows_gap, previous = False, words
    return [(item, gap) for item, gap in lines if item.text]


def _goes_on(item: Item, previous: str, line: str, indent: int) -> bool:
    if item.is_title or previous.endswith(":") or re.fullmatch(r"(?i)and|or", line):
        return False
    if re.fullmatch(r"(?i)and|or|(?:in|ex)clu\w+(?: criteria)?", previous):
        return False
    is_cut_short = re.search(r"\b(?:the|an?|of|in|to|with|for|by|from|on|that|is|are)$", previous)
    if is_cut_short or (item.style and indent > item.indent + 1):
        return True
    is_long = len(previous) > 45 and not previous.endswith((".", ";"))
    starts_small = line[0].islower() or not line[0].isalpha()
    return starts_small and (is_long or (bool(item.style) and indent > item.indent))


def _style(marker: str, before: list[Item]) -> str:
    if marker.strip("().").lower() in ("i", "v", "x") and before and "a" in before[0].style.lower():
        is_first_numeral = before[0].text.endswith(":")
        if not is_first_numeral:
            return before[0].style
    style = re.sub(r"\d+", "1", re.sub(r"\[.\]", "", marker).strip())
    style = re.sub(r"^(\(?)[ivx]+(?=[.)])", r"\1i", style)
    style = re.sub(r"^(\(?)[IVX]+(?=[.)])", r"\1I", style)
    return re.sub(r"[A-HJ-Z](?=[.)])", "A", re.sub(r"[a-hj-z](?=[.)])", "a", style))


def _belongs_under(item: Item, path: list[Item], follows_gap: bool) -> bool:
    parent = path[-1]
    leads_in = parent.text.endswith(":") or bool(re.search(r"(?i)\bfollowing\b", parent.text))
    if item.is_title:
        return False
    if re.fullmatch(r"(?i)and|or", item.text):
        return bool(parent.children) and item.indent >= parent.children[0].indent
    if not item.style:
        if parent.style or not leads_in:
            return leads_in and item.indent > parent.indent + 1
        is_plain_list = not any(child.style for child in parent.children)
        is_next_lead = item.text.endswith(":") and bool(parent.children)
        return is_plain_list and not is_next_lead and not (follows_gap and parent.children)
    if not parent.style:
        return (
            not re.fullmatch(r"(?i)and|or", parent.text)
            and (
                not parent.children
                or leads_in
                or not follows_gap
                or parent.children[-1].style != ""
            )
            and (len(path) == 2 or leads_in)
        )
    if abs(item.indent - parent.indent) > 1:
        return item.indent > parent.indent
    return all(item.style != above.style for above in path[1:]) and (
        leads_in or parent.style[-1] in ".)" or parent.is_title
    )


def _with_conjunctions(items: list[Item]) -> list[Item]:
    """Moves each "and" or "or" between two items out of their text."""
    kept: list[Item] = []
    for item in items:
        leading = _LEADING.match(item.text)
        if leading and kept and (item.style or leading.end() == len(item.text)):
            kept[-1].conjunction = leading[1].lower().removeprefix("and/")
            item.text = item.text[leading.end() :]
        if trailing := _TRAILING.search(item.text):
            item.conjunction = (trailing[1] or "").lower().removeprefix("and/")
            item.text = item.text[: trailing.start()]
        item.children = _with_conjunctions(item.children)
        kept += [item] if item.text else item.children
    return kept


def numbered_inline(text: str) -> tuple[str, list[Item]] | None:
    """A list within a sentence, as in "if (1) …, (2) … or (3) …": its lead and its items."""
    markers = list(_INLINE_MARKER.finditer(text))
    for labels in _COUNTING:
        run: list[re.Match[str]] = []
        for marker in markers:
            is_outside = text.count("(", 0, marker.start()) <= text.count(")", 0, marker.start())
            if is_outside and marker[1] in labels[len(run) : len(run) + 1]:
                run.append(marker)
        if len(run) > 1:
            ends = [marker.start() for marker in run[1:]] + [len(text)]
            items = [
                Item(text[m.end() : end].strip(), "1") for m, end in zip(run, ends, strict=True)
            ]
            return text[: run[0].start()].strip(), _with_conjunctions(items)
    return None


def split_outside_brackets(text: str, separator: str) -> list[Item]:
    parts = [reveal(part).strip() for part in re.split(separator, protect(text))]
    return _with_conjunctions([Item(part, "1") for part in parts if part])
