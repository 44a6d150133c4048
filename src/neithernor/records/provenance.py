"""What an output records of the screening that made it, so that a decision can be traced."""

import json
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from neithernor.errors import warn
from neithernor.records.setup import AtomKind, Setup
from neithernor.records.stored import Stored

RECORD_KEY = "neithernor"
"""Names a Parquet file's metadata, a workbook's hidden sheet, and a data frame's attribute."""


class Provenance(Stored):
    """The rule, judges and settings of a screening, with no key, server address or path."""

    version: Literal[1] = 1
    neithernor: str
    """The release."""
    rule: dict[str, Any]
    """As a rule file has it, without its examples."""
    text: tuple[str, ...]
    kinds: dict[str, AtomKind]
    """By name, for the atoms that a model judges."""
    judge: Setup | None
    """None if the run needed none."""
    atom_judges: dict[str, Setup]
    stronger_judge: Setup | None
    profile: str | None
    student: str | None
    """Like `profile`, the SHA-256 of its file."""
    settings: dict[str, Any]


def stored_records(stored: object) -> dict[str, Any]:
    """By prefix, the records that a table holds as JSON text or as a mapping."""
    try:
        found = json.loads(stored) if isinstance(stored, str | bytes) else stored
    except (ValueError, RecursionError):
        return {}
    return dict(found) if isinstance(found, Mapping) else {}


def read_provenance(records: Mapping[str, Any], prefix: str) -> Provenance | None:
    try:
        return TypeAdapter(Provenance | None).validate_python(records.get(prefix))
    except ValidationError:
        warn("the table's record of its rule is damaged, or from a later release, and is not used")
        return None
