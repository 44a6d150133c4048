"""Any supported file as a table of rows."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

from neithernor.errors import RunError, warn
from neithernor.extras import require_extra
from neithernor.files.cells import fold_name
from neithernor.files.delimited import open_delimited
from neithernor.files.grids import Expected
from neithernor.files.json_rows import open_json
from neithernor.files.layout import USUAL, Format, Source
from neithernor.files.rows import Table
from neithernor.files.streams import Input

EXTENSIONS: dict[str, Format] = {f".{name}": name for name in get_args(Format)}
EXTENSIONS |= {".ndjson": "jsonl", ".tab": "tsv", ".pq": "parquet"}
_FIRST_TAG = re.compile(r"^\ufeff?(TY  ?-|PMID-) ", re.MULTILINE)
_SIGNATURES: dict[bytes, Format] = {b"PAR1\x15": "parquet", b"PK\x03\x04": "xlsx"}
_UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "is an old or password-protected workbook; save it as plain .xlsx",
    b"\x1f\x8b": "is compressed; unpack it, or pipe it in with zcat and give - as the file",
    b"version https://git-lfs": "is a Git LFS pointer; fetch the real file with git lfs pull",
}
_OTHER_REFERENCES = {
    "BibTeX": re.compile(r"(?:(?:%|Scopus|EXPORT DATE).*+\s*+)*+@\w+\s*\{\s*[^\s,{}]*\s*[,=]"),
    "Web of Science's plain text": re.compile(r"FN .*\s+VR \d|PT [A-Z]\r?\n[A-Z]{2} "),
    "EndNote's tagged text": re.compile(r"%0 \w"),
    "XML": re.compile(r"<\?xml "),
}


def open_table(source: str | Path, options: Source = USUAL, wanted: Sequence[str] = ()) -> Table:
    """Opens a table. `wanted` names its text columns, which tell the header from titles."""
    names = set(map(fold_name, wanted))
    expected = Expected(lambda cells: len(names.intersection(map(fold_name, cells))))
    return replace(open_expecting(source, options, expected), wanted=wanted)


def open_expecting(source: str | Path, options: Source, expected: Expected) -> Table:
    file = Input(source, options.encoding)
    format = _format(file, options.format)
    for flag, formats in (("sheet", ("xlsx",)), ("delimiter", ("csv", "tsv"))):
        if getattr(options, flag) and format not in formats:
            warn(f"--{flag} is not used, since {file.name} is read as {format}; see --format")
    match format:
        case "parquet":
            require_extra("parquet", f"reading the Parquet file {file.name}")
            from neithernor.files.columnar import open_parquet

            return open_parquet(file)
        case "xlsx":
            from neithernor.files.workbooks import open_workbook

            return open_workbook(file, options.sheet, expected)
        case "ris" | "nbib":
            from neithernor.files.references import open_references

            return open_references(file, format)
        case "json" | "jsonl":
            return open_json(file, format, expected)
        case _:
            return open_delimited(file, format, options.delimiter, expected)


def _format(file: Input, given: Format | None) -> Format:
    with file.bytes() as stream:
        start = stream.read(64)
    if not start:
        raise RunError(f"{file.name} is empty; give a file with rows")
    for signature, problem in _UNSUPPORTED.items():
        if start.startswith(signature):
            raise RunError(f"{file.name} {problem}")
    signed = next((format for mark, format in _SIGNATURES.items() if start.startswith(mark)), None)
    format = given or signed or EXTENSIONS.get(file.path.suffix.lower())
    if format in ("parquet", "xlsx"):
        return format
    with file.text() as stream:
        text = stream.read(4096)
    wide_mark = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if text[:16].count("\0") > 2 or (wide_mark and text[:1] in ("\udcff", "\udcfe", "ÿ", "þ")):
        raise RunError(f"{file.name}: {file.not_text}")
    # Databases name their exports .txt, and worse. Within quotes, a tag is a CSV cell's text.
    if not given and (tag := _FIRST_TAG.search(text)) and text.count('"', 0, tag.start()) % 2 == 0:
        return "nbib" if tag[1] == "PMID-" else "ris"
    for name, opening in _OTHER_REFERENCES.items():
        if not given and opening.match(text.lstrip("\ufeff \r\n")):
            raise RunError(f"{file.name} is {name}, which is not read; export it as RIS or CSV")
    if format:
        return format
    return "json" if re.match(r"\ufeff?\s*(```\w*\s*)?(\{|\[\s*[{\]])", text) else "csv"
