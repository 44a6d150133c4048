"""Reads a text's outline: its headings, paragraphs, tables and nested lists."""

import difflib
import re
from dataclasses import dataclass, field, replace
from itertools import groupby, zip_longest

from neithernor.drafting import phrases
from neithernor.errors import RowError
from neithernor.records.text import normal_wording
from neithernor.sentences import split_sentences

MAX_CHARACTERS = 50_000
MAX_SENTENCE_CHARACTERS = 4_000
MAX_NESTING = 12
LIST = "\ue000"
"""Stands in a lead-in at the place of its items."""
QUANTIFIER = (
    r"(?i)\(?\b(?P<bound>at least |at most |no more than |exactly |only )?"
    r"(?P<count>all|each|both|any|either|none|neither|one|two|three|four|\d)(?: one)?(?: or more)?"
    rf"(?:(?: of)? (?:the (?:following|below)s?|these)[^,:{LIST}]*| of| must apply)?\)?:? ?"
    rf"(?={LIST}|$)"
)
_INCLUDING = ("inclusion", "include", "included", "eligibility", "eligible", "requirements")
_EXCLUDING = ("exclusion", "exclude", "excluded", "contraindications", "disqualifiers")
_LABEL = r"\d{1,2}(?:\.\d{1,2})*|[a-zA-Z]|[ivx]{1,4}|[IVX]{1,4}"
_MARKER = re.compile(
    rf"([-*+–—o](?=\s)|-(?=[A-Za-z])|[•◦▪■□●○·‣⁃➢►✓✔✗✘\uf0b7\uf0a7]|\(?(?:{_LABEL})\)"
    rf"|(?:{_LABEL})\.(?=\s|[A-Z][a-z])|\d\.\d{{1,2}}(?=\s(?!m?[gl]\b))|[IE]C?-?\d{{1,2}}[:.]?(?=\s))"
    r"\s*(?:\[[ xX]\]\s*)?"
)
_TABLE_ROW = re.compile(rf"(?!\s*{_MARKER.pattern}).*\t|.*\|")
_INLINE_MARKER = re.compile(r"(?:^|(?<=[\s:]))\(?(?:\d{1,2}|[a-h]|[ivx]{1,4})\)\s")
_TRAILING = re.compile(r"(?i)(?:[,;.]? (?:and/)?(and|or)|[,;])[,;.]?$")
_LEADING = re.compile(r"(?i)(?:and/)?(and|or)\b[,:]? ?")
_EMPHASIS = re.compile(r"\*\*|__|`|^#+ ")


@dataclass
class Item:
    """A heading, a paragraph or a list item."""

    text: str
    style: str = ""
    """What kind of bullet or number it has. A paragraph has none."""
    indent: int = 0
    is_title: bool = False
    follows_gap: bool = False
    children: list["Item"] = field(default_factory=list)
    conjunction: str = ""
    """The "and" or "or" that joins it to the item after it."""

    @property
    def words(self) -> str:
        """Its text with no contractions, and with `LIST` where its items belong."""
        text = phrases.trimmed(phrases.without_contractions(self.text.replace(LIST, "")))
        pointer = phrases.find(r"the following(?:(?=,)| \w+(?=,| (?:can|may|will|is|are) ))", text)
        place = pointer.end() if pointer and " are true" not in text else len(text)
        return f"{text[:place]} {LIST}{text[place:]}".lstrip() if self.children else text

    @property
    def leads_in(self) -> bool:
        return self.text.endswith(":") or " following" in self.text


def outline(text: str) -> list[Item]:
    if len(text) > MAX_CHARACTERS:
        raise RowError(f"it is over {MAX_CHARACTERS:,} characters. Give only the criteria")
    if "\0" in text:
        raise RowError("it is not plain text. Save it as a .txt file in UTF-8")
    top = Item("", indent=-1)
    path = [top]
    for item in _items(_with_tables_as_lists(text.splitlines())):
        while len(path) > 1 and not _belongs_under(item, path):
            path.pop()
        if len(path) > MAX_NESTING:
            raise RowError(f"its lists are nested over {MAX_NESTING} deep. Flatten them")
        path[-1].children.append(item)
        path.append(item)
    return _with_conjunctions(top.children)


def sentences(item: Item) -> list[Item]:
    """The item's sentences, each with the list that follows it or that it holds."""
    *texts, last = split_sentences(item.text) or [item.text]
    if max(map(len, [*texts, last])) > MAX_SENTENCE_CHARACTERS:
        raise RowError(f"a sentence is over {MAX_SENTENCE_CHARACTERS:,} characters. Make it a list")
    found = [*(replace(item, text=text, children=[]) for text in texts), replace(item, text=last)]
    return [one if one.children else _with_inline_list(one) for one in found]


def section_of(heading: str) -> str | None:
    """Whether a heading plainly lists "inclusion" or "exclusion" criteria."""
    words = phrases.words_of(re.sub(QUANTIFIER, "", heading))
    word = " ".join(word for word in words if word not in ("criteria", "for", "reasons", "key"))
    # A slip of one letter is forgiven, but not in the first two, which tell "in" from "ex".
    alike = [known for known in (*_INCLUDING, *_EXCLUDING) if known[:2] == word[:2]]
    if close := difflib.get_close_matches(word, alike, 1, cutoff=0.9):
        return "inclusion" if close[0] in _INCLUDING else "exclusion"
    return None


