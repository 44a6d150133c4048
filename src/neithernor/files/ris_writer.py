"""Writes a table as RIS, with the columns that we add in one note on each record."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TextIO

import rispy

from neithernor.files.cells import Repeated, fold_name, is_empty, text_of, unpack
from neithernor.files.references import OWN_NOTE
from neithernor.files.rows import Table

_RISPY_TAGS = {fold_name(name): tag for tag, name in rispy.TAG_KEY_MAPPING.items() if tag != "ER"}
# As Zotero, Covidence, Rayyan, Embase, Scopus, EBSCO, PubMed and Web of Science name their columns.
# A tag goes to the first of its names that the table has.
_EXPORTED_NAMES = {
    "TY": ("item type",),
    "TI": ("article title", "document title"),
    "AB": ("abstract note",),
    "AU": ("author", "author names", "author full names", "contributors"),
    "PY": ("publication year", "published year", "pub year"),
    "DA": ("publication date", "date of publication"),
    "T2": ("journal", "publication title", "source title", "journal title", "journal/book"),
    "J2": ("journal abbreviation",),
    "IS": ("issue",),
    "SP": ("first page", "page start", "pages"),
    "EP": ("last page", "page end"),
    "KW": ("author keywords", "manual tags", "tags", "subjects"),
    "UR": ("url", "link", "plink", "full text link"),
    "AN": ("pmid", "pubmed id", "medline pmid"),
    "LA": ("article language", "language of original document"),
}
_MEDLINE_TAGS = {
    "VI": "VL",
    "IP": "IS",
    "PG": "SP",
    "IS": "SN",
    "DP": "DA",
    "TA": "J2",
    "MH": "KW",
    "AD": "AD",
    "PT": "M3",
    "PL": "CY",
}
_WEB_OF_SCIENCE_TAGS = {
    **{tag: tag for tag in ("TI", "AB", "AU", "PY", "VL", "IS", "EP", "SN", "LA")},
    "SO": "T2",
    "BP": "SP",
    "DI": "DO",
    "DE": "KW",
    "UT": "AN",
}
_ZOTERO_TYPES = {
    "book": "BOOK",
    "bookSection": "CHAP",
    "conferencePaper": "CONF",
    "report": "RPRT",
    "thesis": "THES",
    "webpage": "ELEC",
}
_NAME_TAGS = ("AU", "A1", "A2", "A3", "A4")
_SURNAME_AND_INITIALS = re.compile(r"[^,]+ [A-Z][A-Z.-]{0,8}")


def write_ris(
    text: TextIO, like: Table, added: Sequence[str], rows: Iterable[Mapping[str, object]]
) -> None:
    """A RIS input's lines are copied. Other tables' columns become tags, or else a note."""
    records = iter(like if like.format == "ris" else ())
    tags = _tags_of_columns(like)
    for row in rows:
        cells = {name: cell for name, cell in row.items() if not is_empty(cell)}
        ours = {name: cells.pop(name) for name in added if name in cells}
        lines = record.lines[:-1] if (record := next(records, None)) else _lines(cells, tags)
        text.write("\n".join([*lines, f"N1  - {OWN_NOTE}{_note(ours)}", "ER  - \n\n"]))


def _tags_of_columns(table: Table) -> dict[str, str]:
    columns = {fold_name(column): column for column in table.columns}
    tags = {columns[name]: tag for name, tag in _RISPY_TAGS.items() if name in columns}
    if {"issue", "number"} <= columns.keys():  # rispy's name for the issue, but not Zotero's
        del tags[columns["number"]]
    if {"PMID", "DP"} <= set(table.columns):
        tags |= _MEDLINE_TAGS | ({} if "authors" in columns else {"AU": "AU"})
    elif {"TI", "SO"} <= set(table.columns):
        tags |= _WEB_OF_SCIENCE_TAGS
    for tag, names in _EXPORTED_NAMES.items():
        found = [columns[name] for name in map(fold_name, names) if name in columns]
        if found and tag not in tags.values():
            tags[found[0]] = tag
    # Screening programs read only the title and the abstract, so the judged text goes there.
    texts = [columns[name] for name in map(fold_name, table.wanted) if name in columns]
    free = [tag for tag in ("AB", "TI") if tag not in tags.values()]
    untagged = [column for column in reversed(texts) if column not in tags]
    return tags | dict(zip(untagged, free, strict=False))


def _lines(cells: Mapping[str, object], tags: Mapping[str, str]) -> Iterator[str]:
    tagged = [(tags[name], cell) for name, cell in cells.items() if name in tags]
    kind = next((_one_line(cell) for tag, cell in tagged if tag == "TY"), "")
    yield f"TY  - {kind if kind.isupper() else _ZOTERO_TYPES.get(kind, 'JOUR')}"
    for tag, cell in tagged:
        if tag == "SP" and (pages := re.fullmatch(r"(\w+) ?[-–]+ ?(\w+)", _one_line(cell))):
            yield from (f"SP  - {pages[1]}", f"EP  - {pages[2]}")
        elif tag != "TY":
            for value in filter(None, map(_one_line, _values(tag, cell))):
                yield f"{tag}  - {value}"
    if others := {name: cell for name, cell in cells.items() if name not in tags}:
        yield f"N1  - {_note(others)}"


def _values(tag: str, cell: object) -> Sequence[object]:
    """Splits a cell into the values that each get a line with this tag."""
    if isinstance(cell, Repeated):
        return cell.values
    if tag not in (*_NAME_TAGS, "KW", "UR"):
        return [cell]
    if isinstance(items := unpack(cell), list | tuple):
        return [_name_in(item) if isinstance(item, dict) else item for item in items]
    text = text_of(cell)
    if tag == "UR":
        return re.split(r";\s+", text)
    if tag in _NAME_TAGS and ";" not in text:
        # "and" and commas also stand inside one name, so every part must look like a whole name.
        if all("," in name for name in text.split(" and ")) and " and " in text:
            return text.split(" and ")
        if all(map(_SURNAME_AND_INITIALS.fullmatch, text.split(", "))):
            return text.split(", ")
    return re.split(r"[;\n]", text)


def _name_in(item: Mapping[str, object]) -> object:
    """Crossref and OpenAlex give each author as a map."""
    parts = [text_of(item[key]) for key in ("family", "given") if item.get(key)]
    return ", ".join(parts) or item.get("name") or item.get("display_name") or item


def _note(cells: Mapping[str, object]) -> str:
    fields = []
    for name, cell in cells.items():
        # Within a value, "; name: " would be read back as another column.
        before, colon, after = _one_line(cell).rpartition(": ")
        fields.append(f"{_one_line(name)}: {before.replace('; ', ', ')}{colon}{after}")
    return "; ".join(fields)


def _one_line(cell: object) -> str:
    return " ".join(text_of(cell).split())
