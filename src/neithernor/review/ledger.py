"""A file of labels read against one table: labels by row number, and the random sample."""

from collections.abc import Mapping
from itertools import takewhile
from typing import TypeVar

import numpy as np

from neithernor.errors import RunError, warn
from neithernor.review.keys import digest
from neithernor.review.labels import Drawn, Label, Labelled, LabelStore, Opened

T = TypeVar("T")


class Ledger:
    """The labels of this table's rows. Those of rows that have left it stay in the file."""

    def __init__(self, store: LabelStore, now: Opened, groups: list[int]) -> None:
        self.store, self.history, self.groups = store, store.history, groups
        before, drawn = self.history.opened, len(self.history.drawn)
        self.keys = list(now.keys)
        self.numbers = {key: number for number, key in enumerate(self.keys)}
        self.shuffled = np.argsort([digest(now.seed, key) for key in self.keys])
        """Every row, in a random order that does not depend on the table's own."""
        if before and self.history.labels:
            self._check(now, before)
        if now != before:
            store.add(now)
        while len(self.history.drawn) < min(drawn, len(self.keys)):
            self.draw()

    def by_number(self, by_key: Mapping[str, T]) -> dict[int, T]:
        return {self.numbers[key]: one for key, one in by_key.items() if key in self.numbers}

    @property
    def labels(self) -> dict[int, Labelled]:
        """The labels that were given, in the order in which the rows were read."""
        return self.by_number(self.history.labels)

    @property
    def shared_labels(self) -> dict[int, Label]:
        """The labels, where a duplicate with none of its own takes that of its copy."""
        own = {number: one.label for number, one in self.labels.items()}
        of_group = {self.groups[number]: label for number, label in own.items()}
        shared = {n: of_group[group] for n, group in enumerate(self.groups) if group in of_group}
        return shared | own

    @property
    def drawn(self) -> list[int]:
        return [self.numbers[key] for key in self.history.drawn]

    @property
    def sample(self) -> set[int]:
        """The labelled rows that are a random sample of the table: all of them, if none is left."""
        labels = self.shared_labels
        read = labels if len(labels) == len(self.keys) else self.drawn
        return {row for row in takewhile(labels.__contains__, read) if labels[row] != "skip"}

    def undoable(self, by: str | None) -> int:
        actions = reversed(self.history.done_by(by))
        return len(list(takewhile(lambda action: action.row in self.numbers, actions)))

    def draw(self) -> None:
        """Adds a row to the random sample. Read rows count too, or the sample would be biased."""
        drawn = set(self.drawn)
        self.store.add(Drawn(row=self.keys[next(n for n in self.shuffled if n not in drawn)]))

    def _check(self, now: Opened, before: Opened) -> None:
        path = self.store.path
        stored, kept = len(self.history.labels), len(self.labels)
        if not kept:
            raise RunError(
                f"none of the {stored:,} labels in {path} is for a row of this table. Give the "
                "table and --text columns that it was made with, or another file with --labels"
            )
        if before.table != now.table:
            warn(
                f"the table has changed since {path} was last used. {kept:,} of its {stored:,} "
                "labels still have their row, and the file keeps them all"
            )
        if before.rule != now.rule:
            warn(f"the labels in {path} were given under another rule, and still count")