def _with_inline_list(item: Item) -> Item:
    """Finds a list within a sentence, as in "if (1) …, or (2) …" and "any of: …; …"."""
    lead, *texts = _INLINE_MARKER.split(item.text)
    if len(texts) < 2 or lead.count("(") != lead.count(")"):
        lead, _, rest = item.text.partition(": ")
        is_lead_in = phrases.find(r"\b(?:if|must)$", lead) or re.search(QUANTIFIER, lead)
        if not (rest and (is_lead_in or section_of(lead))):
            return item
        has_commas = is_lead_in and ";" not in rest
        texts = phrases.split(", |(?<!,) (?=and |or )" if has_commas else ";", rest)
    items = _with_conjunctions([Item(text.strip(), "1") for text in texts])
    return replace(item, text=lead.strip(), children=items) if items and lead.strip() else item


def _with_tables_as_lists(lines: list[str]) -> list[str]:
    """Each column of a table becomes a list under its header."""
    rewritten: list[str] = []
    for is_table, group in groupby(lines, lambda line: bool(_TABLE_ROW.match(line))):
        block = list(group)
        if not is_table or len(block) == 1:
            rewritten += block
            continue
        rows = [re.split(r"[|\t]", line.strip(" ").strip("|")) for line in block]
        for at, (header, *cells) in enumerate(zip_longest(*rows, fillvalue="")):
            if not at and not section_of(header) and any(map(section_of, rows[0])):
                rewritten.append(f"# {' | '.join([header, *cells])}")  # The rows' labels.
            else:
                rewritten += ["", f"{header.rstrip(': ')}:", *(f"- {cell}" for cell in cells)]
    return rewritten


def _items(lines: list[str]) -> list[Item]:
    """Each bullet or paragraph, with its wrapped lines joined."""
    items: list[Item] = []
    follows_gap, previous = True, ""
    for line in lines:
        words = normal_wording(line)
        if not re.search(r"[^\W_]", words):
            follows_gap = follows_gap or not words.startswith("- ")
            continue
        indent = len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())
        is_title = bool(re.match("#+ ", words))
        words = _EMPHASIS.sub("", words)
        marker = _MARKER.match(words)
        if marker:
            # One style for a whole list: "1." for "7.", and "(a)" for "(c)".
            style = "" if is_title else re.sub(r"\d+", "1", re.sub("[a-zA-Z]+", "a", marker[1]))
            items.append(Item(words[marker.end() :], style, indent, is_title, follows_gap))
        elif follows_gap or is_title or not _continues(items[-1], previous, words, indent):
            items.append(Item(words, "", indent, is_title, follows_gap))
        else:
            items[-1].text += " " + words
        follows_gap, previous = False, words
    return [item for item in items if item.text]


def _continues(item: Item, previous: str, line: str, indent: int) -> bool:
    """Whether the line is the rest of a wrapped item."""
    if item.is_title or previous.endswith(":") or {line.lower(), previous.lower()} & {"and", "or"}:
        return False
    is_cut_short = re.search(r"\b(?:the|an?|of|in|to|with|for|by|from|on|that|is|are)$", previous)
    is_long = len(previous) > 45 and not previous.endswith((".", ";"))
    is_hanging = bool(item.style) and indent > item.indent
    return bool(is_cut_short) or is_hanging or (is_long and not line[0].isupper())


def _belongs_under(item: Item, path: list[Item]) -> bool:
    parent = path[-1]
    if item.is_title or parent.text.lower() in ("and", "or"):
        return False
    if item.text.lower() in ("and", "or"):
        return bool(parent.children) and item.indent >= parent.children[0].indent
    if parent.style and item.style:
        if abs(item.indent - parent.indent) > 1:
            return item.indent > parent.indent
        is_new_style = all(item.style != above.style for above in path[1:])
        return is_new_style and (parent.leads_in or parent.style[-1] in ".)")
    if item.style:
        return len(path) == 2 or parent.leads_in
    if parent.style:
        return parent.leads_in and item.indent > parent.indent + 1
    # Lines with no bullets are a list too, if they follow a lead-in.
    ends_the_list = item.leads_in or item.follows_gap or any(one.style for one in parent.children)
    return parent.text.endswith(":") and not (parent.children and ends_the_list)


def _with_conjunctions(items: list[Item]) -> list[Item]:
    """Moves each "and" or "or" between two items out of their text."""
    kept: list[Item] = []
    for item in items:
        leading = _LEADING.match(item.text)
        if leading and kept and (item.style or leading.end() == len(item.text)):
            kept[-1].conjunction = leading[1].lower()
            item.text = item.text[leading.end() :]
        item.children = _with_conjunctions(item.children)
        if not item.children and (trailing := _TRAILING.search(item.text)):
            item.conjunction = (trailing[1] or "").lower()
            item.text = item.text[: trailing.start()]
        kept += [item] if item.text else item.children
    return kept
