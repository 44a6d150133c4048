"""A label store read against one table: labels by row number, and the random sample."""

from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

import numpy as np

from neithernor.errors import RunError, warn
from neithernor.files.cells import text_of
from neithernor.review.labels import (
    Corrected,
    Drawn,
    Label,
    Labelled,
    LabelStore,
    Opened,
    Reason,
    Shown,
    Undone,
    digest,
    row_keys,
)
from neithernor.tables.rows import TextRow


class Ledger:
    """Labels of rows that have left the table stay in the file, and count for nothing here."""

    def __init__(self, path: Path | None, rows: Sequence[TextRow], rule: str, seed: int) -> None:
        self._keys = row_keys(map(_content, rows))
        self._numbers = {key: number for number, key in enumerate(self._keys)}
        self._store = LabelStore(path)
        self._history = self._store.history
        before, drawn = self._history.opened, len(self._history.drawn)
        seed = before.seed if before else seed
        self.shuffled = np.argsort([digest(seed, key) for key in self._keys])
        """Every row, in a random order that does not depend on the table's own."""
        self.by_content: list[int] = np.argsort(self._keys).tolist()
        """Another such order, the same for every seed, so that the cache serves them all."""
        try:
            self._open(Opened(table=digest(sorted(self._keys)), rule=rule, seed=seed), before)
            while len(self._history.drawn) < min(drawn, len(rows)):
                self.draw()
        except BaseException:
            self.close()
            raise

    @property
    def labels(self) -> dict[int, Labelled]:
        """In the order in which the rows were read."""
        numbers = self._numbers
        return {numbers[key]: one for key, one in self._history.labels.items() if key in numbers}

    @property
    def corrections(self) -> dict[int, dict[str, bool]]:
        """For each row, by the atoms' wordings."""
        given = self._history.corrections.items()
        return {self._numbers[key]: dict(atoms) for key, atoms in given if key in self._numbers}

    @property
    def drawn(self) -> list[int]:
        return [self._numbers[key] for key in self._history.drawn]

    @property
    def sample(self) -> set[int]:
        """The labelled rows that are a random sample of the table: all of them, if none is left."""
        labels = self.labels
        read = labels if len(labels) == len(self._keys) else self.drawn
        return {row for row in takewhile(labels.__contains__, read) if labels[row].label != "skip"}

    @property
    def shown(self) -> dict[int, Reason]:
        """The row last on show, if it is still unread."""
        last = self._history.shown
        if not last or last.row not in self._numbers or last.row in self._history.labels:
            return {}
        return {self._numbers[last.row]: last.reason}

    @property
    def can_undo(self) -> bool:
        return any(action.row in self._numbers for action in self._history.actions[-1:])

    def show(self, row: int, reason: Reason) -> None:
        self._store.add(Shown(row=self._keys[row], reason=reason))

    def label(self, row: int, label: Label, reason: Reason) -> None:
        self._store.add(Labelled(row=self._keys[row], label=label, reason=reason))

    def correct(self, row: int, wording: str, holds: bool | None) -> None:
        self._store.add(Corrected(row=self._keys[row], atom=wording, holds=holds))

    def undo(self) -> tuple[int, Labelled | Corrected]:
        action = self._history.actions[-1]
        self._store.add(Undone())
        return self._numbers[action.row], action

    def draw(self) -> None:
        """From the whole table, read or not: the unread rows are the unlikely ones."""
        drawn = set(self.drawn)
        if (row := next((row for row in self.shuffled if row not in drawn), None)) is not None:
            self._store.add(Drawn(row=self._keys[row]))

    def close(self) -> None:
        self._store.close()

    def _open(self, now: Opened, before: Opened | None) -> None:
        path, stored, kept = self._store.path, len(self._history.labels), len(self.labels)
        if stored and not kept:
            raise RunError(
                f"none of the {stored:,} labels in {path} is for a row of this table. Give the "
                "table and --text columns that it was made with, or another file with --labels"
            )
        if before and stored and before.table != now.table:
            warn(
                f"the table has changed since {path} was last used. {kept:,} of its {stored:,} "
                "labels still have their row, and the file keeps them all"
            )
        if before and stored and before.rule != now.rule:
            warn(f"the labels in {path} were given under another rule, and still count")
        if now != before:
            self._store.add(now)


def _content(row: TextRow) -> str:
    """Other columns may come and go, and a spreadsheet may change the spacing."""
    # Stored labels know a PubMed record by its tags, of which `doi` is none.
    cells = [cell for name, cell in row.row.cells.items() if name != "doi" or not _is_pubmed(row)]
    return " ".join((row.written or " ".join(map(text_of, cells))).split())


def _is_pubmed(row: TextRow) -> bool:
    return bool(row.row.lines) and "PMID" in row.row.cells
